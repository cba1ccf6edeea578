"""The estimates that MCMC gives: summaries of a posterior's draws. `jmle/` has the other estimator."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from panelwise.arrays import Floats
from panelwise.ratings.declaration import PERSON, Columns, Effect
from panelwise.ratings.design import Part
from panelwise.ratings.estimates import Estimates, Measures
from panelwise.ratings.fit import Fit
from panelwise.ratings.grades import grades
from panelwise.ratings.prediction import interpolate

_DRAWS = 4096
_MOST_NUMBERS = 2**24
_ROWS_AT_ONCE = 8192
# In SDs: how far out a work counts towards its author's ability.
_FARTHEST = 3.5
# The grid for the share of the variance of quality that is due to its author.
_SHARES = np.sin(np.linspace(0, np.pi / 2, 62)[1:-1]) ** 2


class SampledEstimates(Estimates):
    fit: Fit

    def __init__(self, fit: Fit) -> None:
        self.fit, self.design = fit, fit.design
        self.point, self.error = fit.posterior.mean, fit.sd()

    def summary(self) -> dict[str, Any]:
        posterior = self.fit.posterior
        return {
            "model": self.design.model.name,
            "estimator": "mcmc",
            "converged": posterior.converged,
            "min_ess": round(float(np.nan_to_num(posterior.ess).min()), 1),
            "max_rhat": round(float(np.nan_to_num(posterior.rhat, nan=99, posinf=99).max()), 4),
            "sweeps": posterior.sweeps,
            **(
                {}
                if (weight := self.design.confidence_weight) is None
                else {"confidence_weight": round(weight, 2)}
            ),
        }

    def grades(self, weights: Mapping[str, float] | None = None) -> pl.DataFrame:
        return grades(self.fit, pool=self.pool(weights))

    def spreads(self) -> pl.DataFrame:
        rows = []
        for effect in self.design.model.of_kind("location", "slope", "step_scale"):
            term = self.design.parts[effect.name][0].term
            mean = self.fit.posterior.mean[self.design.layout.rows(term, "mean")][0]
            sd = np.sqrt(
                self.fit.posterior.spaced(_DRAWS, self.design.layout.rows(term, "covariance"))[0], dtype=float
            )
            if term.sections is not None:
                between = self.fit.posterior.spaced(_DRAWS, self.design.layout.rows(term, "mixture"))[1]
                sd *= np.hypot(1, np.exp(between))
            spread: Any = np.median(sd), *np.quantile(sd, [0.05, 0.95])
            if effect.track_record:
                own = self.design.layout.rows(term)
                spread = np.sqrt(self.point[own].var() + np.mean(self.error[own] ** 2)), None, None
            rows.append((effect.name, mean, *spread))
        schema = {"effect": pl.String} | dict.fromkeys(["mean", "sd", "sd_low", "sd_high"], pl.Float64)
        return pl.DataFrame(rows, schema, orient="row")

    def measures(self, name: str) -> Measures:
        return self.fit.estimate(name)

    def _table(self, facet: Columns, columns: dict[str, Any]) -> pl.DataFrame:
        """Only top or only bottom scores leave one side of a measure to the prior, so they are marked."""
        top, bottom = self.design.extreme_ends(self.design.levels(facet))
        extreme = np.select([top & ~bottom, bottom & ~top], ["maximum", "minimum"], "")
        return super()._table(facet, columns).with_columns(extreme=extreme)

    def _abilities(self) -> Measures:
        return self._ability_measures

    @cached_property
    def _ability_measures(self) -> Measures:
        return _person_abilities(self.fit)

    def _boundaries(self, part: Part, cuts: Floats) -> Measures:
        steps = self.design.model.steps
        count = (
            self._draw_count(*self.design.model.of_kind("steps", "slope"))
            if steps.shared
            else self._draw_count(steps)
        )
        draws = self.fit.draws(part.term, count).swapaxes(1, 2)
        draws = interpolate(draws - draws.mean(axis=2, keepdims=True) * steps.centred, cuts)
        if not steps.shared:
            return draws.mean(axis=1), draws.std(axis=1)
        # Each item's thresholds are the shared ones, moved by its difficulty.
        moves = self.fit.draws(self.design.parts["difficulty"][0].term, count)[part.levels, 0]
        (shared, mean), moved = (draws[0], draws[0].mean(axis=0)), moves.mean(axis=1, keepdims=True)
        covariance = (moves - moved) @ (shared - mean) / len(shared)
        return mean + moved, np.sqrt(shared.var(axis=0) + moves.var(axis=1, keepdims=True) + 2 * covariance)

    def _location(self, facet: Columns, effects: list[Effect]) -> Measures:
        if len(effects) == 1 and effects[0].kind == "location" and effects[0].facet == facet:
            return self.measures(effects[0].name)
        target, count = self.design.levels(facet), self._draw_count(*effects)
        total: Any = 0.0
        for effect in effects:
            levels = self.design.levels(effect.facet)
            draws = [self.fit.draws(part.term, count).mean(axis=1) for part in self.design.parts[effect.name]]
            by_level = np.full((len(levels), draws[0].shape[1]), np.nan)
            for part, values in zip(self.design.parts[effect.name], draws, strict=True):
                by_level[part.levels] = values
            pairs = self.design.levels(tuple(dict.fromkeys(facet + effect.facet))).example
            starts = np.searchsorted(target.index[pairs], np.arange(len(target)))
            total = (
                total
                + np.add.reduceat(by_level[levels.index[pairs]], starts)
                / np.bincount(target.index[pairs])[:, None]
            )
        return total.mean(axis=1), total.std(axis=1)

    def _draw_count(self, *effects: Effect) -> int:
        sizes = [part.term.start.size for effect in effects for part in self.design.parts[effect.name]]
        return int(np.clip(_MOST_NUMBERS // max(sum(sizes), 1), 256, _DRAWS))


def _person_abilities(fit: Fit) -> Measures:
    """The posterior mean and SD for each person."""
    design, measured = fit.design, fit.design.model.effects[0]
    mean, sd = fit.estimate(measured.name)
    levels, persons = design.levels(measured.facet), design.levels(PERSON)
    if len(levels) == len(persons):
        return mean, sd
    # On a saved fit's scale the works' population need not be standard, and an anchored work has no SD.
    term = design.parts[measured.name][0].term
    centre, variance = (
        fit.posterior.mean[design.layout.rows(term, part)][0] for part in ("mean", "covariance")
    )
    if term.sections is not None:
        # Only a draw on the standard scale has its sections' share taken off this variance.
        between = fit.posterior.spaced(1024, design.layout.rows(term, "mixture"))[1]
        variance = np.mean(
            fit.posterior.spaced(1024, design.layout.rows(term, "covariance")) * (1 + np.exp(2 * between))
        )
    unit = np.sqrt(variance)
    if term.mixture:
        # The second step takes posteriors for normal, so it gets their middles, and outliers brought near.
        rows, count, parts = design.layout.rows(term), min(1024, 2**25 // term.levels), []
        for start in range(rows.start, rows.stop, _ROWS_AT_ONCE):
            draws = fit.posterior.spaced(count, slice(start, min(start + _ROWS_AT_ONCE, rows.stop)))
            draws.sort()
            parts.append(interpolate(draws, np.array([0.16, 0.5, 0.84]) * (draws.shape[1] - 1)))
        below, middle, above = np.concatenate(parts).T
        mean = np.clip(middle, centre - _FARTHEST * unit, centre + _FARTHEST * unit)
        sd = np.minimum((above - below) / 2, np.where(mean == middle, unit, unit / 2))
    ability, sd = _from_works(
        persons.index[levels.example], (mean - centre) / unit, np.maximum(sd / unit, 0.01)
    )
    return centre + unit * ability, unit * sd


def _from_works(author: NDArray[np.intp], mean: Floats, sd: Floats) -> tuple[Floats, Floats]:
    """Where works were graded apart: quality = √ρ·ability + noise, with ρ uniform and integrated out.

    Dividing a work's posterior by its standard normal prior leaves what its reviews say.
    """
    precision, pull = np.maximum(sd**-2 - 1, 0), mean / sd**2
    means, variances, evidence = [], [], []
    for share in _SHARES:
        blur = 1 + precision * (1 - share)
        sharpness, lean = 1 + share * np.bincount(author, precision / blur), np.bincount(author, pull / blur)
        means.append(np.sqrt(share) * lean / sharpness)
        variances.append(1 / sharpness)
        of_works = np.sum(pull**2 * (1 - share) / blur - np.log(blur))
        evidence.append((of_works + np.sum(share * lean**2 / sharpness - np.log(sharpness))) / 2)
    weights = np.exp(evidence - np.max(evidence)) * np.gradient(_SHARES)
    weights /= weights.sum()
    ability = weights @ means
    return ability, np.sqrt(weights @ (variances + (means - ability) ** 2))
