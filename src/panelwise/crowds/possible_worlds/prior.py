"""A question's parameters, and draws from their prior."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from panelwise.crowds.possible_worlds.variant import (
    LEAST_NOISE,
    MOST_DISTORTION,
    MOST_NOISE,
    SHARPNESS_SCALE,
    SHARPNESS_SHAPE,
)

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Parameters:
    """Everything about a question but its answer. The first axis counts questions or draws."""

    world_prior: Floats
    """Ψ, by world."""
    signal_matrix: Floats
    """S, by signal and world."""
    vote_sharpness: Floats
    """N_V."""
    prediction_noise: Floats
    """N_M."""
    confidence_noise: Floats
    """N_C."""
    uniqueness: Floats
    """The weight that predictions put on the signals' prior."""
    distortion: Floats
    """How far off noisy knowledge is."""
    outlook: Floats
    """By signal: standard normal errors in each world's log prior and, last, in the signals' contrast."""


def draw_parameters(rng: np.random.Generator, count: int, concentration: Floats, signals: int) -> Parameters:
    """Draw from the prior. `concentration` holds the Dirichlet parameters of the world prior."""
    worlds = len(concentration)
    matrices = np.empty((0, signals, worlds))
    while len(matrices) < count:
        drawn = rng.dirichlet(np.ones(signals), (4 * count, worlds)).swapaxes(1, 2)
        every_world_has_a_signal = (drawn.argmax(2)[..., None] == np.arange(worlds)).any(1).all(1)
        matrices = np.concatenate([matrices, drawn[every_world_has_a_signal]])
    return Parameters(
        world_prior=rng.dirichlet(concentration, count),
        signal_matrix=_in_signal_order(matrices[:count]),
        vote_sharpness=rng.gamma(SHARPNESS_SHAPE, SHARPNESS_SCALE, count),
        prediction_noise=rng.uniform(LEAST_NOISE, MOST_NOISE, count),
        confidence_noise=rng.uniform(LEAST_NOISE, MOST_NOISE, count),
        uniqueness=rng.random(count),
        distortion=rng.uniform(0, MOST_DISTORTION, count),
        outlook=rng.standard_normal((count, signals, worlds + 1)),
    )


def _in_signal_order(matrices: Floats) -> Floats:
    """Number the signals by the world in which they are likeliest, then from weak to strong."""
    rank = matrices.argmax(-1) + matrices.max(-1) / matrices.sum(-1)
    return np.take_along_axis(matrices, rank.argsort(-1)[..., None], -2)
