"""Metropolis-Hastings within Gibbs for a `Hierarchy`, 16 chains at a time."""

import numpy as np

from panelwise.errors import InputError
from panelwise.messages import Message
from panelwise.sampling.blocks import block_updates
from panelwise.sampling.conjugate import hyperparameter_update
from panelwise.sampling.hierarchy import Block, Hierarchy, Layout
from panelwise.sampling.lanes import WIDTH, Rows, zeros
from panelwise.sampling.langevin import CLIMBING, LEAPING, SAMPLING, STEPPING, SWITCHING, TUNING
from panelwise.sampling.mixture import MixtureUpdate
from panelwise.sampling.priors import BETWEEN, SHARE
from panelwise.sampling.random import new_stream
from panelwise.sampling.rescaling import rescale
from panelwise.sampling.shifts import Shifts
from panelwise.sampling.spreads import SpreadUpdate

NEST = 8
"""This many chains start from one point, and are judged together by nested R-hat."""
_CLIMB = 14
_MOVES = LEAPING, LEAPING, STEPPING, LEAPING, LEAPING, STEPPING, LEAPING, SWITCHING
_UNBOUNDED_MOVES = (LEAPING, SWITCHING) * 3
_FEW_LEVELS, _MOST_TURNS = 12, 8
# An update that mixes well enough without every turn gets one sweep in this many.
_WAITING = 3
_OPPOSITION = 0.9
# Every so often the steps are short, so that no chain stays where the usual step is too long.
_CAUTIOUS_EVERY, _CAUTION = 32, 0.25


