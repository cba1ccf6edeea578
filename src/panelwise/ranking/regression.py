"""A linear mixed model with few coefficients, by which human marks and votes correct the raters.

Coefficients are integrated out exactly. The few SDs are drawn by adaptive importance sampling.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from panelwise.arrays import Floats, Integers

_ROUNDS, _POINTS = 4, 160
_MANY_COEFFICIENTS = 400


@dataclass(frozen=True)
class Spread:
    """An SD whose log has a normal prior. With `doubt` 0 it is known."""

    usual: float
    doubt: float = 0.0


@dataclass(frozen=True)
class CoefficientGroup:
    """Neighbouring coefficients with the prior Normal(mean, spread² + known_variance)."""

    size: int
    spread: Spread
    mean: float = 0.0
    known_variance: Floats | float = 0.0


@dataclass(frozen=True)
class Regression:
    """Draws, along the last axis."""

    coefficients: list[Floats]
    """One array for each block."""
    spreads: Floats
    """Each block's SD."""
    noise: Floats
    """The SD of an observation of weight 1."""
    groups: Floats
    group_spread: Floats


def regress(
    design: Any,
    values: Floats,
    weights: Floats,
    blocks: list[CoefficientGroup],
    noise: Spread,
    draws: int,
    generator: np.random.Generator,
    groups: tuple[Integers, Spread] | None = None,
    rival: tuple[list[CoefficientGroup], float] | None = None,
) -> Regression:
    """Fit values = design @ coefficients + the group's effect + noise / √weight. `design` is sparse.

    A `rival` is another prior for the same blocks, with its chance. The draws mix the two posteriors.
    """
    from scipy import sparse
    from scipy.linalg import solve_triangular

    group, group_spread = groups or (np.zeros(len(values), int), Spread(1e-9))
    priors = [(blocks, 1 - rival[1]), rival] if rival else [(blocks, 1.0)]
    sizes, totals = [block.size for block in blocks], np.bincount(group, weights)
    by_group = sparse.csr_array((weights, (group, np.arange(len(group)))))

    def integrated(blocks: list[CoefficientGroup]) -> tuple[Floats, Callable[[Floats], tuple[Floats, float]]]:
        means = np.repeat([block.mean for block in blocks], sizes)
        known = np.concatenate([np.broadcast_to(block.known_variance, block.size) for block in blocks])
        # With the values as a last column, one factorisation gives the misfit too.
        columns = sparse.hstack([design, sparse.csr_array((values - design @ means)[:, None])], format="csr")
        products = (columns.T @ columns.multiply(weights[:, None])).toarray()
        sums = (by_group @ columns).toarray()

        def factorise(sds: Floats) -> tuple[Floats, float]:
            """The Cholesky factor at these SDs, and the log of the marginal likelihood."""
            variance, shared = sds[-2:] ** 2
            prior = np.repeat(sds[:-2] ** 2, sizes) + known
            matrix = (products - sums.T * (shared / (variance + shared * totals)) @ sums) / variance
            root = np.linalg.cholesky(matrix + np.diag(np.r_[1 / prior, 1]))
            logs = np.log(prior).sum() + len(values) * np.log(variance)
            logs += np.log1p(shared * totals / variance).sum()
            return root, float(-(logs + root[-1, -1] ** 2) / 2 - np.log(root.diagonal()[:-1]).sum())

        return means, factorise

    count = _POINTS if sum(sizes) < _MANY_COEFFICIENTS else _POINTS // 5
    candidates, logs = [], []
    for prior, chance in priors:
        means, factorise = integrated(prior)
        spreads = [*(block.spread for block in prior), noise, group_spread]
        points, weighted = _weighted_spreads(spreads, factorise, count, generator)
        candidates += [(means, factorise, point) for point in points]
        logs += [*(weighted + np.log(chance))]
    chances = np.exp(logs - np.max(logs))
    picks = np.searchsorted(np.cumsum(chances), (np.arange(draws) + 0.5) / draws * chances.sum())
    picks = generator.permutation(picks)
    found = np.empty((sum(sizes), draws))
    for pick in np.unique(picks):
        (means, factorise, point), chosen = candidates[pick], picks == pick
        root = factorise(point)[0]
        pull = root[-1, :-1, None] + balanced_normals(generator, len(means), chosen.sum())
        found[:, chosen] = means[:, None] + solve_triangular(root[:-1, :-1].T, pull, check_finite=False)
    sds = np.array([candidates[pick][2] for pick in picks]).T
    variances = 1 / (totals[:, None] / sds[-2] ** 2 + 1 / sds[-1] ** 2)
    effects = variances * ((by_group @ values)[:, None] - (by_group @ design) @ found) / sds[-2] ** 2
    effects += np.sqrt(variances) * generator.standard_normal(effects.shape)
    return Regression(np.split(found, np.cumsum(sizes)[:-1]), sds[:-2], sds[-2], effects, sds[-1])


def _weighted_spreads(
    spreads: list[Spread],
    factorise: Callable[[Floats], tuple[Floats, float]],
    each_round: int,
    generator: np.random.Generator,
) -> tuple[Floats, Floats]:
    """Points × SDs, and the log of each point's share of the marginal likelihood."""
    usual, doubt = np.array([(spread.usual, spread.doubt) for spread in spreads]).T
    free = np.flatnonzero(doubt)
    if not len(free):
        return usual[None], np.array([factorise(usual)[1]])
    centre, covariance = np.zeros(len(free)), np.eye(len(free))
    for round_ in range(1, _ROUNDS + 1):
        count = each_round * (2 if round_ == _ROUNDS else 1)
        normals = balanced_normals(generator, len(free), count).T
        root = 1.2 * np.linalg.cholesky(covariance)
        standard = centre + normals @ root.T
        points = np.tile(usual, (count, 1))
        points[:, free] *= np.exp(np.clip(standard * doubt[free], -6, 6))
        logs = (
            np.array([factorise(point)[1] for point in points]) + (normals**2 - standard**2).sum(axis=1) / 2
        )
        chances = np.exp(logs - logs.max())
        chances /= chances.sum()
        # Where a few points have all the weight, they show the place but not the width.
        borrowed = min(3 * float(chances @ chances), 1.0)
        centre = chances @ standard
        observed = (standard - centre).T * chances @ (standard - centre)
        covariance = observed + borrowed * covariance / 4
    return points, logs + np.log(root.diagonal()).sum() - np.log(count)


def balanced_normals(generator: np.random.Generator, rows: int, count: int) -> Floats:
    """Rows × count, in opposite pairs, so that means carry almost no sampling noise."""
    half = generator.standard_normal((rows, (count + 1) // 2))
    return np.concatenate([half, -half], axis=1)[:, :count]
