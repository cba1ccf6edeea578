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
_FIRST_SWEEPS, _LONG_RUN = 128, 2048
# Past a long run, sweeps get more rounds of moves, until rounds times a point's rows reach this.
_MOST_WORK = 600
_JUMPS = 8
_VECTORS_TO_AIM_AT, _VECTORS_AFTER_A_LONG_RUN = 128, 512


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
    draws, sweeps, effort = zeros(0, form.size), _FIRST_SWEEPS, 1
    while True:
        fresh = zeros(sweeps, 1, form.size)
        for part in np.split(fresh, sweeps * effort // _FIRST_SWEEPS):
            announce(STAGE)
            chains.advance(part, _JUMPS, traits, traits)
        draws = np.concatenate([draws, fresh[:, 0]])
        error, size, rhat = _diagnose(form, draws)
        long, agreed = len(draws) >= _LONG_RUN, rhat <= LOOSE_RHAT
        converged = agreed and size >= MIN_ESS and error <= (TOLERATED_ERROR if long else AIMED_ERROR)
        if converged or (long and effort * form.size >= _MOST_WORK):
            break
        vectors = _VECTORS_AFTER_A_LONG_RUN if long else _VECTORS_TO_AIM_AT
        chains.aim(0, np.ascontiguousarray(draws[:: len(draws) // vectors]))
        if long:
            draws, effort = draws[::2], 2 * effort
            chains.ladders.efforts[0] = effort
        # Draws made before the chains agreed count as warm-up.
        draws, sweeps = (draws, len(draws)) if agreed else (draws[:0], 2 * len(draws))
    chances = draws[:, CHANCES : form.world_prior].mean((0, 2), dtype=np.float64)
    summary = summarise(form, draws, chances, error)
    return summary, Convergence(converged, size, rhat)


def _diagnose(form: Form, draws: Rows) -> tuple[float, float, float]:
    """The probabilities' largest Monte Carlo error, and the parameters' worst effective size and R-hat."""
    watched = np.ascontiguousarray(draws[None, :, SHARPNESS : form.coordinates])
    size, rhat = split_diagnostics(watched, len(draws))
    chances = slice(CHANCES - SHARPNESS, form.world_prior - SHARPNESS)
    error = (watched[0, :, chances].std((0, 2)) / np.sqrt(size[chances])).max()
    size[chances], rhat[chances] = np.inf, 0
    return float(error), float(size.min()), float(rhat.max())
