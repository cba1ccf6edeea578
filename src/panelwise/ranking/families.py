"""Raters whose errors go together, as model judges of one family's do, and raters who differ about persons.

Raters also agree when they are simply good. So a group is a family only if it agrees by more than the signal
that it shares with the other raters can explain, allowing for how much of the scale each uses.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import polars as pl

from panelwise.arrays import Floats, Integers, numbered, ratio
from panelwise.messages import Message
from panelwise.ranking.standings import MOST_TRUSTED
from panelwise.tables.pairs import Pairs
from panelwise.tables.reading import Facet

# A rater needs this share of the works to say much about a person's mean.
_REGULAR = 0.2
_FEWEST_WORKS, _MOST_PAIRS, _BLOCKS = 30, 20_000, 20
# The least correlation of a family's errors, and by how many standard errors it must pass half of that.
_LEAST_SHARED, _SURE = 0.4, 3.0
# Outsiders who share less of a group's covariance than this cannot show what it has to itself.
_INFORMATIVE = 0.2
# Copies differ by less than this share of their variance.
_COPY = 0.02
# How many families' worth the other persons count, in judging how far raters differ about one.
_BORROWED = 2


@dataclass(frozen=True)
class Panel:
    """The totals that the regular raters gave."""

    raters: Integers
    """Their places among all raters."""
    totals: Floats
    """Works × those raters. NaN where there is none."""

    @classmethod
    def of(cls, work: Integers, rater: Integers, total: Floats, works: int) -> "Panel":
        counts = np.bincount(rater)
        busiest = np.argsort(-counts, kind="stable")[:MOST_TRUSTED]
        regular = np.sort(busiest[(counts[busiest] >= _REGULAR * works) & (len(counts) > 1)])
        totals = np.empty((works, len(regular)))
        for column, one in enumerate(regular):
            own = rater == one
            totals[:, column] = ratio(*(np.bincount(work[own], part, works) for part in (total[own], None)))
        return cls(regular, totals)


def rater_families(totals: pl.DataFrame) -> list[list[str]]:
    """The groups that count as one rater each. `totals` has each review's person, task, rater and total."""
    persons, tasks, raters = (Facet.of(totals[name]) for name in ("person", "task", "rater"))
    work = numbered(persons.index.astype(np.intp) * len(tasks) + tasks.index)
    panel = Panel.of(work, raters.index, totals["total"].to_numpy(), int(work.max()) + 1)
    if len(panel.raters) < 2 or len(panel.totals) < _FEWEST_WORKS:
        return []
    person, task = np.zeros((2, len(panel.totals)), np.intp)
    person[work], task[work] = persons.index, tasks.index
    found = _families(panel.totals, person, task)
    return [[raters.names[one] for one in panel.raters[family]] for family in found]


