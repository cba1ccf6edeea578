"""Single scores against the model: use of the categories, unexpected ratings and exact agreement."""

from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from panelwise.arrays import Floats, numbered, ratio
from panelwise.ratings.declaration import ITEM, RATER, WORK
from panelwise.ratings.diagnostics.residuals import Residuals, in_pieces, nearest_category
from panelwise.ratings.prediction import Prediction

UNEXPECTED = 3.0
_MOST_UNEXPECTED = 200


def category_use(residuals: Residuals) -> pl.DataFrame:
    """One row for each score of each scale. A very fine scale has its neighbouring scores merged."""
    design, tables = residuals.design, []
    for whole, expected_squares in zip(residuals.predictions, residuals.squares.by_score, strict=True):
        sums = np.zeros((6, len(expected_squares)))
        for piece in in_pieces([whole]):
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
        owners = dict(zip(design.scale_facet, map(set, zip(*whole.scale.items, strict=True)), strict=True))
        columns = {
            "scale": design.scales.index(whole.scale) + 1,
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

    def others(weights: Floats | None, *keys: NDArray[np.intp]) -> Floats:
        everyone, oneself = (np.bincount(key, weights)[key] for key in keys)
        return np.asarray(everyone - oneself)

    pairs = others(None, cells, own)
    scored = (numbered(key * len(values) + values.searchsorted(design.ratings.score)) for key in (cells, own))
    agreeing = others(None, *scored)
    expected = pairs.astype(float)
    # Where raters have scales of their own, the ratings of one cell are on several.
    together = design.scale_facet != ITEM
    for wholes in [residuals.predictions] if together else [[whole] for whole in residuals.predictions]:
        rows = np.concatenate([whole.rows for whole in wholes])
        if any(len(whole.scale.rises()[0]) < len(whole.scale.cuts) for whole in wholes):
            expected[rows] = np.nan
        else:
            keys = cells[rows], own[rows]
            expected[rows] = sum(chance * others(chance, *keys) for chance in _chances_by_score(wholes))
    count = np.bincount(raters, pairs)
    columns = {
        "agreement_pairs": count.astype(np.int64),
        "exact_agreement": ratio(np.bincount(raters, agreeing), count),
        "expected_agreement": ratio(np.bincount(raters, expected), count),
    }
    return pl.DataFrame(columns, nan_to_null=True)


def _chances_by_score(predictions: list[Prediction]) -> Floats:
    """Each score of any of these predictions' scales × their ratings."""
    scores = np.unique(np.concatenate([whole.scale.scores for whole in predictions]))
    chances, start = np.zeros((len(scores), sum(len(whole.rows) for whole in predictions)), np.float32), 0
    for piece in in_pieces(predictions):
        end = start + len(piece.rows)
        chances[np.searchsorted(scores, piece.scale.scores), start:end] = piece.distribution()[1].T
        start = end
    return np.asarray(chances)
