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
    from arviz_stats.base import array_stats  # type: ignore[attr-defined]
    from scipy.special import logsumexp

    least, most = log_likelihood.min(axis=1), log_likelihood.max(axis=1)
    fitted = most + np.log(np.exp(log_likelihood - most[:, None]).mean(axis=1), dtype=float)
    # A draw's weight is the inverse of its likelihood, here as a share of the largest weight.
    weights = np.exp(least[:, None] - log_likelihood)
    mean_weight = weights.mean(axis=1).astype(float)
    loo, pareto_k = least - np.log(mean_weight), np.zeros(len(least))
    # Smoothing takes most of the time, and changes nothing where no weight stands out.
    uneven = (mean_weight < 1 / _EVEN_WEIGHTS) | (mean_weight == mean_weight.min())
    # ArviZ refuses a tail of equal weights, which needs no smoothing either.
    uneven[uneven] = np.count_nonzero(weights[uneven] == 1, axis=1) < _SHORTEST_TAIL
    if uneven.any():
        values = log_likelihood[uneven].astype(float)
        with np.errstate(all="ignore"):
            smoothed, pareto_k[uneven] = array_stats.psislw(values)  # type: ignore[no-untyped-call]
        loo[uneven] = logsumexp(smoothed + values, axis=1)
    return Pointwise(fitted, fitted - log_likelihood.var(axis=1), loo, np.nan_to_num(pareto_k))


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
