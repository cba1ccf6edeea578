"""The pairs model's posterior as a normal distribution, which it is once everyone has many comparisons."""

from typing import Any

import numpy as np

from panelwise.arrays import Floats, Integers
from panelwise.messages import Message
from panelwise.progress import announce
from panelwise.ranking.bradley_terry import CONSISTENCY, STRENGTH_PRIOR, TIE, WIDEST_SPREAD, Comparisons
from panelwise.ranking.regression import balanced_normals
from panelwise.sampling.kernels import kernel

_MOST_STEPS = 60
# In posterior SDs.
_CLOSE_ENOUGH = 0.1


def approximate_pairs(cells: Comparisons, seed: int, count: int) -> tuple[Floats, bool]:
    """Parameters × `count` draws, and whether the mode was found. Variances are set by EM along the way."""
    from scipy.linalg import cho_solve, lapack

    priors = [STRENGTH_PRIOR, *cells.priors]
    groups = [slice(0, cells.persons), *map(cells.rows, cells.terms)]
    variances = [prior.scale / prior.shape for prior in priors]
    mode, shares = cells.first_guess(), cells.shares()
    columns = cells.left, cells.right, cells.rater, cells.count, cells.lead, cells.ties
    data: list[Any] = [*map(np.ascontiguousarray, (*columns, cells.covariates.T))]
    data += [cells.rows(term).start if term in cells.terms else -1 for term in (CONSISTENCY, TIE)]
    converged = False
    for _ in range(_MOST_STEPS):
        announce(Message("rank.fitting", "Fitting the comparisons"))
        gradient, curvature = np.zeros(cells.size), np.zeros((cells.size, cells.size))
        values = mode.copy()
        factors = slice(cells.persons, cells.size - len(cells.biases) * cells.raters)
        values[factors] = np.exp(mode[factors])
        arguments: list[Any] = [values, *data, factors.stop, cells.raters, gradient, curvature]
        scratch = np.empty(3 + len(cells.biases), np.int64), np.empty(3 + len(cells.biases))
        arguments += scratch
        _add_information(*arguments)
        curvature += curvature.T
        if CONSISTENCY in cells.terms:
            # Fisher's information misses a log slope's bend, so a rater who guesses makes steps swing.
            rows = cells.rows(CONSISTENCY)
            curvature[rows, rows] += np.diag(np.maximum(-gradient[rows], 0))
        for rows, prior, variance in zip(groups, priors, variances, strict=True):
            size = rows.stop - rows.start
            # The population's mean is integrated out. That of log consistency is set by the unit instead.
            mean_variance = 1e6 if prior is not STRENGTH_PRIOR and not prior.mean_sd else prior.mean_sd**2
            precision = (np.eye(size) - mean_variance / (variance + size * mean_variance)) / variance
            curvature[rows, rows] += precision
            gradient[rows] -= precision @ (mode[rows] - prior.mean)
        if CONSISTENCY in cells.terms:
            rows = cells.rows(CONSISTENCY)
            held = shares * values[rows]
            curvature[rows, rows] += 100 * cells.count.sum() * np.outer(held, held)
        root = np.linalg.cholesky(curvature)
        step = cho_solve((root, True), gradient, check_finite=False)
        mode += step / max(1, np.abs(step).max() / 2)
        if CONSISTENCY in cells.terms:
            mode[rows] -= np.log(shares @ np.exp(mode[rows]))
        inverse_root = lapack.dtrtri(root, lower=True)[0]
        for group, (rows, prior) in enumerate(zip(groups, priors, strict=True)):
            squares = mode[rows].var() + inverse_root[:, rows].var(axis=1).sum()
            size = rows.stop - rows.start
            found = (2 * prior.scale + size * squares) / (2 * prior.shape + size - 1)
            variances[group] = min(found, WIDEST_SPREAD**2)
        if converged := bool((np.abs(step) < _CLOSE_ENOUGH * np.linalg.norm(inverse_root, axis=0)).all()):
            break
    draws = mode[:, None] + inverse_root.T @ balanced_normals(np.random.default_rng(seed), cells.size, count)
    draws[groups[0]] -= draws[groups[0]].mean(axis=0)
    return draws, converged


@kernel
def _add_information(
    values: Floats,
    left: Integers,
    right: Integers,
    rater: Integers,
    count: Floats,
    lead: Floats,
    ties: Floats,
    covariates: Floats,
    first_slope: int,
    first_tie: int,
    first_bias: int,
    raters: int,
    gradient: Floats,
    half: Floats,
    rows: Integers,
    slopes: Floats,
) -> None:
    """The score, and a matrix which with its transpose adds up to the Fisher information."""
    used = 2 + len(covariates) + (first_slope >= 0)
    for cell in range(len(left)):
        slope = values[first_slope + rater[cell]] if first_slope >= 0 else 1.0
        logit = slope * (values[left[cell]] - values[right[cell]])
        rows[used - 1], slopes[used - 1] = first_slope + rater[cell], logit
        rows[0], rows[1], slopes[0], slopes[1] = left[cell], right[cell], slope, -slope
        for bias in range(len(covariates)):
            rows[2 + bias], slopes[2 + bias] = (
                first_bias + bias * raters + rater[cell],
                covariates[bias, cell],
            )
            logit += values[rows[2 + bias]] * slopes[2 + bias]
        tie_row, odds = first_tie + rater[cell], np.exp(min(max(logit, -30.0), 30.0) / 2)
        tie = values[tie_row] if first_tie >= 0 else 0.0
        share = 1 / (odds + 1 / odds + tie)
        lean, tie = (odds - 1 / odds) * share / 2, tie * share
        residual, information = lead[cell] - count[cell] * lean, count[cell] * ((1 - tie) / 4 - lean * lean)
        for one in range(used):
            gradient[rows[one]] += residual * slopes[one]
            half[rows[one], rows[one]] += information * slopes[one] ** 2 / 2
            for other in range(one):
                half[rows[one], rows[other]] += information * slopes[one] * slopes[other]
            if first_tie >= 0:
                half[tie_row, rows[one]] -= count[cell] * lean * tie * slopes[one]
        if first_tie >= 0:
            gradient[tie_row] += ties[cell] - count[cell] * tie
            half[tie_row, tie_row] += count[cell] * tie * (1 - tie) / 2
