"""`panelwise evaluate`."""

from pathlib import Path

import panelwise
from panelwise.cli.aggregate import MethodSettings, TableOptions
from panelwise.cli.running import Output, run
from panelwise.crowds.settings import Settings


def evaluate(
    responses: list[Path],
    /,
    *,
    truth: Path,
    methods: str | None = None,
    output: Output = Output(),
    settings: MethodSettings = None,
    reading: TableOptions = None,
) -> int:
    """Score crowd methods side by side against known answers.

    Parameters
    ----------
    responses
        The file of responses.
    truth
        The file of question and truth.
    methods
        The methods of aggregate, joined by commas. By default, all that the columns allow.
    """
    options = vars(settings or Settings()) | (reading or {})
    return run(lambda: panelwise.evaluate(responses, truth, methods=methods, **options), output)
