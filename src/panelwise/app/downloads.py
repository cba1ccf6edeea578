"""Files to take away, with folders as zip archives, and pages to show."""

import tempfile
import zipfile
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import IO
from urllib.parse import quote

from starlette.responses import FileResponse, HTMLResponse, Response, StreamingResponse

from panelwise.report.files import Content, file_bytes

# A report's own policy narrows its scripts further, to one hash.
_SANDBOX = (
    "sandbox allow-scripts allow-modals; default-src 'none'; script-src 'unsafe-inline'; "
    "style-src 'unsafe-inline'; img-src data:; frame-ancestors 'self'; base-uri 'none'; form-action 'none'"
)
_BINARY = "application/octet-stream"

Download = Content | Callable[[], bytes] | Mapping[str, "Download"]
"""A function stands for a file that is slow to make, and may never be asked for."""


def attachment(name: str, content: Download) -> Response:
    """Never shown as a page, whatever it holds."""
    if isinstance(content, Mapping):
        return StreamingResponse(_archive(content), headers=_named(f"{name}.zip"), media_type=_BINARY)
    if isinstance(content, Path):
        return FileResponse(content, headers=_named(name), media_type=_BINARY)
    return Response(
        content() if callable(content) else file_bytes(content), headers=_named(name), media_type=_BINARY
    )


def sandboxed(html: str) -> Response:
    """One of our own pages, cut off from the owner's routes."""
    return HTMLResponse(html, headers={"Content-Security-Policy": _SANDBOX})


def _named(name: str) -> dict[str, str]:
    return {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(name, safe='')}"}


def _archive(folder: Mapping[str, Download]) -> Iterator[bytes]:
    """Written at once, while the language is set, and to the disk, since a class's works may be large."""
    file = tempfile.TemporaryFile()  # noqa: SIM115
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        _add(archive, folder, "")
    return _chunks(file)


def _add(archive: zipfile.ZipFile, folder: Mapping[str, Download], prefix: str) -> None:
    for name, content in folder.items():
        if isinstance(content, Mapping):
            _add(archive, content, f"{prefix}{name}/")
        elif isinstance(content, Path):
            archive.write(content, prefix + name)
        else:
            archive.writestr(prefix + name, content() if callable(content) else file_bytes(content))


def _chunks(file: IO[bytes]) -> Iterator[bytes]:
    with file:
        file.seek(0)
        while chunk := file.read(1 << 20):
            yield chunk
