"""A whole term: names, comments, team and individual tasks in one run, and a course mark."""

from contextlib import nullcontext

import numpy as np
import polars as pl
import pytest

import panelwise as pw
from panelwise.classroom.inputs import read_class
from panelwise.options.classroom import ClassOptions
from panelwise.tables.read import read_ratings

FIRST = ["Ann", "Bo", "Cleo", "Dev", "Eli", "Fay", "Gus", "Hana", "Ivo", "Jo", "Kit", "Lena"]
WEIGHTS = "Essay=30,Project=60,reviewing=10"


@pytest.fixture(scope="module")
def term():
    """Twelve students in four teams. s12 hands in no essay, and s2's is late."""
    generator = np.random.default_rng(4)
    roster = pl.DataFrame(
        {
            "id": [f"s{number}" for number in range(1, 13)],
            "name": [f"{name} {name}sen" for name in FIRST[:-1]] + ["田中 美咲"],
            "team": [f"T0{1 + number // 3}" for number in range(12)],
        }
    ).join(pl.DataFrame({"task": ["Essay", "Project"]}), how="cross")
    essay = pl.col("task") == "Essay"
    roster = roster.with_columns(
        submitted=~(essay & (pl.col("id") == "s12")), late=essay & (pl.col("id") == "s2")
    )
    plan = pw.plan(roster, 2, team_tasks="Project").plan.select("task", "person", "rater")
    quality = {person: generator.uniform(3, 9) for person in plan["person"].unique(maintain_order=True)}
    scores = [min(round(quality[person] + generator.normal(0, 0.7)), 10) for person in plan["person"]]
    ratings = plan.with_columns(
        score=pl.Series(scores), comment=pl.format("Remark number {}", pl.int_range(pl.len()))
    )
    signatures = {"s1": "Good planning. - ann", "s12": "田中です。よかったです"}
    signed = pl.col("rater").replace_strict(signatures, default=None)
    ratings = ratings.with_columns(
        comment=pl.when(essay).then(pl.coalesce(signed, "comment")).otherwise("comment")
    )
    return ratings, {"roster": roster, "scale": "0-10"}


@pytest.fixture(scope="module")
def graded(term):
    return pw.grade(term[0], **term[1], task_weights=WEIGHTS)


def test_team_and_individual_tasks_are_graded_in_one_run(graded):
    project, essay = (graded.grades.filter(task=task) for task in ("Project", "Essay"))
    assert project.group_by("team").agg(pl.col("grade").n_unique())["grade"].to_list() == [1] * 4
    assert (essay["team"].count(), essay["grade"].count()) == (0, 11)
    assert essay["person"].to_list() == [f"s{number}" for number in range(1, 13)]
    assert graded.grades.filter("late").select("person", "task").rows() == [("s2", "Essay")]


def test_every_table_of_people_has_their_names(graded):
    tables = {
        name: table for name, table in graded.tables().items() if {"person", "rater"} & set(table.columns)
    }
    assert {"grades", "course", "comments", "persons", "raters", "reviews", "reviewing"} <= set(tables)
    for name in "grades", "course", "persons", "raters", "reviews", "reviewing":
        assert "Ann Annsen" in tables[name]["name"]
    assert "田中 美咲" in tables["reviews"]["rater_name"]


def test_the_course_mark_is_the_weighted_mean_and_missing_work_is_no_silent_zero(term, graded):
    essay, project = graded.grades.filter(person="s1")["grade"]
    course = {row["person"]: row for row in graded.course.to_dicts()}
    assert course["s1"]["mark"] == pytest.approx(3 * essay + 6 * project + 10)
    assert course["s1"]["low"] < course["s1"]["mark"] < course["s1"]["high"]
    assert [course["s12"][name] for name in ("mark", "status", "missing")] == [None, "incomplete", "Essay"]
    assert course["s2"]["late"] == "Essay"
    assert "田中 美咲" in str(graded)
    earned = 0.6 * course["s12"]["Project"] + 10
    for rule, mark in ("zero", earned), ("excuse", earned / 0.7):
        found = pw.grade(term[0], **term[1], task_weights=WEIGHTS, missing_work=rule).course
        assert found.filter(person="s12")["mark"][0] == pytest.approx(mark)


def test_a_factor_moves_only_its_student_s_team_task(term, graded):
    factors = pl.DataFrame({"person": ["s1", "s2"], "factor": [0.5, 1.0]})
    course = pw.grade(term[0], **term[1], task_weights=WEIGHTS, contribution=factors).course
    assert course["Project"][0] == pytest.approx(graded.course["Project"][0] / 2)
    assert course["Essay"].equals(graded.course["Essay"])
    assert course[1:].equals(graded.course[1:])


