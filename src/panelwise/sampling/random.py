"""Random numbers for 16 chains at once, from Blackman and Vigna's xoshiro128+."""

import math
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from panelwise.sampling.kernels import inline
from panelwise.sampling.lanes import (
    WIDTH,
    Lanes,
    any_lane,
    fit_polynomial,
    load,
    log,
    maximum,
    polynomial,
    signed_value,
    splat,
    sqrt,
    store,
    where,
    zeros,
)

Stream: TypeAlias = NDArray[np.uint32]

_SINE_OVER_X = fit_polynomial(lambda square: np.sin(math.pi * np.sqrt(square)) / np.sqrt(square), 4, 0, 0.25)


def new_stream(generator: np.random.Generator) -> Stream:
    stream = zeros(4).view(np.uint32)
    stream[:] = generator.integers(1, 2**32, (4, WIDTH))
    return stream


@inline
def uniform(stream: Stream) -> Lanes:
    """Strictly between 0 and 1."""
    first, second = load(stream, 0), load(stream, 1)
    third, fourth = load(stream, 2) ^ first, load(stream, 3)
    result = first + fourth
    fourth ^= second
    store(stream, 0, first ^ fourth)
    store(stream, 1, second ^ third)
    store(stream, 2, third ^ (second << 9))
    store(stream, 3, (fourth << 11) | (fourth >> 21))
    return signed_value((result >> 8) | 1) * 2.0**-24


@inline
def normal(stream: Stream) -> Lanes:
    """Standard normal, by Box and Muller's method."""
    angle = uniform(stream) - 0.5
    return sqrt(-2.0 * log(uniform(stream))) * angle * polynomial(angle * angle, _SINE_OVER_X)


@inline
def gamma(stream: Stream, shape: Lanes) -> Lanes:
    """Gamma with scale 1 and a shape of at least 1, by Marsaglia and Tsang's method."""
    centre = shape - 1 / 3
    step = 1.0 / sqrt(9.0 * centre)
    result = splat(-1.0)
    while any_lane((result < 0.0) & (centre > 0.0)):
        deviate = normal(stream)
        excess = step * deviate
        cube = (1.0 + excess) * (1.0 + excess) * (1.0 + excess)
        # Large shapes lose the exact form to rounding, and there its series is as good as exact.
        series = -0.75 * excess * excess * excess * excess * (1.0 - 0.8 * excess)
        exact = 4.5 * excess * excess + 1.0 - cube + log(maximum(cube, 1e-30))
        accepted = (cube > 0.0) & (log(uniform(stream)) < centre * where(centre > 1000.0, series, exact))
        result = where((result < 0.0) & accepted, centre * cube, result)
    return result
