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
from panelwise.report.order import VISIBLE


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
    gap = from_all - Moments.gather(design, predict(design, point)).expected
    weight = relative_weights(design)
    share = weight / np.bincount(pool.cell, weight)[pool.cell]
    return np.asarray(
        np.bincount(design.levels(WORK).index, gap * share * pool.item_weights[pool.items.index])
    )


def with_moves(grades: pl.DataFrame, estimates: Estimates) -> pl.DataFrame:
    """Split each `change` from the raw mean into `strictness`, the staff's `standard` and the `rest`.

    `grades` has each work's `strictness` and `fitted` grade. Numbers are rounded so that they add up as
    shown. The parts are null for a grade that this fit did not set. `basis` says what lies behind the rest.
    """
    basis = "pooling" if estimates.pools_tasks else "weighing" if estimates.fit else "scaling"
    frozen = pl.col("frozen") if "frozen" in grades.columns else pl.lit(False)
    grade, fitted, raw, strict = map(pl.col, ("grade", "fitted", "raw_mean", "strictness"))
    parts = {"strictness": strict, "rest": fitted - raw - strict, "standard": grade - fitted}
    ours = (pl.col("status") == "graded") & ~frozen
    return grades.with_columns(part.round(2) for part in (grade, fitted, raw, strict)).with_columns(
        change=grade - raw,
        basis=pl.lit(basis),
        **{name: pl.when(ours).then(part) for name, part in parts.items()},
    )


def reasons(work: Mapping[str, Any]) -> list[tuple[str, float]]:
    """The kind and points of each visible move, with the one that most explains the change first."""
    if work["rest"] is None:
        return []
    parts = [
        ("strict" if work["strictness"] > 0 else "lenient", work["strictness"]),
        (work["basis"], work["rest"]),
        ("staff_up" if work["standard"] > 0 else "staff_down", work["standard"]),
    ]
    return sorted(
        (part for part in parts if abs(part[1]) > VISIBLE), key=lambda part: -part[1] * work["change"]
    )
