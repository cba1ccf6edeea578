"""Columns that tell one person's works apart, under a header that does not plainly say "task"."""

import re

import numpy as np

from panelwise.tables.column import Column, distinct, joint_key
from panelwise.tables.grid import Grid
from panelwise.tables.ledger import Ledger
from panelwise.tables.numbers import holds_numbers
from panelwise.tables.roles import COMMENT, Roles, bare_key, ranks, role_ranks
from panelwise.tables.text import folded, quoted

# Each may as well be a class section, a work's title or a criterion, so the rows decide.
_KINDS_OF_WORK = (
    "lab practical experiment project report essay presentation quiz exam test assessment activity workshop "
    "unit module milestone draft hw 実験 レポート 演習 単元 回"
)
_SAMPLED = 2_000
_FEWEST_GROUPS, _MOST_LABELS = 8, 50
# The variance of group sizes over their mean. Chance gives 0.35 or more, and one review in six missing 0.17.
_EVEN = 0.25


def task_candidates(grid: Grid, roles: Roles) -> list[int]:
    """The free columns that are headed by a kind of work, where no column is the task."""
    words = ranks(_KINDS_OF_WORK).keys() | role_ranks("task", weak=True).keys()
    return [] if "task" in roles else [at for at in roles.free() if bare_key(grid.headers[at]) in words]


def find_task(grid: Grid, roles: Roles, candidates: list[int], ledger: Ledger) -> None:
    """Make a task of the first candidate under which people have several works."""
    rows = _Rows(grid, roles)
    for place in candidates:
        if rows.are_split_by(place) or (rows.vary_in(place) and not holds_numbers(grid[place])):
            roles["task"] = place
            ledger.notes.append(f"{quoted(grid.headers[place])} is taken for the task.")
            return


def warn_of_merged_works(grid: Grid, roles: Roles, ledger: Ledger) -> None:
    """Name each column with no role that divides the ratings as tasks do."""
    rows = _Rows(grid, roles)
    for place in roles.free():
        if (
            (header := grid.headers[place])
            and not COMMENT.search(folded(header))
            and rows.are_split_by(place)
        ):
            ledger.warnings.append(
                f"{quoted(header)} seems to tell a person's works apart, but they are graded as one. If it "
                "does, name it with --task, or with --by to grade each on its own."
            )


class _Rows:
    """The rows of enough people to show how the table is laid out."""

    def __init__(self, grid: Grid, roles: Roles) -> None:
        # Where the persons run across the columns, each row is a rater's.
        who = roles.get("person", roles.get("rater", 0))
        self._grid = grid = grid.take(grid[who].codes < _SAMPLED)
        self._ids = {
            role: grid[roles[role]] for role in ("task", "criterion", "rater", "run") if role in roles
        }
        self._work = [grid[who], *(grid[roles[role]] for role in ("task",) if role in roles)]

    def vary_in(self, place: int) -> bool:
        """Whether many works have several of the column's values."""
        column = self._grid[place]
        return column.blank.mean() < 0.1 and _count(*self._work, column) >= 1.25 * _count(*self._work)

    def are_split_by(self, place: int) -> bool:
        """Whether the values look planned, unlike those of a further score or a remark."""
        column, ids = self._grid[place], self._ids
        if not self.vary_in(place) or any(_count(other, column) == _count(other) for other in ids.values()):
            return False
        labels, works = column.used(), _count(*self._work)
        rating = [*self._work, *ids.values()]
        repeats = len(column) / _count(*rating)
        if repeats > 1.25 and len(labels) <= 1.5 * repeats and _count(*rating, column) > 0.95 * len(column):
            return True
        is_numbered = len({re.sub(r"\d+", "", label) for label in labels}) == 1 and not holds_numbers(column)
        if is_numbered and len(labels) <= min(_MOST_LABELS, works):
            return True
        if "rater" not in ids:
            return False
        # Each work has about the same number of raters, or each rater about the same number of works.
        reviews = np.unique(joint_key(*self._work, ids["rater"], column), return_index=True)[1]
        for side in self._work, [ids["rater"]]:
            sizes = np.unique(joint_key(*side, column)[reviews], return_counts=True)[1]
            is_grouped = sizes.mean() >= 2.5 or (sizes.var() < 0.1 and len(labels) <= len(sizes) / 4)
            is_grouped &= sizes.mean() > 1.5 or len(sizes) >= 0.9 * _count(*side) * len(labels)
            if len(sizes) >= _FEWEST_GROUPS and is_grouped and sizes.var() < _EVEN * sizes.mean():
                return True
        return False


def _count(*columns: Column) -> int:
    return len(distinct(joint_key(*columns)))