@pytest.mark.parametrize(
    ("options", "advice"),
    [
        ({"task_weights": "Essay=1"}, 'no weight to "Project"'),
        ({"task_weights": "Essay=1,Project=lots"}, "not a weight"),
        ({"missing_work": "zero"}, "--task-weights"),
    ],
)
def test_a_course_mark_is_refused_where_it_would_be_a_guess(term, options, advice):
    with pytest.raises(pw.InputError, match=advice):
        pw.grade(term[0], **term[1], **options)


def test_signed_comments_wait_for_the_teacher_who_may_reword_or_withhold_any(term, graded, tmp_path):
    comments = graded.comments
    assert set(comments.filter("names_reviewer")["rater"]) == {"s1", "s12"}
    assert comments["withheld"].equals(comments["names_reviewer"], check_names=False)
    assert comments["names_reviewer"][:4].all()
    reworded = (pl.col("rater") == "s1") & pl.col("withheld")
    unwanted = comments["comment"][-1]
    comments.with_columns(
        comment=pl.when(reworded).then(pl.lit("Good planning.")).otherwise("comment"),
        withheld=(pl.col("withheld") & ~reworded) | (pl.col("comment") == unwanted),
    ).write_csv(tmp_path / "comments.csv")
    edited = pw.grade(term[0], **term[1], withhold=tmp_path / "comments.csv")
    before, after = ("".join(map(str, fit.files()["students"].values())) for fit in (graded, edited))
    assert ("Good planning" in before, unwanted in before) == (False, True)
    assert ("Good planning." in after, unwanted in after) == (True, False)
    assert "- ann" not in after
    assert "田中です" not in after


def test_an_appeal_warns_unless_it_is_frozen_and_a_release_keeps_its_reasons(term, graded, tmp_path):
    graded.save(tmp_path, report=False)
    appeals = term[0].filter(task="Essay")[:1].select("person", "task", "rater", reason=pl.lit("Wrong file"))
    assert "appeals.not_frozen" in pw.grade(term[0], **term[1], appeals=appeals).summary["warning_keys"]
    after = pw.grade(term[0], **term[1], appeals=appeals, freeze=tmp_path / "grades.csv")
    assert "appeals.not_frozen" not in after.summary["warning_keys"]
    kept, reasons = after.grades["frozen"], ["for_strictness", "for_weighing", "for_staff"]
    assert kept.sum() == 22
    assert after.grades.filter(kept)[reasons].equals(graded.grades.filter(kept)[reasons])
    assert after.comments.join(appeals, ["person", "task", "rater"])["withheld"].all()


@pytest.mark.parametrize(
    ("comment", "signed"),
    [
        ("Nice work. Bo", True),
        ("From Mr Do!", True),
        ("Please do more", False),
        ("Bold ideas", False),
        ("BO DO", True),
    ],
)
def test_a_short_name_is_a_signature_only_as_a_name(comment, signed):
    ratings = pl.DataFrame(
        {
            "person": ["Ann Lee", "Bo Do"],
            "rater": ["Bo Do", "Ann Lee"],
            "score": [3, 4],
            "comment": [comment, None],
        }
    )
    found = read_class(read_ratings(ratings), ClassOptions()).comments
    assert found["withheld"].to_list() == [signed]


@pytest.mark.parametrize(
    ("counts", "plain"),
    [
        ({6: 20, 7: 30, 8: 30, 9: 20}, False),
        ({1: 10, 2: 40, 3: 45, 4: 5}, False),
        ({2: 10, 3: 40, 4: 35, 5: 14, 6: 1}, False),
        ({1: 10, 2: 25, 3: 40, 4: 25}, True),
        ({2: 10, 3: 40, 4: 49, 5: 1}, True),
        ({0: 70, 1: 30}, True),
    ],
)
def test_a_course_mark_takes_the_highest_score_for_full_marks_only_where_that_is_plain(room, counts, plain):
    scores = [score for score, count in counts.items() for _ in range(count)]
    ratings = pl.DataFrame(
        {"person": [f"p{at // 2}" for at in range(100)], "rater": ["a", "b"] * 50, "score": scores}
    )
    with nullcontext() if plain else pytest.raises(pw.InputError, match="State the scale"):
        assert room(ratings, task_weights="task=1").ranges["ceiling"].item() == max(counts)
