"""Find the responses in a grid: a row for each, for each option, or for each question."""

import re
from collections import Counter

import numpy as np

from panelwise.arrays import Floats, Mask
from panelwise.messages import Message
from panelwise.options.reading import ResponseOptions
from panelwise.tables.column import Column, combinations_of, count_distinct
from panelwise.tables.doubts.rows import ask_about_repeats, ask_about_rows, require_rows
from panelwise.tables.formats import forms, judges
from panelwise.tables.grid import Grid
from panelwise.tables.ledger import Ledger, way
from panelwise.tables.roles.headers import COMMENT, TOTAL, Roles, bare_key, describes_the_row, role_ranks
from panelwise.tables.roles.kinds import refuse_other_tables
from panelwise.tables.roles.questionnaire import Codes, read_questionnaire
from panelwise.tables.roles.questions import ask_if_estimates
from panelwise.tables.roles.rows import data_rows
from panelwise.tables.roles.wording import worded
from panelwise.tables.text import folded, id_key, id_keys, is_missing
from panelwise.tables.values.ids import one_spelling
from panelwise.tables.values.numbers import looks_numeric
from panelwise.tables.values.quantities import read_fractions, read_quantity
from panelwise.tables.votes import FORECAST, NUMBERS, NamedShares, Votes

_VALUES = ("answer", "probability", "estimate")
_TEXTS = ("question", "respondent", "answer", "time", "options", "predicted_answer", "format", "forecast")
_NO_RESPONDENT = re.compile(
    r"(expected|majority|consensus|reference|correct|final|adjudicated)(answer|label|vote)?"
)
_SAYS_VOTES = re.compile("labels|votes|annotations|answers")
_LIST = re.compile(r"\[.+,.+\]|\([^()]+,[^()]+\)")
_FOR_OPTION = re.compile(r"(?:predicted|予測|予想)(?:[\s_-]*share)?(?:[\s_:-]+|(?=\[))\[?(.+?)\]?", re.I)


def find_votes(grid: Grid, options: ResponseOptions, codes: Codes, ledger: Ledger) -> Votes:
    """One vote for each response."""
    refuse_other_tables(grid, options, ledger, ("question", "respondent", "answer"))
    roles = Roles(grid, ledger)
    roles.take_named(["question", "respondent"], vars(options))
    roles.find(["question"])
    listed = roles.all_named([*options.answer, *options.estimate], "answer")
    has_several = (
        max(len(roles.all_named(names, "answer")) for names in (options.answer, options.estimate)) > 1
    )
    if "question" not in roles and (_is_form(grid, named=bool(listed)) or worded(grid) or has_several):
        return read_questionnaire(roles, options, codes)
    if not has_several:
        roles.take_named(["answer", "option", *NUMBERS], vars(options))
    roles.find([*_TEXTS, "option", *NUMBERS])
    # predicted_S beside predicted_M is an option's share, though it reads like "predicteds".
    if not options.predicted_share and "answer" in roles and "predicted_share" in roles:
        named = _FOR_OPTION.fullmatch(grid.headers[roles["predicted_share"]])
        if named and id_key(named[1]) in id_keys(grid[roles["answer"]].used()):
            del roles["predicted_share"]
    if "forecast" in roles and not set(id_keys(grid[roles["forecast"]].used())) <= FORECAST.keys():
        del roles["forecast"]
    if "option" in roles and "answer" not in roles and "predicted_share" not in roles:
        roles["answer"] = roles.pop("option")
    roles.find(["answer"], weak=True)
    is_long = any(role in roles for role in _VALUES) and not has_several
    if is_long or "respondent" not in roles:
        roles.find(["question"], weak=True)
    if is_long or "question" not in roles:
        roles.find(["respondent"], weak=True)
    if not is_long and (lists := [name for name in sorted(grid.lists) if _SAYS_VOTES.search(folded(name))]):
        problem = Message(
            "survey.bare_lists",
            "it lists the answers without saying who gave each. Write a record for each answer, or list "
            "records that have a respondent and an answer.",
        )
        raise ledger.error(problem, column=lists[0])
    if not is_long and "question" not in roles:
        for role in set(roles) - {"respondent", "time"}:
            del roles[role]
        return read_questionnaire(roles, options, codes)

    people, questions = ([roles[role]] if role in roles else [] for role in ("respondent", "question"))
    roles.grid = data_rows(grid, people, questions, ledger)
    if judges.are_voting(roles.grid, roles):
        judges.leave_out_failures(roles)
    require_rows(roles.grid, ledger)
    if not is_long:
        roles = _respondents_across(roles, listed, "estimate" if options.estimate else "answer")
    if "question" in roles:
        roles.require(["respondent"])
    return _long(roles, options)


def _is_form(grid: Grid, *, named: bool) -> bool:
    """Whether this is a form, and not a long table that has a timestamp."""
    keys = set(map(bare_key, grid.headers))
    has_values = named or any(keys & role_ranks(role).keys() for role in _VALUES)
    if forms.recognises(grid) and not (has_values and keys & role_ranks("question", weak=True).keys()):
        grid.origin = "form"
    return grid.origin == "form"


