"""What the server answers to."""

import asyncio
import json
from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from importlib.resources import files
from typing import Any

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import HTMLResponse, JSONResponse, Response
from starlette.routing import Mount, Route

from panelwise import __version__
from panelwise.app import examples
from panelwise.app.downloads import download
from panelwise.app.fields import FORMS, READING_GROUPS
from panelwise.app.orders import read_order
from panelwise.app.preview import preview
from panelwise.app.running import Runner
from panelwise.app.uploads import FILE_BYTES, TooLarge, Uploads
from panelwise.app.worker import Job, Outcome, Worker
from panelwise.errors import InputError

ORDER_BYTES = 2_000_000
_POLL_SECONDS = 0.25
# Not from `mimetypes`, which on Windows takes whatever the registry says.
_MEDIA = {
    "html": "text/html",
    "css": "text/css",
    "js": "text/javascript",
    "json": "application/json",
    "svg": "image/svg+xml",
}
# The report's own policy narrows its scripts further, to one hash.
_REPORT_POLICY = (
    "sandbox allow-scripts; default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; "
    "img-src data:; frame-ancestors 'self'; base-uri 'none'; form-action 'none'"
)
_GONE = "These results are no longer here. Run it again."


class Site:
    """The page, its uploads and its jobs."""

    def __init__(self, uploads: Uploads, worker: Worker, stop: Callable[[], None]) -> None:
        self._uploads, self._worker, self._stop, self._runner = uploads, worker, stop, Runner()
        self._static = {file.name: file for file in (files(__package__) / "static").iterdir()}

    def application(self, token: str) -> Starlette:
        routes = [
            Route("/", self._asset),
            Route("/static/{name}", self._asset),
            Route("/forms", self._forms),
            Route("/uploads", self._upload, methods=["POST"]),
            Route("/uploads/{key}", self._remove, methods=["DELETE"]),
            Route("/example/{command}", self._example, methods=["POST"]),
            Route("/preview", self._preview, methods=["POST"]),
            Route("/run", self._run, methods=["POST"]),
            Route("/jobs/{key}", self._status),
            Route("/jobs/{key}", self._discard, methods=["DELETE"]),
            Route("/jobs/{key}/report", self._report),
            Route("/jobs/{key}/files/{name}", self._download),
            Route("/stop", self._quit, methods=["POST"]),
        ]
        handlers = dict.fromkeys([InputError, HTTPException, ClientDisconnect], _refusal)
        return Starlette(routes=[Mount(f"/{token}", routes=routes)], exception_handlers=handlers)

    async def _asset(self, request: Request) -> Response:
        name = request.path_params.get("name", "index.html")
        if name not in self._static:
            raise HTTPException(404)
        return Response(self._static[name].read_bytes(), media_type=_MEDIA.get(name.rpartition(".")[2]))

    async def _forms(self, request: Request) -> Response:
        forms = {
            command: {group: [asdict(field) for field in fields] for group, fields in groups.items()}
            for command, groups in FORMS.items()
        }
        return JSONResponse(
            {"forms": forms, "readingGroups": READING_GROUPS, "fileBytes": FILE_BYTES, "version": __version__}
        )

    async def _upload(self, request: Request) -> Response:
        name, declared = request.query_params.get("name", ""), int(request.headers.get("content-length", 0))
        return JSONResponse({"id": await self._uploads.add(name, request.stream(), declared)})

    async def _remove(self, request: Request) -> Response:
        self._uploads.remove(request.path_params["key"])
        return JSONResponse({})

    async def _example(self, request: Request) -> Response:
        if (command := request.path_params["command"]) not in examples.NAMES:
            raise HTTPException(404)
        name = examples.NAMES[command]
        return self._started(lambda: Outcome({"name": name}, {name: examples.example(command)}))

    async def _preview(self, request: Request) -> Response:
        order, _ = read_order(await _json(request), self._uploads, reading_only=True)
        return self._started(partial(preview, order))

    async def _run(self, request: Request) -> Response:
        order, language = read_order(await _json(request), self._uploads, reading_only=False)
        return self._started(partial(self._runner.run, order, language))

    async def _status(self, request: Request) -> Response:
        """Answers as soon as the job ends, or after a moment with its progress."""
        job = self._job(request)
        await asyncio.wait([asyncio.wrap_future(job.ended)], timeout=_POLL_SECONDS)
        return JSONResponse(job.status)

    async def _discard(self, request: Request) -> Response:
        self._worker.discard(request.path_params["key"])
        return JSONResponse({})

    async def _report(self, request: Request) -> Response:
        report = await self._file(request, "report.html")
        return HTMLResponse(report, headers={"Content-Security-Policy": _REPORT_POLICY})

    async def _download(self, request: Request) -> Response:
        data = await self._file(request, request.path_params["name"])
        return Response(
            data, headers={"Content-Disposition": "attachment"}, media_type="application/octet-stream"
        )

    async def _quit(self, request: Request) -> Response:
        self._stop()
        return JSONResponse({})

    def _started(self, work: Callable[[], Outcome]) -> Response:
        return JSONResponse({"id": self._worker.submit(work)})

    def _job(self, request: Request) -> Job:
        if job := self._worker.jobs.get(request.path_params["key"]):
            return job
        raise HTTPException(404, _GONE)

    async def _file(self, request: Request, name: str) -> bytes:
        try:
            return await run_in_threadpool(download, self._job(request).files, name)
        except KeyError:
            raise HTTPException(404) from None


async def _json(request: Request) -> Any:
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > ORDER_BYTES:
            raise TooLarge(f"The settings and marks are larger than {ORDER_BYTES // 10**6} MB. Use files.")
    try:
        return json.loads(body)
    except (ValueError, RecursionError):
        raise InputError("The request is not JSON. Load the page again.") from None


async def _refusal(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return JSONResponse({"message": error.detail}, error.status_code)
    return JSONResponse({"message": str(error)}, 413 if isinstance(error, TooLarge) else 400)
