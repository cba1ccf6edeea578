"""Fit each question by itself."""

from dataclasses import dataclass

import numpy as np

from panelwise.crowds.possible_worlds.chains import QuestionChains
from panelwise.crowds.possible_worlds.layout import CHANCES, SHARPNESS, Form, Questions
from panelwise.crowds.possible_worlds.summary import Summary, summarise
from panelwise.crowds.verdict import Convergence
from panelwise.progress import announce
from panelwise.sampling.diagnostics import split_diagnostics
from panelwise.sampling.lanes import Rows, zeros
from panelwise.sampling.run import LOOSE_RHAT, MIN_ESS

STAGE = "Weighing the possible worlds"
# Monte Carlo standard errors of a probability: the aim, and what will do once a run has grown long.
AIMED_ERROR, TOLERATED_ERROR = 0.005, 0.02
_FIRST_SWEEPS, _LONG_RUN, _MOST_SWEEPS = 128, 2048, 16384
_JUMPS = 8
_VECTORS_TO_AIM_AT = 128


@dataclass(frozen=True)
class Job:
    """One question."""

    form: Form
    data: Questions
    seed: int


def fit_alone(job: Job) -> tuple[Summary, Convergence]:
    """Sample until the chains agree and the worlds' probabilities are precise."""
    form, traits = job.form, zeros(1, 2)
    chains = QuestionChains(form, job.data, 1, np.random.default_rng(job.seed))
    chains.tune(traits)
    draws, sweeps = zeros(0, form.size), _FIRST_SWEEPS
    while True:
        fresh = zeros(sweeps, 1, form.size)
        for first in range(0, sweeps, _FIRST_SWEEPS):
            announce(STAGE)
            chains.advance(fresh[first : first + _FIRST_SWEEPS], _JUMPS, traits, traits)
        draws = np.concatenate([draws, fresh[:, 0]])
        error, size, rhat = _diagnose(form, draws)
        mixed = size >= MIN_ESS and rhat <= LOOSE_RHAT
        wanted = AIMED_ERROR if len(draws) < _LONG_RUN else TOLERATED_ERROR
        if (mixed and error <= wanted) or len(draws) >= _MOST_SWEEPS:
            break
        chains.aim(0, np.ascontiguousarray(draws[:: len(draws) // _VECTORS_TO_AIM_AT]))
        # Draws made before the chains agreed count as warm-up.
        draws, sweeps = (draws, len(draws)) if mixed else (draws[:0], 2 * len(draws))
    chances = draws[:, CHANCES : form.world_prior].mean((0, 2), dtype=np.float64)
    summary = summarise(form, draws, chances, error)
    return summary, Convergence(mixed and error <= TOLERATED_ERROR, size, rhat)


def _diagnose(form: Form, draws: Rows) -> tuple[float, float, float]:
    """The probabilities' largest Monte Carlo error, and the parameters' worst effective size and R-hat."""
    watched = np.ascontiguousarray(draws[None, :, SHARPNESS : form.coordinates])
    size, rhat = split_diagnostics(watched, len(draws))
    chances = slice(CHANCES - SHARPNESS, form.world_prior - SHARPNESS)
    error = (watched[0, :, chances].std((0, 2)) / np.sqrt(size[chances])).max()
    size[chances], rhat[chances] = np.inf, 0
    return float(error), float(size.min()), float(rhat.max())
