"""Run batches of 16 chains on threads until they have converged."""

import math
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from functools import partial
from threading import Event
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from panelwise.arrays import Floats
from panelwise.messages import Message
from panelwise.parallel import thread_count
from panelwise.progress import announce
from panelwise.sampling.diagnostics import moment_diagnostics, ranked_diagnostics, split_diagnostics
from panelwise.sampling.lanes import WIDTH, Rows
from panelwise.sampling.posterior import ENOUGH_TO_DIAGNOSE, Posterior, RunningMoments, Trace

MIN_ESS = 400
STRICT_RHAT = 1.01
LOOSE_RHAT = 1.05
BATCHES = 2
_DRAW_BYTES = 384 * 2**20
# A run this many times longer than its warm-up mixes too slowly for that warm-up to be trusted, so its
# draws so far become warm-up too.
_WARM_UP_RATIO = 12
# First draws that fall this far short are usually still drifting, and so are dropped at once.
_DRIFTING = 5
# Ranking is slow, so it is done for at most so many parameters, or this share of them.
_MOST_RANKED, _SHARE_RANKED = 200, 0.05
_SLOWEST = 8


class Chains(Protocol):
    """Sixteen chains side by side."""

    def warm_up(self, sweep: int, sweeps: int) -> None:
        """Make sweep number `sweep` of a warm-up of `sweeps`. A slow run is warmed up again."""

    def sweep(self) -> None:
        """Update every parameter once."""

    def record(self, draw: Rows) -> None:
        """Write the reported parameters into `draw`, which is parameter × 16."""


def sample(
    start: Callable[[np.random.Generator], Chains],
    strict: NDArray[np.bool_],
    *,
    seed: int,
    nest: int = 1,
    auxiliary: int = 0,
    warm_up: int = 80,
    min_sweeps: int = 200,
    max_sweeps: int = 40_000,
    draw_bytes: int | None = None,
) -> Posterior:
    """Sample until every parameter has an effective size of 400 and a small R-hat, or until `max_sweeps`.

    Parameters
    ----------
    start
        Makes one batch of chains. Each batch has its own random numbers, so threads change no result.
    strict
        For each reported parameter, whether its R-hat must reach 1.01, as those of the whole population
        must, or 1.05, which suits one of thousands of individuals.
    nest
        How many neighbouring chains `start` puts at one point.
    auxiliary
        How many more values a draw holds after those of `strict`. They are kept, and not judged.
    draw_bytes
        The memory for draws. Beyond it they are thinned.
    """
    with ThreadPoolExecutor(min(BATCHES, thread_count())) as pool:
        batches = [start(generator) for generator in np.random.default_rng(seed).spawn(BATCHES)]
        run = _Run(batches, strict, auxiliary, nest, pool, draw_bytes or _DRAW_BYTES)
        run.warm_up(warm_up)
        run_until_converged(run, min_sweeps, max_sweeps)
        return run.posterior


class Run(Protocol):
    """Chains with their draws so far, as the stopping rule sees them."""

    sweeps: int
    """How many sweeps the draws that count come from."""
    spent: int
    """All the sweeps so far, warm-up included."""

    def extend(self, sweeps: int) -> None:
        """Go on until there are this many sweeps that count."""

    def check(self, last: bool) -> float:
        """Diagnose the draws, and give the run's `shortfall`. If this is the `last` check, be thorough."""

    def adapt(self, slow: bool) -> None:
        """Prepare to go on, perhaps by forgetting draws. A `slow` run has far outgrown its warm-up."""


def run_until_converged(run: Run, min_sweeps: int, max_sweeps: int) -> bool:
    """Lengthen a run by as much as its diagnostics ask for. Returns whether they were met in time."""
    wanted = min_sweeps
    while True:
        run.extend(wanted)
        left = max_sweeps - run.spent
        factor = run.check(left <= 0)
        if factor <= 1 or left <= 0:
            return factor <= 1
        needed = run.sweeps * float(np.clip(factor, 1.25, 2.5))
        run.adapt(needed > _WARM_UP_RATIO * (run.spent - run.sweeps) and left > 2 * needed)
        wanted = min(2 * math.ceil(needed / 2), run.sweeps + max_sweeps - run.spent)


def shortfall(diagnostics: tuple[Floats, Floats], limit: float) -> float:
    """About how many times longer a run has to be. R-hat² − 1 falls in step with the length."""
    size, rhat = diagnostics
    factors = np.concatenate([MIN_ESS / size, (rhat**2 - 1) / (limit**2 - 1)])
    return float(np.nan_to_num(factors, nan=np.inf).max(initial=0))


def _middle_range(draws: Rows) -> NDArray[np.float32]:
    """For each parameter, where all but the two lowest and two highest chains stand."""
    chains = np.concatenate(draws, axis=1)
    chains.sort()
    return chains.take([2, -3], axis=1)


