"""One mark for the whole course, out of 100, from each task's grade and the marks for reviewing."""

from dataclasses import dataclass
from typing import Literal

import polars as pl

from panelwise.arrays import Z90
from panelwise.classroom.members import Members
from panelwise.classroom.sheets import WORK, Sheet, in_order
from panelwise.errors import InputError
from panelwise.messages import Message
from panelwise.options.declaration import Source
from panelwise.tables.reading import Reading

REVIEWING_PARTS = {"reviewing": "completion", "review quality": "quality"}
"""The parts that are no task, and the column of reviewing.csv that each is."""
LONE_TASK = "task"
"""What the weights call the one task of ratings that name none."""
_OWN_COLUMNS = ("person", "name", "mark", "low", "high", "status", "missing", "so_far", "late")


@dataclass(frozen=True, eq=False)
class CourseRules:
    weights: dict[str, float]
    """Each part's share of the mark. They add up to 1."""
    missing_work: Literal["leave", "zero", "excuse"]
    factors: pl.DataFrame | None
    """Each student's `factor` on a team's grade, by person and task."""


def course_rules(
    weights: dict[str, float],
    missing_work: Literal["leave", "zero", "excuse"],
    factors: pl.DataFrame | None,
    items: pl.DataFrame,
) -> CourseRules:
    """Check that every task has a weight, and full marks that its grades can be a share of."""
    if unweighted := [task for task in items["task"].unique(maintain_order=True) if task not in weights]:
        raise InputError(
            Message(
                "course.unweighted",
                "{--task-weights} gives no weight to {tasks:list}. Give each task one, or 0 to leave it out.",
                tasks=[task or LONE_TASK for task in unweighted],
            )
        )
    if not (total := sum(weights.values())):
        raise InputError(Message("course.all_zero", "{--task-weights} gives every part 0. Raise one."))
    counted = {part: weight / total for part, weight in weights.items() if weight}
    unclear = items.filter(~pl.col("plain"), pl.col("task").is_in(list(counted)))
    if len(unclear):
        raise InputError(
            Message(
                "course.full_marks",
                "A course mark needs each task's full marks, and the scores on {task:quoted}, from "
                "{floor:g} to {ceiling:g}, do not show them. State the scale, as in {--scale:0-10}.",
                **unclear.row(0, named=True),
            )
        )
    return CourseRules(counted, missing_work, factors)


def read_factors(source: Source, members: Members) -> tuple[pl.DataFrame, Reading]:
    """The factors in a contribution.csv. One that names none of the team tasks holds on them all."""
    sheet = Sheet.read(source, "contribution", dict.fromkeys([*WORK, "factor"], ()), ["person", "factor"])
    teamwork = members.table.filter(pl.col("person") != pl.col("author")).select(WORK)
    table = sheet.table.select(
        sheet.known("person", members.names),
        sheet.numbers("factor"),
        named=sheet.spelled("task", teamwork["task"].unique()),
    )
    sheet.refuse(
        table["factor"] < 0, Message("course.negative_factor", "a factor cannot be {cell}."), "factor"
    )
    table = table.with_columns(named=pl.when(pl.col("named").is_in(teamwork["task"].implode())).then("named"))
    sheet.refuse(
        ~table.select(pl.struct("person", "named").is_first_distinct()).to_series(),
        Message(
            "course.two_factors", "{cell:quoted} has two factors. Keep one, or name each one's team task."
        ),
        "person",
    )
    factors = teamwork.join(table, "person").filter((pl.col("named") == pl.col("task")).fill_null(True))
    if factors.is_empty():
        raise sheet.error(Message("course.no_teamwork", "none of its students has a team's grade here."))
    return factors.sort("named", nulls_last=True).unique(WORK, keep="first").select(
        *WORK, "factor"
    ), sheet.reading


