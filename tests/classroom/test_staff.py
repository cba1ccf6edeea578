import numpy as np
import polars as pl
import pytest

import panelwise as pw
from benchmarks.classroom_staff import judged
from benchmarks.hard_classes import KINDS
from panelwise.classroom.staff import to_staff_standard

WORK = ["person", "task"]


def works(generator, size=200):
    """Peer grades from 0 to 100 with honest errors, and the true grades behind them."""
    grade = generator.normal(60, 8, size)
    table = pl.DataFrame({"grade": grade, "low": grade - 1.645 * 5, "high": grade + 1.645 * 5})
    return table.with_columns(
        person=pl.lit(""), task=pl.lit(""), subset=0, grade_sd=5.0, floor=0.0, ceiling=100.0
    ), generator.normal(grade, 5)


def marked(table, marks, which):
    return table.with_columns(mark=pl.Series(np.where(which, marks, np.nan), nan_to_null=True))


def test_intervals_cover_the_marks_that_staff_would_give():
    generator, covered = np.random.default_rng(1), []
    for _ in range(30):
        table, true = works(generator)
        marks = generator.normal(generator.normal(60, 7) + generator.lognormal(0, 0.25) * (true - 60), 4)
        moved, *_ = to_staff_standard(marked(table, marks, np.arange(200) < 10))
        covered.append(((moved["low"].to_numpy() <= marks) & (marks <= moved["high"].to_numpy()))[10:].mean())
    assert np.mean(covered) == pytest.approx(0.9, abs=0.01 + 3 * np.std(covered) / np.sqrt(30))


def test_many_marks_give_the_regression_line():
    table, true = works(np.random.default_rng(2), 2000)
    marks = 50 + 1.5 * (true - 60)
    moved, facts, _ = to_staff_standard(marked(table, marks, True))
    line = np.polyval(np.polyfit(table["grade"], marks, 1), table["grade"])
    assert ((moved["grade"] - marks) ** 2).mean() < 1.02 * np.mean((line - marks) ** 2)
    assert facts["shift_low"] < -10 < facts["shift_high"]


@pytest.mark.parametrize("grouping", ["subset", "task"])
def test_marks_put_groups_on_one_standard(grouping):
    table, true = works(np.random.default_rng(3), 400)
    group = np.arange(400) % 2
    table = table.with_columns(pl.Series(grouping, group))
    moved, *_ = to_staff_standard(marked(table, true + 8 * group, np.arange(400) < 100))
    shift = (moved["grade"] - table["grade"]).to_numpy()
    assert shift[1::2].mean() - shift[::2].mean() == pytest.approx(8, abs=3)


def test_late_work_is_scored_with_the_saved_weights_and_staff_standard(tmp_path):
    ratings = pw.simulate_ratings(persons=30, tasks=2, criteria=2, reviews=4, model="auto").ratings
    means = ratings.group_by(*WORK, "criterion").agg(pl.col("score").mean() * 0.6)
    staff = means.filter(pl.col("person") <= "s05")
    fit = pw.grade(ratings, staff=staff, criterion_weights="criterion1=2")
    fit.save(tmp_path, report=False)
    before = fit.grades.filter(person="s20", task="task2").row(0, named=True)
    late = ratings.filter(person="s20", task="task2").with_columns(task=pl.lit("Task 2"))
    scored = pw.grade(late, fit=tmp_path)
    assert before["peer_grade"] - before["grade"] > 2
    # Scoring holds the raters at their estimates, which moves a grade by a small part of its SD.
    assert scored.grades["grade"].item() == pytest.approx(before["grade"], abs=before["grade_sd"] / 2)
    assert (scored.summary["staff"]["saved"], scored.summary["warnings"]) == (10, [])
    assert pw.grade(ratings, fit=tmp_path, staff=staff).summary["staff"]["compared"] == 10
    for options in {"criterion_weights": "criterion1=3"}, {"anchor": "tasks"}:
        other = pw.grade(late, fit=tmp_path, **options).summary
        assert other["staff"] is None
        assert any("on the raters' standard" in warning for warning in other["warnings"])


def test_without_marks_the_class_mean_stays(fit):
    assert fit.grades["grade"].mean() == pytest.approx(fit.grades["raw_mean"].mean(), abs=0.05)
    assert fit.summary["staff"] is None


