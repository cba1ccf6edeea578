"""The running account of one reading: what was decided, what was left out, and what is in doubt."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import polars as pl

from panelwise.arrays import Integers, Mask
from panelwise.errors import Doubt, DoubtError, InputError, Resolution
from panelwise.messages import Message, Setting
from panelwise.tables.column import Column
from panelwise.tables.reading import DROPPED_SCHEMA, ColumnUse, Reading

ROWS_PER_FILE = 2**32
"""A row is known by its number in its own file, plus this much for each file before that one."""

_NOTHING_DROPPED = DROPPED_SCHEMA.to_frame()

Row = int | np.integer | None


def way(label: Message, **settings: str | int | bool | tuple[str, ...]) -> Resolution:
    """One way to settle a doubt, with its options under their Python names."""
    return Resolution(label, tuple(Setting(option, value) for option, value in settings.items()))


def choosing(name: str, /, **settings: str) -> Resolution:
    """The answer to a doubt that is one column's or item's name."""
    return way(Message("way.column", "{name:quoted}", name=name), **settings)


@dataclass
class Ledger:
    """What becomes a `Reading`."""

    paths: list[Path] = field(default_factory=list)
    pandas: bool = False
    rows_read: int = 0
    columns: dict[str, str] = field(default_factory=dict)
    notes: list[Message] = field(default_factory=list)
    warnings: list[Message] = field(default_factory=list)
    side_paths: list[Path] = field(default_factory=list)
    """Files that were read because the source refers to them."""
    uses: list[ColumnUse] = field(default_factory=list)
    doubts: list[Doubt] = field(default_factory=list)
    frame_name: str = ""
    failed_works: set[tuple[str, str]] = field(default_factory=set)
    """The person and task, as typed, of each failed call in a log of model judges."""
    _dropped: list[pl.DataFrame] = field(default_factory=list)
    _reasons: dict[str, Message] = field(default_factory=dict)

    @property
    def title(self) -> Message:
        """The source, for a message."""
        names = [self.frame_name] if self.frame_name else [path.name for path in self.paths]
        if len(names) > 2:
            return Message("read.files", "{name} and {more} more files", name=names[0], more=len(names) - 1)
        if len(names) == 2:
            return Message("read.two_files", "{one} and {other}", one=names[0], other=names[1])
        return Message("read.file", "{name}", name=names[0]) if names else Message("read.frame", "the table")

    @property
    def name(self) -> str:
        return self.title.english

    def place(self, row: Row = None, column: str = "") -> Message:
        """The file, row and column, for a message."""
        place = self.title
        if row is not None:
            file, number = divmod(int(row), ROWS_PER_FILE)
            source = self.paths[file].name if self.paths else place
            place = Message("read.row", "{file}, row {row}", file=source, row=number)
        if column:
            place = Message("read.column", "{place}, column {column:quoted}", place=place, column=column)
        return place

    def located(self, problem: Message, row: Row = None, column: str = "") -> Message:
        """The problem, after its place."""
        return Message("read.at", "{place}: {problem}", place=self.place(row, column), problem=problem)

    def error(self, problem: Message, row: Row = None, column: str = "") -> InputError:
        """The error to raise. Earlier doubts come first, since the problem may only follow from one."""
        return DoubtError(self.doubts) if self.doubts else InputError(self.located(problem, row, column))

    def doubt(self, question: Message, *ways: Resolution, row: Row = None, column: str = "") -> DoubtError:
        """Note a doubt, for `reading` to raise with all others. Raise the result if reading cannot go on."""
        if all(doubt.resolutions != ways for doubt in self.doubts):
            self.doubts.append(Doubt(self.located(question, row, column), ways))
        return DoubtError(self.doubts)

    def drop(
        self,
        which: Mask,
        rows: Integers,
        column: Column | str,
        value: Column | str,
        reason: Message,
        *,
        warn: bool = False,
    ) -> None:
        """List the cells at `which` as left out, and perhaps warn of it too."""
        if not which.any():
            return
        at = np.flatnonzero(which)
        column, value = (
            Column.constant(part, len(at)) if isinstance(part, str) else part.take(at)
            for part in (column, value)
        )
        parts = pl.Series("row", rows[at], pl.Int64), column.series("column"), value.series("value")
        self._dropped.append(pl.DataFrame(parts).with_columns(reason=pl.lit(self._english(reason))))
        if warn:
            first = int(np.argmin(rows[at]))
            place = self.place(rows[at[first]], column[first])
            if value[first]:
                place = Message("read.cell", "{value:quoted} in {place}", value=value[first], place=place)
            if len(at) > 1:
                place = Message("read.first", "first {place}", place=place)
            self.warnings.append(
                Message(
                    "read.left_out",
                    "Left out {count:entry|entries}: {reason} ({place}).",
                    count=len(at),
                    reason=reason,
                    place=place,
                )
            )

    def drop_one(self, row: int | None, column: str, value: str, reason: Message) -> None:
        """List one cell, row or (with no row) column as left out."""
        entry = row, column, value, self._english(reason)
        self._dropped.append(pl.DataFrame([entry], DROPPED_SCHEMA, orient="row"))

    def warn_of_unused_files(self, rows: Integers, used: Integers) -> None:
        """A file with other headers is all blanks under the first one's, and blanks earn no warning."""
        if len(self.paths) > 1 and len(idle := np.setdiff1d(rows // ROWS_PER_FILE, used // ROWS_PER_FILE)):
            names = [self.paths[number].name for number in idle]
            self.warnings.append(
                Message(
                    "read.unused_files",
                    "Nothing in {names:list} was used. Give every file the same headers.",
                    names=names,
                )
            )

    def _english(self, reason: Message) -> str:
        self._reasons[english := reason.english] = reason
        return english

    def reading(self) -> Reading:
        """The finished account.

        Raises
        ------
        DoubtError
            If anything is in doubt.
        """
        if self.doubts:
            raise DoubtError(self.doubts)
        dropped, reasons = _NOTHING_DROPPED.clone(), dict(self._reasons)
        if self._dropped:
            dropped = pl.concat(self._dropped).sort("row", maintain_order=True, nulls_last=True)
        if self._dropped and len(self.paths) > 1:
            names = pl.Series([path.name for path in self.paths]).gather(dropped["row"] // ROWS_PER_FILE)
            for name, reason in dropped.select(pl.lit(names), "reason").drop_nulls().unique().rows():
                named = Message("read.at", "{place}: {problem}", place=name, problem=reasons[reason])
                reasons[named.english] = named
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
            reasons,
            tuple(self.uses),
        )
