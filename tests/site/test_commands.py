"""Both jobs from the command line, and a project in place of a file."""

import csv
import re

import polars as pl
import pytest

import panelwise as pw
from panelwise.api.releasing import keep_course_mark, release
from panelwise.cli import main
from panelwise.options.projects import ReleaseOptions
from panelwise.projects.definitions import read_questions, read_rubrics
from panelwise.projects.poll import Respondent, Vote
from panelwise.projects.student import Judgement, Student
from panelwise.projects.tasks import Task


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def command(line, *more, status=0):
        assert main([*line.split(), *more]) == status, capsys.readouterr()
        return "".join(capsys.readouterr())

    return command


def grades(project):
    return dict(project.released_grades().select("person", pl.col("grade").cast(float)).rows())


def test_a_class_from_reviews_to_an_answered_appeal(make_class, fill_class, serve, visitor, run, tmp_path):
    project = make_class()
    assert "s2 田中 美咲 owes the work" in run("project status class")
    assert "Nothing has been handed in" in run("project next class", status=2)
    assert "nothing to release" in run("project release class", status=2)
    assert project.task("task1").phase == "hand-in"
    fill_class(project)
    links, browser = serve(project).links, visitor()
    assert "Being marked" in run("project next class")
    (tmp_path / "marks.csv").write_text("person,score\nS4,8\n")
    assert run("check class").startswith(f"{project.title}: 32 ratings")
    run("project mark class --staff marks.csv")
    project.set_feedback("s1", "task1", "See me.")
    (hidden, hidden_text), (_, shown_text) = (
        project.ratings().filter(person="s1", criterion="Style")["rater", "comment"].rows()
    )
    run(f"project withhold class --person s1 --rater {hidden}")
    assert "See me." not in browser.get(links["s1"]).text

    run("project release class")
    assert project.settings("page")["released"] == project.marking_digest()
    first, page = grades(project), browser.get(links["s1"]).text
    assert first["s4"] == 8
    assert [text in page for text in ("See me.", shown_text, hidden_text, "Mira Oss")] == [
        True,
        True,
        False,
        True,
    ]
    assert not [one for one in project.people()[1:] if one.name in page]
    assert shown_text not in browser.get(links["s2"]).text

    browser.post(links["s1"] + "/tasks/1/appeal", data={"appeal": "One review was of another essay."})
    assert "Appeal from s1 Mira Oss" in run("project status class")
    assert "sent no review" in run("project decide class --person s1 --rater s2 --reason x", status=2)
    assert "0 to 9" in run("project decide class --person s3 --grade 90 --reason x", status=2)
    run(f"project decide class --person s1 --rater {hidden} --reason", "It was.")
    run("project decide class --person s3 --grade 2.5 --reason Copied")
    waiting = browser.get(links["s1"]).text
    assert "It was." not in waiting and "when grades are next released" in waiting
    run("project release class")
    second = grades(project)
    assert {person for person in first if second[person] != pytest.approx(first[person])} == {"s1", "s3"}
    assert second["s3"] == 2.5
    assert "It was." in browser.get(links["s1"]).text
    assert "Appeal from" not in run("project status class")

    run("grade class --no-report")
    with (tmp_path / "results/grades.csv").open(encoding="utf-8-sig") as file:
        assert {row["person"]: float(row["grade"]) for row in csv.DictReader(file)} == pytest.approx(
            second, abs=1e-5
        )
    new = run("project link class --person", "mira oss").split()[0]
    assert (browser.get(links["s1"]).status_code, browser.get(new).status_code) == (404, 200)
    run("project slips class")
    assert (project.folder / "slips.html").read_text(encoding="utf-8").count("<svg") == 8
    run("project export class")
    assert pw.check(tmp_path / "export/ratings.csv").tidy.equals(pw.check(project).tidy)
    assert read_rubrics(tmp_path / "export/rubric.csv") == {"task1": project.task("task1").rubric}


def test_a_release_keeps_an_edited_list_of_comments(make_class, fill_class, run, tmp_path):
    project = make_class()
    fill_class(project)
    comments = pw.grade(project).comments.filter(person="s1")
    hidden, reworded = comments["comment"]
    edited = comments.with_columns(withheld=pl.Series([True, False]), comment=pl.Series([hidden, "Kinder."]))
    edited.write_csv(tmp_path / "comments.csv")
    for flags in "--withhold comments.csv", "":
        run(f"project release class {flags}")
        page = project.page("s1", "en")
        assert [text in page for text in (hidden, reworded, "Kinder.")] == [False, False, True]


