"""What a Bayesian respondent works out. Matrices lie on the last two axes; any others broadcast."""

import numpy as np

from panelwise.crowds.possible_worlds.prior import Floats


def normalised(weights: Floats, axis: int = -1) -> Floats:
    return np.asarray(weights / weights.sum(axis, keepdims=True))


def signal_chances(world_prior: Floats, signal_matrix: Floats) -> Floats:
    """F: each signal's chance, before the world is known."""
    return np.asarray((signal_matrix * world_prior[..., None, :]).sum(-1))


def world_beliefs(world_prior: Floats, signal_matrix: Floats) -> Floats:
    """W, by world and signal: the chance of the world, given the signal."""
    return normalised(signal_matrix * world_prior[..., None, :]).swapaxes(-1, -2)


def favoured_worlds(world_prior: Floats, signal_matrix: Floats) -> Floats:
    """By world and signal: 1 where the signal makes that world the likeliest, else 0."""
    best = world_beliefs(world_prior, signal_matrix).argmax(-2)
    return np.asarray(np.eye(world_prior.shape[-1])[best]).swapaxes(-1, -2)


def expected_shares(world_prior: Floats, signal_matrix: Floats) -> Floats:
    """P, by world and signal: the share whom a holder of the signal expects to favour the world."""
    others_signals = signal_matrix @ world_beliefs(world_prior, signal_matrix)
    return favoured_worlds(world_prior, signal_matrix) @ others_signals


def right_signals(signal_matrix: Floats) -> Floats:
    """The signal matrix of a perfect expert, who gets only signals that are likeliest in the actual world."""
    likeliest = signal_matrix == signal_matrix.max(-1, keepdims=True)
    return normalised(signal_matrix * likeliest, -2)
