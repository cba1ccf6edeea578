"""A verdict as tables: one row a question, an option or a respondent."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from panelwise.crowds.rules import majority
from panelwise.crowds.settings import Settings
from panelwise.crowds.survey import Survey, mean_by
from panelwise.crowds.verdict import NO_ANSWER, TIE, Verdict

_FIRM = 0.8  # An answer that wins fewer resamples than this is a close call.
_CLEAR_LEAD = 0.2  # So is one whose probability leads the next by less: under 60% with two options.
_FIRST_COLUMNS = ("question", "answer", "probability", "majority", "responses", "status")


def answer_table(survey: Survey, verdict: Verdict) -> pl.DataFrame:
    """The contents of answers.csv."""
    build = {"options": _chosen, "numbers": _estimated, "rankings": _ranked}[survey.kind]
    columns = {
        "question": survey.question.names,
        "probability": np.full(len(survey.question), np.nan),
        "responses": np.bincount(survey.question.index),
    }
    given = {} if survey.known is None else {"known": ~np.isnan(survey.known)}
    table = _frame(columns | build(survey, verdict) | verdict.question_columns | given)
    # An answer that the user gave is neither the crowd's reversal nor in doubt.
    table = table.with_columns(pl.col("^(overturned|close)$") & ~pl.col("known")) if given else table
    return table[list(dict.fromkeys([*_FIRST_COLUMNS, *table.columns]))]


def option_table(survey: Survey, verdict: Verdict) -> pl.DataFrame:
    """The contents of options.csv: each option's votes, predicted share and probability or score."""
    labels, classes = survey.labels
    offered = classes >= 0
    numbers = {
        "votes": survey.votes,
        "share": survey.shares,
        "predicted_share": survey.predicted_shares if survey.has("predicted_share") else None,
        "probability": verdict.probabilities,
        "score": None
        if verdict.scores is None
        else np.where(np.isinf(verdict.scores), np.nan, verdict.scores),
    }
    return _frame(
        {
            "question": pl.Series(survey.question.names).gather(np.nonzero(offered)[0]),
            "option": pl.Series(labels).gather(classes[offered]),
            **{name: values[offered] for name, values in numbers.items() if values is not None},
        }
    )


def respondent_table(survey: Survey, columns: Mapping[str, NDArray[Any]]) -> pl.DataFrame:
    """The contents of respondents.csv."""
    respondent = survey.respondent
    return _frame({"respondent": respondent.names, "responses": np.bincount(respondent.index), **columns})


def _frame(columns: Mapping[str, Any]) -> pl.DataFrame:
    return pl.DataFrame(dict(columns), nan_to_null=True)


def _status(codes: NDArray[np.int64]) -> pl.Series:
    return pl.Series(["ok", "tie", "no answer"]).gather((codes == TIE) + 2 * (codes == NO_ANSWER))


def _chosen(survey: Survey, verdict: Verdict) -> dict[str, Any]:
    labels, classes = survey.labels
    names, rows = pl.Series([*labels, None], dtype=pl.String), np.arange(len(classes))
    chosen, popular = verdict.choices(), majority(survey, Settings()).choices()

    def at(table: NDArray[Any], places: NDArray[np.int64], otherwise: float = np.nan) -> NDArray[Any]:
        return np.where(places >= 0, table[rows, np.maximum(places, 0)], otherwise)

    columns = {
        "answer": names.gather(at(classes, chosen, len(labels))),
        "majority": names.gather(at(classes, popular, len(labels))),
        "status": _status(chosen),
        "share": at(survey.shares, chosen),
    }
    if survey.has("predicted_share"):
        columns["predicted_share"] = at(survey.predicted_shares, chosen)
    close = (chosen == TIE) | (verdict.question_columns.get("firmness", 1) < _FIRM)
    if verdict.probabilities is not None:
        columns["probability"] = at(verdict.probabilities, chosen)
        second, first = np.sort(verdict.probabilities)[:, -2:].T
        close |= first - second < _CLEAR_LEAD - 1e-9
    return columns | {
        "overturned": (chosen >= 0) & (popular >= 0) & (chosen != popular),
        "close": close,
        "tied": _tied(names, classes, verdict.leaders() & (chosen == TIE)[:, None]),
    }


def _tied(names: pl.Series, classes: NDArray[np.int32], leading: NDArray[np.bool_]) -> pl.Series:
    texts = pl.Series(dtype=pl.String).extend_constant(None, len(classes))
    if not leading.any():
        return texts
    leaders = pl.DataFrame({"row": np.nonzero(leading)[0], "label": names.gather(classes[leading])})
    joined = leaders.group_by("row", maintain_order=True).agg(pl.col("label").sort().str.join(" | "))
    return texts.scatter(joined["row"], joined["label"])


def _estimated(survey: Survey, verdict: Verdict) -> dict[str, Any]:
    assert verdict.estimates is not None
    return {
        "answer": verdict.estimates,
        "majority": np.full(len(survey.question), np.nan),
        "status": _status(np.where(np.isnan(verdict.estimates), NO_ANSWER, 0)),
        "mean": mean_by(survey.question, survey.column("estimate")),
    }


def _ranked(survey: Survey, verdict: Verdict) -> dict[str, Any]:
    def written(found: Verdict) -> tuple[pl.Series, NDArray[np.int64]]:
        assert found.rankings is not None
        codes = [NO_ANSWER if not order else TIE * (max(map(len, order)) > 1) for order in found.rankings]
        return pl.Series([">".join(map("=".join, order)) for order in found.rankings]), np.array(codes)

    def only(orders: pl.Series, kept: NDArray[np.bool_]) -> pl.Series:
        return orders.set(pl.Series(~kept), None)

    (orders, codes), (popular, popular_codes) = written(verdict), written(majority(survey, Settings()))
    return {
        "answer": only(orders, codes == 0),
        "majority": only(popular, popular_codes == 0),
        "status": _status(codes),
        "overturned": (codes == 0) & (popular_codes == 0) & (orders != popular).to_numpy(),
        "close": (codes == TIE) | (verdict.question_columns["firmness"] < _FIRM),
        "tied": only(orders, codes == TIE),
    }
