"""Rules that combine probabilities or numeric estimates, each with a 90% interval.

Every rule but the median is a smooth function of a few means, so one jackknife gives all their intervals.
An interval shows how far another sample of respondents could move the result. It cannot show an error that
the whole crowd shares.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.special import bdtrik, expit, logit, stdtrit

from panelwise.crowds.settings import Settings
from panelwise.crowds.survey import Survey, mean_by, ratio, smallest_share
from panelwise.crowds.verdict import INTERVAL, Floats, Verdict, leaders

Statistic = Callable[[Floats, Floats], Floats]
"""Takes the features' means (features × cases) and the crowd's size, and gives one number a case."""

_BATCH = 50_000
_EXTREMIZE = 2.5
_FEWEST_FOR_REGRESSION = 5


def mean(survey: Survey, settings: Settings) -> Verdict:
    """The mean estimate, or the mean probability (the linear pool)."""
    return _verdict(survey, _jackknife(survey, [_judgements(survey)], _first))


def median(survey: Survey, settings: Settings) -> Verdict:
    """The median, between the two order statistics that hold it with at least 90% confidence."""
    values = _judgements(survey)
    counts = np.bincount(survey.question.index[~np.isnan(values)], minlength=len(survey.question))
    sizes = np.bincount(survey.question.index)
    starts = np.cumsum(sizes) - sizes
    table = pl.DataFrame({"question": survey.question.index, "value": values})
    ordered = table.sort("question", "value")["value"].to_numpy()
    last = np.maximum(counts - 1, 0)
    middle = (ordered[starts + last // 2] + ordered[starts + (last + 1) // 2]) / 2
    distinct, place = np.unique(counts, return_inverse=True)
    outside = np.floor(bdtrik(INTERVAL[0], np.maximum(distinct, 1), 0.5)).astype(int)[place]
    ends = ordered[starts + np.array([outside, last - outside])]
    # With four or fewer, even the whole range misses the median more than one time in ten.
    return _verdict(survey, np.vstack([middle, np.where(counts > 4, ends, np.nan)]))


def extremized_mean(survey: Survey, settings: Settings) -> Verdict:
    """The mean probability, with its odds raised to a power."""
    pooled = _jackknife(survey, [survey.probability], _first)
    return _verdict(survey, _extremized(pooled, settings.extremize or _EXTREMIZE))


def log_pool(survey: Survey, settings: Settings) -> Verdict:
    """The probability whose log odds are the mean of everyone's."""
    return logit_aggregator(survey, replace(settings, extremize=1))


def logit_aggregator(survey: Survey, settings: Settings) -> Verdict:
    """The log pool, with its odds raised to a power."""
    log_odds = logit(np.clip(survey.probability, smallest_share(2), 1 - smallest_share(2)))
    return _verdict(
        survey, expit((settings.extremize or _EXTREMIZE) * _jackknife(survey, [log_odds], _first))
    )


def surprisingly_confident(survey: Survey, settings: Settings) -> Verdict:
    """Yes if the mean probability exceeds its mean prediction (Wilkening, Martinie and Howe 2022)."""
    own, others = _paired(survey)
    gap = mean_by(survey.question, own - others)
    return Verdict(scores=np.column_stack([-gap, gap]), question_columns={"margin": np.abs(gap)})


def minimal_pivot(survey: Survey, settings: Settings) -> Verdict:
    """The mean, moved away from the mean prediction by their difference (Palley and Soll 2019)."""
    own, others = _paired(survey)
    return _verdict(survey, _jackknife(survey, [2 * own - others], _first))


def meta_probability(survey: Survey, settings: Settings) -> Verdict:
    """The mean, weighted by how far each person stands from their prediction (Martinie et al. 2020)."""

    def weighted(means: Floats, size: Floats) -> Floats:
        plain, weight, product = means
        return np.where(weight > 1e-12 * np.abs(plain), ratio(product, weight), plain)

    own, others = _paired(survey)
    weight = np.abs(own - others)
    pooled = _jackknife(survey, [own, weight, weight * own], weighted)
    if survey.kind == "options" and settings.extremize:
        pooled = _extremized(pooled, settings.extremize)
    return _verdict(survey, pooled)


