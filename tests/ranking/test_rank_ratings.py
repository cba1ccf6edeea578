"""`rank` on ratings: the table, the correction by marks, and reviewers' confidence."""

from pathlib import Path

import numpy as np
import polars as pl
import pytest
from scipy import sparse, stats

import panelwise as pw
from benchmarks.judge_panels import PANELS, Judges, simulate
from panelwise.messages import in_language
from panelwise.ranking.families import leaning_variance, rater_families
from panelwise.ranking.regression import CoefficientGroup, Spread, regress
from panelwise.ranking.standings import Scores, differences, interval, places, ranking
from panelwise.ranking.works import Works, mean_grades, mean_marks

EXAMPLES = Path(__file__).parents[2] / "examples"


def scores_of(draws, **more):
    count, details = len(draws), pl.DataFrame({"reviews": [3] * len(draws)})
    names = [f"p{number}" for number in range(count)]
    return Scores(
        names, draws, None, details, details, np.ones(count), np.ones(count), draws.mean(axis=1), **more
    )


def works_of(grades, departures=None, variance=0.05):
    person, task = np.indices(grades.shape).reshape(2, -1)
    departures = np.zeros((grades.size, 0)) if departures is None else departures.reshape(grades.size, -1)
    return Works(person, task, grades.ravel(), np.full(grades.size, variance), departures, -14, 14)


def some_marks(truth, each, generator):
    chosen = generator.permuted(np.tile(np.arange(truth.shape[1]) < each, (len(truth), 1)), axis=1)
    return np.where(chosen, truth, np.nan)


@pytest.mark.parametrize("persons", [3, 300])
def test_differences_match_the_normal_distribution(persons):
    generator = np.random.default_rng(0)
    draws = (
        -0.5 * np.arange(persons)[:, None]
        + generator.normal(size=(persons, 2048))
        + generator.normal(size=2048)
    )
    table = differences(scores_of(draws), "these")
    assert len(table) == persons * (persons - 1) // 2
    assert (table["high"] - table["low"]).to_numpy() == pytest.approx(2 * 1.645 * np.sqrt(2), rel=0.15)
    assert table["probability"].to_numpy() == pytest.approx(
        stats.norm.cdf(table["difference"] / np.sqrt(2)), abs=0.05
    )


def test_equal_marks_share_a_place_and_lower_may_be_better():
    table = ranking(scores_of(np.array([[3.0], [1], [2], [2]]).repeat(64, axis=1), direction=-1), "these", 2)
    assert table.select("person", "rank", "rank_low", "rank_high", "top_probability", "decision").rows() == [
        ("p1", 1, 1, 1, 1, "in"),
        ("p2", 2, 2, 3, 0.5, "discuss"),
        ("p3", 2, 2, 3, 0.5, "discuss"),
        ("p0", 4, 4, 4, 0, "out"),
    ]


def test_places():
    assert [places(top, 57) for top in (10, "10", "25%", "１０", "0.1%", None)] == [10, 10, 14, 10, 1, None]
    for top in 0, 58, "0%", "150%", 0.25, "ten", "-1":
        with pytest.raises(pw.InputError, match="number of places"):
            places(top, 57)


def test_regression_matches_generalised_least_squares():
    generator = np.random.default_rng(1)
    design, group, weights = generator.normal(size=(30, 2)), np.arange(30) % 5, generator.uniform(0.5, 2, 30)
    values, blocks = generator.normal(size=30), [CoefficientGroup(2, Spread(0.7), mean=1)]
    fit = regress(
        sparse.csr_array(design), values, weights, blocks, Spread(1.5), 20_000, generator, (group, Spread(2))
    )
    inverse = np.linalg.inv(np.diag(1.5**2 / weights) + 4 * (group[:, None] == group))
    covariance = np.linalg.inv(design.T @ inverse @ design + np.eye(2) / 0.49)
    assert fit.coefficients[0].mean(axis=1) == pytest.approx(
        covariance @ (design.T @ inverse @ values + 1 / 0.49)
    )
    assert np.cov(fit.coefficients[0]) == pytest.approx(covariance, abs=0.05 * covariance.max())


def test_the_interval_for_new_tasks_is_the_paired_t_interval():
    generator = np.random.default_rng(2)
    grades = generator.normal(size=(3, 6)) + 3 * generator.normal(size=6)
    means = mean_grades(
        works_of(grades, variance=0), grades.mean(axis=1)[:, None].repeat(40_000, axis=1), generator
    )
    expected = stats.ttest_rel(grades[0], grades[1]).confidence_interval(0.9)
    found = np.ravel(interval(means.new[:1] - means.new[1:2]))
    assert found == pytest.approx(expected, abs=0.03 * (expected[1] - expected[0]))


