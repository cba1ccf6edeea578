"""The teacher's side of `grade`: the class options, and the ratings that they leave to fit."""

import math
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

import polars as pl

from panelwise.classroom.appeals import read_appeals, read_release
from panelwise.classroom.members import Members, members, without
from panelwise.classroom.points import grade_ranges, item_ranges, read_weights
from panelwise.classroom.reviewing import read_plan
from panelwise.classroom.roster import Roster
from panelwise.classroom.staff import staff_totals
from panelwise.errors import InputError
from panelwise.report.gradebooks import Canvas, Gradebook, Moodle
from panelwise.tables.ratings import Ratings
from panelwise.tables.read import Source, read_staff
from panelwise.tables.reading import Facet, Reading
from panelwise.tables.text import listed, quoted

_STAFF_ROLES = ("person", "rater", "score", "task", "criterion")
# Points by which a mark may pass the raters' highest, on however short a scale.
_STAFF_LEEWAY = 10


class Classroom:
    """The class options, read and checked before anything is fitted. See `ClassOptions`."""

    def __init__(
        self,
        ratings: Ratings,
        *,
        staff: Source | None = None,
        roster: Source | None = None,
        team: str | None = None,
        criterion_weights: str | Mapping[str, float] | None = None,
        time_for: int | None = None,
        pass_mark: float | None = None,
        plan: Source | None = None,
        reviews: int | None = None,
        appeals: Source | None = None,
        freeze: Source | None = None,
        moodle: Source | None = None,
        canvas: Source | None = None,
        assignment: str | Mapping[str, str] | None = None,
        out_of: float | None = None,
        excel: bool = False,
    ) -> None:
        _check_numbers(time_for=time_for, reviews=reviews, out_of=out_of)
        if plan is not None and reviews is not None:
            raise InputError("--plan already says how many reviews each student owed. Leave out --reviews.")
        self.time_for, self.pass_mark, self.reviews, self.excel = time_for, pass_mark, reviews, excel
        self._read, self._team = ratings, team
        self._readings: list[Reading] = []
        task = ratings.reading.columns.get("task")
        self._roster = None if roster is None else Roster(roster, "--roster", team=team, task=task)
        if self._roster is not None:
            self._readings.append(self._roster.sheet.reading)
        self.ratings = ratings if roster is None and team is None else self.members.ratings
        """The ratings to fit."""
        self.weights = read_weights(criterion_weights, self.ratings) if criterion_weights else {}
        self.marks = None if staff is None else self._read_staff(staff)
        """Each staff-marked work's `mark`."""
        self.appeals = None if appeals is None else read_appeals(appeals, self.members, self.ranges)
        if self.appeals:
            self._readings.append(self.appeals.reading)
            self.ratings = without(self.ratings, self.appeals.exclusions, "excluded in the appeals file")
        self.released = None if freeze is None else self._kept(*read_release(freeze, self.members))
        self.plan = None if plan is None else self._kept(*read_plan(plan, self.members))
        self.gradebooks: list[Gradebook] = []
        if moodle is not None:
            self.gradebooks.append(Moodle(moodle, self.members, assignment))
        if canvas is not None:
            self.gradebooks.append(Canvas(canvas, self.members, assignment, self.ranges, out_of))
        self._readings += [book.roster.sheet.reading for book in self.gradebooks]
        if (assignment is not None and not self.gradebooks) or (out_of is not None and canvas is None):
            raise InputError("--assignment goes with --moodle or --canvas, and --out-of with --canvas.")
        if pass_mark is not None:
            self._check_pass_mark(pass_mark)
        self.inputs = [path for reading in self._readings for path in reading.paths]
        """The files that were read, which no result may replace."""

    @cached_property
    def members(self) -> Members:
        """The students, and their works' ratings before any appeal."""
        return members(self._read, self._roster, self._team)

    @cached_property
    def items(self) -> pl.DataFrame:
        """Each task and criterion's floor and ceiling."""
        return item_ranges(self.members.ratings)

    @cached_property
    def ranges(self) -> pl.DataFrame:
        """Each task's lowest and highest grade."""
        return grade_ranges(self.items, self.weights)

    @property
    def warnings(self) -> list[str]:
        """What reading the side tables brought up."""
        found = [warning for reading in self._readings for warning in reading.warnings]
        return found + [warning for book in self.gradebooks for warning in book.warnings]

    def _kept(self, table: pl.DataFrame, reading: Reading) -> pl.DataFrame:
        self._readings.append(reading)
        return table

    def _read_staff(self, source: Source) -> pl.DataFrame:
        # Staff often mark the works that nobody reviewed, so every name in the class is a known one.
        everyone = Facet.of(pl.Series([*self.members.names, *self._read.facet("person").names]))
        like = replace(self.ratings).with_facets({"person": everyone})
        columns: Any = {role: name for role, name in like.reading.columns.items() if role in _STAFF_ROLES}
        marks = read_staff(source, like, **columns)
        self._readings.append(marks.reading)
        if self._roster and (unknown := set(marks.facet("person").names).difference(everyone.names)):
            raise InputError(
                f"{marks.reading.name} marks {listed(sorted(unknown))}, whom the roster does not list. Write "
                "the ids as they are in the ratings."
            )
        totals = staff_totals(marks, self.items, self.weights, self.members.authored(marks.table))
        # The reader knows only each criterion's widest scale, which may be another task's.
        slips = (
            totals.join(self.ranges, "task")
            .filter(
                pl.col("mark") > pl.max_horizontal(2 * pl.col("ceiling"), pl.col("ceiling") + _STAFF_LEEWAY)
            )
            .sort("person", "task")
        )
        if len(slips):
            slip = slips.row(0, named=True)
            raise InputError(
                f"{marks.reading.name} gives {quoted(slip['person'])} {slip['mark']:g} on "
                f"{quoted(slip['task'])}, where the raters' scores end at {slip['ceiling']:g}. Correct it, "
                "or state the scale with --scale."
            )
        return totals

    def _check_pass_mark(self, pass_mark: float) -> None:
        low, high = min(self.ranges["floor"]), max(self.ranges["ceiling"])
        if not min(low, 0) <= pass_mark <= high:
            raise InputError(
                f"--pass-mark {pass_mark:g} is outside the grades' range, {low:g} to {high:g}. Give it in "
                "points."
            )


def _check_numbers(**given: float | None) -> None:
    for name, value in given.items():
        kinds = int | float if name == "out_of" else int
        if value is not None and not (isinstance(value, kinds) and 0 < value < math.inf):
            noun = "number" if name == "out_of" else "whole number"
            raise InputError(f"--{name.replace('_', '-')} must be a {noun} above 0, not {value!r}.")
