"""Scores that make honest answers pay: Prelec (2004), and Witkowski and Parkes (2012) for small groups."""

import numpy as np
from scipy.special import xlogy

from panelwise.crowds.settings import Settings
from panelwise.crowds.survey import Survey, mean_by, ratio, smallest_share
from panelwise.crowds.verdict import Floats
from panelwise.errors import InputError

_BEST_ROBUST_SCORE = 2


def serum_columns(survey: Survey, settings: Settings) -> dict[str, Floats]:
    """Each respondent's mean scores and, given a budget, payment. Empty without votes and predictions."""
    scores: dict[str, Floats] = {}
    if survey.kind == "options" and survey.has("answer") and survey.has("predicted_share"):
        information, prediction = bayesian_scores(survey)
        scores = {
            "bts_score": information + settings.alpha * prediction,
            "information_score": information,
            "prediction_score": prediction,
            "robust_score": robust_scores(survey),
        }
    scores = {name: values for name, values in scores.items() if not np.isnan(values).all()}
    columns = {name: mean_by(survey.respondent, values) for name, values in scores.items()}
    if settings.budget is not None:
        if f"{settings.pay_by}_score" not in scores:
            wanted = ", from three or more people on a question with two options" * (settings.pay_by != "bts")
            raise InputError(
                f"{survey.responses.reading.name}: --budget pays by truth serum scores, which need an answer "
                f"and a predicted_share{wanted}."
            )
        columns["payment"] = _payments(survey, scores[f"{settings.pay_by}_score"], settings.budget, settings)
    return columns


def bayesian_scores(survey: Survey) -> tuple[Floats, Floats]:
    """Each row's information score and prediction score, or NaN where it lacks a vote or a prediction."""
    question, predicted = survey.question.index, _off_zero(survey)
    predicted[survey.choice < 0] = np.nan
    information, prediction = np.full(len(question), np.nan), np.zeros(len(question))
    for option in range(survey.width):
        share, logs = survey.shares[:, option], np.log(predicted[:, option])
        chose = (survey.choice == option) & ~np.isnan(logs)
        asked = question[chose]
        information[chose] = np.log(share[asked]) - mean_by(survey.question, logs)[asked]
        prediction += share[question] * logs - xlogy(share, share)[question]
    return information, prediction


def robust_scores(survey: Survey) -> Floats:
    """Each row's robust score, from 0 to 2, for two options and at least three people.

    The paper draws one reference and one peer for each person. This is the mean over all such pairs, which
    has the same incentives, less luck and no dependence on the order of rows.
    """
    predicted = survey.responses.predicted
    assert predicted is not None
    question, count = survey.question.index, len(survey.question)
    used = (survey.choice >= 0) & ~np.isnan(predicted[:, 1]) & (survey.option_counts == 2)[question]
    used &= (np.bincount(question[used], minlength=count) >= 3)[question]
    question, vote, share = question[used], survey.choice[used], predicted[used, 1]
    others = np.bincount(question, minlength=count)[question] - 1
    other_yeses = np.bincount(question, vote, count)[question] - vote
    score = _quadratic(share, other_yeses / others)
    for side in (0, 1):
        # What each row, as the reference, gives to someone who votes for this side.
        shadowed = share + (2 * side - 1) * np.minimum(share, 1 - share)
        given = _quadratic(shadowed, (other_yeses - side) / (others - 1))
        score += (vote == side) * (np.bincount(question, given, count)[question] - given) / others
    scores = np.full(len(used), np.nan)
    scores[used] = score
    return scores


def _quadratic(forecast: Floats, frequency: Floats) -> Floats:
    """The mean of 1 - (forecast - outcome)² over outcomes that are 1 with this frequency."""
    return 1 - forecast**2 + frequency * (2 * forecast - 1)


def _off_zero(survey: Survey) -> Floats:
    """Predictions raised to the smallest share at the larger ones' cost, and 1 past a question's options."""
    predicted = survey.responses.predicted
    assert predicted is not None
    options = survey.option_counts[survey.question.index, None]
    floor = smallest_share(options)
    spare: Floats = np.maximum(predicted - floor, 0)
    spare *= (1 - floor * options) / spare.sum(axis=1, keepdims=True)
    spare += np.where(np.arange(survey.width) < options, floor, 1)
    return spare


def _payments(survey: Survey, scores: Floats, budget: float, settings: Settings) -> Floats:
    """Pay each scored response in a straight line with its score, rounding down to hundredths."""
    scored = ~np.isnan(scores)
    points = scores[scored]
    if settings.pay_by == "robust":
        # A rate fixed beforehand keeps honesty exactly best, at the price of leaving some money unspent.
        full = _BEST_ROBUST_SCORE * len(points)
    else:
        points = points - points.min() if np.ptp(points) > 1e-9 else np.ones(len(points))
        full = points.sum()
    earned = np.bincount(survey.respondent.index[scored], points, len(survey.respondent))
    return np.floor(np.round(100 * budget * ratio(earned, np.array(full)), 6)) / 100 + 0.0
