"""Moodle Workshop's grades report, saved from the browser."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from html.parser import HTMLParser

from panelwise.errors import InputError
from panelwise.tables.ledger import ROWS_PER_FILE, Ledger
from panelwise.tables.marks import Marks
from panelwise.tables.text import clean, counted, listed

_WANTED = {"table": "grading-report", "ol": "breadcrumb"}
_USER = re.compile(r"user/(?:view|profile)\.php\?(?:.*&)?id=(\d+)")


@dataclass
class _Cell:
    row: int
    classes: list[str]
    user: str = ""
    has_link: bool = False
    texts: dict[str, str] = field(default_factory=dict)
    """The text in each kind of inner element, under its class or tag."""


class _Page(HTMLParser):
    """Collects the report's cells and the page's title."""

    def __init__(self) -> None:
        super().__init__()
        self.cells: list[_Cell] = []
        self.heading = self.crumb = ""
        self._row = 0
        self._cell: _Cell | None = None
        self._inner: list[str] = []
        self._within: set[str] = set()

    @property
    def is_cut_off(self) -> bool:
        return "table" in self._within

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        values = {name: value or "" for name, value in attrs}
        classes = values.get("class", "").split()
        if _WANTED.get(tag) in classes or (tag == "title" and not self.heading):
            self._within.add(tag)
        elif tag == "li" and "ol" in self._within:
            self.crumb = ""
        elif "table" not in self._within:
            return
        elif tag == "tr":
            self._row += 1
        elif tag in ("td", "th"):
            self._cell, self._inner = _Cell(self._row, [tag, *classes]), []
            self.cells.append(self._cell)
        elif self._cell and tag in ("span", "ins", "del"):
            self._inner.append(classes[0] if classes else tag)
        elif self._cell and tag == "a":
            self._cell.has_link = True
            if user := _USER.search(values.get("href", "")):
                self._cell.user = user[1]

    def handle_endtag(self, tag: str) -> None:
        self._within.discard(tag)
        if tag in ("td", "th", "table"):
            self._cell = None
        elif tag in ("span", "ins", "del") and self._inner:
            self._inner.pop()

    def handle_data(self, data: str) -> None:
        if self._cell:
            kind = self._inner[-1] if self._inner and "th" not in self._cell.classes else ""
            self._cell.texts[kind] = self._cell.texts.get(kind, "") + data
        elif "ol" in self._within:
            self.crumb += data
        elif "title" in self._within:
            self.heading += data


def recognises(text: bytes) -> bool:
    """Any web page: no other kind is read, and `read` says so."""
    return re.match(rb"\s*<(!doctype|!--|html|\?xml|table|head|body|meta|div)", text, re.I) is not None


def read(pages: Sequence[bytes], ledger: Ledger) -> Marks:
    """The reviews on all the pages. Each is listed under its author and its reviewer, and counts once."""
    reviews: dict[tuple[str, str, str], tuple[int, list[str]]] = {}
    names: dict[str, str] = {}
    handed_in: dict[tuple[str, str], bool] = {}
    scales, listed_people, overridden = {}, set(), []
    for number, data in enumerate(pages):
        page = _parse(data, number, ledger)
        task, participant = clean(page.crumb) or clean(page.heading), ""
        # The first heading that holds a number is "Grade for submission (of 80)", in any language.
        headings = " ".join(cell.texts.get("", "") for cell in page.cells if "th" in cell.classes)
        if (maximum := re.search(r"[(（]\D*(\d+(?:[.,]\d+)?)", headings)) and (
            top := float(maximum[1].replace(",", "."))
        ):
            scales[task, ""] = (0.0, top)
        for cell in page.cells:
            if "participant" in cell.classes:
                participant = cell.user
                listed_people.add((task, participant))
                names[participant] = clean(cell.texts.get("span", "") or cell.texts.get("", ""))
            elif "submission" in cell.classes and participant:
                handed_in[participant, task] = cell.has_link
            elif "submissiongrade" in cell.classes and "ins" in cell.texts:
                overridden.append(f"{names.get(participant, '')} ({participant}): {clean(cell.texts['ins'])}")
            elif cell.user and "grade" in cell.texts and {"receivedgrade", "givengrade"} & set(cell.classes):
                names.setdefault(cell.user, clean(cell.texts.get("fullname", "")))
                received = "receivedgrade" in cell.classes
                author, reviewer = (participant, cell.user) if received else (cell.user, participant)
                texts = [
                    author,
                    task,
                    "total",
                    reviewer,
                    cell.texts["grade"],
                    cell.texts.get("weight", "1"),
                    f"{author} by {reviewer}",
                ]
                if received or (task, author, reviewer) not in reviews:
                    reviews[task, author, reviewer] = number * ROWS_PER_FILE + cell.row, texts
    if unseen := {author for task, author, _ in reviews if (task, author) not in listed_people}:
        ledger.warnings.append(
            f"The saved pages lack the rows of {counted(len(unseen), 'author')}, so some of their reviews "
            "may be missing. Save every page of the report, and give all the files."
        )
    if overridden:
        ledger.warnings.append(f"Grades overridden in Moodle are not carried over: {listed(overridden)}.")
    ledger.notes.append(
        "Read as a Moodle Workshop report, which gives totals only. People go by their Moodle user ids."
    )
    ledger.rows_read += len(reviews)
    marks = Marks.of(
        ["person", "task", "criterion", "rater", "score", "weight", "header"], list(reviews.values())
    )
    if marks["weight"].values == ["1"]:
        del marks.columns["weight"]
    marks.scales, marks.same_people, marks.names = scales, True, names
    # Every student has a row of the report, and a teacher who assesses has none.
    students = {person for _, person in listed_people}
    marks.teachers = frozenset(marks["rater"].used()).difference(students, marks["person"].used())
    marks.handed_in = handed_in
    return marks


def _parse(data: bytes, number: int, ledger: Ledger) -> _Page:
    page, name = _Page(), ledger.paths[number].name
    # The standard parser stops dead at a malformed "<![", and the report has no use for such sections.
    page.feed(data.decode().replace("<![", "<!"))
    if not any("participant" in cell.classes for cell in page.cells):
        raise InputError(
            f"{name} is a web page with no Moodle Workshop grades report in it. Save the workshop's page in "
            "the grading evaluation phase, or copy the table into a spreadsheet."
        )
    if page.is_cut_off:
        raise InputError(f"{name} ends in the middle of the report. Save the page again once it has loaded.")
    return page