def _respondents_across(roles: Roles, named: list[int], role: str) -> Roles:
    """The roles of a long grid, made from one with a column for each respondent."""
    grid, ledger = roles.grid, roles.ledger
    places = named or [
        place
        for place in roles.free()
        if (header := grid.headers[place])
        and not (
            COMMENT.search(folded(header)) or TOTAL.fullmatch(bare_key(header)) or describes_the_row(header)
        )
        and bare_key(header) not in role_ranks("truth")
        and not _NO_RESPONDENT.fullmatch(bare_key(header))
    ]
    question = grid[roles["question"]]
    if "respondent" in roles or len(places) < 2 or len(question.used()) < 0.7 * (~question.blank).sum():
        roles.require(["respondent", "answer"])
    places = places if named else _sharing_answers(roles, places)
    names = [grid.headers[place] for place in places]
    ledger.notes.append(
        Message("survey.respondents", "The columns are respondents: {names:list}.", names=names)
    )
    roles.set_aside(places, role)
    roles.record()
    again = np.tile(np.arange(len(grid)), len(places))
    cells = [
        question.take(again),
        Column.repeated(names, len(grid)),
        Column.stacked([grid[place] for place in places]),
    ]
    headers = [grid.headers[roles["question"]], "(headers)", "(cells)"]
    long = Grid(headers, list(cells), grid.rows[again], decimal=grid.decimal, origins=[(), (), ()])
    roles = Roles(long.take(~cells[2].blank), ledger)
    roles.update({"question": 0, "respondent": 1, role: 2})
    return roles


def _sharing_answers(roles: Roles, places: list[int]) -> list[int]:
    """The columns that have answers in common with others. The rest are asked about, if they are few."""
    grid = roles.grid
    said = {place: set(id_keys(grid[place].used())) for place in places}
    uses = Counter(answer for answers in said.values() for answer in answers)
    odd = [
        place
        for place, answers in said.items()
        if len(answers) > 1 and 5 * sum(uses[one] > 1 for one in answers) < len(answers)
    ]
    # Where the others give all sorts of answers, as estimates are, none stands out.
    rest = set().union(*(answers for place, answers in said.items() if place not in odd))
    if 2 * len(odd) >= len(places) or len(rest) > max(len(grid), 3):
        return places
    kept = [place for place in places if place not in odd]
    for place in odd:
        roles.ledger.doubt(
            Message(
                "doubt.respondent",
                "its values are unlike the answers that the others gave. Is it a respondent's?",
            ),
            roles.ignoring(place),
            way(
                Message("way.respondent", "It is a respondent's"),
                answer=tuple(map(roles.reference, [*kept, place])),
            ),
            column=grid.headers[place],
        )
    return kept


def _long(roles: Roles, options: ResponseOptions) -> Votes:
    grid, ledger = roles.grid, roles.ledger
    if (
        "answer" in roles
        and "predicted_share" in roles
        and grid[roles["predicted_share"]].share(_LIST.fullmatch) > 0.5
    ):
        roles.setdefault("predicted_answer", roles.pop("predicted_share"))
    if "answer" in roles and not options.answer and "estimate" not in roles and _are_estimates(grid, roles):
        roles["estimate"] = roles.pop("answer")
        if "predicted_share" in roles and "predicted_estimate" not in roles:
            roles["predicted_estimate"] = roles.pop("predicted_share")
        ledger.notes.append(
            Message(
                "survey.estimates",
                "The answers are read as numeric estimates; if they are options, name their column with "
                "{--answer}.",
            )
        )
    columns = {role: grid[roles[role]] for role in _TEXTS if role in roles}
    if "question" not in roles:
        respondent = columns.setdefault("respondent", forms.numbered(grid))
        if len(respondent.used()) < 0.8 * len(grid) and "option" not in roles:
            roles.require(["question"])
        header = next(grid.headers[roles[role]] for role in _VALUES if role in roles)
        columns["question"] = Column.constant(header, len(grid))
        ledger.notes.append(
            Message("survey.one_question", "There is no question column, so all rows answer one question.")
        )
    by_rows = "option" in roles and "predicted_share" in roles
    numbers = {role: np.full(len(grid), np.nan) for role in NUMBERS if role in roles}
    for role, values in numbers.items():
        asked, place = _rows_asked(columns["question"], grid[roles[role]]), roles[role]
        if by_rows and role == "predicted_share":
            named_rows = ~grid[roles["option"]].blank[asked]
            [values[asked]] = read_fractions(
                grid.take(asked), [place], options.decimal, ledger, summed=named_rows
            )
        else:
            values[asked] = read_quantity(grid.take(asked), place, role, options, ledger)
    votes = Votes(grid.rows, _with_plain_lists(columns, roles), numbers)
    by_columns = {
        place: match[1] for place in roles.free() if (match := _FOR_OPTION.fullmatch(grid.headers[place]))
    }
    if by_rows:
        shares = votes.numbers.pop("predicted_share")
        votes = _gather_option_rows(votes, grid[roles["option"]], shares, ledger)
    elif by_columns and "answer" in roles:
        shares = read_fractions(
            grid, list(by_columns), options.decimal, ledger, summed=len(by_columns) > 1
        ).ravel()
        vote = np.tile(np.arange(len(grid)), len(by_columns))
        named = NamedShares(vote, Column.repeated(list(by_columns.values()), len(grid)), shares)
        votes.named = named.take(~np.isnan(shares))
        roles.set_aside(by_columns, "predicted_share")
        ledger.columns["option"] = ", ".join(grid.headers[place] for place in by_columns)
    ask_about_rows(roles, options, ["respondent"], "answer")
    ask_about_repeats(roles)
    roles.record()
    return votes


