"""The score that a work can expect from the rater pool as a whole, under one draw of the parameters.

Raters count in proportion to the ratings that they gave, so the class mean stays where they put it. Only a
rater with a poor track record counts for less, since scores given at random set no standard.
"""

from collections.abc import Mapping
from copy import copy
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from panelwise.arrays import Floats, Integers
from panelwise.ratings.adjacent import write_logits, write_odds
from panelwise.ratings.declaration import ITEM, WORK, Effect
from panelwise.ratings.design import Design
from panelwise.ratings.scales import Scale
from panelwise.sampling.kernels import inline, kernel
from panelwise.sampling.lanes import (
    WIDTH,
    Lanes,
    Rows,
    absolute,
    add_to,
    any_lane,
    exp,
    load,
    log,
    maximum,
    minimum,
    splat,
    store,
    zeros,
)

_POOL = 128
_GRID = 48
# A run of the grid's points shares one exponential, as long as it spans no more than this many logits.
_LONGEST_RUN = 40.0
_FIRST, _LAST = np.float32(0), np.float32(_GRID - 1.0001)
_NONE = -1
# In logits.
_SATURATED = 6.0


def item_weight(weights: Mapping[str, float], task: str, criterion: str) -> float:
    """What the points of a task's criterion are multiplied by."""
    return weights.get(f"{task}/{criterion}", weights.get(criterion, 1.0))


