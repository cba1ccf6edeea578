"""A result's files as bytes, with folders as zip archives."""

import io
import zipfile
from collections.abc import Iterator, Mapping

import polars as pl

from panelwise.report.files import Content, csv_bytes

EVERYTHING = "results.zip"


def download(files: Mapping[str, Content], name: str) -> bytes:
    """The file, folder or whole set of this name.

    Raises
    ------
    KeyError
        If there is none.
    """
    content = files if name == EVERYTHING else files[name.removesuffix(".zip")]
    if not isinstance(content, Mapping):
        return _as_bytes(content)
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for path, data in _walk(content, ""):
            archive.writestr(path, data)
    return buffer.getvalue()


def _as_bytes(content: pl.DataFrame | str | bytes) -> bytes:
    if isinstance(content, pl.DataFrame):
        return csv_bytes(content)
    return content.encode() if isinstance(content, str) else content


def _walk(folder: Mapping[str, Content], prefix: str) -> Iterator[tuple[str, bytes]]:
    for name, content in folder.items():
        if isinstance(content, Mapping):
            yield from _walk(content, f"{prefix}{name}/")
        else:
            yield prefix + name, _as_bytes(content)
