"""`by=`: one independent fit for each group of a table's rows."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Self

import polars as pl

from panelwise.api.result import Result
from panelwise.api.terminal import aligned
from panelwise.errors import InputError
from panelwise.parallel import run_each
from panelwise.report.files import Content
from panelwise.report.groups import index_page
from panelwise.report.language import Words
from panelwise.report.names import safe_names
from panelwise.report.page import notebook_view
from panelwise.report.table import Table
from panelwise.tables.read import Source
from panelwise.tables.splitting import Split
from panelwise.tables.text import counted, header_key, listed, quoted

Job = Callable[[], Result]

_SHOWN = 20
_GROUP_SCHEMA = pl.Schema(
    {
        "status": pl.String,
        "rows_read": pl.Int64,
        "rows_used": pl.Int64,
        "warnings": pl.Int64,
        "folder": pl.String,
        "error": pl.String,
    }
)


@dataclass(frozen=True)
class _Kept:
    """What remains of a group's result once its draws are gone."""

    summary: dict[str, Any]
    files: dict[str, Content]


class Groups(Result):
    """The results of every group. Each main table, such as `grades`, has the group in its first column.

    No draws are kept, so `save` fits the groups again if it has reports to draw. The numbers are the same.
    """

    def __init__(
        self, split: Split, jobs: Mapping[str, Job], combined: tuple[str, ...], inputs: tuple[Path, ...] = ()
    ) -> None:
        super().__init__(split.ledger.reading())
        self._inputs += inputs
        self._by, self._jobs, self._combined = split.header, jobs, combined
        self._rows = {name: len(part.grid) for name, part in split.parts.items()}
        self._form: tuple[bool, str] | None = None
        self._kept: dict[str, _Kept] = {}
        self.failures: dict[str, str] = {}
        """The groups that have no results, each with the reason."""

    def fitted(self, *, report: bool = False, language: str = "en") -> Self:
        """Fit every group, unless its files are already here in this form."""
        if self._form == (report, language):
            return self
        Words(language)  # Refuses an unknown language before anything slow.
        outcomes = run_each(partial(_keep, report, language), list(self._jobs.values()), "Fitting the groups")
        named = dict(zip(self._jobs, outcomes, strict=True))
        kept = {name: outcome for name, outcome in named.items() if isinstance(outcome, _Kept)}
        failures = {name: str(outcome) for name, outcome in named.items() if name not in kept}
        if not kept:
            name, reason = next(iter(failures.items()))
            raise InputError(f"No group could be fitted. {self._label(name)}: {reason}")
        self._kept, self.failures, self._form = kept, failures, (report, language)
        self.__dict__.pop("_tables", None)
        return self

    def group(self, name: object) -> Any:
        """One group's whole result, draws included. It is fitted again, so a failed one raises its error."""
        if str(name) not in self._jobs:
            raise InputError(f"There is no group {quoted(str(name))}. Choose from {listed(self._jobs)}.")
        return self._jobs[str(name)]()

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name not in (*self._combined, "groups"):
            raise AttributeError(f"The groups have no {name!r} together. Try .group(NAME).{name}.")
        return self._as_given(self._tables[name])

    @property
    def dropped(self) -> Any:
        """The rows and cells left out of any group that has results, and the rows that name no group."""
        return self._as_given(self._tables["dropped"])

    def tables(self) -> dict[str, pl.DataFrame]:
        return dict(self._tables)

    @property
    def summary(self) -> dict[str, Any]:
        each = {name: kept.summary for name, kept in self._kept.items()}

        def values(key: str) -> list[Any]:
            return [summary[key] for summary in each.values() if summary[key] is not None]

        return {
            "by": self._by,
            "rows_read": self.reading.rows_read,
            "rows_used": sum(values("rows_used")),
            "converged": all(values("converged")),
            "min_ess": min(values("min_ess"), default=None),
            "max_rhat": max(values("max_rhat"), default=None),
            "failed_groups": self.failures,
            "warnings": [*self._failure_lines(), *self._warnings()],
            "groups": each,
        }

    def files(self, *, report: bool = True, language: str = "en") -> dict[str, Content]:
        self.fitted(report=report, language=language)
        files: dict[str, Content] = {f"{name}.csv": table for name, table in self._tables.items()}
        files["summary.json"] = json.dumps(self.summary, indent=2, allow_nan=False) + "\n"
        files["groups"] = {self._folders[name]: kept.files for name, kept in self._kept.items()}
        if report:
            files["report.html"] = index_page(self._overview(), self._by, self.reading, Words(language))
        return files

    def __str__(self) -> str:
        rows, warnings = self._overview(), self._warnings()
        counts = dict.fromkeys(("rows_used", "warnings"), ",")
        sections = [
            [
                f"Fitted {len(self._kept):,} of {counted(len(rows), 'group')} by {quoted(self._by)} in "
                f"{self.reading.name}, each on its own. Each has a folder under groups/."
            ],
            aligned(rows[:_SHOWN], {"group": "", "status": "", **counts}) + _more(len(rows), "groups.csv"),
            [f"Warning: {warning}" for warning in warnings[:_SHOWN]] + _more(len(warnings), "summary.json"),
            [f"Error: {line}" for line in self._failure_lines()],
        ]
        return "\n\n".join("\n".join(lines) for lines in sections if lines)

    def _repr_html_(self) -> str:
        return notebook_view(str(self), Table(*next(iter(self._tables.items()))), Words())

    @cached_property
    def _folders(self) -> dict[str, str]:
        return safe_names(list(self._jobs))

    @cached_property
    def _tables(self) -> dict[str, pl.DataFrame]:
        pieces: dict[str, list[tuple[str | None, pl.DataFrame]]] = {
            table: [
                (name, piece)
                for name, kept in self._kept.items()
                if isinstance(piece := kept.files[f"{table}.csv"], pl.DataFrame)
            ]
            for table in (*self._combined, "dropped")
        }
        pieces["dropped"].append((None, self.reading.dropped))
        pieces["groups"] = [
            (row.pop("group"), pl.DataFrame([row], _GROUP_SCHEMA)) for row in self._overview()
        ]
        taken = {
            header_key(name) for found in pieces.values() for _, piece in found for name in piece.columns
        }
        column = "group" if header_key(self._by) in taken else self._by
        return {
            table: pl.concat(
                [piece.select(pl.lit(name, pl.String).alias(column), pl.all()) for name, piece in found],
                how="diagonal_relaxed",
            )
            for table, found in pieces.items()
        }

    def _overview(self) -> list[dict[str, Any]]:
        rows = []
        for name, count in self._rows.items():
            row: dict[str, Any] = {"group": name, "rows_read": count}
            if kept := self._kept.get(name):
                row["status"] = "done" if kept.summary["converged"] else "not converged"
                row["rows_used"], row["warnings"] = kept.summary["rows_used"], len(kept.summary["warnings"])
                row["folder"] = f"groups/{self._folders[name]}"
            else:
                row["status"], row["error"] = "failed", self.failures[name]
            rows.append(row)
        return rows

    def _label(self, name: str) -> str:
        return f"{self._by} {quoted(name)}"

    def _failure_lines(self) -> list[str]:
        return [f"{self._label(name)} has no results. {reason}" for name, reason in self.failures.items()]

    def _warnings(self) -> list[str]:
        return [*self.reading.warnings] + [
            f"{self._label(name)}: {warning}"
            for name, kept in self._kept.items()
            for warning in kept.summary["warnings"]
        ]


