"""A FACETS specification is fitted as it is written, and options say the same."""

import numpy as np
import polars as pl
import pytest
from scipy.optimize import minimize
from scipy.special import logsumexp

import panelwise as pw


def specification(
    folder, table, models="Models=?,?,?,R3", extra="", raters="2,Raters\n1-4", persons="1,Persons\n1-40"
):
    numbers = table.select(pl.col("person", "rater", "criterion").str.slice(1).cast(int), "score")
    lines = ["Facets=3", models, extra, "Labels=", persons, "*", raters, "*", "3,Criteria\n1-3", "*", "Data="]
    path = folder / "study.txt"
    path.write_text("\n".join(lines) + "\n" + numbers.write_csv(include_header=False))
    return path


def maximum(table, size, unpack):
    """The measures and each rating's thresholds where a general optimiser finds the likelihood highest.

    `unpack` gives the persons, raters and criteria, and for each rating the log odds that each score starts
    from.
    """
    person, rater, criterion = (
        table[name].rank("dense").to_numpy() - 1 for name in ("person", "rater", "criterion")
    )

    def loss(free):
        ability, severity, difficulty, (steps, start) = unpack(free, rater, criterion)
        odds = (ability[person] - severity[rater] - difficulty[criterion])[:, None] * steps + start
        return (logsumexp(odds, axis=1) - odds[range(len(odds)), table["score"]]).sum()

    return np.concatenate(unpack(minimize(loss, np.zeros(size)).x, rater, criterion)[:3])


def centred(free):
    return np.r_[free, -free.sum()]


def ours(fit):
    return np.concatenate([fit.persons["ability"], fit.raters["severity"], fit.tasks["difficulty"]])


def test_a_scale_for_each_rater(panel, theirs, tmp_path):
    fit = pw.grade(specification(tmp_path, panel, "Models=?,#,?,R3"), estimator="jmle")
    assert fit.thresholds["threshold"].to_numpy() == pytest.approx(theirs("glm", "step"), abs=1e-3)
    fit.save(tmp_path / "first", report=False)
    again = pw.grade(fit.ratings.table, fit=tmp_path / "first", separate_ids=True)
    assert ours(again) == pytest.approx(ours(fit), abs=1e-3)
    sampled = pw.grade(tmp_path / "study.txt").thresholds
    assert np.corrcoef(sampled["threshold"], theirs("glm", "step"))[0, 1] > 0.95


@pytest.mark.parametrize("keep", [False, True])
def test_a_rater_has_only_the_categories_that_they_used(panel, tmp_path, keep):
    """The first rater never gives 0, and the second never gives 1."""
    rater, score = pl.col("rater"), pl.col("score")
    table = panel.with_columns(score + ((rater == "r1") & (score == 0) | (rater == "r2") & (score == 1)))

    def unpack(free, rater, _):
        sums = free[45:]
        start = np.array(
            [[-np.inf, 0, sums[0], 0], [0, -np.inf, sums[1], 0], [0, *sums[2:4], 0], [0, *sums[4:], 0]]
        )
        steps = np.array([range(4), range(4) if keep else [0, 0, 1, 2], range(4), range(4)])
        return free[:40], centred(free[40:43]), centred(free[43:45]), (steps[rater], start[rater])

    fit = pw.grade(specification(tmp_path, table, "Models=?,#,?,R3" + "K" * keep), estimator="jmle")
    assert fit.summary["converged"] and ours(fit) == pytest.approx(maximum(table, 51, unpack), abs=3e-3)
    assert fit.grades["grade"].mean() == pytest.approx(fit.grades["raw_mean"].mean(), abs=0.05)
    assert fit.summary["expected_agreement"] == pytest.approx(fit.summary["exact_agreement"], abs=0.05)
    files = fit.files()
    assert "fit.json" not in files and "jmle.not_saved" in fit.summary["warning_keys"]