@pytest.mark.parametrize("shift", [-1, 3])
def test_marks_stand_and_move_the_rest_within_the_scale(peers, fit, regraded, shift):
    marks = peers.grades.gather_every(7).select(*WORK, score=(pl.col("grade") + shift).clip(1, 5).round(1))
    grades = regraded(fit, staff=marks).grades
    assert grades.filter(status="staff").select(*WORK, score="grade").equals(marks)
    others = grades.filter(status="graded")
    assert ((others["grade"] - others["peer_grade"]) * shift > 0).all()
    assert (
        others.select(
            (pl.col("low") >= 1) & pl.col("grade").is_between("low", "high") & (pl.col("high") <= 5)
        )
        .to_series()
        .all()
    )


def test_marks_for_works_that_nobody_reviewed(peers, fit, regraded, frame):
    roster = pl.DataFrame({"person": [*peers.persons["person"], "x", "y", "z"]})
    result = regraded(
        fit, roster=roster, staff=frame("person,task,score", "x,task1,2", "y,task1,3", "z,task1,4")
    )
    assert result.grades.filter(status="staff")["grade"].to_list() == [2, 3, 4]
    assert result.grades.filter(status="graded")["grade"].equals(fit.grades["grade"])
    assert result.regrade.filter(reason="no review")["task"].to_list() == ["task2"] * 3


def test_marks_by_criterion_and_by_several_staff(room, frame):
    ratings = pw.simulate_ratings(persons=9, tasks=1, criteria=2).ratings
    header = "person,criterion,rater,score"
    rows = "s1,criterion1,A,2", "s1,criterion2,A,4", "s1,criterion1,B,3", "s1,criterion2,B,5"
    marks = room(ratings, staff=frame(header, *rows, "s2,,A,6", "s2,total,B,9")).staff_marks
    assert marks["mark"].to_list() == [7, 7.5]
    assert (
        room(ratings, staff=frame(header, *rows), criterion_weights="criterion1=3").staff_marks["mark"][0]
        == 12
    )
    with pytest.raises(pw.InputError, match='no mark for "s1" on "criterion2"'):
        room(ratings, staff=frame(header, rows[0]))
    with pytest.raises(pw.InputError, match="only a total"):
        room(ratings, staff=frame("person,score", "s1,7"), criterion_weights={"criterion1": 2})


def test_the_regrade_list_filled_in_is_a_staff_file(fit, regraded, tmp_path):
    first = regraded(fit, time_for=15).regrade
    first.with_columns(score=pl.when(pl.col("rank") < 15).then(3)).write_csv(tmp_path / "marks.csv")
    result = regraded(fit, staff=tmp_path / "marks.csv")
    assert result.grades.filter(status="staff")["grade"].to_list() == [3] * 14
    assert result.regrade.join(first.head(14), WORK).is_empty()


def test_ten_tutor_marks_on_the_auckland_class(real_data):
    folder = real_data / "ratings"
    fit = pw.grade(folder / "auckland_peer.csv", time_for=10)
    truth = pl.read_csv(folder / "auckland_peer.truth.csv").group_by("person", maintain_order=True)
    truth = truth.agg(score=pl.col("score").sum() / 3, task=pl.lit(""))
    errors = [judged(fit, truth, truth.sample(10, seed=seed))[0] for seed in range(30)]
    assert np.mean(errors) < 0.80 + 2 * np.std(errors) / np.sqrt(30)
    assert judged(fit, truth, fit.regrade)[0] < 0.80


def test_a_closed_clique_is_doubted_and_its_marks_do_not_drag_the_class_down(regraded):
    ratings, truth = KINDS["A clique"].simulate(1)
    fit = pw.grade(ratings)
    clique = fit.grades.filter(raw_mean=100).join(truth, "person")
    assert len(clique) == 4 and clique["low"].max() < clique["truth"].mean()
    marks = fit.regrade[:10].select("person").join(truth, "person").select("person", score="truth")
    others = regraded(fit, staff=marks).grades.filter(status="graded").join(truth, "person")
    # Six honest marks fix the standard to within about 2 points, and the clique is 45 points out.
    assert abs((others["grade"] - others["truth"]).mean()) < 5
