"""The result of `grade`."""

from functools import cached_property
from typing import Any

import polars as pl

from panelwise.api.classroom import Classroom
from panelwise.api.estimation import Estimation
from panelwise.api.result import Result
from panelwise.api.surveys import counted
from panelwise.ratings.declaration import WORK
from panelwise.ratings.estimates import Estimates
from panelwise.ratings.grades import reliability
from panelwise.ratings.inference_data import to_arviz
from panelwise.tables.subsets import Subsets, subsets

_NAMED = 4


class Grading(Result):
    """Grades, and what the model found of persons, raters and tasks. Each is worked out when first used."""

    def __init__(self, estimates: Estimates, classroom: Classroom, estimation: Estimation, seed: int) -> None:
        super().__init__(classroom.ratings.reading)
        self._inputs += [*classroom.inputs, *estimation.inputs]
        self.estimates, self.classroom, self.estimation, self.seed = estimates, classroom, estimation, seed
        self.ratings = classroom.ratings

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

    def to_arviz(self) -> Any:
        """The draws, on the standard scale, for ArviZ."""
        return to_arviz(self.estimates.fit)

    @cached_property
    def subsets(self) -> Subsets:
        """The groups that share no rater, and so are not on one standard."""
        measured = self.estimates.design.model.effects[0]
        return subsets(self.ratings, "work" if measured.facet == WORK else "person")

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
            "reliability": round(reliability(self._grades), 4),
            "subsets": len(self.subsets),
            "warnings": [*self._fit_warnings(), *self.reading.warnings],
        }

    def tables(self) -> dict[str, pl.DataFrame]:
        tables = {
            "grades": self._grades,
            "persons": self._persons,
            "raters": self._raters,
            "tasks": self._tasks,
            "thresholds": self._thresholds,
            "spreads": self.estimates.spreads(),
        }
        return tables | ({"links": self.subsets.links} if len(self.subsets) > 1 else {})

    def __str__(self) -> str:
        summary = self.summary
        return f"{summary}"

    @cached_property
    def _grades(self) -> pl.DataFrame:
        return self.classroom.grades(self.estimates)

    @cached_property
    def _persons(self) -> pl.DataFrame:
        return self._with_subset(self.estimates.persons(), "person")

    @cached_property
    def _raters(self) -> pl.DataFrame:
        return self._with_subset(self.estimates.raters(), "rater")

    @cached_property
    def _tasks(self) -> pl.DataFrame:
        return self.estimates.tasks()

    @cached_property
    def _thresholds(self) -> pl.DataFrame:
        return self.estimates.thresholds()

    def _with_subset(self, table: pl.DataFrame, facet: str) -> pl.DataFrame:
        return table.with_columns(
            subset=self.subsets.index[self.estimates.design.levels((facet,)).example] + 1
        )

    def _fit_warnings(self) -> list[str]:
        found, warnings = self.estimates.summary(), []
        if not found["converged"]:
            warnings.append(
                "The fit did not converge, so do not rely on these numbers. Try a simpler model, such as "
                "many-facet, or look for raters and criteria whose scores never vary."
            )
        if len(self.subsets) > 1:
            named = zip(range(1, _NAMED + 1), self.subsets.persons, self.subsets.raters, strict=False)
            lists = "; ".join(
                f"{number}: {_some(persons)}, rated by {_some(raters)}" for number, persons, raters in named
            )
            warnings.append(
                f"The ratings fall into {len(self.subsets):,} subsets that share no rater ({lists}). A harsh group "
                "cannot be told from a weak one, so compare grades only within a subset. The subset column of "
                f"persons.csv says who is in which, and the {counted(self.subsets.links.height, 'extra rating')} in "
                "links.csv would join them."
            )
        return warnings


def _some(names: list[str]) -> str:
    return ", ".join(names[:_NAMED]) + (f" and {len(names) - _NAMED:,} more" if len(names) > _NAMED else "")
