"""A reviewer's copy of a handed-in file, without the names in its properties."""

import subprocess
import sys
import threading
from pathlib import Path

from panelwise.projects import properties
from panelwise.projects.uploads import write_private

_COPY = ".for-reviewers"
_MOST_SECONDS = 30
_AT_ONCE = threading.Semaphore(2)


def reviewers_copy(path: Path) -> Path:
    """The copy, made beside the file on first use. A file that cannot be cleaned is its own."""
    if path.suffix.lower() not in properties.CLEANERS:
        return path
    copy = path.with_name(_COPY)
    if not copy.exists():
        with _AT_ONCE:
            if not copy.exists():
                write_private(copy, _cleaned(path))
    return copy if copy.stat().st_size else path


def _cleaned(path: Path) -> bytes:
    """Empty if the file is damaged, locked or too large. A reviewer may still be able to open it."""
    command = [sys.executable, "-P", properties.__file__, str(path)]
    try:
        return subprocess.run(
            command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, timeout=_MOST_SECONDS, check=True
        ).stdout
    except subprocess.SubprocessError:
        return b""
