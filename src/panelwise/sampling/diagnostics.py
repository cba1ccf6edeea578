"""Effective sample size and R-hat, as Vehtari and others (2021) define them and ArviZ computes them.

Draws are arrays of batch × draw × parameter × 16 chains. Where each `nest` neighbouring chains started from
one point, they count as one long chain: the nested R-hat of Margossian and others, split in time.
"""

import math

import numpy as np
from numpy.typing import NDArray

from panelwise.arrays import Floats
from panelwise.sampling.kernels import inline, kernel
from panelwise.sampling.lanes import WIDTH, Rows, load, splat, store, total, zeros

# Draws that differ by less than this share of their value are a constant, rounded in different ways.
_ROUNDING = 1e-5


def split_diagnostics(draws: Rows, count: int, nest: int = 1) -> tuple[Floats, Floats]:
    """Each parameter's effective size for its mean, and its split R-hat, from the first `count` draws."""
    size, rhat = np.empty(draws.shape[2]), np.empty(draws.shape[2])
    _diagnose(draws, count, nest, zeros(1), zeros(2 * len(draws), count // 2), size, rhat)
    return size, rhat


def ranked_diagnostics(draws: Rows, count: int, nest: int = 1) -> tuple[Floats, Floats]:
    """Each parameter's bulk effective size and rank-normalised R-hat, which heavy tails cannot fool."""
    from scipy.special import ndtri

    batches, _, parameters, _ = draws.shape
    halves = np.r_[: count // 2, count - count // 2 : count]
    values = batches * len(halves) * WIDTH
    score_of_doubled_rank = ndtri((np.arange(2 * values) / 2 + 5 / 8) / (values + 1 / 4)).astype(np.float32)
    scores, means, scratch = zeros(batches, len(halves), 1), zeros(1), zeros(2 * batches, count // 2)
    size, rhat = np.empty((parameters, 2)), np.empty((parameters, 2))
    for parameter in range(parameters):
        column = draws[:, :, parameter].take(halves, axis=1).ravel()
        order = _order(column)
        for folded in range(2):
            if folded:
                column = np.abs(column - column[order[values // 2 - 1 : values // 2 + 1]].mean())
                order = _order(column)
            _score_ranks(column, order, score_of_doubled_rank, scores.reshape(-1))
            _diagnose(
                scores, len(halves), nest, means, scratch, size[parameter, folded:], rhat[parameter, folded:]
            )
    return size[:, 0], rhat.max(axis=1)


def _order(values: Rows) -> NDArray[np.intp]:
    """As argsort, in a third of the time: a double has room for a single's place in its spare low bits."""
    if not np.isfinite(values).all():
        return np.argsort(values)
    keys = values.astype(np.float64)
    keys.view(np.int64)[:] |= np.arange(len(values))
    keys.sort()
    return keys.view(np.int64) & (2**29 - 1)


def moment_diagnostics(
    mean: Floats, between: Floats, within: Floats, chains: int, count: int
) -> tuple[Floats, Floats]:
    """Effective size and R-hat from the variances between and within chains, where draws were not kept."""
    pooled = within * (count - 1) / count + between
    with np.errstate(invalid="ignore", divide="ignore"):
        size = np.fmin(chains * pooled / between, chains * count)
        constant = pooled <= (_ROUNDING * mean) ** 2
        return np.where(constant, chains * count, size), np.where(constant, 1.0, np.sqrt(pooled / within))


@kernel
def _score_ranks(values: Rows, order: NDArray[np.intp], score_of_doubled_rank: Rows, scores: Rows) -> None:
    first = 0
    for last in range(len(order)):
        if last + 1 == len(order) or values[order[last + 1]] != values[order[first]]:
            for tied in range(first, last + 1):
                scores[order[tied]] = score_of_doubled_rank[first + last]
            first = last + 1


@inline
def _autocovariances(centred: Rows, lag: int) -> tuple[float, float]:
    """At `lag` and the next lag, averaged over the half chains."""
    halves, length, _ = centred.shape
    this, following = splat(0.0), splat(0.0)
    for half in range(halves):
        start, stop = half * length, (half + 1) * length - lag - 1
        for row in range(start, stop):
            value = load(centred, row)
            this += value * load(centred, row + lag)
            following += value * load(centred, row + lag + 1)
        this += load(centred, stop) * load(centred, stop + lag)
    return total(this) / centred.size, total(following) / centred.size


@kernel
def _diagnose(
    draws: Rows, count: int, nest: int, means: Rows, centred: Rows, size: Floats, rhat: Floats
) -> None:
    _, capacity, parameters, _ = draws.shape
    halves, length, _ = centred.shape
    chains, nest_length = halves * WIDTH // nest, length * nest
    for parameter in range(parameters):
        origin = draws[0, 0, parameter, 0]
        sum_of_means = sum_of_squared_means = 0.0
        for half in range(halves):
            first = half // 2 * capacity + half % 2 * (count - length)
            mean = splat(0.0)
            for draw in range(length):
                value = load(draws, (first + draw) * parameters + parameter) - origin
                store(centred, half * length + draw, value)
                mean += value
            store(means, 0, mean / (length * nest))
            for lane in range(0, WIDTH, nest):
                nest_mean = 0.0
                for member in range(lane, lane + nest):
                    nest_mean += means[0, member]
                for member in range(lane, lane + nest):
                    means[0, member] = nest_mean
            mean = load(means, 0)
            for row in range(half * length, (half + 1) * length):
                store(centred, row, load(centred, row) - mean)
            sum_of_means += total(mean) / nest
            sum_of_squared_means += total(mean * mean) / nest
        between = (sum_of_squared_means - sum_of_means * sum_of_means / chains) / (chains - 1)
        variance, covariance = _autocovariances(centred, 0)
        within, pooled = variance * nest_length / (nest_length - 1), variance + between
        if pooled <= (_ROUNDING * origin) ** 2:
            size[parameter], rhat[parameter] = centred.size, 1.0
            continue
        # Geyer's rule: add pairs of autocorrelations while they stay positive, and never let them rise.
        even, pair = 1.0, 2 - (within - covariance) / pooled
        ceiling, time, lag = pair, -1.0, 2
        while lag < length - 2 and pair > 0:
            ceiling = pair if pair < ceiling else ceiling
            time += 2 * ceiling
            this, following = _autocovariances(centred, lag)
            even = 1 - (within - this) / pooled
            pair = even + 1 - (within - following) / pooled
            lag += 2
        time += even if even > 0 or pair >= 0 else 0.0
        shortest = 1 / math.log10(centred.size)
        size[parameter] = centred.size / (shortest if time < shortest else time)
        rhat[parameter] = math.sqrt(pooled / within)
