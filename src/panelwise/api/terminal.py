"""Lines that several commands print."""

from collections.abc import Mapping, Sequence
from typing import Any

from panelwise.tables.reading import Reading


def reading_lines(reading: Reading) -> list[str]:
    """How a table was understood, and how much of it was left out."""
    dropped = reading.dropped.height
    return [*reading.notes, *[f"Rows or cells left out: {dropped:,}. dropped.csv says why."] * bool(dropped)]


def aligned(rows: Sequence[Mapping[str, Any]], forms: Mapping[str, str]) -> list[str]:
    """A table as lines, without its empty columns. `forms` gives each one's format, or "" for text."""
    from rich.cells import cell_len, set_cell_size

    columns = []
    for name, form in forms.items():
        cells = ["" if row.get(name) is None else format(row[name], form) for row in rows]
        if any(cells):
            cells = [name.replace("_", " "), *(" ".join(cell.split()) for cell in cells)]
            width = min(max(map(cell_len, cells)), 40)
            cells = [
                cell if cell_len(cell) <= width else set_cell_size(cell, width - 3) + "..." for cell in cells
            ]
            columns.append([cell.rjust(width) if form else set_cell_size(cell, width) for cell in cells])
    return ["  " + "  ".join(line).rstrip() for line in zip(*columns, strict=True)]
