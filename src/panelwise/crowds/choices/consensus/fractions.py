"""Metropolis updates for a block of parameters that lie between 0 and 1, in 16 chains at once."""

from collections.abc import Callable

import numpy as np

from panelwise.sampling.kernels import inline, kernel
from panelwise.sampling.lanes import WIDTH, Lanes, Rows, exp, load, log, maximum, minimum, store, where, zeros
from panelwise.sampling.random import Stream, new_stream, normal, uniform

_BEST_ACCEPTANCE = 0.44  # For a random walk in one dimension.


class Fractions:
    """Parameters with a Beta(shape, 1) prior that are independent given the rest. They are held as odds."""

    def __init__(self, generator: np.random.Generator, centre: np.ndarray, shape: float = 1.0) -> None:
        self.shape, self._stream = shape, new_stream(generator)
        self.odds, self._proposal, self._step = (zeros(len(centre)) for _ in range(3))
        self.odds[:] = centre[:, None] * generator.lognormal(0, 0.5, (len(centre), WIDTH))
        self._step[:] = 1

    @property
    def values(self) -> Rows:
        return self.odds / (1 + self.odds)

    def update(self, log_likelihood: Callable[[Rows], Rows], tuning: float) -> None:
        """Move each parameter once. `tuning` is how fast step sizes adapt: 0 after warm-up."""
        _propose(self._stream, self.odds, self._step, self._proposal)
        gain = log_likelihood(self._proposal) - log_likelihood(self.odds)
        _accept(self._stream, self.odds, self._step, self._proposal, gain, self.shape, tuning)

    def log_prior(self, odds: Rows) -> Rows:
        """Each chain's log prior density of the log odds."""
        return np.asarray((self.shape * np.log(odds) - (self.shape + 1) * np.log1p(odds)).sum(axis=0))


def tuning_rate(sweep: int, sweeps: int) -> float:
    """Fast at first and fading to nothing."""
    return 0.8 * (1 - sweep / sweeps)


@inline
def _log_prior(odds: Lanes, shape: float) -> Lanes:
    return shape * log(odds) - (shape + 1) * log(1.0 + odds)


@kernel
def _propose(stream: Stream, odds: Rows, step: Rows, proposal: Rows) -> None:
    for place in range(len(odds)):
        # A longer step would overflow, and would land out of bounds from anywhere.
        change = minimum(maximum(load(step, place) * normal(stream), -42.0), 42.0)
        store(proposal, place, load(odds, place) * exp(change))


@kernel
def _accept(
    stream: Stream, odds: Rows, step: Rows, proposal: Rows, gain: Rows, shape: float, tuning: float
) -> None:
    for place in range(len(odds)):
        old, new = load(odds, place), load(proposal, place)
        chance = load(gain, place) + _log_prior(new, shape) - _log_prior(old, shape)
        # The bounds keep products of odds within single precision, and cut off a billionth of the prior.
        taken = (log(uniform(stream)) < chance) & (new > 1e-9) & (new < 1e9)
        store(odds, place, where(taken, new, old))
        store(step, place, load(step, place) * exp(tuning * (where(taken, 1.0, 0.0) - _BEST_ACCEPTANCE)))
