"""The default model in classes that break the usual assumptions. Every class here is simulated."""

from pathlib import Path

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import panelwise as pw
from benchmarks.hard_classes import KINDS, study
from panelwise.options.ratings import ModelOptions
from panelwise.ratings.declaration import WORK
from panelwise.ratings.estimation import estimate, read_model
from panelwise.ratings.levels import Levels
from panelwise.ratings.sections import find_sections
from panelwise.tables.ratings import Ratings

CASES = Path(__file__).parent / "cases"
IDS = ["person", "task", "criterion", "rater"]


def as_ratings(table):
    table = table.with_columns(pl.lit("").alias(column) for column in IDS if column not in table)
    return Ratings(table.select(*IDS, pl.col("score").cast(float)).sort(IDS), same_people=True)


def fitted(table):
    """The model alone, without the checks that `grade` adds."""
    return estimate(as_ratings(table), read_model(ModelOptions()), 1)


def with_truth(name):
    return pw.grade(CASES / f"{name}.csv").grades.join(pl.read_csv(CASES / f"{name}.truth.csv"), on="person")


def crossed(persons, tasks, criteria, seed=0):
    generator = np.random.default_rng(seed)
    person, task, criterion, rater = ids = np.indices((persons, tasks, criteria, 3)).reshape(4, -1)
    level = generator.normal(0, 0.7, (persons, tasks))[person, task] + 0.3 * rater
    level += generator.normal(0, 0.6, (tasks, criteria))[task, criterion]
    score = np.clip(np.round(2.8 + level + generator.normal(0, 0.6, len(level))), 1, 5)
    return pl.DataFrame(dict(zip(IDS, ids.astype(str), strict=True)) | {"score": score})


@pytest.mark.parametrize(("name", "floor", "ceiling"), [("work", 0, 100), ("5pt", 1, 5), ("nosignal", 0, 10)])
def test_a_blank_work_is_near_the_floor_and_costs_the_others_nothing(name, floor, ceiling):
    grades = pw.grade(CASES / f"blank_{name}.csv").grades
    blank, others = grades.filter(person="s000"), grades.filter(pl.col("person") != "s000")
    assert blank["grade"].item() < floor + 0.05 * (ceiling - floor)
    assert others["grade"].mean() == pytest.approx(others["raw_mean"].mean(), abs=0.005 * (ceiling - floor))


def test_the_author_of_only_blank_work_is_the_least_able():
    table = pl.read_csv(CASES / "blank_work.csv")
    persons = fitted(pl.concat([table, table.with_columns(task=pl.lit("t2"))])).persons()
    assert persons["ability"][0] < min(persons["ability"][1:].min(), -2)


def test_a_blank_criterion_earns_next_to_nothing():
    table = pl.concat(
        KINDS["Ordinary"].simulate(0)[0].with_columns(criterion=pl.lit(name), score=pl.col("score") + shift)
        for name, shift in zip("abc", np.random.default_rng(0).integers(-8, 1, (3, 120)), strict=True)
    )
    missing = (pl.col("person") == "s000") & (pl.col("criterion") == "a")
    work = fitted(table.with_columns(score=pl.when(missing).then(0).otherwise("score"))).grades()[0]
    assert work["grade"].item() == pytest.approx(work["raw_mean"].item(), abs=20)


@pytest.mark.parametrize(
    ("kind", "classes", "error", "coverage"),
    [
        ("15% of raters score at random", 4, 0.7, 0.8),
        ("A fifth near 10, the rest near 78", 4, 1.0, 0.8),
        ("Reviewed by equals", 4, 1.0, 0.75),
        ("Five students", 12, 1.1, 0.75),
    ],
)
def test_hard_classes_beside_the_raw_mean(kind, classes, error, coverage):
    """So few classes show only a gross failure. The benchmark runs the full study."""
    found = study(KINDS[kind], classes, lambda table: fitted(table).grades())
    assert found["error"] < error
    assert found["coverage"] > coverage


def test_a_malicious_zero_does_not_raise_a_grade():
    table = pl.read_csv(CASES / "mono_0.csv")
    grades = [
        fitted(table.with_columns(pl.col("score").replace(0, score))).grades()["grade"][0]
        for score in (0, 30, 60)
    ]
    assert grades == sorted(grades)


