"""What a user can say about how to read a table. Imports nothing heavy: `--help` needs it."""

from collections.abc import Mapping
from inspect import getdoc
from typing import Any, Literal, TypedDict, get_args

from panelwise.errors import InputError


class FileOptions(TypedDict, total=False):
    """Options for any file.

    Parameters
    ----------
    sheet
        The worksheet to read from a workbook.
    encoding
        The text encoding, such as cp932, where the detected one is wrong.
    decimal
        The decimal mark, where a number such as 1,234 is unclear.
    dates
        The order in a date such as 01/02/2026, where it is unclear.
    """

    sheet: str
    encoding: str
    decimal: Literal["point", "comma"]
    dates: Literal["day-first", "month-first"]


class RatingOptions(FileOptions, total=False):
    """Options for a table of ratings.

    Parameters
    ----------
    person
        The column that says who is rated.
    rater
        The column that says who rates.
    score
        The column of scores, or several with commas between.
    task
        The column of assignments, or the word file if each file is one.
    criterion
        The column of rubric rows.
    time
        The column that says when.
    weight
        The column of review weights.
    across
        What the columns of a wide table stand for.
    scale
        The scale: 1-5, or "Method=0-10,Figures=0-5", or words from the lowest up, as "Weak,Fair,Good".
    facets
        Further columns to keep, as facets or groups.
    same_people
        A person and a rater with the same id are one human.
    separate_ids
        Persons and raters are numbered separately.
    keep_self_ratings
        Count the ratings that people gave their own work.
    """

    person: str
    rater: str
    score: str
    task: str
    criterion: str
    time: str
    weight: str
    across: Literal["criteria", "tasks", "raters", "persons"]
    scale: str
    facets: list[str]
    same_people: bool
    separate_ids: bool
    keep_self_ratings: bool


class ResponseOptions(FileOptions, total=False):
    """Options for a table of responses.

    Parameters
    ----------
    question
        The column that says what was asked.
    respondent
        The column that says who answered.
    answer
        The column of votes.
    predicted_share
        The column of predicted shares.
    option
        The column that says which answer a predicted share is for.
    confidence
        The column of confidence in one's own answer.
    probability
        The column of probabilities of yes.
    predicted_probability
        The column of predictions of the others' mean probability.
    estimate
        The column of numeric estimates.
    predicted_estimate
        The column of predictions of the others' mean estimate.
    share_of
        What the predicted share counts: "yes", or those who "agree" with the respondent.
    codes
        A file of question, code and label, for a survey exported as numbers.
    """

    question: str
    respondent: str
    answer: str
    predicted_share: str
    option: str
    confidence: str
    probability: str
    predicted_probability: str
    estimate: str
    predicted_estimate: str
    share_of: str
    codes: str


class CheckOptions(RatingOptions, ResponseOptions, total=False):
    """Options for a table of either kind.

    Parameters
    ----------
    kind
        What the table holds, where the guess is wrong.
    """

    kind: Literal["ratings", "responses"]


def checked(options: Mapping[str, object], kind: type) -> Any:
    """The options that are set. A misspelt one is an error, since to ignore it would change the result."""
    given = {name: value for name, value in options.items() if value is not None}
    for name, value in given.items():
        if name not in kind.__annotations__:
            raise InputError(
                f"There is no option {name}. Those for reading are {', '.join(kind.__annotations__)}."
            )
        hint = kind.__annotations__[name]
        if getattr(hint, "__origin__", None) is Literal and value not in get_args(hint):
            raise InputError(f"--{name} must be {' or '.join(get_args(hint))}, not {value!r}.")
    return given


def _inherit_help(child: type, *parents: type) -> None:
    """`--help` reads only a class's own docstring, so the parents' parameters are copied into it."""
    inherited = [(getdoc(parent) or "").partition("----------\n")[2] for parent in parents]
    child.__doc__ = "\n".join([getdoc(child) or "", *inherited])


_inherit_help(RatingOptions, FileOptions)
_inherit_help(ResponseOptions, FileOptions)
_inherit_help(CheckOptions, RatingOptions, ResponseOptions)
