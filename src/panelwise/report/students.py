"""A page for each student, which holds nothing about anyone else."""

import math
from collections.abc import Iterator, Mapping
from statistics import fmean
from typing import Any

import polars as pl

from panelwise.progress import announce
from panelwise.report.language import Words
from panelwise.report.moves import reasons
from panelwise.report.names import safe_names
from panelwise.report.page import asset, templates
from panelwise.tables.ratings import Ratings

# Only these reach the template. Notes, teams and raters do not.
_SHOWN = (
    "task",
    "grade",
    "low",
    "high",
    "raw_mean",
    "status",
    "change",
    "strictness",
    "rest",
    "basis",
    "standard",
)


class StudentPages(Mapping[str, str]):
    """HTML by file name. A page is made when it is asked for, so a class of any size needs little memory.

    Parameters
    ----------
    grades
        One row for each student and task, with the work's `author` and the columns that `with_moves` adds.
    ranges
        Each task's floor and ceiling, and whether they were stated.
    provisional
        Whether to say that the grades are not to be relied on.
    """

    def __init__(
        self,
        grades: pl.DataFrame,
        ratings: Ratings,
        ranges: pl.DataFrame,
        weights: Mapping[str, float],
        words: Words,
        *,
        provisional: bool,
    ) -> None:
        self._scores = ratings.table["person", "task", "rater", "criterion", "score"].sort("person", "task")
        # Each work points to its run of rows, since nested lists of a million scores take far more memory.
        by_work = self._scores.with_row_index().group_by(author="person", task="task")
        runs = by_work.agg(first=pl.col("index").min(), length=pl.len())
        works = grades.join(runs, ["author", "task"], "left", maintain_order="left")
        works = works.join(ranges, "task", "left", maintain_order="left")
        shown = pl.struct(*_SHOWN, "floor", "ceiling", "stated", "first", "length")
        self._students = works.group_by("person", maintain_order=True).agg(works=shown)
        self._rows = {name: row for row, name in enumerate(file_names(self._students["person"].to_list()))}
        self._names, self._template = ratings.names, templates().get_template("student.html")
        criteria = ratings.table.group_by("task").agg(pl.col("criterion").unique().sort())
        self._criteria: dict[str, list[str]] = dict(criteria.rows())
        self._shared = {
            "words": words,
            "weights": weights,
            "provisional": provisional,
            "style": asset("student.css"),
        }

    @property
    def index(self) -> pl.DataFrame:
        """Whose page is which."""
        return self._students.select(
            "person", file="students/" + pl.Series(list(self._rows), dtype=pl.String)
        )

    def __getitem__(self, file_name: str) -> str:
        row = self._rows[file_name]
        if not row % 200:
            announce("Writing the students' pages", row / len(self))
        person, works = self._students.row(row)
        return self._template.render(
            self._shared, person=person, name=self._names.get(person), works=map(self._work, works)
        )

    def __iter__(self) -> Iterator[str]:
        return iter(self._rows)

    def __len__(self) -> int:
        return len(self._rows)

    def _work(self, work: dict[str, Any]) -> dict[str, Any]:
        criteria = self._criteria.get(work["task"], [])
        by_rater: dict[str, dict[str, list[float]]] = {}
        run = self._scores.slice(work["first"] or 0, work["length"] or 0)
        for _, _, rater, criterion, score in run.rows():
            by_rater.setdefault(rater, {}).setdefault(criterion, []).append(score)
        reviews = [
            {criterion: round(fmean(given), 6) for criterion, given in review.items()}
            for review in by_rater.values()
        ]
        # The order follows from the scores alone, so it says nothing of who gave them or when.
        reviews.sort(key=lambda scores: (-math.fsum(scores.values()), sorted(scores.items())))
        marks = {name: work[name] for name in ("grade", "low", "high", "raw_mean") if work[name] is not None}
        # A scale that was not stated is only other students' lowest and highest scores.
        ends = [*marks.values(), *((work["floor"], work["ceiling"]) if work["stated"] else ())] or [0]
        least, most = math.floor(min(ends)), math.ceil(max(ends))
        places = {
            name: round(100 * (value - least) / (most - least or 1), 1) for name, value in marks.items()
        }
        found = {"criteria": criteria, "reviews": reviews, "places": places, "least": least, "most": most}
        return work | found | {"reasons": reasons(work)}


def file_names(persons: list[str]) -> list[str]:
    return [f"{name}.html" for name in safe_names(persons).values()]
