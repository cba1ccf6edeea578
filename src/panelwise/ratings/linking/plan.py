"""A design to estimate, with what it takes over from another sitting."""

from dataclasses import dataclass, replace

from panelwise.ratings.assembly import assemble
from panelwise.ratings.curves import Curves
from panelwise.ratings.design import Design
from panelwise.ratings.estimates import Estimates
from panelwise.ratings.fit import fit
from panelwise.ratings.sampled import SampledEstimates


@dataclass(frozen=True)
class Plan:
    design: Design
    estimator: str
    standard: Curves | None = None
    """The rater pool to grade by, where it is not these ratings' own."""
    standardised: bool = True
    """Whether draws are moved to the usual origin and unit. Otherwise anchors and priors set both."""
    warnings: tuple[str, ...] = ()

    def estimate(self, seed: int) -> Estimates:
        estimates = self._maximised() if self.estimator == "jmle" else self._sampled(seed)
        estimates.standard, estimates.carried_warnings = self.standard, self.warnings
        return estimates

    def _maximised(self) -> Estimates:
        from panelwise.ratings.jmle.estimates import JmleEstimates

        return JmleEstimates(self.design)

    def _sampled(self, seed: int) -> Estimates:
        hierarchy = assemble(self.design)
        if not self.standardised:
            # A shift of one term alone only centres steps.
            shifts = [replace(shift, pin="") if len(shift.signs) > 1 else shift for shift in hierarchy.shifts]
            hierarchy = replace(hierarchy, shifts=shifts, rescalings=[])
        return SampledEstimates(fit(self.design, seed=seed, hierarchy=hierarchy))