class Pool:
    """A cell is one work on one criterion of its task, whether or not anyone rated that criterion."""

    def __init__(
        self, design: Design, typical: NDArray[np.floating], weights: Mapping[str, float] | None = None
    ) -> None:
        """`typical` is any plausible value of the parameters. It only helps to pick a representative pool."""
        self.design, model = design, design.model
        self.works, self.items = design.levels(WORK), design.levels(ITEM)
        task = design.ratings.facet("task").index
        # Items are numbered by task first, so a task's items are a run.
        starts = np.searchsorted(task[self.items.example], np.arange(task.max() + 2))
        self._first_item, self._item_count = (
            starts[:-1][task[self.works.example]],
            np.diff(starts)[task[self.works.example]],
        )
        self._first_cell = np.cumsum(self._item_count) - self._item_count
        self.cell = self._first_cell[self.works.index] + self.items.index - self._first_item[self.works.index]
        """Each rating's cell."""
        self._own = [effect for effect in model.of_kind("location") if _is_the_works(effect)]
        self._own_rows = np.column_stack([self._cell_rows(effect) for effect in self._own])
        self.item_weights = self._item_weights(weights)
        by_scale = [_rises(scale) for scale in design.scales]
        rises = [by_scale[scale] for scale in design.item_scale]
        widths = design.widths[self.items.example]
        self._spaced, self._widest = model.steps.spaced, int(widths.max())
        self._tracing = (
            model.link == "adjacent",
            model.steps.centred,
            len(model.of_kind("location")) - len(self._own),
            *self._choose_members(typical),
            np.column_stack([np.cumsum([0, *(len(cuts) for cuts, *_ in rises)]), np.r_[widths, 0]]),
            np.concatenate(rises, axis=1).T.astype(np.float32),
        )
        """The arguments of `_trace_curves` that no draw changes."""
        self._floors = np.array([design.scales[scale].scores[0] for scale in design.item_scale])

    def weighted(self, weights: Mapping[str, float] | None) -> "Pool":
        """The same pool, with these weights for the criteria."""
        pool = copy(self)
        pool.item_weights = self._item_weights(weights)
        return pool

    def _item_weights(self, weights: Mapping[str, float] | None) -> NDArray[np.float64]:
        if not weights:
            return np.ones(len(self.items))
        return np.array([item_weight(weights, *item) for item in self.items.names()])

    def cells(self, works: Integers) -> tuple[Integers, Integers, Integers]:
        """These works' cells, each cell's item, and the place of each work's first cell among them."""
        counts = self._item_count[works]
        starts = np.cumsum(counts) - counts
        offset = np.arange(counts.sum()) - np.repeat(starts, counts)
        return (
            np.repeat(self._first_cell[works], counts) + offset,
            np.repeat(self._first_item[works], counts) + offset,
            starts,
        )

    def locations(self, draw: Rows, cells: Integers, generator: np.random.Generator) -> Rows:
        """Each cell's quality on the latent scale. What nobody rated is drawn from its prior."""
        rows = self._own_rows.take(cells, axis=0)
        location = draw.take(rows[:, 0], axis=0)
        for effect, column in zip(self._own[1:], rows.T[1:], strict=True):
            values, unrated = draw[column], column == _NONE
            variance = draw[self.design.layout.rows(self.design.parts[effect.name][0].term, "covariance")]
            values[unrated] = np.sqrt(variance) * generator.standard_normal((unrated.sum(), WIDTH))
            location -= values
        return location

    def offsets(self, draws: list[Rows], mean: Floats, cells: Integers) -> Floats:
        """How far each cell's `mean` quality lies above its average in these draws."""
        rows = self._own_rows.take(cells, axis=0)
        gaps = mean[rows] - np.mean([draw.take(rows, axis=0).mean(axis=-1) for draw in draws], axis=0)
        gaps[rows == _NONE] = 0
        return np.asarray(gaps[:, 0] - gaps[:, 1:].sum(axis=1))

    def standard_error(self, draw: Rows) -> Rows | None:
        """Peers stand for anyone who might have reviewed, so their mean severity is itself uncertain."""
        design = self.design
        if not (design.model.steps.spaced and design.ratings.same_people and "severity" in design.parts):
            return None
        term = design.parts["severity"][0].term
        return np.asarray(np.sqrt(draw[design.layout.rows(term, "covariance")] / term.levels))

    def expected(self, draw: Rows, locations: Rows, items: Integers) -> NDArray[np.float64]:
        """The unweighted score to expect at each of `locations`, on the matching one of `items`."""
        ends = _extremes(locations)
        if self._spaced:
            # An outlier far beyond the scale's ends would leave the grid too coarse for the other works.
            ends = ends.clip(*self._reach(draw))
        grid = np.array([ends[0], (ends[1] - ends[0] + 1e-3) / (_GRID - 1)])
        first = items.min()
        needed = np.flatnonzero(np.bincount(items - first)) + first
        curves = zeros(needed[-1] + 1 - first, _GRID)
        _trace_curves(draw, needed, grid, *self._tracing, curves, zeros(self._widest + 1))
        scores = np.empty(locations.shape)
        _read_curves(
            curves, items - first, grid, np.ascontiguousarray(locations), self._floors[items], scores
        )
        return scores

    def _reach(self, draw: Rows) -> tuple[Rows, Rows]:
        """Locations beyond which every rater gives every item its lowest score, or its highest."""
        placing, slopes, scalings, steps = self._reaching

        def extremes(spans: list[slice]) -> Rows:
            return _extremes(np.concatenate([draw[span] for span in spans]) if spans[1:] else draw[spans[0]])

        ends: Any = sum(map(extremes, placing))
        margin = _SATURATED * np.exp(-sum(extremes(spans)[0] for spans in slopes) / 2)
        for spans in scalings:
            margin += np.ptp(extremes(steps), axis=0) * np.expm1(np.maximum(extremes(spans)[1], 0))
        return ends[0] - margin, ends[1] + margin

    @cached_property
    def _reaching(self) -> tuple[list[list[slice]], list[list[slice]], list[list[slice]], list[slice]]:
        """The rows of each effect that places a scale, of each slope and step scale, and of the steps."""
        design, model = self.design, self.design.model

        def spans(*kinds: Any) -> list[list[slice]]:
            effects = [effect for effect in model.of_kind(*kinds) if effect not in self._own]
            return [[design.layout.rows(part.term) for part in design.parts[one.name]] for one in effects]

        return spans("location", "steps"), spans("slope"), spans("step_scale"), spans("steps")[0]

    def _cell_rows(self, effect: Effect) -> Integers:
        rows = self.design.rating_rows(effect)
        if "criterion" not in effect.facet:
            return np.repeat(rows[self.works.example], self._item_count)
        by_cell = np.full(self._item_count.sum(), _NONE)
        by_cell[self.cell] = rows
        return by_cell

    def _choose_members(self, typical: NDArray[np.floating]) -> tuple[Integers, Rows, Integers]:
        """For each item, some ratings' rater-side rows with the item's own put in, and the share of each.

        A member's columns are its locations, its slopes, its step scale and its first step.
        """
        design, model = self.design, self.design.model
        locations = [effect for effect in model.of_kind("location") if effect not in self._own]
        step_scale = next(iter(model.of_kind("step_scale")), None)
        effects = [*locations, *model.of_kind("slope"), step_scale, model.steps]
        absent = np.full(len(design.ratings), _NONE)
        rows = np.column_stack([design.rating_rows(effect) if effect else absent for effect in effects])
        of_item = np.array([effect is None or set(effect.facet) <= set(ITEM) for effect in effects])
        harshness = typical[rows[:, : len(locations)][:, ~of_item[: len(locations)]]].sum(axis=1)
        if not of_item[-1] and not model.steps.centred:
            harshness += typical[rows[:, -1] + design.widths // 2]

        counted = np.ones(len(rows)) * design.ratings.shares
        for effect in model.effects:
            if effect.track_record:
                counted *= np.exp(2 * np.minimum(typical[design.rating_rows(effect)], 0))

        def choose(ratings: Integers) -> tuple[Integers, Integers]:
            ranked = ratings[np.argsort(harshness[ratings], kind="stable")]
            reached = np.cumsum(counted[ranked])
            chosen = ranked[np.searchsorted(reached, (np.arange(_POOL) + 0.5) * reached[-1] / _POOL, "right")]
            return np.unique(rows[chosen] * ~of_item, axis=0, return_counts=True)

        if any(set(ITEM) < set(effect.facet) for effect in locations):
            # A rater's standard on one item says nothing of another, so each item has its own pool.
            order = np.argsort(self.items.index, kind="stable")
            pools = [choose(ratings) for ratings in np.split(order, np.cumsum(self.items.counts())[:-1])]
        else:
            pools = [choose(np.arange(len(rows)))] * len(self.items)
        members = [
            pool + rows[example] * of_item
            for (pool, _), example in zip(pools, self.items.example, strict=True)
        ]
        shares = np.concatenate([counts for _, counts in pools]) / _POOL
        return np.concatenate(members), shares.astype(np.float32), np.cumsum([0, *map(len, members)])


def _rises(scale: Scale) -> NDArray[np.float64]:
    """Each rise's place among the knots, its points, and whether it is spread from there to the next knot."""
    if not scale.even:
        cuts, gains = scale.rises()
        return np.stack([cuts, gains, np.zeros(len(cuts))])
    places = np.r_[0, np.arange(scale.width)]
    gains = np.diff(np.r_[scale.scores[0], scale.knots(), scale.scores[-1]])
    return np.stack([places, gains, np.r_[0, np.ones(scale.width - 1), 0]])


def _is_the_works(effect: Effect) -> bool:
    return "person" in effect.facet and "rater" not in effect.facet


def _extremes(rows: Rows) -> Rows:
    """Each chain's lowest and highest. NumPy takes ten times as long over rows as short as these."""
    ends = rows[:1].repeat(2, axis=0)
    _widen(ends, np.ascontiguousarray(rows))
    return ends


@kernel
def _widen(ends: Rows, rows: Rows) -> None:
    for row in range(len(rows)):
        store(ends, 0, minimum(load(rows, row), load(ends, 0)))
        store(ends, 1, maximum(load(rows, row), load(ends, 1)))


@kernel
def _trace_curves(
    draw: Rows,
    items: Integers,
    grid: Rows,
    adjacent: bool,
    centred: bool,
    locations: int,
    members: Integers,
    shares: Rows,
    member_starts: Integers,
    scales: Integers,
    rises: Rows,
    curves: Rows,
    odds: Rows,
) -> None:
    """Each item's expected points above its floor, along the grid. Curves count from the first item."""
    for index in range(len(items)):
        item, place = items[index], items[index] - items[0]
        first_rise, last_rise, width = scales[item, 0], scales[item + 1, 0], scales[item, 1]
        for member in range(member_starts[item], member_starts[item + 1]):
            lowest, log_slope, first = load(grid, 0), splat(0.0), members[member, -1]
            for column in range(locations):
                lowest -= load(draw, members[member, column])
            for column in range(locations, members.shape[1] - 2):
                log_slope += load(draw, members[member, column])
            slope = exp(log_slope)
            step_scale = splat(1.0) if members[member, -2] == _NONE else exp(load(draw, members[member, -2]))
            stride = slope * load(grid, 1)
            decline, run = exp(-stride), _run_length(stride * width if adjacent else stride)
            if adjacent:
                for last in range(_GRID - 1, -1, -run):
                    location, span = lowest + load(grid, 1) * last, (first, width, 0)
                    highest = write_logits(draw, span, centred, location, slope, step_scale, odds)
                    write_odds(span, highest, odds)
                    ratio = splat(1.0)
                    for point in range(last, last - run, -1):
                        # Further down, category k's odds are ratio^k times as large: Horner's rule sums them.
                        above, points = load(odds, width), splat(0.0)
                        for step in range(width - 1, -1, -1):
                            points = (points + above * rises[first_rise + step, 1]) * ratio
                            above = load(odds, step) + above * ratio
                        add_to(curves, place * _GRID + point, points * shares[member] / above)
                        ratio *= decline
                continue
            for rise in range(first_rise, last_rise):
                knot, gain = int(rises[rise, 0]), rises[rise, 1] * shares[member]
                threshold = load(draw, first + knot)
                threshold += (load(draw, first + knot + 1) - threshold) * (rises[rise, 0] - knot)
                threshold += (threshold - load(draw, first + width // 2)) * (step_scale - 1.0)
                if rises[rise, 2]:
                    # A logistic curve's mean over an interval is a difference of softplus functions.
                    extent = maximum(
                        (load(draw, first + knot + 1) - load(draw, first + knot)) * step_scale * slope, 1e-3
                    )
                    height = gain / extent
                    for point in range(_GRID):
                        lead = slope * (lowest + load(grid, 1) * point - threshold)
                        add_to(curves, place * _GRID + point, height * _softplus_gap(lead, extent))
                    continue
                for start in range(0, _GRID, run):
                    against = exp(slope * (threshold - lowest - load(grid, 1) * start))
                    for point in range(start, start + run):
                        add_to(curves, place * _GRID + point, gain / (1.0 + against))
                        against *= decline


@inline
def _run_length(logits: Lanes) -> int:
    """How many points make a run, if they are so many logits apart. It divides the grid."""
    run = _GRID
    while run > 1 and any_lane(logits * run > _LONGEST_RUN):
        run //= 2
    return run


@inline
def _softplus_gap(lead: Lanes, span: Lanes) -> Lanes:
    """log(1 + exp(lead)) − log(1 + exp(lead − span)), without overflow."""
    tails = (1.0 + exp(-absolute(lead))) / (1.0 + exp(-absolute(lead - span)))
    return minimum(maximum(lead, 0.0), span) + log(tails)


@kernel
def _read_curves(
    curves: Rows,
    curve: Integers,
    grid: Rows,
    locations: Rows,
    floors: NDArray[np.float64],
    scores: NDArray[np.float64],
) -> None:
    """Interpolate each cell's curve at its location, or at the grid's end if it lies beyond."""
    for cell in range(len(curve)):
        own = curves[curve[cell]]
        for lane in range(WIDTH):
            position = (locations[cell, lane] - grid[0, lane]) / grid[1, lane]
            position = _LAST if position > _LAST else position if position > 0 else _FIRST
            point = np.uint32(position)
            left, right = own[point, lane], own[point + np.uint32(1), lane]
            scores[cell, lane] = floors[cell] + left + (right - left) * (position - point)
