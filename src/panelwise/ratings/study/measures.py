"""The statistics of FACETS's Tables 5, 7 and 8 that an ordinary run does without."""

from typing import Any

import numpy as np
import polars as pl

from panelwise.arrays import Floats, ratio
from panelwise.ratings.declaration import Columns
from panelwise.ratings.diagnostics.elements import heterogeneity, measured_facets, unshrunk_measures
from panelwise.ratings.diagnostics.residuals import Residuals, nearest_category
from panelwise.ratings.estimates import Estimates
from panelwise.ratings.linking.names import label
from panelwise.ratings.prediction import category_probabilities

_MOST_SCALES = 200
# An end category is never expected, so FACETS gives the measure at this distance from it.
_NEAR_THE_END = 0.25


def element_correlations(residuals: Residuals, facet: Columns) -> pl.DataFrame:
    """For each element: its total, how its scores follow the measures, and its estimated discrimination."""
    design, moments = residuals.design, residuals.moments
    index, score = design.levels(facet).index, design.ratings.score
    measure, gain, gain_variance = _per_rating(residuals)

    def total(values: Floats | float) -> Floats:
        return residuals.total(index, values)

    def centred(values: Floats) -> Floats:
        return np.nan_to_num(values - ratio(total(values), total(1.0))[index]).round(12)

    measure, observed, expected = map(centred, (measure, score, moments.expected))
    spread, count = total(measure**2), np.maximum(total(1.0), 1)
    expected_spread = total(expected**2) + total(moments.variance) * (1 - 1 / count)
    columns = {
        "total_score": np.bincount(index, score),
        "estimated_discrimination": 1 + ratio(total(gain), total(gain_variance)),
        "point_measure": ratio(total(measure * observed), np.sqrt(spread * total(observed**2))),
        "expected_point_measure": ratio(total(measure * expected), np.sqrt(spread * expected_spread)),
    }
    return pl.DataFrame(columns, nan_to_null=True)


def _per_rating(residuals: Residuals) -> Floats:
    """Each rating's summed measure, and the score and information of a slope on its log odds."""
    given = residuals.design.ratings.score
    found = np.zeros((3, len(given)))
    for piece in residuals.pieces():
        scores, chances = piece.distribution()
        logs = np.log(np.maximum(chances, 1e-300))
        logs -= np.sum(chances * logs, axis=1, keepdims=True)
        own = logs[np.arange(len(logs)), nearest_category(scores, given[piece.rows])]
        found[:, piece.rows] = (
            piece.location - piece.steps.mean(axis=1),
            own,
            np.sum(chances * logs**2, axis=1),
        )
    if residuals.design.model.of_kind("slope"):
        # The model has its own slopes.
        found[2] = 0
    return found


def facet_summary(residuals: Residuals, separation: pl.DataFrame) -> pl.DataFrame:
    """`separation`, with each facet's mean and SD, FACETS's "Sample" line and its random chi-square."""
    from scipy.special import chdtrc

    estimates, rows = residuals.estimates, []
    for facet, found in measured_facets(estimates).items():
        measures, errors = unshrunk_measures(residuals, facet, found)
        if (count := len(measures)) < 2:
            continue
        error = np.mean(errors**2)
        true = max(measures.var(ddof=1) - error, 0)
        index, kept = np.sqrt(true / error), found[0][~estimates.extreme(facet)]
        row = {
            "facet": " × ".join(facet),
            "mean_measure": kept.mean(),
            "sd": kept.std(),
            "sample_sd": kept.std(ddof=1),
        }
        if estimates.fit is None:
            row |= {"sample_true_sd": np.sqrt(true), "sample_separation": index}
            row |= {"sample_strata": (4 * index + 1) / 3, "sample_reliability": true / (true + error)}
        if count > 2:
            # FACETS adds each error to the observed variance, which makes the test cautious.
            chi_square = heterogeneity(measures, measures.var(ddof=1) + errors**2)
            row |= {"random_chi_square": chi_square, "random_df": count - 2}
            row["random_p"] = chdtrc(count - 2, chi_square)
        rows.append(row)
    numbers = ["mean_measure", "sd", "sample_sd", "sample_true_sd", "sample_separation", "sample_strata"]
    numbers += ["sample_reliability", "random_chi_square", "random_df", "random_p"]
    schema = {"facet": pl.String} | dict.fromkeys(numbers, pl.Float64) | {"random_df": pl.Int64}
    return separation.join(pl.DataFrame(rows, schema), "facet", "left", maintain_order="left")


