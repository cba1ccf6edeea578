"""From the model's grades to one final row for each student and task.

The steps are: the staff's standard, staff marks, teams, overrides, and grades that are already released.
"""

from dataclasses import dataclass
from typing import Any

import polars as pl

from panelwise.arrays import Z90
from panelwise.classroom.inputs import Classroom
from panelwise.classroom.members import Members
from panelwise.classroom.moves import MOVES, strictness, with_moves
from panelwise.classroom.names import with_names
from panelwise.classroom.release import frozen
from panelwise.classroom.sheets import WORK, in_order
from panelwise.classroom.staff import to_staff_standard
from panelwise.messages import Message
from panelwise.ratings.estimates import Estimates
from panelwise.ratings.linking.fit_file import FitFile
from panelwise.ratings.linking.saved_errors import with_saved_errors
from panelwise.ratings.linking.subsets import unlinked_subsets
from panelwise.tables.subsets import Subsets

_COLUMNS = [*WORK, "grade", "low", "high", "grade_sd", "raw_mean", "raw_median", "reviews", "status"]
_FEW_MARKS, _NEARLY_ALL = 5, 0.9


@dataclass(frozen=True, eq=False)
class FinalGrades:
    grades: pl.DataFrame
    """The table of grades.csv."""
    students: pl.DataFrame
    """The same rows, with each work's `author` and `subset`."""
    peer_grades: pl.DataFrame
    """The model's grade for each rated work, before staff marks and overrides."""
    subsets: Subsets
    """The groups that share no rater, and so are not on one standard."""
    staff: dict[str, Any] | None
    """How many staff marks there are, and how far they moved the other grades."""
    staff_evidence: pl.DataFrame | None
    """What a later run needs to grade by the same staff standard."""
    warnings: list[Message]

    @property
    def means(self) -> tuple[float, float | None]:
        """The mean grade and, if nearly all of the same works have one, the mean of their raw means."""
        graded = self.grades.drop_nulls("grade")
        grade, raw = graded.select(pl.col("grade", "raw_mean").mean()).row(0)
        return grade, raw if graded["raw_mean"].count() >= _NEARLY_ALL * len(graded) else None

    @property
    def margin(self) -> float | None:
        """Half the width of a typical interval, among the grades that are estimates."""
        estimated = self.grades.filter(pl.col("high") > pl.col("low"))
        margin: float | None = estimated.select(((pl.col("high") - pl.col("low")) / 2).median()).item()
        return margin


def final_grades(
    estimates: Estimates,
    room: Classroom,
    favoured: pl.DataFrame,
    saved: FitFile | None = None,
    *,
    scoring: bool = False,
) -> FinalGrades:
    """The grades to issue, where `favoured` is `Favours.works`.

    A `saved` fit brings its staff's standard, if it is `scoring` the works whole.
    """
    peer_grades, subsets = estimates.grades(room.weights), unlinked_subsets(estimates.design)
    if saved:
        peer_grades = with_saved_errors(peer_grades, estimates, saved.record, room.weights)
    works = _doubting(peer_grades, favoured).with_columns(
        subset=subsets.index[estimates.design.levels(tuple(WORK)).example],
        fitted="grade",
        strictness=strictness(estimates, room.weights),
    )
    saved_staff = saved.staff_for(room.ratings, room.weights) if saved and scoring else None
    works, staff, evidence = _on_staff_standard(works, room, saved_staff)
    students = _for_students(_all_works(works, room.members, room.staff_marks), room.members)
    students = _after_appeals(students, room)

    warnings = []
    if saved and saved.record.staff is not None and saved_staff is None:
        warnings.append(
            Message(
                "staff.saved_unused",
                "The staff's standard in {file} is not used, since it does not hold with {--anchor} or other "
                "{--criterion-weights}. Without {--staff}, these grades are on the raters' standard.",
                file=saved.record.name,
            )
        )
    if room.appeals and len(room.appeals.exclusions) and room.released is None:
        warnings.append(
            Message(
                "appeals.not_frozen",
                "Leaving a review out changes what is known of its rater, so other students' grades move "
                "too. If you have released grades, give that grades.csv to {--freeze}, and only the appealed "
                "ones will change.",
            )
        )
    if staff and staff["compared"] < _FEW_MARKS:
        warnings.append(
            Message(
                "staff.few_marks",
                "Staff and raters both marked {count:work|works}, which says little about the staff's "
                "standard. Mark about 10 of those in regrade.csv.",
                count=staff["compared"],
            )
        )
    return FinalGrades(
        _for_the_file(students, room), students, peer_grades, subsets, staff, evidence, warnings
    )


