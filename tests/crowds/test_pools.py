import numpy as np
import polars as pl
import pytest
from scipy.special import expit, logit

import panelwise as pw

OWN, OTHERS = np.array([0.9, 0.6, 0.3, 1.0]), np.array([0.7, 0.6, 0.7, 0.9])
MEAN_LOGIT = logit([0.9, 0.6, 0.3, 0.99]).mean()


@pytest.mark.parametrize(
    ("method", "options", "expected"),
    [
        ("linear-pool", {}, 0.7),
        ("median", {}, 0.75),
        ("log-pool", {"extremize": 3}, expit(MEAN_LOGIT)),
        ("logit-aggregator", {}, expit(2.5 * MEAN_LOGIT)),
        ("extremized-mean", {"extremize": 2}, 0.49 / 0.58),
        ("minimal-pivot", {}, 0.675),
        ("meta-probability", {}, 0.4 / 0.7),
        ("meta-probability", {"extremize": 2}, 16 / 25),
    ],
)
def test_pools_follow_their_formulas(one_question, method, options, expected):
    answers = one_question(method, options, probability=OWN, predicted_probability=OTHERS).answers
    assert answers.select("answer", "probability").row(0) == ("yes", pytest.approx(expected))


def test_confidence_rules_weigh_votes_differently(one_question):
    columns = {"answer": ["yes", "yes", "no"], "confidence": [0.6, 0.6, 1.0]}
    methods = ["confidence-weighted", "maximum-confidence", "linear-pool"]
    assert [one_question(name, **columns).answers["answer"][0] for name in methods] == ["yes", "no", "no"]


def test_knowledge_weighting_gives_the_published_three_gorges_figure(one_question):
    columns = {"estimate": [50, 134, 206, 290, 326, 374], "predicted_estimate": [26, 92, 116, 218, 218, 206]}
    assert one_question("knowledge-weighted", **columns).answers["answer"][0] == pytest.approx(
        329.305, abs=1e-3
    )
    far = {name: [10**9 + value for value in values] for name, values in columns.items()}
    assert one_question("knowledge-weighted", **far).answers["answer"][0] - 1e9 == pytest.approx(
        329.305, abs=1e-3
    )


@pytest.mark.parametrize("method", ["knowledge-weighted", "meta-probability", "minimal-pivot", "median"])
def test_a_crowd_of_one_mind_keeps_its_value(one_question, method):
    answers = one_question(method, estimate=[0.1] * 7, predicted_estimate=[0.1] * 7).answers
    assert answers.select("answer", "low", "high").row(0) == pytest.approx((0.1, 0.1, 0.1))


def test_knowledge_weighting_says_when_the_crowd_is_too_small(one_question):
    result = one_question(
        "knowledge-weighted", estimate=[11, 12, 13, 15], predicted_estimate=[12, 12, 13, 14]
    )
    assert result.answers.select("answer", "status").row(0) == (None, "no answer")
    assert any("Fewer than 5" in warning for warning in result.summary["warnings"])


def test_the_means_interval_is_students(one_question):
    reach = 2.131847 * np.sqrt(250 / 5)
    answers = one_question("mean", estimate=[10, 20, None, 30, 40, 50]).answers
    assert answers.select("low", "high").row(0) == pytest.approx((30 - reach, 30 + reach))


@pytest.mark.parametrize(
    ("method", "size", "target", "coverage"),
    [("median", 5, 10, 0.9375), ("median", 21, 10, 0.9216), ("minimal-pivot", 8, 12, 0.9)],
)
def test_intervals_cover_an_endless_crowds_result(method, size, target, coverage):
    count, generator = 1000, np.random.default_rng(0)
    question, respondent = np.divmod(np.arange(count * size), size)
    own, others = generator.normal([[10], [8]], 1, (2, count * size))
    table = pl.DataFrame(
        {"question": question, "respondent": respondent, "estimate": own, "predicted_estimate": others}
    )
    answers = pw.aggregate(table, method=method).answers
    covered = ((answers["low"] <= target) & (answers["high"] >= target)).mean()
    assert covered == pytest.approx(coverage, abs=4 * np.sqrt(0.09 / count))
