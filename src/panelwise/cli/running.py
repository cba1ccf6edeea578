"""What the commands share: the output options, the progress bar and the last lines."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from cyclopts import Parameter

from panelwise.progress import listening

if TYPE_CHECKING:
    from panelwise.api.result import Result


@Parameter(name="*")
@dataclass(frozen=True)
class Output:
    """Where and how to write results.

    Parameters
    ----------
    out
        The folder for the results.
    no_report
        Skip the HTML.
    language
        The report's language.
    """

    out: Path = Path("results")
    no_report: bool = False
    language: Literal["en", "ja"] = "en"


def run(job: Callable[[], "Result"], output: Output) -> int:
    """Do the job behind a progress bar, save and print its result, and return the exit status."""
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    console = Console(stderr=True)
    columns = TextColumn("{task.description}", markup=False), BarColumn(), TimeElapsedColumn()
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        line = bar.add_task("Reading", total=None)

        def show(stage: str, fraction: float | None) -> None:
            bar.update(line, description=stage, total=1, completed=min(fraction or 0, 0.99))

        with listening(show):
            result = job()
            result.save(output.out, report=not output.no_report, language=output.language)
    print(_printable(f"{result}\n\nResults are in {output.out}"))
    summary = result.summary
    return 2 if summary.get("failed_groups") else 0 if summary.get("converged", True) else 3


def _printable(text: str) -> str:
    """Names from a file must not steer the terminal, nor crash one that lacks their letters."""
    text = "".join(letter if letter.isprintable() or letter in "\n\u3000" else " " for letter in text)
    return text.encode(sys.stdout.encoding or "utf-8", "replace").decode(sys.stdout.encoding or "utf-8")
