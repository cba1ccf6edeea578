"""The pairs model against outside answers: quadrature, other programs' fits, and its own prior."""

import numpy as np
import polars as pl
import pytest
from scipy.special import expit

import panelwise as pw
from panelwise.options.reading import PairOptions, RatingOptions
from panelwise.ranking.bradley_terry import (
    CONSISTENCY,
    POSITION,
    STRENGTH_PRIOR,
    TIE,
    WIDEST_SPREAD,
    Comparisons,
    comparisons,
    predict,
)
from panelwise.ranking.hamiltonian import sample_pairs
from panelwise.ranking.laplace import approximate_pairs
from panelwise.ranking.simulation import Population, simulate
from panelwise.tables.read import read_ranked

PLAIN = Population(task_sd=0, log_consistency_sd=0, position_mean=0, position_sd=0, ties=0)


def cells_of(frame):
    pairs = read_ranked(frame, RatingOptions(), PairOptions())
    return comparisons(pairs, pairs.rater.index).merged()


def by_name(result):
    return result.ranking.sort(pl.col("person").str.len_chars(), "person")


def test_two_persons_match_quadrature():
    frame = pl.DataFrame({"winner": ["x"] * 7 + ["y"] * 2, "loser": ["y"] * 7 + ["x"] * 2})
    gap, sd = np.linspace(-12, 12, 1201)[:, None], np.linspace(0.05, WIDEST_SPREAD, 600)
    prior = sd ** (-2 * STRENGTH_PRIOR.shape - 2) * np.exp(-(STRENGTH_PRIOR.scale + gap**2 / 4) / sd**2)
    density = (prior * expit(gap) ** 7 * expit(-gap) ** 2).sum(axis=1)
    posterior = sample_pairs(cells_of(frame), 1)
    error = posterior.sd[0] / np.sqrt(posterior.ess[0])
    assert posterior.mean[0] == pytest.approx(density @ gap[:, 0] / density.sum() / 2, abs=4 * error)


# choix 0.4.1's ilsr_pairwise and evalica 0.4.2's bradley_terry, as centred logs, on the table below.
WINS = np.array([[0, 530, 700, 410], [270, 0, 90, 600], [100, 60, 0, 220], [190, 400, 330, 0]])
CHOIX = [0.8288, 0.1394, -0.76, -0.2082]
EVALICA_WITH_TIES = [0.7655, 0.0891, -0.6709, -0.1837]


@pytest.mark.parametrize(("ties", "expected"), [(0, CHOIX), (100, EVALICA_WITH_TIES)])
def test_plain_strengths_agree_with_choix_and_evalica(ties, expected):
    rows = [(f"s{a}", f"s{b}", "left", WINS[a, b]) for a, b in zip(*np.nonzero(WINS), strict=True)]
    rows += [("s0", "s2", "tie", ties), ("s1", "s3", "tie", 3 * ties)]
    frame = pl.DataFrame(rows, ["left", "right", "winner", "count"], orient="row")
    assert by_name(pw.rank(frame, plain=True))["strength"].to_numpy() == pytest.approx(expected, abs=0.01)