def global_fit(residuals: Residuals) -> dict[str, Any]:
    """The variances of the scores and the residuals and, under JMLE, Pearson's chi-square."""
    from scipy.special import chdtrc

    used, estimates, design = residuals.used, residuals.estimates, residuals.design
    if not used.any():
        return {}
    standardised = residuals.standardised[used]
    found = {
        "ratings": int(used.sum()),
        "mean_score": design.ratings.score[used].mean(),
        "score_variance": design.ratings.score[used].var(),
        "expected_sd": residuals.moments.expected[used].std(),
        "residual_variance": np.mean(residuals.raw[used] ** 2),
        "standardised_mean": standardised.mean(),
        "standardised_sd": standardised.std(),
    }
    if estimates.fit is None:
        parameters = _counted_parameters(estimates)
        chi_square, df = standardised @ standardised, max(int(used.sum()) - parameters, 1)
        found |= {"parameters": parameters, "chi_square": chi_square, "df": df, "p": chdtrc(df, chi_square)}
    return {
        name: value if isinstance(value, int) else round(float(value), 4) for name, value in found.items()
    }


def _counted_parameters(estimates: Estimates) -> int:
    """As FACETS counts them: the free thresholds, and the free elements of every facet but the largest.

    Standardised residuals keep a variance near 1 however much is fitted. To take off every parameter would
    leave too few degrees of freedom, and often reject data that fit.
    """
    design = estimates.design
    elements = sorted(
        max(int(np.sum(~estimates.extreme(effect.facet))) - len(design.anchors.get(effect.name, ())), 0)
        for effect in design.model.of_kind("location")
        if len(design.levels(effect.facet)) > 1
    )
    steps = design.parts[design.model.steps.name]
    return sum(elements[:-1]) + sum(part.term.levels * (part.term.width - 1) for part in steps)


def scale_structure(estimates: Estimates) -> pl.DataFrame | None:
    """For each score of each of a Rasch model's scales: where on the latent scale it is to be expected."""
    design, steps = estimates.design, estimates.design.model.steps
    if design.model.link != "adjacent" or design.model.of_kind("slope", "step_scale"):
        return None
    rows, names = design.level_rows(steps), design.levels(steps.facet).names()
    tables: list[pl.DataFrame] = []
    for part in design.parts[steps.name]:
        assert part.scale
        for level in part.levels[: _MOST_SCALES - len(tables)]:
            thresholds = estimates.point[rows[level] + np.arange(part.scale.width)]
            scores, direction = part.scale.scores, design.ratings.direction
            thresholds = direction * (thresholds - steps.centred * thresholds.mean())[::direction]
            columns = {"scale": label(names[level]), "score": scores[::direction], **_landmarks(thresholds)}
            tables.append(pl.DataFrame(columns, nan_to_null=True))
    return pl.concat(tables)


def thurstone_thresholds(thresholds: Floats, slope: float = 1.0) -> Floats:
    """From Andrich's thresholds: where each category or a higher one has an even chance."""
    grid, chances = _traced(thresholds, slope)
    return np.array([np.interp(0.5, 1 - below, grid) for below in chances.cumsum(axis=1).T[:-1]])


def _traced(thresholds: Floats, slope: float = 1.0) -> tuple[Floats, Floats]:
    grid = np.linspace(thresholds.min() - 4 / slope, thresholds.max() + 4 / slope, 800)
    return grid, category_probabilities("adjacent", grid, np.array(slope), thresholds)


def _landmarks(thresholds: Floats) -> dict[str, Floats]:
    grid, chances = _traced(thresholds)
    count = len(thresholds)
    categories = np.arange(count + 1.0)
    expected = chances @ categories
    # Category k overtakes category j at the mean of the thresholds between them.
    sums = np.r_[0, np.cumsum(thresholds)]
    with np.errstate(invalid="ignore"):
        crossing = np.subtract.outer(sums, sums) / np.subtract.outer(categories, categories)
    begins = np.array([crossing[k, :k].max() for k in range(1, count + 1)])
    ends = np.array([crossing[k, k + 1 :].min(initial=np.inf) for k in range(1, count + 1)])
    return {
        "andrich_threshold": np.r_[np.nan, thresholds],
        "expected_at": np.interp(np.clip(categories, _NEAR_THE_END, count - _NEAR_THE_END), expected, grid),
        "expected_from": np.r_[np.nan, np.interp(categories[1:] - 0.5, expected, grid)],
        "most_probable_from": np.r_[np.nan, np.where(begins < ends, begins, np.nan)],
        "thurstone_threshold": np.r_[np.nan, thurstone_thresholds(thresholds)],
        "peak_probability": np.r_[1, chances.max(axis=0)[1:-1], 1],
    }
