"""`auto` for numeric estimates: a weighted mean, moved away from what the crowd expected of itself."""

import numpy as np
import polars as pl
from scipy.special import expit, stdtrit

from panelwise.crowds.auto.groups import Groups
from panelwise.crowds.auto.panel import PRIOR_COUNT
from panelwise.crowds.survey import Survey, ratio
from panelwise.crowds.verdict import INTERVAL, Floats, Verdict
from panelwise.progress import announce

# In units of the distance from the median that holds three quarters of the estimates: 5.8 SDs if normal.
_FENCE = 5
# The largest share of the weight that goes by conviction, and the most conviction that counts, over the mean.
_CONVICTION, _MOST_CONVICTION = 0.5, 3
# Palley and Soll's minimal pivot is 1, and their theory says that the right one is at least that.
_PIVOT = 1.5
# The most of the surprises' mean square that is taken to be common to a crowd, and its weight in questions.
_COMMON, _COMMON_QUESTIONS = 0.1, 4
# The SD of the error that the whole crowd shares, in SDs of its estimates, and its weight in questions.
_SHARED_ERROR, _SHARED_ERROR_QUESTIONS = 0.75, 4
_ROUNDS = 10


def estimate(survey: Survey) -> Verdict:
    """Each question's number with a 90% interval for the truth, and each respondent's steadiness."""
    announce("Weighing respondents")
    given = ~np.isnan(survey.column("estimate"))
    question = Groups(survey.question.index[given], len(survey.question))
    who = Groups(survey.respondent.index[given], len(survey.respondent))
    stated = survey.column("estimate")[given]
    median = _quantile(question, stated, 0.5)
    # Centred, so that estimates such as years keep their precision when squared.
    own = stated - question.spread(median)
    fence = question.spread(_FENCE * _quantile(question, np.abs(own), 0.75))
    fenced = np.count_nonzero(np.abs(own) > fence)
    expected = survey.column("predicted_estimate")[given] - question.spread(median)
    own, expected = np.clip(own, -fence, fence), np.clip(expected, -fence, fence)
    surprise, size = own - expected, question.sizes
    spread = np.sqrt(ratio(question.total((own - question.spread(question.mean(own))) ** 2), size - 1))

    steadiness, expertise = _steadiness(question, who, own, spread)
    conviction = np.nan_to_num(
        ratio(np.abs(surprise), question.spread(question.mean(np.abs(surprise)))), nan=1
    )
    reliability = _reliability(question, surprise)
    share = _CONVICTION * question.spread(reliability)
    weight = steadiness * (1 - share + share * np.minimum(conviction, _MOST_CONVICTION))
    centre = ratio(question.total(weight * own), question.total(weight))
    pivot = _PIVOT * reliability * np.nan_to_num(question.mean(surprise))
    # Staying among the estimates keeps counts above 0 and shares below 1.
    answer = median + np.clip(centre + pivot, _quantile(question, own, 0), _quantile(question, own, 1))

    # Where most give one number, the fence leaves no spread, but the dissenters still leave doubt.
    spread = np.where(spread == 0, question.mean(np.abs(stated - question.spread(median))), spread)
    known = np.full(len(answer), np.nan) if survey.known is None else survey.known
    unit = spread * np.sqrt(_SHARED_ERROR**2 + ratio(np.ones(len(size)), size))
    shift, stretch, checked = _calibrate(ratio(known - answer, unit), np.nan_to_num(ratio(pivot, unit)))
    answer += np.nan_to_num(unit) * shift
    reach = unit * stretch * stdtrit(np.minimum(size - 1, PRIOR_COUNT + checked), INTERVAL[1])
    answer, reach = np.where(np.isnan(known), [answer, reach], [known, np.zeros(len(known))])

    notes = ["The 90% interval allows for an error that the crowd shares, judged from how much it disagrees."]
    if fenced:
        notes.append(f"Estimates far from the rest were counted as less far: {fenced:,} of {len(own):,}.")
    return Verdict(
        estimates=answer,
        question_columns={"low": answer - reach, "high": answer + reach},
        respondent_columns={"expertise": expertise},
        notes=tuple(notes),
    )


def _reliability(question: Groups, surprise: Floats) -> Floats:
    """How much of each question's mean surprise is more than noise, by how far people's surprises agree."""
    count = question.total(~np.isnan(surprise))
    agreement = ratio(count * ratio(question.mean(surprise) ** 2, question.mean(surprise**2)) - 1, count - 1)
    seen = np.count_nonzero(~np.isnan(agreement))
    mean = (np.nansum(agreement) + _COMMON_QUESTIONS * _COMMON) / (seen + _COMMON_QUESTIONS)
    common = float(np.clip(mean, 0, _COMMON))
    return count * common / (1 + (count - 1) * common)


def _steadiness(question: Groups, who: Groups, own: Floats, spread: Floats) -> tuple[Floats, Floats]:
    """Each response's weight, from its author's other questions, and each respondent's: 1 is typical."""
    weight, unit = np.ones(len(own)), question.spread(spread)
    for _ in range(_ROUNDS):
        others = ratio(question.others(weight * own), question.others(weight))
        misfit = ratio(own - others, unit) ** 2
        telling = ~np.isnan(misfit)
        misfit = np.where(telling, misfit / (misfit[telling].mean() if telling.any() else 1), 0)
        weight = (who.others(telling) + PRIOR_COUNT) / (who.others(misfit) + PRIOR_COUNT)
    overall = (who.total(telling) + PRIOR_COUNT) / (who.total(misfit) + PRIOR_COUNT)
    return weight, np.where(who.sizes > 0, overall, np.nan)


def _calibrate(errors: Floats, pivots: Floats) -> tuple[Floats, Floats, int]:
    """Regress the known questions' errors on a constant and the pivot, with standard normal priors.

    Returns each question's correction, the factor for its interval, and the number of errors seen.
    """
    seen = ~np.isnan(errors)
    if not seen.any():
        return np.zeros(len(errors)), np.ones(len(errors)), 0
    # One wild miss, or a truth in the wrong unit, must not carry every other answer with it.
    fence = _FENCE * max(np.quantile(np.append(np.abs(errors[seen]), 1), 0.75, method="lower"), 1)
    errors = np.clip(errors, -fence, fence)
    design = np.column_stack([np.ones(len(errors)), pivots])
    covariance = np.linalg.inv(design[seen].T @ design[seen] + np.eye(2))
    shift = design @ covariance @ design[seen].T @ errors[seen]
    count = int(seen.sum())
    # Without the correction, and with it. Each is as likely beforehand, so chance misses move little.
    squares = np.array([errors, errors - shift])[:, seen] @ errors[seen] + _SHARED_ERROR_QUESTIONS
    degrees = count + _SHARED_ERROR_QUESTIONS
    needed = expit((np.log(np.linalg.det(covariance)) + degrees * np.log(squares[0] / squares[1])) / 2)
    corrected = squares[1] * (1 + (design @ covariance * design).sum(axis=1))
    variance = ((1 - needed) * squares[0] + needed * corrected) / degrees + needed * (1 - needed) * shift**2
    return needed * shift, np.sqrt(variance), count


def _quantile(question: Groups, values: Floats, level: float) -> Floats:
    """Each question's quantile. Others than the median round down, so that a lone outlier is not one."""
    found = (
        pl.DataFrame({"question": question.index, "value": values})
        .group_by("question")
        .agg(pl.col("value").quantile(level, "linear" if level == 0.5 else "lower"))
    )
    quantiles = np.full(question.count, np.nan)
    quantiles[found["question"].to_numpy()] = found["value"].to_numpy()
    return quantiles
