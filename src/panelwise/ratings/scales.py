"""Which items share a rating scale, and where each scale's thresholds lie."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from panelwise.errors import InputError
from panelwise.ratings.declaration import ITEM, Model
from panelwise.ratings.levels import Levels

MAX_CATEGORIES = 50
_LONGEST_PLAIN_SCALE = 11
_FEW_KNOTS, _MORE_KNOTS = 5, 7
# In knots. A narrower interval would lose its probability to rounding.
_NARROWEST = 0.004
_MERGED_CUTS = 16
_SMALLEST_PILE = 5


@dataclass(frozen=True, eq=False)
class Scale:
    """The scores that some items use. Only scores that occur are categories, so no threshold is a phantom."""

    items: tuple[tuple[str, ...], ...]
    """Each item's task and criterion."""
    scores: NDArray[np.float64]
    cuts: NDArray[np.float64]
    """Where the boundary after each score lies among the step parameters: 1.5 is midway between two."""

    @classmethod
    def plain(cls, items: tuple[tuple[str, ...], ...], scores: NDArray[np.float64]) -> "Scale":
        """One step parameter for each boundary."""
        return cls(items, scores, np.arange(len(scores) - 1.0))

    @property
    def width(self) -> int:
        """The number of step parameters."""
        return round(self.cuts[-1]) + 1 if len(self.cuts) else 0

    @property
    def smooth(self) -> bool:
        return self.width < len(self.cuts)

    def intervals(self) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """Each category's boundaries, infinite beyond the floor and the ceiling."""
        lower, upper = np.r_[-np.inf, self.cuts], np.r_[self.cuts, np.inf]
        narrow = upper - lower < _NARROWEST
        lower[narrow] = np.clip(
            (lower[narrow] + upper[narrow] - _NARROWEST) / 2, 0, self.width - 1 - _NARROWEST
        )
        upper[narrow] = lower[narrow] + _NARROWEST
        return lower, upper

    def rises(self) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """Boundaries, and the points gained on passing each. A smooth scale's close ones are merged."""
        gains = np.diff(self.scores)
        if not self.smooth or len(gains) <= _MERGED_CUTS:
            return self.cuts, gains
        bins = np.unique((self.cuts / self.cuts[-1] * (_MERGED_CUTS - 1)).round(), return_inverse=True)[1]
        merged = np.bincount(bins, gains).astype(float)
        return np.bincount(bins, gains * self.cuts) / merged, merged


def find_scales(model: Model, items: Levels) -> list[Scale]:
    """One scale for each criterion where items have their own steps, and otherwise one for all."""
    ratings, keys = items.ratings, items.names()
    groups = [list(range(len(items)))]
    if model.steps.facet == ITEM:
        groups = items_by_scale(items, piles=model.smooth_scales)
    scales = []
    for group in groups:
        scores, counts = np.unique(ratings.score[np.isin(items.index, group)], return_counts=True)
        scale = Scale.plain(tuple(keys[item] for item in group), scores)
        if model.smooth_scales and _is_long_or_uneven(scores):
            scale = Scale(scale.items, scores, _smooth_cuts(counts))
        elif len(scores) > MAX_CATEGORIES:
            raise InputError(
                f"{ratings.reading.name} has {len(scores)} distinct scores, and {model.name} takes at most "
                f"{MAX_CATEGORIES}. Use --model auto, which takes long and fractional scales."
            )
        scales.append(scale)
    return scales


def observed_scales(model: Model, items: Levels) -> list[Scale]:
    """For JMLE. As in FACETS, an item with its own steps has only the categories that it was given."""
    shared = find_scales(model, items)
    if model.steps.facet != ITEM:
        return shared
    scores = np.split(items.ratings.score[np.argsort(items.index)], np.cumsum(items.counts())[:-1])
    return [Scale.plain((item,), np.unique(own)) for item, own in zip(items.names(), scores, strict=True)]


def _is_long_or_uneven(scores: NDArray[np.float64]) -> bool:
    return len(scores) > _LONGEST_PLAIN_SCALE or (len(scores) > _FEW_KNOTS + 1 and bool((scores % 1).any()))


def _smooth_cuts(counts: NDArray[np.intp]) -> NDArray[np.float64]:
    """Space the boundaries by how often each score is given, so that favourite round numbers do no harm."""
    from scipy.special import ndtri

    spacing = ndtri(np.cumsum(counts)[:-1] / counts.sum())
    knots = _MORE_KNOTS if len(counts) > 20 else _FEW_KNOTS
    return np.asarray((spacing - spacing[0]) / (spacing[-1] - spacing[0]) * (knots - 1))


def far_above(top: Any, other: Any) -> Any:
    """Whether one top score is so far above another that they cannot be of one scale."""
    return top >= np.maximum(1.5 * other, other + 3)


def items_by_scale(items: Levels, *, piles: bool = True) -> list[list[int]]:
    """A criterion's tasks share a scale unless one is stated to differ, or its top score is far higher.

    With `piles`, a top score at which a task's scores pile up is its ceiling, however near the next top is.
    """
    ratings = items.ratings
    highest = items.extremes(ratings.score)[1]
    piled = _piled_at_top(items, highest) & piles
    alike = defaultdict(list)
    for item, (task, criterion) in enumerate(items.names()):
        alike[criterion, ratings.scale(task, criterion)].append(item)
    groups = []
    for (_, stated), members in alike.items():
        ordered = np.array(members)[np.argsort(highest[members], kind="stable")]
        tops = highest[ordered]
        ceilings = np.isin(tops[:-1], tops[piled[ordered]]) & (tops[1:] > tops[:-1])
        jumps = np.flatnonzero((far_above(tops[1:], tops[:-1]) | ceilings) & (not stated)) + 1
        groups += [sorted(part.tolist()) for part in np.split(ordered, jumps)]
    return groups


def _piled_at_top(items: Levels, highest: NDArray[np.float64]) -> NDArray[np.bool_]:
    """Whether each item's top score is at least half as common as the next, where a tail would thin out."""
    score = items.ratings.score
    at_top = score == highest[items.index]
    second = items.extremes(np.where(at_top, -np.inf, score))[1]
    top, below = (np.bincount(items.index, rows) for rows in (at_top, score == second[items.index]))
    return np.asarray(top >= np.maximum(_SMALLEST_PILE, below / 2))