def course_marks(
    students: pl.DataFrame,
    reviewing: pl.DataFrame,
    ranges: pl.DataFrame,
    rules: CourseRules,
    direction: int,
    *,
    one_ability: bool = False,
) -> pl.DataFrame:
    """Each student's `mark` with its 90% interval, and a column of percentages for each part.

    A student who lacks a part has no mark unless the rules say what missing work counts as. Where
    `one_ability` gives all of a student's grades, they err together.
    """
    people = in_order(students.select("person").unique(), "person")
    weights = pl.DataFrame({"part": list(rules.weights), "weight": list(rules.weights.values())})
    parts = people.join(weights, how="cross", maintain_order="left_right").join(
        pl.concat(
            [
                _task_parts(students, ranges, rules, direction),
                _reviewing_parts(people, reviewing).join(
                    students.select(part="task").unique(), "part", "anti"
                ),
            ],
            how="diagonal",
        ),
        ["person", "part"],
        "left",
        maintain_order="left",
    )
    percent, lacking = pl.col("percent"), pl.col("percent").is_null() & pl.col("owed").fill_null(True)
    # Work that was handed in but not reviewed is not the student's fault, so it is never a 0.
    zeroed = lacking & pl.col("unsubmitted").fill_null(False) & (rules.missing_work == "zero")
    counted = pl.col("weight") * (percent.is_not_null() | zeroed)
    has_mark = (counted.sum() > 0) & (~(lacking & ~zeroed).any() | (rules.missing_work == "excuse"))
    mark = (pl.col("weight") * percent).sum() / counted.sum()
    errors = pl.col("weight") * pl.col("sd")
    margin = Z90 * (errors.sum() if one_ability else (errors**2).sum().sqrt()) / counted.sum()
    marks = parts.group_by("person", maintain_order=True).agg(
        mark=pl.when(has_mark).then(mark),
        low=pl.when(has_mark).then((mark - margin).clip(0)),
        high=pl.when(has_mark).then(pl.min_horizontal(mark + margin, pl.max_horizontal(mark, 100))),
        status=pl.when(~lacking.any())
        .then(pl.lit("complete"))
        .when(has_mark)
        .then(pl.lit("missing work counts as 0" if rules.missing_work == "zero" else "missing work excused"))
        .otherwise(pl.lit("incomplete")),
        missing=pl.col("part").replace("", LONE_TASK).filter(lacking).str.join("; "),
        so_far=(
            (pl.col("weight") * percent).sum() / (pl.col("weight") * percent.is_not_null()).sum()
        ).fill_nan(None),
        late=pl.col("part").replace("", LONE_TASK).filter("late").str.join("; "),
    )
    marks = marks.with_columns(pl.col("missing", "late").replace("", None))
    for part in rules.weights:
        marks = marks.with_columns(parts.filter(part=part)["percent"].alias(part_column(part)))
    return marks if students["late"].count() else marks.drop("late")


def part_column(part: str) -> str:
    """The column of course.csv that holds a part."""
    return f"task {part}".strip() if not part or part in _OWN_COLUMNS else part


def _task_parts(
    students: pl.DataFrame, ranges: pl.DataFrame, rules: CourseRules, direction: int
) -> pl.DataFrame:
    table = students.join(ranges, "task")
    factor = pl.lit(1.0)
    if rules.factors is not None:
        table = table.join(rules.factors, WORK, "left")
        # A grade that the teacher set for one student is already that student's own.
        own = pl.col("own_override").fill_null(False) if "own_override" in table.columns else pl.lit(False)
        factor = pl.when(~own).then("factor").fill_null(1.0)
    unit = 100 / (pl.col("ceiling") if direction > 0 else pl.col("ceiling") - pl.col("floor"))
    percent = unit * (pl.col("grade") if direction > 0 else pl.col("ceiling") - pl.col("grade"))
    return table.select(
        "person",
        part="task",
        percent=pl.when(percent.is_not_null()).then(
            pl.min_horizontal(percent * factor, pl.max_horizontal(percent, 100))
        ),
        sd=pl.col("grade_sd") * unit * factor,
        unsubmitted=pl.col("status") == "no submission",
        late=pl.col("late").fill_null(False),
    )


def _reviewing_parts(people: pl.DataFrame, reviewing: pl.DataFrame) -> pl.DataFrame:
    """A student who owed no review, or whose reviews cannot be judged, is marked on the other parts."""
    table = people.join(reviewing, left_on="person", right_on="rater", how="left")
    skipped_all = pl.when(pl.col("completion") == 0).then(0.0)
    return pl.concat(
        table.select("person", part=pl.lit(part), percent=100 * pl.coalesce(column, skipped_all), owed=False)
        for part, column in REVIEWING_PARTS.items()
    )
