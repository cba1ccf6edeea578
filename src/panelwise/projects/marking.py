"""What a teacher adds to ratings: marks, decisions on appeals, withheld comments, plans and releases."""

import hashlib
import io
import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import polars as pl

from panelwise.errors import InputError
from panelwise.messages import Message
from panelwise.options.declaration import declared
from panelwise.options.reading import ReadingOptions
from panelwise.projects.database import now
from panelwise.projects.project import Project
from panelwise.report.files import Content
from panelwise.report.names import safe_names


@dataclass(frozen=True)
class Appeal:
    """What a student wrote about a released grade."""

    person: str
    task: str
    text: str
    made: str
    reply: str
    answered: str | None
    """When, or None while it waits."""


class GradedProject(Project):
    """A project whose ratings become grades. Where the ratings have no tasks, the task is ""."""

    def marks(self) -> pl.DataFrame:
        """person, task, criterion and score. A total has the criterion ""."""
        return self.database.frame("SELECT person, task, criterion, score FROM marks ORDER BY 1, 2, 3")

    def set_marks(self, person: str, task: str, scores: Mapping[str, float]) -> None:
        """Replace a work's staff marks, by criterion or as one total under "". No scores removes them."""
        for score in scores.values():
            _check_finite(score)
        with self.database.transaction():
            self.database.run("DELETE FROM marks WHERE person = ? AND task = ?", person, task)
            self.database.run_each(
                "INSERT INTO marks VALUES (?, ?, ?, ?, ?)",
                [(person, task, criterion, score, now(exact=True)) for criterion, score in scores.items()],
            )

    def appeals(self) -> list[Appeal]:
        """Those that still wait come first."""
        rows = self.database.rows("SELECT * FROM appeals ORDER BY answered IS NOT NULL, made, person")
        return [Appeal(*row) for row in rows]

    def answer_appeal(self, person: str, task: str, reply: str) -> bool:
        """Return whether there was an appeal. A reply that goes with a new grade waits for its release."""
        _check_reason(reply)
        sql = "UPDATE appeals SET reply = ?, answered = ? WHERE person = ? AND task = ?"
        return bool(self.database.run(sql, reply, now(), person, task))

    def awaits_release(self, task: str, *names: str) -> bool:
        """Whether the work of any of these has a mark or a decision that no release has shown."""
        sql = """SELECT 1
        FROM (SELECT person, task, made FROM decisions UNION ALL SELECT person, task, time FROM marks)
        WHERE task = ? AND person = ? AND made > (SELECT made FROM releases ORDER BY id DESC LIMIT 1)"""
        return any(self.database.value(sql, task, name) for name in names)

    def decisions(self) -> pl.DataFrame:
        """person, task, rater, grade and reason, as `grade` takes its appeals."""
        return self.database.frame(
            "SELECT person, task, rater, grade, reason FROM decisions ORDER BY 1, 2, 3"
        )

    def exclude_review(self, person: str, task: str, rater: str, reason: str) -> None:
        """Leave a review out of the grades."""
        self._decide(person, task, rater, None, reason)

    def override_grade(self, person: str, task: str, grade: float, reason: str) -> None:
        _check_finite(grade)
        self._decide(person, task, "", grade, reason)

    def undo_decision(self, person: str, task: str, rater: str = "") -> None:
        """Count a rater's review again or, with no rater, drop the override."""
        self.database.run(
            "DELETE FROM decisions WHERE (person, task, rater) = (?, ?, ?)", person, task, rater
        )

    def withheld(self) -> pl.DataFrame:
        """The teacher's decisions on comments, as `grade` takes them for its option withhold."""
        return self.database.frame(
            """SELECT person, task, rater, criterion, iif(withheld, 'yes', 'no') AS withheld, comment
            FROM withheld ORDER BY 1, 2, 3, 4"""
        )

    def withhold_comment(
        self,
        person: str,
        task: str,
        rater: str,
        criterion: str = "",
        *,
        withhold: bool = True,
        wording: str | None = None,
    ) -> None:
        """From the next release on, keep a comment off the student's page, or show it, perhaps reworded."""
        sql = "INSERT OR REPLACE INTO withheld VALUES (?, ?, ?, ?, ?, ?)"
        self.database.run(sql, person, task, rater, criterion, withhold, wording)

    def releases(self) -> list[str]:
        """When each release was made."""
        return self.database.column("SELECT made FROM releases ORDER BY id")

    def released_grades(self) -> pl.DataFrame | None:
        """The last release's grades.csv, as text. They stay until a new mark or decision changes one."""
        return self._latest("releases")

    def save_release(self, grades: pl.DataFrame, pages: Iterable[tuple[str, str, str]]) -> None:
        """Freeze these grades, and replace the students' pages: each a person, a language and its HTML."""
        # Made beforehand, so that nobody's review waits for the lock meanwhile.
        pages = list(pages)
        with self.database.transaction():
            self.database.run("INSERT INTO releases VALUES (NULL, ?, ?)", now(exact=True), grades.write_csv())
            self.database.run("DELETE FROM pages")
            self.database.run_each("INSERT INTO pages VALUES (?, ?, ?)", pages)

    def marking_digest(self) -> str:
        """It changes with whatever the teacher does that a new release would show."""
        tables = [table.write_csv() for table in (self.marks(), self.decisions(), self.withheld())]
        factors = [upload.sha256 for upload in self.files().get("contribution", ())]
        return hashlib.sha256(
            repr([tables, factors, sorted(self.settings("grade").items())]).encode()
        ).hexdigest()

    def page(self, person: str, language: str) -> str | None:
        """A student's released page, in this language if there is one."""
        sql = "SELECT html FROM pages WHERE person = ? ORDER BY language != ?"
        html: str | None = self.database.value(sql, person, language)
        return html

    def contents(self) -> dict[str, Content]:
        persons = safe_names(self.database.column("SELECT DISTINCT person FROM pages"))
        pages = self.database.rows("SELECT person, language, html FROM pages")
        return super().contents() | {
            "marks.csv": self.marks(),
            "appeals.csv": self.database.frame("SELECT * FROM appeals ORDER BY made, person"),
            "decisions.csv": self.decisions(),
            "withheld.csv": self.withheld(),
            "plans": self._history("plans"),
            "releases": self._history("releases"),
            "students": {f"{persons[person]}.{language}.html": html for person, language, html in pages},
        }

    def _marking_inputs(self) -> dict[str, Any]:
        tables = {
            "staff": self.marks(),
            "appeals": self.decisions(),
            "withhold": self.withheld(),
            "freeze": self.released_grades(),
        }
        return {name: table for name, table in tables.items() if table is not None and len(table)}

    def _decide(self, person: str, task: str, rater: str, grade: float | None, reason: str) -> None:
        _check_reason(reason)
        sql = "INSERT OR REPLACE INTO decisions VALUES (?, ?, ?, ?, ?, ?)"
        self.database.run(sql, person, task, rater, grade, reason.strip(), now(exact=True))

    def _latest(self, table: str) -> pl.DataFrame | None:
        content = self.database.value(f"SELECT content FROM {table} ORDER BY id DESC LIMIT 1")
        return None if content is None else _parsed(content)

    def _history(self, table: str) -> dict[str, Content]:
        rows = self.database.rows(f"SELECT id, made, content FROM {table}")
        return {f"{number}-{made[:10]}.csv": _parsed(content) for number, made, content in rows}


