"""The result of `grade`."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import polars as pl

from panelwise.classroom.final import FinalGrades
from panelwise.classroom.inputs import Classroom
from panelwise.classroom.names import with_names
from panelwise.classroom.release import made_with
from panelwise.classroom.review_checks import ReviewChecks
from panelwise.classroom.worth import INSEPARABLE, adjusting_sentence
from panelwise.errors import InputError
from panelwise.messages import Message
from panelwise.ratings.diagnostics.diagnosis import Diagnosis
from panelwise.ratings.estimates import Estimates
from panelwise.ratings.grades import reliability
from panelwise.ratings.inference_data import to_arviz
from panelwise.ratings.study.rater_study import RaterStudy
from panelwise.results.compare import CompareResult
from panelwise.results.result import ResultData
from panelwise.tables.ratings import Ratings
from panelwise.tables.subsets import Subsets


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class GradeResult(ResultData):
    """Grades, and what the model found of persons, raters and tasks."""

    classroom: Classroom
    estimates: Estimates
    final: FinalGrades
    review_checks: ReviewChecks
    diagnosis: Diagnosis
    """How well the ratings fit, and which raters to look at."""
    course_marks: pl.DataFrame | None
    study: RaterStudy | None
    """What a paper on the raters reports, where that was asked for or the raters are a panel."""
    comparison: CompareResult | None
    """With `compare`, the result that the function of that name gives for the fitted ratings."""
    import_steps: list[Message]
    """How to import the files for Moodle and Canvas."""
    fit_warnings: list[Message]
    seed: int

    @property
    def grades(self) -> Any:
        """Each work's grade and 90% interval, beside its raw mean and median."""
        return self._as_given(self.final.grades)

    @property
    def persons(self) -> Any:
        """Each person's ability."""
        return self._named(self._persons)

    @property
    def raters(self) -> Any:
        """Each rater's severity and consistency."""
        return self._named(self._raters)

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
        return self._named(self.review_checks.regrade)

    @property
    def reviewing(self) -> Any:
        """Each rater's marks for reviewing: completion and quality."""
        return self._named(self.review_checks.reviewing)

    @property
    def reviews(self) -> Any:
        """Each review's total, beside the grade that its work gets without it."""
        return self._named(self.review_checks.reviews)

    @property
    def favours(self) -> Any:
        """Pairs who may have favoured each other. For the teacher only: it changes no mark."""
        return self._named(self.review_checks.favours)

    @property
    def comments(self) -> Any:
        """Each written comment, with whether it names its reviewer and whether it is withheld."""
        return self._named(self.classroom.comments)

    @property
    def course(self) -> Any:
        """With `task_weights`, each student's course mark out of 100 and its parts. Otherwise None."""
        return None if self.course_marks is None else self._named(self.course_marks)

    @property
    def ratings(self) -> Ratings:
        """The ratings that were fitted."""
        return self.classroom.ratings

    @property
    def subsets(self) -> Subsets:
        """The groups that share no rater, and so are not on one standard."""
        return self.final.subsets

    def to_arviz(self) -> Any:
        """The draws, on the standard scale, for ArviZ."""
        if self.estimates.fit is None:
            raise InputError(
                Message("grade.no_draws", "JMLE has no draws for ArviZ. Leave out {--estimator:jmle}.")
            )
        return to_arviz(self.estimates.fit)

    def tables(self) -> dict[str, pl.DataFrame]:
        return dict(self._tables)

    def facts(self) -> dict[str, Any]:
        room, grades = self.classroom, self.final.grades
        return {
            "rows_read": self.reading.rows_read,
            "rows_used": len(self.ratings),
            **{f"{name}s": len(self.ratings.facet(name)) for name in ("person", "rater", "task")},
            "criteria": len(self.ratings.facet("criterion")),
            **self.estimates.summary(),
            "seed": self.seed,
            "reliability": round(reliability(self.final.peer_grades), 4),
            "subsets": len(self.subsets),
            "statuses": dict(grades["status"].value_counts().sort("status").rows()),
            "adjusting": self.review_checks.adjusting,
            "staff": self.final.staff,
            "regrade": dict(self.review_checks.regrade["reason"].value_counts().sort("reason").rows()),
            "pass_mark": room.options.pass_mark,
            "criterion_weights": dict(room.weights),
            "excluded_reviews": len(room.appeals.exclusions) if room.appeals else 0,
            "comments": len(room.comments),
            "withheld_comments": room.comments["withheld"].sum(),
            "task_weights": room.course.weights if room.course else None,
            "frozen": 0 if room.released is None else int(grades["frozen"].sum()),
            "made_with": made_with(room.options, room.appeals),
            **self.diagnosis.summary(),
            **({"study": self.study.summary()} if self.study else {}),
        }

    def warnings(self) -> list[Message]:
        adjusting = self.review_checks.adjusting
        return [
            *self.fit_warnings,
            *self.estimates.warnings(),
            *([adjusting_sentence(adjusting)] if adjusting["verdict"] in INSEPARABLE else []),
            *self.final.warnings,
            *(
                warning
                for reading in (*self.classroom.readings, self.reading)
                for warning in reading.warnings
            ),
        ]

    def _named(self, table: pl.DataFrame) -> Any:
        return self._as_given(with_names(table, self.ratings.names))

    @cached_property
    def _tables(self) -> dict[str, pl.DataFrame]:
        checks = self.review_checks
        tables = {
            "grades": self.final.grades,
            "course": self.course_marks,
            "comments": self.classroom.comments if len(self.classroom.comments) else None,
            "persons": self._persons,
            "raters": self._raters,
            "tasks": self._tasks,
            "thresholds": self._thresholds,
            "spreads": self.estimates.spreads(),
            "regrade": checks.regrade,
            "reviewing": checks.reviewing,
            "reviews": checks.reviews,
            "favours": checks.favours if len(checks.favours) else None,
            **self.diagnosis.tables(),
            "facets": self.diagnosis.facets,
            "displacement": checks.displacement,
            **(self.study.tables() if self.study else {}),
            **(self.comparison.tables() if self.comparison else {}),
            "links": self.subsets.links if len(self.subsets) > 1 else None,
        }
        return {
            name: with_names(table, self.ratings.names) for name, table in tables.items() if table is not None
        }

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
