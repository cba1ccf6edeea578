"""`panelwise check`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

import panelwise
from panelwise.cli.running import Output, run
from panelwise.tables.options import CheckOptions


def check(
    file: list[Path],
    /,
    *,
    output: Output = Output(),
    reading: Annotated[CheckOptions | None, Parameter(name="*")] = None,
) -> int:
    """Show how a file of ratings or responses is understood, and fit nothing.

    Parameters
    ----------
    file
        The file, or several that make one table.
    """
    return run(lambda: panelwise.check(file, **(reading or {})), output)
