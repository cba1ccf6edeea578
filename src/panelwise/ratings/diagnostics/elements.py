"""Fair averages and fit statistics for the elements of a facet, and how well they are told apart."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from panelwise.ratings.declaration import ITEM, PERSON, RATER, Columns
from panelwise.ratings.design import Design
from panelwise.ratings.diagnostics.residuals import Residuals, ratio
from panelwise.ratings.diagnostics.typical import fair_averages
from panelwise.ratings.estimates import Estimates, Measures
from panelwise.ratings.prediction import Floats

_SEPARATION = {"facet": pl.String, "elements": pl.Int64} | dict.fromkeys(
    ["rmse", "true_sd", "separation", "strata", "reliability"], pl.Float64
)


def other_facets(design: Design) -> list[str]:
    """The columns besides person and rater that have more than one element."""
    ratings = design.ratings
    return [column for column in (*ITEM, *ratings.further) if len(ratings.facet(column)) > 1]


def element_statistics(residuals: Residuals, facet: Columns) -> pl.DataFrame:
    """One row for each level of the facet, in the levels' order."""
    levels, moments = residuals.design.levels(facet), residuals.moments

    def total(values: NDArray[np.floating] | float) -> Floats:
        return residuals.total(levels.index, values)

    count, variance = total(1.0), total(moments.variance)
    squares = residuals.squares
    draws = zip(squares.observed, squares.variance, strict=True)
    infit = np.mean([ratio(total(observed), total(expected)) for observed, expected in draws], axis=0)
    outfit = ratio(total(squares.standardised), count)
    infit_spread = ratio(total(moments.fourth - moments.variance**2), variance**2)
    outfit_spread = ratio(total(moments.fourth / moments.variance**2 - 1), count**2)
    columns = {
        "observed_average": levels.mean(residuals.design.ratings.score),
        "fair_average": fair_averages(residuals.estimates, facet),
        "standard_error": ratio(np.ones(len(levels)), np.sqrt(total(moments.information))),
        "infit": infit,
        "infit_z": _standardised(infit, infit_spread),
        "outfit": outfit,
        "outfit_z": _standardised(outfit, outfit_spread),
    }
    return pl.DataFrame(columns, nan_to_null=True)


def separation(estimates: Estimates) -> pl.DataFrame:
    """One row for each facet that has measures. Extreme elements are left out."""
    design, rows = estimates.design, []
    facets = [PERSON, RATER, *((column,) for column in other_facets(design))]
    for facet in facets + [ITEM] * all((column,) in facets for column in ITEM):
        found = _measures(estimates, facet)
        if found is None:
            continue
        kept = ~estimates.extreme(facet) & np.isfinite(found[0] + found[1])
        if kept.sum() < 2 or not found[1][kept].any():
            continue
        observed, error = found[0][kept].var(), np.mean(found[1][kept] ** 2)
        # Errors widen maximum-likelihood measures, and narrow posterior means.
        true = max(observed - error, 0) if estimates.fit is None else observed + error
        index = np.sqrt((true if estimates.fit is None else observed) / error)
        statistics = np.sqrt(error), np.sqrt(true), index, (4 * index + 1) / 3, index**2 / (1 + index**2)
        rows.append((" × ".join(facet), int(kept.sum()), *map(float, statistics)))
    return pl.DataFrame(rows, _SEPARATION, orient="row")


def _standardised(mean_square: Floats, variance: Floats) -> Floats:
    """Wilson and Hilferty's cube root, which makes a mean square about standard normal."""
    # The transformation misleads below one degree of freedom, which is a variance of 2.
    spread = np.sqrt(np.clip(variance, 0, 2))
    return np.asarray(ratio(3 * (np.cbrt(mean_square) - 1), spread) + spread / 3)


def _measures(estimates: Estimates, facet: Columns) -> Measures | None:
    design = estimates.design
    varied = {column for column in ITEM if len(design.ratings.facet(column)) > 1}
    for effect in design.model.of_kind("location"):
        if effect.facet == facet:
            return estimates.measures(effect.name)
    if facet == PERSON:
        table, name = estimates.persons(), "ability"
    elif facet == RATER:
        table, name = estimates.raters(), "severity"
    elif set(facet) == varied:
        table, name = estimates.tasks(), "difficulty"
    else:
        return None
    return table[name].to_numpy(), table[f"{name}_sd"].to_numpy()
