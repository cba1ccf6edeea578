"""What a user can say about how to read a table. Imports nothing heavy: `--help` needs it."""

from typing import TypedDict


class FileOptions(TypedDict, total=False):
    """Options for any file.

    Parameters
    ----------
    sheet
        The worksheet to read from a workbook.
    encoding
        The text encoding, such as cp932, where the detected one is wrong.
    """

    sheet: str
    encoding: str


class RatingOptions(FileOptions, total=False):
    """Options for a table of ratings.

    Parameters
    ----------
    person
        The column that says who is rated.
    rater
        The column that says who rates.
    score
        The column of scores.
    task
        The column of assignments.
    criterion
        The column of rubric rows.
    scale
        The lowest and highest score, such as 1-5.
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
    share_of
        What the predicted share counts: "yes", or those who "agree" with the respondent.
    """

    question: str
    respondent: str
    answer: str
    share_of: str