def test_simulation_based_calibration():
    """With parameters drawn from the prior, their ranks among the draws are uniform."""
    generator, persons, raters, count, ranks = np.random.default_rng(1), 6, 4, 80, []
    for run in range(24):
        left, rater = generator.integers(persons, size=count), np.arange(count) % raters
        right, ones = (left + generator.integers(1, persons, count)) % persons, np.ones(count)
        shape = persons, raters, (CONSISTENCY, TIE, POSITION), left, right, rater, ones[:, None], ones
        blank, parts = Comparisons(*shape, ones, ones), []
        for prior, size in zip([STRENGTH_PRIOR, *blank.priors], [persons, *[raters] * 3], strict=True):
            sds = np.sqrt(prior.scale / generator.gamma(prior.shape, size=50))
            parts.append(
                generator.normal(
                    generator.normal(prior.mean, prior.mean_sd), sds[sds < WIDEST_SPREAD][0], size
                )
            )
        parts[0] -= parts[0].mean()
        parts[1] -= np.log(np.exp(parts[1]).mean())
        truth, luck = np.concatenate(parts), generator.random(count)
        found = predict(blank, truth)
        tied = luck < found.tie
        lead = np.where(luck < found.tie + (1 - found.tie) / 2 + found.lean, 0.5, -0.5) * ~tied
        cells = Comparisons(*shape, lead, tied * 1.0)
        unit = cells.shares() @ np.exp(parts[1])
        truth = np.concatenate([parts[0] * unit, parts[1] - np.log(unit), *parts[2:]])
        draws = sample_pairs(cells, run).spaced(512, slice(len(truth)))
        ranks.append((draws < truth[:, None]).mean(axis=1))
    # Parameters of one run go together, so the error is measured between runs.
    for statistic in np.array(ranks) - 0.5, np.abs(np.array(ranks) - 0.5) - 0.25:
        for rows in slice(0, 6), slice(6, 10), slice(10, 14), slice(14, 18):
            means = statistic[:, rows].mean(axis=1)
            assert abs(means.mean()) < 3.8 * means.std(ddof=1) / np.sqrt(len(means))


def test_the_approximation_for_large_tables_matches_sampling():
    cells = cells_of(simulate(30, 4, 1, 20_000, Population(), np.random.default_rng(2)).pairs)
    posterior, (draws, converged) = sample_pairs(cells, 1), approximate_pairs(cells, 1, 4000)
    mean, sd = posterior.mean[: cells.size], posterior.sd[: cells.size]
    assert converged
    assert np.abs((draws.mean(axis=1) - mean) / sd).max() < 0.3
    assert draws.std(axis=1) / sd == pytest.approx(1, abs=0.15)


def test_position_length_and_self_preference_are_found_and_taken_out():
    """All four are equal, but "first" is mostly shown first, "long" is long, and "vain" also judges."""
    generator, count, names = np.random.default_rng(3), 12_000, np.array(["first", "long", "vain", "other"])
    left = generator.choice(4, count, p=[0.55, 0.15, 0.15, 0.15])
    right, rater = (left + generator.integers(1, 4, count)) % 4, generator.choice(["vain", "fair"], count)
    lengths = [np.exp(generator.normal(5 + (side == 1), 0.6)).round() for side in (left, right)]
    own = ((left == 2) * 1.0 - (right == 2)) * (rater == "vain")
    won = generator.random(count) < expit(1 + 0.8 * np.log(lengths[0] / lengths[1]) + 1.2 * own)
    columns = {
        "rater": rater,
        "left": names[left],
        "right": names[right],
        "winner": np.where(won, "left", "right"),
    }
    frame = pl.DataFrame(columns | {"left_length": lengths[0], "right_length": lengths[1]})
    result = pw.rank(frame)
    assert (result.ranking["strength"].abs() < 3.5 * result.ranking["strength_sd"]).all()
    assert result.ranking["strength_sd"].max() < 0.06
    assert pw.rank(frame, plain=True).ranking["strength"].min() < -0.3
    assert {one.key for one in result.scores.findings} == {
        "rank.position_bias",
        "rank.self_preference",
        "rank.covariate_bias",
    }


def test_judging_the_same_answers_again_does_not_narrow_the_interval_for_new_tasks():
    generator, population = np.random.default_rng(4), Population(task_sd=1, position_sd=0)
    once = simulate(6, 1, 40, 600, population, generator).pairs
    single, repeated = (pw.rank(pl.concat([once] * times)).ranking["strength_sd"].mean() for times in (1, 9))
    assert repeated / single == pytest.approx(1, abs=0.2)


def test_intervals_cover_when_comparisons_share_tasks():
    covered = []
    for run in range(12):
        drawn = simulate(8, 2, 25, 3000, Population(), np.random.default_rng(run))
        found = pw.rank(drawn.pairs).ranking.join(drawn.persons, "person", suffix="_true")
        new, these = (
            pl.col("score_true").is_between("low", "high"),
            pl.col("score_on_these").is_between("these_low", "these_high"),
        )
        covered.append(found.select(new.mean(), these.mean()).row(0))
    assert np.mean(covered, axis=0) == pytest.approx(0.9, abs=3.3 * np.sqrt(0.09 / (12 * 7)))


