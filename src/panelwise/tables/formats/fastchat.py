"""FastChat's judgments (MT-Bench): a score for each answer, or two games for each pair of answers."""

from collections.abc import Iterator
from typing import Any

from panelwise.messages import Message
from panelwise.tables.formats import records
from panelwise.tables.formats.judges import note_failed_works
from panelwise.tables.grid import Grid
from panelwise.tables.ledger import Ledger

_Record = dict[str, Any]
_SINGLE, _PAIR = frozenset(["model", "score"]), frozenset(["model_1", "model_2", "g1_winner", "g2_winner"])
_READ = (*_SINGLE, *_PAIR, "question_id", "turn", "judge", "judgment", "tstamp")


def recognises(found: records.RecordsByRow) -> bool:
    first = next(iter(found.values()), {})
    return (
        "question_id" in first
        and isinstance(first.get("judge"), list)
        and any(fields <= first.keys() for fields in (_SINGLE, _PAIR))
    )


def read(found: records.RecordsByRow, ledger: Ledger, *, keep_ids: bool) -> Grid:
    """Ratings or pairs, where each turn of a question is a task. `keep_ids` leaves the two apart."""
    if len({record.keys() >= _PAIR for record in found.values()}) > 1:
        raise ledger.error(
            Message("fastchat.mixed", "it has both single and pairwise judgments. Give one kind at a time.")
        )
    has_turns = len({str(record.get("turn", "1")) for record in found.values()}) > 1
    templates: dict[tuple[str, ...], set[str]] = {}
    for record in found.values():
        name, template = _judge(record)
        templates.setdefault((name, str(record.get("question_id")), str(record.get("turn"))), set()).add(
            template
        )
    # The template follows from the question and the turn, unless several were tried.
    varied = {name for (name, *_), used in templates.items() if len(used) > 1}
    rows = []
    for row, record in found.items():
        name, template = _judge(record)
        question, turn = record.get("question_id"), record.get("turn", "1")
        task = (
            {"question_id": question, "turn": turn}
            if keep_ids
            else {"task": f"{question} turn {turn}" if has_turns else question}
        )
        judge = f"{name} {template.removesuffix('-multi-turn')}" if name in varied else name
        extra = {
            key: value
            for key, value in record.items()
            if key not in _READ and not key.endswith(("prompt", "judgment", "score"))
        }
        rows += [(row, fields | task | extra) for fields in _verdicts(record, judge)]
    grid = records.to_rows(rows, ledger)
    verdict = grid.headers.index("winner" if "winner" in grid.headers else "score")
    failed = grid[verdict].where(lambda text: text in ("-1", "-1.0", "error"))
    reason = Message("fastchat.failed", "the judge's reply had no verdict")
    ledger.drop(failed, grid.rows, grid.headers[verdict], grid[verdict], reason, warn=True)
    if {"model", "task"} <= set(grid.headers):
        note_failed_works(grid[grid.headers.index("model")], grid[grid.headers.index("task")], failed, ledger)
    ledger.rows_read += int(failed.sum())
    ledger.notes.append(Message("fastchat.read", "Read as FastChat judgments."))
    return grid.take(~failed)


def _judge(record: _Record) -> tuple[str, str]:
    """The judging model, and its prompt's template."""
    judge = record.get("judge") or ""
    parts: list[object] = judge if isinstance(judge, list) else [judge]
    name, template, *_ = [*parts, ""]
    return str(name), str(template)


def _verdicts(record: _Record, judge: str) -> Iterator[_Record]:
    if not record.keys() >= _PAIR:
        comment = {"comment": record["judgment"]} if "judgment" in record else {}
        yield {"model": record.get("model"), "judge": judge, "score": record.get("score")} | comment
        return
    # The second game swaps the answers. With m1_score, each was scored alone, and there is one verdict.
    games = [("g1_winner", "model_1", "model_2"), ("g2_winner", "model_2", "model_1")]
    for game, left, right in games[:1] if "m1_score" in record else games:
        winner = {left: "left", right: "right"}.get(str(record[game]), record[game])
        if "-1" in (record.get("m1_score"), record.get("m2_score")):
            winner = "error"
        yield {"rater": judge, "left": record[left], "right": record[right], "winner": winner}