class _Run:
    def __init__(
        self,
        batches: list[Chains],
        strict: NDArray[np.bool_],
        auxiliary: int,
        nest: int,
        pool: ThreadPoolExecutor,
        draw_bytes: int,
    ) -> None:
        self.batches, self.strict, self.nest, self.pool = batches, strict, nest, pool
        self.size, self.draw_bytes = len(strict) + auxiliary, draw_bytes
        self.strict_rows = np.flatnonzero(strict)
        self.spent = self.first_warm_up = 0

    def warm_up(self, sweeps: int) -> None:
        """Tune the chains, and forget any draws so far."""
        self.first_warm_up = self.first_warm_up or sweeps
        self._advance(
            Message("stage.warming_up", "Warming up"),
            lambda batch, sweep: self.batches[batch].warm_up(sweep, sweeps),
            0,
            sweeps,
        )
        self.sweeps = 0
        self.everything = Trace(BATCHES, self.size, self.draw_bytes)
        # The few strict parameters keep enough draws for their diagnostics when the rest are thinned.
        self.watched = Trace(BATCHES, len(self.strict_rows), self.draw_bytes // 2)
        now = self.everything.draws[:, 0]
        for chains, draw in zip(self.batches, now, strict=True):
            chains.record(draw)
        # Where too few draws are kept to rank them, bounds take the force out of rare far ones instead.
        thinned = self.everything.draws.shape[1] < 2 * ENOUGH_TO_DIAGNOSE
        self.moments = RunningMoments(BATCHES, now[0].mean(axis=1), _middle_range(now) if thinned else None)

    def extend(self, sweeps: int) -> None:
        self.everything.make_room(self.sweeps, sweeps)
        self.watched.make_room(self.sweeps, sweeps)
        self._advance(Message("stage.sampling", "Sampling"), self._draw, self.sweeps, sweeps)
        self.sweeps = sweeps

    def check(self, last: bool) -> float:
        # The strict parameters are usually the last to converge, and a few of them show that they have not.
        draws = self.watched.draws[:, : self.watched.count(self.sweeps)]
        slowest = np.argsort(split_diagnostics(self.watched.draws, draws.shape[1], self.nest)[0])[:_SLOWEST]
        factor = shortfall(ranked_diagnostics(draws[:, :, slowest], draws.shape[1], self.nest), STRICT_RHAT)
        if factor > _DRIFTING and self.spent == self.first_warm_up + self.sweeps and not last:
            sweeps = self.sweeps
            self.warm_up(self.first_warm_up)
            self.extend(sweeps)
            return self.check(last)
        if factor <= 1 or last:
            self.strict_diagnostics = ranked_diagnostics(draws, draws.shape[1], self.nest)
            self.posterior, factor = self.summarise()
        return factor

    def adapt(self, slow: bool) -> None:
        if slow:
            self.warm_up(2 * self.first_warm_up)

    def summarise(self) -> tuple[Posterior, float]:
        mean, sd = self.moments.overall(self.sweeps)
        kept = self.everything.count(self.sweeps)
        if kept >= min(self.sweeps, ENOUGH_TO_DIAGNOSE):
            size, rhat = split_diagnostics(self.everything.draws, kept, self.nest)
            # Rare far draws make a mean's effective size small. Ranks are the real test, but cost more.
            doubtful = np.flatnonzero((size < MIN_ESS) | (rhat > LOOSE_RHAT))
            if 0 < len(doubtful) <= max(_MOST_RANKED, _SHARE_RANKED * self.size):
                draws = self.everything.draws[:, :kept].take(doubtful, axis=2)
                size[doubtful], rhat[doubtful] = ranked_diagnostics(draws, kept, self.nest)
        else:
            size, rhat = moment_diagnostics(
                mean, *self.moments.by_chain(self.sweeps), BATCHES * WIDTH, self.sweeps
            )
        size, rhat = size[: len(self.strict)], rhat[: len(self.strict)]
        size[self.strict], rhat[self.strict] = self.strict_diagnostics
        factor = max(shortfall((size, rhat), LOOSE_RHAT), shortfall(self.strict_diagnostics, STRICT_RHAT))
        draws = self.everything.draws[:, :kept]
        return Posterior(draws, mean, sd, size, rhat, factor <= 1, self.spent, self.nest), factor

    def _draw(self, batch: int, sweep: int) -> None:
        chains, draw = self.batches[batch], self.everything.place(batch, sweep)
        chains.sweep()
        chains.record(draw)
        draw.take(self.strict_rows, axis=0, out=self.watched.place(batch, sweep), mode="clip")
        self.moments.add(batch, draw)

    def _advance(self, stage: Message, step: Callable[[int, int], None], first: int, last: int) -> None:
        """Take every batch through these sweeps. This thread only watches, so Ctrl-C stops them at once."""
        stop, reached = Event(), [first] * BATCHES

        def work(batch: int, until: int) -> None:
            while reached[batch] < until and not stop.is_set():
                step(batch, reached[batch])
                reached[batch] += 1

        announce(stage, first / last)
        # Kernels compile on first use, which only this thread can interrupt.
        work(0, 1)
        try:
            jobs = [self.pool.submit(partial(work, batch, last)) for batch in range(BATCHES)]
            while wait(jobs, timeout=0.1).not_done:
                announce(stage, sum(reached) / (BATCHES * last))
            for job in jobs:
                job.result()
        finally:
            stop.set()
        self.spent += last - first
