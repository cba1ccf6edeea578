"""How many threads a fit may use, and the one path for running many independent fits."""

import os
from collections.abc import Callable, Sequence
from typing import TypeVar

from panelwise.errors import InputError
from panelwise.progress import announce

Job = TypeVar("Job")
Outcome = TypeVar("Outcome")


def thread_count() -> int:
    """The cores that this process may use, or NUMBA_NUM_THREADS where that is set."""
    from numba import config

    return int(os.environ.get("NUMBA_NUM_THREADS") or config.NUMBA_NUM_THREADS)  # type: ignore[attr-defined]


def run_each(
    function: Callable[[Job], Outcome], jobs: Sequence[Job], stage: str
) -> list[Outcome | InputError]:
    """`function` of each job, in order, or the error of a job whose input was bad.

    Threads do the work, unless the caller has chosen another backend with `joblib.parallel_config`.
    """
    from joblib import Parallel, delayed

    # Each fit already has two threads.
    pool = Parallel(n_jobs=_jobs_at_once(), prefer="threads", return_as="generator")
    outcomes: list[Outcome | InputError] = []
    announce(stage, 0)
    for outcome in pool(delayed(_attempt)(function, job) for job in jobs):
        outcomes.append(outcome)
        announce(stage, len(outcomes) / len(jobs))
    return outcomes


def _jobs_at_once() -> int | None:
    from joblib.parallel import get_active_backend

    backend, chosen = get_active_backend(prefer="threads")
    return chosen or (max(1, thread_count() // 2) if backend.uses_threads else -1)


def _attempt(function: Callable[[Job], Outcome], job: Job) -> Outcome | InputError:
    try:
        return function(job)
    except InputError as error:
        return error
