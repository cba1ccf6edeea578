"""The page's less usual paths, by the requests that its forms send."""

import html
import io
import re
import zipfile
from pathlib import Path
from threading import Event
from types import SimpleNamespace

import polars as pl
import pytest
import xlsxwriter

import panelwise as pw
from panelwise.app.workspace import Workspace
from panelwise.projects.student import Judgement, Student

EXAMPLES = Path(__file__).parents[2] / "examples"
PEOPLE = pl.DataFrame({"person": [f"s{n}" for n in range(12)], "team": [f"T{n // 2}" for n in range(12)]})


class Owner:
    def __init__(self, server, purpose):
        self.client = server.client
        self.address = server.client.post("new", data={"purpose": purpose}).json()["address"]
        self.project = pw.open_project(server.folder / self.address.split("/")[1])

    def do(self, action, files=None, **fields):
        answer = self.client.post(f"{self.address}do/{action}", data=fields, files=files)
        assert answer.status_code == 200, answer.text

    def give(self, role, table):
        content = table.read_bytes() if isinstance(table, Path) else table.write_csv().encode()
        self.do("upload", {"file": (f"{role}.csv", content)}, role=role)

    def view(self, name="", /, **query):
        answer = self.client.get(self.address + name, params=query)
        assert answer.status_code == 200, answer.text
        return html.unescape(answer.text)

    def wait(self, command):
        while self.client.get(f"{self.address}progress", params={"command": command}).json()["running"]:
            pass

    def run(self, command, name, **fields):
        self.do("run", command=command, **fields)
        self.wait(command)
        return pl.read_csv(io.StringIO(self.view("download", command=command, name=name)))


@pytest.fixture
def owner(server):
    made = []
    yield lambda purpose: made.append(Owner(server, purpose)) or made[-1]
    for one in made:
        one.project.close()


def test_plans_within_teams_and_for_a_panel(owner):
    page = owner("plan")
    page.give("source", PEOPLE)
    page.do("set", scope="plan", name="within_teams", value="on")
    plan, teams = page.run("plan", "plan.csv"), dict(PEOPLE.rows())
    assert {teams[person] == teams[rater] for person, rater in plan["person", "rater"].rows()} == {True}
    page.do("set", scope="plan", name="within_teams")
    page.do("set", scope="plan", name="reviews", value="2")
    page.give("raters", pl.DataFrame({"rater": ["Hale", "Ito", "Berg"]}))
    plan = page.run("plan", "plan.csv", afresh="yes")
    assert (len(plan), set(plan["rater"])) == (24, {"Hale", "Ito", "Berg"})


def test_pairs_are_ranked_and_take_votes_from_a_file(owner):
    page = owner("rank")
    page.give("source", pw.simulate_pairs(persons=5, comparisons=200, tasks=5).tables()["pairs"])
    assert len(page.run("rank", "ranking.csv")) == 5
    assert 'id="field-staff"' in page.view()


def test_the_workbook_is_made_when_it_is_downloaded(owner, server):
    page = owner("grade")
    page.give("source", pw.simulate_ratings(persons=10, tasks=1, reviews=3).ratings)
    grades, address = page.run("grade", "grades.csv"), f"p/{page.project.folder.name}/download"
    assert "grades.xlsx" in page.view()
    alone = server.client.get(address, params={"command": "grade", "name": "grades.xlsx"}).content
    assert pl.read_excel(alone)["grade"].to_list() == grades["grade"].to_list()
    everything = server.client.get(address, params={"command": "grade"}).content
    assert zipfile.ZipFile(io.BytesIO(everything)).read("grades.xlsx") == alone


def test_groups_have_their_own_reports(owner):
    page, ratings = owner("grade"), pw.simulate_ratings(persons=10, tasks=1, reviews=3).ratings
    page.give("source", pl.concat(ratings.with_columns(course=pl.lit(name)) for name in "AB"))
    page.do("role", column=ratings.width + 1, role="by")
    assert "Work out the grades" in page.view()
    assert len(page.run("grade", "grades.csv")) == 20
    link = re.search(r'href="(groups/[^"]+html)"', page.view("results/grade/report.html"))[1]
    assert "<h1" in page.view(f"results/grade/{link}")
    assert "iframe" in page.view()


def test_handed_out_grades_stay_until_they_are_worked_out_afresh(owner):
    page = owner("grade")
    page.give("source", pw.simulate_ratings(persons=12, tasks=1, reviews=3).ratings)
    first = page.run("grade", "grades.csv")
    page.do("release")
    page.do("set", scope="grade", name="model", value="many-facet")
    assert page.run("grade", "grades.csv")["grade"].equals(first["grade"])
    page.do("regrade")
    assert not page.run("grade", "grades.csv")["grade"].equals(first["grade"])


