"""The folders of many groups' results, and the page that leads to them."""

import hashlib
import re
import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from panelwise.report.language import Words
from panelwise.report.page import asset, templates
from panelwise.tables.reading import Reading

_LETTERS = 40
_WINDOWS_DEVICE = re.compile(r"con|prn|aux|nul|(com|lpt)\d", re.I)


def folder_names(names: Sequence[str]) -> dict[str, str]:
    """A folder for each group: safe on every system, and distinct even where case is ignored."""
    plain = {
        name: re.sub(r"\W+", "-", unicodedata.normalize("NFKC", name))[:_LETTERS].strip("-") for name in names
    }
    uses = Counter(folder.upper().casefold() for folder in plain.values())
    return {
        name: folder
        if folder and uses[folder.upper().casefold()] == 1 and not _WINDOWS_DEVICE.fullmatch(folder)
        # No plain name has two hyphens together.
        else f"{folder or 'group'}--{hashlib.sha256(name.encode()).hexdigest()[:12]}"
        for name, folder in plain.items()
    }


def index_page(groups: Sequence[Mapping[str, Any]], by: str, reading: Reading, words: Words) -> str:
    """Each group's state, with a link to its own report."""
    return (
        templates()
        .get_template("groups.html")
        .render(groups=groups, by=by, reading=reading, words=words, style=asset("report.css"))
    )
