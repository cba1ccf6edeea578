"""The page in a real browser, used as a teacher would."""

import io
import zipfile
from pathlib import Path

import polars as pl
import pytest
import xlsxwriter
from playwright.sync_api import expect

import panelwise as pw
from panelwise.report.files import csv_bytes

SAMPLES = Path(__file__).parents[1] / "tables" / "samples"
ODD_NAMES = ["<script>alert(1)</script>", "$x$", "山田 花子"]
NAMES = [*ODD_NAMES, "Ann", "Bo", "Cy", "Di", "Ed"]


def choose(page, table, name="class.csv", field="files"):
    data = table.write_csv().encode() if isinstance(table, pl.DataFrame) else table
    files = {"name": name, "mimeType": "text/csv", "buffer": data}
    page.locator(f".flow:visible input[name={field}]").first.set_input_files(files)


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def tab(page, name):
    page.get_by_role("link", name=name).click()
    expect(page.get_by_role("link", name=name)).to_have_attribute("aria-current", "page")


def download(page, name):
    with page.expect_download() as caught:
        page.locator(f"a[download='{name}']:visible").click()
    assert caught.value.suggested_filename == name
    return caught.value.path().read_bytes()


def small_class():
    table = pw.simulate_ratings(persons=len(NAMES), tasks=1, reviews=4).ratings
    names = dict(zip(table["person"].unique().sort(), NAMES, strict=True))
    return table.select(pl.col("person", "rater").replace_strict(names), "score")


def test_a_class_goes_from_upload_through_staff_marks_to_the_gradebook(page):
    ratings = small_class()
    choose(page, ratings)
    expect(page.locator(".figures")).to_contain_text("ratings32people rated8")
    page.get_by_text("Make a file for Moodle or Canvas").click()
    moodle = pl.DataFrame({"Full name": NAMES, "ID number": [f"00{at}" for at in range(len(NAMES))]})
    choose(page, moodle, "participants.csv", "moodle")
    press(page, "Grade the class")
    assert download(page, "grades.csv") == csv_bytes(pw.grade(ratings).grades)

    report = page.frame_locator("iframe")
    for name in ODD_NAMES:
        expect(report.get_by_role("cell", name=name, exact=True).first).to_be_visible()
        expect(page.locator(".marks").get_by_text(name, exact=True)).to_be_visible()
    assert report.locator("html").evaluate("() => origin") == "null"

    mark = page.get_by_label("Your mark for 山田 花子")
    mark.fill("99")
    expect(page.get_by_text("Run it again to get files that match")).to_be_visible()
    expect(page.locator(".tiles")).to_be_hidden()
    mark.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text('Your mark for 山田 花子: "99" is outside the scale')
    mark.fill("2.5")
    mark.press("Enter")
    expect(page.get_by_text("Your marks in use: 1.")).to_be_visible()
    expect(mark).to_have_value("2.5")
    gradebook = pl.read_csv(download(page, "moodle_import.csv"), infer_schema=False)
    assert gradebook.row(2)[:3] == ("002", "2.50", "Set by teacher")

    everything = zipfile.ZipFile(io.BytesIO(download(page, "results.zip")))
    assert pl.read_csv(everything.read("staff_marks.csv")).rows() == [("山田 花子", 2.5)]
    assert pl.read_excel(everything.read("grades.xlsx")).height == len(NAMES)
    pages = zipfile.ZipFile(io.BytesIO(download(page, "students.zip"))).namelist()
    assert sum(name.endswith(".html") for name in pages) == len(NAMES)


def test_a_canvas_export_comes_back_filled_in_once_full_marks_are_given(page):
    students = ["Mira Oss", "Dag Fenn", "Lio Takase", "Wen Adair", "Suri Holm"]
    ratings = pw.simulate_ratings(persons=len(students), tasks=1, reviews=3).ratings
    names = dict(zip(ratings["person"].unique().sort(), students, strict=True))
    choose(page, ratings.select(pl.col("person", "rater").replace_strict(names), "score"))
    page.get_by_text("Make a file for Moodle or Canvas").click()
    export = SAMPLES.parents[1] / "classroom" / "handback" / "canvas_gradebook_export.csv"
    choose(page, export.read_bytes(), export.name, "canvas")
    press(page, "Grade the class")
    for field, value in ("assignment", "Lab report"), ("out_of", "5"):
        page.locator(f".problem input[name={field}]").fill(value)
        press(page, "Try again")
    grades = dict(pl.read_csv(download(page, "grades.csv"))["person", "grade"].rows())
    filled = pl.read_csv(download(page, "canvas_import.csv"))
    assert filled["Student"].to_list()[:2] == ["    Points Possible", "Oss, Mira"]
    expected = [15, *(3 * grades[name] for name in students)]
    assert filled["Lab report (3301)"].to_list() == pytest.approx(expected, abs=0.006)