def knowledge_weighted(survey: Survey, settings: Settings) -> Verdict:
    """A pivot whose length comes from regressing predictions on estimates (Palley and Satopää 2023)."""
    own, others = _paired(survey)
    # Centred, so that estimates such as years keep their precision when squared.
    centre = mean_by(survey.question, own)
    for values in (own, others):
        values -= centre[survey.question.index]
    features = [own, others, own * own, own * others, others * others]
    pooled = centre + _jackknife(survey, features, _knowledge_pivot)
    sizes = np.bincount(survey.question.index[~np.isnan(own)], minlength=len(centre))
    verdict = _verdict(survey, pooled)
    if few := np.count_nonzero(sizes < _FEWEST_FOR_REGRESSION):
        warning = (
            f"Fewer than {_FEWEST_FOR_REGRESSION} people gave both numbers for {few} of the questions. "
            "knowledge-weighted needs that many, so they have no answer; minimal-pivot needs only one."
        )
        return replace(verdict, warnings=(warning,))
    return verdict


def _knowledge_pivot(means: Floats, size: Floats) -> Floats:
    x, z, xx, xz, zz = means
    spread = xx - x * x
    spread[spread <= 1e-12 * xx] = 0
    slope = ratio(xz - x * z, spread)
    residual = np.maximum(zz - z * z - slope * slope * spread, 0)
    rest = ratio(size - 1, size)
    lean = 1 - rest + rest * slope
    noise = ratio(rest * rest * residual, (size - 4) * spread)
    # Where all estimates are equal there is no slope, and their common value stands.
    pivot = np.nan_to_num(ratio(lean * rest * (x - z), lean * lean + noise))
    return np.where(size >= _FEWEST_FOR_REGRESSION, x + pivot, np.nan)


def _first(means: Floats, size: Floats) -> Floats:
    first: Floats = means[0]
    return first


def _judgements(survey: Survey) -> Floats:
    return survey.column("estimate") if survey.kind == "numbers" else survey.probability


def _paired(survey: Survey) -> tuple[Floats, Floats]:
    """Each row's judgement and its prediction of the others' mean, or NaN for both if one is missing."""
    own = _judgements(survey)
    others = survey.column("predicted_estimate" if survey.kind == "numbers" else "predicted_probability")
    missing = np.isnan(own + others)
    return np.where(missing, np.nan, own), np.where(missing, np.nan, others)


def _extremized(probability: Floats, power: float) -> Floats:
    stretched: Floats = expit(power * logit(np.clip(probability, 0, 1)))
    return stretched


def _jackknife(survey: Survey, features: list[Floats], statistic: Statistic) -> Floats:
    """Each question's statistic and the ends of its Student interval, as three rows."""
    given = ~np.isnan(features[0])
    question, count = survey.question.index[given], len(survey.question)
    values = [feature if given.all() else feature[given] for feature in features]
    size: NDArray[np.float64] = np.bincount(question, minlength=count).astype(float)
    sums = np.array([np.bincount(question, feature, count) for feature in values])
    value = statistic(ratio(sums, size), size)
    without = np.empty(len(question))
    for start in range(0, len(question), _BATCH):
        rows = slice(start, start + _BATCH)
        rest, sizes = sums[:, question[rows]] - [feature[rows] for feature in values], size[question[rows]]
        without[rows] = statistic(ratio(rest, sizes - 1), sizes)
    without -= ratio(np.bincount(question, without, count), size)[question]
    error = np.sqrt(ratio(size - 1, size) * np.bincount(question, without**2, count))
    reach = stdtrit(size - 1, INTERVAL[1]) * error
    return np.array([value, value - reach, value + reach])


def _verdict(survey: Survey, pooled: Floats) -> Verdict:
    if survey.kind == "numbers":
        note = "The 90% interval allows for who happened to answer, not for an error that the crowd shares."
        return Verdict(
            estimates=pooled[0], question_columns={"low": pooled[1], "high": pooled[2]}, notes=(note,)
        )
    yes, low, high = np.clip(pooled, 0, 1)
    # Like `probability`, the interval speaks of the chosen answer, so a tie has none.
    low, high = np.where(yes < 0.5, [1 - high, 1 - low], [low, high])
    low, high = np.where(leaders(np.column_stack([1 - yes, yes])).all(axis=1), np.nan, [low, high])
    return Verdict(probabilities=np.column_stack([1 - yes, yes]), question_columns={"low": low, "high": high})
