"""A table on a page: its data goes in once, as JSON, and the browser draws one screenful at a time."""

import json
from dataclasses import dataclass
from typing import Any

import polars as pl

from panelwise.report.language import Words

_SHARES = {"probability", "share", "predicted_share", "firmness", "accuracy", "top_accuracy", "coverage"}
_SHARES |= {"completion"}
_DECIMALS = {"brier": 3, "log_score": 3, "rhat": 3, "max_rhat": 3, "ess": 0, "min_ess": 0, "correct": 1}
_DECIMALS |= dict.fromkeys(
    ["log_likelihood", "bic", "schwarz", "waic", "elpd_loo", "elpd_diff", "elpd_diff_se"], 1
)


@dataclass(frozen=True)
class Strip:
    """A small picture in each row, from these columns: a dot, a ring beside it, and an interval."""

    dot: str
    ring: str | None = None
    interval: tuple[str, str] | None = None
    limits: tuple[float, float] | None = None


@dataclass(frozen=True)
class Table:
    """`key` finds the title and caption, and `file` is where the same rows are saved.

    Columns that hold nothing are left out. `coded` columns hold our own words, which are translated.
    `measured` columns are in the user's unit, of any size, and so are shown to five significant figures.
    """

    key: str
    frame: pl.DataFrame
    file: str = ""
    coded: tuple[str, ...] = ()
    measured: tuple[str, ...] = ()
    strip: Strip | None = None
    most: int = 100_000
    """The page holds only this many rows, and says so."""
    messages: tuple[str, ...] = ()
    """Columns of the command's own sentences."""

    def columns(self, words: Words, rows: int) -> list[tuple[dict[str, Any], pl.Series]]:
        """Each column's heading and number format, and its values."""
        found = []
        for column in self.frame.head(rows):
            if column.dtype.is_float():
                column = column.set(~column.is_finite().fill_null(False), None)
            if column.null_count() == len(column) or _is_blank(column):
                continue
            name = column.name
            heading = words.get(f"table.{self.key}.{name}") or words.get(
                f"column.{name}", name.replace("_", " ").capitalize()
            )
            about: dict[str, Any] = {"name": name, "heading": heading, "format": None}
            if column.dtype == pl.Boolean:
                answers = {True: words("yes"), False: words("no") if name == "right" else None}
                column = column.replace_strict(answers, return_dtype=pl.String)
            elif name in self.coded:
                column = column.replace(
                    {code: translated(code, words) for code in column.drop_nulls().unique()}
                )
            elif name in self.messages:
                column = column.replace({text: words.message(text) for text in column.unique()})
            elif column.dtype.is_numeric():
                about["format"], column = self._number_format(column)
            found.append((about, column))
        return found

    def json(self, words: Words) -> str:
        """The table as text that cannot end the script element that holds it."""
        columns = self.columns(words, self.most)
        about = {"columns": [about for about, _ in columns], "strip": self.strip and vars(self.strip)}
        values = pl.DataFrame([column.implode() for _, column in columns]).write_ndjson().strip()
        return f"[{json.dumps(about, ensure_ascii=False)},{values or '{}'}]".replace("<", "\\u003c")

    def _number_format(self, column: pl.Series) -> tuple[dict[str, Any], pl.Series]:
        """Options for JavaScript's Intl.NumberFormat, and the values without needless digits."""
        if column.dtype.is_integer():
            return {}, column
        if column.name in self.measured:
            return {"maximumSignificantDigits": 5}, column.round_sig_figs(7)
        if column.name in _SHARES:
            return {"style": "percent"}, column.round(6)
        decimals = _DECIMALS.get(column.name, 2)
        return {"minimumFractionDigits": decimals, "maximumFractionDigits": decimals}, column.round(6)


def _is_blank(column: pl.Series) -> bool:
    if column.dtype == pl.Boolean:
        return column.name != "right" and not column.any()
    return column.dtype == pl.String and bool((column == "").all())


def translated(code: str, words: Words) -> str:
    """One of our own short values, such as a status, or several with semicolons between them."""
    return words("semicolon").join(words.get(f"value.{part}", part) for part in code.split("; "))


def having(frame: pl.DataFrame, *names: str) -> pl.DataFrame:
    """Those of these columns that the frame has."""
    return frame.select(name for name in names if name in frame.columns)
