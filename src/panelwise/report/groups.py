"""The page that leads to many groups' results."""

from collections.abc import Mapping, Sequence
from typing import Any

from panelwise.report.language import Words
from panelwise.report.page import asset, templates
from panelwise.tables.reading import Reading


def index_page(groups: Sequence[Mapping[str, Any]], by: str, reading: Reading, words: Words) -> str:
    """Each group's state, with a link to its own report."""
    return (
        templates()
        .get_template("groups.html")
        .render(groups=groups, by=by, reading=reading, words=words, style=asset("report.css"))
    )
