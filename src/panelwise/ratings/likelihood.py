"""The inner loop: the probability of each rating and its gradient, for 16 chains at once.

Ratings go through in tiles, one short stage at a time. A single long chain of dependent instructions for each
rating would leave the processor's arithmetic units half idle.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from panelwise.arrays import Integers
from panelwise.ratings.adjacent import add_step_gradients, sum_odds, sum_steps, write_logits_against
from panelwise.sampling.kernels import inline, kernel
from panelwise.sampling.lanes import (
    LN2,
    Lanes,
    Rows,
    absolute,
    add_to,
    any_lane,
    as_bits,
    exp,
    exp2_bounded,
    from_bits,
    load,
    log,
    maximum,
    minimum,
    prefetch,
    splat,
    split_exponent,
    split_log2,
    store,
)

TILE = 24
# What the tile holds of each rating, besides its logits and their odds.
_SLOPE, _LEAD, _EXCESS, TILE_ROWS = range(0, 4 * TILE, TILE)
RUN_ENDS, GROUP_ENDS = 1, 2
# A state with more rows does not fit in the cache, so those of later ratings are fetched ahead.
_CACHED_ROWS, _AHEAD = 20_000, 2 * TILE
# Beyond 2^±36 a logistic curve is flat in float32, and three such factors still do not overflow.
_FLAT = 36.0
# Beyond 2^±24 the log of its tail is a straight line.
_STRAIGHT = 24.0
_LEAST_PROBABILITY = 1e-30
# Rounding must not close the gap between two thresholds.
_JUST_UNDER_ONE = 1 - 5e-7


@cache
def compiled(
    link: str, locations: int, slopes: int, weighted: bool, scaled: bool, robust: bool
) -> Callable[..., None]:
    """The pass over the ratings, compiled for this many locations and slopes so that its loops unroll.

    A row of `table` holds a rating's rows in the state: its locations, its slopes, and then
    - cumulative, smooth: the thresholds below and above it. Smooth ones lie a fraction of
      the way to the next row. If `scaled`, the middle threshold and the step scale follow;
    - adjacent: its first step, the number of steps, its category and, if `scaled`, its step scale.

    Bit c of `wanted` asks for the gradient of column c. Neighbouring ratings that share those rows are a run,
    and their gradients are summed before they are stored. The last column is 0, or `RUN_ENDS`, or
    `GROUP_ENDS` plus the number of the group that ends there. If `scattered`, every rating ends a run.

    A row of `extras` holds a slope of the rating's own if `robust`, its two fractions if smooth, and its
    weight if `weighted`. A robust pass is also exact however far out a score lies. `factors` is scratch for
    the exponentials of the `logs` ranges of rows, and `totals` for the sums of the `vectors` of steps.
    """
    adjacent, smooth, steps = link == "adjacent", link == "smooth", locations + slopes
    pivoted = scaled and not adjacent
    fractions, weights = int(robust), robust + 2 * smooth
    ending = steps + (4 if scaled else 3 if adjacent else 2)

    def evaluate(
        state: Rows,
        gradient: Rows,
        density: Rows,
        table: Integers,
        extras: Any,
        wanted: int,
        scattered: bool,
        centred: bool,
        logs: Integers,
        vectors: Integers,
        factors: Rows,
        totals: Rows,
        tile: Rows,
        logits: Rows,
        odds: Rows,
    ) -> None:
        for term in range(len(logs)):
            for row in range(logs[term, 0], logs[term, 1]):
                store(factors, row, exp(load(state, row)))
        if adjacent:
            sum_steps(state, vectors, centred, totals)
        # Multiplying, with the exponent kept apart, saves a logarithm for each rating.
        product, twos, excess, opened = splat(1.0), as_bits(splat(0.0)), splat(0.0), 0
        by_location = by_slope = by_scale = by_low = by_both = splat(0.0)
        beyond_locations, for_steps = wanted >> locations, wanted >> steps & 1
        prefetched = len(table) - _AHEAD - TILE if len(state) > _CACHED_ROWS else 0
        for start in range(0, len(table), TILE):
            length, written = min(TILE, len(table) - start), 0
            for place in range(length):
                rating = np.uint64(start + place)
                location, slope = load(state, table[rating, 0]), splat(extras[rating, 0] if robust else 1.0)
                for column in range(1, locations):
                    location -= load(state, table[rating, column])
                for column in range(locations, steps):
                    slope *= load(factors, table[rating, column])
                store(tile, _SLOPE + place, slope)
                slope *= 1 / LN2
                scale = load(factors, table[rating, steps + 3]) if scaled else splat(1.0)
                if adjacent:
                    span = table[rating, steps], table[rating, steps + 1], written
                    write_logits_against(
                        totals, span, table[rating, steps + 2], slope * location, slope * scale, logits
                    )
                    written += span[1]
                else:
                    low, high = load(state, table[rating, steps]), load(state, table[rating, steps + 1])
                    if smooth:
                        low += (load(state, table[rating, steps] + 1) - low) * extras[rating, fractions]
                        high += (load(state, table[rating, steps + 1] + 1) - high) * extras[
                            rating, fractions + 1
                        ]
                    if pivoted:
                        pivot = load(state, table[rating, steps + 2])
                        low, high, location = (low - pivot) * scale, (high - pivot) * scale, location - pivot
                    low, high = slope * (low - location), slope * (high - location)
                    if robust:
                        store(tile, _EXCESS + place, 0.0)
                    if robust and any_lane(maximum(low, -high) > _STRAIGHT):
                        # A far category is moved nearer, which overstates its log probability by as much.
                        shift = maximum(-_STRAIGHT - high, 0.0) - maximum(low - _STRAIGHT, 0.0)
                        low, high = low + shift, high + shift
                        store(tile, _EXCESS + place, absolute(shift))
                    store(logits, written, _bounded(low))
                    store(logits, written + 1, _bounded(high))
                    written += 2
                if scaled:
                    store(tile, _LEAD + place, location)
            for row in range(written):
                store(odds, row, exp2_bounded(load(logits, row)))
            written = 0
            for place in range(length):
                rating = np.uint64(start + place)
                if start < prefetched:
                    for column in range(steps):
                        row = table[rating + np.uint64(_AHEAD), column]
                        prefetch(state if column < locations else factors, row)
                        if wanted >> column & 1:
                            prefetch(gradient, row)
                weight = extras[rating, weights] if weighted else np.float32(1.0)
                slope = load(tile, _SLOPE + place) * weight
                scale = load(factors, table[rating, steps + 3]) if scaled else splat(1.0)
                if adjacent:
                    span = table[rating, steps], table[rating, steps + 1], written
                    whole, distances, weighted_logits = sum_odds(span, table[rating, steps + 2], logits, odds)
                    probability, written = 1.0 / whole, written + span[1]
                    along, steeper = -distances * probability, -weighted_logits * probability
                    if for_steps:
                        shared, factor = (
                            along * slope * scale * (centred / span[1]),
                            slope * scale * probability,
                        )
                        add_step_gradients(
                            gradient, span, table[rating, steps + 2], whole, shared, factor, odds
                        )
                else:
                    probability, along, steeper, lower = _cumulative(
                        logits, odds, 2 * place, beyond_locations
                    )
                probability = maximum(probability, _LEAST_PROBABILITY)
                if weighted:
                    probability = exp(log(probability) * weight)
                exponent, mantissa = split_exponent(probability)
                twos, product = twos + exponent, product * mantissa
                along *= slope
                by_location += along
                if robust:
                    excess += load(tile, _EXCESS + place) * weight
                    steeper -= load(tile, _EXCESS + place)
                if beyond_locations:
                    by_slope += steeper * (weight * np.float32(LN2))
                    if scaled:
                        by_scale += steeper * (weight * np.float32(LN2)) - load(tile, _LEAD + place) * along
                        by_both += along * scale
                    if not adjacent:
                        by_low -= lower * (slope * scale)
                ends = table[rating, ending]
                if not ends | scattered:
                    continue
                for column in range(steps):
                    if wanted >> column & 1:
                        change = by_slope if column >= locations else -by_location if column else by_location
                        add_to(gradient, table[rating, column], change)
                if scaled and wanted >> steps + 3:
                    add_to(gradient, table[rating, steps + 3], by_scale)
                if not adjacent and for_steps:
                    if pivoted:
                        add_to(gradient, table[rating, steps + 2], by_both - by_location)
                    by_high = -(by_both if scaled else by_location) - by_low
                    for side in range(2):
                        row, change = table[rating, steps + side], by_high if side else by_low
                        if smooth:
                            # The row after a vector's last may belong to another thread.
                            fraction = extras[rating, fractions + side]
                            add_to(gradient, row + (fraction > 0), change * fraction)
                            change -= change * fraction
                        add_to(gradient, row, change)
                by_location = by_slope = by_scale = by_low = by_both = splat(0.0)
                if ends >= GROUP_ENDS:
                    if robust and any_lane(excess > 0.0):
                        exponent, mantissa = split_log2(-excess)
                        twos, product = twos + exponent, product * mantissa
                    exponent, mantissa = split_exponent(product)
                    row, count = 2 * (ends - GROUP_ENDS), start + place + 1 - opened
                    store(density, row, from_bits(twos + exponent - 127 * (count + 1)))
                    store(density, row + 1, mantissa)
                    product, twos, excess, opened = splat(1.0), twos - twos, splat(0.0), opened + count
            exponent, product = split_exponent(product)
            twos += exponent - 127

    return kernel(evaluate, variant=(link, locations, slopes, weighted, scaled, robust), separate=True)


@inline
def _bounded(reach: Lanes) -> Lanes:
    return minimum(maximum(reach, -_FLAT), _FLAT)


@inline
def _cumulative(
    logits: Rows, odds: Rows, row: int, beyond_locations: int
) -> tuple[Lanes, Lanes, Lanes, Lanes]:
    """The probability, and its log's derivatives: by the logits' location, by their log scale in base 2, and
    against the lower one. One division serves them all."""
    low, high = load(odds, row), load(odds, row + 1)
    gap, above_low, above_high = high - low * _JUST_UNDER_ONE, 1.0 + low, 1.0 + high
    if not beyond_locations:
        shared = 1.0 / (above_low * above_high)
        return gap * shared, (low * high - 1.0) * shared, gap, gap
    inverse = 1.0 / (above_low * above_high * gap)
    shared, lower = inverse * gap, low * above_high * above_high * inverse
    along = (low * high - 1.0) * shared
    steeper = (lower - along) * load(logits, row + 1) - lower * load(logits, row)
    return gap * shared, along, steeper, lower