class Gibbs:
    def __init__(self, hierarchy: Hierarchy, generator: np.random.Generator) -> None:
        layout = hierarchy.layout
        self._layout, self._stream = layout, new_stream(generator)
        self.state, self._gradient = _scattered_start(layout, generator), zeros(layout.size)
        floating = [rescaling.unit for rescaling in hierarchy.rescalings if rescaling.floating]
        unit = layout.record(floating[0])["precision"] if floating and floating[0] else layout.one
        self._updates = block_updates(layout, hierarchy.blocks, unit, self._stream)
        self._turns = [
            update
            for update, block in zip(self._updates, hierarchy.blocks, strict=True)
            for _ in range(_turn_count(block))
        ]
        self._unbounded = block_updates(layout, hierarchy.unbounded, unit, self._stream)
        self._spreads = hierarchy.spreads and SpreadUpdate(
            layout, hierarchy.spreads, self._updates[0], list(hierarchy.blocks[0].groups), unit, self._stream
        )
        # The spread of poorly measured vectors is so much the slowest to mix that the other blocks can wait.
        slow = hierarchy.spreads and any(
            term.width > 1 and term in hierarchy.spreads.groups for term in hierarchy.blocks[0].groups
        )
        self._pace, self._spreads_pace = _WAITING if slow else 1, 1
        self._shifts = Shifts(layout, hierarchy.shifts)
        self._rescalings = []
        for rescaling in hierarchy.rescalings:
            terms = [rescaling.slope, *rescaling.stretched]
            records = layout.records(terms)
            # A covariance of few levels is mostly its hyperprior, and holds the unit less if left behind.
            records["learns_variance"] &= (records["levels"] >= _FEW_LEVELS) | (records["stride"] > 0)
            self._rescalings.append(
                (records, terms.index(rescaling.unit or rescaling.slope), rescaling.pivoted)
            )
        widest = max(term.width for term in layout.terms)
        self._matrix, self._vector = zeros(widest * widest), zeros(max(widest, 5))
        # With few levels a mean, a covariance and the unit hold each other back, and more turns cost little.
        normal = [term for term in layout.terms if not term.mixture]
        few = [term for term in normal if term.levels < _FEW_LEVELS and term.prior.mean_sd]
        self._hyperparameter_turns = [layout.records(normal + few)]
        if few:
            self._hyperparameter_turns.append(layout.records(few + few))
        self._draw_priors = hyperparameter_update(layout.table)
        self._mixtures = [MixtureUpdate(layout, term, self._stream) for term in layout.terms if term.mixture]
        self._sweeps = 0

    def warm_up(self, sweep: int, sweeps: int) -> None:
        self._sweep(CLIMBING if self._sweeps < _CLIMB else TUNING, 1.0)
        if sweep + 1 in {2, 5, 10, _CLIMB + 6, sweeps * 2 // 5, sweeps * 4 // 5}:
            self._check_range()
            for update in self._updates + self._unbounded:
                for proposals in update.proposals:
                    proposals.learn_curvature()
            if self._spreads and self._sweeps > _CLIMB:
                self._spreads.learn()
                # A population with outliers mixes more slowly than well measured spreads do without help.
                self._spreads_pace = _WAITING if self._mixtures and self._spreads.well_measured() else 1
        if self._spreads and sweep + 1 == sweeps:
            self._spreads.forget()

    def sweep(self) -> None:
        cautious = self._sweeps % _CAUTIOUS_EVERY == 0
        self._sweep(SAMPLING, _CAUTION if cautious else 1.0)
        if cautious:
            self._check_range()

    def record(self, draw: Rows) -> None:
        """The state on the standard scale."""
        draw[:] = self.state[: self._layout.reported]
        self._shifts.pin(draw, self._stream)
        self._rescale(draw, True)

    def _sweep(self, phase: int, caution: float) -> None:
        self._sweeps += 1
        evaluated, move = False, _MOVES[self._sweeps % len(_MOVES)] if phase == SAMPLING else STEPPING
        if self._spreads and phase != CLIMBING and self._sweeps % self._spreads_pace == 0:
            self._spreads(self.state, self._gradient, phase, caution)
            evaluated = True
        for update in self._turns if phase != SAMPLING or self._sweeps % self._pace == 0 else self._turns[:1]:
            update(self.state, self._gradient, phase, caution, evaluated, move)
            evaluated = False
        for update in self._unbounded:
            for move in _UNBOUNDED_MOVES if phase == SAMPLING else [STEPPING]:
                update(self.state, self._gradient, phase, caution, False, move)
        self._shifts.draw(self.state, self._stream)
        if phase != CLIMBING or self._sweeps > _CLIMB // 3:
            opposition = _OPPOSITION if phase == SAMPLING and caution == 1 else 0.0
            for mixture in self._mixtures:
                mixture(self.state)
            for terms in self._hyperparameter_turns:
                self._draw_priors(self.state, terms, opposition, self._stream, self._matrix, self._vector)
                self._rescale(self.state, False)

    def _check_range(self) -> None:
        """A covariance of many long, barely measured vectors can collapse beyond single precision."""
        if not np.isfinite(self.state[self._layout.table["covariance"]]).all():
            raise InputError(
                Message(
                    "sampling.out_of_range",
                    "These ratings are too few for all the thresholds of this model, whose estimates ran "
                    "away. Choose another with {--model}.",
                )
            )

    def _rescale(self, state: Rows, pinning: bool) -> None:
        for terms, unit, pivoted in self._rescalings:
            rescale(state, pinning, terms, unit, pivoted, self._stream, self._vector)


def _turn_count(block: Block) -> int:
    """Long vectors with few observations mix slowly, and cost less to update than their covariances do."""
    cubes = sum(term.width**3 for term in block.groups if term.prior.sd is None and not term.isotropic)
    return int(np.clip(cubes // (5 * block.sizes.sum()), 1, _MOST_TURNS))


def _scattered_start(layout: Layout, generator: np.random.Generator) -> Rows:
    """Nests of chains start apart, around the first guess, so that R-hat can tell whether they have met."""
    state = layout.blank_state()
    for term, record in zip(layout.terms, layout.table, strict=True):
        sd = term.prior.sd or (0.3 if term.logarithmic else 1.0)
        nests = generator.standard_normal((term.levels, 1, WIDTH // NEST), np.float32)
        noise = 0.5 * (sd if term.pattern is None else min(sd, 1.0)) * nests.repeat(NEST, axis=2)
        if term.frozen is not None:
            noise[term.frozen] = 0
        state[layout.rows(term)] = (term.start[..., None].astype(np.float32) + noise).reshape(-1, WIDTH)
        state[layout.rows(term, "mean")] = (term.start.mean(axis=0) if term.prior.mean_sd else term.centre)[
            :, None
        ]
        covariance = sd**2 * np.eye(term.width) if term.pattern is None else term.pattern
        state[layout.rows(term, "covariance")] = covariance[np.tril_indices(term.width)][:, None]
        state[record["precision"] :][: covariance.size] = np.linalg.inv(covariance).reshape(-1, 1)
        if term.mixture:
            logit = SHARE[0] if term.mixture == "learned" else np.log(term.mixture / (1 - term.mixture))
            state[layout.rows(term, "mixture")] = np.array([[logit], [BETWEEN[0]]])
            state[record["weights"] :][: term.levels] = 1
        state[record["centre"] :][: term.width] = term.centre[:, None]
    return state
