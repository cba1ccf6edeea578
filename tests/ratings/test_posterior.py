from pathlib import Path

import numpy as np
import polars as pl
import pytest
from arviz_stats.base import array_stats

import panelwise as pw
from benchmarks.coverage import CASES, coverage
from benchmarks.rating_accuracy import errors, held_out, read
from benchmarks.stan_reference import summarise
from panelwise.ratings.fit import fit
from panelwise.ratings.grades import grades

REFERENCE = Path(__file__).parent / "reference"


@pytest.fixture(scope="module")
def grading():
    return pw.grade(REFERENCE / "simulated_ratings.csv", model="uto-ueno")


def test_means_and_sds_agree_with_stan(grading):
    stan, draws = pl.read_csv(REFERENCE / "stan.csv"), grading.to_arviz().posterior
    ours = summarise({name: draws[name].to_numpy() for name in stan["name"].unique(maintain_order=True)})
    for statistic in ("mean", "sd"):
        gaps = (ours[statistic] - stan[statistic]) / np.hypot(
            ours[f"{statistic}_error"], stan[f"{statistic}_error"]
        )
        assert gaps.abs().max() < 4.5
        assert (gaps**2).mean() < 2


def test_the_summary_agrees_with_arviz_on_the_draws_handed_over(grading):
    draws = [values.to_numpy().astype(float) for values in grading.to_arviz().posterior.values()]
    size = min(np.min(array_stats.ess(values, 0, 1)) for values in draws)
    rhat = max(np.max(array_stats.rhat(values, 0, 1)) for values in draws)
    assert grading.summary["min_ess"] == pytest.approx(size, rel=0.1)
    assert grading.summary["max_rhat"] == pytest.approx(rhat, abs=0.002)


def test_intervals_cover_nine_in_ten():
    found = coverage(*CASES["uto-ueno, 60 peers × 3 tasks × 4 reviews"], classes=8)
    # One class's coverage has an SD of about 0.045.
    assert found.mean(axis=0) == pytest.approx(0.9, abs=3.5 * 0.045 / np.sqrt(8))


@pytest.mark.parametrize(
    "name",
    [
        "conference_reviews",
        "guilford",
        "sirt_ratings1",
        "uto_asap_reference",
        "uto_drift",
        "uto_essays",
        "mooc_peer",
    ],
)
def test_real_ratings_converge_and_keep_their_mean(real_data, name):
    grading = pw.grade(real_data / "ratings" / f"{name}.csv")
    grades = grading.estimates.grades()
    assert grading.estimates.summary()["converged"]
    assert grades["grade"].mean() == pytest.approx(
        grades["raw_mean"].mean(), abs=0.1 * grades["raw_mean"].std()
    )


@pytest.mark.usefixtures("real_data")
def test_auto_gains_as_much_as_random_effects_on_real_ratings():
    assert errors(read("auckland_peer"), read("auckland_peer.truth"), centred=True)["auto"] <= 0.77
    rubric = held_out("uto_rubric", 2, repeats=3)
    # Work and rater random effects bring the raw mean's 0.40 to 0.35. The ratio varies less by split.
    assert rubric["auto"] / rubric["raw mean"] <= 0.35 / 0.40


def test_estimates_that_run_away_are_refused(real_data):
    """Each of 305 raters gets 20 thresholds from a dozen scores, on criteria of very different lengths."""
    with pytest.raises(pw.InputError, match="ran away"):
        pw.grade(real_data / "ratings" / "auckland_peer.csv", model="ueno")


def test_grades_from_the_fewest_kept_draws_are_nearly_those_from_all():
    design = pw.grade(pw.simulate_ratings(persons=200, tasks=2, model="auto").ratings).estimates.design
    whole, few = (grades(fit(design, draw_bytes=budget)) for budget in (None, 2**17))
    # Left as they are, 128 independent draws would miss by 0.088 SDs.
    assert (((few["grade"] - whole["grade"]) / whole["grade_sd"]) ** 2).mean() ** 0.5 < 0.06
    assert (few["grade_sd"] / whole["grade_sd"]).mean() == pytest.approx(1, abs=0.03)
