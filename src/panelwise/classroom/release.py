"""Grades that are already released, and how they were made, so that later ones are made in the same way.

grades.csv holds the grades and the staff's marks. The summary.json beside it holds the options and the
reviews that appeals left out. A release that comes without it is checked against the ratings instead.
"""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import polars as pl

from panelwise.classroom.appeals import EXCLUSIONS, NO_TASK, Appeals
from panelwise.classroom.members import Members
from panelwise.classroom.moves import MOVES
from panelwise.classroom.sheets import WORK, Sheet
from panelwise.errors import DoubtError, InputError
from panelwise.messages import Message, Setting
from panelwise.options.classroom import ClassOptions
from panelwise.options.declaration import Source, declared, is_default
from panelwise.options.ratings import GradeOptions
from panelwise.tables.reading import Reading

_NUMBERS = ["grade", "low", "high", "grade_sd"]
_COMPARED = ["raw_mean", "reviews", "peer_grade"]
# A spreadsheet may have saved the release with one decimal.
_ROUNDING = 0.051
# The options that a release hands on.
_KEPT = (
    *("scale", "lower_is_better", "keep_self_ratings", "facets", "team", "team_tasks", "criterion_weights"),
    *("model", "estimator", "own_scale", "pool_tasks", "anchor", "task_weights", "missing_work", "reviews"),
)
# Those that it can only ask for: files, and changes that a corrected file of ratings may have had already.
_ASKED_FOR = ("recode", "fit", "priors", "anchor_file", "withhold", "contribution", "plan")
# Those that end with a saved fit or another model.
_OF_THE_MODEL = ("model", "estimator", "own_scale", "pool_tasks", "priors", "anchor_file")
_OWED = ("plan", "reviews")


@dataclass(frozen=True)
class Release:
    grades: pl.DataFrame
    """Each released grade's person and task, and columns that begin with `released_`."""
    marks: pl.DataFrame
    """Each staff-marked work's `mark`."""
    exclusions: pl.DataFrame
    """As in `Appeals`."""
    reading: Reading


def made_with(options: ClassOptions, appeals: Appeals | None) -> dict[str, Any]:
    """What summary.json keeps for a later run that freezes these grades."""
    given = _given(options)
    return {
        "options": {name: _plain(getattr(options, name)) for name in _KEPT if name in given},
        "also_given": [name for name in _ASKED_FOR if name in given],
        "excluded": appeals.exclusions.sort(pl.all()).to_dicts() if appeals else [],
    }


@contextmanager
def as_released(options: GradeOptions) -> Iterator[GradeOptions]:
    """The options, where each that was not given is as it was for the release. An error then names those."""
    if isinstance(options.freeze, str | os.PathLike) and Path(options.freeze).expanduser().is_dir():
        options = replace(options, freeze=Path(options.freeze, "grades.csv"))
    handed_on = _handed_on(options)
    try:
        yield replace(options, **handed_on) if handed_on else options
    except InputError as error:
        if not handed_on or isinstance(error, DoubtError):
            raise
        raise InputError(
            Message(
                "release.handed_on",
                "{problem} This run took {options:all} from the grades for {--freeze}. To change one, "
                "give it.",
                problem=error.message,
                options=[Setting(name) for name in handed_on],
            )
        ) from None


def _handed_on(options: GradeOptions) -> dict[str, Any]:
    summary, given = _summary_beside(options.freeze), _given(options)
    if not summary:
        return {}
    kept, asked = summary["options"], summary["also_given"]
    settled = {*given, *(_OWED if given & {*_OWED} else ())}
    if "fit" in given or ("model" in given and options.model != kept.get("model")):
        settled.update(_OF_THE_MODEL)
    if "task_weights" not in {*kept, *given}:
        settled.add("plan")
    if lacking := [Setting(name) for name in asked if name not in settled]:
        raise InputError(
            Message(
                "release.needs_options",
                "The grades for {--freeze} were made with {options:all}. Give the same again.",
                options=lacking,
            )
        )
    return {name: kept[name] for name in _KEPT if kept.get(name) is not None and name not in settled}


def read_release(source: Source, members: Members, *, listed: bool) -> Release:
    """An earlier grades.csv. Unless the class is `listed` in a roster, staff may have marked anyone."""
    numbers, texts = [*_NUMBERS, *_COMPARED, *MOVES], ["status", "note", "team"]
    sheet = Sheet.read(source, "freeze", dict.fromkeys([*WORK, *numbers, *texts], ()), ["person", "grade"])
    table = sheet.table.with_columns(
        sheet.spelled("person", members.names),
        sheet.tasks(members.ratings.facet("task").names),
        *map(sheet.numbers, numbers),
    ).join(members.table.select(*WORK, "author"), WORK, "left", maintain_order="left")
    graded, marked = table["grade"].is_not_null(), table["status"].eq_missing("staff")
    sheet.refuse(graded & table["task"].is_null(), NO_TASK, "task")
    sheet.refuse(
        ~table.select(pl.struct(WORK).is_first_distinct()).to_series(),
        Message("release.listed_twice", "{cell:quoted} is listed twice."),
        "person",
    )
    sheet.refuse(
        graded & table["author"].is_null() & (~marked | listed),
        Message(
            "release.stranger",
            "{cell:quoted} has a released grade but is not in this class. Give the same ratings and roster "
            "as before.",
        ),
        "person",
    )
    shared = table.select((pl.col("author") != pl.col("person")).any().over("task")).to_series()
    sheet.refuse(
        graded & table["team"].is_not_null() & ~shared,
        Message(
            "release.needs_teams",
            "{cell:quoted} shared one grade, and its members would now each get their own. Give the same "
            "{--roster}, {--team} and {--team-tasks} as before.",
        ),
        "team",
    )
    marks = table.filter(graded & marked).select(
        person=pl.coalesce("author", "person"), task="task", mark="grade"
    )
    return Release(
        table.filter(graded).select(*WORK, pl.col(*numbers, "status", "note").name.prefix("released_")),
        marks.sort(pl.all()).unique(WORK, keep="first", maintain_order=True),
        _summary_beside(source).get("excluded", pl.DataFrame(schema=EXCLUSIONS)),
        sheet.reading,
    )


