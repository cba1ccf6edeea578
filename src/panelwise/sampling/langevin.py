"""Proposals that follow the gradient, accepted level by level.

With curvature H and gradient g, a level moves by h·H⁻¹g plus Student noise of scale h(2 − h)·H⁻¹. For a
normal conditional and normal noise that is always accepted: h = 1 is an independent draw, and a larger h
overshoots on purpose, which hurries slow directions along. H is a learned matrix, which grows with the
level's own slope, plus the priors' precisions.

A level's parameters are some scalars and then at most one vector. An ordered vector moves by its middle
element and the logs of its gaps.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from panelwise.arrays import Integers
from panelwise.sampling.hierarchy import Records
from panelwise.sampling.kernels import inline, kernel
from panelwise.sampling.lanes import (
    LN2,
    WIDTH,
    Lanes,
    Rows,
    absolute,
    add_to,
    as_bits,
    exp,
    load,
    log,
    maximum,
    minimum,
    signed_value,
    splat,
    sqrt,
    store,
    total,
    where,
)
from panelwise.sampling.matrices import cholesky, solve_lower, solve_upper
from panelwise.sampling.priors import OUTLIER_RATIO
from panelwise.sampling.random import Stream, height_on_circle, squared_radius, uniform

SAMPLING, TUNING, CLIMBING = range(3)
STEPPING, LEAPING, SWITCHING = range(3)
"""How a level that may be an outlier moves. An outlier that leaps is proposed from its own half of its prior,
since beyond the scale's end its likelihood is flat for a long way. A level that switches is proposed as an
outlier if it is ordinary, and the other way round, since the two can lie too far apart to step between."""
Shape = tuple[int, int, bool]
"""A level's size, how many of its parameters are scalars, and whether its vector is ordered."""

DIMENSION = np.dtype(
    [
        ("mean", np.int64),
        ("precision", np.int64),
        ("offset", np.int64),
        ("weight", np.int64),
        ("stride", np.int64),
        ("share", np.int64),
        ("unit", np.int64),
        ("scalars", np.int64),
        ("ordered", np.int64),
        ("slope", np.int64),
        ("sharpened", np.int64),
    ]
)
"""The state's rows for a dimension's prior and its unit's precision, the level's make-up, which of the
level's dimensions is a log slope, and whether that sharpens this one. A level's own offset and weight lie
`stride` times its row beyond the rows given here."""

# What `memory` holds of a level between the two halves of an update. Its old values follow.
_TWOS, _HEIGHT, _SPARSENESS, REMEMBERED = range(4)
CHUNK = 32
"""Noise is drawn for this many levels at a time, since it comes faster from a loop of its own."""
_TARGET_ACCEPTANCE = 0.6
_LONGEST_STEP, _LONGEST_WIDE_STEP = 1.6, 1.3
# Degrees of freedom of the noise, for small levels and for many wide ones. With normal noise the way back
# from a skewed conditional's tail is so improbable that, of thousands of levels, some chain stays there.
_HEAVY, _LESS_HEAVY = 5.0, 11.0
# An overshoot's noise is this much wider again for each unit of overshoot, since it is short in a tail.
_WIDENING = 0.4
# A logistic curve that is twice as steep measures a location less than twice as well, if its ratings are few.
_SHARPENING = 0.65
# In standard deviations. Without it, a chain in a steep tail overshoots and is rejected for ever.
_STRONGEST_PULL = 4.0
# In logits. Over this distance a well measured level's pull is not limited, since with normal noise the way
# back from a shortened step is so improbable that it would strand a chain ten standard deviations out.
_NEARLY_QUADRATIC = 0.3
# In warm-up, where one wild proposal's gradient would swamp the curvature that is being learned.
_WILDEST_TRIAL = 3.0
_SMALLEST_GAP, _NO_UNIT = 1e-6, 1e-30


@cache
def compiled(shape: Shape | None) -> Callable[..., None]:
    """The update for levels of just this shape, whose loops then unroll, or with None for any level."""
    size, scalars, ordered = shape or (0, 0, False)

    def update(*arguments: Any) -> None:
        _update((size, scalars, ordered), *arguments)

    return kernel(update, variant=shape, separate=True)


