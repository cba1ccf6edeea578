"""The inner loop: the probability of each rating and its gradient, for 16 chains at once."""

from collections.abc import Callable
from functools import cache
from typing import Any

from panelwise.sampling.hierarchy import Indices
from panelwise.sampling.kernels import inline, kernel
from panelwise.sampling.lanes import (
    LN2,
    Lanes,
    Rows,
    add_to,
    as_bits,
    exp,
    exp2_bounded,
    from_bits,
    load,
    log,
    maximum,
    minimum,
    splat,
    store,
)

# Beyond 2^±36 a logistic curve is flat in float32, and three such factors still do not overflow.
_FLAT = 36.0
_LEAST_PROBABILITY = 1e-30
_ONE_BITS = 0x3F800000


@cache
def compiled(link: str, locations: int, slopes: int) -> Callable[..., None]:
    """The pass over the ratings, compiled for this many locations and slopes so that its loops unroll.

    A row of `table` holds a rating's rows in the state: its locations, its slopes, and then
    - cumulative, smooth: the thresholds below and above it. Smooth ones lie a fraction (`extras` 1 and 2)
      of the way to the next row;
    - adjacent: its first step, the number of steps, its category and its step scale.

    Bit c of `wanted` asks for the gradient of column c. `extras` 0 is the rating's weight. The groups are the
    runs of ratings between `bounds`. `factors` is scratch for the exponentials of the `logs` ranges of rows.
    """
    adjacent, smooth, steps = link == "adjacent", link == "smooth", locations + slopes

    def evaluate(
        state: Rows,
        gradient: Rows,
        density: Rows,
        first_group: int,
        bounds: Indices,
        table: Indices,
        extras: Any,
        wanted: int,
        weighted: bool,
        centred: bool,
        logs: Indices,
        factors: Rows,
        scratch: Rows,
    ) -> None:
        for span in range(len(logs)):
            for row in range(logs[span, 0], logs[span, 1]):
                store(factors, row, exp(load(state, row)))
        for group in range(len(bounds) - 1):
            # Multiplying, with the exponent kept apart, saves a logarithm for each rating.
            product, twos = splat(1.0), as_bits(splat(0.0))
            for rating in range(bounds[group], bounds[group + 1]):
                location, slope = load(state, table[rating, 0]), splat(1.0)
                for column in range(1, locations):
                    location -= load(state, table[rating, column])
                for column in range(locations, steps):
                    slope *= load(factors, table[rating, column])
                weight = extras[rating, 0] if weighted else 1.0
                if adjacent:
                    step_scale = load(factors, table[rating, steps + 3])
                    first, count, category = (
                        table[rating, steps],
                        table[rating, steps + 1],
                        table[rating, steps + 2],
                    )
                    probability, by_location, by_steps = _adjacent(
                        state, first, count, category, centred, location, slope, step_scale, scratch
                    )
                    by_slope = by_location * location + by_steps
                    if wanted >> steps & 1:
                        mean = by_location / count if centred else splat(0.0)
                        for step in range(count):
                            add_to(gradient, first + step, (mean - load(scratch, step)) * step_scale * weight)
                    if wanted >> steps + 3 & 1:
                        add_to(gradient, table[rating, steps + 3], by_steps * weight)
                else:
                    below, above = table[rating, steps], table[rating, steps + 1]
                    lower, upper = load(state, below), load(state, above)
                    if smooth:
                        lower += (load(state, below + 1) - lower) * extras[rating, 1]
                        upper += (load(state, above + 1) - upper) * extras[rating, 2]
                    probability, by_location, by_slope, by_lower, by_upper = _cumulative(
                        location, slope, lower, upper
                    )
                    if wanted >> steps & 1:
                        if weighted:
                            by_lower, by_upper = by_lower * weight, by_upper * weight
                        if smooth:
                            # The row after a vector's last is another group's, and may be another thread's.
                            add_to(gradient, below + (extras[rating, 1] > 0), by_lower * extras[rating, 1])
                            add_to(gradient, above + (extras[rating, 2] > 0), by_upper * extras[rating, 2])
                            by_lower, by_upper = (
                                by_lower * (1 - extras[rating, 1]),
                                by_upper * (1 - extras[rating, 2]),
                            )
                        add_to(gradient, below, by_lower)
                        add_to(gradient, above, by_upper)
                probability = maximum(probability, _LEAST_PROBABILITY)
                if weighted:
                    probability = exp(log(probability) * weight)
                    by_location, by_slope = by_location * weight, by_slope * weight
                for column in range(steps):
                    if wanted >> column & 1:
                        change = (
                            by_location if column == 0 else -by_location if column < locations else by_slope
                        )
                        add_to(gradient, table[rating, column], change)
                bits = as_bits(product * probability)
                twos += bits >> 23
                product = from_bits(bits & 0x007FFFFF | _ONE_BITS)
            store(
                density,
                2 * (first_group + group),
                from_bits(twos - 127 * (bounds[group + 1] - bounds[group])),
            )
            store(density, 2 * (first_group + group) + 1, log(product))

    # A name of its own gives each variant a cache file of its own, so that processes cannot mix them up.
    evaluate.__qualname__ = f"evaluate_{link}_{locations}_{slopes}"
    return kernel(evaluate)


