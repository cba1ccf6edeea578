"""Whatever was collected about questions with options, as one vector of evidence for each response."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import betaln

from panelwise.arrays import Floats
from panelwise.crowds.arrays import FEW, Partition
from panelwise.crowds.choices.auto.constants import Constants
from panelwise.crowds.choices.auto.layout import OptionLayout, Shortlist
from panelwise.crowds.choices.survey import ChoiceSurvey

# A vote that its author calls a guess still counts for this much. The same is added when surprises are
# weighed, or 56% sure would count for three times 52%.
_GUESS = 0.15
# How much more of a vote its voters predict than the rest do: usually, and where the discount is halved.
_USUAL_GAP, _HALVING_GAP = 0.2, 0.065
# The beta prior on the right answer's share where everyone knows it: one vote in ten is a lapse.
_KNOWN, _LAPSED = 9, 1


@dataclass(frozen=True)
class Evidence:
    """The responses that say something.

    Vectors over K options sum to 0, so they are held as K − 1 orthonormal contrasts.
    """

    layout: Shortlist
    question: Partition
    respondent: Partition
    values: Floats
    """Contrasts × responses, with a mean square of 1."""
    scale: float
    """What the values were divided by. Before that, a plain vote has a mean square of 1."""
    contrasts: Floats
    """Contrasts × options."""
    log_prior: Floats
    """Options × questions, with -inf past a question's options."""
    expected: Floats | None
    """Options × questions: the mean prediction less even odds, or None where nobody predicted."""


def gather(
    survey: ChoiceSurvey, layout: OptionLayout, facts: NDArray[np.bool_], constants: Constants
) -> Evidence:
    """Take from each response to the `facts` its belief, less what its author expected of everyone."""
    asked = Partition(survey.question.index, len(survey.question))
    seats, choice = Shortlist(survey, layout), survey.choice[:, None]
    voted = seats.of_responses(np.maximum(choice, 0), np.where(choice >= 0, 1, np.nan))
    centre, conviction = asked.spread(seats.even), convictions(survey, asked)

    def yes_no_vectors(probability: Floats) -> Floats:
        yes = np.where(asked.spread(layout.counts) == 2, probability, np.nan)
        return seats.of_responses(np.array([[0, 1]]), np.column_stack([1 - yes, yes]))

    def surprise(belief: Floats, predicted: Floats, discount: Floats | float) -> Floats:
        expectations.append(asked.mean(predicted))
        # Everyone's mean stands in for a prediction that was skipped.
        return belief - centre - discount * (first_given(predicted, asked.spread(expectations[-1])) - centre)

    surprises: list[Floats] = []
    expectations: list[Floats] = []
    if (predictions := survey.responses.predictions) is not None and survey.has("predicted_share"):
        predicted = seats.of_responses(predictions.place, predictions.share)
        # A few votes differ from any prediction by chance, so less of it is taken off them.
        crowd = asked.spread(asked.sizes**2 / (asked.sizes**2 + FEW**2))
        discount = constants.discount * _foresight(asked, voted, predicted) * crowd
        # Confidence is highest where the answer was foreseen, so it only compares people on one question.
        weight = conviction + _GUESS
        weight *= conviction.mean() / asked.spread(asked.mean(weight))
        # One person's predicted share is noisy, so it is averaged with everyone's.
        steadier = (predicted + asked.spread(asked.mean(predicted))) / 2
        surprises.append(weight * surprise(voted, steadier, discount))
    if survey.has("predicted_probability"):
        predicted = yes_no_vectors(survey.column("predicted_probability"))
        surprises.append(surprise(yes_no_vectors(survey.probability), predicted, constants.discount))
    evidence = conviction * (voted - centre)
    if survey.has("probability"):
        evidence = first_given(yes_no_vectors(survey.column("probability")) - centre, evidence)
    prior, expected = seats.even, None
    if surprises:
        evidence = first_given(mean_given(surprises), evidence)
        expected = np.nan_to_num(mean_given(expectations) - seats.even)
        # A surprise leaves out what everyone knew, so that comes back as the prior.
        known_to_all = seats.narrowed(_common_knowledge(layout.from_survey(survey.votes)))
        prior = prior * (1 + constants.common_knowledge * known_to_all)

    used = ~np.isnan(evidence[0]) & asked.spread(facts)
    question = Partition(asked.index[used], asked.count)
    sizes, contrasts = question.spread(seats.counts), _helmert(len(seats.even))
    values = contrasts @ evidence[:, used] * sizes**0.5
    scale = float(np.sqrt((values**2).sum() / max((sizes - 1).sum(), 1)))
    return Evidence(
        seats,
        question,
        Partition(survey.respondent.index[used], len(survey.respondent)),
        values / scale if scale > 1e-12 else np.zeros_like(values),
        scale,
        contrasts,
        np.log(prior, out=np.full(prior.shape, -np.inf), where=seats.offered),
        expected,
    )


def _common_knowledge(votes: Floats) -> Floats:
    """How much likelier each option's votes are if everyone knows it to be right than if any share may."""
    rest = votes.sum(0) - votes
    odds: Floats = np.exp(
        betaln(_KNOWN + votes, _LAPSED + rest) - betaln(_KNOWN, _LAPSED) - betaln(1 + votes, 1 + rest)
    )
    return odds


def _foresight(asked: Partition, voted: Floats, predicted: Floats) -> float:
    """From 0 to 1: how far the predictions foresee the votes, and so may be taken off them.

    Someone who votes on what they know expects more company in that vote than its opponents do. Without that
    gap, noise or bias has come between knowing and voting, and would pass for a surprise.
    """
    paired = np.where(np.isnan(predicted), np.nan, voted)
    apart = np.nan_to_num(paired - asked.spread(asked.mean(paired)))
    split = np.count_nonzero(asked.total((apart**2).sum(0)))
    seen = np.nansum(apart * predicted) / (apart**2).sum() if split else 0
    # Gaps vary between questions, so each counts once, however many answered it.
    gap = (split * seen + FEW * _USUAL_GAP) / (split + FEW)
    # Steep, so that a biased crowd loses most of the discount while a sound one keeps all of it.
    return float(max(gap, 0) ** 4 / (gap**4 + _HALVING_GAP**4))


def convictions(survey: ChoiceSurvey, asked: Partition, unstated: float = 1) -> Floats:
    """From nearly 0 (a guess) to 1 (sure). If skipped, it is the question's mean, or else the survey's."""
    chance = 1 / np.maximum(asked.spread(survey.option_counts), 2)
    given = np.clip((survey.confidence - chance) / (1 - chance), _GUESS, 1)
    if np.isnan(given).all():
        return np.full(len(given), float(unstated))
    return first_given(first_given(given, asked.spread(asked.mean(given))), float(np.nanmean(given)))


def first_given(preferred: Floats, otherwise: Floats | float) -> Floats:
    """The first where it is not NaN, and else the second."""
    return np.where(np.isnan(preferred), otherwise, preferred)


def mean_given(arrays: list[Floats]) -> Floats:
    """The mean of one or two arrays, skipping NaN."""
    return (first_given(arrays[0], arrays[-1]) + first_given(arrays[-1], arrays[0])) / 2


def _helmert(width: int) -> Floats:
    """Orthonormal contrasts whose first K − 1 involve only the first K options, for every K."""
    step = np.arange(1, width)[:, None]
    option = np.arange(width)
    contrasts: Floats = ((option == step) * step - (option < step)) / np.sqrt(step * (step + 1))
    return contrasts
