import itertools
import json

import numpy as np
import polars as pl
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import panelwise as pw
from benchmarks.flags import Setting, simulated_class
from panelwise.errors import InputError
from panelwise.options.ratings import MODELS
from panelwise.ratings.diagnostics.residuals import Moments, Residuals
from panelwise.ratings.grades import reliability
from panelwise.ratings.prediction import Prediction
from panelwise.ratings.scales import Scale

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
JMLE = {"model": "many-facet", "estimator": "jmle"}


def table_of(setting):
    return simulated_class(setting, np.random.default_rng(1))[0].table


def assert_sound(fit):
    found, estimates = fit.diagnosis, fit.estimates
    json.dumps(found.summary(), allow_nan=False)
    assert "flag" in str(fit)
    for name in ("persons", "raters", "tasks"):
        table = found.extend(name, getattr(estimates, name)())
        score = estimates.design.ratings.score
        assert table["fair_average"].is_between(score.min() - 1e-9, score.max() + 1e-9).all()
        assert table["observed_average"].to_numpy() == pytest.approx(table["mean_score"].to_numpy())
    for name, table in (found.tables() | {"persons": found.persons, "raters": found.raters}).items():
        assert all(column.is_finite().all() for column in table if column.dtype.is_float()), name
    return found


@pytest.fixture(scope="module")
def sparse():
    return pw.grade(table_of(Setting("", 100, tasks=2, criteria=3, reviews=3)))


@pytest.fixture(scope="module")
def panel():
    """Rater r1 takes a point off one group, and r2 gave the best work one lowest mark."""
    group = pl.when(pl.col("person") > "s040").then(pl.lit("late")).otherwise(pl.lit("early"))
    table = table_of(Setting("", 100, criteria=3, raters=6, categories=7)).with_columns(group=group)
    against = (pl.col("rater") == "r1") & (pl.col("group") == "late")
    table = table.with_columns(score=(pl.col("score") - against).clip(0))
    best = pl.col("score").mean().over("person").rank("dense", descending=True) == 1
    slip = best & (pl.col("rater") == "r2") & (pl.col("criterion") == "criterion1")
    table = table.with_columns(score=pl.when(slip).then(0).otherwise("score"))
    return table, pw.grade(table, facets="group", **JMLE)


@pytest.mark.parametrize("model", MODELS[1:])
def test_every_model_is_diagnosed(model):
    table = table_of(Setting("", 15, tasks=2, raters=4, categories=4))
    found = assert_sound(pw.grade(table, model=model))
    assert found.raters["infit"].mean() == pytest.approx(1, abs=0.3)
    for of in ("raters", "tasks"):
        chances = found.category_curves(of, [0, 1])
        sums = chances.group_by(pl.exclude("score", "probability")).agg(pl.col("probability").sum())
        assert sums["probability"].to_numpy() == pytest.approx(np.ones(2 * 41))


@pytest.mark.parametrize("setting", [{"criteria": 3, "tasks": 2}, {"slope": 5}])
def test_mean_squares_centre_on_1_with_three_reviews_a_work(setting):
    found = assert_sound(pw.grade(table_of(Setting("", 100, reviews=3, **setting))))
    residuals = found.residuals
    assert np.sum(residuals.raw**2) / residuals.moments.variance.sum() < 0.85
    for table in found.raters, found.persons:
        for squares in table["infit"], table["outfit"]:
            assert squares.mean() == pytest.approx(1, abs=3 * squares.std() / np.sqrt(len(squares)))


def test_checks_pass_honest_ratings_and_fail_a_model_without_halo(sparse):
    assert not sparse.diagnosis.checks["misfit"].any()
    rasch = pw.grade(sparse.ratings.table, model="many-facet")
    assert "gap_between_criteria" in rasch.summary["failed_checks"]


def test_reviews_needed_follow_spearman_brown(sparse):
    grades = sparse.final.peer_grades
    forecast = dict(sparse.diagnosis.reviews_needed.rows())
    now = reliability(grades)
    assert (forecast[3], forecast[6]) == pytest.approx((now, 2 * now / (1 + now)), abs=1e-4)


def test_single_marking_gives_no_forecast():
    found = assert_sound(pw.grade(table_of(Setting("", 20, criteria=3, raters=1)), **JMLE))
    assert found.reviews_needed.is_empty()
    assert found.flags.is_empty()


