"""What is kept of a fit: enough to score new work, or to anchor another sitting."""

from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from panelwise.arrays import Floats
from panelwise.ratings.curves import Curves
from panelwise.ratings.declaration import ITEM, Effect, Model
from panelwise.ratings.design import Part
from panelwise.ratings.estimates import Estimates
from panelwise.ratings.fit import Fit
from panelwise.ratings.linking.names import Names
from panelwise.ratings.scales import Scale
from panelwise.sampling.priors import Prior

OUTLIER_SHARES = 0.001, 0.5
"""The least and greatest share that is saved. A class with no blank work must still allow for a late one."""
STAFF_EVIDENCE = pl.Schema(
    {"person": pl.String, "task": pl.String, "subset": pl.Int64}
    | dict.fromkeys(["grade", "grade_sd", "floor", "ceiling", "unit", "centre", "mark"], pl.Float64)
)


@dataclass(frozen=True)
class EffectLevels:
    """Levels of one effect that share a population. Steps have a group for each scale."""

    levels: list[Names]
    values: Floats
    """Levels × width. Slopes and step scales are logs."""
    errors: Floats
    population: Prior | None
    """What to expect of a level that is new. JMLE has none."""
    outliers: float | None = None
    """The share of the population that are outliers, where the effect has any."""


@dataclass(frozen=True)
class Record:
    model: Model
    estimator: str
    converged: bool
    groups: dict[str, list[EffectLevels]]
    """Under each effect's name."""
    scales: list[Scale]
    items: list[Names]
    stated: list[tuple[float, float] | None]
    """Each item's lowest and highest possible score, where they were stated."""
    curves: Curves
    name: str = "the saved fit"
    weights: dict[str, float] = field(default_factory=dict)
    """The criteria's weights in a grade."""
    staff: pl.DataFrame | None = None
    """What the staff's standard was learned from, as `STAFF_EVIDENCE`."""
    lower_is_better: bool = False
    severity: dict[str, float] = field(default_factory=dict)
    """Each rater's `Estimates.severity`, where the fit had that."""
    standard_error: float | None = None
    """The SD of the standard that peers set, or 0. Fits from before it was saved are taken as exact."""

    @classmethod
    def of(cls, estimates: Estimates) -> "Record":
        design, summary = estimates.design, estimates.summary()
        groups = {
            effect.name: [_group(estimates, effect, part) for part in design.parts[effect.name]]
            for effect in design.model.effects
        }
        model = _unshared(design.model, groups) if design.model.steps.shared else design.model
        items = design.levels(ITEM).names()
        stated = [design.ratings.scale(*item) for item in items]
        how = summary["estimator"], summary["converged"]
        record = cls(model, *how, groups, design.scales, items, stated, estimates.curves)
        severity = estimates.severity[0].tolist() if estimates.severity else []
        named = dict(zip(design.ratings.facet("rater").names, severity, strict=False))
        error = estimates.pool().standard_error(estimates.point[:, None].astype(np.float32))
        return replace(
            record,
            lower_is_better=design.ratings.lower_is_better,
            severity=named,
            standard_error=0.0 if error is None else round(error.item(), 6),
        )


def _group(estimates: Estimates, effect: Effect, part: Part) -> EffectLevels:
    design, term = estimates.design, part.term
    values, errors = (
        rows[design.layout.rows(term)].reshape(term.levels, term.width)
        for rows in (estimates.point, estimates.error)
    )
    values = values - effect.centred * values.mean(axis=1, keepdims=True)
    # What belongs to one work or one review cannot recur, unless it is what was being measured.
    recurs = "person" not in effect.facet or effect == design.model.effects[0]
    kept = part.levels if recurs else part.levels[:0]
    names: list[Names] = design.levels(effect.facet).table()[kept].rows() if effect.facet else [()]
    # Reported draws centre the levels themselves, so those say where a learned population lies.
    from_levels = "person" not in effect.facet and effect.prior.mean_sd
    mean = values.mean(axis=0) if from_levels else estimates.point[design.layout.rows(term, "mean")]
    population = _population(estimates.fit, part, mean) if estimates.fit else None
    outliers = None
    if estimates.fit and term.mixture:
        odds = np.exp(
            estimates.fit.posterior.spaced(1024, design.layout.rows(term, "mixture"))[0], dtype=float
        )
        outliers = round(float(np.clip(np.mean(odds / (1 + odds)), *OUTLIER_SHARES)), 6)
    return EffectLevels(names, values[: len(kept)], errors[: len(kept)], population, outliers)


def _unshared(model: Model, groups: dict[str, list[EffectLevels]]) -> Model:
    """Give each item in `groups` its own thresholds, so that any one task can be anchored alone."""
    effects = tuple(replace(effect, shared=False) for effect in model.effects)
    if model.link == "adjacent":
        # A Rasch model's difficulties stay apart from its steps.
        for number, group in enumerate(groups[model.steps.name]):
            values, errors = (np.tile(rows, (len(group.levels), 1)) for rows in (group.values, group.errors))
            groups[model.steps.name][number] = replace(group, values=values, errors=errors)
        return replace(model, effects=effects)
    (difficulty,) = groups.pop("difficulty")
    place = {item: row for row, item in enumerate(difficulty.levels)}
    for number, group in enumerate(groups[model.steps.name]):
        rows = [place[item] for item in group.levels]
        values, errors = (
            group.values + difficulty.values[rows],
            np.hypot(group.errors, difficulty.errors[rows]),
        )
        groups[model.steps.name][number] = replace(group, values=values, errors=errors)
    return replace(model, effects=tuple(effect for effect in effects if effect.name in groups))


def _population(fit: Fit, part: Part, mean: Floats) -> Prior:
    layout, width = fit.design.layout, part.term.width
    # A variance that few levels inform has a long tail, so its median is steadier than its mean.
    draws = fit.posterior.spaced(1024, layout.rows(part.term, "covariance"))
    if part.term.sections is not None:
        draws *= 1 + np.exp(2 * fit.posterior.spaced(1024, layout.rows(part.term, "mixture"))[1])
    triangle = np.median(draws, axis=1)
    variance = triangle[0] if part.term.isotropic else triangle[np.equal(*np.tril_indices(width))].mean()
    sd = float(np.clip(np.sqrt(variance), 0.01, 100))
    return Prior(mean=tuple(np.clip(mean, -100, 100).tolist()), mean_sd=0, sd=sd)