class Analysis(GradedProject):
    """Files that the owner uploaded, for any command. The main table has the role "source"."""

    kind = "analysis"

    @property
    def command(self) -> str:
        """The command that the project is for."""
        return str(self.settings("project").get("command", "grade"))

    def set_command(self, command: str) -> None:
        self.update_settings("project", {"command": command})

    def plan(self) -> pl.DataFrame | None:
        """The current plan of reviews, which the next one mends."""
        return self._latest("plans")

    def save_plan(self, plan: pl.DataFrame) -> None:
        self.database.run("INSERT INTO plans VALUES (NULL, ?, ?)", now(), plan.write_csv())

    def inputs(self, command: str) -> dict[str, Any]:
        plan = self.plan()
        plans = {} if plan is None else {"plan": plan, "keep": plan}
        # How the table is read holds for every command, such as `check`.
        names = {one.name for one in declared(ReadingOptions)}
        reading = {name: value for name, value in self.settings(self.command).items() if name in names}
        return self._named(plans | reading | super().inputs(command) | self._marking_inputs())


def _parsed(content: str) -> pl.DataFrame:
    return pl.read_csv(io.StringIO(content), infer_schema=False)


def _check_finite(number: float) -> None:
    if not math.isfinite(number):
        raise InputError(Message("project.not_a_mark", "{value} is not a number of points.", value=number))


def _check_reason(reason: str) -> None:
    if not reason.strip():
        raise InputError(Message("project.no_reason", "Give a reason, so that the record explains itself."))
