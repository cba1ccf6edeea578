"""Validated ratings."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray

from panelwise.arrays import Indices, numbered
from panelwise.tables.formats.facets.specification import Specification
from panelwise.tables.marks import COMMENTS_SCHEMA, CourseFacts
from panelwise.tables.reading import Facet, Reading

SHARE = "share of a review"
"""A column that `rank` adds where the raters of a family count as one."""


@dataclass(frozen=True)
class Ratings:
    """One row for each score, in an order that does not depend on the source's.

    `table` has the text columns person, task, criterion and rater ("" where the source has no task or
    criterion) and the float column score. It may have time (numbers or datetimes), weight (above 0),
    confidence (higher is surer, null where blank), and the text columns named in `further`.
    """

    table: pl.DataFrame
    reading: Reading = field(default_factory=Reading)
    scales: dict[str, tuple[float, float]] = field(default_factory=dict)
    """The lowest and highest possible score of each criterion, where the user or the file states them."""
    further: tuple[str, ...] = ()
    same_people: bool = False
    """Whether a person and a rater with the same name are one human."""
    task_scales: dict[tuple[str, str], tuple[float, float]] = field(default_factory=dict)
    """Stated scales that differ by task, under (task, criterion). `scale` looks in both places."""
    model: str | None = None
    """The model that a FACETS specification asks for."""
    anchors: pl.DataFrame | None = None
    """A FACETS specification's facet, element and measure: higher is abler, harsher or harder."""
    words: dict[str, float] = field(default_factory=dict)
    """The number that each worded score stands for."""
    names: dict[str, str] = field(default_factory=dict)
    """The name that goes with each id, where an export gives both."""
    left_out: pl.DataFrame = field(
        default_factory=pl.Schema({"person": pl.String, "task": pl.String}).to_frame
    )
    """The person and task, as typed, of each work that had a rating left out. It may have no other."""
    teachers: frozenset[str] = frozenset()
    """The raters whom an export, their names or their workload show not to be students."""
    handed_in: dict[tuple[str, str], bool] = field(default_factory=dict)
    """Whether there is a work, under (person, task), where an export lists the class."""
    lower_is_better: bool = False
    """Scores stay as they were typed. Only what is called able, harsh or hard turns round."""
    comments: pl.DataFrame = field(default_factory=COMMENTS_SCHEMA.to_frame)
    """person, task, rater, criterion ("" for the whole review) and comment."""
    allocations: pl.DataFrame | None = None
    """task, person, rater and the Boolean done, where a system lists who was to review whom."""
    emails: dict[str, str] = field(default_factory=dict)
    """The address that goes with each id."""
    course: CourseFacts | None = None
    """What else Moodle or Canvas says about the class."""
    specification: Specification | None = None
    """What else a FACETS specification asks of the fit."""
    _facets: dict[str, Facet] = field(default_factory=dict, init=False, repr=False, compare=False)
    _combinations: dict[tuple[str, ...], tuple[Indices, Indices]] = field(
        default_factory=dict, init=False, repr=False, compare=False
    )

    def facet(self, column: str) -> Facet:
        if column not in self._facets:
            self._facets[column] = Facet.of(self.table[column])
        return self._facets[column]

    def combinations(self, columns: tuple[str, ...]) -> tuple[Indices, Indices]:
        """Each row's combination of these columns, and one row of each. Callers share the arrays."""
        varied = tuple(column for column in columns if len(self.facet(column)) > 1)
        if varied not in self._combinations:
            index = self.facet(varied[-1]).index.astype(np.intp) if varied else np.zeros(len(self), np.intp)
            if len(varied) > 1:
                index = numbered(self.combinations(varied[:-1])[0] * len(self.facet(varied[-1])) + index)
            rows, example = np.arange(len(index)), np.empty(index.max() + 1, np.intp)
            example[index] = rows
            self._combinations[varied] = index, index if np.array_equal(index, rows) else example
        return self._combinations[varied]

    def with_facets(self, facets: dict[str, Facet]) -> "Ratings":
        """Take over facets that are already numbered."""
        self._facets.update(facets)
        self._combinations.clear()
        return self

    def scale(self, task: str, criterion: str) -> tuple[float, float] | None:
        """The stated lowest and highest score of a criterion on a task, if any."""
        return self.task_scales.get((task, criterion), self.scales.get(criterion))

    @property
    def direction(self) -> int:
        """What to multiply a difference of scores by, so that more is better."""
        return -1 if self.lower_is_better else 1

    @cached_property
    def score(self) -> NDArray[np.float64]:
        return self.table["score"].to_numpy()

    @property
    def shares(self) -> NDArray[np.float64] | float:
        """How much of an independent review each score is."""
        return self.table[SHARE].to_numpy() if SHARE in self.table.columns else 1.0

    def __len__(self) -> int:
        return self.table.height
