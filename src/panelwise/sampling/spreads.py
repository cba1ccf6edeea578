"""Stretch a term together with its SD.

Where each level has few observations, the levels and their SD hold each other in place. Alternating this
update with the conjugate one frees them (Yu and Meng's interweaving).
"""

import numpy as np

from panelwise.sampling import langevin
from panelwise.sampling.blocks import Panel, Update
from panelwise.sampling.conjugate import set_shared_variance
from panelwise.sampling.hierarchy import Block, Layout, Records
from panelwise.sampling.kernels import kernel
from panelwise.sampling.lanes import Rows, add_to, exp, load, splat, store, zeros
from panelwise.sampling.matrices import cross_product
from panelwise.sampling.random import Stream


class SpreadUpdate:
    """An ordinary update of a small state of its own: the log of each term's stretch."""

    def __init__(self, layout: Layout, block: Block, stream: Stream) -> None:
        size = len(block.groups)
        self._likelihood = block.likelihood
        self._terms = layout.records(block.groups)
        # Two constant rows follow the stretches: 0 gives them a flat prior, and 1 is their unit.
        self._stretch, self._slope, self._applied = zeros(size + 2), zeros(size), zeros(size)
        self._stretch[-1] = 1
        dimensions = np.array(
            [(size, size, size + 1, size, False, langevin.NO_SLOPE)] * size, langevin.DIMENSION
        )
        self.panels = [Panel(dimensions, np.array([[*range(size), 0]]), block.sizes // 4)]
        self._update = Update(self.panels, 1, self._evaluate, stream)

    def __call__(self, state: Rows, gradient: Rows, phase: int, caution: float) -> None:
        self._state, self._gradient, self._moved = state, gradient, False
        self._update(self._stretch, self._slope, phase, caution)
        _stretch_terms(state, self._terms, self._stretch, self._applied, True)

    def _evaluate(self, stretch: Rows, slope: Rows, density: Rows) -> None:
        if self._moved:
            _stretch_terms(self._state, self._terms, stretch, self._applied, False)
        self._moved = True
        self._likelihood(self._state, self._gradient, density)
        _collect(self._state, self._gradient, self._terms, stretch, slope, density)


@kernel
def _stretch_terms(state: Rows, terms: Records, stretch: Rows, applied: Rows, final: bool) -> None:
    for index in range(len(terms)):
        term = terms[index]
        factor = exp(load(stretch, index) - load(applied, index))
        for column in range(term.width):
            mean = load(state, term.mean + column)
            for row in range(term.first + column, term.mean, term.width):
                store(state, row, mean + (load(state, row) - mean) * factor)
        set_shared_variance(state, term, load(state, term.covariance) * factor * factor)
        if final:
            store(stretch, index, 0.0)
        store(applied, index, load(stretch, index))


@kernel
def _collect(state: Rows, gradient: Rows, terms: Records, stretch: Rows, slope: Rows, density: Rows) -> None:
    """Turn the parameters' gradient into the stretches', and add each SD's hyperprior."""
    for index in range(len(terms)):
        term = terms[index]
        push = load(state, term.precision) * term.scatter
        for first in range(term.first, term.first + term.width):
            mean = load(state, term.mean + first - term.first)
            along = cross_product(gradient, first, splat(0.0), state, first, mean, term.width, term.levels)
            add_to(slope, index, along + push - term.degrees)
            add_to(density, 1, -0.5 * push - load(stretch, index) * term.degrees)
        for row in range(term.first, term.mean):
            store(gradient, row, 0.0)
