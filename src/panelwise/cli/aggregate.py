"""`panelwise aggregate`."""

from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

import panelwise
from panelwise.cli.running import Output, run
from panelwise.crowds.methods import METHODS
from panelwise.crowds.settings import Settings
from panelwise.tables.options import ResponseOptions

MethodSettings = Annotated[Settings | None, Parameter(name="*", group="Options of the methods")]
TableOptions = Annotated[ResponseOptions | None, Parameter(name="*", group="Reading the table")]


def aggregate(
    responses: list[Path],
    /,
    *,
    method: Annotated[str, Parameter(help=f"One of: {', '.join(METHODS)}.")] = "auto",
    known: Path | None = None,
    by: str | None = None,
    output: Output = Output(),
    settings: MethodSettings = None,
    reading: TableOptions = None,
) -> int:
    """Find the right answers in a crowd's votes and predictions, even where the majority is wrong.

    Parameters
    ----------
    responses
        The file of responses.
    known
        A file of question and truth for a few questions, from which auto calibrates itself.
    by
        A column, such as region. Each of its groups is fitted on its own, into its own folder.
    """
    options: dict[str, Any] = vars(settings or Settings()) | (reading or {})
    if by is not None:
        from panelwise.api.aggregate import aggregate_groups

        return run(lambda: aggregate_groups(responses, by, method, known, options), output)
    return run(lambda: panelwise.aggregate(responses, method=method, known=known, **options), output)
