"""What a teacher can say about a class. Imports nothing heavy: `--help` needs it."""

from typing import TypedDict


class ClassOptions(TypedDict, total=False):
    """Options for a class."""
