"""A reviewer's copy of a handed-in file, without the names that programs put in its properties."""

import io
import logging
import re
import zipfile
from collections.abc import Callable
from pathlib import Path

from panelwise.projects.uploads import write_private

_COPY = ".for-reviewers"
_MOST_UNPACKED, _MOST_PIXELS = 200 * 2**20, 64_000_000
_PROPERTIES = ("docProps/core.xml", "docProps/app.xml", "docProps/custom.xml", "meta.xml")
# Elsewhere in a document: who commented or changed what, and the folder that it was saved in.
_NAMED = re.compile(
    rb'(\s(?:w:author|w:initials|w15:author|(?:w15:)?userId|displayName)="|:absPath url=")[^"]*'
    rb"|(<(?:author|dc:creator|meta:creator-initials)>)[^<]*"
)
_AUTHOR_LISTS = ("ppt/commentAuthors.xml", "ppt/authors.xml")
_ORIENTATION = 0x0112


def reviewers_copy(path: Path) -> Path:
    """The copy, made beside the file on first use. A file of another kind, or a damaged one, is its own."""
    clean, copy = _CLEANERS.get(path.suffix.lower()), path.with_name(_COPY)
    if clean is None:
        return path
    if not copy.exists():
        try:
            content = clean(path)
        # Each library fails in ways of its own, and the reviewer may still be able to open the file.
        except Exception:
            return path
        write_private(copy, content)
    return copy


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
            elif part.filename.endswith(".xml"):
                # A table's displayName is no person's.
                content = (
                    content if part.filename.startswith("xl/tables/") else _NAMED.sub(rb"\1\2-", content)
                )
                if part.filename in _AUTHOR_LISTS:
                    content = re.sub(rb'(\s(?:name|initials)=")[^"]*', rb"\1-", content)
            new.writestr(zipfile.ZipInfo(part.filename), content, part.compress_type)
    return copy.getvalue()


def _pdf(path: Path) -> bytes:
    from pypdf import PdfReader, PdfWriter

    logging.getLogger("pypdf").setLevel(logging.CRITICAL)
    reader, copy = PdfReader(path), io.BytesIO()
    reader.root_object.pop("/Metadata", None)
    writer = PdfWriter(clone_from=reader)
    writer.metadata = None
    for page in writer.pages:
        for note in (note.get_object() for note in page.annotations or ()):
            # In a form's field, /T is the field's name. Elsewhere it is the author's.
            if note.get("/Subtype") != "/Widget":
                note.pop("/T", None)
    writer.write(copy)
    return copy.getvalue()


def _picture(path: Path) -> bytes:
    """A phone also records where a picture was taken. Only its colours and which way is up are kept."""
    from PIL import Image

    copy, exif = io.BytesIO(), Image.Exif()
    with Image.open(path, formats=["JPEG", "PNG"]) as image:
        if image.width * image.height > _MOST_PIXELS:
            raise ValueError("too large")
        exif[_ORIENTATION] = image.getexif().get(_ORIENTATION, 1)
        image.info = {
            name: image.info[name] for name in ("icc_profile", "transparency") if name in image.info
        }
        kind = "PNG" if image.format == "PNG" else "JPEG"
        image.save(copy, kind, exif=exif, quality=92, icc_profile=image.info.get("icc_profile"))
    return copy.getvalue()


_CLEANERS: dict[str, Callable[[Path], bytes]] = {
    **dict.fromkeys([".docx", ".pptx", ".xlsx", ".odt", ".odp", ".ods"], _document),
    **dict.fromkeys([".jpg", ".jpeg", ".png"], _picture),
    ".pdf": _pdf,
}
