"""Find the joint maximum likelihood estimates of a design, and place the elements that have none."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from panelwise.arrays import Floats, Mask
from panelwise.errors import InputError
from panelwise.messages import Message
from panelwise.ratings.design import Design
from panelwise.ratings.jmle.constraints import constraints_of
from panelwise.ratings.jmle.equations import Equations, last_step, maximise, runaways
from panelwise.ratings.totals import ADJUSTMENT, matching_shifts
from panelwise.tables.formats.facets.specification import Specification

# A measure with no finite estimate grows a logit an iteration, so a fit that has one takes at least so many.
_SLOW = 6
MINIMUM, MAXIMUM, UNMEASURABLE = 1, 2, 3
LABELS = np.array(["", "minimum", "maximum", "unmeasurable"])
_EMPTY_SHARE = 1e-5


@dataclass(frozen=True)
class Extremes:
    kind: NDArray[np.intp]
    """Each row's place in `LABELS`. An unmeasurable element shares all its ratings with extreme ones."""
    rounds: list[tuple[Mask, Mask]]
    """The rows found in each round, and the ratings that were still in."""
    measurable: Mask


@dataclass(frozen=True)
class Solution:
    values: Floats
    errors: Floats
    extremes: Extremes
    iterations: int
    converged: bool
    runaway: Mask
    """The ratings between groups whose distance has no finite estimate."""
    empty: Mask
    """The rows of the thresholds that lead to a score that nobody gave."""


def solve(design: Design) -> Solution:
    constraints = constraints_of(design)
    free, given = constraints.free, design.ratings.specification or Specification()
    extremes = _find_extremes(design, free)
    if not extremes.measurable.any() and not design.anchors:
        raise InputError(
            Message(
                "jmle.all_extreme",
                "In {file} every rating involves a person, rater or task with only the lowest or only the "
                "highest scores, so JMLE can measure nothing. Leave out {--estimator:jmle}.",
                file=design.ratings.reading.name,
            )
        )
    equations, empty = Equations.of(design, extremes.measurable), np.zeros_like(free)
    if free[equations.step_rows[equations.has_step]].any():
        _soften_empty_ends(equations)
        if given.kept or given.thresholds:
            empty = _keep_empty_categories(equations) & free
    held = ~free | (constraints.group >= 0)
    merged, place = equations.merged(held)
    kept = np.unique(place, return_index=True)[1]
    freedom = constraints.freedom(kept, extremes.kind > 0)
    found, iterations, converged = maximise(merged, constraints.start[kept], freedom)
    runaway = np.zeros_like(extremes.measurable)
    if iterations >= _SLOW:
        runaway[extremes.measurable] = runaways(equations, last_step(merged, found, freedom)[place])
    values = found[place]
    floating = [bool(set(effect.facet) & set(given.floating)) for effect in design.model.of_kind("location")]
    _centre(equations, values, held, floating)
    information = equations.information(equations.moments(values))
    _place_extremes(design, extremes, values, information)
    errors = np.where(information > 0, information, np.nan) ** -0.5
    return Solution(values, errors, extremes, iterations, converged and not runaway.any(), runaway, empty)


def _centre(equations: Equations, values: Floats, held: Mask, floating: list[bool]) -> None:
    """Every unanchored facet but one has mean 0, within each subset that the ratings leave open.

    The one is the first that is `floating`, or else simply the first.
    """
    rows, signs, size = equations.rows, equations.signs, equations.size
    order = sorted(range(len(rows)), key=lambda effect: (held[rows[effect]].any(), not floating[effect]))
    for moved, centred in reversed(list(combinations(order, 2))):
        own, others = (np.flatnonzero(np.bincount(rows[effect])) for effect in (centred, moved))
        subset = _subsets(rows[moved], rows[centred], size)
        mean = np.bincount(subset[own], values[own], size) / np.maximum(
            np.bincount(subset[own], None, size), 1
        )
        mean[subset[held]] = 0
        values[own] -= mean[subset[own]]
        values[others] += mean[subset[others]] * signs[moved] * signs[centred]


def _subsets(one: NDArray[np.intp], other: NDArray[np.intp], size: int) -> NDArray[np.intp]:
    """Each row's subset, where each rating joins `one` row to an `other`."""
    met = np.bincount(one[other == other[0]], minlength=size) > 0 if len(one) else np.ones(size, bool)
    if met[one].all():
        # One element meets the whole of the other facet, as a task usually does.
        subset = np.arange(size)
        subset[one] = subset[other] = other[:1]
        return subset
    links = sparse.coo_array((np.ones(len(one)), (one, other)), (size, size))
    return np.asarray(connected_components(links, directed=False)[1])


