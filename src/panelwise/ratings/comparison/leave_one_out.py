"""WAIC and Pareto-smoothed leave-one-out (Vehtari, Gelman and Gabry, 2017), for many ratings at once."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from panelwise.ratings.prediction import Floats

# The grid search for each rating's tail stays in the processor's cache.
_RATINGS_AT_ONCE = 64


class Pointwise(NamedTuple):
    """One number for each rating. The first three are log predictive densities."""

    fitted: Floats
    waic: Floats
    loo: Floats
    pareto_k: Floats


def pointwise(log_likelihood: NDArray[np.floating]) -> Pointwise:
    """`log_likelihood` is ratings × draws, and the draws are taken to be nearly independent."""
    starts = range(0, len(log_likelihood), _RATINGS_AT_ONCE)
    parts = [_pointwise(log_likelihood[start : start + _RATINGS_AT_ONCE]) for start in starts]
    return Pointwise(*np.concatenate(parts, axis=1))


def reliable_k(draws: int) -> float:
    """The largest Pareto k at which this many draws give a reliable estimate."""
    return min(1 - 1 / math.log10(draws), 0.7)


def _pointwise(log_likelihood: NDArray[np.floating]) -> Floats:
    draws = log_likelihood.shape[1]
    tail = int(min(draws / 5, 3 * math.sqrt(draws)))
    ordered = np.sort(log_likelihood)
    least, most = ordered[:, :1], ordered[:, -1:]
    fitted = np.log(np.exp(ordered - most).mean(axis=1), dtype=float) + most[:, 0]
    # A draw's weight is the inverse of its likelihood, here as a share of the largest weight.
    weights = np.exp(least - ordered)
    cutoff, raw = weights[:, tail, None].astype(float), weights[:, tail - 1 :: -1].astype(float)
    with np.errstate(all="ignore"):
        shape, scale = _fit_pareto(raw - cutoff)
        beyond = -np.log1p(-(np.arange(tail) + 0.5) / tail)
        smooth = np.minimum(cutoff + (scale / shape)[:, None] * np.expm1(shape[:, None] * beyond), 1)
    # A tail of equal weights cannot be fitted, and needs no smoothing.
    flat = ~np.isfinite(smooth).all(axis=1)
    smooth[flat], shape[flat] = raw[flat], 0
    weighted = draws - tail + (smooth / raw).sum(axis=1)
    loo = least[:, 0] + np.log(weighted / (weights[:, tail:].sum(axis=1) + smooth.sum(axis=1)))
    return np.stack([fitted, fitted - ordered.var(axis=1), loo, shape])


def _fit_pareto(excess: Floats) -> tuple[Floats, Floats]:
    """The shape and scale of each ascending row, by Zhang and Stephens' (2009) posterior mean."""
    count = excess.shape[1]
    points = 30 + int(math.sqrt(count))
    spread = 1 - np.sqrt(points / (np.arange(points) + 0.5))
    rates = 1 / excess[:, -1:] + spread / (3 * excess[:, int(count / 4 + 0.5) - 1, None])
    shapes = np.log1p(-rates.astype(np.float32)[..., None] * excess.astype(np.float32)[:, None]).mean(axis=2)
    profile = count * (np.log(-rates / shapes) - shapes - 1)
    support = np.exp(profile - profile.max(axis=1, keepdims=True))
    rate = (rates * support).sum(axis=1) / support.sum(axis=1)
    shape = np.log1p(-rate[:, None] * excess).mean(axis=1)
    # Ten imaginary draws at 0.5 steady the shape.
    return (count * shape + 5) / (count + 10), -shape / rate
