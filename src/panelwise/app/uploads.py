"""The files that the page was given, kept in a private folder."""

import re
import secrets
import shutil
import unicodedata
from collections.abc import AsyncIterable
from pathlib import Path

from panelwise.errors import InputError

FILE_BYTES = 500_000_000
TOTAL_BYTES = 2_000_000_000
FILES = 5_000

# Room for four bytes a letter within the 255 that file systems allow.
_NAME_LETTERS = 60
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com\w|lpt\w) *(\.|$)", re.IGNORECASE)


class TooLarge(InputError):
    """A request past one of the page's limits."""


class Uploads:
    """Files by random id. Nothing lists the ids, so only the page that sent a file can use it."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._paths: dict[str, Path] = {}
        self._sizes: dict[str, int] = {}

    async def add(self, name: str, chunks: AsyncIterable[bytes], declared: int = 0) -> str:
        """Store a file as it arrives, and return its id. One that fails leaves nothing behind."""
        key = secrets.token_hex(16)
        path = self._paths[key] = self._folder / key / label(name)
        self._sizes[key] = 0
        try:
            self._refuse_past_limits(name, declared)
            path.parent.mkdir()
            with path.open("xb") as file:
                async for chunk in chunks:
                    self._sizes[key] += len(chunk)
                    self._refuse_past_limits(name, self._sizes[key])
                    file.write(chunk)
        except BaseException as error:
            self.remove(key)
            if isinstance(error, OSError):
                raise InputError(f"Cannot store {name}: {error.strerror}. Free some space.") from None
            raise
        return key

    def path(self, key: object) -> Path:
        if not isinstance(key, str) or key not in self._paths:
            raise InputError("That file is no longer here. Choose it again.")
        return self._paths[key]

    def remove(self, key: str) -> None:
        if path := self._paths.pop(key, None):
            del self._sizes[key]
            shutil.rmtree(path.parent, ignore_errors=True)

    def _refuse_past_limits(self, name: str, size: int) -> None:
        if size > FILE_BYTES:
            raise TooLarge(
                f"{name} is larger than the page's limit of {FILE_BYTES // 10**6:,} MB. Keep only the "
                "columns needed, or use the panelwise command."
            )
        if sum(self._sizes.values()) > TOTAL_BYTES or len(self._sizes) > FILES:
            raise TooLarge(
                f"With {name}, the page would hold more than {TOTAL_BYTES // 10**9} GB or {FILES:,} files. "
                "Stop panelwise and start it again."
            )


def label(name: str) -> str:
    """A harmless likeness of a file's name, by which messages, reports and FACETS specifications know it."""
    plain = re.sub(r"[^\w .,()（）・　\[\]&+=#@'-]", "_", unicodedata.normalize("NFC", name))
    if len(plain) > _NAME_LETTERS:
        plain = f"{plain[: _NAME_LETTERS - 21]}_{plain[-20:]}"
    plain = plain.strip(". ") or "table"
    return "_" * bool(_WINDOWS_DEVICE.match(plain)) + plain
