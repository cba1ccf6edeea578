"""Qualtrics exports: up to three header rows, and the system's own columns first."""

import re
from dataclasses import replace

import numpy as np

from panelwise.tables.grid import Grid
from panelwise.tables.ledger import Ledger
from panelwise.tables.text import header_key

_SYSTEM = re.compile(
    r"startdate|enddate|status|ipaddress|progress|durationinseconds|finished|recipient\w+|external(data)?reference|"
    r"locationl\w+|distributionchannel|userlanguage|q(recaptcha|relevantid|ballotbox|totalduration|duplicate)\w*|"
    r"\w+(firstclick|lastclick|pagesubmit|clickcount)"
)
# The response types Survey Preview, Survey Test and Spam, as labels and as codes.
_NOT_REAL = re.compile(r".*(preview|test|spam|プレビュー|テスト|スパム).*|1|2|8|9|12|17", re.I)


def recognises(grid: Grid) -> bool:
    keys = set(map(header_key, grid.headers))
    return "responseid" in keys and bool(keys & {"startdate", "recordeddate"})


def simplify(grid: Grid, ledger: Ledger) -> Grid:
    """The real responses, without addresses, locations and the rest of the system's columns."""
    place = {header_key(header): at for at, header in enumerate(grid.headers)}
    ids = grid[place["responseid"]]
    top = [ids[row] for row in range(min(2, len(grid)))]
    heads = [
        row
        for row, text in enumerate(top)
        if "ImportId" in text or (row == 0 and not text.startswith("R_") and not text.isdigit())
    ]
    wording = {}
    if heads and "ImportId" not in top[0]:
        wording = {
            header: _bracketed(grid[at][0]) or header
            for at, header in enumerate(grid.headers)
            if at not in (place["responseid"], place.get("recordeddate"))
        }
    grid = grid.take(np.arange(len(grid)) >= len(heads))
    coded = False
    if "status" in place:
        status = grid[place["status"]]
        coded = status.share(str.isdigit) == 1
        unreal = status.where(_NOT_REAL.fullmatch)
        ledger.rows_read += int(unreal.sum())
        ledger.drop(
            unreal, grid.rows, "ResponseId", grid[place["responseid"]], "a preview, test or spam response"
        )
        grid = grid.take(~unreal)
    kept = [
        at
        for at, header in enumerate(grid.headers)
        if not _SYSTEM.fullmatch(header_key(header)) and not header.endswith("_TEXT") and "_DO" not in header
    ]
    grid = grid.select(kept)
    # Qualtrics writes -99 for a question that was seen and not answered.
    grid.cells = [grid[at].map(lambda text: "" if text == "-99" else text) for at in range(len(kept))]
    ledger.notes.append("Read as a Qualtrics export.")
    return replace(grid, origin="form", wording=wording, coded=coded)


def _bracketed(wording: str) -> str:
    """ "Question - row" as "Question [row]", the way other forms write it. The row may hold a dash too."""
    match = re.fullmatch(r"(.*[?？.:。]) - (.+)", wording) or re.fullmatch(r"(.*?) - (.+)", wording)
    return (
        f"{match[1]} [{match[2]}]"
        if match and match[2] != "Selected Choice"
        else match[1]
        if match
        else wording
    )
