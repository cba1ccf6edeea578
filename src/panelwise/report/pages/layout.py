"""A report's parts, and the page that they make. Call these inside `with in_language(...)`."""

import base64
import hashlib
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache
from importlib.resources import files
from typing import TYPE_CHECKING, Any

from panelwise.messages import Message, current_language
from panelwise.report.pages.table import Table
from panelwise.report.plots.chart import Chart
from panelwise.report.plots.svg import svg
from panelwise.version import VERSION

if TYPE_CHECKING:
    from jinja2 import BytecodeCache, Environment

_NOTEBOOK_ROWS = 10
# A line must not break inside a flag.
_FLAG = re.compile(r"(--[a-z-]+)")


@dataclass(frozen=True)
class Section:
    """Paragraphs, then a list of notes, then charts, then tables. A table with no rows is left out."""

    key: str
    title: Message
    text: Sequence[Message] = ()
    charts: Sequence[Chart] = ()
    tables: Sequence[Table] = ()
    notes: Sequence[Message] = ()


@dataclass
class Opening:
    """What a reader sees first."""

    title: Message
    source: str
    headline: Message
    files: list[tuple[str, Message]] = field(default_factory=list)
    """The few files that the reader needs, each with its use."""
    figures: list[tuple[str, Message]] = field(default_factory=list)
    """A few numbers, each with its label."""
    alerts: list[Message] = field(default_factory=list)
    """Reasons not to rely on the results."""
    findings: list[Message] = field(default_factory=list)
    steps: list[Message] = field(default_factory=list)
    warnings: list[Message] = field(default_factory=list)


def page(opening: Opening, sections: Sequence[Section]) -> str:
    """One HTML file that needs nothing else."""
    script = asset("tables.js")
    return render(
        "report.html",
        opening=opening,
        sections=sections,
        svg=svg,
        flag=_FLAG,
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        version=VERSION,
    )


def notebook_view(opening: Opening | str, table: Table) -> str:
    """The findings and a table's first rows, with no script or style to leak into the notebook."""
    top = replace(table, frame=table.frame.drop("link", strict=False), most=_NOTEBOOK_ROWS).columns()
    cells = [[_cell(value, about["format"]) for value in column] for about, column in top]
    return render(
        "notebook.html",
        opening=opening,
        headings=[about["heading"] for about, _ in top],
        rows=list(zip(*cells, strict=True)),
        more=table.frame.height - _NOTEBOOK_ROWS,
    )


def paragraph(first: Message, *others: Message | None) -> Message:
    """Whole sentences, one after another. Any that is None is left out."""
    for other in filter(None, others):
        first = Message("text.sentences", "{first} {second}", first=first, second=other)
    return first


def render(template: str, **values: Any) -> str:
    return templates().get_template(template).render(values)


@cache
def templates() -> "Environment":
    from jinja2 import Environment, PackageLoader, StrictUndefined

    environment = Environment(
        loader=PackageLoader("panelwise.report"),
        bytecode_cache=_bytecode_cache(),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(Message=Message, language=current_language, style=_style)
    return environment


def _bytecode_cache() -> "BytecodeCache | None":
    """Compiling a template takes longer than filling it, so the code is kept in a temporary folder."""
    from jinja2 import FileSystemBytecodeCache

    class Optional(FileSystemBytecodeCache):
        def dump_bytecode(self, bucket: Any) -> None:
            with suppress(OSError):
                super().dump_bytecode(bucket)

    try:
        return Optional(pattern=f"panelwise-{VERSION}-%s.cache")
    except (OSError, RuntimeError):
        return None


@cache
def asset(name: str) -> str:
    return (files("panelwise.report") / "templates" / name).read_text("utf-8")


def _style(name: str) -> str:
    """A page's style sheet, made small since every student's page holds a copy."""
    sheet = re.sub(r"/\*.*?\*/", "", asset("base.css") + asset(name))
    return re.sub(r"\s*([{};,])\s*|(:) ", r"\1\2", sheet)


def _cell(value: Any, form: dict[str, Any] | None) -> str:
    if value is None or not form:
        return "" if value is None else str(value)
    decimals = form.get("maximumFractionDigits")
    return format(value, ".0%" if "style" in form else ",.7g" if decimals is None else f",.{decimals}f")
