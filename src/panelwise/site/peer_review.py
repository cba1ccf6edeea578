"""The pages of a peer review. `Student` decides what a link may see and do."""

import mimetypes
from functools import partial
from pathlib import Path, PurePosixPath

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import UploadFile
from starlette.requests import Request
from starlette.responses import FileResponse, Response
from starlette.routing import Route

from panelwise.errors import InputError
from panelwise.messages import Message, current_language
from panelwise.projects.anonymous import reviewers_copy
from panelwise.projects.peer_review import PeerReview
from panelwise.projects.review_records import CONTRIBUTION_SCALE
from panelwise.projects.student import Judgement, NotYoursError, Student, version
from panelwise.projects.tasks import Task
from panelwise.projects.uploads import Upload
from panelwise.site.forms import Fields, field_key, number, read_scores
from panelwise.site.pages import embedded
from panelwise.site.web import FORM_BYTES, Site, TooLargeError, read_fields, receiving, see_other, text_fields

_MEGABYTE = 1 << 20
# A reviewer's copy keeps only a known ending, since "essay.Tanaka" would give its author away.
_MORE_ENDINGS = (
    ".7z .cpp .cs .docx .flac .go .gz .ipynb .java .jl .key .kt .m .m4a .md .mkv .numbers .odp .ods .odt "
    ".ogg .pages .pptx .psd .qmd .r .rar .rb .rmd .rs .rtf .sav .sb3 .sql .stl .swift .tgz .ts .webp .xlsx "
    ".yaml .yml"
)
_ENDINGS = {*mimetypes.MimeTypes().types_map[True], *_MORE_ENDINGS.split()}
_BOTH = ["GET", "POST"]


