"""Run a command on a project, and offer its result for as long as it is true to the project."""

import hashlib
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

import polars as pl
from starlette.responses import JSONResponse, Response

import panelwise as pw
from panelwise.app.controls import labels, options_of
from panelwise.app.downloads import Download, attachment, sandboxed
from panelwise.app.worker import Job
from panelwise.app.workspace import CommandRun, NotFoundError, Visit
from panelwise.errors import InputError
from panelwise.messages import Message, current_language, in_language, naming_controls
from panelwise.options.commands import COMMANDS
from panelwise.projects.marking import Analysis
from panelwise.projects.project import Project

_POLL_SECONDS = 0.3

MAIN_FILES = {
    "moodle_import.csv": Message("download.moodle", "For Moodle’s gradebook"),
    "canvas_import.csv": Message("download.canvas", "For Canvas’s gradebook"),
    "grades.xlsx": Message("download.workbook", "Excel workbook"),
    "grades.csv": Message("download.grades", "Grades"),
    "course.csv": Message("download.course", "Course marks"),
    "students": Message("download.students", "A page for each student"),
    "study.html": Message("download.study", "The rater study"),
    "ranking.csv": Message("download.ranking", "The ranking"),
    "to_mark.csv": Message("download.to_mark", "What to judge next"),
    "answers.csv": Message("download.answers", "The answers"),
    "respondents.csv": Message("download.respondents", "The respondents"),
    "contribution.csv": Message("download.contribution", "Contribution factors"),
    "plan.csv": Message("download.plan", "The plan"),
    "reviewers.csv": Message("download.reviewers", "Each reviewer’s works, for a mail merge"),
    "lists.html": Message("download.lists", "Lists to print"),
    "report.html": Message("download.report", "The report"),
}


@dataclass(frozen=True)
class Standing:
    """Where one command stands in one project."""

    command: str
    job: Job | None
    run: CommandRun | None
    fresh: bool

    @property
    def running(self) -> bool:
        return bool(self.job and self.job.running)


def keywords(project: Project, command: str) -> tuple[Any, dict[str, Any]]:
    """The main table and the options that the project gives a command."""
    inputs = project.inputs(command)
    if "source" not in inputs:
        raise InputError(Message("app.no_source", "Choose a file first."))
    if project.settings("page").get("afresh"):
        inputs.pop("freeze", None)
    return inputs["source"], {name: inputs[name] for name in options_of(command) if name in inputs}


def digest(*parts: Any) -> str:
    """It differs whenever a file, a setting or a table does. Every upload has a path of its own."""

    def text(part: Any) -> str:
        if isinstance(part, Mapping):
            return repr(sorted((name, text(value)) for name, value in part.items()))
        return part.write_csv() if isinstance(part, pl.DataFrame) else repr(part)

    return hashlib.sha256(repr(list(map(text, parts))).encode()).hexdigest()[:24]


def standing(visit: Visit[Project], command: str) -> Standing:
    """A result that was forgotten, as after a restart, is worked out again if nothing has changed."""
    session, now = visit.session, _state(visit.project, command)
    job = session.jobs.get(command)
    idle = job is None or (job.ended.is_set() and not job.error and not job.cancelled)
    if idle and command not in session.runs and now and visit.project.settings("page").get(command) == now:
        job = start(visit, command)
    run = session.runs.get(command)
    return Standing(command, job, run, run is not None and run.digest == now)


def start(visit: Visit[Project], command: str, without: Collection[str] = ()) -> Job:
    session, project, language = visit.session, visit.project, current_language()

    def work() -> None:
        source, options = keywords(project, command)
        state = _digest_of(source, options)
        options = {name: value for name, value in options.items() if name not in without}
        if command == "grade":
            # A single result makes its workbook only when that is downloaded.
            options["excel"] = options.get("by") is not None
        if options.get("pairs"):
            options.pop("keep", None)
        with in_language(language), naming_controls(labels(command)):
            run = CommandRun(getattr(pw, command)(source, **options), state)
            run.files()
        if command == "plan" and isinstance(project, Analysis) and not options.get("pairs"):
            _keep_plan(project, run.result.tables()["plan"])
        project.update_settings("page", {command: state})
        session.runs[command] = run

    if earlier := session.jobs.get(command):
        earlier.cancelled = True
    session.jobs[command] = visit.workspace.worker.submit(work)
    return session.jobs[command]


def run(visit: Visit[Project]) -> None:
    if visit["command"] not in COMMANDS:
        raise NotFoundError
    keywords(visit.project, visit["command"])
    start(visit, visit["command"], ["keep"] if visit["afresh"] else [])


def cancel(visit: Visit[Project]) -> None:
    if job := visit.session.jobs.get(visit["command"]):
        job.cancelled = True


def progress(visit: Visit[Project]) -> Response:
    """Answers as soon as the job ends, or after a moment with its stage."""
    if not (job := visit.session.jobs.get(visit["command"])):
        return JSONResponse({"running": False})
    job.ended.wait(_POLL_SECONDS)
    return JSONResponse({"running": job.running, "stage": str(job.stage), "fraction": job.fraction})


def download(visit: Visit[Project]) -> Response:
    """One of a result's files or, with no name, all of them."""
    found = standing(visit, visit["command"])
    if not found.run or not found.fresh:
        raise InputError(
            Message("app.outdated", "Something has changed since these results. Work them out again first.")
        )
    with naming_controls(labels(found.command)):
        files = found.run.files()
        name = visit["name"]
        return attachment(name, _inside(files, name)) if name else attachment("results", files)


def result_file(visit: Visit[Project]) -> Response:
    """A report, or a file that it links to."""
    command, _, path = visit["path"].partition("/")
    if not (found := visit.session.runs.get(command)):
        raise NotFoundError
    with naming_controls(labels(command)):
        content = _inside(found.files(), path)
    if path.endswith(".html") and isinstance(content, str):
        return sandboxed(content)
    return attachment(path.rpartition("/")[2], content)


def _inside(files: Download, path: str) -> Download:
    for part in path.split("/"):
        if not isinstance(files, Mapping) or part not in files:
            raise NotFoundError
        files = files[part]
    return files


def _state(project: Project, command: str) -> str | None:
    try:
        return _digest_of(*keywords(project, command))
    except InputError:
        return None


def _digest_of(source: Any, options: Mapping[str, Any]) -> str:
    # The plan that a run saves is the next run's `keep`, and does not outdate it.
    return digest(source, {name: value for name, value in options.items() if name != "keep"})


def _keep_plan(project: Analysis, plan: pl.DataFrame) -> None:
    """The next plan mends this one, and not the file that this one mended."""
    plan = plan.select("task", "person", "rater", "^common$")
    earlier = project.plan()
    if earlier is None or earlier.write_csv() != plan.write_csv():
        project.save_plan(plan)
    project.attach("keep", [])
