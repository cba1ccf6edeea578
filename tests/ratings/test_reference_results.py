"""Estimates beside those of Minifac, the FACETS manual, TAM and the authors' Stan program."""

import re

import numpy as np
import polars as pl
import pytest

import panelwise as pw


def minifac_table(real_data, number):
    """Each element's measure and standard error."""
    text = (real_data / "reference" / "minifac_interview.out.txt").read_text(encoding="utf-8")
    section = text.split(f"Table 7.{number}.1")[1].split(f"Table 7.{number}.2")[0]
    rows = [
        line.replace("|", " ").split() for line in section.splitlines() if re.search(r"\| \d \w+ +\|$", line)
    ]
    return np.array([row[4:6] for row in sorted(rows, key=lambda row: row[-2])], float).T


@pytest.fixture(scope="module")
def interview(real_data):
    return pw.grade(real_data / "reference" / "minifac_interview.spec.txt", estimator="jmle")


@pytest.mark.parametrize(
    ("number", "effect"), [(1, "ability"), (2, "severity"), (3, "criterion_difficulty"), (4, "difficulty")]
)
def test_jmle_measures_match_minifac(real_data, interview, number, effect):
    their_measures, their_errors = minifac_table(real_data, number)
    measures, errors = interview.estimates.measures(effect)
    assert measures == pytest.approx(their_measures, abs=0.06)
    assert errors == pytest.approx(their_errors, abs=0.01)


def test_jmle_matches_the_guilford_values_in_the_facets_manual(real_data):
    found = pw.grade(real_data / "ratings" / "guilford.csv", estimator="jmle")
    # The manual's example centres the persons, and lets the raters float.
    ability = found.persons["ability"]
    ours = found.raters["severity"][1], ability[3], ability[4]
    assert np.array(ours) - ability.mean() == pytest.approx([0.24, -0.46, 0.42], abs=0.03)


def test_jmle_fits_sparse_peer_ratings_with_extreme_raters(real_data):
    found = pw.grade(real_data / "ratings" / "mooc_peer.csv", estimator="jmle")
    assert found.estimates.summary()["converged"]
    assert (found.raters["extreme"] != "").sum() >= 19
    assert found.grades["grade"].is_between(1, 25).all()


@pytest.mark.parametrize("name", ["uto_essays", "sirt_ratings1"])
def test_many_facet_agrees_with_tam(real_data, name):
    found = pw.grade(real_data / "ratings" / f"{name}.csv", model="many-facet").estimates
    tam = pl.read_csv(real_data / "reference" / f"{name}.tam.csv", null_values="NA", infer_schema_length=None)
    item, rater, step, person = (
        tam.filter(facet=facet)["estimate"].to_numpy() for facet in ("item", "rater", "step", "person")
    )
    # TAM centres the persons, where we centre the items.
    pairs = [
        (found.measures("difficulty"), item - item.mean()),
        (found.measures("severity"), rater),
        (found.thresholds().select("threshold", "threshold_sd").to_numpy().T, step),
        (found.measures("ability"), person - item.mean()),
    ]
    # TAM does not shrink items and raters, so the two differ by a little.
    for (mean, sd), theirs in pairs:
        assert (np.abs(mean - theirs) < 0.7 * sd).all()


def test_generalized_many_facet_agrees_with_the_authors_stan_estimates(real_data):
    def fixed(mean=0.0, sd=1.0):
        return pw.Prior(mean=mean, mean_sd=0, sd=sd)

    # Their one item has difficulty 0 and slope 1.7, and these are the priors in their program.
    priors = {
        "ability": fixed(),
        "severity": fixed(),
        "consistency": fixed(sd=0.5),
        "steps": fixed((0.0,) * 4),
    }
    priors |= {"difficulty": fixed(sd=0.001), "discrimination": fixed(np.log(1.7), 0.001)}
    found = pw.grade(
        real_data / "ratings" / "uto_asap_reference.csv", model="generalized-many-facet", priors=priors
    ).estimates
    raters, persons = (
        pl.read_csv(real_data / "reference" / f"uto_asap_reference.stan_{name}.csv")
        for name in ("raters", "theta")
    )
    difficulty, discrimination = found.tasks().select("difficulty", "discrimination").row(0)
    ours = found.raters()
    pairs = [
        (found.persons()["ability"], persons["theta"]),
        (ours["severity"] + difficulty, raters["beta_r"]),
        ((ours["consistency"] * discrimination / 1.7).log(), raters["alpha_r"].log()),
        (found.thresholds()["threshold"], raters[:, 3:].to_numpy().ravel()),
    ]
    errors = [np.sqrt(np.mean((np.asarray(mine) - np.asarray(theirs)) ** 2)) for mine, theirs in pairs]
    assert max(errors) < 0.03
