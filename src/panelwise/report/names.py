"""Users' ids as file names."""

import hashlib
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence

_LETTERS = 40
# Windows' devices, and the page that a web server would show for the whole folder.
_RESERVED = re.compile(r"con|prn|aux|nul|(com|lpt)\d|index", re.I)


def safe_names(names: Sequence[str]) -> dict[str, str]:
    """A file or folder name for each id: safe on every system, and distinct even where case is ignored."""
    plain = {
        name: re.sub(r"\W+", "-", unicodedata.normalize("NFKC", name))[:_LETTERS].strip("-") for name in names
    }
    uses = Counter(folder.upper().casefold() for folder in plain.values())
    return {
        name: folder
        if folder and uses[folder.upper().casefold()] == 1 and not _RESERVED.fullmatch(folder)
        # No plain name has two hyphens together.
        else f"{folder or 'unnamed'}--{hashlib.sha256(name.encode()).hexdigest()[:12]}"
        for name, folder in plain.items()
    }
