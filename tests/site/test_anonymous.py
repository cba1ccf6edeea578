import io
import zipfile

import numpy as np
from PIL import Image
from pypdf import PdfReader, PdfWriter
from pypdf.annotations import Link, Text
from pypdf.generic import NameObject, StreamObject, TextStringObject

from panelwise.projects import anonymous
from panelwise.projects.anonymous import reviewers_copy


def test_a_documents_text_stays_though_it_reads_like_a_property(tmp_path):
    # Word splits text into runs, so a quotation mark may close in a later one.
    text = '<w:t>String userId="</w:t><w:t xml:space="preserve">7"; w:author="A" displayName="B"</w:t>'
    with zipfile.ZipFile(path := tmp_path / "code.docx", "w") as archive:
        archive.writestr("word/document.xml", f'<w:ins w:author="Mira Oss" w:id="1">{text}</w:ins>')
        archive.writestr("xl/persons/person.xml", '<person displayName="Mira Oss" userId="oss" id="{1}"/>')
    with zipfile.ZipFile(reviewers_copy(path)) as copy:
        assert copy.read("word/document.xml").decode() == f'<w:ins w:author="-" w:id="1">{text}</w:ins>'
        assert copy.read("xl/persons/person.xml") == b'<person displayName="-" userId="-" id="{1}"/>'


def test_a_long_pdf_loses_the_names_on_its_pages_and_comments(tmp_path):
    writer, record = PdfWriter(), StreamObject()
    pages = [writer.add_blank_page(99, 99) for _ in range(400)]
    for number, page in enumerate(pages[:-1]):
        link = writer.add_annotation(page, Link(rect=(0, 0, 9, 9), target_page_index=number + 1))
        link["/Dest"][0] = pages[number + 1].indirect_reference
    record.set_data(b"<dc:creator>Oss</dc:creator>")
    pages[0][NameObject("/Metadata")] = writer._add_object(record)
    note = writer.add_annotation(pages[-1], Text(rect=(0, 0, 9, 9), text="Check"))
    note[NameObject("/T")] = TextStringObject("Oss")
    writer.write(path := tmp_path / "thesis.pdf")
    copy = reviewers_copy(path).read_bytes()
    assert path.read_bytes().count(b"Oss") == 2 and b"Oss" not in copy and b"Check" in copy
    assert len(PdfReader(io.BytesIO(copy)).pages) == 400


def test_an_animation_keeps_its_frames(tmp_path):
    first, *rest = (Image.new("RGB", (4, 4), colour) for colour in ("red", "green", "blue"))
    first.save(path := tmp_path / "moving.png", save_all=True, append_images=rest, duration=250)
    with Image.open(reviewers_copy(path)) as copy:
        assert reviewers_copy(path) != path and (copy.n_frames, copy.info["duration"]) == (3, 250)


def test_a_photo_keeps_its_fine_colours(tmp_path):
    pixels = np.random.default_rng(0).integers(60, 200, (32, 32, 3), np.uint8)
    Image.fromarray(pixels).save(path := tmp_path / "art.jpg", quality=95, subsampling=0, comment="Oss")
    with Image.open(path) as sent, Image.open(reviewers_copy(path)) as copy:
        assert "comment" not in copy.info and np.abs(np.array(sent, int) - copy).mean() < 1


def test_a_file_that_takes_too_long_goes_as_it_is_and_is_not_tried_again(tmp_path, monkeypatch):
    Image.new("RGB", (4, 4)).save(path := tmp_path / "slow.png")
    with monkeypatch.context() as hurried:
        hurried.setattr(anonymous, "_MOST_SECONDS", 0.001)
        assert reviewers_copy(path) == path
    assert reviewers_copy(path) == path
