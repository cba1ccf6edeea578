"""A link reaches only its holder's things, in the current phase. Uploads stay files."""

import io
import re
import zipfile

import polars as pl
import pytest
import xlsxwriter
from matplotlib.figure import Figure
from PIL import Image, ImageOps
from pypdf import PdfReader

from panelwise.api.releasing import release
from panelwise.projects.student import Student
from panelwise.site.peer_review import PeerReviewSite

REVIEW = {"score-1": "3", "score-2": "4", "comment": "Clear."}


def stored(project):
    tables = project.database.column("SELECT name FROM sqlite_master WHERE type = 'table'")
    rows = {table: project.database.rows(f"SELECT * FROM {table}") for table in tables}
    # A reviewer's copy, whose name starts with a dot, is made when a valid link first asks for it.
    return rows, sorted(project.folder.glob("uploads/*/[!.]*"))


def with_files(project):
    for one in project.people():
        upload = project.uploads.add(f"{one.name}.pdf", io.BytesIO(f"file {one.person}".encode()))
        Student(project, one.person).hand_in(project.task("task1"), "", "", upload)
    project.set_phase("task1", "review")


def handles(project, person):
    return [review.handle for review in Student(project, person).reviews(project.task("task1"))]


def test_every_route_refuses_a_withdrawn_link_and_none(make_class, serve, visitor):
    project = make_class(rate_team=True)
    with_files(project)
    links, browser = serve(project).links, visitor()
    old = links["s1"].rpartition("/")[2]
    new = project.reissue_link("s1").rpartition("/")[2]
    project.withdraw_link("s2")
    before = stored(project)
    for route in PeerReviewSite(project, "").routes():
        path = route.path.replace(":int", "")
        for token in old, links["s2"].rpartition("/")[2], "", "0" * 40, "None", new[:-1]:
            url = project.address + path.format(token=token, task=1, handle=handles(project, "s1")[0])
            for method in route.methods:
                reply = browser.request(method, url, data=REVIEW | {"text": "x", "appeal": "x"})
                assert reply.status_code == 404, (method, url)
                assert "Peer review" not in reply.text
        reply = browser.get(
            project.address + path.format(token=new, task=1, handle=handles(project, "s1")[0])
        )
        assert reply.status_code == (404 if "appeal" in path else 200)
        assert reply.headers["referrer-policy"] == "no-referrer"
    assert stored(project) == before
    for path in "/links.csv", "/project.sqlite", "/uploads", "/api/run", "/s", f"/s/{new}/../../links.csv":
        assert browser.get(project.address + path).status_code == 404


def test_no_route_gives_another_students_things(make_class, serve, visitor):
    project = make_class()
    with_files(project)
    link, browser = serve(project).links["s2"], visitor()
    before = stored(project)
    for handle in handles(project, "s1"):
        assert browser.get(f"{link}/tasks/1/reviews/{handle}").status_code == 404
        assert browser.get(f"{link}/tasks/1/reviews/{handle}/file").status_code == 404
        assert browser.post(f"{link}/tasks/1/reviews/{handle}", data=REVIEW).status_code == 404
    assert stored(project) == before
    assert browser.get(f"{link}/tasks/1/work/file").text == "file s2"
    others = [text for one in project.people() if one.person != "s2" for text in (one.name, one.person)]
    for place, handle in enumerate(handles(project, "s2"), 1):
        file = browser.get(f"{link}/tasks/1/reviews/{handle}/file")
        assert file.headers["content-disposition"] == f'attachment; filename="work-{place}.pdf"'
        seen = (
            browser.get(f"{link}/tasks/1/reviews/{handle}").text + browser.get(link).text + str(file.headers)
        )
        assert [text for text in others if re.search(rf"\b{text}\b", seen)] == []


