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


APPEAL = pl.DataFrame({"person": ["s9"], "task": "A", "rater": "s10", "reason": "Wrong file"})
EARLIER_APPEAL = pl.DataFrame({"person": [None], "task": "A", "rater": "s11", "reason": "Copied"})
TEAMS = pl.DataFrame({"person": [f"s{n}" for n in range(16)], "team": [f"T{n % 8}" for n in range(16)]})


@pytest.mark.parametrize(
    "options",
    [
        {"staff": STAFF},
        {"criterion_weights": {"x": 2}, "scale": "0-6", "lower_is_better": True, "model": "partial-credit"},
        {"team_tasks": "B", "task_weights": "A=1,B=3", "appeals": EARLIER_APPEAL},
    ],
)
def test_a_release_hands_on_how_it_was_made(options, tmp_path):
    pw.grade(RATINGS, roster=TEAMS, **options, **JMLE).save(tmp_path, report=False)
    common = {"roster": TEAMS, "freeze": tmp_path / "grades.csv"}
    appeals = pl.concat([APPEAL, options.get("appeals", APPEAL.clear())], how="vertical_relaxed")
    in_full = pw.grade(RATINGS, **common, **options | {"appeals": appeals}, **JMLE)
    result = pw.grade(RATINGS, **common, appeals=APPEAL)
    for name, table in in_full.tables().items():
        assert result.tables()[name].equals(table), name
    assert result.summary["made_with"] == in_full.summary["made_with"]
    assert result.grades.filter(~pl.col("frozen"))["person"].to_list() == ["s9"]
    assert "moved the other grades" not in str(result)


def test_what_a_release_hands_on_can_be_changed_and_is_named_in_an_error(tmp_path):
    pw.grade(RATINGS.filter(task="A"), task_weights="A=1", scale="1-5", **JMLE).save(tmp_path, report=False)
    with pytest.raises(pw.InputError, match=r'no weight to "B".*took --scale.*--task-weights.*--freeze'):
        pw.grade(RATINGS, freeze=tmp_path)
    result = pw.grade(RATINGS, freeze=tmp_path, task_weights="A=1,B=1", model="auto")
    assert result.summary["made_with"]["options"].keys() == {"scale", "model", "task_weights"}


def test_tasks_that_share_one_ability_do_not_narrow_the_course_mark():
    result = pw.grade(RATINGS, task_weights="A=1,B=1", scale="1-5", **JMLE)
    sds = result.grades.group_by("person", maintain_order=True).agg(pl.mean("grade_sd"))["grade_sd"]
    margins = result.course["mark"] - result.course["low"]
    assert margins.to_list() == pytest.approx((1.645 * 10 * sds).to_list(), rel=1e-3)


def test_new_marks_join_the_released_ones():
    common = {"freeze": pw.grade(RATINGS, staff=STAFF[:5], **JMLE).grades, "appeals": APPEAL, **JMLE}
    assert pw.grade(RATINGS, staff=STAFF[5:], **common).grades.equals(
        pw.grade(RATINGS, staff=STAFF, **common).grades
    )


def test_what_a_release_cannot_hand_on_is_asked_for_by_name(tmp_path):
    rows = RATINGS.with_columns(criterion=pl.concat_str("task", "criterion"))
    for options, named in (
        ({"criterion_weights": "Bx=2"}, "--criterion-weights"),
        ({"team_tasks": "B"}, "--team"),
    ):
        alone = pw.grade(rows, roster=TEAMS, **options, **JMLE).grades
        with pytest.raises(pw.InputError, match=f"Give the same.*{named}"):
            pw.grade(rows, roster=TEAMS, freeze=alone, **JMLE)
    pw.grade(RATINGS, recode="1=2", **JMLE).save(tmp_path, report=False)
    with pytest.raises(pw.InputError, match="made with --recode"):
        pw.grade(RATINGS, freeze=tmp_path / "grades.csv")
    (tmp_path / "summary.json").write_text("[1")
    with pytest.raises(pw.InputError, match=r"Cannot read .*summary\.json"):
        pw.grade(RATINGS, freeze=tmp_path / "grades.csv")


def test_a_release_from_before_options_were_recorded(tmp_path):
    first = pw.grade(RATINGS, criterion_weights="x=2", appeals=EARLIER_APPEAL, **JMLE)
    del first.summary["made_with"]
    first.save(tmp_path, report=False)
    with pytest.raises(pw.InputError, match="made with --appeals"):
        pw.grade(RATINGS, freeze=tmp_path / "grades.csv")
    again = pw.grade(RATINGS, freeze=tmp_path, appeals=EARLIER_APPEAL)
    assert again.raters.equals(first.raters) and again.grades["raw_mean"].equals(first.grades["raw_mean"])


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
