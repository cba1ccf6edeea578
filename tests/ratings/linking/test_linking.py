from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import panelwise as pw
from panelwise.cli import main

KINDS = {"auto": {}, "many-facet": {"model": "many-facet"}, "jmle": {"estimator": "jmle"}}


@pytest.fixture(scope="module")
def truth():
    return pw.simulate_ratings(persons=80, tasks=2, raters=6, reviews=None, model="many-facet")


@pytest.fixture(scope="module")
def sittings(truth, tmp_path_factory):
    """For each kind of fit: the fit of all the ratings, and what was saved of it."""
    found = {}
    for kind, options in KINDS.items():
        fit, folder = pw.grade(truth.ratings, **options), tmp_path_factory.mktemp(kind)
        fit.save(folder, report=False)
        found[kind] = fit, pw.load(folder)
    return found


def displacement(fit):
    return fit.tables()["displacement"]


def anchors(*rows):
    return pl.DataFrame(rows, ["facet", "element", "measure"], orient="row")


def ablest(truth, count=40):
    chosen = truth.persons.top_k(count, by="ability")["person"].to_list()
    return truth.ratings.filter(pl.col("person").is_in(chosen))


def gaps(new, old, table, column, on):
    both = getattr(new, table).join(getattr(old, table), on)
    return (both[column] - both[f"{column}_right"]).to_numpy()


@pytest.mark.parametrize("kind", KINDS)
def test_scoring_the_same_work_gives_the_same_grades(truth, sittings, kind):
    fit, saved = sittings[kind]
    scored = saved.score(ablest(truth, 5))
    assert np.abs(gaps(scored, fit, "grades", "grade", ["person", "task"])).max() < 0.04
    assert np.abs(gaps(scored, fit, "raters", "severity", "rater")).max() < 1e-5


@pytest.mark.parametrize("kind", KINDS)
def test_an_interval_grows_by_how_far_the_saved_errors_could_move_the_grade(truth, sittings, kind):
    saved, work = sittings[kind][1], ablest(truth, 1).filter(task="task1").with_columns(score=3)[:2]
    (group,), error = saved.record.groups["severity"], 0.3

    def scored(shift, error):
        held = replace(group, values=group.values + shift, errors=np.full_like(group.errors, error))
        record = replace(saved.record, groups=saved.record.groups | {"severity": [held]})
        return replace(saved, record=record).score(work).grades.row(0, named=True)

    exact, doubted = scored(0, 0), scored(0, error)
    # Two raters' own errors move a grade 1/√2 as far as one that they share.
    move = (scored(error, 0)["grade"] - scored(-error, 0)["grade"]) / 2 / 2**0.5
    assert doubted["grade"] == exact["grade"]
    assert (doubted["grade_sd"] ** 2 - exact["grade_sd"] ** 2) ** 0.5 == pytest.approx(move, rel=0.25)
    assert doubted["low"] < exact["low"] and doubted["high"] > exact["high"]


def test_work_that_met_only_the_harshest_rater_is_graded_by_the_saved_pool(truth, sittings):
    fit, saved = sittings["auto"]
    scored = saved.score(truth.ratings.filter(rater=fit.raters.sort("severity")["rater"][-1]))
    assert gaps(scored, fit, "grades", "raw_mean", ["person", "task"]).mean() < -0.3
    assert abs(gaps(scored, fit, "grades", "grade", ["person", "task"]).mean()) < 0.08


@pytest.mark.parametrize("kind", KINDS)
def test_a_new_rater_is_measured_against_the_saved_ones(truth, sittings, kind):
    fit, saved = sittings[kind]
    harshest, severity = fit.raters.sort("severity").select("rater", "severity").row(-1)
    scored = saved.score(truth.ratings.with_columns(pl.col("rater").replace(harshest, "newcomer")))
    found, sd = scored.raters.filter(rater="newcomer").select("severity", "severity_sd").row(0)
    assert found == pytest.approx(severity, abs=sd)
    assert '"newcomer"' in scored.estimates.warnings()[0].english