@inline
def _update(
    fixed: Shape,
    proposing: bool,
    phase: int,
    caution: float,
    move: int,
    state: Rows,
    gradient: Rows,
    density: Rows,
    stream: Stream,
    dimensions: Records,
    places: Integers,
    curvature: NDArray[np.float32],
    steps: NDArray[np.float32],
    secants: NDArray[np.float64],
    memory: Rows,
    forces: Rows,
    noises: Rows,
    force: Rows,
    pull: Rows,
    units: Rows,
    step: Rows,
    factor: Rows,
) -> None:
    """Put a proposal in the state or, once the likelihood has been evaluated there, keep or undo it.

    Each row of `places` holds a level's rows in the state, and then its group. `_SPARSENESS` is one over the
    proposal's density and the likelihood, but for the parts that `_HEIGHT` and `_TWOS` hold as logs.
    """
    shape = fixed if fixed[0] else (len(dimensions), dimensions[0].scalars, dimensions[0].ordered != 0)
    size = shape[0]
    degrees = _HEAVY if size <= 2 and (fixed[0] > 0 or len(places) > 1) else _LESS_HEAVY if fixed[0] else 0.0
    longest = _LONGEST_STEP if size <= 2 else _LONGEST_WIDE_STEP
    sharpened = switching = False
    for dimension in range(size):
        store(units, size + dimension, sqrt(load(state, dimensions[dimension].unit)))
        sharpened |= size > 1 and dimensions[dimension].sharpened != 0
        switching |= move == SWITCHING and dimensions[dimension].stride != 0
    strongest = splat(1e30 if phase == CLIMBING or switching else _STRONGEST_PULL)
    for number in range(len(places)):
        level = np.uint64(number)
        if proposing and number % CHUNK == 0:
            _draw_noise(stream, degrees, phase, min(CHUNK, len(places) - number) * size, noises)
        rows, kept, group = places[level], memory[level], places[level, size]
        height = _take_gradient(state, gradient, shape, dimensions, rows, force, pull)
        if switching:
            height += _switch(state, size, dimensions, rows, pull)
        sharpness = splat(1.0)
        if sharpened:
            slope = dimensions[0].slope
            excess = load(state, rows[slope]) - load(state, dimensions[slope].mean)
            sharpness = exp(excess * (_SHARPENING if fixed[0] else 1.0))
        for dimension in range(size):
            unit = load(units, size + dimension)
            if sharpened and dimensions[dimension].sharpened:
                unit *= sharpness
            if move == LEAPING and dimensions[dimension].stride:
                outlier = load(state, dimensions[dimension].weight + np.int64(rows[dimension])) < 1.0
                unit = where(outlier, 0.0, unit)
                add_to(pull, dimension, where(outlier, -load(force, dimension), 0.0))
            store(units, dimension, unit)
        _factorise(state, shape, dimensions, rows, curvature[level], units, factor)
        solve_lower(factor, pull, size)
        if not proposing:
            _step_taken(state, shape, rows, kept, step)
        length = np.float32(1.0) if switching else steps[level] * np.float32(caution)
        widening = 1 + _WIDENING * (length - 1) if degrees and length > 1 else 1.0
        spread = np.sqrt(np.float32(length * (2 - length) * widening))
        sparseness, surprise = splat(1.0), splat(0.0)
        for dimension in range(size):
            drift = load(pull, dimension)
            # A leap is an independent draw, since an overshoot would land on the wrong side.
            leaps = load(units, dimension) < _NO_UNIT
            limit = strongest
            if not degrees:
                limit = maximum(_NEARLY_QUADRATIC / load(factor, dimension * (size + 1)), strongest)
            drift = where(leaps, drift, length * minimum(maximum(drift, -limit), limit))
            if proposing:
                noise = load(noises, number % CHUNK * size + dimension)
                outward = where(drift < 0.0, absolute(noise), -absolute(noise))
                store(step, dimension, drift + where(leaps, outward, spread * noise))
            else:
                noise = _whitened(factor, step, size, dimension) + drift
                noise *= where(leaps, 1.0, np.float32(1.0) / spread)
            sparseness *= load(factor, dimension * (size + 1))
            if degrees:
                tail = 1.0 + noise * noise * (1 / degrees)
                tail *= tail * tail
                sparseness *= tail if degrees == _HEAVY else tail * tail
            else:
                surprise += 0.5 * noise * noise
            if dimension % 4 == 3:
                surprise, sparseness = surprise + log(sparseness), splat(1.0)
        if phase == CLIMBING:
            # Far from the posterior the way back is improbable, so the first sweeps only ask for a gain.
            surprise, sparseness = splat(size + 2.0 if proposing else 0.0), splat(1.0)
        if proposing:
            store(kept, _TWOS, load(density, 2 * group))
            store(kept, _HEIGHT, height - surprise)
            store(kept, _SPARSENESS, sparseness / load(density, 2 * group + 1))
            solve_upper(factor, step, size)
            if phase != SAMPLING:
                for dimension in range(size):
                    farthest = (0.7 if phase == CLIMBING else 1e30) / load(units, dimension)
                    store(step, dimension, minimum(maximum(load(step, dimension), -farthest), farthest))
                    store(forces, number * size + dimension, load(force, dimension))
            _take_step(state, shape, rows, step, kept)
            continue
        twos = signed_value(as_bits(load(density, 2 * group)) - as_bits(load(kept, _TWOS)))
        ratio = exp(twos * LN2 + (height - surprise - load(kept, _HEIGHT))) * load(kept, _SPARSENESS)
        ratio *= load(density, 2 * group + 1)
        accepted = uniform(stream) * sparseness < ratio
        for dimension in range(size):
            row = rows[dimension]
            store(state, row, where(accepted, load(state, row), load(kept, REMEMBERED + dimension)))
            if switching and dimensions[dimension].stride:
                # It has been switched twice, there and back.
                own = dimensions[dimension].weight + np.int64(row)
                store(state, own, where(accepted, _other_weight(load(state, own)), load(state, own)))
        if phase != SAMPLING:
            chance = minimum(maximum(ratio / sparseness, 0.0), 1.0)
            _add_secants(secants[level], size, chance, force, forces[level], step, units)
            ceiling = 1.0 if phase == CLIMBING else longest
            tuned = steps[level] * (1 + 0.4 * (total(chance) / WIDTH - _TARGET_ACCEPTANCE))
            steps[level] = ceiling if tuned > ceiling else tuned if tuned > 0.01 else 0.01


