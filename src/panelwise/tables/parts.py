"""A table, or some of its rows, that is already in memory and can be read as if it were its own file."""

from copy import deepcopy
from dataclasses import dataclass, replace

from panelwise.tables.grid import Grid
from panelwise.tables.ledger import Ledger


@dataclass(frozen=True)
class Part:
    """Rows that keep their file's name and their numbers in it. Reading one opens no file."""

    grid: Grid
    ledger: Ledger

    def opened(self) -> tuple[Grid, Ledger]:
        """Copies, since reading changes both."""
        grid = replace(self.grid, headers=list(self.grid.headers), cells=list(self.grid.cells))
        return grid, deepcopy(self.ledger)
