"""Scores that make honest answers pay: Prelec (2004), and Witkowski and Parkes (2012) for small groups."""

from collections.abc import Iterator

import numpy as np

from panelwise.arrays import Floats, Integers, ratio
from panelwise.crowds.arrays import mean_by
from panelwise.crowds.choices.survey import ChoiceSurvey, smallest_share
from panelwise.crowds.contract import NamedArrays, Survey
from panelwise.errors import InputError
from panelwise.messages import Message
from panelwise.options.crowds import MethodOptions
from panelwise.tables.responses import Predictions

_BEST_ROBUST_SCORE = 2


def serum_columns(survey: Survey, options: MethodOptions) -> NamedArrays:
    """Each respondent's mean scores and, given a budget, payment. Empty without votes and predictions."""
    columns, paid = {}, {}
    if isinstance(survey, ChoiceSurvey) and survey.has("answer") and survey.has("predicted_share"):
        for name, scores in _scores(survey, options.alpha):
            if not np.isnan(scores).all():
                columns[name] = mean_by(survey.respondent, scores)
                if options.budget is not None and name == f"{options.pay_by}_score":
                    paid["payment"] = _payments(survey, scores, options.budget, options.pay_by)
    if options.budget is not None and not paid:
        if columns:
            raise InputError(
                Message(
                    "serum.no_robust_scores",
                    "{file}: {--pay-by:robust} needs an answer and a predicted_share from three or more "
                    "people, on a question with two options.",
                    file=survey.source,
                )
            )
        raise InputError(
            Message(
                "serum.no_scores",
                "{file}: {--budget} pays by truth serum scores, which need an answer and a predicted_share.",
                file=survey.source,
            )
        )
    return columns | paid


def _scores(survey: ChoiceSurvey, alpha: float) -> Iterator[tuple[str, Floats]]:
    """Each kind of score by row, one at a time to spare memory."""
    information, prediction = bayesian_scores(survey)
    yield "bts_score", information + alpha * prediction
    yield "information_score", information
    yield "prediction_score", prediction
    del information, prediction
    yield "robust_score", robust_scores(survey)


def bayesian_scores(survey: ChoiceSurvey) -> tuple[Floats, Floats]:
    """Each row's information score and prediction score, or NaN where it lacks a vote or a prediction."""
    predictions, question = survey.responses.predictions, survey.question.index
    assert predictions is not None
    floor = smallest_share(survey.option_counts)
    # Logs are taken relative to the smallest share, so that options that a row does not name add nothing.
    logs = _over_the_floor(predictions.share, floor[question], survey.option_counts[question])
    logs[survey.choice < 0] = np.nan
    log_shares = np.log(np.where(survey.shares > 0, survey.shares, 1) / floor[:, None])
    surprise = log_shares - survey.mean_by_option(Predictions(logs, predictions.place))
    prediction = -(survey.shares * log_shares).sum(axis=1)[question]
    for place, column in zip(predictions.place.T, logs.T, strict=True):
        prediction += survey.shares[question, place] * column
    information = surprise[question, survey.choice]
    information[np.isnan(prediction)] = np.nan
    return information, prediction


def robust_scores(survey: ChoiceSurvey) -> Floats:
    """Each row's robust score, from 0 to 2, for two options and at least three people.

    The paper draws one reference and one peer for each person. This is the mean over all such pairs, which
    has the same incentives, less luck and no dependence on the order of rows.
    """
    predictions = survey.responses.predictions
    assert predictions is not None
    question, count = survey.question.index, len(survey.question)
    used = (survey.choice >= 0) & predictions.given & (survey.option_counts == 2)[question]
    used &= (np.bincount(question[used], minlength=count) >= 3)[question]
    share = np.einsum("rk,rk->r", predictions.share, predictions.place == 1)[used]
    question, vote = question[used], survey.choice[used] == 1
    others = np.bincount(question, minlength=count) - 1
    yeses = np.bincount(question[vote], minlength=count)
    score = _quadratic(share, (yeses[question] - vote) / others[question])
    for side in (0, 1):
        # What each row, as reference, gives a voter for this side. Its share p moves by min(p, 1 - p).
        given = _quadratic(
            np.clip(2 * share - (1 - side), 0, 1), ((yeses - side)[question] - vote) / (others - 1)[question]
        )
        given -= np.bincount(question, given, count)[question]
        given /= others[question]
        np.subtract(score, given, out=score, where=vote == side)
    scores = np.full(len(used), np.nan)
    scores[used] = score
    return scores


def _quadratic(forecast: Floats, frequency: Floats) -> Floats:
    """The mean of 1 - (forecast - outcome)² over outcomes that are 1 with this frequency."""
    return (2 * frequency - forecast) * forecast - frequency + 1


def _over_the_floor(shares: Floats, floor: Floats, options: Integers) -> Floats:
    """The log of each share over its floor, once the smaller are raised to it at the larger ones' cost."""
    spare: Floats = shares - floor[:, None]
    np.maximum(spare, 0, out=spare)
    spare *= ((1 / floor - options) / spare.sum(axis=1))[:, None]
    return np.log1p(spare, out=spare)


def _payments(survey: ChoiceSurvey, scores: Floats, budget: float, pay_by: str) -> Floats:
    """Pay each scored response in a straight line with its score, in whole hundredths."""
    scored = ~np.isnan(scores)
    points = scores[scored]
    if pay_by == "robust":
        # A rate fixed beforehand keeps honesty exactly best, at the price of leaving some money unspent.
        full: float = _BEST_ROBUST_SCORE * len(points)
    else:
        points = points - points.min() if np.ptp(points) > 1e-9 else np.ones(len(points))
        full = points.sum()
    earned = np.bincount(survey.respondent.index[scored], points, len(survey.respondent))
    due = np.round(100 * budget * ratio(earned, np.array(full)), 6)
    cents = np.floor(due)
    # The largest remainders get what rounding down left over, so that the payments add up to what is due.
    spare = int(np.round(100 * budget * points.sum() / full, 6)) - int(cents.sum())
    cents[np.argsort(cents - due, kind="stable")[: max(spare, 0)]] += 1
    return cents / 100 + 0.0
