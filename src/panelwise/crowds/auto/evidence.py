"""Whatever was collected about questions with options, as one vector of evidence for each response."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from panelwise.crowds.auto.constants import Constants
from panelwise.crowds.auto.groups import Groups
from panelwise.crowds.survey import Survey
from panelwise.crowds.verdict import Floats

# A unanimous crowd can be wrong, so its mean belief moves this far toward even.
_HEDGE = 0.06
# How much of a respondent's expectation is their own predicted share. The rest is everyone's steadier mean.
_OWN_SHARE = 0.75
# A vote that its author calls a guess still breaks a tie.
_LEAST_CONVICTION = 0.05
# Added to conviction when surprises are weighed, or 56% sure would count for three times 52%.
_SURPRISE_OF_A_GUESS = 0.25
# How much more of a vote its voters predict than the rest do: usually, and where the discount is halved.
_USUAL_GAP, _FAINT_GAP = 0.2, 0.065
# The usual gap's weight, in questions: gaps vary, so however many answer one question it says little.
_USUAL_GAP_QUESTIONS = 2


@dataclass(frozen=True)
class Evidence:
    """The responses that say something. Options are in the order of their names, and come first in arrays.

    Vectors over K options sum to 0, so they are held as K − 1 orthonormal contrasts.
    """

    values: Floats
    """Contrasts × responses, with a mean square of 1."""
    scale: float
    """What the values were divided by. Before that, a plain vote has a mean square of 1."""
    question: Groups
    respondent: Groups
    menu: Groups
    """Over questions: those with the same options, which share a base rate and leans."""
    option_counts: NDArray[np.int64]
    log_prior: Floats
    """Options × questions, with -inf past a question's options."""
    contrasts: Floats
    """Contrasts × options."""
    places: NDArray[np.int64]
    """Options × questions: where the survey has each option."""
    rivals: float
    """How many wrong options draw votes, in effect."""
    pool: Floats
    """Options × questions: the mean stated probability where nobody predicted the others, or else NaN."""
    plain_votes: bool
    """Whether votes are all that there is."""


def gather(survey: Survey, constants: Constants) -> Evidence:
    """Take from each response its belief, less the part that its author expected everyone to share."""
    # A question that nobody answered may have no options, and is carried along as if it had one.
    counts = np.maximum(survey.option_counts, 1)
    asked = Groups(survey.question.index, len(survey.question))
    even = (np.arange(survey.width)[:, None] < counts) / counts
    centre = asked.spread(even)
    voted = np.where(survey.choice >= 0, np.arange(survey.width)[:, None] == survey.choice, np.nan)

    def surprise(belief: Floats, predicted: Floats, own_share: float, heed: float) -> tuple[Floats, Floats]:
        mean = asked.spread(asked.mean(predicted))
        blend = mean + own_share * np.nan_to_num(predicted - mean)
        return belief - centre - heed * constants.discount * (blend - centre), asked.mean(belief)

    conviction = _conviction(survey, asked)
    surprises, beliefs = [], []
    if survey.responses.predicted is not None:
        predicted = survey.responses.predicted.T
        of_votes, believed = surprise(voted, predicted, _OWN_SHARE, _heed(asked, voted, predicted))
        # Confidence is highest where the answer was foreseen, so it only compares people on one question.
        weight = conviction + _SURPRISE_OF_A_GUESS
        surprises.append(of_votes * conviction.mean() * weight / asked.spread(asked.mean(weight)))
        beliefs.append(believed)
    if survey.has("predicted_probability"):
        predicted = _yes_no(survey, survey.column("predicted_probability"))
        # Someone's two probabilities share their way of using the scale, so their own prediction is best.
        of_beliefs, believed = surprise(_yes_no(survey, survey.probability), predicted, 1, 1)
        surprises.append(of_beliefs)
        beliefs.append(believed)
    evidence = _first(_yes_no(survey, survey.column("probability")) - centre, conviction * (voted - centre))
    prior = even
    if surprises:
        evidence = _first(_mean_given(surprises), evidence)
        # A surprise leaves out what everyone knew. Where surprises say little, the plain answer stands.
        prior = (1 - _HEDGE) * _first(_mean_given(beliefs), even) + _HEDGE * even

    pool = asked.mean(_yes_no(survey, survey.probability)) * (np.nan if surprises else 1)
    sizes = asked.spread(counts)
    used = ~np.isnan(evidence[0]) & (sizes > 1)
    places, menu = _menus(survey)
    question = Groups(asked.index[used], asked.count)
    contrasts = _helmert(survey.width)
    values = (
        contrasts @ np.take_along_axis(evidence[:, used], question.spread(places), 0) * sizes[used] ** 0.5
    )
    scale = float(np.sqrt((values**2).sum() / max((sizes[used] - 1).sum(), 1)))
    with np.errstate(divide="ignore"):
        log_prior = np.log(np.take_along_axis(prior, places, 0) ** constants.prior_weight * (even > 0))
    return Evidence(
        values / scale if scale > 1e-12 else np.zeros_like(values),
        scale,
        question,
        Groups(survey.respondent.index[used], len(survey.respondent)),
        menu,
        counts,
        log_prior,
        contrasts,
        places,
        _rivals(survey),
        np.take_along_axis(pool, places, 0),
        not (surprises or survey.has("confidence") or survey.has("probability")),
    )


