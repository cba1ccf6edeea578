"""The ratings arranged for the inner loop: sorted into one block's groups, with the rows that each reads."""

import threading
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from panelwise.arrays import Floats, Integers
from panelwise.parallel import thread_count
from panelwise.ratings.declaration import RATER, WORK, Effect
from panelwise.ratings.design import Design
from panelwise.ratings.likelihood import GROUP_ENDS, RUN_ENDS, TILE, TILE_ROWS, compiled
from panelwise.sampling.hierarchy import Likelihood
from panelwise.sampling.lanes import Rows, zeros
from panelwise.sampling.run import BATCHES

# A shorter pass takes about as long as waking a thread.
_RATINGS_PER_THREAD = 25_000
_NEARBY = 2048


class _Scratch(threading.local):
    """Each thread's own working space."""

    def __init__(self, rows: int, categories: int) -> None:
        # Pages of memory that are never written cost nothing.
        self.arrays = zeros(rows), zeros(2 * rows), zeros(TILE_ROWS), *zeros(2, TILE * categories)


class Passes:
    def __init__(self, design: Design) -> None:
        model, layout = design.model, design.layout
        locations, slopes = model.of_kind("location"), model.of_kind("slope")
        smooth = any(scale.smooth for scale in design.scales)
        robust = model.steps.spaced or design.track_records is not None
        # A track record never moves, so it joins each rating's own slope and spares the pass a column.
        records = [effect for effect in slopes if effect.track_record and design.track_records]
        slopes = [effect for effect in slopes if effect not in records]
        self._design, self._scratch = design, _Scratch(layout.size, int(design.widths.max()) + 1)
        self._column = {effect: column for column, effect in enumerate([*locations, *slopes, model.steps])}
        weights = relative_weights(design) * design.ratings.shares / _repeats(design)
        weighted, step_scales = not np.allclose(weights, 1), model.of_kind("step_scale")
        link = "smooth" if smooth else model.link
        self._evaluate = compiled(link, len(locations), len(slopes), weighted, bool(step_scales), robust)
        own_slopes = design.own_slopes
        for effect in records:
            own_slopes = (
                own_slopes + design.parts[effect.name][0].term.start[design.levels(effect.facet).index, 0]
            )
        extras = [np.exp(own_slopes)] if robust else []
        columns = [design.find_rating_rows(effect) for effect in [*locations, *slopes]]
        if model.link == "adjacent":
            columns += [design.find_rating_rows(model.steps), design.widths, design.category]
        else:
            rows, fractions = _thresholds(design)
            columns, extras = columns + rows, extras + (fractions if smooth else [])
        self._extras = np.empty((len(design.ratings), len(extras) + weighted), np.float32)
        for number, extra in enumerate([*extras, weights] if weighted else extras):
            self._extras[:, number] = extra
        for effect in step_scales:
            self._column[effect] = len(columns)
            columns.append(design.find_rating_rows(effect))
        self._table = np.zeros((len(design.ratings), len(columns) + 1), np.uint32)
        for number, column in enumerate(columns):
            self._table[:, number] = column
        self._spans = _spans(design, [*slopes, *step_scales]), _spans(design, [model.steps])

    def likelihood(self, group: Integers, effects: Collection[Effect]) -> Likelihood:
        """The likelihood of each group of ratings, with the gradient for `effects`. Group -1 is left out."""
        return self._over(*self._in_runs(group, effects), effects, scattered=False)

    def likelihoods(
        self, group: Integers, effects: Collection[Effect], further: Collection[Effect]
    ) -> tuple[Likelihood, Likelihood]:
        """The same, and from the same table one that also has the gradient for `further` effects."""
        runs, wider = self._in_runs(group, effects), {*effects, *further}
        own = self._over(*runs, effects, scattered=False)
        return own, self._over(*runs, wider, scattered=len(wider) > len(effects))

    def _over(
        self, table: NDArray[np.uint32], extras: Rows, effects: Collection[Effect], *, scattered: bool
    ) -> Likelihood:
        """Cores beyond the batches' own share a pass, unless it is `scattered` over other groups' rows."""
        wanted = sum(1 << self._column[effect] for effect in effects)
        count = max(1, min(1 if scattered else thread_count() // BATCHES, len(table) // _RATINGS_PER_THREAD))
        ends = np.flatnonzero(table[:, -1] >= GROUP_ENDS) + 1
        edges = {0, len(table), *ends[np.searchsorted(ends, np.arange(1, count) * len(table) // count)]}
        fixed = wanted, scattered, self._design.model.steps.centred, *self._spans
        own, *others = [
            (table[first:last], extras[first:last], *fixed) for first, last in pairwise(sorted(edges))
        ] or [(table, extras, *fixed)]
        pool, kernel, scratch = ThreadPoolExecutor(BATCHES * len(others) or 1), self._evaluate, self._scratch

        def evaluate_share(state: Rows, gradient: Rows, density: Rows, share: Any = own) -> None:
            kernel(state, gradient, density, *share, *scratch.arrays)

        def evaluate(state: Rows, gradient: Rows, density: Rows) -> None:
            jobs = [pool.submit(evaluate_share, state, gradient, density, share) for share in others]
            evaluate_share(state, gradient, density)
            for job in jobs:
                job.result()

        return evaluate if others else evaluate_share

    def _in_runs(
        self, group: Integers, effects: Collection[Effect]
    ) -> tuple[NDArray[np.uint32], NDArray[np.float32]]:
        """The table and extras in the order of the groups, with the end of each run and group marked."""
        design = self._design
        informative = np.flatnonzero((design.widths > 0) & (group >= 0))
        order = informative[np.argsort(group[informative], kind="stable")]
        keys: list[Integers] = [self._table[:, self._column[effect]] for effect in effects]
        if design.model.steps in effects and design.model.link == "cumulative":
            # Ratings of one category share thresholds. Sorting only nearby ones is kind to the cache.
            nearby = np.arange(len(order)) // _NEARBY
            order = order[np.lexsort((design.category[order], nearby, group[order]))]
            keys += [design.category, self._table[:, self._column[design.model.steps] + 1]]
        table, group = self._table.take(order, axis=0), group[order]
        for key in keys:
            table[:-1, -1][np.diff(key[order]) != 0] = RUN_ENDS
        last = np.diff(group, append=-1) != 0
        table[last, -1] = GROUP_ENDS + group[last]
        return table, self._extras.take(order, axis=0)


def _thresholds(design: Design) -> tuple[list[Integers], list[Floats]]:
    """The rows of the thresholds below and above each rating and of any pivot, and their fractions."""
    first, rows, fractions = design.find_rating_rows(design.model.steps), [], []
    starts = np.cumsum([0, *(len(scale.scores) for scale in design.scales)])
    intervals = np.concatenate([scale.intervals() for scale in design.scales], axis=1)
    category = starts[design.scale] + design.category
    for side, beyond in enumerate([design.layout.far_below, design.layout.far_above]):
        finite = np.isfinite(intervals[side])
        position = np.where(finite, intervals[side], 0)
        knot = position.astype(np.intp)
        rows.append(np.where(finite[category], first + knot[category], beyond))
        fractions.append((position - knot)[category])
    return [*rows, first + design.widths // 2] if design.model.pivoted else rows, fractions


def _spans(design: Design, effects: list[Effect]) -> NDArray[np.intp]:
    """The first row of each of these effects' terms, the row after its last, and its width."""
    terms = [part.term for effect in effects for part in design.parts[effect.name]]
    spans = [(design.layout.rows(term).start, design.layout.rows(term).stop, term.width) for term in terms]
    return np.array(spans, np.intp).reshape(-1, 3)


def _repeats(design: Design) -> NDArray[np.intp] | int:
    """How many scores each rating's rater gave that work on that criterion, where they count as one.

    A judge who is run five times repeats its own errors. The published models, and fits of the default that
    were saved in format 1, whose thresholds are not `spaced`, count every score.
    """
    if not design.model.steps.spaced:
        return 1
    cells = design.levels((*WORK, *RATER, "criterion"))
    return cells.counts()[cells.index]


def relative_weights(design: Design) -> NDArray[np.float64]:
    """Weights share out a work's evidence among its reviews. They do not add to it."""
    if "weight" not in design.ratings.table.columns:
        return np.ones(len(design.ratings))
    weight, works = design.ratings.table["weight"].to_numpy().astype(float), design.levels(WORK)
    return np.asarray(weight / works.mean(weight)[works.index])
