"""Correct the model's probabilities by the questions whose answers are known.

A few answers are a noisy guide, and following them freely does more harm than good. So a correction that can
change an answer is presumed needless, and is averaged over its posterior.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from panelwise.arrays import Floats
from panelwise.crowds.arrays import PRIOR_COUNT, Partition
from panelwise.crowds.choices.auto.consensus import Sums, softmax
from panelwise.crowds.choices.auto.evidence import Evidence
from panelwise.crowds.choices.auto.fit import over_trust
from panelwise.crowds.choices.auto.layout import OptionLayout
from panelwise.crowds.choices.auto.respondents import USUAL_SKILL

# The prior chance that the model trusts the wrong people, and that it is biased for or against an option.
_FAULT = 0.05
# Prior SDs: of the log of the factor on all log odds, and of a biased option's shift in log odds.
_FACTOR_SD, _SHIFT_SD = 0.4, 1.0
# Keeps the known answers from turning a whole crowd round, however badly it did on them.
_LEAST_MEAN_SKILL = 0.1

# The share of known answers that are themselves slips.
_SLIPS = 0.01

_NORMAL = np.linspace(-3, 3, 25)
_NORMAL_WEIGHTS = softmax(-(_NORMAL**2) / 2)
_SHARES = np.linspace(0, 1, 6)


@dataclass(frozen=True)
class KnownAccuracy:
    """What respondents' records on the known questions say, whatever the consensus."""

    probabilities: Floats
    """Options × questions. A known question's come from the records on the others."""
    skill: Floats
    skill_sd: Floats


@dataclass(frozen=True)
class Calibration:
    """The corrected probabilities, and the corrections."""

    probabilities: Floats
    record_share: float
    """How much of the say went to the records."""
    factor: float


def read_records(evidence: Evidence, key: Floats) -> KnownAccuracy:
    """Measure skill against the known answers alone. `key` is options × questions, and marks them with 1."""
    question, who = evidence.question, evidence.respondent
    counts, even, key = evidence.layout.counts, evidence.layout.even, evidence.layout.narrowed(key)
    truth = question.spread(evidence.contrasts @ (key - key.sum(0) * even) * np.sqrt(counts))
    square, product = (truth**2).sum(0), (truth * evidence.values).sum(0)
    usual = PRIOR_COUNT * max(product.sum() / max(square.sum(), 1), _LEAST_MEAN_SKILL)
    skill = (who.others(product) + usual) / (who.others(square) + PRIOR_COUNT)
    terms = (np.ones(len(skill)), skill, skill**2, evidence.values, skill * evidence.values)
    sums = Sums(*map(question.total, terms))
    found = over_trust(sums, evidence, 1, USUAL_SKILL**2, np.zeros_like(even))
    precision = who.total(square) + PRIOR_COUNT
    overall = np.clip((who.total(product) + usual) / precision, -1, 1)
    return KnownAccuracy(evidence.layout.widened(found), overall, precision**-0.5)


def calibrate(model: Floats, records: Floats, layout: OptionLayout, key: Floats) -> Calibration:
    """Blend the model's log probabilities with the records', rescale them, and shift each option."""
    offered, known = layout.offered, key.any(0)
    # Bounded, so that an option that the model rules out can still be the known answer.
    model, records = (np.log(np.maximum(chances, 1e-12)) for chances in (model, records))
    factors, closed = np.exp(_FACTOR_SD * _NORMAL), np.where(offered, 0, -np.inf)
    start, step, right = model[:, known], (records - model)[:, known], key[:, known] > 0

    def fit(share: float, factor: float) -> float:
        return float(
            np.log(
                _with_slips(factor * (start + share * step) + closed[:, known], offered[:, known])[right]
            ).sum()
        )

    fits = np.array([[fit(share, factor) for factor in factors] for share in _SHARES])
    fits += np.log(_NORMAL_WEIGHTS)
    prior = np.where(_SHARES == 0, 1 - _FAULT, _FAULT / (len(_SHARES) - 1))
    posterior = softmax((fits + np.log(prior)[:, None]).ravel()).reshape(fits.shape)
    share, factor = float(posterior.sum(1) @ _SHARES), float(posterior.sum(0) @ factors)
    scores = factor * (model + share * (records - model)) + closed
    return Calibration(softmax(scores + _shifts(scores, offered, layout.option_set, key)), share, factor)


def _shifts(scores: Floats, offered: NDArray[np.bool_], option_set: Partition, key: Floats) -> Floats:
    """Each option's bias against the rest, from the known questions that offer the same options."""
    shifts, expected = _SHIFT_SD * _NORMAL, _with_slips(scores, offered) * key.sum(0)
    fits = np.stack(
        [option_set.total(shift * key - np.log1p(expected * np.expm1(shift))) for shift in shifts]
    )
    prior = _FAULT * _NORMAL_WEIGHTS + (1 - _FAULT) * (shifts == 0)
    found = np.tensordot(shifts, softmax(fits + np.log(prior)[:, None, None]), 1)
    # Each option's gain is also found as the others' loss, and must count once.
    once: Floats = option_set.spread(found) * (1 - 1 / offered.sum(0))
    return once


def _with_slips(scores: Floats, offered: NDArray[np.bool_]) -> Floats:
    """The chance of each option's being given as the known answer."""
    chances: Floats = (1 - _SLIPS) * softmax(scores) + _SLIPS * offered / offered.sum(0)
    return chances
