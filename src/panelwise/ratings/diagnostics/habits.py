"""Tests of a habit: how many of a rater's reviews show it, against how many of the others' like reviews do.

The count of an honest rater is beta-binomial, since honest raters too differ in their habits.
"""

import numpy as np

from panelwise.arrays import Floats, Indices, Mask, commonest, numbered
from panelwise.ratings.declaration import ITEM, RATER, WORK
from panelwise.ratings.diagnostics.consensus import Consensus
from panelwise.ratings.diagnostics.departures import Finding
from panelwise.ratings.levels import Levels
from panelwise.ratings.scales import items_by_scale
from panelwise.tables.ratings import Ratings

# The correlation, among honest raters, between two reviews by one rater in showing a habit.
_LIKENESS = 0.05
_FEWEST_REVIEWS = 3
_BANDS = 5
_PRIOR_REVIEWS = 4
_THROUGHOUT, _MOSTLY, _OFTEN = 0.9, 0.7, 0.6
# How far from the middle, as a share of the scale: its middle third, and its middle half.
_MIDDLES = (0.17, 0.26)
_FLATTEST = 0.15


class Habits:
    """`consensus` is of these ratings' reviews."""

    def __init__(self, consensus: Consensus, ratings: Ratings) -> None:
        self._consensus, self._rater = consensus, consensus.rater
        self._counts = np.bincount(self._rater)
        self._quality = _bands(consensus.quality)
        review, place = Levels.of(ratings, WORK + RATER).index, _places(ratings)
        self._patterns = _patterns(ratings, review)
        self._lowest, self._highest = np.full((2, len(self._rater)), np.nan)
        np.fmin.at(self._lowest, review, place)
        np.fmax.at(self._highest, review, place)
        marks = Levels.of(ratings, (*WORK, *RATER, "criterion")).example
        self._criteria = np.bincount(review[marks[~np.isnan(place[marks])]], minlength=len(self._rater))
        """How many of each review's criteria have scores that vary."""
        self._rubric, spread = self._criteria > 1, self._highest - self._lowest
        self._flat = np.zeros(len(spread), bool)
        if self._rubric.any():
            # On a short scale this means one score for all criteria; on a long one, nearly so.
            limit = min(np.quantile(spread[self._rubric], _FLATTEST), _FLATTEST)
            self._flat = self._rubric & (spread <= limit + 1e-9)

    def same_score(self) -> Finding:
        """Reviews that repeat the rater's most usual one, score for score."""
        pattern, kinds = self._patterns, self._patterns.max() + 1
        usual = commonest(self._rater, pattern)[self._rater]
        shown = pattern == usual
        # The share of the others' reviews, in the same band of quality, that have this rater's usual pattern.
        own_band = self._rater * _BANDS + self._quality
        sizes = np.bincount(pattern * _BANDS + self._quality, minlength=kinds * _BANDS)
        alike = sizes[usual * _BANDS + self._quality] - np.bincount(own_band, shown)[own_band]
        overall = self._overall(np.bincount(pattern)[usual] - np.bincount(self._rater, shown)[self._rater])
        chance = _shrunk(alike, _sizes(self._quality) - _sizes(own_band), overall)
        # Whatever the first review is, it matches itself.
        return self._test(shown, chance, np.ones(len(shown), bool), _THROUGHOUT, free=1)

    def middle(self) -> Finding:
        """Reviews that keep to the middle of the scale on every criterion."""
        distance, like = np.maximum(0.5 - self._lowest, self._highest - 0.5), 2 * self._quality + self._flat
        narrow, wide = (
            self._test(distance <= limit, self._chance(distance <= limit, like), ~np.isnan(distance), _MOSTLY)
            for limit in _MIDDLES
        )
        first = narrow.p <= wide.p
        return Finding(
            np.minimum(len(_MIDDLES) * np.minimum(narrow.p, wide.p), 1),
            narrow.reviews,
            np.where(first, narrow.observed, wide.observed),
            np.where(first, narrow.expected, wide.expected),
        )

    def halo(self) -> Finding:
        """Reviews whose criteria all get the same score, against others of that level and length."""
        like = numbered(self._criteria) * _BANDS + _bands(self._consensus.score)
        return self._test(self._flat, self._chance(self._flat, like), self._rubric, _OFTEN)

    def _chance(self, shown: Mask, like: Indices) -> Floats:
        """For each review, the share of other raters' reviews in its group that show the habit."""
        own = numbered(self._rater * (like.max() + 1) + like)
        alike = np.bincount(like, shown)[like] - np.bincount(own, shown)[own]
        overall = self._overall(shown.sum() - np.bincount(self._rater, shown)[self._rater])
        return _shrunk(alike, _sizes(like) - _sizes(own), overall)

    def _overall(self, others_shown: Floats | Indices) -> Floats:
        return np.asarray((others_shown + 0.5) / (len(self._rater) - self._counts[self._rater] + 1))

    def _test(self, shown: Mask, chance: Floats, counted: Mask, least: float, free: int = 0) -> Finding:
        reviews, observed, expected = (
            np.bincount(self._rater, values * counted) for values in (1.0, shown, chance)
        )
        others = counted.sum() - reviews
        tested = (reviews >= _FEWEST_REVIEWS) & (observed >= least * reviews) & (others > 0)
        p = np.ones(len(reviews))
        p[tested] = beta_binomial_tail(
            observed[tested].astype(np.intp) - free,
            reviews[tested].astype(np.intp) - free,
            expected[tested] / reviews[tested],
            # The others' share is itself uncertain.
            _LIKENESS + (1 - _LIKENESS) / (others[tested] + 2),
        )
        return Finding(p, reviews, observed, expected)