def test_a_person_who_lacks_the_hard_tasks_gains_nothing():
    grades, kept = np.tile([1.0, 1, 5, 5], 3), np.r_[2:12]
    person, task = np.indices((3, 4)).reshape(2, -1)[:, kept]
    works = Works(person, task, grades[kept], np.zeros(10), np.zeros((10, 0)), 0, 9)
    own = works.means(works.grade)[:, None].repeat(64, axis=1)
    assert mean_grades(works, own, np.random.default_rng(0)).these == pytest.approx(3, abs=1e-3)


@pytest.mark.parametrize(("relation", "most"), [(1.0, 0.75), (0.0, 1.0)])
def test_marks_with_raters_beat_the_marks_alone_even_if_the_raters_order_is_wrong(relation, most):
    generator, errors, covered = np.random.default_rng(3), [], []
    for _ in range(20):
        level, luck = generator.normal(size=(12, 1)), generator.normal(size=(12, 60))
        truth = level + luck + generator.normal(size=luck.shape)
        seen = relation * level + generator.normal(0, 1.2 - relation, level.shape) + luck
        marks = some_marks(truth, 5, generator)
        found, target = mean_marks(works_of(seen), marks.ravel(), 256, generator).these, truth.mean(axis=1)
        errors.append([(found.mean(axis=1) - target) ** 2, (np.nanmean(marks, axis=1) - target) ** 2])
        low, high = interval(found)
        covered.append((low < target) & (target < high))
    ours, alone = np.sqrt(np.mean(errors, axis=(0, 2)))
    assert ours < most * alone
    assert np.mean(covered) == pytest.approx(0.9, abs=0.08)


def test_a_few_very_different_persons_lose_nothing_to_raters_who_see_another_order():
    generator, errors = np.random.default_rng(5), []
    for _ in range(12):
        truth, seen = generator.normal(generator.uniform(-6, 6, (2, 4, 1)), 1, (2, 4, 40))
        marks = some_marks(truth, 5, generator)
        found = mean_marks(works_of(seen), marks.ravel(), 256, generator).these.mean(axis=1)
        errors.append(found - np.nanmean(marks, axis=1))
    # The marks' own means err by 0.42. Straying from them by 0.15 would add 6% to that.
    assert np.sqrt(np.mean(np.square(errors))) < 0.15


@pytest.mark.parametrize("tasks", [1, 3])
def test_a_chairs_few_marks_do_not_discredit_the_reviewers(tasks):
    generator = np.random.default_rng(7)
    grades, marks = (
        generator.normal(generator.normal(size=(60, 1)), 0.3, (60, tasks)),
        np.full((60, tasks), np.nan),
    )
    marks[0, 0] = grades[0, 0]
    found = mean_marks(works_of(grades), marks.ravel(), 512, generator).these.mean(axis=1)
    assert np.polyfit(grades.mean(axis=1), found, 1)[0] > 0.9


def test_a_rival_prior_gets_its_posterior_chance():
    values, design = np.array([0.9, 1.4, 0.2]), sparse.csr_array(np.ones((3, 1)))
    free, none = CoefficientGroup(1, Spread(0.5, 0.6), mean=1), CoefficientGroup(1, Spread(1e-6))
    fit = regress(
        design, values, np.ones(3), [free], Spread(1), 4000, np.random.default_rng(0), None, ([none], 0.7)
    )
    sds = 0.5 * np.exp(0.6 * stats.norm.ppf(np.linspace(0.005, 0.995, 100)))
    ours = np.mean([stats.multivariate_normal.pdf(values, [1, 1, 1], np.eye(3) + sd**2) for sd in sds])
    rivals = stats.norm.pdf(values).prod()
    expected = 0.7 * rivals / (0.7 * rivals + 0.3 * ours)
    assert np.mean(np.abs(fit.coefficients[0]) < 1e-4) == pytest.approx(expected, abs=0.02)


@pytest.mark.parametrize("name", PANELS)
def test_families_are_told_from_judges_who_are_merely_good(name):
    log = simulate(PANELS[name], 0, prompts=500)[0].sample(fraction=0.9, seed=0)
    totals = log.select(
        person=pl.col("model").cast(str), task=pl.col("prompt").cast(str), rater="judge", total="score"
    )
    assert list(map(len, rater_families(totals))) == [one.count for one in PANELS[name] if one.count > 1]


