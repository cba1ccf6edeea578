"""`panelwise grade`."""

from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

import panelwise
from panelwise.api.class_options import ClassOptions
from panelwise.api.model_options import ModelOptions
from panelwise.cli.running import Output, run
from panelwise.tables.options import RatingOptions


def grade(
    ratings: list[Path],
    /,
    *,
    by: str | None = None,
    seed: int = 1,
    output: Output = Output(),
    model: Annotated[ModelOptions | None, Parameter(name="*", group="The model")] = None,
    classroom: Annotated[ClassOptions | None, Parameter(name="*", group="The class")] = None,
    reading: Annotated[RatingOptions | None, Parameter(name="*", group="Reading the file")] = None,
) -> int:
    """Turn ratings into grades, corrected for each rater's severity and consistency.

    Parameters
    ----------
    ratings
        The file of ratings.
    by
        A column, such as course. Each of its groups is graded on its own, into its own folder.
    seed
        The seed for random numbers.
    """
    options: dict[str, Any] = {**(model or {}), **(classroom or {}), **(reading or {})}
    if by is not None:
        from panelwise.api.grade import grade_groups

        return run(lambda: grade_groups(ratings, by, seed, options), output)
    return run(lambda: panelwise.grade(ratings, seed=seed, **options), output)
