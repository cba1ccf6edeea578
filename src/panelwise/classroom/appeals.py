"""Exclusions and overrides, with their reasons."""

from dataclasses import dataclass

import polars as pl

from panelwise.classroom.members import Members
from panelwise.classroom.sheets import REVIEW, WORK, Sheet, headed_like
from panelwise.messages import Message
from panelwise.tables.read import Source
from panelwise.tables.reading import Reading

_APPEAL_ROLES = {
    "person": ("student", "team", "学籍番号"),
    "task": (),
    "rater": (),
    "grade": ("override", "new grade", "score", "mark", "成績", "点数"),
    "reason": ("note", "comment", "why", "理由", "備考"),
}
NO_TASK = Message("appeals.no_task", "say which task this grade is for.")
EXCLUSIONS = pl.Schema(dict.fromkeys([*REVIEW, "note"], pl.String))
_NO_EXCLUSIONS = pl.DataFrame(schema=EXCLUSIONS)
_NO_OVERRIDES = pl.DataFrame(
    schema=dict.fromkeys([*WORK, "note"], pl.String) | {"override": pl.Float64, "own_override": pl.Boolean}
)


@dataclass(frozen=True)
class Appeals:
    exclusions: pl.DataFrame
    """The reviews to leave out (person, task, rater), each with a `note`."""
    overrides: pl.DataFrame
    """Each student's `override` (person, task), with a `note`. `own_override` is false if it is a team's."""
    reading: Reading


def read_appeals(source: Source, members: Members, ranges: pl.DataFrame) -> Appeals:
    """A row with a rater excludes that rater's reviews, of one work or of all. A row with a grade sets it."""
    ratings = members.ratings
    sheet = Sheet.read(source, "appeals", headed_like(ratings.reading, _APPEAL_ROLES), ["reason"])
    table = sheet.table.with_columns(
        sheet.known("person", members.names),
        sheet.tasks(ratings.facet("task").names),
        sheet.known("rater", ratings.facet("rater").names),
        sheet.numbers("grade"),
    )
    sets, excludes = table["grade"].is_not_null(), table["rater"].is_not_null()
    sheet.refuse(
        table["reason"].is_null(),
        Message("appeals.no_reason", "give a reason, so that the record explains itself."),
        "reason",
    )
    sheet.refuse(
        sets == excludes,
        Message("appeals.rater_or_grade", "give either a rater, whose review is left out, or the new grade."),
    )
    sheet.refuse(
        sets & table["person"].is_null(), Message("appeals.no_person", "say whose grade this is."), "person"
    )
    sheet.refuse(sets & table["task"].is_null(), NO_TASK, "task")
    again = sets & ~table.select(pl.struct(*WORK, "rater").is_first_distinct()).to_series()
    sheet.refuse(
        again,
        Message("appeals.two_grades", "{cell:quoted} already has a new grade for this task. Keep one."),
        "person",
    )
    ends = table.join(ranges, "task", "left", maintain_order="left")
    # A penalty may go below the lowest score. With no stated scale, only a gross slip is caught.
    top = ends["ceiling"] * (2 - ends["stated"].cast(pl.Int8))
    beyond = (ends["grade"] < ends["floor"].clip(upper_bound=0)) | (ends["grade"] > top + 1e-9)
    sheet.refuse(
        beyond,
        Message(
            "appeals.outside_scale",
            "{cell:quoted} is outside the scale. Correct it, or state the scale with {--scale}.",
        ),
        "grade",
    )

    reviews = ratings.table.select(REVIEW).unique()
    named = table.filter(excludes).rename({"person": "named", "task": "named_task"}).join(reviews, "rater")
    named = members.authored(named.rename({"person": "work", "named": "person"})).filter(
        (pl.col("person") == pl.col("work")).fill_null(True),
        (pl.col("named_task") == pl.col("task")).fill_null(True),
    )
    unmatched = excludes & ~table["row"].is_in(named["row"].implode())
    sheet.refuse(
        unmatched,
        Message(
            "appeals.no_such_review", "{cell:quoted} gave no such review. Check the person and the task."
        ),
        "rater",
    )
    exclusions = named.sort("reason").unique(["work", "task", "rater"], keep="first", maintain_order=True)

    # A grade for a student outranks one for the whole team.
    given = table.filter(sets).select("row", "task", name="person", override="grade", note="reason")
    of_teams, own = (
        members.table.join(given, left_on=[column, "task"], right_on=["name", "task"])
        for column in ("author", "person")
    )
    names_team = pl.col("task").is_in(list(members.named_teams)) & pl.col("row").is_in(
        of_teams["row"].implode()
    )
    own = own.filter(~names_team)
    overrides = pl.concat(
        [own.with_columns(own_override=True), of_teams.with_columns(own_override=False)]
    ).unique(WORK, keep="first")
    unmatched = sets & ~table["row"].is_in(pl.concat([own, of_teams])["row"].implode())
    sheet.refuse(
        unmatched,
        Message(
            "appeals.no_such_work",
            "{cell:quoted} has no work on this task. Check the task, or give a {--roster}.",
        ),
        "person",
    )
    return Appeals(
        exclusions.select(person="work", task="task", rater="rater", note="reason"),
        overrides.select(*WORK, "override", "note", "own_override"),
        sheet.reading,
    )


def with_course_overrides(appeals: Appeals | None, members: Members, ranges: pl.DataFrame) -> Appeals:
    """The appeals, and the grades that the teacher overrode in Moodle unless an appeal sets them again."""
    shares = members.ratings.course.overrides if members.ratings.course else {}
    table = pl.DataFrame([(*work, share) for work, share in shares.items()], [*WORK, "share"], orient="row")
    overrides = table.join(ranges, "task").select(
        *WORK,
        override=(pl.col("share") * pl.col("ceiling")).round(6),
        note=pl.lit("overridden in Moodle"),
        own_override=True,
    )
    return joined(appeals, overrides=overrides)


def joined(
    appeals: Appeals | None,
    exclusions: pl.DataFrame = _NO_EXCLUSIONS,
    overrides: pl.DataFrame = _NO_OVERRIDES,
) -> Appeals:
    """The appeals, and these earlier decisions unless an appeal settles the same review or grade again."""
    appeals = appeals or Appeals(_NO_EXCLUSIONS, _NO_OVERRIDES, Reading())
    return Appeals(
        pl.concat([appeals.exclusions, exclusions]).unique(REVIEW, keep="first", maintain_order=True),
        pl.concat([appeals.overrides, overrides], how="diagonal").unique(WORK, keep="first"),
        appeals.reading,
    )