def test_a_room_poll_from_the_command_line(make_poll, run, tmp_path):
    poll = make_poll(room=True)
    assert "Nobody has voted" in run("aggregate poll", status=2)
    for name in "abc":
        poll.vote(Respondent(cookie=name), 1, Vote(1, (0.8, 0.2)))
    assert "(open, 3 responses)" in run("project status poll")
    assert '"No" won the vote' in run("project next poll")
    assert "回答 3 件" in run("project status poll --language ja")
    assert "Now open: Which planet" in run("project next poll")
    run("project next poll --question 3")
    assert [one.state for one in poll.questions()] == ["closed", "open", "open"]
    assert "does not apply" in run("project release poll", status=2)
    run("project export poll")
    assert pw.aggregate(tmp_path / "export/responses.csv").answers.equals(pw.aggregate(poll).answers)
    assert [vars(one) | {"id": None, "state": "waiting"} for one in poll.questions()] == [
        vars(one) for one in read_questions(tmp_path / "export/questions.csv")
    ]


def test_options_that_nobody_chose_and_forecasts_reach_aggregate(tmp_path):
    questions = pl.DataFrame(
        {"question": ["A?", "B?", "C?"], "options": "1|2|3", "kind": ["fact", "forecast", ""]}
    )
    with pw.collect_votes(questions, out=tmp_path / "poll") as poll:
        for question in 1, 2:
            for at in range(9):
                poll.vote(Respondent(cookie=str(at)), question, Vote(int(at > 1), (0.4, 0.4, 0.2)))
        crowd = pw.aggregate(poll)
    assert crowd.options["option"].to_list() == ["1", "2", "3"] * 2
    fact, forecast = crowd.answers.to_dicts()
    assert fact["answer"] == forecast["answer"] == "2"
    assert forecast["probability"] < fact["probability"]


def test_a_term_of_individual_and_team_tasks(make_class, fill_class, run):
    project = make_class(tasks="Essay")
    fill_class(project, "Essay")
    rubric = project.task("Essay").rubric
    project.save_task(Task("Talk, part=1", rubric[:1], 2, hand_in=False, team_work=True, rate_team=True))
    project.set_phase("Talk, part=1", "review")
    task = project.task("Talk, part=1")
    for one in project.people():
        student = Student(project, one.person)
        student.rate_team(task, {mate: 1 if mate == "s8" else 4 for mate in student.teammates(task)})
        for review in student.reviews(task):
            student.save_review(
                task, review.handle, Judgement({"Argument": int(review.speaker[1])}), send=True
            )
    assert "--task-weights" in run("project release class --task Essay --missing-work zero", status=2)
    assert "Tlak" in run("project release class --task Essay --task-weights Essay=1,Tlak=1", status=2)
    project.update_settings("grade", {"task_weights": {"Essay": 1, task.name: 1}})
    # The whole term's weights do not hold up its first release, nor show a mark too soon.
    assert "once every task" in run("project release class --task Essay --missing-work zero")
    essays = project.released_grades().cast({"grade": float})
    assert not re.search("Talk|Your course mark", project.page("s1", "en"))
    teams, unchanged = pw.contribution(project, method="webpa").contribution, project.marking_digest()
    keep_course_mark(project, ReleaseOptions(project, contribution=teams))
    assert project.marking_digest() != unchanged
    grading = release(project, [task.name])
    both, parts = grading.grades, dict(grading.course["person", task.name].rows())
    assert parts["s8"] < parts["s7"] / 2
    assert "Your course mark" in project.page("s8", "en")
    assert both.filter(task="Essay")["grade"].to_list() == pytest.approx(essays["grade"].to_list())
    talks = both.filter(task=task.name)
    assert talks["raw_mean"].to_list() == [1, 1, 2, 2, 3, 3, 4, 4]
    assert talks["grade"].n_unique() == 4
    factors = dict(teams["person", "factor"].rows())
    assert (factors["s1"], factors["s7"], factors["s8"]) == pytest.approx((1, 1.6, 0.4))


