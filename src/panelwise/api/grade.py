"""`grade`: ratings to fair grades."""

from typing import Any

from panelwise.api.class_options import ClassOptions
from panelwise.api.classroom import Classroom
from panelwise.api.estimation import Estimation
from panelwise.api.grading import Grading
from panelwise.api.model_options import ModelOptions
from panelwise.errors import InputError
from panelwise.tables.options import RatingOptions
from panelwise.tables.read import Source, read_ratings


def grade(ratings: Source, *, seed: int = 1, **options: Any) -> Grading:
    """Turn ratings into grades, corrected for each rater's severity and consistency.

    Parameters
    ----------
    ratings
        A path, or a pandas or Polars frame, with a person, a rater and a score in each row.
    seed
        The seed for random numbers.
    **options
        The options of `panelwise grade`, such as `model`, `scale` and `staff`, with underscores for hyphens.
        `priors` may also map effects' names to `Prior`s, and an option that names a table may be a frame.

    Returns
    -------
    The tables `grades`, `persons`, `raters` and `tasks`, a `summary`, and `save` to write them.
    """
    if seed < 0:
        raise InputError(f"--seed must be 0 or more, not {seed}.")
    reading, model, classroom = sort_options(options, RatingOptions, ModelOptions, ClassOptions)
    estimation = Estimation(**model)
    room = Classroom(read_ratings(ratings, **reading), **classroom)
    return Grading(estimation.estimate(room.ratings, seed), room, estimation, seed)


def sort_options(options: dict[str, Any], *kinds: type) -> list[dict[str, Any]]:
    """The options of each kind. A misspelt one is an error, since to ignore it would change the result."""
    known = sorted(name for kind in kinds for name in kind.__annotations__)
    if unknown := set(options).difference(known):
        raise InputError(f"There is no option {min(unknown)!r}. Choose from: {', '.join(known)}.")
    return [
        {name: value for name, value in options.items() if name in kind.__annotations__ and value is not None}
        for kind in kinds
    ]
