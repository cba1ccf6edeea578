"""How well a fit predicts each rating: by WAIC, and by Pareto-smoothed leave-one-out.

Both are as in Vehtari, Gelman and Gabry (2017).
"""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from panelwise.arrays import Floats
from panelwise.ratings.design import Design
from panelwise.ratings.passes import Passes
from panelwise.sampling.hierarchy import blank_density, log_density
from panelwise.sampling.lanes import WIDTH, Rows, zeros

_NUMBERS_AT_ONCE = 2**24
_SHORTEST_TAIL = 5
# At a Pareto k of 0.7, the largest of 2,400 weights is about 70 times their mean.
_EVEN_WEIGHTS = 10


class Pointwise(NamedTuple):
    """One number for each rating. The first three are log predictive densities."""

    fitted: Floats
    waic: Floats
    loo: Floats
    pareto_k: Floats
    """It is 0 where the weights are too even to need smoothing."""


def pointwise(log_likelihood: NDArray[np.floating]) -> Pointwise:
    """`log_likelihood` is ratings × draws, and the draws are taken to be nearly independent."""
    least, most = log_likelihood.min(axis=1), log_likelihood.max(axis=1)
    fitted = most + np.log(np.exp(log_likelihood - most[:, None]).mean(axis=1), dtype=float)
    # A draw's weight is the inverse of its likelihood, here as a share of the largest weight.
    weights = np.exp(least[:, None] - log_likelihood)
    mean_weight = weights.mean(axis=1).astype(float)
    loo, pareto_k = least - np.log(mean_weight), np.zeros(len(least))
    # Smoothing takes most of the time, and changes nothing where no weight stands out.
    uneven = (mean_weight < 1 / _EVEN_WEIGHTS) | (mean_weight == mean_weight.min())
    # A tail of equal weights needs no smoothing either.
    uneven[uneven] = np.count_nonzero(weights[uneven] == 1, axis=1) < _SHORTEST_TAIL
    if uneven.any():
        gains, pareto_k[uneven] = _smoothed(least[uneven, None] - log_likelihood[uneven])
        loo[uneven] = least[uneven] + gains
    return Pointwise(fitted, fitted - log_likelihood.var(axis=1), loo, np.nan_to_num(pareto_k))


def _smoothed(log_weights: NDArray[np.floating]) -> tuple[Floats, Floats]:
    """For each row, whose largest is 0: the log of the smoothed mean of 1 / weight, and the Pareto k.

    ArviZ gives the same one row at a time, which took nearly half of a comparison's time.
    """
    draws = log_weights.shape[1]
    length = int(min(3 * math.sqrt(draws), draws / 5))
    ordered = np.sort(log_weights)
    weights = np.exp(ordered, dtype=float)
    cutoff, tail = weights[:, -length - 1, None], weights[:, -length:]
    with np.errstate(all="ignore"):
        shape, scale = _fit_pareto(tail - cutoff)
        beyond = 1 - (np.arange(length) + 0.5) / length
        fitted = np.minimum(cutoff + scale * np.expm1(-shape * np.log(beyond)) / shape, 1)
        # Each draw adds its new weight over its old one, which is 1 outside the tail.
        ratios = np.where(np.isfinite(shape), np.exp(np.log(fitted) - ordered[:, -length:]), 1)
        tail[:] = np.where(np.isfinite(shape), fitted, tail)
    return np.log((draws - length + ratios.sum(axis=1)) / weights.sum(axis=1)), shape[:, 0]


def _fit_pareto(excess: Floats) -> tuple[Floats, Floats]:
    """Each sorted row's generalised Pareto shape and scale, as columns, by Zhang and Stephens (2009)."""
    length = excess.shape[1]
    points = 30 + math.isqrt(length)
    quartile, largest = excess[:, int(length / 4 + 0.5) - 1, None], excess[:, -1:]
    grid = 1 / largest + (1 - np.sqrt(points / (np.arange(points) + 0.5))) / (3 * quartile)
    shapes = np.log1p(-grid[:, :, None] * excess[:, None]).mean(axis=2)
    profile = length * (np.log(-grid / shapes) - shapes - 1)
    chances = np.exp(profile - profile.max(axis=1, keepdims=True))
    rate = (grid * chances).sum(axis=1, keepdims=True) / chances.sum(axis=1, keepdims=True)
    shape = np.log1p(-rate * excess).mean(axis=1, keepdims=True)
    # Vehtari and others (2024) draw the shape towards a half, as if by ten more draws.
    return (length * shape + 5) / (length + 10), -shape / rate


def reliable_k(draws: int) -> float:
    """The largest Pareto k at which this many draws give a reliable estimate."""
    return min(1 - 1 / math.log10(draws), 0.7)


def log_likelihoods(design: Design, vectors: Sequence[Rows]) -> Iterator[NDArray[np.float32]]:
    """Ratings × draws, for one run of ratings after another. A vector is reported rows × 16 draws."""
    layout, passes, total = design.layout, Passes(design), len(design.ratings)
    state, gradient = layout.blank_state(), zeros(layout.size)
    at_once = max(1, _NUMBERS_AT_ONCE // (len(vectors) * WIDTH))
    for start in range(0, total, at_once):
        count = min(at_once, total - start)
        # A pass leaves out the ratings of group −1.
        group = np.full(total, -1)
        group[start : start + count] = np.arange(count)
        likelihood, density = passes.likelihood(group, []), blank_density(count)
        found = np.empty((count, len(vectors), WIDTH), np.float32)
        for number, vector in enumerate(vectors):
            state[: layout.reported] = vector
            likelihood(state, gradient, density)
            found[:, number] = log_density(density)
        yield found.reshape(count, -1)
