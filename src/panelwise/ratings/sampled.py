"""Estimates from a posterior's draws."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl

from panelwise.ratings.abilities import abilities
from panelwise.ratings.declaration import Columns, Effect
from panelwise.ratings.design import Part
from panelwise.ratings.estimates import Estimates, Measures
from panelwise.ratings.fit import Fit
from panelwise.ratings.grades import grades
from panelwise.ratings.prediction import Floats, interpolate

_DRAWS = 4096
_MOST_NUMBERS = 2**24


class SampledEstimates(Estimates):
    fit: Fit

    def __init__(self, fit: Fit) -> None:
        self.fit, self.design = fit, fit.design
        self.point, self.error = fit.posterior.mean, fit.posterior.sd

    def summary(self) -> dict[str, Any]:
        posterior = self.fit.posterior
        return {
            "model": self.design.model.name,
            "estimator": "mcmc",
            "converged": posterior.converged,
            "min_ess": round(float(np.nan_to_num(posterior.ess).min()), 1),
            "max_rhat": round(float(np.nan_to_num(posterior.rhat, nan=99, posinf=99).max()), 4),
            "sweeps": posterior.sweeps,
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
            rows.append((effect.name, mean, np.median(sd), *np.quantile(sd, [0.05, 0.95])))
        return pl.DataFrame(rows, ["effect", "mean", "sd", "sd_low", "sd_high"], orient="row")

    def measures(self, name: str) -> Measures:
        return self.fit.estimate(name)

    def _table(self, facet: Columns, columns: dict[str, Any]) -> pl.DataFrame:
        """Only top or only bottom scores leave one side of a measure to the prior, so they are marked."""
        design, levels = self.design, self.design.levels(facet)
        last = np.array([len(scale.scores) - 1 for scale in design.scales])[design.scale]
        top, bottom = (levels.mean((design.category == end) * 1.0) == 1 for end in (last, 0))
        extreme = np.select([top & ~bottom, bottom & ~top], ["maximum", "minimum"], "")
        return super()._table(facet, columns).with_columns(extreme=extreme)

    def _abilities(self) -> Measures:
        return abilities(self.fit)

    def _boundaries(self, part: Part, cuts: Floats) -> Measures:
        steps = self.design.model.steps
        draws = self.fit.draws(part.term, self._draw_count(steps)).swapaxes(1, 2)
        draws = interpolate(draws - draws.mean(axis=2, keepdims=True) * steps.centred, cuts)
        return draws.mean(axis=1), draws.std(axis=1)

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