def side_tables(
    split: Split, options: Mapping[str, Source], *, or_whole: bool = False
) -> dict[str, dict[str, Source]]:
    """Each group's rows of the tables that these options name. With no rows, it goes without the option."""
    found: dict[str, dict[str, Source]] = {name: {} for name in split.parts}
    for option, source in options.items():
        parts = split.divided(source, f"--{option}", or_whole=or_whole)
        for name, part in parts.items():
            found[name][option] = part
        # Most groups have no appeals.
        if option != "appeals" and (without := [name for name in found if name not in parts]):
            split.ledger.warnings.append(
                f"--{option} has no rows for {split.header} {listed(without)}, so it was not used there."
            )
    return found


def _keep(report: bool, language: str, job: Job) -> _Kept:
    try:
        result = job()
        return _Kept(result.summary, _made(result.files(report=report, language=language)))
    except InputError:
        raise
    except (Exception, pl.exceptions.PanicException) as error:
        # Data that nobody foresaw must not cost the other groups their results either.
        raise InputError(
            f"panelwise itself failed ({type(error).__name__}: {error}). Run this group's rows alone, and "
            "report the traceback."
        ) from error


def _made(files: Mapping[str, Content]) -> dict[str, Content]:
    """A folder that makes its pages on demand would hold on to the draws."""
    return {name: _made(inner) if isinstance(inner, Mapping) else inner for name, inner in files.items()}


def _more(count: int, file: str) -> list[str]:
    return [f"  and {count - _SHOWN:,} more in {file}"] if count > _SHOWN else []
