"""What the point estimate expects of each rating, and how far the rating is from that."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from panelwise.ratings.declaration import Effect
from panelwise.ratings.design import Design
from panelwise.ratings.estimates import Estimates
from panelwise.ratings.prediction import Floats, Prediction, predict

Numbers = Floats | NDArray[np.intp]

_AT_ONCE = 16_384
_TINY = 1e-12
_LEVERAGE_VECTORS = 32
_LEVERAGE_WORK = 4_000_000
# Leverage is a linear approximation, which overshoots where one rating is all that is known of a work.
_MOST_LEVERAGE = 0.8


@dataclass(frozen=True)
class Moments:
    """One entry for each rating. `gradient` and `information` are with respect to its location."""

    expected: Floats
    variance: Floats
    fourth: Floats
    gradient: Floats
    information: Floats

    @classmethod
    def of(cls, prediction: Prediction) -> "Moments":
        scores, chances = prediction.distribution()
        expected = chances @ scores
        squares = (scores - expected[:, None]) ** 2
        variance = np.einsum("ij,ij->i", chances, squares)
        # Each category's derivative of its log chance, per unit of slope.
        if prediction.link == "adjacent":
            pulls = np.arange(len(scores)) - (chances @ np.arange(len(scores)))[:, None]
        else:
            pulls = 2 * np.cumsum(chances, axis=1) - chances - 1
        weighted = chances * pulls
        return cls(
            expected,
            np.maximum(variance, _TINY),
            np.einsum("ij,ij,ij->i", chances, squares, squares),
            np.maximum(prediction.slope * (weighted @ scores), _TINY),
            np.maximum(prediction.slope**2 * np.einsum("ij,ij->i", weighted, pulls), _TINY),
        )

    @classmethod
    def gather(cls, design: Design, predictions: Iterable[Prediction]) -> "Moments":
        """In the order of the ratings. A score that never varies is expected to be what it is."""
        score = design.ratings.score
        whole = cls(score.copy(), *np.full((4, len(score)), _TINY))
        for piece in in_pieces(predictions):
            for name, values in vars(cls.of(piece)).items():
                getattr(whole, name)[piece.rows] = values
        return whole


class Residuals:
    """Arrays have one entry for each rating. Those that are not `used` have no bearing on fit."""

    def __init__(self, estimates: Estimates) -> None:
        self.estimates, self.design = estimates, estimates.design
        self.used: NDArray[np.bool_] = estimates.measurable & (self.design.widths > 0)
        self.predictions = list(predict(self.design, estimates.point))
        self.moments = Moments.gather(self.design, self.predictions)
        self.raw = self.design.ratings.score - self.moments.expected

    @cached_property
    def corrected(self) -> Floats:
        """Residuals, widened by as much as a posterior mean is drawn towards its own ratings."""
        return np.asarray(self.raw / np.sqrt(1 - self._leverage()))

    @cached_property
    def standardised(self) -> Floats:
        return np.asarray(self.corrected / np.sqrt(self.moments.variance) * self.used)

    def total(self, index: NDArray[np.intp], values: Floats | float) -> Floats:
        """The sum over each group's used ratings."""
        return np.asarray(np.bincount(index, values * self.used))

    def _leverage(self) -> Floats | float:
        """The posterior variance of each expected score, over the score's variance. It is 0 for JMLE."""
        design, fit = self.design, self.estimates.fit
        if fit is None:
            return 0.0
        measured, *others = map(design.rating_rows, design.model.of_kind("location"))
        if not design.model.steps.centred:
            others.append(design.rating_rows(design.model.steps) + design.widths // 2)
        count = int(np.clip(_LEVERAGE_WORK // len(measured), 4, _LEVERAGE_VECTORS))
        centre = self.estimates.point.astype(np.float32)[:, None]
        squares, draws = np.zeros(len(measured)), 0
        for vector in fit.posterior.vectors(16 * count):
            moved = vector[: len(centre)] - centre
            for start in range(0, len(measured), _AT_ONCE):
                some = slice(start, start + _AT_ONCE)
                gap = moved.take(measured[some], axis=0)
                for rows in others:
                    gap -= moved.take(rows[some], axis=0)
                squares[some] += np.einsum("ij,ij->i", gap, gap)
            draws += vector.shape[1]
        return np.minimum(self.moments.gradient**2 * squares / draws / self.moments.variance, _MOST_LEVERAGE)


def in_pieces(predictions: Iterable[Prediction]) -> Iterator[Prediction]:
    """The same predictions, few enough at a time that ratings × categories stays in the cache."""
    for whole in predictions:
        for start in range(0, len(whole.rows), _AT_ONCE):
            some = slice(start, start + _AT_ONCE)
            yield replace(
                whole,
                rows=whole.rows[some],
                location=whole.location[some],
                slope=whole.slope[some],
                steps=whole.steps[some],
            )


def nearest_category(scores: Floats, given: Floats) -> NDArray[np.intp]:
    """The place of each given score among `scores`, in which a very fine scale has its neighbours merged."""
    return np.searchsorted((scores[1:] + scores[:-1]) / 2, given)


def is_of_one_review(effect: Effect) -> bool:
    """Whether the effect is one rater's impression of one work: noise, to anyone but that pair."""
    return "person" in effect.facet and "rater" in effect.facet


def ratio(top: Numbers, bottom: Numbers) -> Floats:
    """The quotient, which is missing where there is nothing to divide by."""
    return np.asarray(top / np.where(bottom > 0, bottom, np.nan))
