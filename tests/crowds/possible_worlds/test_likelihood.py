"""The compiled likelihood against the equations of docs/possible-worlds.md, written out with SciPy."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from panelwise.crowds.choices.survey import ChoiceSurvey
from panelwise.crowds.possible_worlds.arrange import arrange
from panelwise.crowds.possible_worlds.layout import (
    CHANCES,
    LOG_LIKELIHOOD,
    LOG_PRIOR,
    SCRATCH,
    form_of,
    prior_points,
)
from panelwise.crowds.possible_worlds.model import Variant, draw_parameters
from panelwise.crowds.possible_worlds.moves import complete
from panelwise.crowds.possible_worlds.simulate import simulate_survey
from panelwise.sampling.lanes import zeros
from panelwise.sampling.tempering import IMPOSSIBLE


def truncated(value, mean, sd):
    return stats.norm.pdf(value, mean, sd) / (stats.norm.cdf(1, mean, sd) - stats.norm.cdf(0, mean, sd))


def views(variant, true, signal):
    worlds = len(true["world_prior"])
    if variant.knowledge == "noisy":
        size = true["distortion"]
        errors = [(size * tilt, size * sign / 4) for tilt in np.eye(worlds) for sign in (-1, 1)]
    else:
        outlook = true["outlook"][signal] * (variant.knowledge == "by-signal")
        errors = [(outlook[:-1] / 2, outlook[-1] / 4)]
    for tilt, contrast in errors:
        prior, matrix = true["world_prior"] * np.exp(tilt), true["signal_matrix"] ** np.exp(contrast)
        yield prior / prior.sum(), matrix / matrix.sum(0)


def response_density(variant, true, expertise, power, vote, confidence, shares):
    """In each world."""
    actual = true["signal_matrix"]
    right = np.where(actual == actual.max(1, keepdims=True), actual, 0)
    right /= right.sum(0)
    own = expertise**2 + (1 - expertise) / 2 if variant.graded_self_knowledge else 0
    own = expertise if variant.self_knowledge else own
    by_signal = np.zeros(len(actual))
    for signal in range(len(actual)):
        densities = []
        for prior, matrix in views(variant, true, signal):
            belief = (prior * ((1 - own) * matrix + own * right)[signal]) ** power
            belief /= belief.sum()
            others = (matrix + right) / 2 if variant.others_expertise else matrix
            favourite = (prior * (others if own else matrix)).argmax(1)
            weight = true["uniqueness"] * variant.false_uniqueness
            expected = np.bincount(favourite, others @ (weight * prior + (1 - weight) * belief), len(prior))
            density, noise = 1.0, true["prediction_noise"]
            if vote >= 0:
                density *= belief[vote] ** true["vote_sharpness"] / (belief ** true["vote_sharpness"]).sum()
            if not np.isnan(confidence):
                density *= truncated(confidence, belief[vote], true["confidence_noise"])
            if not np.isnan(shares[0]) and len(prior) == 2:
                density *= truncated(shares[0], expected[0], noise)
            elif not np.isnan(shares[0]):
                exponents, flat = expected / (2 * noise) ** 2, np.full(len(prior), 1 / len(prior))
                # Rounded shares may miss the simplex by a hair, which SciPy refuses.
                at_centre = stats.dirichlet.logpdf(flat, 1 + exponents)
                density *= np.exp(at_centre + exponents @ (shares - np.log(flat)))
            densities.append(density)
        by_signal[signal] = np.mean(densities)
    return by_signal @ ((1 - expertise) * actual + expertise * right) * len(densities)


EVERYTHING = {"confidence": True, "false_uniqueness": True, "extra_signals": 1, "expertise": True}
VARIANTS = [
    {},
    {"lesioned": True},
    {"confidence": True},
    {"false_uniqueness": True},
    {"extra_signals": 2},
    {"knowledge": "noisy"},
    {"knowledge": "by-signal"},
    {"expertise": True},
    {"expertise": True, "self_knowledge": True},
    {"expertise": True, "graded_self_knowledge": True},
    {"expertise": True, "others_expertise": True},
    {"expertise": True, "calibration": True},
    EVERYTHING | {"knowledge": "by-signal", "self_knowledge": True, "others_expertise": True},
]


@pytest.mark.parametrize(
    ("options", "worlds"),
    [*product(VARIANTS, [2, 3]), ({}, 8), (VARIANTS[-1] | {"knowledge": "noisy", "extra_signals": 4}, 8)],
    ids=str,
)
def test_likelihood_follows_the_equations(options, worlds):
    variant, rng = Variant(**options), np.random.default_rng(2)
    responses = simulate_survey(1, 5, options=worlds, variant=variant, heavy_noise=True).responses
    responses.choice[0], responses.predictions.share[1] = -1, np.nan
    (group,), _ = arrange(ChoiceSurvey(responses), variant)
    form, traits = form_of(variant, worlds), zeros(5, 2)
    traits[:, 0] = rng.random((5, 16)) * variant.expertise
    traits[:, 1] = rng.lognormal(0, 0.5 * variant.calibration, (5, 16))
    (point,) = prior_points(form, np.ones(worlds), 1, np.random.default_rng(3))
    drawn = draw_parameters(np.random.default_rng(3), 16, np.ones(worlds), form.signals)
    complete(form, group.data, 0, traits, point, zeros(SCRATCH), zeros(5))

    assert (point[LOG_PRIOR] > IMPOSSIBLE).all()
    for lane in np.flatnonzero(np.minimum(drawn.prediction_noise, drawn.confidence_noise) > 0.1)[:4]:
        true = {name: values[lane] for name, values in vars(drawn).items()}
        joint = true["world_prior"].copy()
        for (vote, who, count), report in zip(
            group.data.codes, group.data.reports.astype(float), strict=True
        ):
            joint *= (
                response_density(variant, true, *traits[who, :, lane], vote, report[0], report[1:]) ** count
            )
        assert_allclose(point[LOG_LIKELIHOOD, lane], np.log(joint.sum()), atol=2e-3)
        assert_allclose(point[CHANCES : CHANCES + worlds, lane], joint / joint.sum(), atol=1e-3)


@pytest.mark.parametrize("worlds", [2, 3])
def test_wild_coordinates_never_give_a_high_or_undefined_density(worlds):
    variant = Variant(**EVERYTHING | {"knowledge": "by-signal"})
    responses = simulate_survey(1, 20, options=worlds, variant=variant).responses
    (group,), _ = arrange(ChoiceSurvey(responses), replace(variant, expertise=False))
    form, rng = form_of(variant, worlds), np.random.default_rng(1)
    point, work = zeros(form.size), zeros(SCRATCH)
    for scale in np.geomspace(1, 1e6, 200):
        point[form.coordinates :] = scale * rng.standard_normal(point[form.coordinates :].shape)
        complete(form, group.data, 0, zeros(1, 2), point, work, zeros(1))
        assert (point[LOG_PRIOR] + point[LOG_LIKELIHOOD] < 20 * 15).all()