class PeerReviewSite(Site):
    def __init__(self, project: PeerReview, address: str) -> None:
        super().__init__(project, address)
        self.course = project

    def routes(self) -> list[Route]:
        task = "/s/{token}/tasks/{task:int}"
        return [
            Route("/s/{token}", self._home),
            Route(task + "/work", self._hand_in, methods=_BOTH),
            Route(task + "/work/file", self._own_file),
            Route(task + "/reviews/{handle}", self._review, methods=_BOTH),
            Route(task + "/reviews/{handle}/file", self._file_to_review),
            Route(task + "/team", self._rate_team, methods=_BOTH),
            Route(task + "/appeal", self._appeal, methods=_BOTH),
        ]

    async def _home(self, request: Request) -> Response:
        link, student = self._admit(request)
        page = student.page(current_language())
        released = embedded(page) if page else None
        saved = request.query_params.get("saved")
        return self.page(request, "student.html", link=link, student=student, released=released, saved=saved)

    async def _hand_in(self, request: Request) -> Response:
        home, student, task = self._admit_to_task(request)
        if not task.hand_in:
            raise NotYoursError
        fields: Fields | None = None
        error: InputError | None = None
        if request.method == "POST":
            limit = self.course.upload_limit * _MEGABYTE
            try:
                self.count_request(student.person)
                async with receiving(request, limit + FORM_BYTES, files=1) as form:
                    fields = text_fields(form)
                    upload = await self._store(form.get("file"), limit)
                await self._save_work(student, task, fields, upload)
                return see_other(f"{home}?saved=work")
            except TooLargeError:
                error = TooLargeError(file_too_large(self.course.upload_limit))
            except InputError as refusal:
                error = refusal
        work = student.work(task)
        if fields is None:
            fields = {"text": work.text, "address": work.address} if work else {}
        return self.form_page(
            request,
            "hand_in.html",
            error,
            **self._about(home, student, task),
            work=work,
            seen=version(work),
            fields=fields,
            limit=self.course.upload_limit,
            too_large=file_too_large(self.course.upload_limit),
        )

    async def _store(self, file: object, limit: int) -> Upload | None:
        if not isinstance(file, UploadFile) or not file.filename:
            return None
        if not file.size:
            raise InputError(Message("site.empty_file", "That file is empty. Choose it again."))
        if file.size > limit:
            raise TooLargeError(file_too_large(self.course.upload_limit))
        return await run_in_threadpool(self.course.uploads.add, file.filename, file.file)

    async def _save_work(self, student: Student, task: Task, fields: Fields, upload: Upload | None) -> None:
        text, address, keep = fields.get("text", ""), fields.get("address", ""), "remove" not in fields
        try:
            unused = await self.writer.save(
                partial(student.hand_in, task, text, address, upload, keep_file=keep, seen=fields.get("seen"))
            )
        except (InputError, NotYoursError):
            self.course.uploads.remove(upload)
            raise
        self.course.uploads.remove(unused)

    async def _own_file(self, request: Request) -> Response:
        _, student, task = self._admit_to_task(request)
        if (work := student.work(task)) is None or work.file is None:
            raise NotYoursError
        return _download(self.course.uploads.path(work.file), work.file, work.file.name)

    async def _review(self, request: Request) -> Response:
        home, student, task = self._admit_to_task(request)
        review = student.review(task, request.path_params["handle"])
        judgement, error = review.draft or review.sent or Judgement(), None
        if request.method == "POST":
            fields = await read_fields(request)
            judgement = Judgement(read_scores(task.rubric, fields), fields.get("comment", ""))
            send = fields.get("action") != "draft"
            save = partial(student.save_review, task, review.handle, judgement)
            try:
                self.count_request(student.person)
                # An unfinished review is kept as a draft, whichever button was pressed.
                if send and len(judgement.scores) < len(task.rubric):
                    await self.writer.save(partial(save, send=False))
                await self.writer.save(partial(save, send=send))
                return see_other(f"{home}?saved={'review' if send else 'draft'}")
            except InputError as refusal:
                error = refusal
        # A refused form comes back with what was typed, but shows the work only while reviewing is open.
        work = None if error and task.phase != "review" else student.work_to_review(task, review.handle)
        file_name = anonymous_name(review.number, work.file) if work and work.file else None
        return self.form_page(
            request,
            "review.html",
            error,
            **self._about(home, student, task),
            review=review,
            judgement=judgement,
            work={"text": work.text, "address": work.address, "file": file_name} if work else None,
        )

    async def _file_to_review(self, request: Request) -> Response:
        _, student, task = self._admit_to_task(request)
        review = student.review(task, request.path_params["handle"])
        if (file := student.work_to_review(task, review.handle).file) is None:
            raise NotYoursError
        copy = await run_in_threadpool(reviewers_copy, self.course.uploads.path(file))
        return _download(copy, file, anonymous_name(review.number, file))

    async def _rate_team(self, request: Request) -> Response:
        home, student, task = self._admit_to_task(request)
        teammates, scores, error = student.teammates(task), student.team_ratings(task), None
        if not teammates or (task.phase != "review" and request.method != "POST"):
            raise NotYoursError
        if request.method == "POST":
            fields = await read_fields(request)
            typed = {person: number(fields.get(f"rating-{field_key(person)}", "")) for person in teammates}
            scores = {person: score for person, score in typed.items() if score is not None}
            try:
                self.count_request(student.person)
                await self.writer.save(partial(student.rate_team, task, scores))
                return see_other(f"{home}?saved=team")
            except InputError as refusal:
                error = refusal
        values = {"teammates": teammates, "scores": scores, "scale": CONTRIBUTION_SCALE}
        return self.form_page(request, "team.html", error, **self._about(home, student, task), **values)

    async def _appeal(self, request: Request) -> Response:
        home, student, task = self._admit_to_task(request)
        if task.phase != "released":
            raise NotYoursError
        appeal, error = student.appeal(task), None
        text = appeal.text if appeal else ""
        if request.method == "POST":
            text = (await read_fields(request)).get("appeal", "")
            try:
                self.count_request(student.person)
                await self.writer.save(partial(student.make_appeal, task, text))
                return see_other(f"{home}?saved=appeal")
            except InputError as refusal:
                error = refusal
        return self.form_page(request, "appeal.html", error, **self._about(home, student, task), text=text)

    def _admit(self, request: Request) -> tuple[str, Student]:
        token = request.path_params["token"]
        if (person := self.course.holder(token)) is None:
            raise NotYoursError
        return f"{self.prefix}/s/{token}", Student(self.course, person)

    def _admit_to_task(self, request: Request) -> tuple[str, Student, Task]:
        home, student = self._admit(request)
        return home, student, student.task(request.path_params["task"])

    def _about(self, home: str, student: Student, task: Task) -> dict[str, object]:
        return {"home": home, "here": f"{home}/tasks/{task.id}", "student": student, "task": task}


def _download(path: Path, file: Upload, name: str) -> Response:
    """Always a download, never a page: a browser runs nothing in it, whatever it holds."""
    headers = {
        "content-security-policy": "sandbox; default-src 'none'",
        # The time of handing in could identify the author.
        "last-modified": "Thu, 01 Jan 1970 00:00:00 GMT",
        "etag": f'"{file.sha256[:32]}"',
    }
    return FileResponse(path, 200, headers, "application/octet-stream", filename=name)


def anonymous_name(place: int, file: Upload) -> str:
    endings = [ending.lower() for ending in PurePosixPath(file.name).suffixes]
    if endings[-2:] == [".tar", ".gz"]:
        return f"work-{place}.tar.gz"
    return f"work-{place}{endings[-1] if endings and endings[-1] in _ENDINGS else ''}"


def file_too_large(megabytes: int) -> Message:
    return Message(
        "site.file_too_large",
        "That file is over {megabytes} MB, so nothing was saved. Send a smaller one, or give its address.",
        megabytes=megabytes,
    )
