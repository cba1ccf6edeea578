"""The parts that every validated table has."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

DROPPED_SCHEMA = pl.Schema({"row": pl.Int64, "column": pl.String, "value": pl.String, "reason": pl.String})


@dataclass(frozen=True)
class Facet:
    """A column of ids: the distinct names, in an order that ignores row order, and each row's place there."""

    names: list[str]
    index: NDArray[np.int32]

    @classmethod
    def of(cls, column: pl.Series) -> "Facet":
        """Number a text column. Shorter names come first, so that 2 precedes 10."""
        names = column.unique().to_frame("name").sort(pl.col("name").str.len_chars(), "name")["name"]
        return cls(names.to_list(), column.cast(pl.Enum(names)).to_physical().to_numpy().astype(np.int32))

    def __len__(self) -> int:
        return len(self.names)


@dataclass(frozen=True)
class Reading:
    """How a source was understood, and what was left out of it."""

    name: str = "the table"
    paths: tuple[Path, ...] = ()
    rows_read: int = 0
    columns: dict[str, str] = field(default_factory=dict)
    """The source's column for each role."""
    notes: tuple[str, ...] = ()
    """Plain sentences on the choices made: format, encoding, scale, the meaning of shares."""
    warnings: tuple[str, ...] = ()
    dropped: pl.DataFrame = field(default_factory=DROPPED_SCHEMA.to_frame)
    pandas: bool = False
    """Whether a pandas frame came in, so that results go out as pandas frames."""