@inline
def _draw_noise(stream: Stream, degrees: float, phase: int, count: int, noises: Rows) -> None:
    for row in range(count):
        store(noises, row, squared_radius(stream, degrees))
    wildest = 1e30 if phase == SAMPLING else _WILDEST_TRIAL
    for row in range(count):
        store(noises, row, minimum(maximum(height_on_circle(stream, load(noises, row)), -wildest), wildest))


@inline
def _take_gradient(
    state: Rows, gradient: Rows, shape: Shape, dimensions: Records, rows: Integers, force: Rows, pull: Rows
) -> Lanes:
    """Move a level's gradient into `pull`, add the prior's, and return the log prior.

    `force` gets the likelihood's part, whose curvature is learned.
    """
    size, scalars, ordered = shape
    height = splat(0.0)
    for dimension in range(size):
        prior = dimensions[dimension]
        first, last = (dimension, dimension + 1) if dimension < scalars else (scalars, size)
        restoring, own = splat(0.0), prior.stride * np.int64(rows[dimension])
        offset = load(state, prior.offset + own)
        for other in range(first, last):
            gap = load(state, dimensions[other].mean) + offset - load(state, rows[other])
            restoring += load(state, prior.precision + other - first) * gap
        restoring *= load(state, prior.weight + own)
        height += 0.5 * restoring * (load(state, rows[dimension]) - load(state, prior.mean) - offset)
        slope = load(gradient, rows[dimension])
        store(gradient, rows[dimension], 0.0)
        store(pull, dimension, slope + restoring)
        store(force, dimension, slope)
    # From each end inward, since a gap carries every element beyond it.
    for place in range((size - scalars - 1) * ordered - 1, -1, -1):
        dimension, side = _outward(shape, place)
        gap = _gap(state, rows[dimension], rows[dimension - side], side)
        height += log(gap)
        _carry_inward(force, dimension, dimension - side, gap * side)
        _carry_inward(pull, dimension, dimension - side, gap * side)
        add_to(pull, dimension, 1.0)
    return height


@inline
def _carry_inward(values: Rows, outer: int, inner: int, signed_gap: Lanes) -> None:
    """One step of the chain rule, from a vector's elements to its middle one and its log gaps."""
    add_to(values, inner, load(values, outer))
    store(values, outer, load(values, outer) * signed_gap)


@inline
def _other_weight(weight: Lanes) -> Lanes:
    return where(weight < 1.0, 1.0, OUTLIER_RATIO**-2)


@inline
def _switch(state: Rows, size: int, dimensions: Records, rows: Integers, pull: Rows) -> Lanes:
    """Give a level its other weight, and `pull` that prior's gradient. Return the old weight's log prior."""
    height = splat(0.0)
    for dimension in range(size):
        prior, row = dimensions[dimension], np.int64(rows[dimension])
        if prior.stride:
            weight = load(state, prior.weight + row)
            gap = load(state, prior.mean) + load(state, prior.offset + row) - load(state, row)
            add_to(pull, dimension, gap * load(state, prior.precision) * (_other_weight(weight) - weight))
            store(state, prior.weight + row, _other_weight(weight))
            height += where(weight < 1.0, load(state, prior.share) - np.log(OUTLIER_RATIO), 0.0)
    return height