def test_talks_by_teams_with_a_rubric_from_a_file(owner):
    page = owner("peer_review")
    page.do("paste", people=PEOPLE.write_csv(separator="\t"))
    page.give("rubric-import", EXAMPLES / "rubric.csv")
    rows = re.findall(
        r'name="(criterion|low|high|weight|description|levels)" value="([^"]*)"', page.view("task")
    )
    rubric = {name: [value for other, value in rows if other == name] for name, _ in rows}
    page.do("task", name="Talk", reviews="2", talks="on", team_work="on", **rubric)
    [task] = page.project.tasks()
    assert task.rubric[0].levels == {1: "Weak", 2: "Fair", 3: "Good", 4: "Strong"}
    page.do("phase", name="Talk", phase="review")
    task = page.project.task("Talk")
    for place, person in enumerate(PEOPLE["person"]):
        student = Student(page.project, person)
        for review in student.reviews(task):
            scores = {one.name: one.low + (place + review.number) % 3 for one in task.rubric}
            student.save_review(task, review.handle, Judgement(scores, "Fine."), send=True)
    page.do("set", scope="grade", name="task_weights", value="Talk=100")
    assert len(page.run("grade", "course.csv")) == 12
    assert "T3" in page.view("works", task="Talk")
    assert "Fine." in page.view("work", task="Talk", person="T3")
    page.do("mark", task="Talk", person="T3", **{f"score-{n}": "2" for n in range(1, len(task.rubric) + 1)})
    author, _, rater = page.project.ratings().row(0)[:3]
    page.do("withhold", person=author, task="Talk", rater=rater, comment="Good.", shown="Fine.")
    page.do("release", task="Talk")
    page.wait("release")
    member = PEOPLE.filter(team=author)["person"][0]
    assert "Good." in page.view("student", person=member)
    assert set(page.project.released_grades().filter(team="T3")["status"]) == {"staff"}


def test_a_poll_with_personal_links(owner):
    page = owner("poll")
    page.give("questions-import", EXAMPLES / "questions.csv")
    first, second, *_ = page.project.questions()
    page.do("change", id=second.id, change="earlier")
    page.do("question", id=first.id, text="Reworded?", answers="yesno", forecast="on")
    assert [one.text for one in page.project.questions()[:2]] == [second.text, "Reworded?"]
    page.do("paste", people="Berg, Jon\n\nIto\n")
    page.do("open", id=[first.id, second.id])
    assert "Yet to answer: Berg, Jon, Ito" in page.view()
    assert page.project.code is None
    page.do("share")
    assert page.project.code


def test_weighted_criteria_are_marked_one_by_one(owner):
    page, ratings = owner("grade"), pw.simulate_ratings(persons=12, tasks=1, reviews=3, criteria=2).ratings
    page.give("source", ratings.drop("task"))
    page.do("set", scope="grade", name="criterion_weights", value="criterion1=2")
    page.run("grade", "grades.csv")
    assert "Your mark for s01, criterion2" in page.view("work", person="s01")
    page.do("mark", person="s01", criterion=["criterion1", "criterion2"], score=["4", ""])
    page.do("mark", person="s01", criterion=["criterion1", "criterion2"], score=["4", "3"])
    assert page.run("grade", "grades.csv").filter(person="s01")["grade"].item() == 11


def test_a_facets_specification_finds_the_data_that_came_with_it(owner):
    page = owner("grade")
    specification = (
        "Facets=2\nModel=?,?,R5\nLabels=\n1,Persons\n1-3\n*\n2,Raters\n4-5\n*\nData=採点 (1).txt\n"
    )
    rows = "".join(
        f"{person},{rater},{(person + rater) % 4 + 1}\n" for person in (1, 2, 3) for rater in (4, 5)
    )
    files = [("file", ("essays.txt", specification.encode())), ("file", ("採点 (1).txt", rows.encode()))]
    page.do("upload", files, role="source")
    assert re.search(r"People rated</dt><dd>3", page.view()), re.findall('role="alert">(.*)', page.view())


def test_a_workbook_s_empty_sheets_raise_no_question(owner):
    page, data = owner("peer_review"), io.BytesIO()
    with xlsxwriter.Workbook(data) as book:
        book.add_worksheet("Blank")
        PEOPLE.write_excel(book, "Class")
    page.do("upload", {"file": ("class.xlsx", data.getvalue())}, role="people")
    assert len(page.project.people()) == 12


def test_further_shapes_are_compiled_only_while_no_job_runs(monkeypatch):
    finish, first, fitted, workspace = Event(), Event(), [], Workspace()
    monkeypatch.setattr(pw, "rank", lambda table: fitted.append(table) or SimpleNamespace(files=first.set))
    workspace.worker.submit(finish.wait)
    workspace.warm_up("rank")
    assert first.wait(120)
    assert not workspace._compiler.submit(lambda: None).ended.wait(0.2)
    finish.set()
    workspace._compiler.wait()
    assert ["winner" in table.columns for table in fitted] == [False, True]
    workspace.close()


def test_the_kernels_are_compiled_before_there_is_a_file(monkeypatch):
    fitted, workspace = Event(), Workspace()
    monkeypatch.setattr(pw, "grade", lambda table: SimpleNamespace(files=fitted.set))
    workspace.warm_up("grade")
    assert fitted.wait(120)
    workspace.close()