def test_a_teammate_s_work_is_not_replaced_unseen(make_class, serve, visitor):
    project, browser = make_class(team_work=True), visitor()
    links = serve(project).links
    first, second = (links[person] + "/tasks/1/work" for person in ("s1", "s2"))

    def seen(reply):
        return {"seen": re.search(r'name="seen" value="(\w+)"', reply.text)[1]}

    empty = seen(browser.get(second))
    for _ in range(2):
        assert browser.post(first, data=empty | {"text": "Ours"}).status_code == 200
    refused = browser.post(second, data=empty | {"text": "Mine alone"})
    assert (refused.status_code, "Mine alone" in refused.text) == (409, True)
    assert project.works("task1")[0].text == "Ours"
    browser.post(second, data=seen(refused) | {"text": "Mine alone"})
    assert project.works("task1")[0].text == "Mine alone"


@pytest.mark.parametrize(
    ("rubric", "flags", "said"),
    [
        ("criterion,low,high\nA,5,1\n", "", "row 2"),
        ("criterion,low,high\nA,1,5\na,1,5\n", "", "name of its own"),
        ("criterion,low,high\nA,1,five\n", "", "not a number"),
        ("criterion,low,high,levels\nA,1,5,a|b|c\n", "", "3 words"),
        ("criterion,high\nA,5\n", "", "low"),
        ("criterion,low,high\nA,1,5\n", "--tasks A,a", "already a task"),
        ("criterion,low,high\nA,1,5\n", "--team-work", "no teams"),
        ("criterion,low,high\nA,1,5\n", "--reviews 2", "room for 1 review"),
    ],
)
def test_a_class_that_cannot_be_made_leaves_nothing(run, tmp_path, rubric, flags, said):
    (tmp_path / "rubric.csv").write_text(rubric)
    (tmp_path / "class.csv").write_text("name\nAda\nLev\nKit\nUma\n")
    flags += "" if "--reviews" in flags else " --reviews 1"
    assert said in run(f"collect reviews class.csv --rubric rubric.csv {flags}", status=2)
    assert not (tmp_path / "project").exists()


@pytest.mark.parametrize(
    ("row", "said"),
    [("Q,a;b,", "a|b|c"), ("Q,a|A,", "different"), ("Q,,guess", "fact or forecast"), ("first?,,", "twice")],
)
def test_unusable_questions_are_refused_by_row(run, tmp_path, row, said):
    (tmp_path / "questions.csv").write_text(f"question,options,kind\nFirst?,,\n{row}\n")
    error = run("collect votes questions.csv", status=2)
    assert said in error and "row 3" in error


def test_a_rubric_may_give_each_task_its_own_criteria(make_class):
    rubric = pl.DataFrame(
        {"task": ["", "Essay", "Talk"], "criterion": ["Ideas", "Style", "Voice"], "low": 1, "high": 5}
    )
    tasks = make_class(rubric=rubric).tasks()
    assert [(task.name, task.phase, *(one.name for one in task.rubric)) for task in tasks] == [
        ("Essay", "hand-in", "Ideas", "Style"),
        ("Talk", "waiting", "Ideas", "Voice"),
    ]


def test_files_as_people_save_them(tmp_path):
    (tmp_path / "rubric.csv").write_bytes(
        "観点,最低点,最高点,1,2,3\r\n論理 ,１,3.0,弱い,,強い\r\n,,,,,\r\n".encode("cp932")
    )
    [criterion] = read_rubrics(tmp_path / "rubric.csv")[""]
    assert (criterion.name, criterion.scores, criterion.levels) == (
        "論理",
        range(1, 4),
        {1: "弱い", 3: "強い"},
    )


def test_teams_and_students_may_both_be_numbered(tmp_path):
    roster = pl.DataFrame(
        {"id": [f"{at}" for at in range(1, 9)], "team": [f"{at // 2}" for at in range(2, 10)]}
    )
    rubric = pl.DataFrame({"criterion": ["A", "B"], "low": 0, "high": 20, "weight": [2, 1]})
    with pw.collect_reviews(
        roster, rubric=rubric, reviews=2, talks=True, team_work=True, out=tmp_path / "talks"
    ) as project:
        task = project.task("task1")
        for student in (Student(project, person) for person in roster["id"]):
            for review in student.reviews(task):
                scores = {"A": int(review.speaker.removeprefix("Team ")), "B": 10}
                student.save_review(task, review.handle, Judgement(scores), send=True)
        assert pw.grade(project).grades["raw_mean"].to_list() == [12, 12, 14, 14, 16, 16, 18, 18]