def test_a_survey_goes_from_a_drop_to_its_answers_and_into_japanese(page):
    table = pw.simulate_responses(questions=3, respondents=12).responses
    names = dict(zip(table["question"].unique().sort(), ODD_NAMES, strict=True))
    table = table.with_columns(pl.col("question").replace_strict(names))
    tab(page, "Analyse a survey")
    carry = "text => { const d = new DataTransfer(); d.items.add(new File([text], 'a.csv')); return d }"
    page.dispatch_event("body", "drop", {"dataTransfer": page.evaluate_handle(carry, table.write_csv())})
    page.get_by_text("Method, known answers and payment").click()
    page.get_by_role("combobox", name="Method").select_option("surprisingly-popular")
    press(page, "Find the answers")
    assert download(page, "answers.csv") == csv_bytes(
        pw.aggregate(table, method="surprisingly-popular").answers
    )
    report = page.frame_locator("iframe")
    for name in ODD_NAMES:
        expect(report.locator("svg").get_by_text(name, exact=True).first).to_be_attached()

    press(page, "日本語")
    expect(page.locator("select[name=method]")).to_have_value("surprisingly-popular")
    expect(report.locator("html")).to_have_attribute("lang", "ja")


def test_a_plan_is_made_by_keyboard_alone(page):
    def reach(name):
        for _ in range(15):
            page.keyboard.press("Tab")
            if page.evaluate("document.activeElement.textContent").startswith(name):
                return page.keyboard.press("Enter")
        pytest.fail(f"Tab does not reach {name}")

    page.wait_for_selector("nav")
    reach("Plan reviews")
    expect(page.get_by_role("heading", level=1)).to_be_focused()
    reach("Try a simulated example")
    expect(page.get_by_role("heading", name="Say how many reviews")).to_be_focused()
    page.keyboard.press("Tab")
    page.keyboard.type("2\n")
    expect(page.get_by_role("heading", name="Read the plan")).to_be_focused()
    with page.expect_download() as caught:
        reach("Review plan")
    assert pl.read_csv(caught.value.path())["rater"].value_counts()["count"].to_list() == [2] * 30


def test_a_bad_file_shows_the_command_s_message_and_the_page_carries_on(page, tmp_path):
    (tmp_path / "essay.pdf").write_bytes(b"%PDF-1.7")
    with pytest.raises(pw.InputError) as refusal:
        pw.grade(tmp_path / "essay.pdf")
    choose(page, b"%PDF-1.7", "essay.pdf")
    expect(page.get_by_role("alert")).to_have_text(str(refusal.value))
    expect(page.get_by_role("button", name="Grade the class")).to_be_hidden()

    # A specification finds its data by name.
    page.locator(".flow:visible input[name=files]").set_input_files(
        [SAMPLES / "facets_anchored.txt", SAMPLES / "facets_anchored.dat"]
    )
    count = pl.read_csv(SAMPLES / "facets_anchored.expected.csv").height
    expect(page.locator(".figures dd").first).to_have_text(str(count))
    expect(page.get_by_role("alert")).to_have_count(0)


def test_each_doubt_about_a_file_is_settled_under_its_message(page):
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer) as book:
        for title in "Spring", "Autumn":
            rows = [(p, r, ["Meh", "Fine", "Wow"][p * r % 3]) for p in range(1, 5) for r in range(1, 5)]
            table = pl.DataFrame(rows, ["<b>Zed</b>", "rater", "score"], orient="row")
            table.with_columns(note=pl.lit("seen")).write_excel(book, title)
    choose(page, buffer.getvalue(), "year.xlsx")
    problem = page.locator(".problem")
    problem.get_by_label("Worksheet").select_option("Autumn")
    press(page, "Try again")
    problem.get_by_label("Whose work it is").select_option("<b>Zed</b>")
    press(page, "Try again")
    problem.get_by_label("Scale").fill("Meh,Fine,Wow")
    press(page, "Try again")
    problem.get_by_label("No, they are numbered separately").check()
    press(page, "Try again")
    expect(page.locator(".figures dd").first).to_have_text("16")

    page.get_by_text("Correct the columns or the scale").click()
    expect(page.get_by_label("Scale")).to_have_value("Meh,Fine,Wow")
    page.get_by_label("Yes, the same number is the same person").check()
    expect(page.locator(".warnings")).to_contain_text("4 self-ratings")
    press(page, "日本語")
    expect(page.locator(".warnings")).to_contain_text("自己評価が4件あります")