@pytest.mark.parametrize(
    ("kind", "anchor"), [("auto", "tasks"), ("many-facet", "raters"), ("jmle", "raters"), ("jmle", "tasks")]
)
def test_anchors_keep_an_abler_class_abler(truth, sittings, kind, anchor):
    fit, saved = sittings[kind]
    linked = saved.score(ablest(truth), anchor=anchor)
    advantage = (
        fit.persons.join(linked.persons, "person", how="semi")["ability"].mean()
        - fit.persons["ability"].mean()
    )
    assert linked.estimates.summary()["converged"]
    assert advantage > 0.5
    assert abs(gaps(linked, fit, "persons", "ability", "person").mean()) < 0.3 * advantage


@pytest.mark.parametrize("kind", KINDS)
def test_anchored_persons_show_that_every_rater_has_hardened(truth, sittings, kind):
    fit, saved = sittings[kind]
    # Every other work of each task loses a point, so that both tasks keep their top score.
    harsher = truth.ratings.with_columns(score=(pl.col("score") - pl.int_range(pl.len()) // 12 % 2).clip(1))
    linked = saved.score(harsher, anchor="persons")
    lowered = gaps(linked, fit, "raters", "severity", "rater").mean()
    lowered += gaps(linked, fit, "tasks", "difficulty", "task").mean()
    assert lowered > 0.3
    assert linked.persons["ability"].is_finite().all()


@pytest.mark.parametrize("kind", KINDS)
def test_displacement_finds_the_rater_who_changed(truth, sittings, kind):
    changed = truth.ratings.with_columns(score=(pl.col("score") - (pl.col("rater") == "r2")).clip(1))
    moved = displacement(sittings[kind][1].score(changed)).filter(facet="rater")
    sizes = (moved["displacement"] / moved["displacement_sd"]).to_numpy()
    assert sizes[1] > 5
    assert np.delete(sizes, 1).max() < 0


def test_displacement_is_what_freeing_the_element_alone_would_give(truth, sittings):
    fit = sittings["jmle"][0]
    held = [
        *(("person", *row) for row in fit.persons.select("person", "ability").rows()),
        *(("task", *row) for row in fit.tasks.select("task", "difficulty").rows()),
        *(("rater", *row) for row in fit.raters.select("rater", "severity").rows()),
    ]
    held[-1] = ("rater", "r6", held[-1][2] - 0.2)
    moved = displacement(pw.grade(truth.ratings, estimator="jmle", anchor_file=anchors(*held))).filter(
        element="r6"
    )
    assert moved["displacement"][0] == pytest.approx(0.2, abs=0.01)
    assert moved["displacement_sd"][0] == pytest.approx(fit.raters["severity_sd"][-1], rel=0.02)


@pytest.mark.parametrize("kind", ["many-facet", "jmle"])
def test_one_anchor_moves_the_origin_and_no_grade(truth, sittings, kind):
    fit = sittings[kind][0]
    table = anchors(("Raters", "R1", fit.raters["severity"][0] + 1), ("rater", "absent", 0.0))
    moved = pw.grade(truth.ratings, anchor_file=table, **KINDS[kind])
    tolerance = 1e-3 if kind == "jmle" else 0.05
    assert gaps(moved, fit, "persons", "ability", "person") == pytest.approx(1, abs=tolerance)
    assert np.abs(gaps(moved, fit, "grades", "grade", ["person", "task"])).max() < tolerance
    assert '"absent"' in moved.estimates.warnings()[0].english


def test_single_elements_can_be_chosen_and_new_tasks_linked(truth, sittings):
    fit, saved = sittings["jmle"]
    renamed = truth.ratings.with_columns(pl.col("task").replace("task2", "task3"))
    linked = saved.score(renamed, anchor=["rater=r2", "task=task1"])
    assert displacement(linked)["element"].to_list() == ["task1", "r2"]
    assert linked.tasks["difficulty"].to_numpy() == pytest.approx(fit.tasks["difficulty"], abs=1e-3)


def test_a_score_that_the_saved_fit_never_saw_counts_as_the_nearest(sittings):
    new = pl.DataFrame({"person": ["a", "b", "c"], "task": "task1", "rater": "r1", "score": [3.2, 3, 1]})
    scored = sittings["jmle"][1].score(new)
    assert scored.grades["grade"][0] == pytest.approx(scored.grades["grade"][1])
    assert scored.grades["raw_mean"][0] == 3.2
    assert "1 rating had a score" in scored.estimates.warnings()[0].english


def test_the_anchors_of_a_facets_specification_are_held(tmp_path):
    lines = [
        "Facets=2",
        "Models=?,?,R3",
        "Labels=",
        "1,Students",
        "1-4",
        "*",
        "2,Raters,A",
        "1=Hale,0.42",
        "2=Ishii",
    ]
    scores = [(1, 2), (2, 2), (0, 1), (3, 1)]
    data = [
        f"{person},{rater},{score}"
        for person, row in enumerate(scores, 1)
        for rater, score in enumerate(row, 1)
    ]
    (tmp_path / "study.txt").write_text("\n".join([*lines, "*", "Data=", *data]))
    for estimator in ("mcmc", "jmle"):
        found = pw.grade(tmp_path / "study.txt", estimator=estimator)
        assert found.estimates.summary()["model"] == "many-facet"
        assert found.raters.filter(rater="Hale")["severity"][0] == pytest.approx(0.42)
    with pytest.raises(pw.InputError, match="logits"):
        pw.grade(tmp_path / "study.txt", model="auto")


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({"task": pl.col("task") + "b"}, {}, 'not seen the task or criterion "task1b"'),
        ({"score": pl.col("score") * 2}, {}, "scores run from 1 to 5"),
        ({"rater": pl.col("rater") + "b"}, {"anchor": "raters"}, "no such rater in common"),
        ({}, {"anchor": "rater=nobody"}, "holds nothing"),
        ({}, {"anchor": "days"}, "Choose from person, rater"),
        ({}, {"model": "usami"}, "Leave out --model"),
        ({}, {"estimator": "jmle"}, "Leave out --estimator"),
        ({}, {"fit": None, "anchor": "raters"}, "Name one with --fit"),
        ({}, {"fit": None, "anchor_file": anchors(("rater", "r1", "high"))}, "row 1|row 2"),
        ({}, {"fit": None, "anchor_file": anchors(("rater", "r1", 500))}, "in logits"),
        ({}, {"fit": None, "anchor_file": anchors(("rater", "r1", 0), ("rater", "r1", 1))}, "two different"),
        ({}, {"fit": None, "anchor_file": anchors(("rater", "nobody", 0))}, "None of the elements"),
    ],
)
def test_what_cannot_be_linked_is_refused(truth, sittings, change, options, message):
    with pytest.raises(pw.InputError, match=message):
        pw.grade(truth.ratings.with_columns(**change), **{"fit": sittings["auto"][1]} | options)


def test_the_command_saves_a_fit_and_never_writes_over_the_one_it_reads(truth, tmp_path):
    truth.ratings.write_csv(tmp_path / "ratings.csv")
    command = ["grade", str(tmp_path / "ratings.csv"), "--no-report"]
    spring, autumn = str(tmp_path / "spring"), str(tmp_path / "autumn")
    assert main([*command, "--estimator", "jmle", "--out", spring]) == 0
    assert (
        main([*command, "--fit", spring, "--anchor", "rater=r1", "--anchor", "tasks", "--out", autumn]) == 0
    )
    assert pl.read_csv(tmp_path / "autumn" / "displacement.csv")["element"].to_list() == [
        "task1",
        "task2",
        "r1",
    ]
    assert main([*command, "--fit", spring, "--out", spring]) == 2
