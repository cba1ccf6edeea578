"""Fair averages and fit statistics for the elements of a facet, and how well they are told apart."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from panelwise.arrays import Floats, ratio
from panelwise.ratings.declaration import ITEM, PERSON, RATER, Columns
from panelwise.ratings.design import Design
from panelwise.ratings.diagnostics.residuals import Residuals, is_of_one_review
from panelwise.ratings.diagnostics.severity import mean_scores
from panelwise.ratings.diagnostics.typical import fair_averages
from panelwise.ratings.estimates import Estimates, Measures
from panelwise.ratings.levels import nested_in

_SEPARATION = (
    {"facet": pl.String, "elements": pl.Int64}
    | dict.fromkeys(["rmse", "true_sd", "separation", "strata", "reliability", "chi_square"], pl.Float64)
    | {"df": pl.Int64, "p": pl.Float64}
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
    infit, outfit = residuals.squares.infit[facet], ratio(total(residuals.squares.standardised), count)
    infit_spread = ratio(total(moments.fourth - moments.variance**2), variance**2)
    outfit_spread = ratio(total(moments.fourth / moments.variance**2 - 1), count**2)
    estimates = residuals.estimates
    # A severity that is matched over all the works has a fair average to suit.
    by_works = facet == RATER and estimates.severity is not None
    columns = {
        "observed_average": levels.mean(residuals.design.ratings.score),
        "fair_average": mean_scores(estimates) if by_works else fair_averages(estimates, facet),
        "standard_error": ratio(np.ones(len(levels)), np.sqrt(total(moments.information))),
        "infit": infit,
        "infit_z": _standardised(infit, infit_spread),
        "outfit": outfit,
        "outfit_z": _standardised(outfit, outfit_spread),
    }
    return pl.DataFrame(columns, nan_to_null=True)


def measured_facets(estimates: Estimates) -> dict[Columns, Measures]:
    """Each facet that has measures, with those. Higher is abler, harsher or harder."""
    facets = [PERSON, RATER, *((column,) for column in other_facets(estimates.design))]
    if all((column,) in facets for column in ITEM):
        facets.append(ITEM)
    return {facet: found for facet in facets if (found := _measures(estimates, facet)) is not None}


def separation(residuals: Residuals) -> pl.DataFrame:
    """One row for each facet that has measures. Extreme elements are left out."""
    from scipy.special import chdtrc

    estimates, rows = residuals.estimates, []
    for facet, found in measured_facets(estimates).items():
        kept = ~estimates.extreme(facet) & np.isfinite(found[0] + found[1])
        if kept.sum() < 2 or not found[1][kept].any():
            continue
        observed, error = found[0][kept].var(), np.mean(found[1][kept] ** 2)
        # Errors widen maximum-likelihood measures, and narrow posterior means.
        true = max(observed - error, 0) if estimates.fit is None else observed + error
        index = np.sqrt((true if estimates.fit is None else observed) / error)
        statistics = np.sqrt(error), np.sqrt(true), index, (4 * index + 1) / 3, index**2 / (1 + index**2)
        measures, errors = unshrunk_measures(residuals, facet, found)
        chi_square, df = heterogeneity(measures, errors**2), max(len(measures) - 1, 1)
        test = chi_square, df, float(chdtrc(df, chi_square))
        rows.append((" × ".join(facet), int(kept.sum()), *map(float, statistics), *test))
    return pl.DataFrame(rows, _SEPARATION, orient="row")


def heterogeneity(measures: Floats, variances: Floats) -> float:
    """The chi-square of the measures about their precision-weighted mean."""
    weights = 1 / variances
    return float(weights @ (measures - weights @ measures / max(weights.sum(), 1e-12)) ** 2)


def unshrunk_measures(residuals: Residuals, facet: Columns, found: Measures) -> Measures:
    """The measures and errors that a facet's chi-squares test, without the extreme elements.

    A prior draws posterior means together, so for those one Newton step on the likelihood undoes it.
    """
    estimates, design = residuals.estimates, residuals.design
    measures, errors = found
    if estimates.fit is not None:
        levels, moments = design.levels(facet), residuals.moments
        gradient = residuals.total(levels.index, moments.gradient)
        step = ratio(residuals.total(levels.index, residuals.raw), gradient)
        variances = ratio(residuals.total(levels.index, moments.variance), gradient**2)
        # From here on, a higher measure means higher scores.
        measures = -design.ratings.direction * measures
        if facet == PERSON:
            measures = levels.mean(estimates.point[design.rating_rows(design.model.effects[0])])
        for effect in filter(is_of_one_review, design.model.effects):
            reviews = np.bincount(levels.index[design.levels((*effect.facet, *facet)).example])
            step -= levels.mean(estimates.point[design.rating_rows(effect)])
            variances += residuals.spread(effect) / reviews
        measures, errors = measures + step, np.sqrt(variances)
    kept = ~estimates.extreme(facet) & np.isfinite(measures + errors)
    return measures[kept], errors[kept]


def variance_explained(residuals: Residuals) -> float | None:
    """The share of the scores' variance that the expected scores account for, as in FACETS."""
    scores, misses = residuals.design.ratings.score[residuals.used], residuals.raw[residuals.used]
    return float(1 - np.mean(misses**2) / scores.var()) if len(scores) and scores.var() > 0 else None