def _find_extremes(design: Design, free: Mask) -> Extremes:
    """Setting an extreme element's ratings aside can leave another element extreme, so this takes rounds."""
    rows = np.stack([design.rating_rows(effect) for effect in design.model.of_kind("location")])
    kind, rounds, left = np.zeros(len(free), np.intp), [], design.widths > 0

    def among(ratings: Mask) -> Mask:
        return np.bincount(rows.compress(ratings, 1).ravel(), minlength=len(free)) > 0

    while True:
        rises, falls = among(left & (design.category > 0)), among(left & (design.category < design.widths))
        found = free & (rises != falls)
        if not found.any():
            break
        kind[found] = np.where(rises[found], MAXIMUM, MINIMUM)
        rounds.append((found, left))
        left = left & ~found[rows].any(axis=0)
    kind[free & among(np.ones_like(left)) & ~among(left) & (kind == 0)] = UNMEASURABLE
    return Extremes(kind, rounds, left)


def _soften_empty_ends(equations: Equations) -> None:
    """Where only extreme elements had a scale's lowest or highest score, credit it with 0.3 of a rating."""
    rows, passed, size = equations.step_rows, equations.passed, equations.size
    weight = equations.has_step * equations.weight
    yes, whole = (np.bincount(rows.ravel(), part.ravel(), size)[rows] for part in (weight * passed, weight))
    share = ADJUSTMENT / np.maximum(whole, 1) * equations.has_step
    passed += np.where(yes == 0, share, np.where(yes == whole, -share, 0))


def _keep_empty_categories(equations: Equations) -> Mask:
    """Credit a middle score that nobody gave with a tiny share of each rating, for finite thresholds.

    Returns the rows of the thresholds that lead to such scores.
    """
    rows, passed = equations.step_rows, equations.passed
    passes = np.bincount(rows.ravel(), (passed * equations.has_step).ravel(), equations.size)[rows]
    empty = np.zeros_like(equations.has_step)
    empty[:-1] = equations.has_step[1:] & np.isclose(passes[:-1], passes[1:], rtol=0, atol=1e-9)
    passed += _EMPTY_SHARE * (np.cumsum(empty[::-1], axis=0)[::-1] - empty.sum(axis=0) * passed)
    return np.asarray(np.bincount(rows[empty], minlength=equations.size) > 0)


def _place_extremes(design: Design, extremes: Extremes, values: Floats, information: Floats) -> None:
    """Give each element that was set aside the measure of its adjusted total, with the others held."""
    effects, waiting = design.model.of_kind("location"), extremes.kind > 0
    rows = np.stack([design.rating_rows(effect) for effect in effects])
    rounds = [*reversed(extremes.rounds), (extremes.kind == UNMEASURABLE, design.widths > 0)]
    for found, left in rounds:
        alone = waiting[rows].sum(axis=0) == 1
        # Raters come before persons, so that a top score from a rater who gives nothing else counts for less.
        for effect in reversed(range(len(effects))):
            own = left & found[rows[effect]]
            # As in FACETS, a rating with two extreme elements is left out, unless there is no other.
            has_alone = np.bincount(rows[effect, own & alone], minlength=len(values)) > 0
            if (chosen := own & (alone | ~has_alone[rows[effect]])).any():
                _match_totals(Equations.of(design, chosen), effect, values, information)
        waiting &= ~found


def _match_totals(equations: Equations, effect: int, values: Floats, information: Floats) -> None:
    rows, element = np.unique(equations.rows[effect], return_inverse=True)
    values[rows] = 0

    def total(each: Floats) -> Floats:
        return np.asarray(np.bincount(element, each * equations.weight), float)

    def expect(shift: Floats) -> tuple[Floats, Floats]:
        moments = equations.moments(values, shift[element])
        return total(moments.expected), total(moments.variance)

    margin, ceiling = (
        ADJUSTMENT * min(equations.weight.min(), 1),
        total(equations.has_step.sum(axis=0, dtype=float)),
    )
    shift = matching_shifts(expect, np.clip(total(equations.passed.sum(axis=0)), margin, ceiling - margin))
    information[rows] = expect(shift)[1]
    values[rows] = equations.signs[effect] * shift
