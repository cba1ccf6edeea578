"""Options of `grade` in combination, and ratings of unusual shapes."""

from pathlib import Path

import numpy as np
import polars as pl
import pytest

import panelwise as pw

JMLE = {"estimator": "jmle"}
STAFF = pl.DataFrame({"person": [f"s{n}" for n in range(6)], "task": "A", "score": [7, 8, 5, 9, 6, 7]})


def simulated(tops=(5, 5), criteria=("x", "y"), size=16, mean=0.6):
    """Each student reviews the next three on the first task, and the three after them on the second."""
    generator = np.random.default_rng(1)
    rows = [
        (
            f"s{person}",
            task,
            criterion,
            f"s{(person + step + 3 * turn) % size}",
            min(max(round(top * share), 1), top),
        )
        for turn, (task, top) in enumerate(zip("AB", tops, strict=True))
        for person, quality in enumerate(generator.normal(mean, 0.18, size))
        for step in (1, 2, 3)
        for criterion, share in zip(criteria, generator.normal(quality, 0.12, len(criteria)), strict=True)
    ]
    return pl.DataFrame(rows, ["person", "task", "criterion", "rater", "score"], orient="row")


RATINGS = simulated()


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("saved")
    pw.grade(RATINGS).save(folder, report=False)
    return folder


def test_no_grade_passes_its_tasks_full_marks():
    result = pw.grade(simulated((8, 10), ("x",), size=30, mean=0.8))
    assert result.grades.filter(task="A")["high"].max() <= 8 + 1e-4
    assert result.classroom.ranges["ceiling"].to_list() == [8, 10]


def test_tasks_on_different_scales():
    ratings = RATINGS.with_columns(pl.col("score") * pl.col("task").replace_strict({"A": 1, "B": 20}))
    result = pw.grade(ratings, **JMLE)
    assert result.classroom.ranges["floor", "ceiling"].rows() == [(3, 10), (40, 200)]
    assert "many-facet puts them all on one scale" in str(result) and "simpler model" not in str(result)
    assert "one scale" not in str(pw.grade(ratings, model="partial-credit", **JMLE))
    with pytest.raises(pw.InputError, match='"s0" 77 on "A"'):
        pw.grade(ratings, staff=STAFF.head(1).with_columns(score=77))


def test_one_scale_for_criteria_with_close_tops_warns_once_a_grade_passes_full_marks():
    ratings = simulated((4, 4), size=30, mean=0.75).filter(task="A")
    ratings = ratings.with_columns(pl.col("score").clip(upper_bound=4 - (pl.col("criterion") == "x") * 2))
    result = pw.grade(ratings, **JMLE)
    assert result.grades["grade"].max() > 6
    assert "a grade can exceed its full marks" in str(result)


def test_the_check_on_adjusting_says_when_it_is_of_other_grades(saved):
    caveat = "not of these"
    for result in pw.grade(RATINGS.filter(task="A"), **JMLE), pw.grade(RATINGS, model="many-facet"):
        assert caveat in str(result) and caveat in result._repr_html_()
    assert caveat not in str(pw.grade(RATINGS, fit=saved))


def test_a_model_of_persons_says_that_it_pools_their_tasks(saved):
    assert "draws on all of its author's tasks" in str(pw.grade(RATINGS, **JMLE))
    assert "draws on all" not in str(pw.grade(RATINGS.filter(task="A"), **JMLE))
    assert "draws on all" not in str(pw.grade(RATINGS, fit=saved))


def test_the_summary_compares_only_like_with_like():
    gappy = RATINGS.filter(
        (pl.col("criterion") == "x") | (pl.col("task") == "A") | (pl.col("person") == "s0")
    )
    assert "(raw" not in str(pw.grade(gappy, **JMLE))
    marks = RATINGS.select("person", "task", score=pl.lit(6)).unique()
    assert "(raw" in (text := str(pw.grade(RATINGS, staff=marks, **JMLE))) and "other grades" not in text


def test_a_criterion_of_weight_0_need_not_be_rated():
    ratings = RATINGS.remove(person="s1", criterion="y")
    row = pw.grade(ratings, criterion_weights="y=0", **JMLE).grades.filter(person="s1", task="A")
    assert row["status"].item() == "graded"
    assert row["raw_mean"].item() == pytest.approx(ratings.filter(person="s1", task="A")["score"].mean())


def test_only_top_or_bottom_scores_are_marked(saved):
    score = pl.col("person").replace_strict({"s1": 5, "s2": 1}, default=pl.col("score"))
    persons = pw.grade(RATINGS.with_columns(score=score), fit=saved).persons
    assert persons.filter(pl.col("extreme") != "")["person", "extreme"].rows() == [
        ("s1", "maximum"),
        ("s2", "minimum"),
    ]


def test_saved_raters_link_late_works(saved):
    late = RATINGS.filter(pl.col("person").is_in(["s0", "s4", "s8"]), task="A")
    assert pw.grade(late, fit=saved).summary["subsets"] == 1
    strangers = pl.when(person="s4").then(pl.col("rater") + "new").otherwise("rater")
    result = pw.grade(late.with_columns(rater=strangers), fit=saved)
    assert result.subsets.persons == [["s0", "s8"], ["s4"]]
    assert result.persons["subset"].to_list() == [1, 2, 1]
    assert result.subsets.links["person"].to_list() == ["s4"]


def test_a_saved_fit_does_not_score_part_of_a_rubric(saved):
    with pytest.raises(pw.InputError, match=r"no rating of .*--anchor raters,tasks"):
        pw.grade(RATINGS.filter(criterion="x"), fit=saved)
    grades = pw.grade(RATINGS.filter(criterion="x"), fit=saved, anchor="raters,tasks").grades
    assert grades["grade"].mean() == pytest.approx(grades["raw_mean"].mean(), abs=0.15)


@pytest.mark.parametrize("options", [{"staff": STAFF}, {"criterion_weights": "x=2"}])
def test_an_appeal_is_graded_as_the_release_was(options):
    released = pw.grade(RATINGS, **options, **JMLE).grades
    appeal = pl.DataFrame({"person": ["s9"], "task": "A", "rater": "s10", "reason": "Wrong file"})
    with pytest.raises(pw.InputError, match="Give the same"):
        pw.grade(RATINGS, appeals=appeal, freeze=released, **JMLE)
    result = pw.grade(RATINGS, appeals=appeal, freeze=released, **options, **JMLE)
    assert result.grades.filter(~pl.col("frozen"))["person"].to_list() == ["s9"]
    assert "moved the other grades" not in str(result)


@pytest.mark.parametrize("anchor", [(), "raters", "tasks", "persons"])
def test_staff_marks_and_anchors_leave_the_diagnostics_sound(saved, anchor):
    result = pw.grade(RATINGS, fit=saved, anchor=anchor, staff=STAFF)
    assert result.raters["infit"].mean() == pytest.approx(
        pl.read_csv(saved / "raters.csv")["infit"].mean(), rel=0.35
    )
    assert pl.read_csv(saved / "flags.csv")["rater"].to_list() == result.diagnosis.flags["rater"].to_list()


def test_every_file_is_in_the_manual(saved):
    page = (Path(__file__).parents[2] / "docs" / "results.md").read_text(encoding="utf-8")
    assert [path.name for path in saved.glob("[!.]*") if f"`{path.name}`" not in page] == []