def group_measures(estimates: Estimates) -> pl.DataFrame | None:
    """For each further column that is nested in another facet, how its groups' mean measures differ.

    As for any further facet, the measures are centred, and a higher one means worse scores. The errors allow
    for the members being a sample of their group.
    """
    design, tables = estimates.design, []
    for column in design.ratings.further:
        if column == "team" or column in design.parts or not (host := nested_in(design.ratings, column)):
            continue
        if (found := _measures(estimates, (host,))) is None:
            continue
        groups = design.levels((column,))
        group = groups.index[design.levels((host,)).example]
        measure, error = _group_means(found, group, shrunk=estimates.fit is not None)
        columns = {
            "facet": column,
            "element": groups.table()[column],
            "measure": (measure - measure.mean()) * (-1 if host == "person" else 1),
            "measure_sd": error,
            "ratings": groups.counts(),
            "mean_score": groups.mean(design.ratings.score),
            "nested_in": host,
        }
        tables.append(pl.DataFrame(columns, nan_to_null=True))
    return pl.concat(tables) if tables else None


def _group_means(found: Measures, group: NDArray[np.intp], *, shrunk: bool) -> Measures:
    measures, variances = found[0] - found[0].mean(), np.nan_to_num(found[1]) ** 2
    # A posterior mean has gone only this share of the way from the common mean, and so has a group of them.
    spread = measures.var() + variances.mean() + 1e-12
    share = np.clip(1 - variances / spread, 0.01, 1) if shrunk else np.ones(len(group))
    weight = np.bincount(group, share)
    means = np.bincount(group, measures) / weight
    degrees = len(group) - len(weight)
    within = np.sum((measures - share * means[group]) ** 2 / share) / degrees if degrees else variances.mean()
    return means, np.sqrt(within / weight)


def _standardised(mean_square: Floats, variance: Floats) -> Floats:
    """Wilson and Hilferty's cube root, which makes a mean square about standard normal."""
    # The transformation misleads below one degree of freedom, which is a variance of 2.
    spread = np.sqrt(np.clip(variance, 0, 2))
    return np.asarray(ratio(3 * (np.cbrt(mean_square) - 1), spread) + spread / 3)


def _measures(estimates: Estimates, facet: Columns) -> Measures | None:
    design = estimates.design
    varied = {column for column in ITEM if len(design.ratings.facet(column)) > 1}
    if facet == PERSON:
        table, name = estimates.persons(), "ability"
    elif facet == RATER:
        table, name = estimates.raters(), "severity"
    elif own := [effect for effect in design.model.of_kind("location") if effect.facet == facet]:
        measures, errors = estimates.measures(own[0].name)
        return design.ratings.direction * measures, errors
    elif set(facet) == varied:
        table, name = estimates.tasks(), "difficulty"
    else:
        return None
    return table[name].to_numpy(), table[f"{name}_sd"].to_numpy()
