"""`panelwise compare`."""

from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import Parameter

import panelwise
from panelwise.cli.running import Output, run
from panelwise.tables.options import RatingOptions


def compare(
    ratings: list[Path],
    /,
    *,
    models: str | None = None,
    priors: Literal["learned", "fixed"] = "learned",
    pool_tasks: bool = False,
    seed: int = 1,
    output: Output = Output(),
    reading: Annotated[RatingOptions | None, Parameter(name="*", group="Reading the file")] = None,
) -> int:
    """Fit the rater models to the same ratings, and say which to use.

    Parameters
    ----------
    ratings
        The file of ratings.
    models
        The models to compare, with commas between them. The default is all.
    priors
        Whether priors are learned from the ratings, or fixed.
    pool_tasks
        Let auto's quality of a work draw on its author's other work.
    seed
        The seed for random numbers.
    """
    options: dict[str, Any] = {
        "models": models,
        "priors": priors,
        "pool_tasks": pool_tasks,
        **(reading or {}),
    }
    return run(lambda: panelwise.compare(ratings, seed=seed, **options), output)
