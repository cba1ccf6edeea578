"""The one way in: a file or frame, read as ratings, responses, truth or a side table."""

from collections.abc import Collection, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias, Unpack

import numpy as np
import polars as pl

from panelwise.errors import InputError
from panelwise.tables.options import FileOptions, RatingOptions, ResponseOptions
from panelwise.tables.ratings import Ratings
from panelwise.tables.reading import Reading
from panelwise.tables.responses import Responses
from panelwise.tables.text import id_key, yes_no

Source: TypeAlias = str | PathLike[str] | Sequence[str | PathLike[str]] | pl.DataFrame | Any
"""A path, several paths, or a pandas or Polars frame."""


def _load(source: Source) -> tuple[pl.DataFrame, Reading]:
    if isinstance(source, pl.DataFrame):
        return source, Reading(rows_read=len(source))
    if hasattr(source, "iloc"):
        frame = pl.DataFrame({str(name): source[name].tolist() for name in source}, strict=False)
        return frame, Reading(rows_read=len(frame), pandas=True)
    paths = tuple(map(Path, source)) if isinstance(source, list | tuple) else (Path(source),)
    frame = pl.concat([pl.read_csv(path, infer_schema=False) for path in paths])
    return frame, Reading(paths[0].name, paths, len(frame))


def read_table(
    source: Source,
    roles: Mapping[str, Sequence[str]],
    *,
    required: Collection[str] = (),
    named: Mapping[str, str | None] | None = None,
    keep_others: bool = False,
    **options: Unpack[FileOptions],
) -> tuple[pl.DataFrame, Reading]:
    """Read a small side table, such as a roster.

    Parameters
    ----------
    roles
        Each role, with headers that may stand for it beyond its own name and its usual synonyms.
    required
        The roles that must be there.
    named
        The columns that the user named for roles.
    keep_others
        Keep the other columns too, under their own headers.

    Returns
    -------
    The source's row number `row`, and a text column (null where blank) for each role found.
    """
    frame, reading = _load(source)
    headers = {id_key(name): name for name in frame.columns}
    for role, synonyms in roles.items():
        for word in [(named or {}).get(role) or role, *synonyms]:
            if id_key(word) in headers:
                reading.columns.setdefault(role, headers[id_key(word)])
        if role in required and role not in reading.columns:
            raise InputError(f"{reading.name} has no {role} column.")
    others = [name for name in frame.columns if keep_others and name not in reading.columns.values()]
    table = frame.select(*others, **reading.columns).cast(pl.String)
    return table.with_row_index("row", 2), reading


def read_ratings(source: Source, **options: Unpack[RatingOptions]) -> Ratings:
    """Read ratings."""
    frame, reading = _load(source)
    ids = ["person", "task", "criterion", "rater"]
    further = tuple(dict.fromkeys([*options.get("facets", []), *(["team"] if "team" in frame else [])]))
    table = frame.select(
        *[pl.col(name).cast(pl.String) if name in frame else pl.lit("").alias(name) for name in ids],
        *[pl.col(name).cast(pl.Float64) for name in ("score", "time", "weight") if name in frame],
        *[pl.col(name).cast(pl.String) for name in further],
    )
    scales = {}
    if "scale" in options:
        low, high = map(float, options["scale"].split("-"))
        scales = dict.fromkeys(table["criterion"].unique(), (low, high))
    return Ratings(table.sort(table.columns), reading, scales, further, options.get("same_people", False))


def read_staff(source: Source, like: Ratings, **options: Unpack[RatingOptions]) -> Ratings:
    """Read staff marks, with ids and criteria spelled as in `like`. Totals have the criterion ""."""
    return read_ratings(source, **options)


def read_responses(source: Source, **options: Unpack[ResponseOptions]) -> Responses:
    """Read responses."""
    frame, reading = _load(source)
    texts = ["question", "respondent", "answer", "options", "predicted_answer", "option", "format"]
    frame = frame.cast({name: pl.String if name in texts else pl.Float64 for name in frame.columns})
    frame = frame.sort("question", "respondent")
    table = frame.select(pl.exclude("^predicted_share$"))
    if "answer" not in frame or "options" in frame:
        return Responses(table, reading=reading)
    shares = [
        n for n in frame.columns if n.startswith("predicted_") and n[10:] not in ("share", "probability")
    ]
    labels = [name[10:] for name in shares] or sorted(frame["answer"].drop_nulls().unique())
    labels.sort(key=lambda label: bool(yes_no(label)))
    choice = frame["answer"].cast(pl.Enum(labels)).to_physical().cast(pl.Int32).fill_null(-1).to_numpy()
    predicted = frame.select(f"predicted_{label}" for label in labels).to_numpy() if shares else None
    if "predicted_share" in frame:
        predicted = np.column_stack([1 - frame["predicted_share"], frame["predicted_share"]])
    table = table.drop(shares)
    return Responses(
        table, dict.fromkeys(frame["question"].unique(), tuple(labels)), choice, predicted, reading
    )


def read_truth(source: Source, **options: Unpack[FileOptions]) -> tuple[pl.DataFrame, Reading]:
    """Read the right answers, as the text columns question and truth."""
    table, reading = read_table(source, {"question": (), "truth": ()}, required=("question", "truth"))
    return table.drop("row"), reading
