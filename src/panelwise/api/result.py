"""What every command's result can do."""

import json
from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any

import polars as pl

from panelwise.api.reports import notebook_html, report_files
from panelwise.report.files import Content, write_files
from panelwise.tables.reading import Reading


class Result(ABC):
    """Tables, a summary and a few readable lines."""

    def __init__(self, reading: Reading, *others: Reading) -> None:
        self.reading = reading
        self._inputs = [path for source in (reading, *others) for path in source.paths]

    @property
    @abstractmethod
    def summary(self) -> dict[str, Any]:
        """The contents of summary.json."""

    @abstractmethod
    def tables(self) -> dict[str, pl.DataFrame]:
        """Each CSV file's name, without its ending, and its table. The main table comes first."""

    @abstractmethod
    def __str__(self) -> str:
        """What was read, what was found and what to look at, as the command prints it."""

    def __repr__(self) -> str:
        return str(self)

    def _repr_html_(self) -> str:
        return notebook_html(self)

    @property
    def dropped(self) -> Any:
        """The rows and cells left out, each with its reason."""
        return self._as_given(self.reading.dropped)

    def files(self, *, report: bool = True, language: str = "en") -> dict[str, Content]:
        """Everything that `save` writes, by file name.

        With `report`, a job that has one adds report.html in `language`, "en" or "ja". `grade` also adds the
        folder "students", as a mapping that makes each page when it is read.
        """
        tables = self.tables()
        tables.setdefault("dropped", self.reading.dropped)
        files: dict[str, Content] = {f"{name}.csv": table for name, table in tables.items()}
        files["summary.json"] = json.dumps(self.summary, indent=2, allow_nan=False) + "\n"
        return files | (report_files(self, next(iter(tables)), language) if report else {})

    def save(self, folder: str | Path, *, report: bool = True, language: str = "en") -> None:
        """Write the results to `folder`, whole or not at all."""
        write_files(folder, self.files(report=report, language=language), inputs=self._inputs)

    def _as_given(self, table: pl.DataFrame) -> Any:
        """The table as the kind of frame that came in."""
        if not self.reading.pandas:
            return table
        import narwhals

        columns = {column.name: column.to_numpy() for column in table}
        return narwhals.from_dict(columns, backend="pandas").to_native()