def test_a_judge_under_three_names_counts_once():
    log = simulate([Judges(leaning=0.4), Judges(), Judges()], 1, systems=4, prompts=30)[0]
    copies = [log.filter(judge="j0").with_columns(judge=pl.lit(name)) for name in ("k1", "k2")]
    once, thrice = pw.rank(log), pw.rank(pl.concat([log, *copies]))
    assert thrice.summary["families"] == [["j0", "k1", "k2"]] and "count as one" in str(thrice)
    width = (once.ranking["high"] - once.ranking["low"]).mean()
    for column in "score", "low", "high":
        assert (once.ranking[column] - thrice.ranking[column]).abs().max() < width / 4


@pytest.mark.parametrize("sd", [0, 0.3])
def test_judges_who_differ_about_systems_leave_the_variance_of_their_mean(sd):
    generator, person = np.random.default_rng(6), np.arange(60).repeat(50)
    levels = generator.normal(size=60)
    leanings = generator.normal(0, sd, (60, 4)) + np.outer(levels, [-0.3, 0, 0.1, 0.2]) + [1, 0, 0, -1]
    found = leaning_variance(generator.normal(leanings[person]), person, levels)
    # There are 174 degrees of freedom.
    assert found.mean() == pytest.approx(sd**2 / 4, abs=3 * (2 / 174) ** 0.5 * (sd**2 + 1 / 50) / 4)


def test_a_system_whose_worst_outputs_fail_is_not_flattered():
    log, quality = simulate([Judges()] * 3, 2, systems=3, prompts=60)
    worst = np.argsort(quality[0])[:15].tolist()
    failed = (pl.col("model") == 100) & pl.col("prompt").is_in(worst)
    whole, absent, result = (
        pw.rank(calls)
        for calls in (log, log.filter(~failed), log.with_columns(error=pl.when(failed).then(True)))
    )
    truth, flattered, found = (
        one.ranking.filter(person="100").row(0, named=True) for one in (whole, absent, result)
    )
    assert found["low"] < truth["score"] < flattered["low"] and found["score"] < flattered["score"]
    assert result.summary["warning_keys"].count("rank.failed_works") == 1


def test_marks_show_which_rater_to_trust_and_stand_when_all_are_given():
    generator = np.random.default_rng(4)
    truth, shared = generator.normal(size=(2, 6, 80))
    totals = np.stack([truth, shared, shared], axis=2) + generator.normal(0, 0.2, (6, 80, 3))
    works = works_of(totals.mean(axis=2), totals - totals.mean(axis=2, keepdims=True))
    slope, *departures = mean_marks(works, some_marks(truth, 10, generator).ravel(), 256, generator).weights
    each = np.array(departures) + (slope - sum(departures)) / 3
    assert [each[0], each[1:].sum()] == pytest.approx([1, 0], abs=0.15)
    complete = mean_marks(works, truth.ravel(), 64, generator).these
    assert complete == pytest.approx(truth.mean(axis=1)[:, None].repeat(64, axis=1))


@pytest.fixture(scope="module")
def judged():
    return pw.rank(EXAMPLES / "simulated_judges.jsonl", scale="1-5")


def test_marks_demote_the_system_that_all_judges_favour(judged):
    marked = pw.rank(
        EXAMPLES / "simulated_judges.jsonl", scale="1-5", staff=EXAMPLES / "simulated_judges.marks.csv"
    )
    assert judged.ranking["person"][0] == "cedar"
    assert marked.ranking["person"][0] == "alder"
    given = pl.read_csv(EXAMPLES / "simulated_judges.marks.csv").rename({"model": "person", "prompt": "task"})
    assert marked.to_mark.join(given, ["person", "task"]).is_empty()


def test_the_picks_spread_over_tasks_and_can_be_given_back(judged):
    assert judged.to_mark["task"].n_unique() == 10
    assert judged.to_mark["person"].n_unique() > 1
    again = pw.rank(EXAMPLES / "simulated_judges.jsonl", staff=judged.to_mark.with_columns(score=3))
    assert again.summary["staff"]["marks"] == 10


def test_a_person_whom_only_staff_marked_is_ranked():
    frame = pl.DataFrame({"person": [*"aabbcc"], "rater": [*"xyxyxy"], "score": [4, 4, 3, 2, 1, 2]})
    table = pw.rank(
        frame, scale="1-5", staff=pl.DataFrame({"person": ["b", "late"], "score": [2, 5]})
    ).ranking
    assert table.select("person", "score", "low", "reviews").row(0) == ("late", 5, 5, 0)


