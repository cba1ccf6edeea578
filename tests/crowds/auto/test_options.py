"""`auto` on questions with options. All surveys here are simulated, unless a test takes `real_data`."""

from pathlib import Path

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

import panelwise as pw
from benchmarks import crowd_auto as study
from benchmarks.crowd_simulations import knowers, with_shares, workers
from panelwise.crowds.methods import run_method
from panelwise.crowds.possible_worlds.model import Variant
from panelwise.options.crowds import MethodOptions


def votes(*questions, **columns):
    """A table from each question's answers, one letter a respondent: y, n, another option, or - for none."""
    words = {"y": "yes", "n": "no"}
    rows = [
        (f"q{question}", f"r{respondent}", words.get(letter, letter))
        for question, letters in enumerate(questions)
        for respondent, letter in enumerate(letters)
        if letter != "-"
    ]
    table = pl.DataFrame(rows, ["question", "respondent", "answer"], orient="row")
    return table.with_columns(**{name: pl.Series(values) for name, values in columns.items()})


def answers(table, **keywords):
    crowd = pw.aggregate(table, **keywords)
    assert crowd.summary["converged"]
    return crowd.answers


def test_an_unexpectedly_large_minority_wins():
    table = votes("y" * 60 + "n" * 40, predicted_share=[0.9] * 60 + [0.75] * 40)
    assert answers(table)["answer"][0] == "no"
    assert answers(table.drop("predicted_share"))["answer"][0] == "yes"


def test_a_surprise_counts_on_a_lone_question_where_all_predict_alike():
    assert answers(votes("y" * 600 + "n" * 400, predicted_share=[0.8] * 1000))["answer"][0] == "no"


def test_confidence_and_probabilities_count():
    assert answers(votes("yyynn", confidence=[0.55] * 3 + [1.0] * 2))["answer"][0] == "no"
    assert answers(votes("yyy", confidence=[0.5] * 3))["answer"][0] == "yes"
    stated = votes("yyyy", probability=[0.6, 0.55, 0.6, 0.5]).drop("answer")
    assert answers(stated)["answer"][0] == "yes"
    assert answers(stated.with_columns(predicted_probability=0.85))["answer"][0] == "no"


@pytest.mark.parametrize("questions", [["yn"], ["yynn", "nnyy"], ["abc"], ["aabbc"]])
def test_balanced_evidence_is_a_tie(questions):
    assert set(answers(votes(*questions))["status"]) == {"tie"}


def test_more_agreement_gives_more_certainty_but_never_all():
    chances = [answers(votes(letters))["probability"][0] for letters in ("yyn", "yyyyyn", "y" * 500 + "n")]
    assert 0.5 < chances[0] < chances[1] < chances[2] < 0.995


@pytest.mark.parametrize("count", [2, 20, 500])
def test_unanimity_wins_however_lopsided_the_other_answers(count):
    alike = answers(votes(*["y" * 8] * count))
    assert set(alike["answer"]) == {"yes"}
    assert alike["probability"].min() > 0.9
    assert answers(votes("n" * 8, *["y" * 8] * count))["answer"].to_list() == ["no", *["yes"] * count]


def test_skipped_cells_and_mixed_menus():
    table = votes("yyyn", "aab-", "cddde", "f", "yy", confidence=[0.9, None] * 7 + [0.6])
    table = table.with_columns(answer=pl.when(pl.col("question") != "q4").then("answer"))
    assert answers(table)["answer"].to_list()[:4] == ["yes", "a", "d", "f"]


def test_a_question_with_predictions_but_no_votes_has_no_answer():
    table = votes("yyn", "yyy", predicted_share=[0.6, None, 0.5, 0.7, 0.8, 0.9])
    table = table.with_columns(answer=pl.when(pl.col("question") == "q0").then("answer"))
    assert answers(table)["status"].to_list() == ["ok", "no answer"]