def test_criteria_that_share_a_scale(panel, tmp_path):
    def unpack(free, _, criterion):
        start = np.array([[0, *free[45:47], 0], [0, *free[47:], 0]])
        return free[:40], centred(free[40:43]), centred(free[43:45]), (np.arange(4), start[criterion // 2])

    fit = pw.grade(specification(tmp_path, panel, "Models=\n?,?,1-2,R3\n?,?,3,R3\n*"))
    assert ours(fit) == pytest.approx(maximum(panel, 49, unpack), abs=2e-3)
    fit.save(tmp_path / "first")
    again = pw.grade(fit.ratings.table, fit=tmp_path / "first", separate_ids=True)
    assert ours(again) == pytest.approx(ours(fit), abs=1e-3)
    with pytest.raises(pw.InputError, match="only some elements share"):
        pw.grade(tmp_path / "study.txt", estimator="mcmc")


def test_anchored_thresholds_need_not_be_centred(panel, tmp_path):
    def unpack(free, *_):
        return (
            free[:40],
            centred(free[40:43]),
            centred(free[43:45]),
            (np.arange(4), -np.cumsum([0, -1, free[45], 2])),
        )

    scale = "Rating scale=S,R3,General\n0=none,0,A\n1=some,-1,A\n3=all,2,A\n*"
    fit = pw.grade(specification(tmp_path, panel, "Models=?,?,?,S", scale))
    assert fit.thresholds["threshold"].gather([0, 2]).to_list() == [-1, 2]
    assert ours(fit) == pytest.approx(maximum(panel, 46, unpack), abs=2e-3)
    table = pl.DataFrame({"facet": "threshold", "element": [1, 3], "measure": [-1, 2]})
    assert ours(pw.grade(panel, anchor_file=table)) == pytest.approx(ours(fit), abs=1e-4)
    fit.save(tmp_path / "first", report=False)
    again = pw.grade(fit.ratings.table, fit=tmp_path / "first", separate_ids=True)
    assert ours(again) == pytest.approx(ours(fit), abs=1e-3)


def test_group_anchors_join_subsets(panel, tmp_path):
    table = panel.filter((pl.col("person") <= "p20") == (pl.col("rater") <= "r2"))
    fit = pw.grade(specification(tmp_path, table, raters="2,Raters,G\n1-2,,0.5,1\n3-4,,-0.2,2"))
    severity = fit.raters["severity"].to_numpy()
    assert severity.reshape(2, 2).mean(axis=1) == pytest.approx([0.5, -0.2]) and fit.summary["subsets"] == 1
    free = pw.grade(table, estimator="jmle").raters["severity"].to_numpy()
    assert severity - np.repeat([0.5, -0.2], 2) == pytest.approx(free, abs=1e-4)
    anchors = pl.DataFrame({"facet": "rater", "element": ["r1", "r2", "r3", "r4"], "group": [1, 1, 2, 2]})
    by_option = pw.grade(table, anchor_file=anchors.with_columns(measure=np.array([0.4, 0.6, -0.2, -0.2])))
    assert ours(by_option) == pytest.approx(ours(fit), abs=1e-4)


def test_group_anchored_persons_leave_their_difference_to_a_nested_facet(panel):
    table = panel.with_columns(
        site=pl.when(pl.col("person") <= "p20").then(pl.lit("a")).otherwise(pl.lit("b"))
    )
    anchors = table.select(facet=pl.lit("person"), element="person", measure=0, group="site").unique()
    anchored, plain = (
        pw.grade(table, facets="site", estimator="jmle", anchor_file=given)
        .tables()["facets"]
        .filter(facet="site")
        for given in (anchors, None)
    )
    assert anchored["measure"].to_list() == pytest.approx(plain["measure"].to_list(), abs=1e-4)


def test_another_facet_may_float(panel, theirs, tmp_path):
    fit = pw.grade(specification(tmp_path, panel, extra="Noncentered=2"))
    shift = theirs("jml", "person").mean()
    assert fit.raters["severity"].to_numpy() == pytest.approx(theirs("jml", "rater") - shift, abs=1e-3)


def test_bias_is_of_the_facets_marked_b(panel, tmp_path):
    study = pw.grade(specification(tmp_path, panel, "Models=?B,?,?B,R3"), estimator="jmle").study
    assert study.interactions["facet", "other_facet"].unique().rows() == [("person", "criterion")]
    with pytest.raises(pw.InputError, match=r"Models= marks .* two facets at a time"):
        pw.grade(specification(tmp_path, panel, "Models=?B,?B,?B,R3"), estimator="jmle")


def test_recoding_merges_categories(panel):
    merged = panel.with_columns(pl.col("score").clip(1))
    assert ours(pw.grade(panel, recode="0=1", estimator="jmle")) == pytest.approx(
        ours(pw.grade(merged, estimator="jmle"))
    )
    with pytest.raises(pw.InputError, match="such as 1=2"):
        pw.grade(panel, recode="0=1,0=2")
