"""A fit as tables of persons, raters, tasks and thresholds."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from panelwise.ratings.abilities import abilities
from panelwise.ratings.declaration import ITEM, PERSON, RATER, Columns, Effect
from panelwise.ratings.design import Design
from panelwise.ratings.fit import Fit
from panelwise.ratings.grades import grades
from panelwise.ratings.prediction import interpolate

_DRAWS = 4096
_MOST_NUMBERS = 2**24


@dataclass(frozen=True)
class Estimates:
    """Each table's rows are in the order of its facet's levels."""

    fit: Fit

    @property
    def design(self) -> Design:
        return self.fit.design

    def summary(self) -> dict[str, Any]:
        posterior = self.fit.posterior
        return {
            "model": self.design.model.name,
            "converged": posterior.converged,
            "min_ess": round(float(np.nan_to_num(posterior.ess).min()), 1),
            "max_rhat": round(float(np.nan_to_num(posterior.rhat, nan=99, posinf=99).max()), 4),
            "sweeps": posterior.sweeps,
        }

    def grades(self, weights: Mapping[str, float] | None = None) -> pl.DataFrame:
        return grades(self.fit, weights)

    def persons(self) -> pl.DataFrame:
        ability, sd = abilities(self.fit)
        return self._table(PERSON, {"ability": ability, "ability_sd": sd})

    def raters(self) -> pl.DataFrame:
        effects = [
            effect
            for effect in self.design.model.effects
            if "rater" in effect.facet and "person" not in effect.facet
        ]
        columns = self._location("severity", RATER, effects) | self._slope("consistency")
        return self._table(RATER, columns | (self._slope("step_scale") if self.fit.has("step_scale") else {}))

    def tasks(self) -> pl.DataFrame:
        effects = [
            effect for effect in self.design.model.effects if effect.facet and set(effect.facet) <= set(ITEM)
        ]
        return self._table(ITEM, self._location("difficulty", ITEM, effects) | self._slope("discrimination"))

    def thresholds(self) -> pl.DataFrame:
        """Each boundary, labelled by the scores on its two sides. A very fine scale shows only some."""
        steps, tables = self.design.model.steps, []
        for part in self.design.parts[steps.name]:
            assert part.scale
            shown = np.unique(np.linspace(0, len(part.scale.cuts) - 1, 50).round().astype(int))
            draws = self.fit.draws(part.term, self._draw_count(steps)).swapaxes(1, 2)
            draws = draws - draws.mean(axis=2, keepdims=True) * steps.centred
            draws = interpolate(draws, part.scale.cuts[shown])
            table = pl.DataFrame(
                {
                    "from_score": np.tile(part.scale.scores[shown], len(draws)),
                    "to_score": np.tile(part.scale.scores[shown + 1], len(draws)),
                    "threshold": draws.mean(axis=1).ravel(),
                    "threshold_sd": draws.std(axis=1).ravel(),
                }
            )
            names = (
                self.design.levels(steps.facet).table()[np.repeat(part.levels, len(shown))]
                if steps.facet
                else []
            )
            tables.append(pl.DataFrame([*names, *table]))
        return pl.concat(tables)

    def spreads(self) -> pl.DataFrame:
        """Each scalar effect's population mean and SD. Those of slopes are of their logs."""
        rows = []
        for effect in self.design.model.of_kind("location", "slope", "step_scale"):
            term = self.design.parts[effect.name][0].term
            mean = self.fit.posterior.mean[self.design.layout.rows(term, "mean")][0]
            sd = np.sqrt(
                self.fit.posterior.spaced(_DRAWS, self.design.layout.rows(term, "covariance"))[0], dtype=float
            )
            rows.append((effect.name, mean, np.median(sd), *np.quantile(sd, [0.05, 0.95])))
        return pl.DataFrame(rows, ["effect", "mean", "sd", "sd_low", "sd_high"], orient="row")

    def _table(self, facet: Columns, columns: dict[str, Any]) -> pl.DataFrame:
        levels = self.design.levels(facet)
        columns = columns | {"ratings": levels.counts(), "mean_score": levels.mean(self.design.ratings.score)}
        return levels.table().hstack(pl.DataFrame(columns, nan_to_null=True))

    def _draw_count(self, *effects: Effect) -> int:
        sizes = [part.term.start.size for effect in effects for part in self.design.parts[effect.name]]
        return int(np.clip(_MOST_NUMBERS // max(sum(sizes), 1), 256, _DRAWS))

    def _slope(self, name: str) -> dict[str, Any]:
        """A model without this slope has it at 1."""
        facet = ITEM if name == "discrimination" else RATER
        ones = np.ones(len(self.design.levels(facet)))
        mean, sd = self.fit.estimate(name) if self.fit.has(name) else (ones, ones * np.nan)
        return {name: mean, f"{name}_sd": sd}

    def _location(self, name: str, facet: Columns, effects: list[Effect]) -> dict[str, Any]:
        """The sum of these effects' locations and mean thresholds, averaged within each level of `facet`."""
        effects = [
            effect for effect in effects if effect.kind in ("location", "steps") and not effect.centred
        ]
        if len(effects) == 1 and effects[0].kind == "location" and effects[0].facet == facet:
            return dict(zip([name, f"{name}_sd"], self.fit.estimate(effects[0].name), strict=True))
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
        return {name: total.mean(axis=1), f"{name}_sd": total.std(axis=1)}
