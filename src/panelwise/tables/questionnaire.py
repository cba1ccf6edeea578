"""Surveys with a row for each respondent, where each question is followed by its prediction."""

import re
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import chain

import numpy as np

from panelwise.tables.column import Column, Floats
from panelwise.tables.formats import forms
from panelwise.tables.grid import Grid
from panelwise.tables.ledger import Ledger
from panelwise.tables.numbers import holds_numbers
from panelwise.tables.options import ResponseOptions
from panelwise.tables.quantities import read_fractions, read_quantity
from panelwise.tables.roles import COMMENT, TOTAL, Roles, bare_key, describes_the_row
from panelwise.tables.rows import data_rows
from panelwise.tables.text import folded, id_key, listed, quoted, yes_no
from panelwise.tables.votes import NamedShares, Votes

Codes = dict[tuple[str, str], str]
"""The label for each question and code, both as `id_key` gives them."""

_OTHERS = (
    r"\b(others?|people|respondents|participants|classmates|everyone)\b|predict|(ほか|他)の|みんな|予[測想]"
)
# The first that matches a numeric column's header decides what it holds.
_FOLLOW_UPS = {
    "confidence": re.compile(r"confiden|\bconf\b|how (sure|certain)|自信|確信"),
    "predicted_estimate": re.compile(rf"^(?=.*({_OTHERS})).*(\baverage\b|\bmean\b|estimate|平均)"),
    "predicted_share": re.compile(
        rf"\bpred\b|predict|予[測想]|何割|out of 100|\bshare$|^(?=.*({_OTHERS}|\b(say|answer|agree|pick|choose|vote)|答え|選[ぶん]))"
        r".*(%|percent|\bshare\b|proportion|how many|割合|何人|パーセント)"
    ),
}
_AGREE = re.compile(r"agree with you|same (\w+ )?as you|your (own )?answer|あなたと同じ|自分と同じ")
_IN_QUOTES = re.compile(r"[「『\"“‘]([^「『\"“‘]+?)[」』\"”’]")


@dataclass
class _Question:
    place: int
    follow_ups: dict[str, list[int]] = field(default_factory=dict)


def read_questionnaire(
    grid: Grid, roles: Roles, options: ResponseOptions, codes: Codes, ledger: Ledger
) -> Votes:
    """One vote for each respondent and question."""
    roles.find(["respondent", "time"])
    if "respondent" not in roles and (senders := forms.senders(grid, roles)):
        roles["respondent"] = senders[0]
    if "respondent" not in roles and grid.origin != "form" and not bare_key(grid.headers[0]):
        roles["respondent"] = 0
    grid = data_rows(grid, [roles["respondent"]] if "respondent" in roles else [], [], ledger)
    if not len(grid):
        raise ledger.error("there are headers but no rows of data. Export or save it again.")
    if (
        grid.origin != "form"
        and "respondent" in roles
        and len(grid[roles["respondent"]].used()) < 0.7 * len(grid)
    ):
        roles.require(["question"])
    questions, numeric = _questions(grid, roles, options, ledger)
    if not (roles or grid.origin == "form" or "answer" in options or "estimate" in options):
        _refuse_a_long_table(grid, questions, roles)
    ledger.columns.update(roles.headers())
    names = [grid.headers[question.place] for question in questions]
    ledger.notes.append(f"The questions run across the columns: {listed(names)}.")
    roles.note_unused(
        [at for question in questions for at in [question.place, *chain(*question.follow_ups.values())]]
    )

    again = np.tile(np.arange(len(grid)), len(questions))
    columns = {role: grid[place].take(again) for role, place in roles.items()}
    columns.setdefault("respondent", forms.numbered(grid).take(again))
    columns["question"] = Column.repeated(names, len(grid))
    votes = Votes(grid.rows[again], columns, across=True)
    reader = _Reader(grid, votes, options.get("decimal"), ledger)
    answers = []
    for number, question in enumerate(questions):
        if numeric:
            reader.put("estimate", number, question.place)
        else:
            answers.append(_labelled(grid, question, codes, ledger))
        for role, places in question.follow_ups.items():
            if numeric:
                reader.put("predicted_estimate", number, places[0])
            elif role == "predicted_share":
                reader.put_shares(number, places, answers[-1])
            else:
                reader.put(role, number, places[0])
    if answers:
        columns["answer"] = Column.stacked(answers)
    return reader.finish()


