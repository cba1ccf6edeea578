"""Validated responses."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray

from panelwise.arrays import Floats, Integers, Mask
from panelwise.tables.reading import Facet, Reading


@dataclass(frozen=True)
class Predictions:
    """Each row's predicted shares, which sum to 1. Only the options that it names take up room."""

    share: Floats
    """Rows × the most options that a row names, filled out with 0. A row that gave none is NaN."""
    place: Integers
    """Each share's place among its question's options."""

    @classmethod
    def of_every_option(cls, share: Floats) -> "Predictions":
        return cls(share, np.broadcast_to(np.arange(share.shape[1], dtype=np.int16), share.shape))

    @property
    def given(self) -> Mask:
        return ~np.isnan(self.share[:, 0])

    def take(self, rows: Mask | Integers) -> "Predictions":
        return Predictions(self.share[rows], self.place[rows])

    def by_option(self, width: int) -> Floats:
        """Rows × the first `width` options, with NaN in a row that gave no shares."""
        table, rows = np.zeros((len(self.share), width)), np.arange(len(self.share))
        for share, place in zip(self.share.T, self.place.T, strict=True):
            table[rows, np.minimum(place, width - 1)] += share * (place < width)
        table[~self.given] = np.nan
        return table


@dataclass(frozen=True)
class Responses:
    """One row for each question and respondent, in an order that does not depend on the source's.

    `table` has the text columns question and respondent, and any of the text column answer and the float
    columns confidence, probability, predicted_probability, estimate and predicted_estimate. Rankings have
    the text columns options, answer and predicted_answer, and no `choice`; with the text column format, a
    respondent may have a row for each format. Null means skipped.
    """

    table: pl.DataFrame
    options: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """Each question's possible answers, as typed. A yes/no question has (no, yes), in that order."""
    choice: NDArray[np.int32] | None = None
    """Each row's answer as a place among its question's options, or -1 where skipped."""
    predictions: Predictions | None = None
    reading: Reading = field(default_factory=Reading)
    texts: dict[str, str] = field(default_factory=dict)
    """Where questions were columns: each one's wording, in the survey's own order."""

    def with_facets(self, question: Facet, respondent: Facet) -> "Responses":
        """Take over facets that are already numbered."""
        self.__dict__.update(question=question, respondent=respondent)
        return self

    @cached_property
    def question(self) -> Facet:
        return Facet.of(self.table["question"])

    @cached_property
    def respondent(self) -> Facet:
        return Facet.of(self.table["respondent"])

    @cached_property
    def predicted(self) -> Floats | None:
        """The predictions as rows × options, which is large where there are many options."""
        width = max(2, max(map(len, self.options.values()), default=0))
        return None if self.predictions is None else self.predictions.by_option(width)

    def has(self, column: str) -> bool:
        """Whether anyone filled in this column."""
        if column == "predicted_share":
            return self.predictions is not None and bool(self.predictions.given.any())
        return column in self.table.columns and self.table[column].null_count() < self.table.height

    def take(self, rows: NDArray[np.bool_]) -> "Responses":
        """Some of the rows."""
        choice = None if self.choice is None else self.choice[rows]
        predictions = None if self.predictions is None else self.predictions.take(rows)
        return replace(self, table=self.table.filter(rows), choice=choice, predictions=predictions)

    def __len__(self) -> int:
        return self.table.height