@settings(max_examples=8)
@given(seed=st.integers(1, 10**6), width=st.integers(2, 4), questions=st.sampled_from([1, 3, 9]))
def test_names_and_order_change_nothing(seed, width, questions):
    table = pw.simulate_responses(questions=questions, respondents=9, options=width, seed=seed).responses
    table = table.sample(fraction=0.8, seed=seed)
    ids = pl.col("question", "respondent").str.replace_many(list("123456789"), list("987654321"))
    if width == 2:
        names = {"yes": "no", "no": "yes"}
        changed = table.with_columns(predicted_share=1 - pl.col("predicted_share"))
    else:
        names = {"A": "C", "C": "A"}
        changed = table.rename({f"predicted_{old}": f"predicted_{new}" for old, new in names.items()})
    changed = changed.with_columns(ids, pl.col("answer").replace(names)).reverse()
    before, after = pw.aggregate(table), pw.aggregate(changed)
    assert before.answers["answer"].to_list() == after.answers["answer"].replace(names).to_list()[::-1]
    for name, column in (("answers", "probability"), ("respondents", "expertise")):
        np.testing.assert_allclose(
            getattr(before, name)[column], getattr(after, name)[column].reverse(), atol=1e-8
        )


@pytest.mark.parametrize(
    "shape", [(3000, 60, 3, [0.5, 0.5]), (800, 60, 5, [0.95, 0.05]), (600, 60, 5, [0.2] * 5)], ids=str
)
def test_sparse_votes_beat_the_majority(shape):
    found, majority = (
        study.run(method, [study.case(*study.workers(*shape))]) for method in ("auto", "majority")
    )
    gain = majority[1] - found[1]
    assert gain.mean() > 3 * gain.std() / np.sqrt(len(gain))
    assert study.errors(found) < study.errors(majority)
    assert study.right_when_sure(found) > 0.88


@pytest.mark.parametrize("alike", [2, 50])
def test_confusions_among_options_are_learned(alike):
    cases = [study.case(*study.confused(500, 25, 5, 4, alike, seed)) for seed in (1, 2)]
    found, rival, majority = (study.run(method, cases) for method in ("auto", "dawid-skene", "majority"))
    assert study.errors(found) < 0.6 * study.errors(majority)
    loss = found[0] - rival[0]
    assert loss.mean() < 2 * loss.std() / np.sqrt(len(loss))


def test_names_and_order_change_nothing_among_plain_votes():
    table = pw.simulate_responses(questions=30, respondents=7, options=4).responses
    table = table.select("question", "respondent", "answer").sample(fraction=0.8, seed=1)
    renamed = table.with_columns(pl.col("answer").replace({"A": "D", "D": "A"})).reverse()
    np.testing.assert_allclose(answers(table)["probability"], answers(renamed)["probability"], atol=1e-8)


@pytest.mark.parametrize("fault", [{"heavy_noise": True}, {"bias": 0.25}], ids=str)
def test_votes_that_the_predictions_do_not_foresee_are_not_taken_for_surprises(fault):
    cases = [study.possible_worlds(100, seed=seed, **fault) for seed in range(20)]
    loss = study.run("auto", cases)[0] - study.run("majority", cases)[0]
    assert loss.mean() < 2 * loss.std() / np.sqrt(len(loss))


def test_a_few_points_of_confidence_do_not_outweigh_a_surprise():
    table = votes("y" * 12 + "n" * 18, predicted_share=[0.55] * 30, confidence=[0.58] * 12 + [0.52] * 18)
    assert answers(table)["answer"][0] == "no"


def test_the_example_is_a_plain_draw_on_which_a_wrong_majority_is_overturned():
    example = Path(__file__).parents[3] / "examples" / "simulated_survey.csv"
    made = pw.simulate_responses(questions=20, respondents=30, expertise=True, confidence=True, seed=1)
    assert pl.read_csv(example).equals(made.responses)
    assert pl.read_csv(example.with_suffix(".truth.csv")).equals(made.truth.select("question", "truth"))
    overturned = answers(example).filter("overturned").join(made.truth, on="question")
    assert (overturned["answer"] == overturned["truth"]).any()


