import polars as pl
import pytest
from scipy.stats import beta

import panelwise as pw


def rank(one_question, method, answer, predicted=None, items="a|b|c"):
    columns = {"answer": answer, "options": [items] * len(answer)}
    return one_question(method, **columns, **({"predicted_answer": predicted} if predicted else {})).answers


def test_a_surprisingly_popular_pair_overturns_the_majority(one_question):
    # 60% put a above b, and all expect the crowd to, which counts as a prediction of 75%.
    answers = rank(one_question, "surprisingly-popular", ["a>b>c"] * 3 + ["b>a>c"] * 2, ["a>b>c"] * 5)
    assert answers.select("answer", "majority", "overturned").row(0) == ("b>a>c", "a>b>c", True)
    assert answers["margin"][0] == pytest.approx(0.15)


@pytest.mark.parametrize("items", ["a|b|c", "c|b|a"])
def test_a_first_choice_beats_the_rest_and_leaves_them_tied(one_question, items):
    answers = rank(one_question, "majority", ["b", "b"], ["a", "a"], items=items)
    assert answers.select("answer", "status", "tied").row(0) == (None, "tie", "b>a=c")


def test_a_cycle_is_broken_by_margins_or_reported_as_a_tie(one_question):
    assert rank(one_question, "majority", ["a>b>c", "b>c>a", "c>a>b"])["tied"][0] == "a=b=c"
    # a beats b by 3, b beats c by 7, and c beats a by 1.
    votes = ["a>b>c"] * 5 + ["b>c>a"] * 4 + ["c>a>b"] * 2
    assert rank(one_question, "majority", votes)["answer"][0] == "b>a>c"


def test_rankings_are_scored_by_kendalls_tau():
    table = pl.DataFrame(
        {
            "question": "q",
            "respondent": ["1", "2", "3"],
            "options": "a|b|c",
            "answer": ["a>c>b", "a>c>b", "c"],
        }
    )
    scores = pw.evaluate(
        table, pl.DataFrame({"question": ["q"], "truth": ["a>b>c"]}), methods="majority"
    ).evaluation
    assert scores["kendall_tau"].to_list() == pytest.approx([1 / 3, 0])
    assert scores["top_accuracy"].to_list() == pytest.approx([1, 2 / 3])
    assert scores["correct"].to_list() == [0, 0]


@pytest.mark.parametrize("ahead, behind, close", [(11, 9, True), (16, 4, False), (1, 0, True), (5, 0, False)])
def test_an_order_is_close_when_two_neighbours_could_swap(one_question, ahead, behind, close):
    answers = rank(one_question, "majority", ["a>b>c"] * ahead + ["a>c>b"] * behind)
    assert answers.select("answer", "close").row(0) == ("a>b>c", close)
    assert answers["firmness"][0] == pytest.approx(beta.sf(0.5, ahead + 1, behind + 1), abs=0.02)


def test_predictions_can_make_a_clear_majority_close(one_question):
    votes = ["a>b>c"] * 16 + ["a>c>b"] * 4
    assert rank(one_question, "surprisingly-popular", votes, ["a>b>c"] * 20)["close"][0]
