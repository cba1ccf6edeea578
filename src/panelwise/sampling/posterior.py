"""The draws of a run: kept within a memory budget, and summarised."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from panelwise.arrays import Floats
from panelwise.sampling.kernels import kernel
from panelwise.sampling.lanes import WIDTH, Rows, add_to, load, maximum, minimum, total, zeros

ENOUGH_TO_DIAGNOSE = 100
"""The fewest draws of a chain that show its autocorrelation."""
_FEWEST_DRAWS, _MOST_DRAWS = 4, 4096


@dataclass(frozen=True)
class Posterior:
    """Draws and their summaries, with one entry for each parameter."""

    draws: Rows
    """Batch × draw × parameter × 16 chains."""
    mean: Floats
    sd: Floats
    ess: Floats
    rhat: Floats
    converged: bool
    sweeps: int
    """How many sweeps each chain made, warm-up included."""
    nest: int = 1
    """How many neighbouring chains started from one point."""

    def by_chain(self, parameters: slice = slice(None)) -> Rows:
        """Chain × draw × parameter. A nest is one chain: its members' first halves, then their second."""
        batches, kept = self.draws.shape[:2]
        chosen = self.draws[:, kept % 2 :, parameters]
        chosen = chosen.reshape(batches, 2, kept // 2, -1, WIDTH // self.nest, self.nest).transpose(
            0, 4, 1, 5, 2, 3
        )
        return chosen.reshape(batches * WIDTH // self.nest, -1, chosen.shape[-1])

    def vectors(self, count: int) -> list[Rows]:
        """Parameter × 16 views that hold `count` draws or all there are, as far apart as they can be."""
        batches, kept = self.draws.shape[:2]
        each = min(kept, -(-count // (batches * WIDTH)))
        return [batch[draw] for batch in self.draws for draw in np.linspace(kept - 1, 0, each).astype(int)]

    def spaced(self, count: int, parameters: slice = slice(None)) -> Rows:
        """The same draws, as parameter × draw."""
        return np.concatenate([vector[parameters] for vector in self.vectors(count)], axis=1)


class Trace:
    """Evenly spaced draws of some parameters. When it fills, every other draw is dropped."""

    def __init__(self, batches: int, parameters: int, budget: int) -> None:
        capacity = budget // max(1, batches * parameters * WIDTH * 4)
        if capacity < ENOUGH_TO_DIAGNOSE:
            # So few draws serve only for intervals, and the run's memory is at its tightest.
            capacity = max(_FEWEST_DRAWS, capacity // 2)
        # Pages of memory that are never written cost nothing.
        self.draws = zeros(batches, min(capacity, _MOST_DRAWS), parameters)
        self.spacing = 1

    def make_room(self, done: int, wanted: int) -> None:
        if not done:
            self.spacing = -(-wanted // self.draws.shape[1])
        while self.count(wanted) > self.draws.shape[1]:
            last, self.spacing = self.count(done) - 1, 2 * self.spacing
            for draw in range(self.count(done)):
                self.draws[:, draw] = self.draws[:, min(2 * draw + 1, last)]

    def count(self, sweeps: int) -> int:
        return -(-sweeps // self.spacing)

    def place(self, batch: int, sweep: int) -> Rows:
        """Where this sweep's draw goes. Later ones take its place until it is time to keep one."""
        return self.draws[batch, sweep // self.spacing]  # type: ignore[no-any-return]


class RunningMoments:
    """Each parameter's mean and variance over every sweep, measured from a point near them for accuracy.

    With `bounds`, which are parameter × 2, it also follows each chain, and there a draw beyond them counts
    as if it lay on them.
    """

    def __init__(self, batches: int, near: Rows, bounds: NDArray[np.float32] | None = None) -> None:
        self._near, self._sums = near, np.zeros((batches, len(near), 3))
        self._bounds = np.zeros((0, 2), np.float32) if bounds is None else bounds - near[:, None]
        self._chains = zeros(batches, len(self._bounds))

    def add(self, batch: int, draw: Rows) -> None:
        _add_moments(draw, self._near, self._bounds, self._sums[batch], self._chains[batch])

    def overall(self, sweeps: int) -> tuple[Floats, Floats]:
        """The mean and SD."""
        mean, square, _ = self._sums.mean(axis=0).T / (sweeps * WIDTH)
        return self._near + mean, np.sqrt(np.maximum(square - mean**2, 0))

    def by_chain(self, sweeps: int) -> tuple[Floats, Floats]:
        """The variance of the bounded draws between the chains' means, and within the chains."""
        chains = len(self._chains) * WIDTH
        mean = self._chains.sum(axis=(0, 2), dtype=float) / (chains * sweeps)
        square = np.einsum("bpl,bpl->p", self._chains, self._chains, dtype=float) / (chains * sweeps**2)
        within = (self._sums[..., 2].sum(axis=0) / (chains * sweeps) - square) * sweeps / (sweeps - 1)
        return np.maximum(square - mean**2, 0) * chains / (chains - 1), np.maximum(within, 0)


@kernel
def _add_moments(draw: Rows, near: Rows, bounds: NDArray[np.float32], sums: Floats, chains: Rows) -> None:
    for row in range(len(draw)):
        parameter = np.uint64(row)
        gap = load(draw, parameter) - near[parameter]
        sums[parameter, 0] += total(gap)
        sums[parameter, 1] += total(gap * gap)
        if len(bounds):
            gap = minimum(maximum(gap, bounds[parameter, 0]), bounds[parameter, 1])
            sums[parameter, 2] += total(gap * gap)
            add_to(chains, parameter, gap)
