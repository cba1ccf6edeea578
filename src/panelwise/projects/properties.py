"""A program that prints a handed-in file without the names that editors and cameras put in its properties.

It runs as a process of its own, so that a file that takes too much time or memory cannot hold up the site.
"""

import io
import re
import sys
import zipfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

_MOST_MEMORY, _MOST_UNPACKED = 2**30, 200 * 2**20
_PROPERTIES = ("docProps/core.xml", "docProps/app.xml", "docProps/custom.xml", "meta.xml")
# Elsewhere in a document: who commented or changed what, and the folder that it was saved in. The same
# letters in the work's own text are not inside a tag. Excel ties a comment to its thread by the author "tc=".
_NAMED = re.compile(
    rb'(\s(?:w:author|w:initials|w15:author|w15:userId)="|:absPath url=")[^"<]*(?="[^<>]*>)'
    rb"|(<(?:author|dc:creator|meta:creator-initials)>)(?!tc=)[^<]*"
)
_AUTHOR_LISTS = ("ppt/commentAuthors.xml", "ppt/authors.xml", "xl/persons/")
_LISTED = re.compile(rb'(\s(?:name|initials|displayName|userId)=")[^"]*')
# Any page, picture or comment of a PDF may have these.
_PDF_PROPERTIES = ("/Metadata", "/PieceInfo", "/PTEX.FileName", "/PTEX.InfoDict", "/AAPL:AKExtras")
_ORIENTATION = 0x0112


def _document(path: Path) -> bytes:
    """Office and OpenDocument files are archives of XML."""
    from lxml import etree

    copy = io.BytesIO()
    with zipfile.ZipFile(path) as old, zipfile.ZipFile(copy, "w") as new:
        if sum(part.file_size for part in old.infolist()) > _MOST_UNPACKED:
            raise ValueError("too large")
        for part in old.infolist():
            content = old.read(part)
            if part.filename in _PROPERTIES:
                root = etree.fromstring(content, etree.XMLParser(resolve_entities=False))
                del root[:]
                content = etree.tostring(root, xml_declaration=True, encoding="UTF-8")
            elif part.filename.startswith(_AUTHOR_LISTS):
                content = _LISTED.sub(rb"\1-", content)
            elif part.filename.endswith(".xml"):
                content = _NAMED.sub(rb"\1\2-", content)
            new.writestr(zipfile.ZipInfo(part.filename), content, part.compress_type)
    return copy.getvalue()


def _pdf(path: Path) -> bytes:
    from pypdf import PdfReader, PdfWriter

    reader, copy = PdfReader(path), io.BytesIO()
    seen: set[int] = set()
    waiting: list[Any] = [reader.root_object]
    while waiting:
        part = waiting.pop().get_object()
        if not isinstance(part, dict | list) or id(part) in seen:
            continue
        seen.add(id(part))
        if isinstance(part, dict):
            # /T is a comment's author, but a form field's name.
            is_comment = "/Rect" in part and part.get("/Subtype") != "/Widget"
            for key in (*_PDF_PROPERTIES, "/T") if is_comment else _PDF_PROPERTIES:
                part.pop(key, None)
        waiting += part.values() if isinstance(part, dict) else part
    writer = PdfWriter(clone_from=reader)
    writer.metadata = None
    writer.write(copy)
    return copy.getvalue()


def _picture(path: Path) -> bytes:
    """A phone also records where a picture was taken. Only its colours and which way is up are kept."""
    from PIL import Image, JpegImagePlugin

    copy, exif = io.BytesIO(), Image.Exif()
    with Image.open(path, formats=["JPEG", "PNG"]) as image:
        exif[_ORIENTATION] = image.getexif().get(_ORIENTATION, 1)
        kept = {"exif": exif, "icc_profile": image.info.get("icc_profile")}
        if isinstance(image, JpegImagePlugin.JpegImageFile):
            # With its own tables, a picture loses next to nothing by being compressed again.
            kept |= {"qtables": image.quantization, "subsampling": JpegImagePlugin.get_sampling(image)}
            image.info = {}
            image.save(copy, "JPEG", **kept)
        else:
            image.save(copy, "PNG", save_all=True, **kept)
    return copy.getvalue()


CLEANERS: dict[str, Callable[[Path], bytes]] = {
    **dict.fromkeys([".docx", ".pptx", ".xlsx", ".odt", ".odp", ".ods"], _document),
    **dict.fromkeys([".jpg", ".jpeg", ".png"], _picture),
    ".pdf": _pdf,
}

if __name__ == "__main__":
    # Windows and macOS have no such limit.
    with suppress(ImportError, ValueError):
        import resource

        resource.setrlimit(resource.RLIMIT_DATA, (_MOST_MEMORY, _MOST_MEMORY))
    # pypdf copies linked pages and headings by recursion.
    sys.setrecursionlimit(50_000)
    given = Path(sys.argv[1])
    sys.stdout.buffer.write(CLEANERS[given.suffix.lower()](given))
