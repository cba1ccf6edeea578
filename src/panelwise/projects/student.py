"""All that one student's link can read or change. Each method checks the owner and the phase itself."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from urllib.parse import urlsplit

from panelwise.errors import InputError
from panelwise.messages import Message
from panelwise.projects.assigning import mend_plan
from panelwise.projects.database import now
from panelwise.projects.marking import Appeal
from panelwise.projects.peer_review import PeerReview
from panelwise.projects.project import ClosedError
from panelwise.projects.review_records import CONTRIBUTION_SCALE
from panelwise.projects.tasks import Task, Work, check_score
from panelwise.projects.uploads import Upload

LONGEST_WORK, LONGEST_COMMENT, LONGEST_ADDRESS = 200_000, 20_000, 2_000


class NotYoursError(LookupError):
    """There is no such thing, or it is someone else's. Nobody is told which."""


@dataclass(frozen=True)
class Judgement:
    """What a review form holds."""

    scores: Mapping[str, float] = field(default_factory=dict)
    comment: str = ""


@dataclass(frozen=True)
class Review:
    """One assigned review."""

    handle: str
    number: int
    """Its place in this student's list, which is all that they learn of whose it is."""
    speaker: str | None
    """For a talk, whom to listen to."""
    sent: Judgement | None
    draft: Judgement | None