def test_undefeated_and_unlinked_persons_are_finite_and_named():
    result = pw.rank(
        pl.DataFrame({"winner": ["a", "a", "b", "c", "x", "y"], "loser": ["b", "c", "c", "b", "y", "x"]})
    )
    assert np.isfinite(result.ranking.select("score", "low", "high", "strength").to_numpy()).all()
    assert result.ranking["person"][0] == "a"
    named = {warning.key: warning.fields["names"] for warning in result.warnings()}
    assert named == {"rank.unlinked": ["x", "y"], "rank.undefeated": ["a"]}


def test_many_raters_with_few_ties_each_converge():
    # Here a path that left the range of the fast exponential was once accepted.
    population = Population(strength_sd=1.5, log_consistency_sd=0.6, ties=0.4)
    result = pw.rank(simulate(40, 60, 1, 600, population, np.random.default_rng(1)).pairs)
    assert result.summary["converged"]


def test_staff_votes_overrule_a_bias_that_the_raters_share():
    generator = np.random.default_rng(5)
    judged = simulate(6, 3, 1, 6000, PLAIN, generator)
    truth = judged.persons.sort("strength")
    # People find the raters' favourite the worst of all.
    strength = dict(zip(truth["person"], [*truth["strength"][:-1], truth["strength"][0] - 1], strict=True))
    votes = judged.pairs.head(300).select("left", "right")
    gap = (votes["left"].replace_strict(strength) - votes["right"].replace_strict(strength)).to_numpy()
    votes = votes.with_columns(winner=np.where(generator.random(300) < expit(gap), "left", "right"))
    found = pw.rank(judged.pairs, staff=votes).ranking
    assert found.sort("raters_score")["person"][-1] == found["person"][-1] == truth["person"][-1]
    expected = found["person"].replace_strict(strength).to_numpy()
    assert (np.abs(found["strength"] - (expected - expected.mean())) < 3.5 * found["strength_sd"]).all()


def test_bard_picks_the_first_answer_four_times_in_five(real_data):
    result = pw.rank(real_data / "pairs/vicuna80.csv")
    assert result.raters.filter(rater="bard")["first_share"].item() == pytest.approx(0.8, abs=0.005)
    assert '"bard" picks the one shown first 80% of the time' in str(result)
    assert result.ranking["person"].to_list() == ["gpt4", "claude", "vicuna-13b", "gpt35", "bard"]


@pytest.mark.parametrize("always", ["left", "tie"])
def test_a_rater_who_never_looks_changes_little(always):
    pairs, lazy = (
        simulate(60, 4, 1, 40_000, Population(), np.random.default_rng(6)).pairs,
        pl.col("rater") == "r1",
    )
    found = pw.rank(pairs.with_columns(winner=pl.when(lazy).then(pl.lit(always)).otherwise("winner")))
    without = by_name(pw.rank(pairs.filter(~lazy)))
    assert found.summary["converged"]
    assert by_name(found)["score"].to_numpy() == pytest.approx(without["score"].to_numpy(), abs=0.01)


def test_a_copy_of_a_judge_adds_nothing():
    pairs = pw.simulate_pairs(persons=5, raters=2, tasks=20, comparisons=300).pairs
    pairs = pairs.unique(["rater", "task", "left", "right"], maintain_order=True)
    copy = pairs.filter(rater=pairs["rater"][0]).with_columns(rater=pl.lit("copy"))
    once, twice = pw.rank(pairs), pw.rank(pl.concat([pairs, copy]))
    assert len(twice.summary["families"]) == 1 and not once.summary["families"]
    assert twice.ranking["strength"].to_numpy() == pytest.approx(
        once.ranking["strength"].to_numpy(), abs=0.08
    )