@dataclass
class _Reader:
    """Fills in the votes' numbers, one question's block of rows at a time."""

    grid: Grid
    votes: Votes
    decimal: str | None
    ledger: Ledger
    named: list[tuple[int, str, Floats]] = field(default_factory=list)

    def block(self, number: int) -> slice:
        return slice(number * len(self.grid), (number + 1) * len(self.grid))

    def put(self, role: str, number: int, place: int) -> None:
        if role not in self.votes.numbers:
            self.votes.numbers[role] = np.full(len(self.votes), np.nan)
        self.votes.numbers[role][self.block(number)] = read_quantity(
            self.grid, place, role, self.decimal, self.ledger
        )

    def put_shares(self, number: int, places: list[int], answers: Column) -> None:
        asked = [self.grid.asked(place) for place in places]
        options = [_option_in(wording, answers.used(), alone=len(places) == 1) for wording in asked]
        if len(places) == 1 and not options[0]:
            self.put("predicted_share", number, places[0])
            if _AGREE.search(folded(asked[0])):
                self.votes.agree = (
                    np.zeros(len(self.votes), np.bool_) if self.votes.agree is None else self.votes.agree
                )
                self.votes.agree[self.block(number)] = True
            return
        if not all(options) or len(set(options)) < len(options):
            raise self.ledger.error(
                f"it is not clear which question and option each of {listed(asked)} predicts. Put each prediction "
                'after its question, and end its header with the option, like "Share [Yes]".'
            )
        shares = read_fractions(self.grid, places, self.decimal, self.ledger, summed=len(places) > 1)
        self.named += [(number, option, share) for option, share in zip(options, shares, strict=True)]

    def finish(self) -> Votes:
        if self.named:
            numbers, options, shares = zip(*self.named, strict=True)
            rows = len(self.grid)
            vote = (np.array(numbers)[:, None] * rows + np.arange(rows)).ravel()
            self.votes.named = NamedShares(vote, Column.repeated(options, rows), np.concatenate(shares))
            self.ledger.columns["option"] = "(in the headers)"
        return self.votes


def predicts(grid: Grid, place: int) -> str | None:
    """The role of a column that follows up a question, such as predicted_share."""
    wording = folded(grid.asked(place)).replace("_", " ")
    role = next((role for role, pattern in _FOLLOW_UPS.items() if pattern.search(wording)), None)
    return role if role and (grid[place].blank.all() or holds_numbers(grid[place])) else None


def _questions(
    grid: Grid, roles: Roles, options: ResponseOptions, ledger: Ledger
) -> tuple[list[_Question], bool]:
    """The questions with their follow-ups, and whether they ask for numbers."""
    named = {
        role: [
            roles.named(part.strip(), "--" + role)
            for part in ([text] if roles.place_of(text) is not None else text.split(","))
        ]
        for role in ("answer", "estimate", "predicted_share", "confidence", "predicted_estimate")
        if (text := str(options.get(role) or ""))
    }
    role_of = {place: role for role, places in named.items() for place in places}
    questions, follow_ups = [], []
    for place in roles.free():
        role = role_of.get(place) or predicts(grid, place)
        if role in _FOLLOW_UPS:
            follow_ups.append((place, str(role)))
        elif role or _is_question(grid, place):
            questions.append(_Question(place))
    if not questions:
        roles.require(["answer"])
    for place, role in follow_ups:
        _owner(grid, place, questions, ledger).follow_ups.setdefault(role, []).append(place)

    numeric = [
        question
        for question in questions
        if role_of.get(question.place) == "estimate"
        or (question.place not in role_of and _asks_for_a_number(grid, question))
    ]
    chosen = [question for question in questions if question not in numeric]
    # One analysis takes one kind. Predictions show which questions the survey was about.
    as_numbers = (
        "estimate" in named
        or not chosen
        or (
            "answer" not in named
            and any(q.follow_ups for q in numeric)
            and not any(q.follow_ups for q in chosen)
        )
    )
    kept = numeric if as_numbers else chosen
    if "answer" in named or "estimate" in named:
        kept = [question for question in kept if question.place in role_of]
    elif numeric and chosen:
        left = [grid.headers[question.place] for question in (chosen if as_numbers else numeric)]
        ledger.warnings.append(
            f"Questions with options and with numbers are analysed apart. For {listed(left)}, run again and list "
            f"them with {'--answer' if as_numbers else '--estimate'}."
        )
    for question in kept:
        question.follow_ups.pop("confidence" if as_numbers else "predicted_estimate", None)
    if len({id_key(grid.headers[question.place]) for question in kept}) < len(kept):
        raise ledger.error("two questions have the same header. Rename one.")
    return kept, as_numbers


