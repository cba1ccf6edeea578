"""What the teacher takes away from a fit: final grades, works to mark, and marks for reviewing."""

from functools import cached_property
from typing import Any

import polars as pl

from panelwise.api.classroom import Classroom
from panelwise.classroom import reviewing
from panelwise.classroom.appeals import frozen
from panelwise.classroom.final import all_works, for_students, set_by_hand
from panelwise.classroom.held_out import HeldOut, hold_out
from panelwise.classroom.points import review_totals
from panelwise.classroom.regrade import regrade_list
from panelwise.classroom.sheets import REVIEW, WORK
from panelwise.classroom.staff import to_staff_standard
from panelwise.classroom.worth import INSEPARABLE, sentence, top_share, worth_adjusting
from panelwise.ratings.estimates import Estimates
from panelwise.ratings.grades import reliability
from panelwise.tables.subsets import Subsets
from panelwise.tables.text import counted

_GRADE_COLUMNS = [*WORK, "grade", "low", "high", "grade_sd", "raw_mean", "raw_median", "reviews", "status"]
_FEW_MARKS, _NEARLY_ALL = 5, 0.9


class Marking:
    """Polars tables and plain facts, each worked out when first used."""

    def __init__(
        self,
        estimates: Estimates,
        classroom: Classroom,
        subsets: Subsets,
        saved_staff: pl.DataFrame | None = None,
    ) -> None:
        self._estimates, self._room, self._subsets = estimates, classroom, subsets
        self._saved_staff = saved_staff

    @cached_property
    def peer_grades(self) -> pl.DataFrame:
        """The model's grade for each rated work, before staff marks and overrides."""
        return self._estimates.grades(self._room.weights)

    @cached_property
    def grades(self) -> pl.DataFrame:
        """The final grades: one row for each student and task."""
        table, room = self._students, self._room
        extras = [name for name in ("peer_grade", "note", "frozen", "released") if name in table.columns]
        who = {"team": pl.col("author")} if room.members.in_teams else {}
        if room.ratings.names:
            who["name"] = pl.col("person").replace_strict(room.ratings.names, default=None)
        return table.select(*_GRADE_COLUMNS, *extras, **who)

    @cached_property
    def regrade(self) -> pl.DataFrame:
        """The works where a staff mark does most good, best first."""
        room = self._room
        # A team's work is open to marking as long as any member's grade is.
        works = self._students.with_columns(settled=pl.col("status").is_in(["staff", "override"]))
        works = works.sort("settled", maintain_order=True).unique(
            ["author", "task"], keep="first", maintain_order=True
        )
        spreads = self._totals.group_by(WORK).agg(
            review_sd=pl.col("total").std().round(9),
            review_range=pl.col("total").max() - pl.col("total").min(),
        )
        works = works.with_columns(person="author").join(spreads, WORK, "left", maintain_order="left")
        works = works.join(room.ranges, "task", "left", maintain_order="left")
        return regrade_list(works, room.time_for, room.pass_mark)

    @cached_property
    def adjusting(self) -> dict[str, Any]:
        """Whether adjusting is worth it here: see `worth_adjusting`."""
        held = self._held if self._room.ratings is self._room.members.ratings else hold_out(self._totals)
        at_top, estimates = top_share(self._room.ratings, self._room.items), self._estimates
        # JMLE does not shrink, so its reliability is no evidence of signal.
        facts = worth_adjusting(held, at_top, reliability(self.peer_grades) if estimates.fit else 0.0)
        # The test stands in for auto: each work on its own, and a review as one piece of evidence.
        other = estimates.design.model.name != "auto" or estimates.pools_tasks
        return facts | {"of_other_grades": other and facts["verdict"] in ("helps", "same", "hurts")}

    @cached_property
    def reviewing(self) -> pl.DataFrame:
        """Each rater's completion and, apart from that, the quality of their reviews."""
        room = self._room
        done = reviewing.completion(self._held.reviews.select(REVIEW), room.members, room.plan, room.reviews)
        has_signal = self.adjusting["verdict"] not in (*INSEPARABLE, "untested")
        return done.join(
            reviewing.quality(self._held, has_signal=has_signal), "rater", "left", maintain_order="left"
        )

    @cached_property
    def reviews(self) -> pl.DataFrame:
        """Each review beside the grade that leaves it out."""
        return reviewing.review_table(self._held)

    @cached_property
    def favours(self) -> pl.DataFrame:
        """Pairs of students who may have favoured each other. For the teacher only: it changes no mark."""
        found = reviewing.favours(self._held)
        members = self._room.members
        return found if members.peers and not members.in_teams else found.clear()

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

    @property
    def staff_evidence(self) -> pl.DataFrame | None:
        """What a later run needs to grade by the same staff standard."""
        return self._on_staff_standard[2]

    def tables(self) -> dict[str, pl.DataFrame]:
        tables = {"regrade": self.regrade, "reviewing": self.reviewing, "reviews": self.reviews}
        return tables | ({"favours": self.favours} if len(self.favours) else {})

    def summary(self) -> dict[str, Any]:
        room = self._room
        return {
            "statuses": dict(self.grades["status"].value_counts().sort("status").rows()),
            "adjusting": self.adjusting,
            "staff": self._on_staff_standard[1],
            "regrade": dict(self.regrade["reason"].value_counts().sort("reason").rows()),
            "pass_mark": room.pass_mark,
            "criterion_weights": room.weights,
            "excluded_reviews": len(room.appeals.exclusions) if room.appeals else 0,
            "frozen": 0 if room.released is None else int(self.grades["frozen"].sum()),
        }

    def lines(self) -> list[str]:
        """A few sentences for the terminal."""
        facts = self.summary()
        lines = [] if self.adjusting["verdict"] in INSEPARABLE else [sentence(self.adjusting)]
        if (staff := facts["staff"]) and staff["shift"] is not None and self._room.released is None:
            lines.append(
                f"{counted(staff['works'], 'staff mark')} moved the other grades by "
                "{shift:+.2f} on average (90% interval {shift_low:+.2f} to {shift_high:+.2f}).".format_map(
                    staff
                )
            )
        if staff and staff["saved"]:
            lines.append(
                f"The staff's standard comes from the saved fit, with {counted(staff['saved'], 'mark')}."
            )
        if self._room.released is not None:
            changed = int((self.grades["grade"] - self.grades["released"]).abs().gt(1e-6).sum())
            lines.append(f"Released grades kept: {facts['frozen']:,}. Changed: {changed:,}.")
        ungraded = [
            f"{counted(count, 'work')} with {name}"
            for name, count in facts["statuses"].items()
            if name[:3] == "no "
        ]
        if ungraded:
            lines.append(f"No grade for {' and '.join(ungraded)}.")
        if len(self.regrade):
            how = ", criterion by criterion," * any(weight != 1 for weight in self._room.weights.values())
            lines.append(
                f"regrade.csv lists {counted(len(self.regrade), 'work')} to mark{how} and give to --staff."
            )
        if len(self.favours):
            lines.append(f"favours.csv, for you only, has {counted(len(self.favours), 'pair')} to look at.")
        return lines

    def warnings(self) -> list[str]:
        warnings = [sentence(self.adjusting)] if self.adjusting["verdict"] in INSEPARABLE else []
        if (staff := self._on_staff_standard[1]) and staff["compared"] < _FEW_MARKS:
            warnings.append(
                f"Staff and raters both marked {counted(staff['compared'], 'work')}, which says little about "
                "the staff's standard. Mark about 10 of those in regrade.csv."
            )
        return warnings + self._room.warnings

    @cached_property
    def _on_staff_standard(self) -> tuple[pl.DataFrame, dict[str, Any] | None, pl.DataFrame | None]:
        """The rated works with their subsets, the facts about the staff's standard, and its evidence."""
        room, saved = self._room, self._saved_staff
        example = self._estimates.design.levels(tuple(WORK)).example
        works = self.peer_grades.with_columns(subset=self._subsets.index[example])
        if room.marks is None and saved is None:
            return works, None, None
        works = works.with_columns(peer_grade="grade")
        marks = works.select(*WORK, mark="grade").clear() if room.marks is None else room.marks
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

    @cached_property
    def _students(self) -> pl.DataFrame:
        room = self._room
        table = for_students(all_works(self._on_staff_standard[0], room.members, room.marks), room.members)
        if room.appeals:
            notes = room.appeals.exclusions.group_by(WORK).agg(excluded=pl.col("note").sort().str.join("; "))
            table = table.join(
                notes.rename({"person": "author"}), ["author", "task"], "left", maintain_order="left"
            )
            table = table.join(room.appeals.overrides, WORK, "left", maintain_order="left")
            table = set_by_hand(table, "override", "override").with_columns(
                note=pl.coalesce("note", "excluded")
            )
        elif room.released is not None:
            table = table.with_columns(note=pl.lit(None, pl.String))
        return table if room.released is None else frozen(table, room.released)

    @cached_property
    def _totals(self) -> pl.DataFrame:
        """The reviews that were fitted."""
        if self._room.ratings is self._room.members.ratings:
            return self._held.reviews
        return review_totals(self._room.ratings, self._room.weights)

    @cached_property
    def _held(self) -> HeldOut:
        """All reviews, even excluded ones, so that an appeal moves nobody's mark for reviewing."""
        return hold_out(review_totals(self._room.members.ratings, self._room.weights))