def _with_plain_lists(columns: dict[str, Column], roles: Roles) -> dict[str, Column]:
    """Options written [a, b] become a|b. Such answers become a>b, if each orders all the items."""

    def rewritten(column: Column, separator: str) -> Column:
        def items(text: str) -> list[str]:
            return [item.strip(" '\"") for item in text[1:-1].split(",")] if _LIST.fullmatch(text) else [text]

        return column.map(lambda text: separator.join(items(text)))

    if "options" in columns:
        columns["options"] = rewritten(columns["options"], "|")
    if "answer" in roles and bare_key(roles.grid.headers[roles["answer"]]) in ("ranking", "rankings"):
        columns["answer"] = columns["answer"].map(
            lambda text: (
                text if ">" in text or _LIST.fullmatch(text) else re.sub(" ?[,;] ?", ">", text.strip(";"))
            )
        )
    if "answer" not in columns or columns["answer"].share(_LIST.fullmatch) < 0.5:
        return columns
    answer = rewritten(columns["answer"], ">")
    given = ~answer.blank
    asked = [columns[role].take(given) for role in ("question", "options") if role in columns]
    members = answer.map(lambda text: ">".join(sorted(text.split(">")))).take(given)
    if "predicted_answer" not in columns and count_distinct(*asked, members) > 1.5 * count_distinct(*asked):
        raise roles.ledger.error(
            Message(
                "survey.lists",
                "the answers are lists, such as {example:quoted}. Write a ranking as a>b>c. Where several "
                "options may be ticked, make each a question to answer with yes or no.",
                example=columns["answer"].used()[0],
            ),
            column=roles.grid.headers[roles["answer"]],
        )
    return columns | {
        role: rewritten(columns[role], ">") for role in ("answer", "predicted_answer") if role in columns
    }


def _are_estimates(grid: Grid, roles: Roles) -> bool:
    """Where hardly two people give the same number, there is no vote to count. In between, it is asked."""
    answer = grid[roles["answer"]]
    if answer.share(lambda text: looks_numeric(text) or is_missing(text)) < 0.9 or "option" in roles:
        return False
    if "predicted_estimate" in roles:
        return True
    if len(answer.values) < 4 or answer.share(lambda text: re.fullmatch(r"[-+]?[\d.,]+", text)) < 0.5:
        return False
    kinds = count_distinct(*([grid[roles["question"]]] if "question" in roles else []), answer)
    sizes = [int(text) for text in answer.used() if text.isdecimal() and len(text) < 10]
    is_numbering = len(sizes) >= 0.9 * len(answer.used()) and max(sizes) <= 2 * len(sizes) + 1
    if is_numbering or len(answer.values) <= min(12, 0.7 * len(answer)):
        return False
    if kinds > 0.6 * len(answer):
        return True
    if "options" not in roles:
        name = (roles.reference(roles["answer"]),)
        ask_if_estimates(roles, name, {"estimate": name}, {"answer": name})
    return False


def _gather_option_rows(votes: Votes, option: Column, shares: Floats, ledger: Ledger) -> Votes:
    """One vote from its options' rows, on any of which its answer may stand."""
    for role in ("question", "respondent", "answer"):
        if role in votes.columns:
            [votes.columns[role]] = one_spelling([votes[role]], ledger)
    roles: list[str] = [role for role in ("question", "respondent", "time") if role in votes.columns]
    if "answer" in votes.columns:
        answer = votes["answer"].in_order()
        response = combinations_of(*(votes[role] for role in roles))[1]
        given = np.zeros(response.max() + 1, np.int32)
        np.maximum.at(given, response, answer.codes)
        votes.columns["answer"] = Column(answer.values, np.where(answer.blank, given[response], answer.codes))
        roles.append("answer")
    first, vote = combinations_of(*(votes[role] for role in roles))
    if (unnamed := option.blank & ~np.isnan(shares)).any():
        votes.numbers["predicted_share"] = np.where(unnamed, shares, np.nan)
    gathered = votes.take(first)
    for role, values in votes.numbers.items():
        np.fmax.at(gathered.numbers[role], vote, values)
    gathered.named = NamedShares(vote, option, shares).take(~option.blank)
    return gathered


def _rows_asked(question: Column, cells: Column) -> Mask:
    """A blank is no loss in a column that its question never uses, as where votes and numbers are mixed."""
    asked: Mask = (np.bincount(question.codes, ~cells.blank) > 0)[question.codes]
    return asked if asked.any() else ~asked
