"""What the server holds while it runs: the open projects, with their results, jobs and sites."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from threading import Lock
from typing import IO, TYPE_CHECKING, Any, Generic, TypeVar

import panelwise as pw
from panelwise.app.downloads import Download
from panelwise.app.examples import EXAMPLES, USUAL_SHAPES
from panelwise.app.worker import Job, Worker
from panelwise.errors import InputError
from panelwise.messages import Language, Message, current_language
from panelwise.projects.folders import data_folder, is_project, open_project
from panelwise.projects.project import Project
from panelwise.site.server import RunningSite

if TYPE_CHECKING:
    from panelwise.api.result import Result

Kind = TypeVar("Kind", bound=Project, covariant=True)

# Draws take much memory, and a result can be worked out again from its project.
_PROJECTS_WITH_RESULTS = 3


class NotFoundError(InputError):
    def __init__(self) -> None:
        super().__init__(Message("app.not_found", "That is no longer here. Go back to your projects."))


@dataclass
class CommandRun:
    """A command's result, and a digest of all that went into it."""

    result: "Result"
    digest: str
    made: float = field(default_factory=time.time)
    _files: dict[Language, dict[str, Download]] = field(default_factory=dict)

    def files(self) -> dict[str, Download]:
        """In the current language, so that a change of language fits nothing again."""
        if (language := current_language()) not in self._files:
            files: dict[str, Download] = {**self.result.files(language=language)}
            if workbook := getattr(self.result, "workbook", None):
                files["grades.xlsx"] = workbook
            self._files[language] = files
        return self._files[language]


@dataclass
class Session:
    """What is known of an open project beyond what it has saved."""

    project: Project
    runs: dict[str, CommandRun] = field(default_factory=dict)
    jobs: dict[str, Job] = field(default_factory=dict)
    previews: dict[str, Any] = field(default_factory=dict)
    site: RunningSite | None = None
    acting: Lock = field(default_factory=Lock)

    def stop_site(self) -> None:
        if self.site:
            self.site.stop()
        self.site = None

    def close(self) -> None:
        self.stop_site()
        for job in self.jobs.values():
            job.cancelled = True


class Workspace:
    """The projects in the data folder, each known by its folder's name."""

    def __init__(self) -> None:
        self.worker, self._compiler = Worker(), Worker()
        self._sessions: dict[str, Session] = {}
        self._warm: set[str] = set()
        self._lock = Lock()

    def open(self, name: str) -> Session:
        with self._lock:
            folder = data_folder() / name
            if name.startswith(".") or folder.name != name or not is_project(folder):
                raise NotFoundError
            session = self._sessions.pop(name, None) or Session(open_project(folder))
            self._sessions[name] = session
            for old in list(self._sessions.values())[:-_PROJECTS_WITH_RESULTS]:
                old.runs.clear()
                old.previews.clear()
            return session

    def serving(self) -> set[str]:
        return {name for name, session in list(self._sessions.items()) if session.site}

    def delete(self, session: Session) -> None:
        with self._lock:
            session.close()
            self._sessions.pop(session.project.folder.name, None)
            session.project.delete()

    def warm_up(self, command: str) -> None:
        """Load the libraries and compile the kernels while the user is still looking for their file."""
        if command in EXAMPLES and command != "plan" and command not in self._warm:
            self._warm.add(command)
            self._compiler.submit(lambda: getattr(pw, command)(EXAMPLES[command]()).files())
            for table in USUAL_SHAPES.get(command, ()):
                self._compiler.submit(partial(self._fit_when_idle, command, table))

    def _fit_when_idle(self, command: str, table: Callable[[], object]) -> None:
        self.worker.wait()
        getattr(pw, command)(table())

    def close(self) -> None:
        for session in list(self._sessions.values()):
            session.close()
        self._compiler.stop()
        self.worker.stop()


@dataclass(frozen=True)
class Visit(Generic[Kind]):
    """One request about one project."""

    workspace: Workspace
    session: Session
    project: Kind
    values: Mapping[str, Sequence[str]]
    """The form's fields or, for a view, the query."""
    files: Sequence[tuple[str, IO[bytes]]] = ()

    def __getitem__(self, name: str) -> str:
        """A field's text, or "" where it was not sent."""
        return next(iter(self.values.get(name, ())), "").replace("\r\n", "\n")

    @property
    def fields(self) -> dict[str, str]:
        return {name: self[name] for name in self.values}


@dataclass(frozen=True)
class View:
    """A template and its values."""

    template: str
    values: Mapping[str, Any]


@dataclass(frozen=True)
class GoTo:
    """After an action, another page of the project."""

    address: str


Reply = Message | GoTo | None
"""What an action returns. A message is shown as a passing notice."""
