"""Raters who deserve a look, each with the evidence."""

import numpy as np
import polars as pl

from panelwise.ratings.declaration import RATER
from panelwise.ratings.design import Design
from panelwise.ratings.diagnostics import departures
from panelwise.ratings.diagnostics.consensus import Consensus
from panelwise.ratings.diagnostics.habits import Habits
from panelwise.tables.text import counted

# Each test is held well under 5%, since a rater faces seven.
_LEVEL = 0.015

_MEANS = "Gave {observed:.2f} on average over {reviews}, where others gave the same work {expected:.2f}."
_EVIDENCE = {
    "harsh": _MEANS,
    "lenient": _MEANS,
    "erratic": "Over {reviews}, scores strayed from the others' by {observed:.2f} points, severity aside. "
    "The usual figure is {expected:.2f}.",
    "middle": "Kept to the middle of the scale in {observed:.0f} of {reviews}, where others would in "
    "{expected:.1f}.",
    "same_score": "Gave the very same marks in {observed:.0f} of {reviews}, where others would give those in "
    "{expected:.1f}.",
    "halo": "Scored all criteria alike in {observed:.0f} of {reviews}, where others would in {expected:.1f}.",
    "drift": "Over {reviews}, scores moved by {observed:+.2f} points from first to last, against others'.",
}
KINDS = tuple(_EVIDENCE)
# One habit brings the signs of these others with it, and says more than they do.
_EXPLAINS = {"same_score": ("erratic", "middle", "halo", "drift"), "middle": ("erratic",)}


def rater_flags(design: Design) -> pl.DataFrame:
    """One row for each flag on a rater, the least probable first."""
    consensus = Consensus(design)
    habits = Habits(consensus)
    findings = dict(zip(("harsh", "lenient"), departures.severity(consensus), strict=True))
    findings |= {"erratic": departures.erratic(consensus), "middle": habits.middle()}
    findings |= {"same_score": habits.same_score(), "halo": habits.halo()}
    if "time" in design.ratings.table.columns:
        findings["drift"] = departures.drift(consensus)
    raised = {kind: finding.p < _LEVEL for kind, finding in findings.items()}
    for cause, signs in _EXPLAINS.items():
        for sign in raised.keys() & signs:
            raised[sign] &= ~raised[cause]
    raters = design.levels(RATER).table()
    table = pl.concat(
        raters.with_columns(
            flag=pl.lit(kind),
            reviews=finding.reviews.astype(np.int64),
            observed=finding.observed,
            expected=finding.expected,
            p=finding.p,
        ).filter(raised[kind])
        for kind, finding in findings.items()
    ).sort("p", maintain_order=True)
    evidence = [
        _EVIDENCE[kind].format(reviews=counted(reviews, "review"), observed=observed, expected=expected)
        for _, kind, reviews, observed, expected, _ in table.iter_rows()
    ]
    return table.with_columns(evidence=pl.Series(evidence, dtype=pl.String))
