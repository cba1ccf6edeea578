"""Why a grade differs from the mean of its scores."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl

from panelwise.ratings.declaration import WORK
from panelwise.ratings.diagnostics.residuals import Moments, is_of_one_review
from panelwise.ratings.estimates import Estimates
from panelwise.ratings.passes import relative_weights
from panelwise.ratings.prediction import Floats, predict

# Grades are shown to two decimals.
_VISIBLE = 0.005
_DIRECTIONS = {
    "strictness": ("strict", "lenient"),
    "weighing": ("weighing", "weighing"),
    "standard": ("staff_up", "staff_down"),
}


def strictness(estimates: Estimates, weights: Mapping[str, float]) -> Floats:
    """For each work, the points to expect from the raters as a whole, less those to expect from its own raters."""
    design, point, pool = estimates.design, estimates.point.copy(), estimates.pool(weights)
    measured, *others = design.model.of_kind("location")
    location = point[design.rating_rows(measured)]
    for effect in others:
        if is_of_one_review(effect):
            point[design.rating_rows(effect)] = 0
        elif "person" in effect.facet:
            location -= point[design.rating_rows(effect)]
    from_all = estimates.curves.at(location[:, None], pool.items.index)[:, 0]
    gap = from_all - Moments.gather(design, predict(design, point)).expected
    weight = relative_weights(design) * np.ones(len(gap))
    share = weight / np.bincount(pool.cell, weight)[pool.cell]
    return np.asarray(
        np.bincount(design.levels(WORK).index, gap * share * pool.item_weights[pool.items.index])
    )


def with_moves(grades: pl.DataFrame) -> pl.DataFrame:
    """Split each `change` from the raw mean into `strictness`, `weighing` and the staff's `standard`.

    `grades` has each work's `strictness` and `fitted` grade. The parts are rounded so that they add up as shown.
    They are null for a grade that this fit did not set.
    """
    ours = (pl.col("status") == "graded") & ~(
        pl.col("frozen") if "frozen" in grades.columns else pl.lit(False)
    )
    grade, fitted, raw, strict = (
        pl.col(name).round(2) for name in ("grade", "fitted", "raw_mean", "strictness")
    )
    parts = {"strictness": strict, "weighing": fitted - raw - strict, "standard": grade - fitted}
    return grades.with_columns(
        change=grade - raw, **{name: pl.when(ours).then(part) for name, part in parts.items()}
    )


def reasons(work: Mapping[str, Any]) -> list[tuple[str, float]]:
    """The kinds of a work's visible moves, with their points. The one that most explains the change is first."""
    found = [
        (kinds[work[part] < 0], work[part])
        for part, kinds in _DIRECTIONS.items()
        if abs(work[part] or 0) > _VISIBLE
    ]
    return sorted(found, key=lambda reason: -reason[1] * work["change"])
