"""A question's posterior in a few numbers."""

from dataclasses import dataclass

import numpy as np

from panelwise.crowds.possible_worlds.layout import CHANCES, SHARPNESS, Form
from panelwise.crowds.possible_worlds.prior import Floats
from panelwise.crowds.verdict import INTERVAL
from panelwise.sampling.lanes import Rows

_VECTORS_KEPT = 96


@dataclass(frozen=True)
class Summary:
    """Mean, SD and 90% interval (the last axis) of each parameter."""

    chances: Floats
    error: float
    """The largest Monte Carlo standard error of the chances."""
    scalars: Floats
    """In the order of a point's rows, from the vote's sharpness on."""
    world_prior: Floats
    signal_matrix: Floats


def summarise(form: Form, draws: Rows, chances: Floats, error: float) -> Summary:
    """Summarise draws of points (draw × row)."""
    rows = draws[:: -(-len(draws) // _VECTORS_KEPT), : form.coordinates].swapaxes(0, 1)
    described = describe(rows.reshape(form.coordinates, -1))
    return Summary(
        chances / chances.sum(),
        error,
        described[SHARPNESS:CHANCES],
        described[form.world_prior : form.signal_matrix],
        described[form.signal_matrix :].reshape(form.signals, form.worlds, -1),
    )


def describe(draws: Rows) -> Floats:
    """Replace the last axis by its mean, SD and interval."""
    ends = np.sort(draws)[..., [int(end * draws.shape[-1]) for end in INTERVAL]]
    mean = draws.mean(-1, keepdims=True, dtype=np.float64)
    return np.concatenate([mean, np.sqrt(np.square(draws - mean).mean(-1, keepdims=True)), ends], -1)
