"""Stretch a term together with its SD, and slide a vector term together with its mean.

Where each level has few observations, the levels and their prior hold each other in place. Alternating this
update with the conjugate one frees them (Yu and Meng's interweaving).

A level follows its SD only as far as its observations let it. In prior SDs, let it lie at z, with posterior
mean d and variance w. As the log of the SD grows by t, dz/dt = w·d − (1 − w)·z keeps a normal posterior's
quantiles, so the SD moves almost as if the levels were integrated out. Warm-up learns d and w.
"""

import weakref
from functools import partial
from typing import Any

import numpy as np

from panelwise.sampling import langevin
from panelwise.sampling.blocks import Proposals, Update
from panelwise.sampling.conjugate import set_shared_variance
from panelwise.sampling.hierarchy import Block, Layout, Records, Term, blank_density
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
    expm1,
    from_bits,
    load,
    maximum,
    minimum,
    splat,
    split_exponent,
    split_log2,
    sqrt,
    store,
    total,
    where,
    zeros,
)
from panelwise.sampling.priors import OUTLIER_RATIO
from panelwise.sampling.random import Stream

# The columns of `paths`: 1 − w, and the z that the flow leaves in place.
_RATE, _REST = range(2)
_LEAST_RATE, _MOSTLY, _SHARPENING = 0.01, 0.6, 0.65
# So many factors between 1/2 and 2 can be multiplied far from overflow.
_SAFE_PRODUCT = 16