class Student:
    def __init__(self, project: PeerReview, person: str) -> None:
        self._project, self._database, self.person = project, project.database, person

    @property
    def name(self) -> str:
        return self._name(self.person)

    def tasks(self) -> list[Task]:
        """Those that have started."""
        mine = self._database.column(
            "SELECT id FROM tasks JOIN members ON task = id AND person = ? WHERE phase != 'waiting'",
            self.person,
        )
        return [task for task in self._project.tasks() if task.id in mine]

    def task(self, number: int | None) -> Task:
        """As it is now. A change reads it again, since the phase may have moved while a form was sent."""
        for task in self.tasks():
            if task.id == number:
                return task
        raise NotYoursError

    def team(self, task: Task) -> str:
        sql = "SELECT team FROM members WHERE task = ? AND person = ?"
        return str(self._database.value(sql, task.id, self.person))

    def work(self, task: Task) -> Work | None:
        """Their own, or their team's."""
        return self._project.work(task, task.author(self.person, self.team(task)))

    def may_hand_in(self, task: Task) -> bool:
        """Late work is taken during the review, but nothing is changed under its reviewers' eyes."""
        return task.hand_in and (task.phase == "hand-in" or (task.phase == "review" and not self.work(task)))

    def hand_in(
        self,
        task: Task,
        text: str,
        address: str,
        file: Upload | None,
        *,
        keep_file: bool = True,
        seen: str | None = None,
    ) -> Upload | None:
        """Save the work in place of any earlier one. Return the upload that is no longer needed.

        `seen` is the `version` that their form showed.
        """
        _check_length(text, LONGEST_WORK)
        _check_address(address)
        with self._database.transaction():
            task = self.task(task.id)
            earlier = self.work(task)
            old_file = earlier.file if earlier else None
            kept = file or (old_file if keep_file else None)
            if earlier and (earlier.text, earlier.address, _identity(old_file)) == (
                text,
                address,
                _identity(kept),
            ):
                return file
            if not self.may_hand_in(task):
                raise ClosedError(
                    Message("site.hand_in_closed", "Handing in has closed, so this was not saved.")
                )
            if task.team_work and earlier and seen not in (None, version(earlier)):
                raise ClosedError(
                    Message(
                        "site.work_changed",
                        "Your team handed in something else after you opened this page, so this was not "
                        "saved. To replace that work, send yours again.",
                    )
                )
            if not (text or address or kept):
                raise InputError(
                    Message("site.empty_work", "Choose a file, or give an address or some text.")
                )
            self._database.run(
                "INSERT OR REPLACE INTO works VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                *(task.id, task.author(self.person, self.team(task)), text, address),
                *((kept.name, kept.stored, kept.size, kept.sha256) if kept else [None] * 4),
                *(now(), task.phase == "review"),
            )
            if task.phase == "review":
                mend_plan(self._database, task)
        return None if kept is old_file else old_file

    def reviews(self, task: Task) -> list[Review]:
        """Those assigned to them. Withdrawn ones keep their numbers, so that "Work 2" stays the same work."""
        rows = self._database.rows(
            """SELECT id, handle, author, withdrawn, submitted, comment, draft FROM reviews
            WHERE rater = ? AND task = ? ORDER BY id""",
            self.person,
            task.id,
        )
        found = []
        for number, (review, handle, author, withdrawn, submitted, comment, draft) in enumerate(rows, 1):
            if not withdrawn:
                scores = dict(
                    self._database.rows("SELECT criterion, score FROM scores WHERE review = ?", review)
                )
                speaker = None if task.hand_in else author if task.team_work else self._name(author)
                sent = Judgement(scores, comment) if submitted else None
                unsent = Judgement(**json.loads(draft)) if draft else None
                found.append(Review(handle, number, speaker, sent, unsent))
        return found

    def review(self, task: Task, handle: str) -> Review:
        for review in self.reviews(task):
            if review.handle == handle:
                return review
        raise NotYoursError

    def work_to_review(self, task: Task, handle: str) -> Work:
        self.review(task, handle)
        _require_review_phase(task)
        work = self._project.work(
            task, self._database.value("SELECT author FROM reviews WHERE handle = ?", handle)
        )
        if work is None:
            raise NotYoursError
        return work

    def save_review(self, task: Task, handle: str, judgement: Judgement, *, send: bool) -> None:
        """Send a review, or keep it as a draft. A draft never replaces what was sent."""
        _check_length(judgement.comment, LONGEST_COMMENT)
        with self._database.transaction():
            task = self.task(task.id)
            review = self.review(task, handle)
            if judgement == review.sent:
                self._database.run("UPDATE reviews SET draft = NULL WHERE handle = ?", handle)
                return
            _require_review_phase(task)
            if not send:
                draft = json.dumps({"scores": dict(judgement.scores), "comment": judgement.comment})
                self._database.run("UPDATE reviews SET draft = ? WHERE handle = ?", draft, handle)
                return
            for criterion in task.rubric:
                check_score(criterion, judgement.scores.get(criterion.name, float("nan")))
            row = self._database.value(
                "UPDATE reviews SET draft = NULL, comment = ?, submitted = ? WHERE handle = ? RETURNING id",
                *(judgement.comment, now(), handle),
            )
            self._database.run_each(
                "INSERT OR REPLACE INTO scores VALUES (?, ?, ?)",
                [(row, one.name, judgement.scores[one.name]) for one in task.rubric],
            )

    def teammates(self, task: Task) -> dict[str, str]:
        """The names of those whose contribution they rate, themselves included."""
        if not task.rate_team or not (team := self.team(task)):
            return {}
        rows = self._database.rows(
            """SELECT person, name FROM members m JOIN people USING (person)
            WHERE task = ? AND m.team = ? AND enrolled ORDER BY position""",
            task.id,
            team,
        )
        return {person: name or person for person, name in rows} if len(rows) > 1 else {}

    def team_ratings(self, task: Task) -> dict[str, float]:
        sql = "SELECT person, score FROM contributions WHERE task = ? AND rater = ?"
        return dict(self._database.rows(sql, task.id, self.person))

    def rate_team(self, task: Task, scores: Mapping[str, float]) -> None:
        with self._database.transaction():
            task = self.task(task.id)
            if not (teammates := self.teammates(task)):
                raise NotYoursError
            if scores and scores == self.team_ratings(task):
                return
            _require_review_phase(task)
            if scores.keys() != teammates.keys() or not set(scores.values()) <= set(CONTRIBUTION_SCALE):
                raise InputError(Message("site.rate_everyone", "Rate everyone in the team, yourself too."))
            self._database.run("DELETE FROM contributions WHERE task = ? AND rater = ?", task.id, self.person)
            self._database.run_each(
                "INSERT INTO contributions VALUES (?, ?, ?, ?, ?)",
                [(task.id, self.person, person, score, now()) for person, score in scores.items()],
            )

    def page(self, language: str) -> str | None:
        """Their released page."""
        return self._project.page(self.person, language)

    def feedback(self, task: Task) -> str:
        """The teacher's comment on their work, once it is released."""
        author = task.author(self.person, self.team(task))
        return self._project.feedback(task, author) if task.phase == "released" else ""

    def appeal(self, task: Task) -> Appeal | None:
        """Its reply is empty until any change of grade that goes with it is released."""
        row = self._database.row(
            "SELECT * FROM appeals WHERE person = ? AND task = ?", self.person, task.name
        )
        if row and self._project.awaits_release(
            task.name, self.person, task.author(self.person, self.team(task))
        ):
            return replace(Appeal(*row), reply="")
        return Appeal(*row) if row else None

    def make_appeal(self, task: Task, text: str) -> None:
        """One for each task. It can be reworded until the teacher has answered it."""
        _check_length(text, LONGEST_COMMENT)
        with self._database.transaction():
            task = self.task(task.id)
            earlier = self.appeal(task)
            if earlier and earlier.text == text:
                return
            if task.phase != "released" or (earlier and earlier.answered):
                raise ClosedError(Message("site.appeal_closed", "This task is not taking an appeal now."))
            if not text:
                raise InputError(Message("site.empty_appeal", "Say what you would like looked at again."))
            sql = "INSERT OR REPLACE INTO appeals (person, task, text, made) VALUES (?, ?, ?, ?)"
            self._database.run(sql, self.person, task.name, text, now())

    def _name(self, person: str) -> str:
        return str(self._database.value("SELECT name FROM people WHERE person = ?", person) or person)


def version(work: Work | None) -> str:
    """It changes whenever the work does."""
    content = (work.text, work.address, _identity(work.file)) if work else None
    return hashlib.sha256(repr(content).encode()).hexdigest()[:16]


def _require_review_phase(task: Task) -> None:
    if task.phase != "review":
        raise ClosedError(Message("site.review_closed", "Reviewing is not open for this task."))


def _identity(file: Upload | None) -> tuple[str, str] | None:
    return (file.name, file.sha256) if file else None


def _check_length(text: str, most: int) -> None:
    if len(text) > most:
        raise InputError(
            Message(
                "site.too_long",
                "That text has {length:,} characters, and the limit is {most:,}.",
                length=len(text),
                most=most,
            )
        )


def _check_address(address: str) -> None:
    """Any other scheme could run a script in the reviewer's page."""
    _check_length(address, LONGEST_ADDRESS)
    try:
        parts = urlsplit(address)
        is_web = parts.scheme in ("http", "https") and bool(parts.netloc) and address.isprintable()
    except ValueError:
        is_web = False
    if address and not is_web:
        raise InputError(Message("site.bad_address", "The address must start with https:// or http://."))
