"""What each work's grade would be without one of its reviews, for every review at once.

Refitting the rater model for each review would take hours. This uses its linear form, in which a
review's total is the work's quality, less the rater's severity, plus noise. Belief propagation solves that by
passing each review what all the *other* reviews say of its work and of its rater, which is just what leaving
it out asks for.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray

from panelwise.classroom.sheets import WORK
from panelwise.progress import announce
from panelwise.ratings.prediction import Floats
from panelwise.tables.reading import Facet

Indices = NDArray[np.intp]

_MOST_ROUNDS, _SETTLED = 60, 2e-3
# Undamped messages swing back and forth where every rater rates every work.
_DAMPING = 0.3


@dataclass(frozen=True)
class HeldOut:
    """One entry for each review. Scores are standardised within their task."""

    reviews: pl.DataFrame
    """person, task, rater and total, and the task's `centre` and `unit`."""
    work: Indices
    rater: Indices
    score: Floats
    quality: Floats
    """The work's quality, judged without this review."""
    severity: Floats
    """The rater's severity, judged without this review."""
    variance: Floats
    """The variance of the score about quality less severity."""

    @cached_property
    def others(self) -> Indices:
        """How many other reviews the work has."""
        return np.bincount(self.work)[self.work] - 1

    def in_points(self, standardised: Floats) -> Floats:
        return np.asarray(self.reviews["centre"].to_numpy() + self.reviews["unit"].to_numpy() * standardised)


def hold_out(totals: pl.DataFrame) -> HeldOut:
    """Leave out each row of `review_totals` in turn."""
    reviews = totals.with_columns(
        centre=pl.col("total").mean().over("task"), unit=pl.col("total").std(0).over("task").clip(1e-9)
    )
    score = ((reviews["total"] - reviews["centre"]) / reviews["unit"]).to_numpy()
    work = reviews.select(pl.struct(WORK).rle_id()).to_series().to_numpy().astype(np.intp)
    rater = Facet.of(reviews["rater"]).index.astype(np.intp)
    works, raters, noise = _Side(work, 0.4), _Side(rater, 0.2), 0.4
    for round_ in range(_MOST_ROUNDS):
        announce("Checking each review against the others", round_ / _MOST_ROUNDS)
        before = works.mean
        works.hear(score - raters.mean, raters.variance + noise)
        raters.hear(score - works.mean, works.variance + noise)
        variance = works.variance + raters.variance + noise
        # MacKay's update: the squared errors over the degrees of freedom that they have. EM is far slower.
        surprise = (score - works.mean - raters.mean) / variance
        noise = (np.sum((noise * surprise) ** 2) + 0.4) / (np.sum(noise / variance) + 1)
        if np.sqrt(np.mean((works.mean - before) ** 2)) < _SETTLED and round_ > 5:
            break
    return HeldOut(reviews, work, rater, score, works.mean, -raters.mean, variance)


class _Side:
    """The works' or the raters' effects: for each review, their mean and variance given all other reviews."""

    def __init__(self, index: Indices, spread: float) -> None:
        self._index, self._guess, self._spread = index, spread, spread
        self.mean, self.variance = np.zeros(len(index)), np.full(len(index), spread)

    def hear(self, value: Floats, variance: Floats) -> None:
        """Take in what each review says of its effect, and learn the effects' variance afresh."""
        precision = 1 / variance
        pull = value * precision
        sharpness, total = (
            np.bincount(self._index, precision) + 1 / self._spread,
            np.bincount(self._index, pull),
        )
        self.variance = 1 / (sharpness[self._index] - precision)
        self.mean = _DAMPING * self.mean + (1 - _DAMPING) * (total[self._index] - pull) * self.variance
        # One imagined effect keeps a small class from a variance of 0.
        freedom = np.sum(1 - 1 / (sharpness * self._spread))
        self._spread = (np.sum((total / sharpness) ** 2) + self._guess) / (freedom + 1)
