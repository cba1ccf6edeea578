"""Sixteen chains over some questions' parameters."""

from functools import lru_cache

import numpy as np

from panelwise.crowds.possible_worlds.layout import Form, Questions, prior_points
from panelwise.crowds.possible_worlds.likelihood import SCRATCH
from panelwise.crowds.possible_worlds.mixture import COMPONENTS, fit_mixture, new_mixtures
from panelwise.crowds.possible_worlds.moves import ARCHIVE, RUNGS, Bench, Ladders, advance, anneal
from panelwise.sampling.lanes import Rows, zeros
from panelwise.sampling.random import new_stream

_SMALL_POPULATION, _LARGE_POPULATION = 64, 256
_SMALL_CROWD = 100
_FITTING_ROUNDS = 10


class QuestionChains:
    """The chains of questions that share a form. Traits are respondent × (expertise, calibration)."""

    def __init__(self, form: Form, data: Questions, respondents: int, rng: np.random.Generator) -> None:
        count, size = len(data.concentration), form.size - form.coordinates
        self.form, self.data = form, data
        self.seed = int(rng.integers(2**63))
        self.ladders = Ladders(
            np.zeros(count, np.int64),
            np.zeros((count, RUNGS)),
            zeros(count, RUNGS, form.size),
            zeros(count, RUNGS, ARCHIVE, size),
            new_mixtures(count, size),
        )
        spare = zeros(max(_LARGE_POPULATION, form.size + COMPONENTS))
        self.bench = Bench(zeros(form.size), zeros(SCRATCH), spare, zeros(respondents), new_stream(rng))
        self._sums = zeros(COMPONENTS, size + 1, size + 1)

    def tune(self, question: int, traits: Rows) -> None:
        """Build a question's ladder and mixture for these traits, and start its chains in the posterior."""
        first, last = self.data.starts[question : question + 2]
        easy = self.form.signals == 2 and self.data.marks[first:last, 2].sum() <= _SMALL_CROWD
        vectors = _SMALL_POPULATION if easy else _LARGE_POPULATION
        population, copy = zeros(2, vectors, self.form.size)
        population[:] = _prior(self.form, tuple(self.data.concentration[question]), vectors, self.seed)
        anneal(self.form, self.data, question, traits, population, copy, self.ladders, self.bench)
        self.aim(question, population)

    def aim(self, question: int, points: Rows) -> None:
        """Fit a question's jumps to these points."""
        fit_mixture(self.ladders.mixtures[question], points, _FITTING_ROUNDS, self._sums, self.bench.spare)

    def advance(self, draws: Rows, jumps: int, traits: Rows, hot_traits: Rows) -> None:
        """Fill `draws`, which is draw × question × point."""
        coupled = traits is not hot_traits
        advance(self.form, self.data, self.ladders, traits, hot_traits, coupled, jumps, draws, self.bench)

    def posterior_points(self) -> Rows:
        """A copy of each question's point on its last rung."""
        return self.ladders.points[np.arange(len(self.ladders.rungs)), self.ladders.rungs - 1]

    def restore(self, points: Rows) -> None:
        """Put points on the last rungs."""
        self.ladders.points[np.arange(len(self.ladders.rungs)), self.ladders.rungs - 1] = points


@lru_cache(maxsize=8)
def _prior(form: Form, concentration: tuple[float, ...], vectors: int, seed: int) -> Rows:
    return prior_points(form, np.array(concentration), vectors, np.random.default_rng(seed))
