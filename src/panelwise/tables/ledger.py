"""The running account of one reading: what was decided, and what was left out."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import polars as pl

from panelwise.errors import InputError
from panelwise.tables.column import Column, Integers, Mask
from panelwise.tables.reading import DROPPED_SCHEMA, Reading
from panelwise.tables.text import counted, quoted

ROWS_PER_FILE = 2**32
"""A row is known by its number in its own file, plus this much for each file before that one."""


@dataclass
class Ledger:
    """What becomes a `Reading`."""

    paths: list[Path] = field(default_factory=list)
    pandas: bool = False
    rows_read: int = 0
    columns: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    side_paths: list[Path] = field(default_factory=list)
    """Files that were read because the source refers to them."""
    _dropped: list[pl.DataFrame] = field(default_factory=list)

    @property
    def name(self) -> str:
        if len(self.paths) > 2:
            return f"{self.paths[0].name} and {len(self.paths) - 1} more files"
        return " and ".join(path.name for path in self.paths) or "the table"

    def place(self, row: int | np.integer | None = None, column: str = "") -> str:
        """The file, row and column, for a message."""
        parts = [self.name]
        if row is not None:
            file, number = divmod(int(row), ROWS_PER_FILE)
            parts = [self.paths[file].name if self.paths else self.name, f"row {number}"]
        return ", ".join([*parts, f"column {quoted(column)}"] if column else parts)

    def error(self, problem: str, row: int | np.integer | None = None, column: str = "") -> InputError:
        return InputError(f"{self.place(row, column)}: {problem}")

    def drop(
        self,
        which: Mask,
        rows: Integers,
        column: Column | str,
        value: Column | str,
        reason: str,
        *,
        warn: str = "",
    ) -> None:
        """List the cells at `which` as left out. With `warn`, the noun for one of them, warn of it too."""
        if not which.any():
            return
        at = np.flatnonzero(which)
        column, value = (
            Column.constant(part, len(at)) if isinstance(part, str) else part.take(at)
            for part in (column, value)
        )
        parts = pl.Series("row", rows[at], pl.Int64), column.series("column"), value.series("value")
        self._dropped.append(pl.DataFrame(parts).with_columns(reason=pl.lit(reason)))
        if warn:
            first = int(np.argmin(rows[at]))
            example = f"{quoted(value[first])} in " if value[first] else ""
            self.warnings.append(
                f"Left out {counted(len(at), warn)}: {reason} "
                f"({'first ' if len(at) > 1 else ''}{example}{self.place(rows[at[first]], column[first])})."
            )

    def drop_one(self, row: int | None, column: str, value: str, reason: str) -> None:
        """List one cell, row or (with no row) column as left out."""
        self._dropped.append(pl.DataFrame([(row, column, value, reason)], DROPPED_SCHEMA, orient="row"))

    def reading(self) -> Reading:
        dropped = DROPPED_SCHEMA.to_frame()
        if self._dropped:
            dropped = pl.concat(self._dropped).sort("row", maintain_order=True, nulls_last=True)
        if self._dropped and len(self.paths) > 1:
            names = pl.Series([path.name for path in self.paths]).gather(dropped["row"] // ROWS_PER_FILE)
            dropped = dropped.with_columns(
                pl.col("row") % ROWS_PER_FILE,
                reason=pl.concat_str(pl.lit(names), "reason", separator=": ", ignore_nulls=True),
            )
        return Reading(
            self.name,
            (*self.paths, *self.side_paths),
            self.rows_read,
            self.columns,
            tuple(dict.fromkeys(self.notes)),
            tuple(dict.fromkeys(self.warnings)),
            dropped,
            self.pandas,
        )
