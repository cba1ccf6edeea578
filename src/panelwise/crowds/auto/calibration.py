"""Correct the model's probabilities by the questions whose answers are known."""

import numpy as np

from panelwise.crowds.auto.consensus import softmax
from panelwise.crowds.auto.groups import Groups
from panelwise.crowds.verdict import Floats

# Prior SDs: of the factors on the evidence and the prior (around 1), and of each option's shift in log odds.
_FACTOR_SD, _SHIFT_SD = 0.5, 0.4


def calibrate(model: Floats, log_prior: Floats, menu: Groups, key: Floats) -> tuple[Floats, float]:
    """Fit a logistic regression to the known answers, with priors centred on leaving the model as it is.

    All arrays are options × questions, `model` holds log scores that include `log_prior`, and `key` marks
    the known answers with 1. Returns the corrected scores, and the factor put on the evidence.
    """
    from scipy.optimize import minimize

    offered, known = np.isfinite(log_prior), key.sum(0)
    # Bounded, so that an option that the model rules out can still be the known answer.
    terms = np.where(offered, [np.maximum(model - model.max(0), -30), log_prior], 0)
    terms[0] -= terms[1]

    def scores(steps: Floats) -> Floats:
        shifts = menu.spread(_SHIFT_SD * steps[2:].reshape(-1, menu.count))
        return np.where(offered, np.tensordot(1 + _FACTOR_SD * steps[:2], terms, 1) + shifts, -np.inf)

    def loss(steps: Floats) -> tuple[float, Floats]:
        probabilities = softmax(scores(steps))
        excess = probabilities * known - key
        slope = np.append(_FACTOR_SD * (terms * excess).sum((1, 2)), _SHIFT_SD * menu.total(excess))
        return steps @ steps / 2 - np.log(probabilities[key > 0] + 1e-300).sum(), steps + slope

    start = np.zeros(2 + len(key) * menu.count)
    # Known answers may show that the crowd is no guide, but never turn its answers round.
    bounds = [(-0.95 / _FACTOR_SD, None)] * 2 + [(None, None)] * (len(start) - 2)
    best = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds, tol=1e-12).x
    return scores(best), float(1 + _FACTOR_SD * best[0])
