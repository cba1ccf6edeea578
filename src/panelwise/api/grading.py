"""The result of `grade`."""

from functools import cached_property
from typing import Any

import polars as pl

from panelwise.api.cautions import cautions
from panelwise.api.classroom import Classroom
from panelwise.api.diagnosis import Diagnosis
from panelwise.api.estimation import Estimation
from panelwise.api.marking import Marking
from panelwise.api.result import Result
from panelwise.api.terminal import aligned, reading_lines
from panelwise.errors import InputError
from panelwise.ratings.estimates import Estimates
from panelwise.ratings.grades import reliability
from panelwise.ratings.inference_data import to_arviz
from panelwise.ratings.linking.subsets import unlinked_subsets
from panelwise.report.files import Content
from panelwise.report.workbook import workbook
from panelwise.tables.subsets import Subsets
from panelwise.tables.text import counted

_NAMED = 4
# Hints of favours stay out: a workbook gets passed around.
_SHEETS = ("grades", "regrade", "reviewing", "persons", "raters", "tasks", "dropped")


class Grading(Result):
    """Grades, and what the model found of persons, raters and tasks. Each is worked out when first used."""

    def __init__(self, estimates: Estimates, classroom: Classroom, estimation: Estimation, seed: int) -> None:
        super().__init__(classroom.ratings.reading)
        self._inputs += [*classroom.inputs, *estimation.inputs]
        self.estimates, self.classroom, self.estimation, self.seed = estimates, classroom, estimation, seed
        self.ratings = classroom.ratings
        self._saved_staff, self._staff_warnings = estimation.saved_staff(self.ratings, classroom.weights)
        self.comparison = estimation.comparison(self.ratings, seed)
        """With `compare`, the result that the function of that name gives for the fitted ratings."""

    @property
    def grades(self) -> Any:
        """Each work's grade and 90% interval, beside its raw mean and median."""
        return self._as_given(self._grades)

    @property
    def persons(self) -> Any:
        """Each person's ability."""
        return self._as_given(self._persons)

    @property
    def raters(self) -> Any:
        """Each rater's severity and consistency."""
        return self._as_given(self._raters)

    @property
    def tasks(self) -> Any:
        """The difficulty and discrimination of each task, or of each of its criteria."""
        return self._as_given(self._tasks)

    @property
    def thresholds(self) -> Any:
        """Where each score gives way to the next."""
        return self._as_given(self._thresholds)

    @property
    def regrade(self) -> Any:
        """The works where a staff mark does most good, best first."""
        return self._as_given(self.marking.regrade)

    @property
    def reviewing(self) -> Any:
        """Each rater's marks for reviewing: completion and quality."""
        return self._as_given(self.marking.reviewing)

    @property
    def reviews(self) -> Any:
        """Each review's total, beside the grade that its work gets without it."""
        return self._as_given(self.marking.reviews)

    @property
    def favours(self) -> Any:
        """Pairs who may have favoured each other. For the teacher only: it changes no mark."""
        return self._as_given(self.marking.favours)

    @cached_property
    def marking(self) -> Marking:
        """The teacher's tables, always as Polars frames, and the facts behind them."""
        return Marking(self.estimates, self.classroom, self.subsets, self._saved_staff)

    @cached_property
    def diagnosis(self) -> Diagnosis:
        """How well the ratings fit, and which raters to look at."""
        return Diagnosis(self.estimates, self.marking.peer_grades)

    def workbook(self) -> bytes:
        """The main tables as an Excel workbook."""
        tables = self.tables() | {"dropped": self.reading.dropped}
        return workbook({name: tables[name] for name in _SHEETS})

    def to_arviz(self) -> Any:
        """The draws, on the standard scale, for ArviZ."""
        if self.estimates.fit is None:
            raise InputError("JMLE has no draws for ArviZ. Leave out --estimator jmle.")
        return to_arviz(self.estimates.fit)

    @cached_property
    def subsets(self) -> Subsets:
        """The groups that share no rater, and so are not on one standard."""
        return unlinked_subsets(self.estimates.design)

    @cached_property
    def summary(self) -> dict[str, Any]:
        counts = {f"{name}s": len(self.ratings.facet(name)) for name in ("person", "rater", "task")}
        return {
            "rows_read": self.reading.rows_read,
            "rows_used": len(self.ratings),
            **counts,
            "criteria": len(self.ratings.facet("criterion")),
            **self.estimates.summary(),
            "seed": self.seed,
            "reliability": round(reliability(self.marking.peer_grades), 4),
            "subsets": len(self.subsets),
            **self.marking.summary(),
            **self.diagnosis.summary(),
            "warnings": [
                *cautions(
                    self.estimates,
                    self.marking.peer_grades,
                    self.subsets,
                    self.classroom,
                    scoring=self.estimation.is_scoring,
                ),
                *self.estimates.warnings(),
                *self._staff_warnings,
                *self.marking.warnings(),
                *self.reading.warnings,
            ],
        }

    def tables(self) -> dict[str, pl.DataFrame]:
        tables = {
            "grades": self._grades,
            "persons": self._persons,
            "raters": self._raters,
            "tasks": self._tasks,
            "thresholds": self._thresholds,
            "spreads": self.estimates.spreads(),
            **self.marking.tables(),
            **self.diagnosis.tables(),
            **self.estimation.tables(self.estimates),
            **(self.comparison.tables() if self.comparison else {}),
        }
        return tables | ({"links": self.subsets.links} if len(self.subsets) > 1 else {})

    def files(self, *, report: bool = True, language: str = "en") -> dict[str, Content]:
        files = super().files(report=report, language=language)
        files |= self.estimation.files(self.estimates, self.classroom.weights, self.marking.staff_evidence)
        # An import file goes to students as it is, with no room for a warning.
        for book in self.classroom.gradebooks if self.summary["converged"] else ():
            files[book.file_name] = book.file(self._grades, self.marking.reviewing, language)
        return files | ({"grades.xlsx": self.workbook()} if self.classroom.excel else {})

    def __str__(self) -> str:
        warnings = [f"Warning: {warning}" for warning in self.summary["warnings"]]
        sections = self._what_was_read(), self._what_was_found(), self._what_to_look_at(), warnings
        return "\n\n".join("\n".join(lines) for lines in sections if lines)

    @property
    def _grades(self) -> pl.DataFrame:
        return self.marking.grades

    @cached_property
    def _persons(self) -> pl.DataFrame:
        return self.diagnosis.extend("persons", self._with_subset(self.estimates.persons(), "person"))

    @cached_property
    def _raters(self) -> pl.DataFrame:
        return self.diagnosis.extend("raters", self._with_subset(self.estimates.raters(), "rater"))

    @cached_property
    def _tasks(self) -> pl.DataFrame:
        return self.diagnosis.extend("tasks", self.estimates.tasks())

    @cached_property
    def _thresholds(self) -> pl.DataFrame:
        return self.estimates.thresholds()

    def _with_subset(self, table: pl.DataFrame, facet: str) -> pl.DataFrame:
        return table.with_columns(
            subset=self.subsets.index[self.estimates.design.levels((facet,)).example] + 1
        )

    def _what_was_read(self) -> list[str]:
        summary = self.summary
        items = [f"{summary[name]:,} {name}" for name in ("tasks", "criteria") if summary[name] > 1]
        rated = counted(summary["persons"], "team" if self.classroom.members.in_teams else "person")
        return [
            f"Read {counted(len(self.ratings), 'rating')} of {rated} by "
            f"{counted(summary['raters'], 'rater')}{', on ' * bool(items)}{' and '.join(items)}, "
            f"from {self.reading.name}.",
            *reading_lines(self.reading),
        ]

    def _what_was_found(self) -> list[str]:
        summary = self.summary
        (grade, raw), margin = self.marking.means, self.marking.margin
        outcome = "converged" if summary["converged"] else "did NOT converge"
        evidence = " (effective draws {min_ess:,.0f}, R-hat {max_rhat:.3f})" if summary["min_ess"] else ""
        lines = [
            f"The model {summary['model']} {outcome}{evidence.format_map(summary)}.",
            f"Mean grade {grade:.2f}{'' if raw is None else f' (raw {raw:.2f})'}."
            + ("" if margin is None else f" A typical 90% interval is ±{margin:.2f}.")
            + f" Reliability {summary['reliability']:.2f}." * (summary["persons"] > 1),
        ]
        if self.estimates.pools_tasks:
            lines.append("Each grade draws on all of its author's tasks.")
        if self.comparison is not None:
            lines.append(f"models.csv compares the models. {self.comparison.advice}")
        return lines + self.marking.lines()

    def _what_to_look_at(self) -> list[str]:
        moves = self._grades.filter(status="graded").sort(
            (pl.col("grade") - pl.col("raw_mean")).abs(), descending=True, maintain_order=True
        )
        who = "team" if "team" in moves.columns else "person"
        moves = moves.unique([who, "task"], keep="first", maintain_order=True)
        numbers = dict.fromkeys(["raw_mean", "grade", "low", "high"], ".2f")
        table = aligned(moves.head(_NAMED).to_dicts(), {who: "", "task": "", **numbers, "reviews": "d"})
        return ["The grades that moved most:"] * bool(table) + table + self.diagnosis.lines()
