"""Learn respondents from questions and questions from respondents, in turn, until neither changes."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from panelwise.crowds.auto.consensus import Consensus, Sums, infer, softmax
from panelwise.crowds.auto.constants import Constants
from panelwise.crowds.auto.evidence import Evidence
from panelwise.crowds.auto.panel import PRIOR_COUNT, USUAL_SKILL, Panel
from panelwise.crowds.verdict import Floats
from panelwise.progress import announce

_MOST_ROUNDS = 1000
_TOLERANCE = 2e-4
# The most that the impression's variance can be, as times the variance of the skills.
_IMPRESSION_TO_SKILLS = 1.5
# Where all are equally skilled, log odds are divided by 1 plus this.
_UNSEEN_IMPRESSION = 0.5
# No option starts with less than this share of an even base rate.
_LEAST_START = 0.2
# A base rate is learned from the crowd, so it must not outvote the crowd. It may be as strong as 9 to 1,
# or as this share of the strongest evidence on any question.
_ALLOWED_BASE, _BASE_TO_EVIDENCE = np.log(9), 0.8


@dataclass(frozen=True)
class Fit:
    """The fitted model."""

    scores: Floats
    """Options × questions: log probabilities, apart from a constant."""
    panel: Panel
    trust: float
    rounds: int
    converged: bool


def fit(evidence: Evidence, constants: Constants) -> Fit:
    """Fit the model."""
    question, panel, rates = evidence.question, Panel(evidence), _BaseRates(evidence)
    counts = np.maximum(evidence.option_counts, 2.0)
    row_counts = question.spread(counts)
    # A surprise points from where the crowd expected the answer to be, not from even odds.
    foreseen = question.spread(evidence.contrasts @ rates.above_even * np.sqrt(counts))
    base, impression_variance = np.zeros_like(evidence.log_prior), USUAL_SKILL**2
    before, rounds = np.array(np.inf), 0
    while True:
        announce("Weighing respondents")
        strength = evidence.scale**2 * float(panel.skill @ panel.skill) / max(len(panel.skill), 1)
        trust = constants.trust * strength / (strength + constants.faint**2)
        origin, log_prior = trust**0.5 * foreseen, evidence.log_prior + base
        weight, values = 1 / panel.noise, evidence.values - panel.lean + panel.skill * origin
        skilled = weight * panel.skill
        terms = (weight, skilled, skilled * panel.skill, weight * values, skilled * values)
        totals = [question.total(term) for term in terms]
        shape = (evidence.contrasts, trust, impression_variance)
        whole = infer(Sums(*totals), log_prior, counts, *shape)

        now = np.concatenate([whole.probabilities.ravel(), panel.expertise, [panel.mean_skill]])
        converged = bool(np.abs(now - before).max() < _TOLERANCE)
        if converged or rounds == _MOST_ROUNDS:
            break
        before, rounds = now, rounds + 1

        rest = Sums(*(question.spread(total) - term for total, term in zip(totals, terms, strict=True)))
        others = infer(rest, question.spread(log_prior), row_counts, *shape)
        doubt = others.variance * (panel.skill - others.overlap) ** 2 + others.impression_variance
        panel.learn(others.mean - origin, others.impression, doubt)
        base = rates.given(whole.probabilities)
        # Only differences in skill tell an impression from the consensus, so they limit its size.
        learned = _impression_variance(whole, impression_variance, counts, panel.mean_skill)
        impression_variance = min(learned, _contrast(panel) * panel.mean_skill**2)

    offered = np.isfinite(evidence.log_prior)
    allowed = max(_ALLOWED_BASE, _BASE_TO_EVIDENCE * _range(whole.support, offered).max())
    base *= allowed / np.maximum(_range(base, offered), allowed)
    # Errors gather on a few rivals, so a lead is worth about log2(rivals + 1), where a normal law says K / 2.
    temper = 2 * np.log2(np.minimum(counts, 1 + evidence.rivals)) / counts
    # Among equals an impression cannot be seen, but it is no less likely to be there.
    caution = 1 / (1 + _UNSEEN_IMPRESSION * (1 - _contrast(panel)))
    scores = caution * (temper * (whole.support + base) + evidence.log_prior)
    return Fit(scores, panel, trust, rounds, converged)


def _contrast(panel: Panel) -> float:
    """From 0, where all are equally skilled, to 1, where they differ enough to show any impression."""
    return min(_IMPRESSION_TO_SKILLS * panel.skill_variance / panel.mean_skill**2, 1)


def _range(scores: Floats, offered: NDArray[np.bool_]) -> Floats:
    """How far each question's best option is above its worst."""
    gaps: Floats = np.where(offered, scores, -np.inf).max(0) - np.where(offered, scores, np.inf).min(0)
    return gaps


def _impression_variance(whole: Consensus, old: float, counts: Floats, mean_skill: float) -> float:
    """MacKay's step."""
    determined = (1 - (whole.impression_variance + whole.overlap**2 * whole.variance) / old) @ (counts - 1)
    squares = (whole.impression**2).sum() + PRIOR_COUNT * min(mean_skill, USUAL_SKILL) ** 2
    return float(squares / (determined + PRIOR_COUNT))


class _BaseRates:
    """How much more often than the crowd expected each option wins the *other* questions with its menu."""

    def __init__(self, evidence: Evidence) -> None:
        self._menu, self._answered = evidence.menu, evidence.question.sizes > 0
        counts = evidence.option_counts
        expected = softmax(evidence.log_prior)
        self.above_even = expected - np.isfinite(evidence.log_prior) / counts
        self._expected = self._menu.others(expected * self._answered) + PRIOR_COUNT / counts
        self._start = PRIOR_COUNT * np.maximum(1 + counts * _constant_lead(evidence), _LEAST_START) / counts

    def given(self, probabilities: Floats) -> Floats:
        """The log of the ratio, as options × questions."""
        found = self._menu.others(probabilities * self._answered) + self._start
        ratios: Floats = found / self._expected
        return np.log(ratios)


def _constant_lead(evidence: Evidence) -> Floats:
    """Each option's mean lead on the other questions of its menu, as far as it is the same on all of them.

    Where one option wins every question, nothing tells skill from lean, and only this is left to go on.
    """
    menu, answered = evidence.menu, evidence.question.sizes > 0
    means = np.nan_to_num(evidence.question.mean(evidence.values))
    sameness = (menu.total(means) ** 2).sum(0) / (
        menu.total(answered) * menu.total((means**2).sum(0)) + 1e-12
    )
    lead = evidence.contrasts.T @ menu.others(means) / (menu.others(answered) + 1)
    shares: Floats = menu.spread(sameness) ** 2 * lead / np.sqrt(evidence.option_counts)
    return shares
