"""Raters who deserve a look, each with the evidence."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from panelwise.messages import Message
from panelwise.ratings.declaration import RATER, WORK
from panelwise.ratings.diagnostics import departures
from panelwise.ratings.diagnostics.consensus import Consensus
from panelwise.ratings.diagnostics.habits import Habits
from panelwise.ratings.levels import Levels
from panelwise.tables.ratings import Ratings

KINDS = ("harsh", "lenient", "erratic", "middle", "same_score", "halo", "drift", "displaced")

# Each test is held well under 5%, since a rater faces several.
_LEVEL = 0.015
# The SD, in logits, by which honest raters and their anchors differ between sittings.
_HONEST_DISPLACEMENT = 0.2
# One habit brings the signs of these others with it, and says more than they do.
_EXPLAINS = {"same_score": ("erratic", "middle", "halo", "drift"), "middle": ("erratic",)}


def rater_flags(
    ratings: Ratings, consensus: Consensus, displacement: pl.DataFrame | None = None
) -> pl.DataFrame:
    """One row for each flag on a rater, the least probable first.

    `consensus` is of these ratings' reviews.
    """
    review = WORK + RATER
    if len(Levels.of(ratings, review)) > len(consensus.score):
        # A review has no total if it scores only criteria of weight 0.
        kept = ratings.table.join(consensus.reviews, review, "semi", maintain_order="left")
        ratings = replace(ratings, table=kept)
    findings = dict(zip(("harsh", "lenient"), departures.severity(consensus), strict=True))
    findings["erratic"] = departures.erratic(consensus, ratings)
    habits = Habits(consensus, ratings)
    findings |= {"middle": habits.middle(), "same_score": habits.same_score(), "halo": habits.halo()}
    if "time" in ratings.table.columns:
        findings["drift"] = departures.drift(consensus, ratings)
    raised = {kind: finding.p < _LEVEL for kind, finding in findings.items()}
    for cause, signs in _EXPLAINS.items():
        for sign in raised.keys() & signs:
            raised[sign] &= ~raised[cause]
    raters = consensus.raters()
    tables = [
        pl.DataFrame(
            {
                "rater": raters.filter(shown),
                "flag": pl.Series([kind] * shown.sum(), dtype=pl.String),
                "reviews": findings[kind].reviews[shown].astype(np.int64),
                **{name: getattr(findings[kind], name)[shown] for name in ("observed", "expected", "p")},
            }
        )
        for kind, shown in raised.items()
    ]
    if displacement is not None:
        tables.append(_displaced(displacement, consensus))
    table = pl.concat(tables).sort("p", maintain_order=True)
    sentences = [evidence(row).english for row in table.iter_rows(named=True)]
    return table.with_columns(evidence=pl.Series(sentences, dtype=pl.String))


def _displaced(displacement: pl.DataFrame, consensus: Consensus) -> pl.DataFrame:
    """Anchored raters whose ratings no longer suit their anchors."""
    from scipy.special import ndtr

    moved = displacement.filter(facet="rater").drop_nulls().rename({"element": "rater"})
    moved = moved.join(consensus.reviews.group_by("rater").len("reviews"), "rater", maintain_order="left")
    z = moved["displacement"] / (moved["displacement_sd"] ** 2 + _HONEST_DISPLACEMENT**2).sqrt()
    return moved.select(
        "rater",
        flag=pl.lit("displaced"),
        reviews=pl.col("reviews").cast(pl.Int64),
        observed=pl.col("anchor") + pl.col("displacement"),
        expected="anchor",
        p=2 * ndtr(-np.abs(z.to_numpy())),
    ).filter(pl.col("p") < _LEVEL)


def evidence(flag: Mapping[str, Any]) -> Message:
    """A row of `rater_flags`, as a sentence."""
    fields = {name: flag[name] for name in ("reviews", "observed", "expected")}
    match flag["flag"]:
        case "harsh" | "lenient":
            return Message(
                "flag.evidence.severity",
                "Gave {observed:.2f} on average over {reviews:review|reviews}, where the other reviews put "
                "the same works at {expected:.2f}.",
                **fields,
            )
        case "erratic":
            return Message(
                "flag.evidence.erratic",
                "Over {reviews:review|reviews}, scores strayed from the others' by {observed:.2f} points, "
                "severity aside. The usual figure is {expected:.2f}.",
                **fields,
            )
        case "middle":
            return Message(
                "flag.evidence.middle",
                "Kept to the middle of the scale in {observed:.0f} of {reviews:review|reviews}, where others "
                "would in {expected:.1f}.",
                **fields,
            )
        case "same_score":
            return Message(
                "flag.evidence.same_score",
                "Gave the very same marks in {observed:.0f} of {reviews:review|reviews}, where others would "
                "give those in {expected:.1f}.",
                **fields,
            )
        case "halo":
            return Message(
                "flag.evidence.halo",
                "Scored all criteria alike in {observed:.0f} of {reviews:review|reviews}, where others would "
                "in {expected:.1f}.",
                **fields,
            )
        case "drift":
            return Message(
                "flag.evidence.drift",
                "Over {reviews:review|reviews}, scores moved by {observed:+.2f} points from first to last, "
                "against others'.",
                **fields,
            )
    return Message(
        "flag.evidence.displaced",
        "Is anchored at a severity of {expected:.2f}, but {reviews:review|reviews} here put it at "
        "{observed:.2f}.",
        **fields,
    )