def _heed(asked: Groups, voted: Floats, predicted: Floats) -> float:
    """From 0 to 1: how far the predictions foresee the votes, and so may be taken off them.

    Someone who votes on what they know expects more company in that vote than its opponents do. Without that
    gap, noise or bias has come between knowing and voting, and would pass for a surprise.
    """
    paired = np.where(np.isnan(predicted), np.nan, voted)
    apart = np.nan_to_num(paired - asked.spread(asked.mean(paired)))
    split = np.count_nonzero(asked.total((apart**2).sum(0)))
    seen = np.nansum(apart * predicted) / (apart**2).sum() if split else 0
    gap = (split * seen + _USUAL_GAP_QUESTIONS * _USUAL_GAP) / (split + _USUAL_GAP_QUESTIONS)
    # Steep, so that a biased crowd loses most of the discount while a sound one keeps all of it.
    return float(max(gap, 0) ** 4 / (gap**4 + _FAINT_GAP**4))


def _rivals(survey: Survey) -> float:
    """One over the chance that two people who disagree with a question's plurality agree with each other."""
    dissent = np.sort(survey.votes, axis=1)[:, :-1]
    total = dissent.sum(axis=1)
    return float((total @ (total - 1) + 4) / ((dissent * (dissent - 1)).sum() + 2))


def _conviction(survey: Survey, asked: Groups) -> Floats:
    """From nearly 0 (a guess) to 1 (sure). If skipped, it is the question's mean, or else the survey's."""
    chance = 1 / np.maximum(asked.spread(survey.option_counts), 2)
    given = np.clip((survey.confidence - chance) / (1 - chance), _LEAST_CONVICTION, 1)
    if np.isnan(given).all():
        return np.ones(len(given))
    return _first(_first(given, asked.spread(asked.mean(given))), float(np.nanmean(given)))


def _yes_no(survey: Survey, probability: Floats) -> Floats:
    """Options × responses, from the probability of the second of two options."""
    vectors = np.zeros((survey.width, len(probability)))
    vectors[:2] = 1 - probability, probability
    vectors[:, np.isnan(probability) | (survey.option_counts[survey.question.index] != 2)] = np.nan
    return vectors


def _first(preferred: Floats, otherwise: Floats | float) -> Floats:
    return np.where(np.isnan(preferred), otherwise, preferred)


def _mean_given(arrays: list[Floats]) -> Floats:
    return (_first(arrays[0], arrays[-1]) + _first(arrays[-1], arrays[0])) / 2


def _menus(survey: Survey) -> tuple[NDArray[np.int64], Groups]:
    """Sort each question's options by name, so that a label has one place in all questions that offer it."""
    orders = {
        options: [*sorted(range(len(options)), key=options.__getitem__), *range(len(options), survey.width)]
        for options in set(survey.options)
    }
    menus: dict[frozenset[str], int] = {}
    index = [menus.setdefault(frozenset(options), len(menus)) for options in survey.options]
    return np.array([orders[options] for options in survey.options]).T, Groups(np.array(index), len(menus))


def _helmert(width: int) -> Floats:
    """Orthonormal contrasts whose first K − 1 involve only the first K options, for every K."""
    step = np.arange(1, width)[:, None]
    option = np.arange(width)
    contrasts: Floats = ((option == step) * step - (option < step)) / np.sqrt(step * (step + 1))
    return contrasts
