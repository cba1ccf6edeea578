"""Sixteen chains over some questions' parameters, and a summary of their draws."""

from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

import numpy as np

from panelwise.arrays import Floats
from panelwise.crowds.contract import INTERVAL
from panelwise.crowds.possible_worlds.layout import CHANCES, SCRATCH, SHARPNESS, Form, Questions, prior_points
from panelwise.crowds.possible_worlds.mixture import COMPONENTS, fit_mixture, new_mixtures
from panelwise.crowds.possible_worlds.moves import ARCHIVE, Ladders, Scratch, advance, anneal
from panelwise.sampling.diagnostics import split_diagnostics
from panelwise.sampling.lanes import WIDTH, Rows, zeros
from panelwise.sampling.random import new_stream

_SMALL_POPULATION, _LARGE_POPULATION = 64, 256
_SMALL_CROWD = 100
# Room for rungs, which is most of the memory of a large survey. Thirty respondents use about four.
_RUNG_BUDGET, _FEWEST_RUNGS, _MOST_RUNGS = 4096, 12, 48
_FITTING_ROUNDS = 10
_SWEEPS_TO_FORGET, _MOST_EFFORT = 5, 64


class QuestionChains:
    """The chains of questions that share a form. Traits are respondent × (expertise, calibration)."""

    def __init__(self, form: Form, data: Questions, respondents: int, rng: np.random.Generator) -> None:
        count, size = len(data.concentration), form.size - form.coordinates
        self.form, self.data = form, data
        self.seed = int(rng.integers(2**63))
        rungs = min(max(_RUNG_BUDGET // count, _FEWEST_RUNGS), _MOST_RUNGS)
        self.ladders = Ladders(
            np.zeros(count, np.int64),
            np.ones(count, np.int64),
            np.zeros((count, rungs)),
            zeros(count, rungs, form.size),
            zeros(count, rungs, ARCHIVE, size),
            new_mixtures(count, size),
        )
        spare = zeros(max(_LARGE_POPULATION, form.size + COMPONENTS))
        self.workspace = Scratch(zeros(form.size), zeros(SCRATCH), spare, zeros(respondents), new_stream(rng))
        self.visited = zeros(0, count, size)
        """Coordinates that any chains have reached, by draw and question. Jumps always aim at them too."""
        self._sums = zeros(COMPONENTS, size + 1, size + 1)

    @property
    def points(self) -> Rows:
        """A copy of each question's points in the posterior."""
        return self.ladders.points[np.arange(len(self.ladders.rungs)), self.ladders.rungs - 1]

    @points.setter
    def points(self, points: Rows) -> None:
        self.ladders.points[np.arange(len(points)), self.ladders.rungs - 1] = points

    def tune(self, traits: Rows) -> None:
        """Build ladders and mixtures for these traits. The first call starts the chains in the posterior."""
        ladders = self.ladders
        for question, (first, last) in enumerate(pairwise(self.data.starts)):
            easy = self.form.signals == 2 and self.data.codes[first:last, 2].sum() <= _SMALL_CROWD
            vectors = _SMALL_POPULATION if easy else _LARGE_POPULATION
            population, copy = zeros(2, vectors, self.form.size)
            population[:] = _prior(self.form, tuple(self.data.concentration[question]), vectors, self.seed)
            last_rung = ladders.rungs[question] - 1
            reached = ladders.points[question, last_rung].copy()
            anneal(self.form, self.data, question, traits, population, copy, ladders, self.workspace)
            self.aim(question, population)
            # A chain under way keeps its own course, or R-hat could not show chains disagreeing.
            if last_rung >= 0:
                ladders.points[question, ladders.rungs[question] - 1] = reached

    def aim(self, question: int, points: Rows) -> None:
        """Fit a question's jumps to these points."""
        if len(self.visited):
            visited = self.visited[:, question]
            points = np.concatenate(
                [points[:: -(-len(points) // len(visited)), -visited.shape[1] :], visited]
            )
        fit_mixture(
            self.ladders.mixtures[question], points, _FITTING_ROUNDS, self._sums, self.workspace.spare
        )

    def advance(self, draws: Rows, jumps: int, traits: Rows, hot_traits: Rows) -> None:
        """Fill `draws`, which is draw × question × point."""
        coupled = traits is not hot_traits
        advance(self.form, self.data, self.ladders, traits, hot_traits, coupled, jumps, draws, self.workspace)

    def raise_efforts(self, factors: Floats, most: int) -> None:
        """Multiply each question's moves, up to this many."""
        efforts = self.ladders.efforts
        extra = np.minimum(efforts * factors, most) - 1
        # Where most questions are slow the traits are the cause, and more moves would only cost time. That is
        # likelier in a large crowd, whose moves also cost more.
        allowance = most * min(_SMALL_CROWD * len(efforts) / len(self.data.codes), 1)
        efforts[:] = 1 + np.round(extra / max(extra.sum() / max(len(efforts), allowance), 1))

    def help_slow_questions(self, draws: Rows, sweeps: int) -> None:
        """Give more moves and better jumps to questions that mixed slowly in these draws from `sweeps`."""
        size, _ = split_diagnostics(draws.reshape(1, len(draws), -1, WIDTH), len(draws))
        size = size.reshape(draws.shape[1:3]).min(1)
        # Thinned draws cannot show mixing that is quicker than their spacing.
        slowness = (sweeps * WIDTH / size - 2 * sweeps / len(draws)) / _SWEEPS_TO_FORGET
        self.raise_efforts(slowness.clip(1, 4), _MOST_EFFORT)
        for question in np.flatnonzero(slowness > 1).tolist():
            annealed = self.ladders.archives[question, self.ladders.rungs[question] - 1]
            self.aim(question, np.concatenate([annealed, draws[:, question, self.form.coordinates :]]))


@lru_cache(maxsize=8)
def _prior(form: Form, concentration: tuple[float, ...], vectors: int, seed: int) -> Rows:
    return prior_points(form, np.array(concentration), vectors, np.random.default_rng(seed))


_VECTORS_KEPT = 96


@dataclass(frozen=True)
class Summary:
    """Mean, SD and 90% interval (the last axis) of each parameter."""

    chances: Floats
    error: float
    """The largest Monte Carlo standard error of the chances."""
    scalars: Floats
    """In the order of a point's rows, from the vote's sharpness on."""
    world_prior: Floats
    signal_matrix: Floats


def summarise(form: Form, draws: Rows, chances: Floats, error: float) -> Summary:
    """Summarise draws of points (draw × row)."""
    rows = draws[:: -(-len(draws) // _VECTORS_KEPT), : form.coordinates].swapaxes(0, 1)
    described = describe(rows.reshape(form.coordinates, -1))
    return Summary(
        chances / chances.sum(),
        error,
        described[SHARPNESS:CHANCES],
        described[form.world_prior : form.signal_matrix],
        described[form.signal_matrix :].reshape(form.signals, form.worlds, -1),
    )


def describe(draws: Rows) -> Floats:
    """Replace the last axis by its mean, SD and interval."""
    ends = np.sort(draws)[..., [int(end * draws.shape[-1]) for end in INTERVAL]]
    mean = draws.mean(-1, keepdims=True, dtype=np.float64)
    return np.concatenate([mean, np.sqrt(np.square(draws - mean).mean(-1, keepdims=True)), ends], -1)
