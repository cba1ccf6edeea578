"""The parts of a grade's distance from the mean of its scores."""

from collections.abc import Mapping
from itertools import chain

import numpy as np
import polars as pl

from panelwise.arrays import Floats
from panelwise.ratings.declaration import WORK
from panelwise.ratings.diagnostics.residuals import Moments, is_of_one_review
from panelwise.ratings.estimates import Estimates
from panelwise.ratings.passes import relative_weights
from panelwise.ratings.prediction import predict_in_pieces

MOVES = ("for_strictness", "for_weighing", "for_staff")
"""The points for the work's own raters, for the rest of what the model does, and for the staff's standard."""


def strictness(estimates: Estimates, weights: Mapping[str, float]) -> Floats:
    """For each work, the points to expect from the raters as a whole, less those from its own raters."""
    design, point, pool = estimates.design, estimates.point.copy(), estimates.pool(weights)
    measured, *others = design.model.of_kind("location")
    location = point[design.rating_rows(measured)]
    for effect in others:
        if is_of_one_review(effect):
            point[design.rating_rows(effect)] = 0
        elif "person" in effect.facet:
            location -= point[design.rating_rows(effect)]
    from_all = estimates.curves.at(location[:, None], pool.items.index)[:, 0]
    gap = from_all - Moments.gather(design, chain.from_iterable(predict_in_pieces(design, point))).expected
    weight = relative_weights(design)
    share = weight / np.bincount(pool.cell, weight)[pool.cell]
    return np.asarray(
        np.bincount(design.levels(WORK).index, gap * share * pool.item_weights[pool.items.index])
    )


def with_moves(grades: pl.DataFrame) -> pl.DataFrame:
    """Add the `MOVES`, from each work's `strictness` and `fitted` grade. They are null for one set by hand.

    They are rounded so that they add up as shown.
    """
    grade, fitted, raw, strict = (
        pl.col(name).round(2) for name in ("grade", "fitted", "raw_mean", "strictness")
    )
    moves = zip(MOVES, (strict, fitted - raw - strict, grade - fitted), strict=True)
    return grades.with_columns(
        pl.when(pl.col("status") == "graded").then(move.round(2)).alias(name) for name, move in moves
    ).drop("fitted", "strictness")