def test_expertise_follows_the_simulated_expertise():
    made = study.simulate_survey(200, 30, variant=Variant(expertise=True))
    found = pw.aggregate(made.table).respondents
    assert np.corrcoef(found["expertise"], made.respondents["expertise"])[0, 1] > 0.7


def test_a_shared_lean_is_seen_through_where_some_people_know():
    generator = np.random.default_rng(1)
    truth = generator.random(150) < 0.4
    knows = generator.random((150, 30)) < np.linspace(0, 0.8, 30) ** 2
    said = np.where(knows, truth[:, None], generator.random(knows.shape) < 0.8)
    found = answers(votes(*np.where(said, "y", "n")))
    assert ((said.mean(1) > 0.5) == truth).mean() < 0.6
    assert ((found["answer"] == "yes") == truth).mean() > 0.9


def test_a_crowd_that_guesses_gets_no_confidence():
    guesses = np.random.default_rng(1).choice(["y", "n"], (200, 20))
    assert answers(votes(*guesses))["probability"].mean() < 0.56


def test_known_answers_are_kept_and_set_the_confidence():
    table = pw.simulate_responses(questions=60, respondents=20, seed=3).responses.drop("predicted_share")
    plain = answers(table)
    agreeing = plain.select("question", truth="answer").drop_nulls().head(20)
    flipped = pl.col("truth").replace({"yes": "no", "no": "yes"})
    half_wrong = agreeing.with_columns(pl.when(pl.int_range(20) % 2 == 0).then(flipped).otherwise("truth"))
    rest = ~pl.col("question").is_in(agreeing["question"].to_list())
    borne_out, refuted = answers(table, known=agreeing), answers(table, known=half_wrong)
    assert refuted.filter(~rest)["answer"].to_list() == half_wrong["truth"].to_list()
    assert set(refuted.filter(~rest)["probability"]) == {1}
    high, middle, low = (found.filter(rest)["probability"].mean() for found in (borne_out, plain, refuted))
    assert high > middle > low + 0.1


def test_known_answers_expose_a_camp_that_copies_a_poor_source():
    survey, truth = study.case(*study.copiers(200, 15, 0.6))
    given = np.arange(200) < 30
    blind, told = (study.given_away(survey, truth, given & told) for told in (False, True))
    assert study.errors(study.marks(told, truth)[:, ~given]) < 0.5 * study.errors(
        study.marks(blind, truth)[:, ~given]
    )
    copying = np.array(survey.respondent.names, int) < 9
    assert np.corrcoef(blind.respondent_columns["expertise"], copying)[0, 1] > 0.5
    assert np.corrcoef(told.respondent_columns["expertise"], copying)[0, 1] < -0.5


def test_known_answers_correct_a_bias_toward_one_option():
    generator = np.random.default_rng(1)
    truth = generator.random(300) < 0.5
    said = generator.random((300, 9)) < np.where(truth, 0.9, 0.6)[:, None]
    known = pl.DataFrame(
        {"question": [f"q{place}" for place in range(300)], "truth": np.where(truth, "yes", "no")}
    )
    blind, told = (
        answers(votes(*np.where(said, "y", "n")), known=given).join(known.tail(200), on="question")
        for given in (None, known.head(100))
    )
    gain = ((told["answer"] == told["truth"]).cast(int) - (blind["answer"] == blind["truth"])).to_numpy()
    assert gain.mean() > 2 * gain.std() / np.sqrt(len(gain))