@settings(max_examples=8, derandomize=True, deadline=None)
@given(st.sampled_from(list(KINDS.values())), st.integers(0, 999), st.floats(0, 1), st.floats(0, 1))
def test_raising_a_score_never_lowers_the_grade_by_one_percent_of_the_scale(kind, seed, one, other):
    table, (low, high) = kind.simulate(seed)[0], kind.scale
    row, grades = seed % len(table), []
    for share in sorted([one, other]):
        changed = table.with_columns(table["score"].scatter(row, round(low + share * (high - low))))
        grades.append(fitted(changed).grades().filter(person=table["person"][row])["grade"].item())
    assert grades[1] > grades[0] - 0.01 * (high - low)


def test_students_who_review_their_equals_keep_their_spread():
    grades = with_truth("reviewed_by_equals")
    error, raw_error = ((grades[column] - grades["truth"]).std() for column in ("grade", "raw_mean"))
    assert error < raw_error
    assert grades["grade"].std() > 0.65 * grades["truth"].std()


def test_streamed_sections_are_not_pulled_together():
    means = with_truth("sections").group_by("sec").agg(pl.col("grade", "truth").mean())
    assert means["grade"].std() == pytest.approx(means["truth"].std(), abs=1)


def test_sections_are_found_from_who_rated_whom():
    works = Levels.of(as_ratings(pl.read_csv(CASES / "sections.csv")), WORK)
    found = pl.read_csv(CASES / "sections.truth.csv").with_columns(found=find_sections(works))
    assert found.select((pl.col("sec") == pl.col("sec").mode().first().over("found")).mean()).item() > 0.9
    assert find_sections(Levels.of(as_ratings(crossed(20, 1, 1)), WORK)) is None


def test_a_strong_work_in_a_tiny_class_is_not_taken_for_luck():
    work = pw.grade(CASES / "tiny4.csv").grades.row(0, named=True)
    assert work["grade"] > 78
    assert work["low"] < work["raw_mean"] < work["high"]


def test_a_sparse_rubric_converges():
    assert pw.grade(CASES / "sparse_criteria.csv").summary["converged"]


@pytest.mark.parametrize("seed", [1, 2])
def test_a_rubric_of_random_scores_converges_quickly(seed):
    table = pw.simulate_ratings(persons=300, tasks=1, reviews=3, criteria=2).ratings
    summary = fitted(
        table.with_columns(score=np.random.default_rng(seed).integers(1, 6, len(table)))
    ).summary()
    assert summary["converged"]
    assert summary["sweeps"] < 5_000


def test_a_criterion_that_never_varies_only_adds_its_score():
    table = pw.simulate_ratings(persons=40, tasks=1, reviews=3).ratings.with_columns(
        criterion=pl.lit("Essay")
    )
    done = table.with_columns(criterion=pl.lit("Done"), score=pl.col("score") * 0 + 1)
    alone, both = (fitted(given).grades() for given in (table, pl.concat([table, done])))
    # The Monte Carlo error of a difference is at most √(2 / 400) posterior SDs.
    assert ((both["grade"] - 1 - alone["grade"]) / alone["grade_sd"]).abs().max() < 4 * np.sqrt(2 / 400)


def test_raters_who_agree_closely_give_the_grade():
    generator = np.random.default_rng(0)
    scores = generator.integers(20, 98, 20).repeat(3) + generator.integers(0, 3, 60)
    grades = pw.grade(crossed(20, 1, 1).with_columns(score=scores), separate_ids=True).grades
    assert (grades["grade"] - grades["raw_mean"]).abs().max() < 0.5


@pytest.mark.parametrize("top", [10, 100])
def test_raters_who_agree_exactly_give_their_common_scores(top):
    scores = np.random.default_rng(0).integers(top // 4, top, 150).repeat(3)
    fit = pw.grade(crossed(150, 1, 1).with_columns(score=scores), separate_ids=True)
    assert fit.summary["converged"]
    assert (fit.grades["grade"] - fit.grades["raw_mean"]).abs().max() < 0.15


@pytest.mark.parametrize("shape", [(4, 30, 1), (10, 1, 14)])
def test_many_items_share_their_steps_and_can_still_be_scored_alone(shape, tmp_path):
    table = crossed(*shape)
    fit = pw.grade(table)
    thresholds = fit.tables()["thresholds"].group_by("task", "criterion").agg(pl.col("threshold"))
    gaps = {tuple(np.diff(row).round(4)) for row in thresholds["threshold"]}
    assert len(gaps) <= len(fit.estimates.design.scales) < 4
    assert "difficulty" in fit.to_arviz().posterior
    fit.save(tmp_path, report=False)
    again = pw.load(tmp_path).score(table).grades
    assert (again["grade"] - fit.grades["grade"]).abs().mean() < 0.03 * shape[2]
