"""The `panelwise` command. Its flags and help come from `options/`, and its work from `api/`."""

import atexit
import gc
import os
import sys
from collections.abc import Callable, Sequence
from functools import partial

from cyclopts import App, CycloptsError, Parameter

import panelwise
from panelwise.cli.flags import add_command
from panelwise.cli.running import refuse, run
from panelwise.errors import InputError
from panelwise.options.commands import COMMANDS
from panelwise.options.common import OutputOptions
from panelwise.options.declaration import Options
from panelwise.options.serving import AppOptions

_FAMILIES = {
    "simulate": "Write simulated data, with the true parameters behind them.",
    "collect": "Make a project that gathers peer reviews or votes.",
    "project": "Run a project: see who is missing, move on, release and export.",
}


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command. The status is 0 when done, 2 for bad input and 3 when not converged."""
    if arguments is None:
        # The process is ours. Searching Numba's objects for cycles, as they load and at exit, is a waste.
        gc.set_threshold(1_000_000)
        atexit.register(gc.freeze)
        arguments = sys.argv[1:]
    try:
        return int(_commands(arguments)(arguments, exit_on_error=False) or 0)
    except CycloptsError:
        return 2
    except InputError as error:
        return refuse(error)
    except BrokenPipeError:
        # The results are saved, and whatever read the summary has seen enough.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except KeyboardInterrupt:
        return 130


def _commands(words: Sequence[str]) -> App:
    """Flags take time to declare, so only a command that is among these `words` gets its own."""
    app = App(
        name="panelwise",
        help=panelwise.__doc__,
        version=panelwise.__version__,
        help_format="plaintext",
        default_parameter=Parameter(negative=()),
        result_action="return_value",
    )
    for name, purpose in _FAMILIES.items():
        app.command(App(name=name, help=purpose))

    def add(name: str, action: Callable[..., int], *groups: type[Options]) -> None:
        family, _, command = name.rpartition("_")
        add_command(app[family] if family else app, command, action, *groups, flags=command in words)

    if words and words[0] in COMMANDS and "_" not in words[0]:
        add(words[0], run(words[0]), COMMANDS[words[0]], OutputOptions)
        return app
    from panelwise.options.projects import PROJECT_COMMANDS

    for name, options in COMMANDS.items():
        add(name, run(name), options, OutputOptions)
    for name, options in PROJECT_COMMANDS.items():
        add(name, partial(_run_project, name), options)
    add("app", _open_page, AppOptions)
    return app


def _run_project(command: str, /, **keywords: object) -> int:
    from panelwise.cli import projects

    return projects.run(command, keywords)


def _open_page(**keywords: int) -> int:
    from panelwise.app.server import serve

    options = AppOptions(**keywords)  # type: ignore[arg-type]
    serve(options.port, browser=not options.no_browser)
    return 0
