from collections import Counter

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import panelwise as pw
from panelwise.cli import main
from panelwise.tables.read import read_ratings
from panelwise.tables.subsets import subsets


def roster(size, team_size=1):
    return pl.DataFrame(
        {"person": [f"s{n}" for n in range(size)], "team": [f"T{n // team_size}" for n in range(size)]}
    )


def assert_keeps_the_rules(plan, students):
    team, rows = dict(students["person", "team"].rows()), plan["task", "person", "rater"].rows()
    assert all(team[person] != team[rater] for _, person, rater in rows)
    assert not {(task, rater, person) for task, person, rater in rows} & set(rows)
    assert len({row[1:] for row in rows}) == len(rows)


@given(st.integers(24, 60), st.integers(2, 4), st.integers(1, 3), st.integers(1, 4), st.integers(0, 99))
def test_plans_are_even_connected_and_keep_the_rules(size, reviews, tasks, team_size, seed):
    students = roster(size, team_size)
    plan = pw.plan(students, reviews, tasks=tasks, seed=seed).plan
    assert_keeps_the_rules(plan, students)
    for side in "person", "rater":
        assert plan.group_by("task", side).len()["len"].to_list() == [reviews] * size * tasks
    for _, one in plan.group_by("task"):
        assert len(subsets(read_ratings(one.with_columns(score=pl.int_range(pl.len()) % 2)), "work")) == 1


@pytest.mark.parametrize("size, reviews, tasks, team_size", [(7, 3, 2, 1), (13, 3, 4, 1), (12, 4, 2, 4)])
def test_a_class_with_no_pair_to_spare(size, reviews, tasks, team_size):
    plan = pw.plan(roster(size, team_size), reviews, tasks=tasks).plan
    assert len(plan) == size * reviews * tasks
    assert_keeps_the_rules(plan, roster(size, team_size))


def test_a_roomy_class_has_no_mutual_pairs_across_tasks():
    pairs = set(pw.plan(roster(40), 3, tasks=4).plan["person", "rater"].rows())
    assert not pairs & {pair[::-1] for pair in pairs}


def test_row_order_does_not_matter_but_the_seed_does():
    students = roster(30, 3)
    assert pw.plan(students, 3).plan.equals(pw.plan(students.reverse(), 3).plan)
    assert not pw.plan(students, 3).plan.equals(pw.plan(students, 3, seed=2).plan)


@pytest.mark.parametrize(
    "students, options, cause",
    [
        (roster(4), {"reviews": 4}, "only 3 works"),
        (roster(6), {"reviews": 3}, "room for 2 each"),
        (roster(12), {"reviews": 3, "tasks": 4}, "--repeat-pairs"),
        (roster(9, 6), {"reviews": 2}, "a team of 6"),
        (roster(9), {"reviews": 0}, "--reviews must be"),
        (roster(9), {"reviews": 2, "tasks": 0}, "--tasks must be"),
        (roster(9), {"reviews": 2, "team": "table"}, "no column"),
        (pl.concat([roster(9), roster(1)]), {"reviews": 2}, '"s0" is listed twice'),
        (roster(9).rename({"person": "Ann"}), {"reviews": 2}, "who the students are"),
    ],
)
def test_an_impossible_request_says_why(students, options, cause):
    with pytest.raises(pw.InputError, match=cause):
        pw.plan(students, **options)


def test_pairs_repeat_only_when_allowed():
    assert len(pw.plan(roster(8), 3, tasks=5, repeat_pairs=True).plan) == 8 * 3 * 5


def test_common_works_link_single_reviews():
    assert "not all raters are linked" in str(pw.plan(roster(20), 1))
    result = pw.plan(roster(20), 1, common=2)
    assert result.summary["subsets"] == 1
    # All but its author, and those whom its author reviews.
    assert sorted(Counter(result.plan["person"]).values())[-2] >= 17
    assert_keeps_the_rules(result.plan, roster(20))


def test_team_work_is_shared_evenly_among_other_teams():
    students = roster(22, 4)
    plan = pw.plan(students, 2, team_work=True).plan
    assert plan.join(students, left_on=["rater", "person"], right_on=["person", "team"]).is_empty()
    assert set(Counter(plan["person"]).values()) == {7, 8}


def test_mending_keeps_what_was_assigned():
    before = pw.plan(roster(30, 3), 3, tasks=2).plan
    # s0 leaves, s1 hands in nothing, and s30 joins late.
    students = roster(31, 3).slice(1).with_columns(submitted=pl.col("person") != "s1")
    after = pw.plan(students, 3, keep=before).plan
    standing = before.filter(~pl.col("person").is_in(["s0", "s1"]), pl.col("rater") != "s0")
    assert after.filter(~pl.col("new")).drop("new").equals(standing)
    assert_keeps_the_rules(after, students)
    for side, count in ("person", 29), ("rater", 30):
        loads = after.group_by("task", side).len()["len"]
        assert len(loads) == 2 * count and set(loads) <= {3, 4}
    assert not pw.plan(students, 3, keep=after).plan["new"].any()


def test_a_further_task_gets_new_pairs():
    before = pw.plan(roster(12), 3, tasks=2).plan
    after = pw.plan(roster(12), 3, tasks=3, keep=before).plan
    assert set(after.filter("new")["task"]) == {"task3"}
    assert_keeps_the_rules(after, roster(12))


def test_the_command(tmp_path):
    roster(10).write_csv(tmp_path / "roster.csv")
    arguments = ["plan", str(tmp_path / "roster.csv"), "--out", str(tmp_path / "out"), "--reviews"]
    assert main([*arguments, "2", "--tasks", "Essay,Report"]) == 0
    plan = pl.read_csv(tmp_path / "out" / "plan.csv")
    assert plan.columns == ["task", "person", "rater"] and set(plan["task"]) == {"Essay", "Report"}
    assert main([*arguments, "20"]) == 2
