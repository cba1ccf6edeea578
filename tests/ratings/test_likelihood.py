from dataclasses import replace

import numpy as np
import pytest

import panelwise as pw
from benchmarks.calibration import CASES, draw_parameters, small_design
from panelwise.options.reading import RatingOptions
from panelwise.ratings import passes
from panelwise.ratings.assembly import assemble
from panelwise.ratings.design import Design
from panelwise.ratings.models import declare
from panelwise.ratings.prediction import category_probabilities, predict
from panelwise.ratings.simulation import blank_ratings, rescored
from panelwise.sampling.gibbs import Gibbs
from panelwise.sampling.hierarchy import blank_density, log_density
from panelwise.sampling.lanes import zeros
from panelwise.tables.read import read_ratings


def chains_for(case, weighted=False):
    generator = np.random.default_rng(3)
    design = small_design(case, generator)
    design = rescored(design, draw_parameters(design.layout, generator), generator)
    if weighted:
        table = design.ratings.table.with_columns(weight=generator.integers(1, 4, len(design.ratings)))
        design = Design(design.model, replace(design.ratings, table=table), scales=design.scales)
    chains = Gibbs(assemble(design), generator)
    for sweep in range(30):
        chains.warm_up(sweep, 30)
    return design, chains


def log_likelihood(design, parameters):
    (found,) = predict(design, parameters)
    chances = found.distribution()[1][np.arange(len(found.rows)), design.category]
    return np.log(chances) @ passes.relative_weights(design)


def evaluate(design, state, group):
    gradient, density = zeros(design.layout.size), blank_density(group.max() + 1)
    passes.Passes(design).likelihood(group, design.model.effects)(state, gradient, density)
    return log_density(density).astype(float), gradient


def test_the_cumulative_link_is_the_papers():
    chances = category_probabilities(
        "cumulative", np.array(0.5 - 1.0), np.array(1.5), np.array([-1.0, 0.0, 2.0])
    )
    above = 1 / (1 + np.exp(-1.5 * (0.5 - np.array([-1.0, 0.0, 2.0]) - 1.0)))
    assert chances == pytest.approx([1 - above[0], above[0] - above[1], above[1] - above[2], above[2]])


def test_the_adjacent_link_gives_the_log_odds_of_neighbours():
    chances = category_probabilities("adjacent", np.array(0.3), np.array(2.0), np.array([-1.0, 0.5, 0.2]))
    assert np.diff(np.log(chances)) == pytest.approx([2.6, -0.4, 0.2])
    assert chances.sum() == pytest.approx(1)


@pytest.mark.parametrize(
    ("case", "weighted"), [*((case, False) for case in CASES), ("auto, smooth scale", True)]
)
def test_the_kernel_matches_double_precision_and_its_finite_differences(case, weighted):
    design, chains = chains_for(case, weighted)
    found, gradient = evaluate(design, chains.state, design.levels(("rater",)).index)
    point = chains.state[: design.layout.reported, 5].astype(float)
    assert found[:, 5].sum() == pytest.approx(log_likelihood(design, point), abs=1e-3)
    rows = np.r_[tuple(design.layout.rows(term) for term in design.layout.terms)]
    nudges = 1e-5 * np.eye(len(point))[rows]
    slopes = [(log_likelihood(design, point + n) - log_likelihood(design, point - n)) / 2e-5 for n in nudges]
    assert gradient[rows, 5] == pytest.approx(slopes, abs=2e-3, rel=1e-3)


@pytest.mark.parametrize("case", CASES)
def test_the_standard_scale_leaves_the_likelihood_alone(case):
    design, chains = chains_for(case)
    layout, draw = design.layout, zeros(design.layout.reported)
    chains.record(draw)
    assert log_likelihood(design, draw[:, 0]) == pytest.approx(
        log_likelihood(design, chains.state[:, 0]), abs=1e-3
    )
    for term in layout.terms:
        if term.name in ("severity", "consistency", "step_scale"):
            assert draw[layout.rows(term)].mean(axis=0) == pytest.approx(0, abs=1e-6)
    if design.model.of_kind("slope"):
        assert draw[layout.rows(layout.terms[0], "mean")] == pytest.approx(0, abs=1e-6)
        measured = layout.terms[0]
        variance = draw[layout.rows(measured, "covariance")]
        if measured.sections is not None:
            variance = variance * (1 + np.exp(2 * draw[layout.rows(measured, "mixture")][1]))
        assert variance == pytest.approx(1, abs=1e-5)


def test_the_spreads_likelihood_is_shared_with_no_other_block():
    """A group without observations would keep the other block's value, and bias the stretch."""
    generator = np.random.default_rng(0)
    ratings = blank_ratings(40, 2, 1, None, 3, generator)
    ratings = replace(
        ratings, table=ratings.table.with_columns(score=generator.integers(1, 5, len(ratings)) * 1.0)
    )
    raters, persons, *_ = Gibbs(assemble(Design(declare("uto-ueno", ratings), ratings)), generator)._updates
    assert raters.density.shape == persons.density.shape
    assert not np.shares_memory(raters.density, persons.density)


def test_no_chain_of_a_well_measured_task_is_left_stranded_by_warm_up():
    table = pw.simulate_ratings(persons=3000, tasks=4, reviews=5, model="auto", seed=21).ratings
    ratings = read_ratings(table, RatingOptions(), True)
    design = Design(declare("auto", ratings), ratings)
    chains, rows = (
        Gibbs(assemble(design), np.random.default_rng(0)),
        design.layout.rows(design.layout.terms[2]),
    )
    shapes = []
    for sweep in range(30):
        chains.warm_up(sweep, 60)
        # Only a task's own update changes the ratio of its thresholds' gaps.
        gaps = np.diff(chains.state[rows].reshape(4, -1, 16), axis=1)
        shapes.append(gaps[:, 0] / gaps[:, 1])
    assert np.ptp(shapes[-8:], axis=0).min() > 1e-4


def test_more_cores_share_a_pass_and_change_nothing(monkeypatch):
    _, alone = chains_for("auto")
    monkeypatch.setenv("NUMBA_NUM_THREADS", "8")
    monkeypatch.setattr(passes, "_RATINGS_PER_THREAD", 10)
    _, shared = chains_for("auto")
    assert np.array_equal(alone.state, shared.state)
