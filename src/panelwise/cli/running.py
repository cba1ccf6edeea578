"""Run a command: the progress bar, the files, what is printed and the exit status."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import panelwise
from panelwise.errors import InputError
from panelwise.messages import Message, in_language
from panelwise.options.common import OutputOptions
from panelwise.options.declaration import declared
from panelwise.progress import listening

_LARGE = 5_000_000
"""Bytes of input."""
_WITH_RATER_MODELS = "grade", "rank", "compare"


def run(name: str) -> Callable[..., int]:
    """The action of the command that calls the Python function of this name, and saves its result."""

    def action(**keywords: Any) -> int:
        names = [one.name for one in declared(OutputOptions) if one.name in keywords]
        output = OutputOptions(**{name: keywords.pop(name) for name in names})
        with in_language(output.language):
            try:
                return _save_and_print(name, keywords, output)
            except InputError as error:
                return refuse(error)

    return action


def refuse(error: InputError) -> int:
    """Print the error, and return the exit status for bad input."""
    print(printable(Message("terminal.error", "Error: {error}", error=error.message)), file=sys.stderr)
    return 2


def printable(message: object) -> str:
    """Names from a file must not steer the terminal, nor crash one that lacks their letters."""
    text = "".join(letter if letter.isprintable() or letter in "\n\u3000" else " " for letter in str(message))
    return text.encode(sys.stdout.encoding or "utf-8", "replace").decode(sys.stdout.encoding or "utf-8")


def _save_and_print(name: str, keywords: dict[str, Any], output: OutputOptions) -> int:
    files = [path for value in keywords.values() if isinstance(value, list) for path in value]
    if sum(path.stat().st_size for path in files if isinstance(path, Path) and path.is_file()) > _LARGE:
        from panelwise.memory import keep_little

        keep_little()
    with _progress_bar(), _help_with_compiling(name):
        from panelwise.api.groups import to_be_saved

        with to_be_saved(output):
            result = getattr(panelwise, name)(**keywords)
        result.save(output.out, report=not output.no_report, language=output.language)
    if not output.no_report and (first := result.what_to_open()):
        print(printable(first), end="\n\n")
    print(printable(result), end="\n\n")
    print(printable(Message("terminal.saved", "Results are in {folder}", folder=output.out)))
    if result.summary.get("failed_groups"):
        return 2
    return 0 if result.summary.get("converged", True) else 3


@contextmanager
def _help_with_compiling(command: str) -> Iterator[None]:
    """Numba compiles on one core. Once it says that it has begun, a second process takes a share."""
    import logging

    helpers = []

    def start(notice: logging.LogRecord) -> bool:
        import subprocess

        from panelwise.parallel import thread_count

        cached = getattr(notice.msg, "key", "") == "compiling.once"
        if cached and command in _WITH_RATER_MODELS and thread_count() > 1:
            # -P keeps the working folder, which holds other people's files, off the import path.
            words = sys.executable, "-P", "-m", "panelwise.sampling.precompile"
            helpers.append(subprocess.Popen(words, stderr=subprocess.DEVNULL))
        return True

    logger = logging.getLogger("panelwise")
    logger.addFilter(start)
    try:
        yield
    finally:
        logger.removeFilter(start)
        for helper in helpers:
            helper.kill()
            helper.wait()


@contextmanager
def _progress_bar() -> Iterator[None]:
    if not sys.stderr.isatty():
        yield
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    columns = TextColumn("{task.description}", markup=False), BarColumn(), TimeElapsedColumn()
    with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        line = bar.add_task(str(Message("progress.reading", "Reading")), total=None)

        def show(stage: Message, fraction: float | None) -> None:
            bar.update(line, description=str(stage), total=1, completed=min(fraction or 0, 0.99))

        with listening(show):
            yield
