"""Random numbers for 16 chains at once, from Blackman and Vigna's xoshiro128+."""

import math
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from panelwise.sampling.kernels import inline
from panelwise.sampling.lanes import (
    WIDTH,
    Lanes,
    absolute,
    any_lane,
    exp,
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
    return height_on_circle(stream, squared_radius(stream, 0.0))


@inline
def squared_radius(stream: Stream, degrees: float) -> Lanes:
    """Half of Bailey's method for Student's t or, with 0 degrees, of Box and Muller's for the normal."""
    square = -2.0 * log(uniform(stream))
    return maximum(exp(square * (1 / degrees)) - 1.0, 0.0) * degrees if degrees else square


@inline
def height_on_circle(stream: Stream, square: Lanes) -> Lanes:
    """The other half: the height of a random point at that squared radius."""
    half_turns = uniform(stream) - 0.5
    return sqrt(square) * half_turns * polynomial(half_turns * half_turns, _SINE_OVER_X)


@inline
def gamma(stream: Stream, shape: Lanes) -> Lanes:
    """Gamma with scale 1 and a shape of at least 1, by Marsaglia and Tsang's method."""
    centre, result = shape - 1 / 3, splat(-1.0)
    while any_lane((result < 0.0) & (centre > 0.0)):
        value, log_weight = _cubed(normal(stream), centre)
        result = where((result < 0.0) & (log(uniform(stream)) < log_weight), value, result)
    return result


@inline
def gamma_opposite(stream: Stream, shape: float, last: Lanes, opposition: float) -> Lanes:
    """A Metropolis step that leaves the same gamma as it is, and has a correlation near −`opposition`."""
    centre = splat(shape - 1 / 3)
    deviate = (exp(log(last / centre) * (1 / 3)) - 1.0) * sqrt(9.0 * centre)
    trial = normal(stream) * math.sqrt(1 - opposition * opposition) - deviate * opposition
    value, log_weight = _cubed(trial, centre)
    accepted = (value > 0.0) & (log(uniform(stream)) < log_weight - _cubed(deviate, centre)[1])
    return where(accepted, value, last)


@inline
def _cubed(deviate: Lanes, centre: Lanes) -> tuple[Lanes, Lanes]:
    """A normal deviate made nearly gamma, and the log of the weight that makes it exactly so."""
    excess = deviate / sqrt(9.0 * centre)
    cube = (1.0 + excess) * (1.0 + excess) * (1.0 + excess)
    # Large shapes lose the exact form to rounding, and there its series is as good as exact.
    series = -0.75 * excess * excess * excess * excess * (1.0 - 0.8 * excess)
    exact = 4.5 * excess * excess + 1.0 - cube + log(maximum(cube, 1e-30))
    near = (centre > 1000.0) & (absolute(excess) < 0.1)
    return centre * cube, where(cube > 0.0, centre * where(near, series, exact), -1e30)