def beta_binomial_tail(count: Indices, trials: Indices, chance: Floats, correlation: Floats) -> Floats:
    """The chance of `count` or more."""
    from scipy.special import betaln

    terms = trials - count + 1
    case = np.repeat(np.arange(len(terms)), terms)
    hits = count[case] + np.arange(len(case)) - (np.cumsum(terms) - terms)[case]
    misses, weight = trials[case] - hits, (1 / correlation - 1)[case]
    a, b = chance[case] * weight, (1 - chance[case]) * weight
    logs = betaln(hits + a, misses + b) - betaln(a, b) - betaln(hits + 1, misses + 1) - np.log1p(trials[case])
    return np.asarray(np.bincount(case, np.exp(logs), len(terms)))


def _patterns(ratings: Ratings, review: Indices) -> Indices:
    """A number for each review, which those with the same score on every criterion share."""
    scores = np.unique(ratings.score)
    mark = numbered(
        ratings.facet("criterion").index * np.intp(len(scores)) + scores.searchsorted(ratings.score)
    )
    if len(review) == review.max() + 1:
        return mark[np.argsort(review, kind="stable")]
    sums = np.zeros(review.max() + 1, np.int64)
    np.add.at(sums, review, np.random.default_rng(0).integers(2**62, size=mark.max() + 1)[mark])
    return np.unique(sums, return_inverse=True)[1]


def _places(ratings: Ratings) -> Floats:
    """Each score's place on its scale, from 0 to 1. It is missing where the scale's scores never vary."""
    items = Levels.of(ratings, ITEM)
    names, (lowest, highest) = items.names(), items.extremes(ratings.score)
    ends = np.full((2, len(items)), np.nan)
    for group in items_by_scale(items):
        given = lowest[group].min(), highest[group].max()
        if given[0] < given[1]:
            ends[:, group] = np.array(ratings.scale(*names[group[0]]) or given)[:, None]
    floor, ceiling = ends[:, items.index]
    return np.asarray((ratings.score - floor) / (ceiling - floor))


def _bands(values: Floats) -> Indices:
    return np.searchsorted(np.quantile(values, np.arange(1, _BANDS) / _BANDS), values)


def _sizes(keys: Indices) -> Indices:
    """How many entries share each entry's key."""
    index = numbered(keys)
    return np.bincount(index)[index]


def _shrunk(hits: Floats | Indices, trials: Indices, overall: Floats) -> Floats:
    return np.asarray((hits + _PRIOR_REVIEWS * overall) / (trials + _PRIOR_REVIEWS))
