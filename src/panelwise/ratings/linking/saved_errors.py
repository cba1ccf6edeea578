"""Widen the intervals of grades that rest on a saved fit's raters, since those were only estimated."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from panelwise.arrays import Z90, Floats
from panelwise.ratings.declaration import ITEM, WORK
from panelwise.ratings.diagnostics.residuals import Moments
from panelwise.ratings.estimates import Estimates
from panelwise.ratings.linking.names import Names, respelled
from panelwise.ratings.linking.saved import Record
from panelwise.ratings.prediction import predict


def with_saved_errors(
    grades: pl.DataFrame, estimates: Estimates, record: Record, weights: Mapping[str, float]
) -> pl.DataFrame:
    """The works' `grades`, whose intervals also allow for the errors of what was held."""
    if record.standard_error is None:
        return grades
    design, pool, point = estimates.design, estimates.pool(weights), estimates.point
    measured, *others = design.model.of_kind("location")
    location = point[design.rating_rows(measured)] - sum(
        point[design.rating_rows(effect)] for effect in others if effect.facet == WORK
    )
    variance = _inherited_variance(estimates, record) + record.standard_error**2 * bool(estimates.standard)
    location, sd = (values[pool.works.example, None] for values in (location, np.sqrt(variance)))
    places = np.c_[location + sd * [-Z90, 0, Z90], np.tile([-np.inf, np.inf], (len(sd), 1))]
    cells, items, starts = pool.cells(np.arange(len(pool.works)))
    scores = estimates.curves.at(np.repeat(places, np.diff(starts, append=len(cells)), axis=0), items)
    below, middle, above, floor, ceiling = np.add.reduceat(scores * pool.item_weights[items, None], starts).T
    grade, low, high, grade_sd = (grades[name].to_numpy() for name in ("grade", "low", "high", "grade_sd"))
    return grades.with_columns(
        low=np.maximum(grade - np.hypot(grade - low, middle - below), np.minimum(floor, low)),
        high=np.minimum(grade + np.hypot(high - grade, above - middle), np.maximum(ceiling, high)),
        grade_sd=np.hypot(grade_sd, (above - below) / (2 * Z90)),
    )


def _inherited_variance(estimates: Estimates, record: Record) -> Floats:
    """For each rating, the variance that its work's location has from the raters and further facets.

    An error in one of those moves the location by the share of its information that came with that one. An
    error in a task moves the location and the task's curve alike, and so leaves the grade.
    """
    design, measured = estimates.design, estimates.design.model.effects[0]
    columns = WORK if any(effect.facet == WORK for effect in design.model.effects) else measured.facet
    owners = design.levels(columns)
    information = Moments.gather(design, predict(design, estimates.point)).information
    total = np.bincount(owners.index, information)
    # The prior has the rest of the say.
    doubt = np.nan_to_num(estimates.error[design.rating_rows(measured)[owners.example]], nan=np.inf) ** 2
    share = information * np.minimum(doubt, 1 / total)[owners.index]
    variance = np.zeros(len(owners))
    for effect in design.model.of_kind("location", "steps"):
        held = design.anchors.get(effect.name)
        if not held or effect.centred or "person" in effect.facet or set(effect.facet) <= set(ITEM):
            continue
        errors: dict[Names, float] = {}
        for group in record.groups[effect.name]:
            names = respelled(group.levels, effect.facet, design.ratings)
            errors |= dict(zip(names, np.nan_to_num(group.errors).mean(axis=1), strict=True))
        levels, pairs = (
            design.levels(effect.facet),
            design.levels(tuple(dict.fromkeys(columns + effect.facet))),
        )
        error = np.array([errors[name] if name in held else 0.0 for name in levels.names()])
        moves = np.bincount(pairs.index, share * error[levels.index])
        variance += np.bincount(owners.index[pairs.example], moves**2)
    return variance[owners.index]
