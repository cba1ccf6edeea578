"""How consistent each review's rater was in their other reviews.

Where raters give few reviews, a consistency learned from all of them lets a wild score discredit itself, and
a work can then gain from a lower score. So a review counts by its rater's record on the other works alone.

The records come from belief propagation in a linear model: a review's level is the work's, plus the rater's
lean, plus noise of one of a few sizes. Every message leaves out the review that it is sent to.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from panelwise.arrays import Floats, Integers, stable_order
from panelwise.ratings.declaration import ITEM, RATER, WORK, Columns
from panelwise.ratings.levels import Levels

# Noise SDs as multiples of the usual one, and the share of raters to expect at each.
_NOISE = np.array([0.65, 1.0, 1.6, 2.8, 5.0])[:, None]
_EXPECTED_SHARES = np.array([0.12, 0.7, 0.11, 0.04, 0.03])[:, None]
# What is expected counts as much as this many raters.
_PRIOR_RATERS = 10
# The SD of a log consistency about the nearest of those sizes.
_BETWEEN_SIZES = 0.13
_ROUNDS = 8
# Of a work's level, where scores have a variance of 1. It is wide, so that a rare work discredits nobody.
_WORK_VARIANCE = 2.0
_LEAST_VARIANCE = 1e-3
_AT_ONCE = 8192


@dataclass(frozen=True)
class TrackRecords:
    """Log consistencies, with the raters' mean at 0."""

    overall: Floats
    """Each rater's, from all of their reviews."""
    sd: Floats
    """The posterior SD of each of those."""
    own: Floats
    """For each rating, what to add to its rater's so as to leave out its own review."""


def track_records(
    levels: Callable[[Columns], Levels], scale: Integers, free: NDArray[np.bool_]
) -> TrackRecords:
    """`scale` numbers each rating's scale. Raters who are not `free` are anchored, and so known already."""
    items, reviews = levels(ITEM), levels(WORK + RATER)
    ratings = items.ratings
    work, rater = (levels(facet).index[reviews.example] for facet in (WORK, RATER))
    centred = ratings.score - items.mean(ratings.score)[items.index]
    spread = np.sqrt(np.bincount(scale, centred**2) / np.maximum(np.bincount(scale), 1))
    level = reviews.mean(centred / (spread[scale] + 1e-9))
    overall, elsewhere = _noise_chances(level / (level.std() + 1e-9), work, rater)
    mean = np.log((overall / _NOISE).sum(axis=0))
    variance = (overall * np.log(_NOISE) ** 2).sum(axis=0) - (overall * np.log(_NOISE)).sum(axis=0) ** 2
    own = (np.log(elsewhere) - mean[rater]) * free[rater]
    return TrackRecords(mean - mean.mean(), np.sqrt(variance + _BETWEEN_SIZES**2) * free, own[reviews.index])


def _noise_chances(level: Floats, work: NDArray[np.intp], rater: NDArray[np.intp]) -> tuple[Floats, Floats]:
    """Each rater's chance of each size of noise, and each review's expected consistency without it."""
    shares, noise, lean_variance = _EXPECTED_SHARES, 0.25, 0.1
    # Single precision halves the time that the arrays of sizes × reviews take.
    squared_sizes = (_NOISE**2).astype(np.float32)
    lean, weight = np.zeros(len(level)), np.full(len(level), 1 / (noise + lean_variance))
    consistency = np.empty(len(level))
    # The reviews of some raters at a time, few enough to stay in the cache.
    order = stable_order(rater)
    level, work, counts = level[order], work[order], np.bincount(rater)
    starts = np.r_[0, np.cumsum(counts)]
    firsts = np.unique(np.r_[rater[order[::_AT_ONCE]], len(counts)])
    blocks = [(slice(first, end), slice(starts[first], starts[end])) for first, end in pairwise(firsts)]
    overall = np.empty((len(_NOISE), len(counts)))

    def by_review(by_rater: Floats, raters: slice) -> Any:
        return by_rater.astype(np.float32).repeat(counts[raters], axis=-1)

    for _ in range(_ROUNDS):
        # What the other raters make of each review's work.
        precision = np.bincount(work, weight)[work] - weight + 1 / _WORK_VARIANCE
        pull = weight * (level - lean)
        gaps = (level - (np.bincount(work, pull)[work] - pull) / precision).astype(np.float32)
        totals, messages = np.zeros(4), []
        for raters, reviews in blocks:
            gap = gaps[reviews]
            inverse = 1 / ((1 / precision[reviews]).astype(np.float32) + noise * squared_sizes)
            parts = np.stack([inverse, gap * inverse, gap**2 * inverse - np.log(inverse)])
            sums = np.add.reduceat(parts, starts[raters] - reviews.start, axis=2, dtype=float)
            chances, leans, doubts = _posterior(shares, lean_variance, *sums)
            overall[:, raters] = chances
            # The sums for the steps of EM: for the usual noise, and for the leans' variance.
            told = by_review(chances, raters) * inverse * squared_sizes
            misses = (gap - by_review(leans, raters)) ** 2 + by_review(doubts, raters)
            learned = (chances * leans**2).sum(), (chances * (1 - doubts / lean_variance)).sum()
            totals += (told * inverse * misses).sum(), told.sum(), *learned
            elsewhere, leans, doubts = _posterior(shares, lean_variance, *(by_review(sums, raters) - parts))
            lean[reviews] = (elsewhere * leans).sum(axis=0)
            consistency[order[reviews]] = (elsewhere / _NOISE).sum(axis=0)
            messages.append((elsewhere, doubts))
        noise = max(noise * float(totals[0] / totals[1]), _LEAST_VARIANCE)
        for (_, reviews), (elsewhere, doubts) in zip(blocks, messages, strict=True):
            weight[reviews] = (elsewhere / (noise * squared_sizes + doubts)).sum(axis=0)
        members = overall.sum(axis=1, keepdims=True) + _PRIOR_RATERS * _EXPECTED_SHARES
        shares, lean_variance = members / members.sum(), max(float(totals[2] / totals[3]), 0.1 * noise)
    return overall, consistency


def _posterior(
    shares: Floats, lean_variance: float, precision: Floats, pull: Floats, misfit: Floats
) -> tuple[Floats, Floats, Floats]:
    """From sums over a rater's reviews: each size of noise's chance, and the lean's mean and variance."""
    doubt = 1 / (precision + 1 / lean_variance)
    evidence = 0.5 * (pull**2 * doubt + np.log(doubt) - misfit)
    chances = shares.astype(evidence.dtype) * np.exp(evidence - evidence.max(axis=0))
    return chances / chances.sum(axis=0), pull * doubt, doubt