def test_bias_against_a_group_is_found(panel):
    table, fit = panel
    found, estimates = fit.diagnosis.bias, fit.estimates
    first = found.filter(facet="group").head(2).sort("element")
    assert first["rater", "element", "significant"].rows()[0] == ("r1", "early", True)
    assert first["bias"][0] < 0 < found.filter(rater="r1", element="late")["bias"].item()
    assert not found.filter(facet="criterion")["significant"].any()
    assert found["p_adjusted"][0] == pytest.approx(found["p"][0] * found.height)
    # With the main fit held, the shift makes the expected total equal the observed one.
    (whole,) = Residuals(estimates).pieces()
    rows = estimates.design.ratings.table.select((pl.col("rater") == "r1") & (pl.col("group") == "late"))
    mine, shift = rows.to_series().to_numpy(), found.filter(rater="r1", element="late")["bias"].item()
    moved = Prediction(whole.link, whole.scale, whole.rows, whole.location - shift, whole.slope, whole.steps)
    observed = table.filter(rater="r1", group="late")["score"].mean()
    assert Moments.of(moved).expected[mine].mean() == pytest.approx(observed, abs=1e-3)


def test_a_slip_is_the_most_unexpected_rating(panel):
    worst = panel[1].diagnosis.unexpected.row(0, named=True)
    assert (worst["rater"], worst["criterion"], worst["score"]) == ("r2", "criterion1", 0)
    assert worst["standardised"] < -3


def test_exact_agreement_matches_a_count_of_all_pairs(panel):
    estimates = panel[1].estimates
    chances = next(Residuals(estimates).pieces()).distribution()[1]
    cells = estimates.design.ratings.table.with_row_index().group_by("person", "criterion").agg("index")
    first, second = np.array([pair for rows in cells["index"] for pair in itertools.combinations(rows, 2)]).T
    score, summary = estimates.design.ratings.score, panel[1].summary
    assert summary["exact_agreement"] == pytest.approx(np.mean(score[first] == score[second]), abs=1e-4)
    assert summary["expected_agreement"] == pytest.approx(
        (chances[first] * chances[second]).sum(axis=1).mean(), abs=1e-4
    )


def test_extreme_persons_leave_fit_and_separation_alone(panel):
    table = panel[0].drop("group")
    perfect = table.filter(person="s001").with_columns(person=pl.lit("s999"), score=6.0)
    plain, added = (pw.grade(rows, **JMLE).diagnosis for rows in (table, pl.concat([table, perfect])))
    assert added.persons.filter(person="s999")["infit"].item() is None
    assert added.raters["infit"].to_numpy() == pytest.approx(plain.raters["infit"].to_numpy(), abs=1e-3)
    assert added.separation.row(0)[1:] == pytest.approx(plain.separation.row(0)[1:], abs=1e-3)


@given(st.sampled_from(["adjacent", "cumulative"]), st.floats(-3, 3), st.floats(0.3, 3))
def test_information_and_gradient_match_finite_differences(link, location, slope):
    scale, step = Scale.plain((), np.array([0.0, 1, 2, 5])), 1e-5
    locations, steps = location + np.array([-step, 0, step]), np.tile([-1.0, 0.2, 1.5], (3, 1))
    prediction = Prediction(link, scale, np.arange(3), locations, np.full(3, slope), steps)
    chances, moments = prediction.distribution()[1], Moments.of(prediction)
    change = (chances[2] - chances[0]) / (2 * step)
    assert moments.information[1] == pytest.approx(np.sum(change**2 / chances[1]), rel=1e-4)
    assert moments.gradient[1] == pytest.approx(change @ scale.scores, rel=1e-4)


def test_long_scales_and_a_criterion_that_never_varies():
    table = table_of(Setting("", 30, criteria=2, raters=4, categories=101))
    constant = table.filter(criterion="criterion1").with_columns(criterion=pl.lit("handed in"), score=1.0)
    found = assert_sound(pw.grade(pl.concat([table, constant])))
    assert found.tasks.filter(criterion="handed in")["fair_average", "infit"].row(0) == (1, None)
    assert found.summary()["expected_agreement"] is None


@given(st.integers(0, 10_000), st.integers(2, 8), st.integers(1, 4), st.integers(1, 2), st.floats(0.4, 1))
def test_any_small_table_gives_finite_figures(seed, persons, raters, criteria, share):
    generator = np.random.default_rng(seed)
    rows = [
        (f"p{person}", f"r{rater}", f"c{criterion}", generator.integers(1, 4), generator.integers(3))
        for person, rater, criterion in np.ndindex(persons, raters, criteria)
        if generator.random() < share
    ]
    try:
        table = pl.DataFrame(rows, ["person", "rater", "criterion", "score", "time"], orient="row")
        fit = pw.grade(table, **JMLE)
    except InputError:
        assume(False)
    assert_sound(fit)


def test_curves_need_rows_that_exist(panel):
    with pytest.raises(InputError, match="from 0 to 5"):
        panel[1].diagnosis.category_curves("raters", [6])