class SpreadUpdate:
    """An ordinary update of a small state of its own: the log of each term's stretch, and then the slides.

    Its passes use the groups of the block that comes `following` it, and so spare that block its first pass.
    """

    def __init__(
        self, layout: Layout, block: Block, following: Update, theirs: list[Term], unit: int, stream: Stream
    ) -> None:
        stretches, self._unit = len(block.groups), unit
        size = stretches + sum(term.width for term in block.groups if term.width > 1 and term.prior.mean_sd)
        # A group without observations is never written, so it must not hold another block's likelihood.
        following.density = self._density = blank_density(len(following.density))
        self._likelihood = block.likelihood
        self._terms, self._theirs = layout.records(block.groups), layout.records(theirs)
        self._theirs_rows = [layout.rows(term) for term in theirs]
        self._only_ours = [layout.rows(term) for term in block.groups if term not in theirs]
        self._old_gradient, self._new_density = zeros(layout.reported), blank_density(len(self._density))
        self._paths, self._moments = (
            np.zeros((layout.reported, 2), np.float32),
            np.zeros((layout.reported, 5), np.float32),
        )
        # After the stretches and slides come their units, a 0 for a flat prior, and a 1.
        self._stretch, self._slope, self._applied = zeros(2 * size + 2), zeros(size), zeros(size)
        self._stretch[size : 2 * size], self._stretch[-1], self._whole = 1, 1, zeros(1, 2)
        dimensions, number = np.zeros(size, langevin.DIMENSION), np.arange(size)
        for field in ("mean", "precision", "offset"):
            dimensions[field] = 2 * size
        dimensions["weight"], dimensions["unit"], dimensions["scalars"] = 2 * size + 1, size + number, size
        self._vectors = np.flatnonzero(self._terms["width"] > 1)
        self._proposals = Proposals(dimensions, np.array([[*range(size), 0]]), block.sizes // 4)
        # A cycle of references would keep a large table's state in memory long after its run.
        weak: Any = weakref.proxy(self)
        self._update = Update(
            [self._proposals], blank_density(1), partial(SpreadUpdate._evaluate, weak), stream
        )

    def __call__(self, state: Rows, gradient: Rows, phase: int, caution: float) -> None:
        self._state, self._gradient, self._moved, self._tuning = (
            state,
            gradient,
            False,
            phase != langevin.SAMPLING,
        )
        self._stretch[len(self._slope) + len(self._terms) : -2] = state[self._unit]
        self._update(self._stretch, self._slope, phase, caution)
        _hand_over(
            self._stretch, self._theirs, gradient, self._old_gradient, self._density, self._new_density
        )
        _stretch_terms(state, self._terms, self._paths, self._stretch, self._applied, self._whole, True)

    def learn(self) -> None:
        """Learn the proposals' curvature, and the levels' paths, from the warm-up so far."""
        self._proposals.learn_curvature()
        z, g, zz, zg = self._moments[:, 1:].T / np.maximum(self._moments[:, 0], 1)
        # With the likelihood's gradient g, these are exact for a normal posterior after any number of draws.
        information = np.maximum(z * g - zg, 0) / np.maximum(zz - z * z, 1e-12)
        rate = np.maximum(information / (1 + information), _LEAST_RATE)
        mean = rate * z + (1 - rate) * g
        self._paths[:, _RATE], self._paths[:, _REST] = rate, (1 - rate) * mean / rate
        self._moments *= 0.3

    def forget(self) -> None:
        """Free what warm-up gathered. Pages of memory that are never written cost nothing."""
        self._moments = np.zeros(self._moments.shape, np.float32)

    def well_measured(self) -> bool:
        """Whether the observations, and not the prior, do most to place every term's levels."""
        return all(self._paths[term["first"] : term["mean"], _RATE].mean() > _MOSTLY for term in self._terms)

    def _evaluate(self, stretch: Rows, slope: Rows, whole: Rows) -> None:
        state, gradient, terms, paths = self._state, self._gradient, self._terms, self._paths
        density = self._new_density if self._moved else self._density
        whole[:] = 0
        if self._moved:
            _stretch_terms(state, terms, paths, stretch, self._applied, whole, False)
        for index in self._vectors:
            # Vectors are measured so poorly that the wider their spread is, the more they say of it.
            variance = state[terms[index]["covariance"]] * state[self._unit]
            stretch[len(slope) + index] = variance**_SHARPENING
        self._likelihood(state, gradient, density)
        learning = self._moments if self._tuning and not self._moved else self._moments[:0]
        _collect(state, gradient, density, self._density, terms, paths, learning, stretch, slope, whole)
        for rows in self._only_ours:
            gradient[rows] = 0
        if not self._moved:
            for rows in self._theirs_rows:
                self._old_gradient[rows], gradient[rows] = gradient[rows], 0
        self._moved = True


@inline
def _prior_sd(state: Rows, term: Any, level: int, sd: Lanes) -> Lanes:
    return where(load(state, term.weights + level * term.stride) < 1.0, sd * OUTLIER_RATIO, sd)


@kernel
def _stretch_terms(
    state: Rows, terms: Records, paths: Rows, stretch: Rows, applied: Rows, whole: Rows, final: bool
) -> None:
    """Move from the `applied` stretch to this one, and add the change in the levels' log prior to `whole`."""
    slide = len(terms)
    for index in range(len(terms)):
        term = terms[index]
        change, sd = load(stretch, index) - load(applied, index), sqrt(load(state, term.covariance))
        factor = exp(change)
        for column in range(term.width):
            mean, gain = load(state, term.mean + column), splat(0.0)
            if term.width > 1 and term.learns_mean:
                add_to(state, term.mean + column, load(stretch, slide) - load(applied, slide))
                slide += 1
            moved = load(state, term.mean + column)
            for level in range(term.levels):
                row, own = (
                    np.uint64(term.first + level * term.width + column),
                    _prior_sd(state, term, level, sd),
                )
                offset = load(state, term.offsets + level * term.stride)
                old, log_slope = (load(state, row) - mean - offset) / own, change * -paths[row, _RATE]
                step = (old - paths[row, _REST]) * expm1(log_slope)
                store(state, row, moved + (offset + (old + step) * own) * factor)
                gain += log_slope - step * (old + 0.5 * step)
            add_to(whole, 1, gain)
        for place in range(term.offsets, term.offsets + term.levels * term.stride):
            store(state, place, load(state, place) * factor)
        set_shared_variance(state, term, load(state, term.covariance) * factor * factor)
    for index in range(len(applied)):
        if final:
            store(stretch, index, 0.0)
        store(applied, index, load(stretch, index))


@kernel
def _collect(
    state: Rows,
    gradient: Rows,
    density: Rows,
    before: Rows,
    terms: Records,
    paths: Rows,
    moments: Rows,
    stretch: Rows,
    slope: Rows,
    whole: Rows,
) -> None:
    """The stretches' gradient, and the change in log likelihood since `before`, with the log hyperpriors."""
    height, slide = splat(0.0), len(terms)
    twos, ratio = as_bits(splat(0.0)), splat(1.0)
    for group in range(len(density)):
        twos += as_bits(load(density, 2 * group)) - as_bits(load(before, 2 * group))
        ratio *= load(density, 2 * group + 1) / load(before, 2 * group + 1)
        if group % _SAFE_PRODUCT == 0:
            exponent, ratio = split_exponent(ratio)
            twos += exponent - 127
    for index in range(len(terms)):
        term = terms[index]
        push, sd = load(state, term.precision) * term.scatter, sqrt(load(state, term.covariance))
        for column in range(term.width):
            mean, along, across = load(state, term.mean + column), push - term.degrees, splat(0.0)
            for level in range(term.levels):
                row, own = (
                    np.uint64(term.first + level * term.width + column),
                    _prior_sd(state, term, level, sd),
                )
                gap = load(state, row) - mean
                standard = (gap - load(state, term.offsets + level * term.stride)) / own
                flow = (paths[row, _REST] - standard) * paths[row, _RATE]
                along += load(gradient, row) * (gap + own * flow) - standard * flow - paths[row, _RATE]
                across += load(gradient, row)
                if len(moments):
                    moments[row, 0] += WIDTH
                    moments[row, 1] += total(standard)
                    moments[row, 2] += total(load(gradient, row) * own)
                    moments[row, 3] += total(standard * standard)
                    moments[row, 4] += total(standard * load(gradient, row) * own)
            add_to(slope, index, along)
            height -= 0.5 * push + load(stretch, index) * term.degrees
            if term.width > 1 and term.learns_mean:
                gap = mean - load(state, term.centre + column)
                add_to(slope, slide, across - gap * term.mean_precision)
                height -= gap * gap * (0.5 * term.mean_precision)
                slide += 1
    exponent, factor = split_log2(minimum(maximum((height + load(whole, 1)) / LN2, -1e6), 1e6))
    store(whole, 0, from_bits(twos + exponent))
    store(whole, 1, ratio * factor)


@kernel
def _hand_over(
    stretch: Rows, theirs: Records, gradient: Rows, old_gradient: Rows, density: Rows, new_density: Rows
) -> None:
    """Leave each chain's gradient and density, at the state that it kept, for the following block."""
    accepted = absolute(load(stretch, 0)) > 0.0
    for row in range(2 * len(density)):
        store(density, row, where(accepted, load(new_density, row), load(density, row)))
    for index in range(len(theirs)):
        for row in range(theirs[index].first, theirs[index].mean):
            store(gradient, row, where(accepted, load(gradient, row), load(old_gradient, row)))
