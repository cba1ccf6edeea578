"""What a fit expects of each rating, and how far the rating is from that."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from panelwise.arrays import Floats, ratio
from panelwise.messages import Message
from panelwise.progress import announce
from panelwise.ratings.declaration import ITEM, PERSON, RATER, Columns, Effect
from panelwise.ratings.design import Design
from panelwise.ratings.estimates import Estimates
from panelwise.ratings.fit import Fit
from panelwise.ratings.levels import Levels
from panelwise.ratings.prediction import AT_ONCE, Prediction, predict_in_pieces

_TINY = 1e-12
_FEWEST_DRAWS, _MOST_DRAWS, _WORK = 16, 256, 500_000
# Past this many ratings, fewer draws are used, to save time.
_HUGE, _DRAWS_WHEN_HUGE = 500_000, 8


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


@dataclass(frozen=True)
class Squares:
    """Squared residuals over some posterior draws, or at the JMLE, and what to expect of them.

    A posterior mean is drawn towards its own ratings. A draw misses them by as much as the truth does.
    """

    infit: dict[Columns, Floats]
    """For the elements of each facet, the mean over the draws of their squares over their variances."""
    observed: NDArray[np.float32]
    """Each rating's mean over the draws, as is `variance`."""
    variance: NDArray[np.float32]
    standardised: Floats
    """Each rating's mean, over the draws, of its squared residual over its variance."""
    by_score: list[Floats]
    """For each prediction's scale, the sum of `standardised` to expect at each score."""


class Residuals:
    """Arrays have one entry for each rating. Those that are not `used` have no bearing on fit."""

    def __init__(self, estimates: Estimates) -> None:
        self.estimates, self.design = estimates, estimates.design
        self.used: NDArray[np.bool_] = estimates.measurable & (self.design.widths > 0)
        self.moments = Moments.gather(self.design, self.pieces())

    def pieces(self, point: Floats | None = None) -> Iterator[Prediction]:
        """The predictions at the estimates, or at another `point`. To keep them would take much memory."""
        point = self.estimates.point if point is None else point
        return chain.from_iterable(predict_in_pieces(self.design, point))

    @property
    def raw(self) -> Floats:
        return self.design.ratings.score - self.moments.expected

    @property
    def standardised(self) -> Floats:
        return np.asarray(self.raw / np.sqrt(self.moments.variance) * self.used)

    @cached_property
    def squares(self) -> Squares:
        return _squares(self)

    def without_impressions(self) -> Floats | None:
        """The estimates, less each rater's own impression of each work. None where the model has none."""
        impressions = list(filter(is_of_one_review, self.design.model.effects))
        point = self.estimates.point.copy()
        for effect in impressions:
            point[self.design.level_rows(effect)] = 0
        return point if impressions else None

    def visible(self, units: Levels, moments: Moments) -> Floats:
        """The share of each unit's error that stays in its residual. A unit is part of one review.

        The measure of its work or person has followed it by its share of the information, and hides the rest.
        """
        information, measured = self.total(units.index, moments.information), self.design.model.effects[0]
        information /= 1 + self.impression * information
        owner = self.design.levels(measured.facet).index[units.example]
        whole = np.bincount(owner, information) + (1 / self.spread(measured) if self.estimates.fit else _TINY)
        return np.asarray(1 - information / whole[owner])

    @property
    def impression(self) -> float:
        """The variance of what a rater makes of one work as a whole, where the model has that."""
        return sum(map(self.spread, filter(is_of_one_review, self.design.model.effects)))

    def spread(self, effect: Effect) -> float:
        """The variance of a sampled effect's true values."""
        rows, estimates = self.design.level_rows(effect), self.estimates
        return float(estimates.point[rows].var() + np.mean(estimates.error[rows] ** 2) + _TINY)

    def total(self, index: NDArray[np.intp], values: NDArray[np.floating] | float) -> Floats:
        """The sum over each group's used ratings."""
        return np.asarray(np.bincount(index, values * self.used))


def _squares(residuals: Residuals) -> Squares:
    design, fit, given = residuals.design, residuals.estimates.fit, residuals.design.ratings.score
    fewest = _DRAWS_WHEN_HUGE if len(given) > _HUGE else _FEWEST_DRAWS
    count = int(np.clip(_WORK // len(given), fewest, _MOST_DRAWS))
    draws = [residuals.estimates.point] if fit is None else some_draws(fit, count)
    facets = [PERSON, RATER, ITEM, *((column,) for column in (*ITEM, *design.ratings.further))]
    # A column with one element splits nothing, so some facets share their levels' index, and one sum.
    indices = {id(levels.index): levels.index for levels in map(design.levels, facets)}
    infit: dict[int, Any] = dict.fromkeys(indices, 0.0)
    observed, variances = np.zeros(len(given)), np.full(len(given), _TINY)
    means, standardised = np.zeros((2, len(given)), np.float32), np.zeros(len(given))
    scales = [next(pieces).scale for pieces in predict_in_pieces(design, draws[0])]
    by_score = [np.zeros(len(scale.rises()[0]) + 1) for scale in scales]
    for number, draw in enumerate(draws):
        announce(Message("stage.residuals", "Checking the fit"), number / len(draws))
        for pieces, sums in zip(predict_in_pieces(design, draw), by_score, strict=True):
            for piece in pieces:
                scores, chances = piece.distribution()
                expected = chances @ scores
                parts = chances * (scores - expected[:, None]) ** 2
                variance = np.maximum(np.einsum("ij->i", parts), _TINY)
                observed[piece.rows] = (given[piece.rows] - expected) ** 2
                variances[piece.rows] = variance
                sums += (residuals.used[piece.rows] / variance) @ parts / len(draws)
        used = observed * residuals.used, variances * residuals.used
        for key, index in indices.items():
            infit[key] += ratio(*(np.bincount(index, values) for values in used)) / len(draws)
        means[0] += observed
        means[1] += variances
        standardised += used[0] / variances
    by_facet = {facet: infit[id(design.levels(facet).index)] for facet in facets}
    means /= len(draws)
    return Squares(by_facet, means[0], means[1], standardised / len(draws), by_score)


def some_draws(fit: Fit, count: int) -> list[NDArray[np.floating]]:
    """At most this many draws of the parameters, as far apart as they can be."""
    return [lane for vector in fit.posterior.vectors(count) for lane in vector.T][:count]


def in_pieces(predictions: Iterable[Prediction]) -> Iterator[Prediction]:
    """The same predictions, few enough at a time that ratings × categories stays in the cache."""
    for whole in predictions:
        for start in range(0, len(whole.rows), AT_ONCE):
            yield whole.take(slice(start, start + AT_ONCE))


def nearest_category(scores: Floats, given: Floats) -> NDArray[np.intp]:
    """The place of each given score among `scores`, in which a very fine scale has its neighbours merged."""
    return np.searchsorted((scores[1:] + scores[:-1]) / 2, given)


def is_of_one_review(effect: Effect) -> bool:
    """Whether the effect is one rater's impression of one work: noise, to anyone but that pair."""
    return "person" in effect.facet and "rater" in effect.facet