def test_the_files_the_text_and_the_report(judged, tmp_path, browser, accessibility_faults):
    judged.save(tmp_path)
    table = pl.read_csv(tmp_path / "ranking.csv")
    assert table.columns[:8] == [
        "person",
        "score",
        "low",
        "high",
        "rank",
        "rank_low",
        "rank_high",
        "top_probability",
    ]
    assert table["top_probability"].sum() == pytest.approx(1, abs=1e-4)
    assert (table["score"] - table["raw_mean"]).abs().max() < 0.1
    assert (table["new_high"] - table["new_low"] > table["high"] - table["low"]).all()
    assert "are for these" in str(judged)
    with in_language("ja"):
        assert "最上位" in str(judged)
    page = browser.new_page()
    page.goto((tmp_path / "report.html").as_uri())
    assert accessibility_faults(page) == {}


def conference(generator, effect):
    """Sure reviewers have e^-effect times the usual noise, and unsure ones e^effect times."""
    quality, paper = generator.normal(size=150), np.repeat(np.arange(150), 3)
    reviewer = np.concatenate([generator.choice(40, 3, replace=False) for _ in range(150)])
    confidence = generator.integers(1, 4, 450)
    score = 5 + 1.2 * quality[paper] + generator.normal(0, np.exp(-effect * (confidence - 2)))
    columns = {
        "paper": paper + 100,
        "reviewer": [f"r{one}" for one in reviewer],
        "score": score.round().clip(1, 10),
    }
    return pl.DataFrame(columns | {"sure": confidence}), quality


def test_confidence_counts_as_far_as_the_reviews_bear_it_out():
    frame, quality = conference(np.random.default_rng(5), 0.7)
    plain, sure = pw.rank(frame.drop("sure")), pw.rank(frame, confidence="sure", top="25%")
    before, after = (np.corrcoef(one.ranking.sort("person")["score"], quality)[0, 1] for one in (plain, sure))
    assert after > before
    assert 4 < sure.summary["confidence_weight"] < 40
    assert sure.ranking["top_probability"].sum() == pytest.approx(38)
    # A paper that only unsure reviewers read is less sure, which weights within a paper cannot show.
    widths = sure.ranking.sort("person").select(pl.col("high") - pl.col("low")).to_series()
    assert np.corrcoef(widths, frame["sure"].to_numpy().reshape(-1, 3).mean(axis=1))[0, 1] < -0.4
    idle = pw.grade(conference(np.random.default_rng(5), 0)[0], confidence="sure")
    assert idle.summary["confidence_weight"] < 1.6


def test_equal_reviews_share_a_rank_and_scores_are_the_grades():
    scores = {"a": [5, 4, 4], "b": [5, 4, 4], "c": [3, 3, 2], "d": [2, 1, 2], "e": [4, 3, 3]}
    rows = [(name, rater, score) for name in scores for rater, score in zip("xyz", scores[name], strict=True)]
    frame = pl.DataFrame(rows, ["person", "rater", "score"], orient="row")
    table = pw.rank(frame, top=1).ranking
    assert table["rank"].to_list() == [1, 1, 3, 4, 5]
    assert table["top_probability"][0] == table["top_probability"][1]
    assert table.sort("person")["score"].to_numpy() == pytest.approx(
        pw.grade(frame).grades["grade"].to_numpy(), abs=0.02
    )
    assert pw.rank(frame, lower_is_better=True).ranking["person"][0] == "d"


def test_summeval_with_ten_marks_for_each_system(real_data):
    experts = pl.read_csv(real_data / "ratings/summeval.truth.csv")
    works = experts.select("person", "task").unique().sort(pl.all())
    drawn = works[np.random.default_rng(0).permutation(len(works))].group_by("person").head(10)
    result = pw.rank(real_data / "ratings/summeval.csv", staff=experts.join(drawn, ["person", "task"]))
    both = result.ranking.join(experts.group_by("person").agg(truth=pl.col("score").sum() / 300), "person")
    assert result.summary["converged"]
    # The marks alone err by 0.64, and one draw's error varies by about 0.07 around 0.35.
    assert both.select(((pl.col("score") - pl.col("truth")) ** 2).mean().sqrt()).item() < 0.56


@pytest.mark.parametrize(("systems", "prompts", "weak"), [(200, 1, 2), (4, 100, 1), (3, 30, 2)])
def test_weak_outsiders_do_not_make_a_family_of_good_judges(systems, prompts, weak):
    panel, found = [Judges(noise=0.4)] * 2 + [Judges(noise=1.5, slope=0.5)] * weak, 0
    for seed in range(40):
        totals = simulate(panel, seed, systems, prompts)[0].select(
            person=pl.col("model").cast(str), task=pl.col("prompt").cast(str), rater="judge", total="score"
        )
        found += len(rater_families(totals))
    # At one false family in 200 panels, two in 40 would come 2% of the time.
    assert found <= 1
