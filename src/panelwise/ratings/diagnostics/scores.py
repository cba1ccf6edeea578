"""Single scores against the model: use of the categories, unexpected ratings and exact agreement."""

from collections.abc import Iterable
from itertools import chain
from typing import Any

import numpy as np
import polars as pl

from panelwise.arrays import Floats, Indices, numbered, ratio
from panelwise.ratings.declaration import ITEM, RATER, WORK
from panelwise.ratings.diagnostics.residuals import Residuals, nearest_category
from panelwise.ratings.prediction import Prediction, predict_in_pieces
from panelwise.ratings.scales import Scale

UNEXPECTED = 3.0
_MOST_UNEXPECTED = 200


def category_use(residuals: Residuals) -> pl.DataFrame:
    """One row for each score of each scale. A very fine scale has its neighbouring scores merged."""
    design, tables = residuals.design, []
    by_scale = predict_in_pieces(design, residuals.estimates.point)
    for pieces, expected_squares in zip(by_scale, residuals.squares.by_score, strict=True):
        sums = np.zeros((6, len(expected_squares)))
        for piece in pieces:
            scores, chances = piece.distribution()
            used, rows = residuals.used[piece.rows], piece.rows
            category = nearest_category(scores, design.ratings.score[rows])
            measure = design.ratings.direction * (piece.location - piece.steps.mean(axis=1))
            observed: list[Any] = [
                np.ones(len(rows)),
                used,
                used * measure,
                residuals.squares.standardised[rows],
            ]
            expected = [used @ chances, (used * measure) @ chances]
            sums += np.array([*(np.bincount(category, each, len(scores)) for each in observed), *expected])
        count, fitted, measures, squares, expected_count, expected_measures = sums
        owners = dict(zip(design.scale_facet, map(set, zip(*piece.scale.items, strict=True)), strict=True))
        columns = {
            "scale": design.scales.index(piece.scale) + 1,
            **{column: min(names) if len(names) == 1 else "" for column, names in owners.items()},
            "score": scores,
            "count": count.astype(np.int64),
            "share": count / count.sum(),
            "expected_count": expected_count + count - fitted,
            "average_measure": ratio(measures, fitted),
            "expected_measure": ratio(expected_measures, expected_count),
            "outfit": ratio(squares, expected_squares * (fitted > 0)),
        }
        tables.append(pl.DataFrame(columns, nan_to_null=True))
    return pl.concat(tables)


def unexpected_ratings(residuals: Residuals) -> pl.DataFrame:
    """The ratings furthest from what the model expects, worst first."""
    size, ratings = np.abs(residuals.standardised), residuals.design.ratings
    rows = np.flatnonzero(size >= UNEXPECTED)
    rows = rows[np.argsort(-size[rows], kind="stable")[:_MOST_UNEXPECTED]]
    return (ratings.table.select(*WORK, "criterion", *RATER, *ratings.further, "score")[rows]).with_columns(
        expected=residuals.moments.expected[rows],
        residual=residuals.raw[rows],
        standardised=residuals.standardised[rows],
    )


def exact_agreement(residuals: Residuals) -> pl.DataFrame:
    """For each rater: pairs with another rater of the same work and criterion, and the share that agree."""
    design = residuals.design
    cell = ("person", *ITEM)
    cells, own = design.levels(cell).index, design.levels(cell + RATER).index
    raters, values = design.levels(RATER).index, np.unique(design.ratings.score)

    def others(weights: Floats | None, everyone: Indices, oneself: Indices) -> Floats:
        """For each rating, the sum over its cell's other raters."""
        sums = np.bincount(everyone, weights).astype(float)[everyone]
        sums -= np.bincount(oneself, weights)[oneself]
        return sums

    expected = others(None, cells, own)
    count = np.bincount(raters, expected)
    scored = (numbered(key * len(values) + values.searchsorted(design.ratings.score)) for key in (cells, own))
    agreeing = np.bincount(raters, others(None, *scored))
    by_scale = [(pieces, next(pieces)) for pieces in predict_in_pieces(design, residuals.estimates.point)]
    # Where raters have scales of their own, the ratings of one cell are on several.
    for together in [by_scale] if design.scale_facet != ITEM else [[one] for one in by_scale]:
        scales = [first.scale for _, first in together]
        pieces = chain.from_iterable(chain([first], rest) for rest, first in together)
        if any(len(scale.rises()[0]) < len(scale.cuts) for scale in scales):
            expected[np.concatenate([piece.rows for piece in pieces])] = np.nan
        else:
            rows, chances = _chances_by_score(scales, pieces)
            keys = cells[rows], own[rows]
            expected[rows] = sum(chance * others(chance, *keys) for chance in chances)
    columns = {
        "agreement_pairs": count.astype(np.int64),
        "exact_agreement": ratio(agreeing, count),
        "expected_agreement": ratio(np.bincount(raters, expected), count),
    }
    return pl.DataFrame(columns, nan_to_null=True)


def _chances_by_score(scales: list[Scale], pieces: Iterable[Prediction]) -> tuple[Indices, Floats]:
    """The predictions' ratings, and each score of any of their scales × those ratings."""
    scores, rows, parts = np.unique(np.concatenate([scale.scores for scale in scales])), [], []
    for piece in pieces:
        rows.append(piece.rows)
        parts.append(np.zeros((len(scores), len(piece.rows)), np.float32))
        parts[-1][np.searchsorted(scores, piece.scale.scores)] = piece.distribution()[1].T
    return np.concatenate(rows), np.concatenate(parts, axis=1)