def _doubting(works: pl.DataFrame, favoured: pl.DataFrame) -> pl.DataFrame:
    """A clique's scores may be honest or not, so its works' intervals span both cases. The grades stay."""
    if favoured.is_empty():
        return works
    table = works.join(favoured, WORK, "left", maintain_order="left")
    # A clique's members need not be typical, so work that no outsider saw may lie anywhere in the class.
    ends = pl.col("low").min().over("task"), pl.col("high").max().over("task")
    low, high = ((pl.col("without") + z * pl.col("without_sd")).clip(*ends) for z in (-Z90, Z90))
    error = ((pl.col("grade") - (low + high) / 2) ** 2 + ((high - low) / (2 * Z90)) ** 2).sqrt()
    return table.with_columns(
        low=pl.min_horizontal("low", low),
        high=pl.max_horizontal("high", high),
        grade_sd=pl.max_horizontal("grade_sd", error),
    ).select(works.columns)


def _on_staff_standard(
    works: pl.DataFrame, room: Classroom, saved: pl.DataFrame | None
) -> tuple[pl.DataFrame, dict[str, Any] | None, pl.DataFrame | None]:
    """The rated works, the facts about the staff's standard, and its evidence."""
    if room.staff_marks is None and saved is None:
        return works, None, None
    works = works.with_columns(peer_grade="grade")
    marks = works.select(*WORK, mark="grade").clear() if room.staff_marks is None else room.staff_marks
    marked = works.join(marks, WORK, "left", maintain_order="left")
    earlier = 0 if saved is None else saved.join(marked.drop_nulls("mark"), WORK, "anti")["mark"].count()
    unmoved = dict.fromkeys(["shift", "shift_low", "shift_high"])
    facts: dict[str, Any] = {"works": len(marks) + earlier, "saved": earlier, "compared": 0}
    if not earlier + marked["mark"].count():
        return works, facts | unmoved, None
    # Where no scale is stated, a staff mark beyond the raters' scores shows that it reaches that far.
    marked = marked.join(room.ranges, "task", "left", maintain_order="left").with_columns(
        floor=pl.min_horizontal("floor", pl.col("mark").min().over("task")),
        ceiling=pl.max_horizontal("ceiling", pl.col("mark").max().over("task")),
    )
    moved, found, evidence = to_staff_standard(marked, saved)
    facts |= {name: round(found[name], 4) for name in found}
    # With every work marked, there are no other grades to move.
    return moved.select(works.columns), facts if marked["mark"].has_nulls() else facts | unmoved, evidence


def _after_appeals(table: pl.DataFrame, room: Classroom) -> pl.DataFrame:
    if room.appeals:
        notes = room.appeals.exclusions.group_by(WORK).agg(excluded=pl.col("note").sort().str.join("; "))
        table = table.join(
            notes.rename({"person": "author"}), ["author", "task"], "left", maintain_order="left"
        )
        table = table.join(room.appeals.overrides, WORK, "left", maintain_order="left")
        table = _set_by_hand(table, "override", "override").with_columns(note=pl.coalesce("note", "excluded"))
    elif room.released is not None:
        table = table.with_columns(note=pl.lit(None, pl.String))
    table = with_moves(table)
    return table if room.released is None else frozen(table, room.released)


def _for_the_file(students: pl.DataFrame, room: Classroom) -> pl.DataFrame:
    extras: list[str] = [
        name for name in ("peer_grade", "note", "frozen", "released") if name in students.columns
    ]
    if students["late"].count():
        extras.append("late")
    is_team_task = (pl.col("author") != pl.col("person")).any().over("task")
    who = {"team": pl.when(is_team_task).then("author")} if room.members.in_teams else {}
    table = with_names(students.select(*_COLUMNS, *extras, **who), room.ratings.names)
    return table.hstack(students.select(MOVES))


def _all_works(fitted: pl.DataFrame, members: Members, marks: pl.DataFrame | None) -> pl.DataFrame:
    """A row for each work, rated or not. A staff mark stands as its work's grade."""
    expected = members.table.select(person="author", task="task", submitted="submitted").unique()
    works = expected.join(fitted, WORK, "full", coalesce=True)
    unrated = pl.when(~pl.col("submitted")).then(pl.lit("no submission")).otherwise(pl.lit("no review"))
    works = works.with_columns(pl.col("reviews").fill_null(0), pl.col("status").fill_null(unrated))
    if marks is not None:
        works = _set_by_hand(works.join(marks, WORK, "full", coalesce=True), "mark", "staff")
    return works.with_columns(pl.col("reviews").fill_null(0)).drop("submitted")


def _for_students(works: pl.DataFrame, members: Members) -> pl.DataFrame:
    """Each team's row, once for each member. `author` is the work's name."""
    table = works.rename({"person": "author"}).join(
        members.table.drop("submitted"), ["author", "task"], "left"
    )
    return in_order(table.with_columns(pl.col("person").fill_null(pl.col("author"))), *WORK)


def _set_by_hand(table: pl.DataFrame, column: str, status: str) -> pl.DataFrame:
    """Where `column` has a number, it is the grade, and no longer an estimate."""
    given = pl.col(column).is_not_null()
    return table.with_columns(
        *(pl.coalesce(column, name).alias(name) for name in ("grade", "low", "high")),
        grade_sd=pl.when(given).then(0.0).otherwise("grade_sd"),
        status=pl.when(given).then(pl.lit(status)).otherwise("status"),
    ).drop(column)
