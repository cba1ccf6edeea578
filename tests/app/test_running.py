import polars as pl
import pytest

import panelwise as pw
from panelwise.app.downloads import download
from panelwise.app.orders import Order
from panelwise.app.running import Runner


@pytest.fixture
def team_work(tmp_path):
    """Six teams' works on two tasks, with two criteria scored in words."""
    table = pw.simulate_ratings(persons=6, raters=4, tasks=2, criteria=2, categories=3).ratings
    table = table.with_columns(pl.col("score").replace_strict({1: "Meh", 2: "Fine", 3: "Wow"}))
    table.write_csv(tmp_path / "ratings.csv")
    teams = table["person"].unique().sort()
    roster = pl.DataFrame({"name": [f"n{at}" for at in range(12)], "team": [*teams, *teams]})
    roster.write_csv(tmp_path / "roster.csv")
    options = {"roster": str(tmp_path / "roster.csv"), "team": "team", "scale": "Meh,Fine,Wow"}
    return [tmp_path / "ratings.csv"], options | {"criterion_weights": "criterion1=2"}


def test_marks_for_a_suggested_team_s_weighted_criteria_become_its_members_grades(team_work, tmp_path):
    paths, options = team_work
    runner = Runner()
    view = runner.run(Order("grade", paths, options, []), "en").view
    team, task = view["works"][0]["person"], view["works"][0]["task"]
    criteria = [part["criterion"] for part in view["criteria"] if part["task"] == task]
    assert (view["weighted"], criteria, len(view["persons"])) == (True, ["criterion1", "criterion2"], 6)

    marks = [(team, task, "criterion1", 3), (team, task, "criterion2", 1.5)]
    files = runner.run(Order("grade", paths, options, marks), "en").files
    assert files["grades.csv"].filter(status="staff").select("team", "grade").rows() == [(team, 7.5)] * 2

    (tmp_path / "marks.csv").write_bytes(download(files, "staff_marks.csv"))
    options = options | {"staff": str(tmp_path / "marks.csv")}
    assert pw.grade(paths, **options).grades.equals(files["grades.csv"])
    with pytest.raises(pw.InputError, match="both on the page and in a file"):
        runner.run(Order("grade", paths, options, marks), "en")
