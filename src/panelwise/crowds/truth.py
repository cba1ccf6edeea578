"""Known answers, matched to a survey's questions and options."""

from dataclasses import dataclass
from functools import cache

import numpy as np
import polars as pl

from panelwise.crowds.survey import Survey
from panelwise.crowds.verdict import Floats
from panelwise.errors import InputError
from panelwise.tables.text import counted, id_key, yes_no

NOT_AN_OPTION = -1


@dataclass(frozen=True)
class Truth:
    """Each question's right answer."""

    texts: list[str | None]
    """As the responses spell it, where they do; None if unknown."""
    values: Floats
    """The number, the option's place or `NOT_AN_OPTION`; 0 for a ranking; NaN if unknown."""
    warnings: tuple[str, ...]


def match_truth(survey: Survey, table: pl.DataFrame, source: str) -> Truth:
    """Match a table of question and truth, read from `source`, to the survey."""
    names = survey.question.names
    exact = {name: place for place, name in enumerate(names)}
    loose = {id_key(name): place for name, place in exact.items()}
    texts: list[str | None] = [None] * len(names)
    values = np.full(len(names), np.nan)
    find, strangers = cache(_find_option), []
    for name, text in table.select("question", "truth").drop_nulls().iter_rows():
        place = exact[name] if name in exact else loose.get(id_key(name))
        if place is None:
            strangers.append(name)
            continue
        if survey.kind == "options":
            values[place] = option = find(survey.options[place], text)
            text = text if option == NOT_AN_OPTION else survey.options[place][option]
        else:
            values[place] = _number(text, name, source) if survey.kind == "numbers" else 0
        if texts[place] not in (None, text):
            raise InputError(
                f"{source}: question {name!r} has two truths, {texts[place]} and {text}. Keep one."
            )
        texts[place] = text
    if np.isnan(values).all():
        raise InputError(
            f"{source} gives no truth for any question of {survey.responses.reading.name}, such as "
            f"{names[0]!r}. Spell the questions alike in both."
        )
    warnings = []
    if strangers:
        warnings.append(
            f"{source}: nobody answered {len(strangers)} of its questions, such as {min(strangers)!r}."
        )
    if survey.kind == "options" and len(odd := np.flatnonzero(values == NOT_AN_OPTION)):
        example = (
            f"the truth of {names[odd[0]]!r} is {texts[odd[0]]!r}, "
            f"and its options are {', '.join(survey.options[odd[0]][:10])}"
        )
        if 2 * len(odd) > np.count_nonzero(~np.isnan(values)):
            raise InputError(f"{source}: {example}. Spell each truth as the answers are spelled.")
        warnings.append(
            f"{source}: no method can give {counted(len(odd), 'truth')} that no option matches: {example}."
        )
    return Truth(texts, values, tuple(warnings))


def _find_option(options: tuple[str, ...], text: str) -> int:
    for reading in (str, id_key, yes_no, _as_number):
        readings = list(map(reading, options))
        if (wanted := reading(text)) is not None and wanted in readings:
            return readings.index(wanted)
    return NOT_AN_OPTION


def _as_number(text: str) -> float | None:
    try:
        return float(text)
    except ValueError:
        return None


def _number(text: str, question: str, source: str) -> float:
    number = _as_number(text)
    if number is None or not np.isfinite(number):
        raise InputError(
            f"{source}: the truth of {question!r} is {text!r}. Give a plain number, such as 1250.5."
        )
    return number