def copies_among(pairs: Pairs) -> list[list[str]]:
    """The raters who make the very same choices. A choice is too coarse to show any looser family."""
    chosen = pairs.task.index % (len(pairs) // _MOST_PAIRS + 1) == 0
    if len(pairs.task) < 2 or len(pairs.rater) < 2:
        return []
    work = numbered(_meetings(pairs)[chosen])
    panel = Panel.of(work, pairs.rater.index[chosen], pairs.outcome[chosen] * 1.0, int(work.max()) + 1)
    return [[pairs.rater.names[one] for one in panel.raters[group]] for group in _copies(panel.totals)]


def pair_shares(pairs: Pairs, families: Sequence[list[str]]) -> Floats:
    """What each comparison counts for, where a family's choices between the same two works share one."""
    family = np.array([_place(name, families) for name in pairs.rater.names])[pairs.rater.index]
    together = numbered(_meetings(pairs) * (len(families) + 1) + family + 1)
    return np.where(family < 0, 1, 1 / np.bincount(together)[together])


def described(families: Sequence[list[str]]) -> tuple[Message, ...]:
    return tuple(
        Message(
            "rank.family",
            "The raters {names:list} make the same errors, so together they count as one.",
            names=names,
        )
        for names in families
    )


def leaning_variance(departures: Floats, person: Integers, levels: Floats) -> Floats:
    """The variance of each person's score for its resting on these few raters, who differ about persons.

    `departures` is works × families of a total less the work's grade, and `levels` are the persons' scores.
    A family's severity and its use of the scale are no disagreement, and nor is what chance explains.
    """
    persons, count = len(levels), departures.shape[1]
    if count < 2 or persons < 3:
        return np.zeros(persons)
    seen = ~np.isnan(departures)
    sizes = _sums(person, seen * 1.0)
    means = ratio(_sums(person, np.nan_to_num(departures)), sizes)
    within = np.nan_to_num(departures - means[person])
    within = (within - ratio(within.sum(axis=1), seen.sum(axis=1))[:, None]) * seen
    known = sizes > 1
    chance = np.nan_to_num(ratio(_sums(person, np.nan_to_num(within) ** 2), sizes * (sizes - 1)))
    leanings, line = np.zeros_like(means), np.column_stack([np.ones(persons), levels])
    for column, rows in enumerate(known.T):
        fitted = line[rows] @ np.linalg.lstsq(line[rows], means[rows, column])[0]
        leanings[rows, column] = (means[rows, column] - fitted) * np.sqrt(persons / (persons - 2))
    voices = np.maximum(known.sum(axis=1), 1)
    squares = (((leanings - (leanings.sum(axis=1) / voices)[:, None]) * known) ** 2).sum(axis=1)
    free = voices - 1
    # Only what passes chance by a standard error counts, so that raters who agree widen nothing.
    excess = squares.sum() - chance.sum() * (1 + np.sqrt(2 / ((persons - 2) * (count - 1))))
    if excess <= 0 or not free.any():
        return np.zeros(persons)
    spread = (squares + _BORROWED * squares.sum() / free.sum()) / (free + _BORROWED)
    return np.asarray(excess / squares.sum() * spread / voices)


def by_family(values: Floats, raters: list[str], families: Sequence[list[str]]) -> Floats:
    """Works × raters as works × families, where a rater with no family is one. Each column has mean 0."""
    places = [_place(name, families) for name in raters]
    unit = np.unique(
        [place if place >= 0 else -1 - at for at, place in enumerate(places)], return_inverse=True
    )[1]
    members = np.eye(unit.max(initial=-1) + 1)[unit]
    return ratio(np.nan_to_num(_centred(values)) @ members, ~np.isnan(values) @ members)


def _families(totals: Floats, person: Integers, task: Integers) -> list[Integers]:
    count, whole = totals.shape[1], _centred(totals)
    # What raters think of a person as a whole may be a bias of one of them, and so makes no family.
    within = _centred(totals, person) if task.any() else whole
    level = np.nan_to_num(ratio(np.nansum(whole, axis=1), (~np.isnan(whole)).sum(axis=1)))
    expected = _others_mean(level, person) + _others_mean(level, task) * task.any()
    block = task if task.max() >= _BLOCKS else np.arange(len(task))
    covariances = _jackknifed(np.column_stack([within, whole, expected]), block % _BLOCKS)
    own = covariances[0, :count, :count]
    sds = np.sqrt(own.diagonal())
    correlations = np.nan_to_num(ratio(own, np.outer(sds, sds)))
    # Join the two closest groups each time. A family that holds a smaller one takes its place.
    found: list[Integers] = []
    groups = [[one] for one in range(count)]
    while len(groups) > 2:
        left, right = max(combinations(groups, 2), key=lambda pair: correlations[np.ix_(*pair)].mean())
        groups = [*(group for group in groups if group not in (left, right)), left + right]
        if _share_errors(covariances, left, right):
            found = [*(family for family in found if family[0] not in groups[-1]), np.sort(groups[-1])]
    taken = {one for members in found for one in members}
    return sorted([*found, *(group for group in _copies(totals) if taken.isdisjoint(group))], key=min)


def _share_errors(covariances: Floats, left: list[int], right: list[int]) -> bool:
    """Whether two sets of raters have enough of their errors in common, given `_jackknifed` covariances."""
    count, members = covariances.shape[1] // 2, np.r_[left, right]
    others = np.setdiff1d(np.arange(count), members)
    variance = covariances[:, members, members].mean(axis=1)
    common = covariances[:, left][:, :, right].mean(axis=(1, 2))
    across = covariances[:, members][:, :, others].mean(axis=1)
    # An outsider may share less only because they follow quality less. A third view of each work shows how
    # much less: that of the other outsiders, and of the same person's and the same task's other works.
    third = np.zeros((len(others), 2 * count + 1))
    third[:, count + others], third[:, -1] = (1 - np.eye(len(others))) / max(len(others) - 1, 1), 1
    ours = (covariances[:, count + members].mean(axis=1) @ third.T).sum(axis=1)
    theirs = np.einsum("tij,ij->t", covariances[:, count + others], third)
    best = across[:, across[0].argmax()]
    if not (min(ours[0], theirs[0]) > 0 and best[0] > _INFORMATIVE * common[0]):
        return False
    # There are two estimates of the signal in the common part. Each is a ratio, and is tested multiplied
    # out (Fieller's way), since weak outsiders leave its denominator too unsure for a standard error.
    for top, bottom in (best, 1), (across.mean(axis=1) * ours, theirs):
        shared, error = common * bottom - top, variance * bottom - top
        margin, *rest = shared - _LEAST_SHARED / 2 * error
        sure = margin > _SURE * np.std(rest) * np.sqrt(_BLOCKS - 1)
        if not (sure and shared[0] >= _LEAST_SHARED * error[0] > 0):
            return False
    return True


def _copies(totals: Floats) -> list[Integers]:
    left, groups = np.arange(totals.shape[1]), []
    while len(left) > 1:
        gaps = totals[:, left] - totals[:, left[:1]]
        shared = (~np.isnan(gaps)).sum(axis=0)
        same = ratio(np.nansum(_centred(gaps) ** 2, axis=0), shared) < _COPY * np.nanvar(totals[:, left[0]])
        same = np.r_[True, (same & (shared >= _FEWEST_WORKS))[1:]]
        groups += [left[same]] * int(same.sum() > 1)
        left = left[~same]
    return groups


def _jackknifed(columns: Floats, block: Integers) -> Floats:
    """The centred columns' covariances over the rows that have both, and then without each block of rows."""
    sums, counts = (
        np.array([part[block == one].T @ part[block == one] for one in range(_BLOCKS)])
        for part in (np.nan_to_num(columns), ~np.isnan(columns) * 1.0)
    )
    sums, counts = (part.sum(axis=0) - np.r_[0 * part[:1], part] for part in (sums, counts))
    return np.where(counts[0] >= _FEWEST_WORKS, ratio(sums, counts), np.nan)


def _others_mean(values: Floats, group: Integers) -> Floats:
    return np.nan_to_num(ratio(np.bincount(group, values)[group] - values, np.bincount(group)[group] - 1))


def _centred(values: Floats, group: Integers | None = None) -> Floats:
    group = np.zeros(len(values), np.intp) if group is None else group
    return values - ratio(_sums(group, np.nan_to_num(values)), _sums(group, ~np.isnan(values) * 1.0))[group]


def _sums(group: Integers, values: Floats) -> Floats:
    sums = np.zeros((group.max() + 1, values.shape[1]))
    np.add.at(sums, group, values)
    return sums


def _meetings(pairs: Pairs) -> Integers:
    persons = len(pairs.persons)
    return np.asarray((pairs.task.index.astype(np.int64) * persons + pairs.left) * persons + pairs.right)


def _place(rater: str, families: Sequence[list[str]]) -> int:
    return next((place for place, names in enumerate(families) if rater in names), -1)
