"""What comparing each review with the others shows: flags, marks for reviewing, and works to mark."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from panelwise.arrays import ratio
from panelwise.classroom import reviewing
from panelwise.classroom.favours import Favours, find_favours
from panelwise.classroom.final import FinalGrades
from panelwise.classroom.inputs import Classroom
from panelwise.classroom.points import review_totals
from panelwise.classroom.regrade import regrade_list
from panelwise.classroom.sheets import REVIEW, WORK
from panelwise.classroom.worth import INSEPARABLE, top_share, worth_adjusting
from panelwise.ratings.diagnostics.consensus import Consensus, fit_consensus
from panelwise.ratings.diagnostics.flags import rater_flags
from panelwise.ratings.estimates import Estimates
from panelwise.ratings.grades import reliability
from panelwise.ratings.linking.displacement import displacement
from panelwise.tables.ratings import Ratings


@dataclass(frozen=True, eq=False)
class ReviewChecks:
    adjusting: dict[str, Any]
    """Whether adjusting is worth it here: see `worth_adjusting`."""
    regrade: pl.DataFrame
    """The works where a staff mark does most good, best first."""
    reviewing: pl.DataFrame
    """Each rater's completion and, apart from that, the quality of their reviews."""
    reviews: pl.DataFrame
    """Each review beside the grade that leaves it out."""
    favours: pl.DataFrame
    """Students who may have favoured each other. For the teacher only: it changes no mark."""
    cliques: list[list[str]]
    """The members of each group of three or more in `favours`."""
    flags: pl.DataFrame
    """The raters to look at, each with the evidence."""
    totals: pl.DataFrame
    """The weighted total of each review that was fitted."""
    displacement: pl.DataFrame | None
    """How far each anchored element is from where these ratings would put it."""


@dataclass(frozen=True, eq=False)
class ComparedReviews:
    given: Consensus
    """Of all the reviews, so that an appeal moves nobody's mark for reviewing."""
    fitted: Consensus
    """Of those that no appeal left out."""
    favours: Favours


def compare_reviews(room: Classroom) -> ComparedReviews:
    members = room.members
    consensus = _consensus(members.ratings, room)
    fitted = consensus if room.ratings is members.ratings else _consensus(room.ratings, room)
    favours = Favours.none()
    if members.peers and not members.in_teams:
        favours = find_favours(fitted, room.ratings.direction)
    return ComparedReviews(consensus, fitted, favours)


def check_reviews(
    estimates: Estimates, room: Classroom, compared: ComparedReviews, final: FinalGrades
) -> ReviewChecks:
    members, consensus, fitted, favours = room.members, compared.given, compared.fitted, compared.favours
    # JMLE does not shrink, so its reliability is no evidence of signal.
    signal = reliability(final.peer_grades) if estimates.fit else 0.0
    adjusting = worth_adjusting(fitted, top_share(room.ratings, room.items), signal)
    # The test mimics auto, which grades each work on its own and counts a review as one piece of evidence.
    other = estimates.design.model.name != "auto" or estimates.pools_tasks or fitted.by_author
    adjusting["of_other_grades"] = other and adjusting["verdict"] in ("helps", "same", "hurts")

    done = reviewing.completion(consensus.reviews.select(REVIEW), members, room.plan, room.options.reviews)
    quality = reviewing.quality(consensus, has_signal=adjusting["verdict"] not in (*INSEPARABLE, "untested"))
    moved = displacement(estimates)
    return ReviewChecks(
        adjusting,
        _regrade(final.students, fitted, favours.works.select(WORK), room),
        done.join(quality, "rater", "left", maintain_order="left"),
        reviewing.review_table(consensus),
        favours.pairs,
        favours.groups,
        rater_flags(members.ratings, consensus, moved),
        fitted.reviews.select(*REVIEW, "total"),
        moved,
    )


def _consensus(ratings: Ratings, room: Classroom) -> Consensus:
    totals = review_totals(ratings, room.weights)
    return fit_consensus(totals, peers=room.members.peers, direction=ratings.direction)


def _regrade(
    students: pl.DataFrame, consensus: Consensus, favoured: pl.DataFrame, room: Classroom
) -> pl.DataFrame:
    # A team's work is open to marking as long as any member's grade is.
    needed = "author", "task", "grade", "low", "high", "grade_sd", "reviews", "status", "subset"
    works = students.select(*needed, settled=pl.col("status").is_in(["staff", "override"]))
    works = works.sort("settled", maintain_order=True).unique(
        ["author", "task"], keep="first", maintain_order=True
    )
    works = works.rename({"author": "person"}).join(_spreads(consensus), WORK, "left", maintain_order="left")
    works = works.join(room.ranges, "task", "left", maintain_order="left")
    return regrade_list(works, room.options.time_for, room.options.pass_mark, favoured)


def _spreads(consensus: Consensus) -> pl.DataFrame:
    """The SD and range of each work's reviews, which stand together."""
    total, counts = consensus.reviews["total"].to_numpy(), np.bincount(consensus.work)
    starts = np.cumsum(counts) - counts
    gaps = total - (np.add.reduceat(total, starts) / counts)[consensus.work]
    sd = np.sqrt(ratio(np.add.reduceat(gaps**2, starts), counts - 1))
    return consensus.reviews[WORK][starts].with_columns(
        review_sd=pl.Series(sd, nan_to_null=True).round(9),
        review_range=np.maximum.reduceat(total, starts) - np.minimum.reduceat(total, starts),
    )
