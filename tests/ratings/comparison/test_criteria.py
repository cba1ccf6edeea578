import numpy as np
import polars as pl
import pytest
from arviz_stats.base import array_stats
from scipy.special import logsumexp

from panelwise.options.ratings import MODELS
from panelwise.ratings.comparison import pointwise as pointwise_module
from panelwise.ratings.comparison.criteria import ModelCriteria, ranking, recommended
from panelwise.ratings.comparison.parameters import free_parameters
from panelwise.ratings.comparison.pointwise import log_likelihoods, pointwise
from panelwise.ratings.models import declare
from panelwise.ratings.prediction import predict
from panelwise.ratings.simulation import blank_ratings, simulate


def simulated(model, persons=6, tasks=2, criteria=1, raters=4, reviews=3):
    generator = np.random.default_rng(1)
    blank = blank_ratings(persons, tasks, criteria, raters, reviews, generator)
    return simulate(declare(model, blank), blank, 4, generator)


def chances(design, parameters):
    return next(predict(design, parameters)).distribution()[1]


def test_skipping_even_weights_matches_smoothing_them_all():
    generator = np.random.default_rng(1)
    log_likelihood = -0.5 * (generator.normal(size=(70, 2400)) * np.linspace(0.05, 1.2, 70)[:, None] + 1) ** 2
    weights, k = array_stats.psislw(log_likelihood)
    found = pointwise(log_likelihood.astype(np.float32))
    skipped = found.pareto_k == 0
    assert 5 < skipped.sum() < 40 and k[skipped].max() < 0.5 and k.max() > 1
    assert found.pareto_k[~skipped] == pytest.approx(k[~skipped], abs=1e-3)
    assert found.loo == pytest.approx(logsumexp(weights + log_likelihood, axis=1), abs=2e-3)


@pytest.mark.parametrize("draws", [100, 2400])
def test_smoothing_is_arvizs(draws):
    log_likelihood = (
        -np.abs(np.random.default_rng(2).standard_t(5, (40, draws))) * np.linspace(2, 30, 40)[:, None]
    )
    weights, k = array_stats.psislw(log_likelihood)
    found = pointwise(log_likelihood)
    assert found.pareto_k == pytest.approx(k, rel=1e-6)
    assert found.loo == pytest.approx(logsumexp(weights + log_likelihood, axis=1), rel=1e-6)


def test_criteria_match_the_closed_form_for_a_normal_mean():
    generator = np.random.default_rng(1)
    data, count = generator.normal(size=30), 30
    means = data.mean() + generator.normal(size=20_000) / np.sqrt(count)
    found = pointwise(-0.5 * (data[:, None] - means) ** 2)
    variance = count / (count - 1)
    exact = -0.5 * ((data - data.mean()) * variance) ** 2 / variance - 0.5 * np.log(variance)
    assert found.loo == pytest.approx(exact, abs=0.02)
    assert found.waic == pytest.approx(exact, abs=0.02)


def test_a_rating_that_no_draw_affects_has_no_pareto_warning():
    assert np.ravel(pointwise(np.full((1, 400), -1.5))) == pytest.approx([-1.5, -1.5, -1.5, 0])


@pytest.mark.parametrize("model", ["uto-ueno", "many-facet"])
def test_log_likelihoods_match_plain_formulas_however_they_are_split(model, monkeypatch):
    truth = simulated(model)
    design, draws = truth.design, truth.parameters[:, None] * np.linspace(0.5, 1.5, 32)
    expected = [np.log(chances(design, draw)[range(36), design.category]) for draw in draws.T]
    monkeypatch.setattr(pointwise_module, "_NUMBERS_AT_ONCE", 32 * 10)
    blocks = list(log_likelihoods(design, np.hsplit(draws.astype(np.float32), 2)))
    assert list(map(len, blocks)) == [10, 10, 10, 6]
    assert np.concatenate(blocks) == pytest.approx(np.transpose(expected), abs=1e-3)


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize(("tasks", "criteria"), [(1, 1), (3, 1), (2, 2)])
def test_free_parameters_are_the_rank_of_the_models_derivative(model, tasks, criteria):
    truth = simulated(model, tasks=tasks, criteria=criteria)
    nudges = 1e-5 * np.eye(len(truth.parameters))
    derivative = [
        (
            chances(truth.design, truth.parameters + nudge) - chances(truth.design, truth.parameters - nudge)
        ).ravel()
        for nudge in nudges
    ]
    assert free_parameters(truth.design) == np.linalg.matrix_rank(derivative, tol=1e-12)


def assessment(name, parameters, loo, **figures):
    known = {"model": name, "parameters": parameters, "elpd_loo": sum(loo), "converged": True}
    return ModelCriteria(known | {"likelihood": "categories"} | figures, np.array(loo), np.array(loo))


def test_the_simplest_model_that_is_not_clearly_behind_is_recommended():
    noise = np.tile([1.0, -1.0], 50)
    models = ranking(
        [
            assessment("tiny", 5, noise - 0.3),
            assessment("small", 10, noise - 0.1),
            assessment("large", 50, noise * 0),
        ]
    )
    assert models["model"].to_list() == ["large", "small", "tiny"]
    assert models.select("elpd_diff", "elpd_diff_se", "waic_diff", "waic_diff_se").row(2) == pytest.approx(
        [-30, 10, 60, 20]
    )
    assert recommended(models) == "small"


def test_unconverged_fits_and_other_kinds_of_likelihood_are_not_ranked():
    models = ranking(
        [
            assessment("stuck", 1, [-1.0], converged=False),
            assessment("fine scale", 1, [-2.0], likelihood="overlapping intervals"),
            assessment("plain", 9, [-30.0]),
        ]
    )
    assert models.select("model", "rank").rows() == [("plain", 1), ("stuck", None), ("fine scale", None)]
    assert recommended(models) == "plain"
    assert recommended(models.filter(pl.col("rank").is_null())) is None
