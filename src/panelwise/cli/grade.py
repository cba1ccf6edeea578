"""`panelwise grade`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

import panelwise
from panelwise.cli.running import Output, run
from panelwise.tables.options import RatingOptions


def grade(
    ratings: list[Path],
    /,
    *,
    model: str = "auto",
    seed: int = 1,
    output: Output = Output(),
    reading: Annotated[RatingOptions | None, Parameter(name="*")] = None,
) -> int:
    """Turn ratings into grades, corrected for each rater's severity and consistency.

    Parameters
    ----------
    ratings
        The file of ratings.
    model
        The rater model.
    seed
        The seed for random numbers.
    """
    return run(lambda: panelwise.grade(ratings, model=model, seed=seed, **(reading or {})), output)
