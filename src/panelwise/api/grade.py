"""`grade`: ratings to fair grades."""

from functools import partial
from typing import Any, overload

from panelwise.api.class_options import ClassOptions
from panelwise.api.classroom import Classroom
from panelwise.api.estimation import Estimation
from panelwise.api.grading import Grading
from panelwise.api.groups import Groups, side_tables
from panelwise.api.keywords import check_seed, sort_options
from panelwise.api.model_options import ModelOptions
from panelwise.tables.options import RatingOptions
from panelwise.tables.read import Source, read_ratings
from panelwise.tables.splitting import Split

# These tables name persons, whose ids hold only within a group. A gradebook may list anyone.
_DIVIDED, _SHARED = ("staff", "roster", "plan", "appeals", "freeze"), ("moodle", "canvas")


@overload
def grade(ratings: Source, *, by: None = None, seed: int = 1, **options: Any) -> Grading: ...
@overload
def grade(ratings: Source, *, by: str, seed: int = 1, **options: Any) -> Groups: ...
def grade(ratings: Source, *, by: str | None = None, seed: int = 1, **options: Any) -> Grading | Groups:
    """Turn ratings into grades, corrected for each rater's severity and consistency.

    Parameters
    ----------
    ratings
        A path, or a pandas or Polars frame, with a person, a rater and a score in each row.
    by
        A column, such as course. Each of its groups is graded on its own, and the tables are combined.
    seed
        The seed for random numbers.
    **options
        The options of `panelwise grade`, such as `model`, `scale` and `staff`, with underscores for hyphens.
        `priors` may also map effects' names to `Prior`s, and an option that names a table may be a frame.

    Returns
    -------
    The tables `grades`, `persons`, `raters` and `tasks`, a `summary`, and `save` to write them.
    """
    if by is not None:
        return grade_groups(ratings, by, seed, options).fitted()
    return _grade(ratings, seed, *_settle(seed, options))


def grade_groups(ratings: Source, by: str, seed: int, options: dict[str, Any]) -> Groups:
    """The groups, read but not yet fitted, so that a caller who will save them fits each only once."""
    reading, estimation, classroom = _settle(seed, options)
    split = Split(ratings, by, reading)
    own = side_tables(split, {name: classroom.pop(name) for name in _DIVIDED if name in classroom})
    classroom |= {name: split.whole(classroom[name]) for name in _SHARED if name in classroom}
    jobs = {
        name: partial(_grade, part, seed, reading, estimation, classroom | own[name])
        for name, part in split.parts.items()
    }
    return Groups(split, jobs, ("grades", "persons", "raters", "tasks"), tuple(estimation.inputs))


def _settle(seed: int, options: dict[str, Any]) -> tuple[dict[str, Any], Estimation, dict[str, Any]]:
    check_seed(seed)
    reading, model, classroom = sort_options(options, RatingOptions, ModelOptions, ClassOptions)
    return reading, Estimation(**model), classroom


def _grade(
    ratings: Source, seed: int, reading: dict[str, Any], estimation: Estimation, classroom: dict[str, Any]
) -> Grading:
    read = read_ratings(ratings, not estimation.is_scoring, **reading)
    classroom = {"criterion_weights": estimation.saved_weights(read)} | classroom
    room = Classroom(read, **classroom)
    grading = Grading(estimation.estimate(room.ratings, seed), room, estimation, seed)
    if room.released is not None:
        # A release that does not match is refused here, and not when the grades are first used.
        _ = grading.marking.grades
    return grading