@inline
def _factorise(
    state: Rows, shape: Shape, dimensions: Records, rows: Integers, curvature: Any, units: Rows, factor: Rows
) -> None:
    size, scalars, ordered = shape
    for row in range(size):
        prior = dimensions[row]
        for column in range(size):
            within = row >= scalars and column >= scalars
            store(
                factor,
                row * size + column,
                load(state, prior.precision + column - scalars) if within else splat(0.0),
            )
        if row < scalars:
            weight = load(state, prior.weight + prior.stride * np.int64(rows[row]))
            store(factor, row * size + row, load(state, prior.precision) * weight)
    for place in range((size - scalars - 1) * ordered - 1, -1, -1):
        outer, side = _outward(shape, place)
        gap = _gap(state, rows[outer], rows[outer - side], side) * side
        for other in range(scalars, size):
            _carry_inward(factor, outer * size + other, (outer - side) * size + other, gap)
        for other in range(scalars, size):
            _carry_inward(factor, other * size + outer, other * size + outer - side, gap)
        # The elements beyond a gap move along a curve, so the more there are, the shorter its step must be.
        add_to(factor, outer * size + outer, size)
    for row in range(size):
        for column in range(row + 1):
            add_to(
                factor, row * size + column, curvature[row, column] * load(units, row) * load(units, column)
            )
    cholesky(factor, size)


@inline
def _whitened(factor: Rows, step: Rows, size: int, dimension: int) -> Lanes:
    """One element of Lᵀ times the step."""
    result = load(step, dimension) / load(factor, dimension * (size + 1))
    for row in range(dimension + 1, size):
        result += load(factor, row * size + dimension) * load(step, row)
    return result


@inline
def _outward(shape: Shape, place: int) -> tuple[int, int]:
    """The dimension of a vector's gap number `place`, counted from the middle, and its side: -1 or 1."""
    size, scalars, _ = shape
    middle = (scalars + size) // 2
    return (middle - 1 - place, -1) if scalars + place < middle else (scalars + place + 1, 1)


@inline
def _gap(values: Rows, outer: int, inner: int, side: int) -> Lanes:
    return maximum((load(values, outer) - load(values, inner)) * side, _SMALLEST_GAP)


@inline
def _take_step(state: Rows, shape: Shape, rows: Integers, step: Rows, kept: Rows) -> None:
    size, scalars, ordered = shape
    for dimension in range(size):
        store(kept, REMEMBERED + dimension, load(state, rows[dimension]))
        add_to(state, rows[dimension], load(step, dimension))
    for place in range((size - scalars - 1) * ordered):
        dimension, side = _outward(shape, place)
        gap = _gap(kept, REMEMBERED + dimension, REMEMBERED + dimension - side, side)
        store(
            state,
            rows[dimension],
            load(state, rows[dimension - side]) + gap * exp(load(step, dimension)) * side,
        )


@inline
def _step_taken(state: Rows, shape: Shape, rows: Integers, kept: Rows, step: Rows) -> None:
    size, scalars, ordered = shape
    for dimension in range(size):
        store(step, dimension, load(state, rows[dimension]) - load(kept, REMEMBERED + dimension))
    for place in range((size - scalars - 1) * ordered):
        dimension, side = _outward(shape, place)
        old = _gap(kept, REMEMBERED + dimension, REMEMBERED + dimension - side, side)
        store(
            step,
            dimension,
            log(_gap(state, rows[dimension], rows[dimension - side], side) / old),
        )


@inline
def _add_secants(
    secants: Any, size: int, chance: Lanes, force: Rows, old_force: Rows, step: Rows, units: Rows
) -> None:
    """Record how far the proposal went and how much the gradient changed: their ratio is the curvature."""
    weight = chance + 0.02
    for row in range(size):
        change = (load(force, row) - load(old_force, row)) / load(units, row)
        weight = where(absolute(change) < 1e12, weight, 0.0)
        store(force, row, where(weight > 0.0, change, 0.0))
        store(step, row, where(weight > 0.0, load(step, row) * load(units, row), 0.0))
    for row in range(size):
        for column in range(row + 1):
            secants[0, row, column] += total(weight * load(step, row) * load(step, column))
            secants[1, row, column] += total(weight * load(force, row) * load(force, column))