def test_many_options_are_followed_on_a_shortlist():
    tables = [knowers(options=20, know=(0.2, 1), traps=0.5, seed=seed) for seed in range(4)]
    cases = [study.case(*pair) for pair in tables]
    assert study.errors(study.run("auto", cases)) < 0.7 * study.errors(study.run("majority", cases))

    table, truth = tables[0]
    names = {f"c{at:02}": f"d{19 - at:02}" for at in range(20)}
    renamed = table.with_columns(pl.col("answer").replace(names)).rename(
        {f"predicted_{old}": f"predicted_{new}" for old, new in names.items()}
    )
    one, other = (pw.aggregate(each).options["probability"].to_numpy() for each in (table, renamed))
    np.testing.assert_allclose(one.reshape(20, 20).sum(1), 1)
    np.testing.assert_allclose(one.reshape(20, 20), other.reshape(20, 20)[:, ::-1], atol=1e-6)
    told = pw.aggregate(table, known=truth.head(8)).options["probability"].to_numpy()
    np.testing.assert_allclose(told.reshape(20, 20).sum(1), 1)


@pytest.mark.parametrize("keywords", [{}, {"forecasts": True}, {"method": "surprisingly-popular"}], ids=str)
def test_shares_for_a_few_options_are_zeros_for_the_rest(keywords):
    few = with_shares(workers(12, 20, 15, np.full(9, 1 / 9))[0], 9, 3)
    every = few.with_columns(option=pl.format("predicted_{}", "option")).pivot(
        "option", values="predicted_share"
    )
    declared = (
        few.unique("question")
        .drop("option", "predicted_share")
        .join(pl.DataFrame({"option": range(9)}), how="cross")
    )
    one = pw.aggregate(pl.concat([few, declared], how="diagonal_relaxed"), **keywords)
    other = pw.aggregate(every.fill_null(0), **keywords)
    assert one.responses.predictions.share.shape[1] == 3
    for name, table in one.tables().items():
        assert_frame_equal(table, other.tables()[name])


def test_rankings_go_to_the_surprisingly_popular_rule(real_data):
    survey = study.survey_of(study.read_responses(real_data / "votes" / "sprank4.csv"))
    found, rule = (run_method(method, survey, MethodOptions()) for method in ("auto", "surprisingly-popular"))
    assert found.orders == rule.orders


def test_the_seven_studies_get_no_worse(real_data):
    def scores(swapped):
        return [
            study.run("auto", [study.study(real_data / "votes", name, swapped)]) for name in study.STUDIES
        ]

    parts = scores(swapped=False)
    found = np.hstack(parts)
    assert study.errors(found) <= 115
    assert study.brier(found) <= 0.172
    assert max(map(study.brier, parts)) < 0.26
    assert study.right_when_sure(found) >= 0.88
    assert study.errors(np.hstack(scores(swapped=True))) <= 135.5


def test_a_fifth_of_the_seven_studies_answers_help_with_the_rest(real_data):
    blind, told = [], []
    for name in study.STUDIES:
        survey, truth = study.study(real_data / "votes", name)
        blind.append(study.run("auto", [(survey, truth)]))
        folds = np.arange(len(truth)) % 5 == np.arange(5)[:, None]
        told.append(
            sum(study.marks(study.given_away(survey, truth, fold), truth) * ~fold for fold in folds) / 4
        )
    loss = np.hstack(told) - np.hstack(blind)
    assert loss[0].mean() < 2 * loss[0].std() / np.sqrt(490)
    assert loss[1].mean() < -2 * loss[1].std() / np.sqrt(490)


def test_sure_votes_outweigh_guesses_among_many_options():
    table = pl.DataFrame(
        {
            "question": "q",
            "respondent": list("abcde"),
            "answer": ["A", "A", "B", "B", "C"],
            "confidence": [0.4, 0.4, 0.95, 0.95, 0.4],
        }
    )
    assert pw.aggregate(table).answers["answer"][0] == "B"
    assert (
        pw.aggregate(table.with_columns(confidence=1.35 - pl.col("confidence"))).answers["answer"][0] == "A"
    )
