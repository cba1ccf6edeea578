"""A report's parts, and the page that they make."""

import base64
import hashlib
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import TYPE_CHECKING, Any

from panelwise.progress import announce
from panelwise.report.language import Words
from panelwise.report.table import Table

if TYPE_CHECKING:
    from jinja2 import Environment
    from matplotlib.figure import Figure

_NOTEBOOK_ROWS = 10
# A line must not break inside an option.
_OPTION = re.compile(r"(--[a-z-]+)")


@dataclass(frozen=True)
class Plot:
    """`key` finds the title and caption. The figure is made only while the page is written."""

    key: str
    draw: Callable[[], "Figure"]

    def svg(self) -> str:
        from panelwise.report.canvas import svg

        announce("Drawing the report")
        return svg(self.draw())


@dataclass(frozen=True)
class Section:
    key: str
    text: Sequence[str] = ()
    plots: Sequence[Plot] = ()
    tables: Sequence[Table] = ()
    messages: Sequence[str] = ()
    """What the command prints. The page translates it, as it does the opening's warnings."""


@dataclass
class Opening:
    """What a reader sees first."""

    title: str
    source: str
    headline: str
    figures: list[tuple[str, str]] = field(default_factory=list)
    """A few numbers, each with its label."""
    alerts: list[str] = field(default_factory=list)
    """Reasons not to rely on the results."""
    findings: list[str] = field(default_factory=list)
    steps: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def page(opening: Opening, sections: Sequence[Section], words: Words, version: str = "") -> str:
    """One HTML file that needs nothing else."""
    script = asset("tables.js")
    return (
        templates()
        .get_template("report.html")
        .render(
            opening=opening,
            sections=sections,
            words=words,
            options=_OPTION,
            script=script,
            script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
            style=asset("report.css"),
            version=version,
        )
    )


def notebook_view(opening: Opening | str, table: Table, words: Words) -> str:
    """The findings and a table's first rows, with no script or style to leak into the notebook."""
    columns = table.columns(words, _NOTEBOOK_ROWS)
    cells = [[_cell(value, about["format"]) for value in column] for about, column in columns]
    return (
        templates()
        .get_template("notebook.html")
        .render(
            opening=opening,
            headings=[about["heading"] for about, _ in columns],
            rows=list(zip(*cells, strict=True)),
            more=table.frame.height - _NOTEBOOK_ROWS,
        )
    )


@cache
def templates() -> "Environment":
    from jinja2 import Environment, PackageLoader, StrictUndefined

    return Environment(
        loader=PackageLoader("panelwise.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )


@cache
def asset(name: str) -> str:
    return templates().get_template(name).render()


def _cell(value: Any, form: dict[str, Any] | None) -> str:
    if value is None or not form:
        return "" if value is None else str(value)
    decimals = form.get("maximumFractionDigits")
    return format(value, ".0%" if "style" in form else ",.7g" if decimals is None else f",.{decimals}f")
