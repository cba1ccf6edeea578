"""The distinct combinations of some columns of the ratings."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray

from panelwise.ratings.declaration import Columns
from panelwise.tables.ratings import Ratings


@dataclass(frozen=True, eq=False)
class Levels:
    ratings: Ratings
    columns: Columns
    index: NDArray[np.intp]
    """Each rating's level."""
    example: NDArray[np.intp]
    """One rating of each level."""

    @classmethod
    def of(cls, ratings: Ratings, columns: Columns) -> "Levels":
        return cls(ratings, columns, *ratings.combinations(columns))

    def __len__(self) -> int:
        return len(self.example)

    def table(self) -> pl.DataFrame:
        """Each level's names."""
        names = self.ratings.table[list(self.columns)]
        # Where each rating is a level, the ratings' own columns serve, and take no more memory.
        return names if self.example is self.index or not self.columns else names[self.example]

    def names(self) -> list[tuple[str, ...]]:
        facets = map(self.ratings.facet, self.columns)
        names = [[facet.names[place] for place in facet.index[self.example].tolist()] for facet in facets]
        return list(zip(*names, strict=True)) if self.columns else [()]

    def counts(self) -> NDArray[np.intp]:
        return np.bincount(self.index)

    @cached_property
    def _counts(self) -> NDArray[np.intp]:
        """Kept for `mean`, which is called again and again."""
        return np.bincount(self.index)

    def mean(self, values: NDArray[np.floating]) -> NDArray[np.float64]:
        """Each level's mean of one value for each rating."""
        if self.example is self.index:
            return values.astype(float)
        return np.asarray(np.bincount(self.index, values) / self._counts)

    def extremes(self, values: NDArray[np.float64]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """Each level's lowest and highest of one value for each rating."""
        lowest, highest = values[self.example], values[self.example]
        np.minimum.at(lowest, self.index, values)
        np.maximum.at(highest, self.index, values)
        return lowest, highest

    def same_as(self, other: "Levels") -> bool:
        """Whether both split the ratings alike."""
        return len(self) == len(other) and np.array_equal(other.index[self.example][self.index], other.index)


def nested_in(ratings: Ratings, column: str) -> str | None:
    """The facet whose elements a further column merely sorts into groups, as first language does persons."""
    if len(ratings.facet(column)) == 1:
        return None
    for host in ("person", "rater", "task", "criterion"):
        if len(Levels.of(ratings, (host, column))) == len(ratings.facet(host)):
            return host
    return None