def test_each_file_can_be_a_task(page):
    data = small_class().write_csv().encode()
    files = [{"name": name, "mimeType": "text/csv", "buffer": data} for name in ("essay.csv", "talk.csv")]
    page.locator(".flow:visible input[name=files]").first.set_input_files(files)
    expect(page.locator(".warnings")).to_contain_text("--task file")
    page.get_by_text("Correct the columns or the scale").click()
    page.locator(".flow:visible select[name=task]").select_option(label="(Each file’s name)")
    expect(page.get_by_role("cell", name="essay", exact=True).first).to_be_visible()


def test_cancelling_ends_the_job_on_the_server(page, server):
    choose(page, pw.simulate_ratings(persons=2000, tasks=1).ratings)
    with page.expect_response("**/run") as started:
        press(page, "Grade the class")
    job = f"jobs/{started.value.json()['id']}"
    with page.expect_response(
        lambda response: response.url.endswith(job) and response.request.method == "DELETE"
    ):
        press(page, "Cancel")
    expect(page.get_by_text("Cancelled.")).to_be_focused()
    assert server.client.get(job).status_code == 404
    expect(page.locator("iframe")).to_have_count(0)


def test_every_control_has_a_name_and_fits_a_phone(page):
    page.set_viewport_size({"width": 360, "height": 700})
    for name in "Grade a class", "Plan reviews", "Analyse a survey":
        tab(page, name)
        press(page, "Try a simulated example")
        expect(page.locator("button.run:visible")).to_be_visible()
        page.evaluate("document.querySelectorAll('details').forEach(fold => fold.open = true)")
        lines = [line.strip().rstrip(":") for line in page.locator("main").aria_snapshot().splitlines()]
        roles = "textbox", "combobox", "spinbutton", "checkbox", "radio", "button"
        controls = [line for line in lines if line.lstrip("- '").startswith(roles)]
        assert len(controls) > 8
        assert [line for line in controls if '"' not in line or "undefined" in line] == []
        assert page.evaluate("document.documentElement.scrollWidth") == 360


@pytest.mark.parametrize(("language", "yes", "no"), [("en", "Yes", "No"), ("ja", "はい", "いいえ")])
def test_a_survey_in_the_suggested_wording_is_read_unaided(page, tmp_path, language, yes, no):
    tab(page, "Write a survey")
    page.get_by_label("Also ask how sure they are").check()
    page.get_by_label("Options, one on each line").evaluate(
        "box => { box.value = 'Red\\nBlue\\nTan'; box.dispatchEvent(new Event('input')) }"
    )
    if language == "ja":
        press(page, "日本語")
    cases = {
        "yesno": ([(yes, 70, 90), (no, 40, 60)], {"answer", "predicted_share", "confidence"}),
        "choice": (
            [("Red", 50, 30, 20), ("Blue", 30, 60, 10), ("Tan", 20, 20, 60)],
            {"answer", "predicted_share"},
        ),
        "number": ([(6500, 6000), (7100, 6400)], {"estimate", "predicted_estimate"}),
    }
    for kind, (rows, filled) in cases.items():
        page.get_by_role("combobox").select_option(kind)
        headers = page.locator(".question p:first-child").all_inner_texts()
        # Forms repeat the follow-up's wording after every question.
        lines = [["Timestamp", *headers, f"2 {headers[0]}", *headers[1:]]]
        lines += [[f"2026/04/13 10:0{at}:00", *row, *row] for at, row in enumerate(rows * 2)]
        text = "\n".join(",".join(f'"{cell}"' for cell in line) for line in lines)
        (tmp_path / "form.csv").write_text(text, encoding="utf-8")
        summary = pw.check(tmp_path / "form.csv", kind="responses").summary
        counts = {name: count for name, count in summary["filled"].items() if name != "time"}
        assert (summary["questions"], counts) == (2, dict.fromkeys(filled, 4 * len(rows)))
