"""The log-likelihood of each rating under each draw, a bounded number of ratings at a time."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from panelwise.ratings.design import Design
from panelwise.ratings.passes import Passes
from panelwise.sampling.lanes import LN2, WIDTH, Rows, zeros

_NUMBERS_AT_ONCE = 2**24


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
        likelihood, density = passes.likelihood(group, []), zeros(2 * count)
        found = np.empty((count, len(vectors), WIDTH), np.float32)
        for number, vector in enumerate(vectors):
            state[: layout.reported] = vector
            likelihood(state, gradient, density)
            found[:, number] = density[::2].view(np.int32).astype(np.float32) * LN2 + density[1::2]
        yield found.reshape(count, -1)
