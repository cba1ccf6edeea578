"""The reports' wording, in English and Japanese."""

import string
import tomllib
from collections.abc import Iterable, Iterator
from functools import cache
from importlib.resources import files
from typing import Any

from panelwise.errors import InputError
from panelwise.report.messages import in_japanese

LANGUAGES = ("en", "ja")
_NAMED, _LONGEST = 3, 80


class Words(string.Formatter):
    """Phrases by key, from words/*.toml.

    In a phrase, `{count:work|works}` gives "1 work" or "1,200 works", and `{x:n}` five significant figures.
    """

    def __init__(self, language: str = "en") -> None:
        if language not in LANGUAGES:
            raise InputError(f"There is no language {language!r}. Choose from: {', '.join(LANGUAGES)}.")
        self.language, self._phrases = language, phrases(language)

    def __call__(self, key: str, /, **values: Any) -> str:
        return self.vformat(self._phrases[key], (), values) if values else self._phrases[key]

    def get(self, key: str, otherwise: str = "") -> str:
        return self._phrases.get(key, otherwise)

    def message(self, text: str) -> str:
        """One of the command's own sentences, such as a warning."""
        return in_japanese(text) if self.language == "ja" else text

    def format_field(self, value: Any, format_spec: str) -> str:
        if value is None:
            return "–"
        if "|" in format_spec:
            return f"{value:,} {format_spec.split('|')[value != 1]}"
        if format_spec == "n":
            return f"{float(f'{value:.5g}'):,.15g}"
        return format(value, format_spec)

    def some(self, names: Iterable[str]) -> str:
        """The first few names, and how many more there are."""
        names = list(names)
        # "And 1 more" takes as much room as the name.
        shown = _NAMED if len(names) > _NAMED + 1 else len(names)
        first = self("comma").join(map(excerpt, names[:shown]))
        return self("and_more", names=first, more=len(names) - shown) if len(names) > shown else first


def excerpt(name: str) -> str:
    """A name that is short enough for a sentence."""
    return name if len(name) <= _LONGEST else f"{name[: _LONGEST - 1]}…"


@cache
def phrases(language: str) -> dict[str, str]:
    """Every phrase of one language, under its dotted key."""

    def flattened(table: dict[str, Any], path: tuple[str, ...]) -> Iterator[tuple[str, str]]:
        for name, entry in table.items():
            if isinstance(entry, dict):
                yield from flattened(entry, (*path, name))
            elif name == language:
                yield ".".join(path), entry

    sources = [
        path for path in (files("panelwise.report") / "words").iterdir() if path.name.endswith(".toml")
    ]
    return {
        key: text
        for source in sources
        for key, text in flattened(tomllib.loads(source.read_text("utf-8")), ())
    }
