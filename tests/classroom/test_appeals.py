import polars as pl
import pytest

import panelwise as pw

HEADER = "person,task,rater,grade,reason"


@pytest.fixture(scope="module")
def released(fit, tmp_path_factory):
    folder = tmp_path_factory.mktemp("released")
    fit.save(folder, report=False)
    return folder / "grades.csv"


def moved(result):
    return result.grades.filter((pl.col("grade") - pl.col("released")).abs() > 1e-6)["person", "task"].rows()


def test_one_appeal_moves_no_one_else(peers, fit, released, frame, tmp_path):
    person, task, rater, _ = peers.ratings.sort("score", maintain_order=True).row(0)
    rows = [f"{person},{task},{rater},,read the wrong file"]
    first = pw.grade(peers.ratings, appeals=frame(HEADER, *rows), freeze=released)
    assert moved(first) == [(person, task)]
    assert first.grades.filter(person=person, task=task)["reviews", "note"].row(0) == (
        3,
        "read the wrong file",
    )
    assert "read the wrong file" in first.dropped["reason"].item()
    assert first.reviewing.equals(fit.reviewing)

    # The appeals file grows, and the first appeal stays settled although the fit changes.
    first.save(tmp_path, report=False)
    rows += ["s40,task2,,4.5,second marker", ",task1,s39,,copied a friend's reviews"]
    second = pw.grade(peers.ratings, appeals=frame(HEADER, *rows), freeze=tmp_path / "grades.csv")
    touched = peers.ratings.filter(task="task1", rater="s39")["person", "task"].rows()
    assert set(moved(second)) == {("s40", "task2"), *touched}
    assert second.grades.row(-1, named=True).items() >= {"grade": 4.5, "status": "override"}.items()


def test_a_late_staff_mark_moves_only_its_work(fit, regraded, released, frame):
    assert moved(regraded(fit, freeze=released, staff=frame("person,task,score", "s02,task1,1"))) == [
        ("s02", "task1")
    ]


def test_the_release_is_never_overwritten(fit, regraded, released):
    with pytest.raises(pw.InputError, match="is an input"):
        regraded(fit, freeze=released).save(released.parent, report=False)


def test_a_work_whose_reviews_are_all_excluded_has_no_grade(peers, frame):
    rows = [f"s07,task1,{rater},,rude" for rater in peers.ratings.filter(person="s07", task="task1")["rater"]]
    result = pw.grade(peers.ratings, appeals=frame(HEADER, *rows))
    assert result.regrade["person", "task", "reason", "grade"].row(0) == ("s07", "task1", "no review", None)


@pytest.mark.parametrize(
    "rows, cause",
    [
        (["s01,task1,,4,"], "row 1.*give a reason"),
        (["s99,task1,,4,why"], 'no person "s99"'),
        (["s01,,,4,why"], "which task"),
        (["s01,task1,,45,why"], "outside the scale"),
        (["s01,task1,,good,why"], "not a number"),
        (["s01,task1,s01,,why"], "gave no such review"),
        (["s01,task1,,,why"], "either a rater"),
        (["s01,task1,,4,why", "S01,task1,,3,why"], "already has a new grade"),
    ],
)
def test_an_unclear_appeal_stops(fit, regraded, frame, rows, cause):
    with pytest.raises(pw.InputError, match=cause):
        regraded(fit, appeals=frame(HEADER, *rows))


def test_an_empty_appeals_file_changes_nothing(fit, regraded, tmp_path):
    (tmp_path / "appeals.csv").write_text(HEADER + "\n")
    assert regraded(fit, appeals=tmp_path / "appeals.csv").grades.drop("note").equals(fit.grades)


def test_side_tables_may_have_the_ratings_own_headers(room, frame):
    rows = [
        f"{lab},{who},{by},{n}" for lab in ("Heat", "Optics") for n, who in enumerate("ab") for by in "xy"
    ]
    found = room(
        frame("Lab,Author,Reviewer,Score", *rows),
        roster=frame("Student,Lab,Submitted", "a,Heat,yes", "a,Optics,yes", "b,Heat,yes", "b,Optics,no"),
        appeals=frame("Author,Lab,Reviewer,Reason", "a,Heat,x,wrong file"),
        plan=frame("Lab,Author,Reviewer", "Heat,a,x", "Optics,a,x"),
    )
    assert found.appeals.exclusions.select("person", "task", "rater").rows() == [("a", "Heat", "x")]
    assert found.members.table.filter(submitted=False).select("person", "task").rows() == [("b", "Optics")]
    assert len(found.plan) == 2
