"""The `panelwise` command: a thin layer over the Python functions."""

import os
import sys
from collections.abc import Sequence

from cyclopts import App, CycloptsError, Parameter

import panelwise
from panelwise.cli.aggregate import aggregate
from panelwise.cli.app import app as web_page
from panelwise.cli.check import check
from panelwise.cli.compare import compare
from panelwise.cli.evaluate import evaluate
from panelwise.cli.grade import grade
from panelwise.cli.plan import plan
from panelwise.cli.simulate import simulate
from panelwise.errors import InputError

app = App(
    name="panelwise",
    help=panelwise.__doc__,
    version=panelwise.__version__,
    help_format="plaintext",
    default_parameter=Parameter(negative=()),
    result_action="return_value",
)
app.command(grade)
app.command(compare)
app.command(aggregate)
app.command(evaluate)
app.command(check)
app.command(plan)
app.command(simulate)
app.command(web_page)


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command. The status is 0 when done, 2 for bad input and 3 when not converged."""
    try:
        return int(app(arguments, exit_on_error=False) or 0)
    except CycloptsError:
        return 2
    except InputError as error:
        print(f"Error: {error}", file=sys.stderr)
        return 2
    except BrokenPipeError:
        # The results are saved, and whatever read the summary has seen enough.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except KeyboardInterrupt:
        return 130