@inline
def _cumulative(
    location: Lanes, slope: Lanes, lower: Lanes, upper: Lanes
) -> tuple[Lanes, Lanes, Lanes, Lanes, Lanes]:
    """The probability, and its log's derivatives by the location, the log slope and the two thresholds."""
    steepness = slope * (1 / LN2)
    low = minimum(maximum(steepness * (lower - location), -_FLAT), _FLAT)
    high = minimum(maximum(steepness * (upper - location), -_FLAT), _FLAT)
    low_odds, high_odds = exp2_bounded(low), exp2_bounded(high)
    gap = maximum(high_odds - low_odds, low_odds * 1e-7)
    both = (1.0 + low_odds) * (1.0 + high_odds)
    inverse = 1.0 / (both * gap)
    over_both = inverse * gap
    under_lower, over_upper = low_odds * over_both * (1.0 + high_odds), over_both * (1.0 + low_odds)
    squeeze = inverse * both * low_odds
    by_high, by_low = over_upper + squeeze, -(under_lower + squeeze)
    by_slope = (by_high * high + by_low * low) * LN2
    return gap * over_both, slope * (under_lower - over_upper), by_slope, slope * by_low, slope * by_high


@inline
def adjacent_odds(
    state: Rows,
    first: int,
    count: int,
    centred: bool,
    location: Lanes,
    slope: Lanes,
    step_scale: Lanes,
    odds: Rows,
) -> tuple[Lanes, Lanes]:
    """Write each category's relative chance, and return their sum and what centring took off the steps."""
    middle = splat(0.0)
    if centred:
        for step in range(count):
            middle += load(state, first + step)
        middle /= count
    running, highest = splat(0.0), splat(0.0)
    store(odds, 0, 0.0)
    for step in range(count):
        running += slope * (location - step_scale * (load(state, first + step) - middle))
        store(odds, step + 1, running)
        highest = maximum(running, highest)
    whole = splat(0.0)
    for category in range(count + 1):
        chance = exp2_bounded(maximum((load(odds, category) - highest) * (1 / LN2), -90.0))
        store(odds, category, chance)
        whole += chance
    return whole, middle


@inline
def _adjacent(
    state: Rows,
    first: int,
    count: int,
    category: int,
    centred: bool,
    location: Lanes,
    slope: Lanes,
    step_scale: Lanes,
    scratch: Rows,
) -> tuple[Lanes, Lanes, Lanes]:
    """The probability, and its log's derivatives by the location and the log step scale.

    `scratch` is left with each step's share of the derivative by the location.
    """
    whole, middle = adjacent_odds(state, first, count, centred, location, slope, step_scale, scratch)
    inverse = 1.0 / whole
    probability = load(scratch, category) * inverse
    beyond, by_location, by_steps = splat(1.0), splat(0.0), splat(0.0)
    for step in range(count):
        beyond -= load(scratch, step) * inverse
        share = slope * ((1.0 if category > step else 0.0) - beyond)
        store(scratch, step, share)
        by_location += share
        by_steps -= share * (load(state, first + step) - middle)
    return probability, by_location, by_steps * step_scale
