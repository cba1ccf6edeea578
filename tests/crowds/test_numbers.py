"""`auto` on simulated numeric estimates."""

import numpy as np
import polars as pl
import pytest

import panelwise as pw


def estimates(own, expected=None):
    """A table from questions × respondents arrays."""
    own = np.atleast_2d(own).astype(float)
    question, respondent = np.divmod(np.arange(own.size), own.shape[1])
    table = pl.DataFrame({"question": question, "respondent": respondent, "estimate": own.ravel()})
    return table if expected is None else table.with_columns(predicted_estimate=np.ravel(expected))


def rmse(found, truth):
    return np.sqrt(np.mean((np.asarray(found) - truth) ** 2))


def held(found, truth):
    return (found["low"].to_numpy() < truth) & (truth < found["high"].to_numpy())


def shared_and_private(questions=200, people=40):
    """Everyone averages a shared signal with a private one, as in Palley and Soll's model."""
    generator = np.random.default_rng(1)
    truth = generator.normal(100, 20, (questions, 1))
    shared = truth + generator.normal(0, 5, truth.shape)
    own = (shared + truth + generator.normal(0, 8, (questions, people))) / 2
    return truth[:, 0], own, (shared + own) / 2


def test_predictions_take_out_shared_error():
    truth, own, expected = shared_and_private()
    found = pw.aggregate(estimates(own, expected)).answers
    assert rmse(found["answer"], truth) < 0.75 * rmse(own.mean(1), truth)
    assert held(found, truth).mean() > 0.85


def test_predictions_that_are_only_noise_do_no_harm():
    generator = np.random.default_rng(1)
    own = generator.normal(0, 8, (300, 30))
    found = pw.aggregate(estimates(own, own + generator.normal(0, 8, own.shape))).answers
    assert rmse(found["answer"], 0) < 1.1 * rmse(own.mean(1), 0)


def test_steady_people_count_for_more():
    noise = np.geomspace(1, 10, 8)
    own = np.random.default_rng(1).normal(0, noise, (200, 8))
    crowd = pw.aggregate(estimates(own))
    assert rmse(crowd.answers["answer"], 0) < 0.7 * rmse(own.mean(1), 0)
    assert np.corrcoef(np.log(crowd.respondents["expertise"]), np.log(noise))[0, 1] < -0.9


def test_a_typing_slip_does_not_carry_the_answer_away():
    assert 95 < pw.aggregate(estimates([98, 101, 103, 97, 100, 99, 102, 100000])).answers["answer"][0] < 105


@pytest.mark.parametrize("own", [[7], [7, 7, 7], [6, 8]])
def test_tiny_crowds(own):
    assert pw.aggregate(estimates(own)).answers["answer"][0] == pytest.approx(7)


def test_units_and_order_change_nothing():
    _, own, expected = shared_and_private(6, 9)
    before = pw.aggregate(estimates(own, expected)).answers
    after = pw.aggregate(estimates(1e6 - 3 * own[:, ::-1], 1e6 - 3 * expected[:, ::-1])).answers
    np.testing.assert_allclose(
        (1e6 - after.select("answer", "high", "low").to_numpy()) / 3, before.select("answer", "low", "high")
    )


def test_known_answers_correct_a_crowd_that_guesses_low():
    truth, own, expected = shared_and_private()
    table, known = (
        estimates(own - 10, expected - 10),
        pl.DataFrame({"question": range(15), "truth": truth[:15]}),
    )
    plain, told = (pw.aggregate(table, known=key).answers for key in (None, known))
    np.testing.assert_allclose(told["answer"][:15], truth[:15])
    assert rmse(told["answer"][15:], truth[15:]) < 0.4 * rmse(plain["answer"][15:], truth[15:])
    assert held(told, truth)[15:].mean() > 0.85


def test_one_wild_known_answer_does_not_carry_the_rest():
    table = pl.DataFrame(
        {
            "question": list("aaaabbbb"),
            "respondent": list("wxyz") * 2,
            "estimate": [540, 600, 610, 580, 950, 1100, 1200, 1000],
        }
    )
    found = pw.aggregate(table, known=pl.DataFrame({"question": ["a"], "truth": [543_000]})).answers
    assert found["answer"][0] == 543_000
    assert 1100 < found["answer"][1] < 1400


@pytest.mark.parametrize("wild", [[1e5, 1e5], [0.001, 1e5], [-1e9, 1e300]], ids=str)
def test_any_minority_may_be_wild(wild):
    found = pw.aggregate(estimates([95, 100, 105, *wild])).answers
    assert 80 < found["low"][0] < 95 <= found["answer"][0] <= 105 < found["high"][0] < 130


@pytest.mark.parametrize("people", [4, 20])
def test_skewed_estimates_are_pooled_on_the_log_scale(people):
    own = 1000 * np.random.default_rng(1).lognormal(0, 1.2, (300, people))
    found = pw.aggregate(estimates(own)).answers
    assert rmse(np.log(found["answer"]), np.log(1000)) < 1.02 * rmse(np.log(np.median(own, 1)), np.log(1000))
    assert found["low"].min() > 0
    assert held(found, 1000).mean() > 0.85


def test_wild_estimates_beside_sound_predictions_do_not_pass_for_knowledge():
    generator = np.random.default_rng(1)
    own = 100 * generator.lognormal(0, 0.5, (100, 20))
    expected = np.sqrt(100 * own)
    own[:, :8] *= 1000
    found = pw.aggregate(estimates(own, expected)).answers
    assert rmse(np.log(found["answer"]), np.log(100)) < 2 * rmse(np.log(np.median(own, 1)), np.log(100))


@pytest.mark.parametrize(("spread", "factor"), [(0.1, 0.001), (0.5, 100), (1.2, 1000)])
@pytest.mark.parametrize("wild", [9, 12])
def test_many_wild_estimates_among_wide_ones_do_about_as_well_as_the_median(spread, factor, wild):
    generator = np.random.default_rng(1)
    own = 100 * generator.lognormal(0, spread, (100, 30))
    own = np.where(generator.random(own.shape).argsort(1) < wild, factor * own, own)
    found = pw.aggregate(estimates(own)).answers
    assert rmse(np.log(found["answer"]), np.log(100)) < rmse(np.log(np.median(own, 1)), np.log(100))


@pytest.mark.parametrize("odd", [0, -99_999])
def test_one_odd_estimate_does_not_take_a_skewed_interval_below_zero(odd):
    own = 100 * np.random.default_rng(1).lognormal(0, 1.2, (100, 15))
    own[:, 0] = odd
    assert pw.aggregate(estimates(own)).answers["low"].min() > 0


def test_counts_that_are_mostly_zero_get_no_negative_interval():
    assert pw.aggregate(estimates([0, 0, 0, 1, 3])).answers["low"][0] == 0