def test_each_form_works_only_in_its_phase(make_class, fill_class, serve, visitor):
    project = make_class(tasks=2, rate_team=True)
    fill_class(project)
    here, browser = serve(project).links["s1"] + "/tasks/1", visitor()
    review = f"{here}/reviews/{handles(project, 's1')[0]}"
    team = re.findall(r'name="(rating-\w+)"', browser.get(f"{here}/team").text)

    def statuses(turn):
        forms = {
            f"{here}/work": {"text": f"Essay {turn}0"},
            review: REVIEW | {"comment": str(turn)},
            f"{here}/team": dict.fromkeys(team, str(turn)),
            f"{here}/appeal": {"appeal": "Please look again."},
        }
        return [
            browser.get(review).status_code,
            *(browser.post(url, data=forms[url]).status_code for url in forms),
        ]

    assert statuses(1) == [200, 409, 200, 200, 404]
    for turn, (phase, expected) in enumerate(
        [
            ("hand-in", [409, 200, 409, 409, 404]),
            ("waiting", [404] * 5),
            ("closed", [409, 409, 409, 409, 404]),
        ],
        2,
    ):
        project.set_phase("task1", phase)
        assert statuses(turn) == expected, phase
    release(project, ["task1"])
    assert statuses(5) == [409, 409, 409, 409, 200]
    assert browser.get(here[:-1] + "2/work").status_code == 404


def test_a_draft_is_kept_but_never_counts_or_replaces_a_review(make_class, fill_class, serve, visitor):
    project = make_class()
    fill_class(project, review=False)
    url, browser = f"{serve(project).links['s1']}/tasks/1/reviews/{handles(project, 's1')[0]}", visitor()
    assert browser.post(url, data={"score-1": "2", "comment": "Half <b>done"}).status_code == 400
    assert "Half &lt;b&gt;done" in visitor().get(url).text
    assert browser.post(url, data=REVIEW | {"score-1": "9"}).status_code == 400
    assert project.ratings().is_empty()
    for data in REVIEW, REVIEW, {"score-1": "1", "score-2": "0", "action": "draft"}:
        page = browser.post(url, data=data)
    assert "Changes not sent" in page.text
    assert project.ratings()["score"].to_list() == [3, 4]


def test_late_work_mends_the_plan_once(make_class, serve, visitor):
    project = make_class()
    links, browser = serve(project).links, visitor()
    for person in list(links)[1:]:
        browser.post(f"{links[person]}/tasks/1/work", data={"text": "On time"})
    project.set_phase("task1", "review")
    before = project.plan()
    for _ in range(2):
        assert (
            browser.post(f"{links['s1']}/tasks/1/work", files={"file": ("a.txt", b"Late")}).status_code == 200
        )
    plan = project.plan()
    assert set(before.rows()) < set(plan.rows())
    assert len(plan.filter(person="s1")) == 2
    assert "s2" not in plan.filter(person="s1")["rater"]
    assert project.roster().filter(late="yes")["person"].to_list() == ["s1"]
    assert len(list(project.folder.glob("uploads/*"))) == 1


@pytest.mark.parametrize(
    ("name", "ending"),
    [("../../Mira.html", ".html"), ("C:\\me\\x.SVG", ".svg"), ("essay.Oss", ""), ("..", "")],
)
def test_an_upload_is_only_ever_a_download(make_class, fill_class, serve, visitor, name, ending):
    project = make_class()
    links, browser = serve(project).links, visitor()
    content = b"<script>alert(1)</script>"
    browser.post(f"{links['s1']}/tasks/1/work", files={"file": (name, content, "text/html")})
    [path] = project.folder.glob("uploads/*/*")
    assert (path.read_bytes(), path.stat().st_mode & 0o077) == (content, 0)
    fill_class(project, review=False)
    rater, handle = project.database.row("SELECT rater, handle FROM reviews WHERE author = 's1'")
    reply = browser.get(f"{links[rater]}/tasks/1/reviews/{handle}/file")
    assert re.fullmatch(rf'attachment; filename="work-\d{ending}"', reply.headers["content-disposition"])
    assert (reply.content, reply.headers["content-type"]) == (content, "application/octet-stream")
    assert reply.headers["x-content-type-options"] == "nosniff"
    assert "sandbox" in reply.headers["content-security-policy"]


