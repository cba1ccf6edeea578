"""The sizes past which a source is refused. docs/formats.md states them."""

FILE_BYTES = 2_000_000_000
UNPACKED_BYTES = 1_000_000_000
CELLS = 200_000_000
COLUMNS = 20_000
NESTING = 20
OPTIONS = 1_000
"""Possible answers to one question."""
EXPANDED = 5_000_000
"""Elements or observations that a FACETS specification's ranges and repeats may stand for."""
GROUPS = 5_000
"""Groups that --by may split a table into."""