def _refuse_a_long_table(grid: Grid, questions: list[_Question], roles: Roles) -> None:
    """With no known header, only predictions or answers in common show that the columns are questions."""
    answers = [set(grid[question.place].used()) for question in questions]
    alike = (
        len(questions) == len(grid.headers) and max(map(len, answers)) <= 10 and set.intersection(*answers)
    )
    if not alike and not any(question.follow_ups for question in questions):
        roles.require(["question"], hint=", or list the columns that are questions with --answer")


def _is_question(grid: Grid, place: int) -> bool:
    header = grid.asked(place)
    if (
        not header
        or describes_the_row(header)
        or forms.is_automatic(grid, place)
        or TOTAL.fullmatch(bare_key(header))
    ):
        return False
    column = grid[place]
    if len(column.used()) <= 3 and column.share(lambda text: yes_no(text) is not None) > 0.5:
        return True
    is_free_text = len(column.used()) > max(5, 0.7 * (~column.blank).sum()) and not holds_numbers(column)
    return not COMMENT.search(folded(f"{grid.headers[place]} {header}")) and not (
        is_free_text and column.share(lambda text: ">" in text) < 0.5
    )


def _asks_for_a_number(grid: Grid, question: _Question) -> bool:
    column = grid[question.place]
    if (
        not holds_numbers(column)
        or column.share(lambda text: re.fullmatch(r"\D{0,1}[\d.,]+\D{0,6}", text)) < 0.5
    ):
        return False
    if "predicted_estimate" in question.follow_ups:
        return True
    return (
        not grid.coded and column.share(lambda text: re.fullmatch(r"\d|10|\d\D+|[01]\.0", folded(text))) < 0.5
    )


def _owner(grid: Grid, place: int, questions: list[_Question], ledger: Ledger) -> _Question:
    """The question that a follow-up's header names, or else the one before it."""
    words = _spaced(grid.asked(place))
    named = [question for question in questions if _spaced(grid.asked(question.place)) in words]
    before = [question for question in questions if question.place < place]
    if named:
        return max(named, key=lambda question: len(grid.asked(question.place)))
    if not before and len(questions) > 1:
        raise ledger.error(
            "it is not clear which question this column goes with. Put it after its question.",
            column=grid.headers[place],
        )
    return (before or questions)[-1]


@lru_cache(maxsize=4096)
def _spaced(wording: str) -> str:
    """The words with one space around each, so that "q1" is not found in "q10"."""
    return " " + re.sub(r"[_\W]+", " ", folded(wording)).strip() + " "


def _option_in(wording: str, answers: list[str], *, alone: bool) -> str:
    """The option that a prediction's header names, or "" if none."""
    if _AGREE.search(folded(wording)):
        return ""
    known = {id_key(answer): answer for answer in answers}
    bracketed = re.fullmatch(r".*?\[(.+)\]", wording)
    for text in [*([bracketed[1]] if bracketed else []), *_IN_QUOTES.findall(wording)[::-1]]:
        if id_key(text) in known or yes_no(text) is not None:
            return known.get(id_key(text), str(text))
    if bracketed and not alone:
        return bracketed[1]
    spoken = re.search(r"\b(?:say|answer|vote|pick|choose)\w* (yes|no|true|false)\b", wording, re.I)
    if spoken:
        return known.get(id_key(spoken[1]), spoken[1])
    endings = [
        answer
        for answer in answers
        if not answer.isdigit() and re.search(rf"[\W_]{re.escape(folded(answer))}\W*$", folded(wording))
    ]
    return max(endings, key=len, default="" if alone or "_" not in wording else wording.rpartition("_")[2])


def _labelled(grid: Grid, question: _Question, codes: Codes, ledger: Ledger) -> Column:
    """The question's answers, with labels in place of codes."""
    header, answers = grid.headers[question.place], grid[question.place]
    answers = answers.map(lambda text: codes.get((id_key(header), id_key(text)), text))
    has_codes = any(name == id_key(header) for name, _ in codes)
    if (
        grid.coded
        and not has_codes
        and "predicted_share" in question.follow_ups
        and answers.share(str.isdigit) == 1
    ):
        raise ledger.error(
            f"the answers are numbers such as {quoted(answers.used()[0])}, and nothing says which option each "
            "stands for. Export with labels instead, or give --codes FILE with the columns question, code and label.",
            column=header,
        )
    return answers