def named_workbook(file):
    with xlsxwriter.Workbook(file) as book:
        book.set_properties({"author": "Mira Oss", "company": "Oss family"})
        sheet = book.add_worksheet()
        sheet.add_table("A1:A2", {"data": [["Essay"]]})
        sheet.write_comment("A2", "Check", {"author": "Mira Oss"})


def named_figure(kind):
    def save(file):
        figure = Figure((1, 1))
        figure.text(0, 0, "Essay")
        figure.savefig(file, format=kind, metadata={"Author": "Mira Oss"})

    return save


def named_photo(file):
    exif = Image.Exif()
    exif.update({0x013B: "Mira Oss", 0x0112: 6})
    Image.new("RGB", (8, 4)).save(file, "JPEG", exif=exif, comment="Mira Oss")


def unpacked(content):
    if not zipfile.is_zipfile(io.BytesIO(content)):
        return content
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return b"".join(map(archive.read, archive.namelist()))


def test_a_reviewers_copy_has_no_name_in_its_properties(make_class, fill_class, serve, visitor):
    kinds = {
        "xlsx": (named_workbook, lambda file: pl.read_excel(file).item() == "Essay"),
        "pdf": (named_figure("pdf"), lambda file: PdfReader(file).pages[0].extract_text() == "Essay"),
        "png": (named_figure("png"), lambda file: Image.open(file).size == (100, 100)),
        "JPG": (named_photo, lambda file: ImageOps.exif_transpose(Image.open(file)).size == (4, 8)),
        "docx": (lambda file: file.write(b"Not an archive"), lambda file: file.read() == b"Not an archive"),
    }
    project = make_class()
    links, browser, sent = serve(project).links, visitor(), {}
    for number, (ending, (save, _)) in enumerate(kinds.items(), 1):
        save(sent.setdefault(number, io.BytesIO()))
        assert ending == "docx" or b"Oss" in unpacked(sent[number].getvalue())
        browser.post(
            f"{links[f's{number}']}/tasks/1/work", files={"file": (f"a.{ending}", sent[number].getvalue())}
        )
    fill_class(project, review=False)
    for number, (_, is_whole) in enumerate(kinds.values(), 1):
        rater, handle = project.database.row(
            "SELECT rater, handle FROM reviews WHERE author = ?", f"s{number}"
        )
        copy = browser.get(f"{links[rater]}/tasks/1/reviews/{handle}/file").content
        assert b"Oss" not in unpacked(copy) and is_whole(io.BytesIO(copy))
        assert browser.get(f"{links[f's{number}']}/tasks/1/work/file").content == sent[number].getvalue()


def test_what_is_too_large_or_unsafe_is_refused_and_leaves_the_earlier_work(make_class, serve, visitor):
    project = make_class(upload_limit=1)
    url, browser = serve(project).links["s1"] + "/tasks/1/work", visitor()
    for content in b"first", b"x" * 2**20:
        assert browser.post(url, files={"file": ("a.txt", content)}).status_code == 200
    before = stored(project)
    assert len(before[1]) == 1
    multipart = {"content-type": "multipart/form-data; boundary=b"}
    head = b'--b\r\nContent-Disposition: form-data; name="file"; filename="a"\r\n\r\n'
    for status, sent in [
        (413, {"files": {"file": ("a.txt", b"x" * (2**20 + 1))}}),
        (413, {"files": {"file": ("a.txt", b"x" * 2**22)}}),
        (413, {"content": iter([head, *[b"x" * 2**20] * 4]), "headers": multipart}),
        (400, {"content": b"not a form", "headers": multipart}),
        (400, {"files": [("file", ("a", b"1")), ("file", ("b", b"2"))]}),
        (400, {"files": {"file": ("empty.txt", b"")}}),
        (400, {"files": {"file": ("b.txt", b"2")}, "data": {"address": "javascript:alert(1)"}}),
        (400, {"data": {"text": "x" * 200_001}}),
        (400, {"data": {"remove": "on"}}),
    ]:
        assert browser.post(url, **sent).status_code == status, sent.keys()
    assert stored(project) == before
