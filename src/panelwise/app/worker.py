"""Run the page's long jobs one at a time, off the server's thread, with progress and cancelling."""

import traceback
from collections.abc import Callable
from queue import SimpleQueue
from threading import Event, Thread

from panelwise.errors import InputError
from panelwise.messages import Message
from panelwise.progress import announce, listening

_PATIENCE_SECONDS = 2


class _Cancelled(BaseException):
    """Like KeyboardInterrupt, it passes through any library's `except Exception`."""


class Job:
    """One piece of work, and how far it has got."""

    def __init__(self, work: Callable[[], object]) -> None:
        self._work = work
        self.stage = Message("app.waiting", "Waiting for another job")
        self.fraction: float | None = None
        self.error: InputError | None = None
        self.cancelled = False
        self.ended = Event()

    @property
    def running(self) -> bool:
        return not (self.cancelled or self.ended.is_set())

    def run(self) -> None:
        try:
            with listening(self._report):
                announce(Message("progress.reading", "Reading"))
                self._work()
        except _Cancelled:
            pass
        except InputError as error:
            self.error = error.with_traceback(None)
        except BaseException as error:  # Polars panics with one that is no Exception.
            self.error = fault(error)
        self.ended.set()

    def _report(self, stage: Message, fraction: float | None) -> None:
        if self.cancelled:
            raise _Cancelled
        self.stage, self.fraction = stage, None if fraction is None else float(fraction)


class Worker:
    """A queue of jobs. One thread is enough, since a fit uses every core."""

    def __init__(self) -> None:
        self._queue: SimpleQueue[Job | None] = SimpleQueue()
        self._unfinished: set[Job] = set()
        # A daemon, since compiling a kernel cannot be interrupted and must not hold up Ctrl-C.
        self._thread = Thread(target=self._serve, daemon=True)
        self._thread.start()

    def submit(self, work: Callable[[], object]) -> Job:
        job = Job(work)
        self._unfinished.add(job)
        self._queue.put(job)
        return job

    def wait(self) -> None:
        """Return once no job is waiting or running."""
        while jobs := [job for job in list(self._unfinished) if not job.ended.is_set()]:
            jobs[0].ended.wait()

    def stop(self) -> None:
        for job in list(self._unfinished):
            job.cancelled = True
        self._queue.put(None)
        self._thread.join(_PATIENCE_SECONDS)

    def _serve(self) -> None:
        while job := self._queue.get():
            job.run()
            self._unfinished.discard(job)


def fault(error: BaseException) -> InputError:
    """Print a fault of the program, and return what the page should say of it."""
    traceback.print_exception(error)
    return InputError(
        Message(
            "app.fault",
            "Something went wrong in panelwise ({error}). Your work is saved. The details are in its window.",
            error=repr(error),
        )
    )
