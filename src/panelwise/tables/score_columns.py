"""Which of a wide table's columns hold scores."""

import re

import numpy as np
import polars as pl

from panelwise.tables.column import Column
from panelwise.tables.formats import forms
from panelwise.tables.grid import Grid
from panelwise.tables.ledger import Ledger
from panelwise.tables.numbers import holds_numbers, looks_numeric
from panelwise.tables.options import RatingOptions
from panelwise.tables.roles import COMMENT, TOTAL, Roles, bare_key, describes_the_row
from panelwise.tables.scales import parse_scale
from panelwise.tables.scores import ask_for_words
from panelwise.tables.text import folded, id_key, is_missing, yes_no

_LONG_NUMBER = re.compile(r"\d{5,}|0\d{2,}")  # Such as a student number.


def score_columns(grid: Grid, roles: Roles, options: RatingOptions, ledger: Ledger) -> list[int]:
    """The columns of numbers, or of the scale's words, that are neither ids, remarks nor totals."""
    # In a class matrix, a column headed "Max" or "Sum" is a classmate.
    people = {name for role in ("person", "rater") if role in roles for name in grid[roles[role]].values}
    people.discard("")
    free = [place for place in roles.free() if grid.headers[place] in people or may_be_judged(grid, place)]
    words = {id_key(word) for word in parse_scale(options.get("scale")).words}
    places = [
        place
        for place in free
        if (holds_numbers(grid[place]) and grid[place].share(_LONG_NUMBER.fullmatch) < 0.5)
        or (words and grid[place].share(lambda text: id_key(text) in words) >= 0.5)
    ]
    worded = [place for place in free if place not in places and _few_words(grid[place])]
    if worded:
        places = _with_worded(grid, places, worded, "person" in roles and "rater" in roles, ledger)
    if not places:
        roles.require(["score"])

    totals = [
        at for at in places if TOTAL.fullmatch(bare_key(grid.asked(at))) and grid.headers[at] not in people
    ]
    if len(places) > 3 and not totals and _is_sum([grid[place] for place in places]):
        totals = places[-1:]
    if len(totals) == len(places):
        totals = totals[1:]
    for place in totals:
        ledger.drop_one(None, grid.headers[place], "", "a total, not a criterion")
    return [place for place in places if place not in totals]


def may_be_judged(grid: Grid, place: int) -> bool:
    """Whether the column could be a criterion's or a person's."""
    header = grid.asked(place)
    if grid.origin == "form" and bare_key(header) == "time":
        return True  # The form has its own timestamp.
    if describes_the_row(header) or forms.is_about_the_sender(grid, place):
        return False
    if COMMENT.search(folded(header)):
        # "How useful was the feedback?" is a criterion. A lone comment such as "2 typos" is none.
        return grid[place].blank.mean() <= 0.5 and grid[place].share(looks_numeric) >= 0.8
    return True


def _with_worded(
    grid: Grid, numeric: list[int], worded: list[int], has_ids: bool, ledger: Ledger
) -> list[int]:
    """The score columns, where some hold a few recurring words. Words but yes and no need an order."""
    vocabularies = [{word for word in grid[place].used() if not is_missing(word)} for place in worded]
    shared = [words for words in vocabularies if sum(bool(words & other) for other in vocabularies) > 1]
    said = sorted(set().union(*(shared or vocabularies)))
    if all(yes_no(word) is not None for word in said):
        return numeric or [
            place for place, words in zip(worded, vocabularies, strict=True) if words <= set(said)
        ]
    if (shared and has_ids) or (not numeric and (shared or has_ids)):
        cure = " If they are not scores, name the columns that are with --score."
        raise ledger.error(ask_for_words(said) + cure, column=grid.headers[worded[-1]])
    return numeric


def _few_words(column: Column) -> bool:
    said = [text for text in column.used() if not is_missing(text)] if len(column.values) <= 15 else []
    return bool(said) and max(map(len, said)) <= 40


def _is_sum(columns: list[Column]) -> bool:
    """Whether the last column adds up the others."""
    numbers = np.array([column.series().cast(pl.Float64, strict=False).to_numpy() for column in columns])
    whole = numbers[:, ~np.isnan(numbers).any(axis=0)]
    return len(np.unique(whole[-1])) > 2 and bool(np.allclose(whole[:-1].sum(axis=0), whole[-1]))
