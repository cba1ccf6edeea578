"""What the page asks for, checked."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from panelwise.app.fields import FORMS, options_of
from panelwise.app.uploads import Uploads
from panelwise.errors import InputError

LANGUAGES = ("en", "ja")
MARK_COLUMNS = ("person", "task", "criterion", "score")


@dataclass(frozen=True)
class Order:
    """A command, with its files and keywords, and the staff marks typed on the page."""

    command: str
    paths: list[Path]
    options: dict[str, Any]
    marks: list[tuple[str, str, str, float]]


def read_order(body: Any, uploads: Uploads, *, reading_only: bool) -> tuple[Order, str]:
    """The order in a request's JSON, and the language for its results."""
    match body:
        case {
            "command": str(command),
            "files": [_, *_] as files,
            "settings": dict(settings),
            "marks": list(marks),
            "language": language,
        } if command in FORMS and language in LANGUAGES:
            options = options_of(command, settings, uploads, reading_only=reading_only)
            paths = [uploads.path(key) for key in files]
            return Order(command, paths, options, [_mark(mark) for mark in marks]), language
    raise InputError("The request was not understood. Load the page again.")


def _mark(mark: Any) -> tuple[str, str, str, float]:
    match mark:
        case [str(person), str(task), str(criterion), int(score) | float(score)] if abs(score) < math.inf:
            return person, task, criterion, score
    raise InputError(f"A staff mark needs a person, a task, a criterion and a number, not {mark!r:.60}.")
