"""Sample a design, and read the posterior by effect."""

from copy import copy
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from panelwise.memory import trim
from panelwise.ratings.assembly import assemble
from panelwise.ratings.confidence import confidence_slopes
from panelwise.ratings.declaration import RATER
from panelwise.ratings.design import Design
from panelwise.ratings.track_records import track_records
from panelwise.sampling.gibbs import NEST, Gibbs
from panelwise.sampling.hierarchy import Term
from panelwise.sampling.posterior import Posterior
from panelwise.sampling.run import sample

# A run gives up after about this many ratings × sweeps: a quarter of an hour on a large table.
_PATIENCE = 5e9
# Small tables get more draws than convergence asks for, since nobody notices the wait. A published model gets
# more still, since its parameters are reported and compared. The sweeps are the first number over the root
# of the number of ratings, and at most the second.
_EFFORT, _EFFORT_OF_STUDIES = (14_000, 600), (70_000, 1000)


@dataclass(frozen=True)
class Fit:
    """A design and its posterior, whose parameters are the reported rows of `design.layout`."""

    design: Design
    posterior: Posterior

    def has(self, name: str) -> bool:
        return name in self.design.parts

    def sd(self) -> NDArray[np.float64]:
        """Each reported row's posterior SD. A track record is not sampled, and brings its own."""
        sd, records = self.posterior.sd.copy(), self.design.track_records
        for effect in self.design.model.effects:
            if records and effect.track_record:
                sd[self.design.level_rows(effect)] = records.sd
        return sd

    def draws(self, term: Term, count: int) -> NDArray[np.float64]:
        """Levels × width × about `count` draws, as sampled: slopes as logs, and steps uncentred."""
        draws = self.posterior.spaced(count, self.design.layout.rows(term))
        return draws.reshape(term.levels, term.width, -1).astype(float)

    def estimate(self, name: str) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """The posterior mean and SD at each level of a scalar effect. Slopes are not logs here."""
        term = self.design.parts[name][0].term
        rows = self.design.layout.rows(term)
        if not term.logarithmic:
            return self.posterior.mean[rows], self.posterior.sd[rows]
        if self.design.effect(name).track_record:
            slope = np.exp(self.posterior.mean[rows])
            return slope, slope * self.sd()[rows]
        draws = np.exp(self.posterior.spaced(min(4096, 2**25 // term.levels), rows))
        return draws.mean(axis=1, dtype=float), draws.std(axis=1).astype(float)


def fit(design: Design, *, seed: int = 1, standardised: bool = True, draw_bytes: int | None = None) -> Fit:
    """Sample until converged. Unless draws are `standardised`, the anchors and priors set origin and unit."""
    design = _with_review_slopes(design)
    layout, strict = design.layout, np.zeros(design.layout.judged, bool)
    for effect in design.model.effects:
        for part in design.parts[effect.name]:
            strict[layout.rows(part.term)] = "person" not in effect.facet and "rater" not in effect.facet
            strict[layout.rows(part.term, "mean")] = effect.prior.mean_sd > 0 and not effect.outliers
            strict[layout.rows(part.term, "covariance")] = effect.prior.sd is None and not effect.outliers
    effort, cap = _EFFORT if design.model.name == "auto" else _EFFORT_OF_STUDIES
    most = int(np.clip(_PATIENCE / len(design.ratings), 2_000, 40_000))
    start = partial(Gibbs, assemble(design, standardised=standardised))
    trim()
    # Effects nested in one another take longer to settle how they share the variance.
    warm_up = 140 if "halo" in design.parts and design.model.steps.spaced else 60
    least = 2 * int(np.clip(effort / np.sqrt(len(design.ratings)), 2 * warm_up, cap) / 2)
    # The larger the table, the more posterior SDs away its chains begin.
    warm_up += round(20 * max(np.log10(len(design.ratings) / 50_000), 0))
    lengths = {"warm_up": warm_up, "min_sweeps": least, "max_sweeps": most}
    auxiliary = layout.reported - layout.judged
    return Fit(
        design,
        sample(start, strict, seed=seed, nest=NEST, auxiliary=auxiliary, draw_bytes=draw_bytes, **lengths),
    )


def _with_review_slopes(design: Design) -> Design:
    """Work out how much each review counts, where that is settled before sampling."""
    for effect in design.model.effects:
        if effect.track_record:
            held = design.anchors.get(effect.name, {})
            free = np.array([name not in held for name in design.levels(RATER).names()])
            design = design.with_track_records(track_records(design.levels, design.scale, free))
    if design.model.steps.spaced and "confidence" in design.ratings.table.columns:
        design, slopes = copy(design), confidence_slopes(design.levels)
        design.own_slopes = design.own_slopes + slopes
        design.confidence_weight = float(np.exp(2 * np.ptp(slopes)))
    return design
