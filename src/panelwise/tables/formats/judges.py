"""Logs of model judges: a record for each call, some of which failed."""

import re

import numpy as np

from panelwise.arrays import Mask
from panelwise.messages import Message
from panelwise.tables.column import Column
from panelwise.tables.grid import Grid
from panelwise.tables.ledger import Ledger
from panelwise.tables.roles.headers import Roles
from panelwise.tables.roles.rows import is_set
from panelwise.tables.text import header_key, yes_no

_FAILED = re.compile(r"(is|has|parse|parsing|api|judge)?(error|failed|failure)(message)?")
_WORKED = re.compile(r"(is|parse)?(ok|valid|success|parsed)")


def recognises(grid: Grid, roles: Roles) -> bool:
    """Whether a model is judged or judges."""
    keys = [header_key(grid.headers[roles[role]]) for role in ("person", "rater") if role in roles]
    return any("model" in key for key in keys) or (
        grid.origin == "records" and "judge" in keys and "person" not in keys
    )


def are_voting(grid: Grid, roles: Roles) -> bool:
    """Whether the respondents are judges or models. Among people, "error" may mean a wrong answer."""
    key = header_key(grid.headers[roles["respondent"]]) if "respondent" in roles else ""
    return "judge" in key or "model" in key


def leave_out_failures(roles: Roles) -> None:
    """Leave out the calls that are flagged as failed, whatever score stands in for theirs."""
    grid, failed = roles.grid, np.zeros(len(roles.grid), np.bool_)
    for place in roles.free():
        if _FAILED.fullmatch(key := header_key(grid.headers[place])):
            flagged = grid[place].where(is_set)
        elif _WORKED.fullmatch(key):
            flagged = grid[place].where(lambda text: yes_no(text) is False)
        else:
            continue
        reason = Message("judges.failed", "flagged as a failed call")
        roles.ledger.drop(flagged & ~failed, grid.rows, grid.headers[place], grid[place], reason, warn=True)
        roles.set_aside([place], "status")
        failed |= flagged
    if failed.any() and "person" in roles and "task" in roles:
        note_failed_works(grid[roles["person"]], grid[roles["task"]], failed, roles.ledger)
    roles.grid = grid.take(~failed)


def note_failed_works(person: Column, task: Column, failed: Mask, ledger: Ledger) -> None:
    ledger.failed_works.update((person[row], task[row]) for row in np.flatnonzero(failed & ~person.blank))
