"""Learn respondents from questions and questions from respondents, in turn, until neither changes."""

from dataclasses import dataclass

import numpy as np
from scipy.special import betaincinv

from panelwise.arrays import Floats
from panelwise.crowds.arrays import PRIOR_COUNT
from panelwise.crowds.choices.auto.consensus import QuestionPosterior, Sums, infer, softmax
from panelwise.crowds.choices.auto.constants import Constants
from panelwise.crowds.choices.auto.evidence import Evidence
from panelwise.crowds.choices.auto.respondents import USUAL_SKILL, Respondents
from panelwise.messages import Message
from panelwise.progress import announce

_MOST_ROUNDS = 1000
_TOLERANCE = 2e-4
# The most that the impression's variance can be, over the variance of the skills.
_IMPRESSION_TO_SKILLS = 1.5
# No option starts with less than this share of an even base rate.
_LEAST_START = 0.2
# The beta priors on the trust that a survey deserves. Surprises get Jeffreys' prior. Plain answers do not
# also need sound predictions, so theirs has no peak at 0.
_SURPRISE_TRUST, _PLAIN_TRUST = (0.5, 0.5), (1, 0.5)
# Respondents are learned at the second prior's mean.
_WORKING_TRUST = _PLAIN_TRUST[0] / sum(_PLAIN_TRUST)
_QUANTILES = (np.arange(9) + 0.5) / 9


@dataclass(frozen=True)
class ConsensusFit:
    """The fitted model."""

    probabilities: Floats
    """Options × questions, averaged over the trust that the survey may deserve."""
    people: Respondents
    trust: float
    rounds: int
    converged: bool


def fit(evidence: Evidence, constants: Constants) -> ConsensusFit:
    """Fit the model."""
    question, people, rates = evidence.question, Respondents(evidence), _BaseRates(evidence)
    counts = evidence.layout.counts.astype(np.float64)
    row_counts = question.spread(counts)
    # A surprise points from where the crowd expected the answer to be, not from even odds.
    foreseen = question.spread(evidence.contrasts @ rates.above_even * np.sqrt(counts))
    base, impression_variance = np.zeros_like(evidence.log_prior), USUAL_SKILL**2
    before, rounds = np.array(np.inf), 0
    while True:
        announce(Message("stage.weighing", "Weighing respondents"))
        strength = evidence.scale**2 * float(people.skill @ people.skill) / max(len(people.skill), 1)
        earned = strength / (strength + constants.half_trust_skill**2)
        trust = _WORKING_TRUST * earned
        origin, log_prior = trust**0.5 * foreseen, evidence.log_prior + base
        weight, values = 1 / people.noise, evidence.values - people.bias + people.skill * origin
        skilled = weight * people.skill
        terms = (weight, skilled, skilled * people.skill, weight * values, skilled * values)
        totals = [question.total(term) for term in terms]
        shape = (evidence.contrasts, trust, impression_variance)
        whole = infer(Sums(*totals), log_prior, counts, *shape)

        now = np.concatenate([whole.probabilities.ravel(), people.expertise, [people.mean_skill]])
        converged = bool(np.abs(now - before).max() < _TOLERANCE)
        if converged or rounds == _MOST_ROUNDS:
            break
        before, rounds = now, rounds + 1

        rest = Sums(*(question.spread(total) - term for total, term in zip(totals, terms, strict=True)))
        others = infer(rest, question.spread(log_prior), row_counts, *shape)
        doubt = others.variance * (people.skill - others.overlap) ** 2 + others.impression_variance
        people.learn(others.mean - origin, others.impression, doubt)
        base = rates.given(whole.probabilities)
        # Only differences in skill tell an impression from the consensus, so they limit its size.
        learned = _impression_variance(whole, impression_variance, counts, people.mean_skill)
        impression_variance = min(
            learned, _IMPRESSION_TO_SKILLS * people.skill_variance, people.mean_skill**2
        )

    probabilities = over_trust(Sums(*totals), evidence, earned, impression_variance, base)
    return ConsensusFit(evidence.layout.widened(probabilities), people, trust, rounds, converged)


def over_trust(
    sums: Sums, evidence: Evidence, earned: float, impression_variance: float, base: Floats
) -> Floats:
    """Each option's probability, averaged over the prior on trust, since a survey cannot show its own.

    `earned` is the share of any trust that the crowd's skill earns.
    """
    counts, found = evidence.layout.counts.astype(np.float64), np.zeros_like(base)
    for trust in betaincinv(*_PLAIN_TRUST if evidence.expected is None else _SURPRISE_TRUST, _QUANTILES):
        # Base rates are learned from the crowd, so they are trusted only as far as it is.
        log_prior = evidence.log_prior + base * min(trust / _WORKING_TRUST, 1) ** 0.5
        found += infer(
            sums, log_prior, counts, evidence.contrasts, earned * trust, impression_variance
        ).probabilities
    return found / len(_QUANTILES)


def _impression_variance(whole: QuestionPosterior, old: float, counts: Floats, mean_skill: float) -> float:
    """MacKay's step."""
    determined = (1 - (whole.impression_variance + whole.overlap**2 * whole.variance) / old) @ (counts - 1)
    squares = (whole.impression**2).sum() + PRIOR_COUNT * min(mean_skill, USUAL_SKILL) ** 2
    return float(squares / (determined + PRIOR_COUNT))


class _BaseRates:
    """How much more often than expected each option wins the *other* questions with the same options."""

    def __init__(self, evidence: Evidence) -> None:
        self._option_set, self._answered = evidence.layout.option_set, evidence.question.sizes > 0
        counts = evidence.layout.counts
        expected = softmax(evidence.log_prior)
        self.above_even = expected - np.isfinite(evidence.log_prior) / counts
        self._expected = self._option_set.others(expected * self._answered) + PRIOR_COUNT / counts
        self._start = PRIOR_COUNT * np.maximum(1 + counts * _constant_lead(evidence), _LEAST_START) / counts

    def given(self, probabilities: Floats) -> Floats:
        """The log of the ratio, as options × questions."""
        found = self._option_set.others(probabilities * self._answered) + self._start
        ratios: Floats = found / self._expected
        return np.log(ratios)


def _constant_lead(evidence: Evidence) -> Floats:
    """Each option's mean lead on the other questions with the same options, as far as it is constant.

    Where one option wins every question, nothing tells skill from bias, and only this is left to go on.
    """
    option_set, answered = evidence.layout.option_set, evidence.question.sizes > 0
    means = np.nan_to_num(evidence.question.mean(evidence.values))
    sameness = (option_set.total(means) ** 2).sum(0) / (
        option_set.total(answered) * option_set.total((means**2).sum(0)) + 1e-12
    )
    lead = evidence.contrasts.T @ option_set.others(means) / (option_set.others(answered) + 1)
    shares: Floats = option_set.spread(sameness) ** 2 * lead / np.sqrt(evidence.layout.counts)
    return shares