def frozen(grades: pl.DataFrame, released: pl.DataFrame) -> pl.DataFrame:
    """Put back each released grade, unless its work has a new appeal, override or staff mark."""
    table = grades.join(released, WORK, "left", maintain_order="left")
    by_hand = pl.col("status").is_in(["staff", "override"])
    changed_by_hand = by_hand & ((pl.col("grade") - pl.col("released_grade")).abs() > 1e-6)
    # A staff mark does not undo an override that was released, even if the appeals file is not given again.
    changed_by_hand &= (pl.col("status") == "override") | pl.col("released_status").ne_missing("override")
    appealed = pl.col("note").is_not_null() & pl.col("note").ne_missing(pl.col("released_note"))
    stays = pl.col("released_grade").is_not_null() & ~changed_by_hand & ~appealed
    _check_same_points(table)
    anew = table.filter(~stays & ~by_hand & pl.col("grade").is_not_null())
    if len(anew) and table["released_peer_grade"].count() and "peer_grade" not in table.columns:
        raise InputError(
            Message(
                "release.needs_staff",
                "The grades for {--freeze} are on the staff's standard, and the new ones would not be. Give "
                "the same {--staff} or {--fit} as before.",
            )
        )
    old = {name: pl.col(f"released_{name}") for name in [*_NUMBERS, "note"]}
    # A release that has no reasons keeps this fit's, with what has changed since put down to weighing.
    strictness, weighing, staff = (pl.coalesce(f"released_{name}", name) for name in MOVES)
    since = pl.when(pl.col("released_for_weighing").is_null()).then(
        old["grade"].round(2) - pl.col("grade").round(2)
    )
    explained = pl.col("released_status").fill_null("graded") == "graded"
    moves = strictness, (weighing + since.otherwise(0)).round(2), staff
    old |= {name: pl.when(explained).then(move) for name, move in zip(MOVES, moves, strict=True)}
    old["status"] = pl.col("released_status").fill_null("graded")
    return table.with_columns(
        *(pl.when(stays).then(value).otherwise(name).alias(name) for name, value in old.items()),
        frozen=stays,
        released=pl.col("released_grade"),
    ).drop("^released_.*$")


def _check_same_points(table: pl.DataFrame) -> None:
    """Released grades stand beside new ones and count in course marks, so all must be in the same points."""
    same_reviews = table.filter(pl.col("reviews") == pl.col("released_reviews"))
    differs = (pl.col("raw_mean") - pl.col("released_raw_mean")).abs() > _ROUNDING
    tasks = same_reviews.group_by("task").agg(most=2 * differs.sum() > differs.count().clip(2))
    if tasks["most"].any():
        raise InputError(
            Message(
                "release.other_scale",
                "Most raw means differ from those in the grades for {--freeze}, so new grades would be on "
                "another scale. Give the same ratings, {--criterion-weights} and {--team} as before.",
            )
        )


def _given(options: ClassOptions) -> set[str]:
    return {one.name for one in declared(type(options)) if not is_default(options, one)}


def _plain(value: Any) -> Any:
    """An option's value as JSON holds it."""
    if hasattr(value, "items"):
        return {str(name): str(weight) for name, weight in value.items()}
    return value if isinstance(value, str | int) else list(map(str, value))


def _summary_beside(source: Source | None) -> dict[str, Any]:
    """What `made_with` gave for this grades.csv. It is empty if the file has left its folder."""
    if isinstance(source, list | tuple) and len(source) == 1:
        [source] = source
    if not isinstance(source, str | os.PathLike) or Path(source).name != "grades.csv":
        return {}
    path = Path(source).expanduser().with_name("summary.json")
    if not path.is_file():
        return {}
    try:
        found = _recorded(json.loads(path.read_bytes()))
        return {
            "options": dict(found["options"]),
            "also_given": list(map(str, found["also_given"])),
            "excluded": pl.DataFrame(found["excluded"], EXCLUSIONS),
        }
    except (OSError, ValueError, LookupError, TypeError, AttributeError, pl.exceptions.PolarsError):
        raise InputError(
            Message(
                "release.damaged_summary",
                "Cannot read {file}, which says how the released grades were made. Restore it, or move it "
                "away and give the same options as before.",
                file=path,
            )
        ) from None


def _recorded(summary: dict[str, Any]) -> dict[str, Any]:
    """Where the reviews that were left out are not on record, the appeals are asked for."""
    if "made_with" in summary:
        return dict(summary["made_with"])
    parts = list(summary["groups"].values()) if "groups" in summary else [summary]
    asked = ["appeals"] if any(part.get("excluded_reviews") for part in parts) else []
    if "made_with" in parts[0]:
        asked += sorted({name for part in parts for name in part["made_with"]["also_given"]})
        return {"options": parts[0]["made_with"]["options"], "also_given": asked, "excluded": []}
    # Release 0.2.0 names fewer options. Weights that go by task came from an export, which still has them.
    options = {name: summary.get(name) for name in ("model", "estimator") if summary.get("model") != "auto"}
    if (weights := summary.get("criterion_weights")) and not any("/" in name for name in weights):
        options["criterion_weights"] = weights
    return {"options": options, "also_given": asked, "excluded": []}
