"""A mixture of t distributions that is fitted to a posterior, and proposes jumps between its modes.

A mixture is an array of component × (dimensions + 2) × dimensions: the Cholesky factor's rows, then the
centre, then a row that starts with the weight and the log of the density's constant.
"""

import math

import numpy as np

from panelwise.crowds.possible_worlds.maths import softmax
from panelwise.sampling.kernels import inline, kernel
from panelwise.sampling.lanes import WIDTH, Lanes, Rows, add_to, load, log, splat, sqrt, store, total, where
from panelwise.sampling.random import Stream, normal, uniform

COMPONENTS = 8
_FREEDOM = 6
# How many points' worth of a component's former spread it keeps, so that none collapses.
_SHRINKAGE = 4.0


def new_mixtures(count: int, dimensions: int) -> Rows:
    return np.zeros((count, COMPONENTS, dimensions + 2, dimensions), np.float32)


@inline
def log_density(mixture: Rows, point: Rows, work: Rows) -> Lanes:
    """At the coordinates that end `point`. Each component's share of it is left at the start of `work`."""
    size = mixture.shape[2]
    first = len(point) - size
    for component in range(COMPONENTS):
        distance = splat(0.0)
        for row in range(size):
            gap = load(point, first + row) - mixture[component, size, row]
            for column in range(row):
                gap -= load(work, COMPONENTS + column) * mixture[component, row, column]
            gap *= np.float32(1) / mixture[component, row, row]
            store(work, COMPONENTS + row, gap)
            distance += gap * gap
        decay = log(1.0 + distance * (1 / _FREEDOM)) * (0.5 * (_FREEDOM + size))
        store(work, component, mixture[component, size + 1, 1] - decay)
    return softmax(work, 0, COMPONENTS)


@inline
def propose(mixture: Rows, point: Rows, work: Rows, stream: Stream) -> None:
    """Draw the coordinates that end `point`."""
    size = mixture.shape[2]
    first = len(point) - size
    product = splat(1.0)
    for _ in range(_FREEDOM // 2):
        product *= uniform(stream)
    scale = sqrt(-0.5 * _FREEDOM / log(product))
    for row in range(size):
        store(work, row, scale * normal(stream))
    left = uniform(stream)
    for component in range(COMPONENTS):
        for row in range(size):
            value = splat(mixture[component, size, row])
            for column in range(row + 1):
                value += load(work, column) * mixture[component, row, column]
            store(point, first + row, where(left > 0.0, value, load(point, first + row)))
        left -= mixture[component, size + 1, 0]


@kernel
def fit_mixture(mixture: Rows, points: Rows, rounds: int, sums: Rows, work: Rows) -> None:
    """Start each component at one of the points, and improve them all by expectation-maximisation."""
    size = mixture.shape[2]
    first, count = points.shape[1] - size, len(points) * WIDTH
    for component in range(COMPONENTS):
        for row in range(size):
            centre, spread = (
                points[component * len(points) // COMPONENTS, first + row, component],
                splat(1e-8),
            )
            for vector in range(len(points)):
                gap = load(points[vector], first + row) - centre
                spread += gap * gap
            for column in range(row):
                mixture[component, row, column] = 0
            mixture[component, size, row] = centre
            mixture[component, row, row] = math.sqrt(total(spread) / (4 * count))
        mixture[component, size + 1, 1] = 0
    for _ in range(rounds):
        for row in range(sums.size // WIDTH):
            store(sums, row, 0.0)
        for vector in range(len(points)):
            log_density(mixture, points[vector], work)
            for component in range(COMPONENTS):
                store(work, COMPONENTS + size, 1.0)
                for row in range(size):
                    gap = load(points[vector], first + row) - mixture[component, size, row]
                    store(work, COMPONENTS + row, gap)
                for row in range(size + 1):
                    weighted = load(work, component) * load(work, COMPONENTS + row)
                    for column in range(row + 1):
                        add_to(sums[component, row], column, weighted * load(work, COMPONENTS + column))
        for component in range(COMPONENTS):
            _refit(mixture[component], sums[component], count)


@inline
def _refit(component: Rows, sums: Rows, count: int) -> None:
    """Move a component to the weighted sums of the gaps from its centre, and of their products."""
    size = component.shape[1]
    mass = total(load(sums[size], size)) + _SHRINKAGE
    weight = mass / (count + COMPONENTS * _SHRINKAGE)
    constant = math.log(weight)
    for row in range(size):
        shift = total(load(sums[size], row)) / mass
        component[size, row] += shift
        for column in range(row + 1):
            rest = total(load(sums[row], column)) / mass - shift * total(load(sums[size], column)) / mass
            for earlier in range(column):
                rest -= component[row, earlier] * component[column, earlier]
            if column < row:
                component[row, column] = rest / component[column, column]
            else:
                kept = component[row, row] * component[row, row] * _SHRINKAGE / mass
                component[row, row] = math.sqrt(abs(rest) + kept)
        constant -= math.log(component[row, row])
    component[size + 1, 0], component[size + 1, 1] = weight, constant
