"""The samplers against outside answers."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from scipy.special import expit, ndtr

import panelwise as pw
from benchmarks.possible_worlds_calibration import CASES, check
from benchmarks.possible_worlds_sharp import table as sharp_table
from benchmarks.possible_worlds_studies import gaps
from panelwise.crowds.choices.survey import ChoiceSurvey
from panelwise.crowds.possible_worlds import leaps, together
from panelwise.crowds.possible_worlds.arrange import arrange
from panelwise.crowds.possible_worlds.chains import QuestionChains
from panelwise.crowds.possible_worlds.layout import CHANCES, form_of, prior_points
from panelwise.crowds.possible_worlds.model import Variant, draw_parameters, expected_shares, world_beliefs
from panelwise.crowds.possible_worlds.moves import complete, score_traits
from panelwise.crowds.possible_worlds.simulate import simulate_survey
from panelwise.crowds.possible_worlds.together import SurveyChains
from panelwise.sampling.lanes import zeros


def test_real_questions_match_brute_force_integration(real_data):
    gap = gaps(real_data / "votes", seed=1)
    assert len(gap) == 490
    assert (gap <= 0.02).mean() >= 0.95
    assert gap.max() <= 0.05


def signal_densities(drawn, vote, share):
    """Draw × signal, for one response to a yes/no question."""
    belief = world_beliefs(drawn.world_prior, drawn.signal_matrix)
    centre, noise = (
        expected_shares(drawn.world_prior, drawn.signal_matrix)[:, 1],
        drawn.prediction_noise[:, None],
    )
    voting = expit(drawn.vote_sharpness[:, None] * np.log(belief[:, vote] / belief[:, 1 - vote]))
    mass = noise * (ndtr((1 - centre) / noise) - ndtr(-centre / noise))
    return voting * np.exp(-0.5 * ((share - centre) / noise) ** 2) / mass


# From `python -m benchmarks.possible_worlds_sharp`, whose errors are at most 0.008.
@pytest.mark.parametrize(
    ("no", "yes", "share", "expected"),
    [(3, 4, 0.7, 0.719), (14, 26, 0.75, 0.705), (1750, 3250, 0.75, 0.581), (500, 4500, 1.0, 0.700)],
)
def test_identical_predictions_match_importance_sampling(no, yes, share, expected):
    crowd = pw.aggregate(sharp_table(no, yes, share), method="possible-worlds")
    assert crowd.summary["converged"]
    assert crowd.options["probability"][1] == pytest.approx(expected, abs=0.05)


@pytest.fixture(scope="module")
def small_survey():
    """Given everyone's expertise the questions are independent, so a small survey can be integrated."""
    votes = [[1, 0], [1, 0], [0, 1], [1, 1]]
    shares = [[0.3, 0.2], [0.4, 0.3], [0.7, 0.8], [0.6, 0.9]]
    nodes, weights = np.polynomial.legendre.leggauss(
        4
    )  # Exact: the integrand is a quintic in each expertise.
    nodes, weights = (nodes + 1) / 2, np.outer(weights, weights)
    drawn, evidence = draw_parameters(np.random.default_rng(1), 100_000, np.ones(2), 2), []
    for question in zip(votes, shares, strict=True):
        terms = []
        for vote, share in zip(*question, strict=True):
            expert = signal_densities(drawn, vote, share)
            lay = np.einsum("ds,dsw->dw", expert, drawn.signal_matrix)
            terms.append(lay[..., None] * (1 - nodes) + expert[..., None] * nodes)
        evidence.append(np.einsum("dw,dwi,dwj->wij", drawn.world_prior, *terms, optimize=True))
    evidence = np.array(evidence)
    posterior = weights * evidence.sum(1).prod(0)
    posterior /= posterior.sum()

    rows = [(q, r, votes[q][r], shares[q][r]) for q in range(4) for r in range(2)]
    table = pl.DataFrame(rows, ["question", "respondent", "answer", "predicted_share"], orient="row")
    chances = (posterior * evidence[:, 1] / evidence.sum(1)).sum((1, 2))
    return table, chances, [posterior.sum(1) @ nodes, posterior.sum(0) @ nodes]


def test_expertise_matches_importance_sampling(small_survey):
    table, chances, means = small_survey
    crowd = pw.aggregate(table, method="possible-worlds-expertise")
    assert crowd.options.filter(option="1")["probability"].to_numpy() == pytest.approx(chances, abs=0.02)
    assert crowd.respondents["expertise"].to_numpy() == pytest.approx(means, abs=0.025)


def test_leaps_alone_reach_the_right_posterior(small_survey, monkeypatch):
    """The two made-up modes are lopsided, so a leap that ignored their densities would be far off."""
    table, chances, means = small_survey
    start = SurveyChains.__init__

    def with_modes(chains, *arguments):
        start(chains, *arguments)
        draws = zeros(200, 2, 2) + 1
        draws[:, :, 0] = ndtr(np.random.default_rng(1).normal(np.repeat([-1, 1], 8), 0.2, (200, 2, 16)))
        low, high = sorted(
            leaps.find_modes(chains.groups, draws, 1, chains.rng), key=lambda mode: mode.centre[0, 0]
        )
        chains.modes = [
            replace(low, centre=low.centre / 2, sd=6 * low.sd),
            replace(high, centre=0.7 * high.centre, sd=7 * high.sd),
        ]

    monkeypatch.setattr(leaps, "_TRIES", 8)
    monkeypatch.setattr(SurveyChains, "__init__", with_modes)
    monkeypatch.setattr(SurveyChains, "_move_traits", lambda chains: 0.4)
    crowd = pw.aggregate(table, method="possible-worlds-expertise")
    assert crowd.summary["converged"]
    assert crowd.options.filter(option="1")["probability"].to_numpy() == pytest.approx(chances, abs=0.03)
    assert crowd.respondents["expertise"].to_numpy() == pytest.approx(means, abs=0.04)


def test_a_run_that_was_cut_short_is_followed_by_one_that_converges(small_survey, monkeypatch):
    table, chances, _ = small_survey
    monkeypatch.setattr(together, "_FIRST_RUN", together._WARM_UP + 16)
    crowd = pw.aggregate(table, method="possible-worlds-expertise")
    assert crowd.summary["converged"]
    assert crowd.options.filter(option="1")["probability"].to_numpy() == pytest.approx(chances, abs=0.02)


@pytest.mark.parametrize(("respondents", "expertise"), [(30, False), (1000, False), (30, True)])
def test_chains_started_in_opposite_worlds_agree(respondents, expertise):
    variant = Variant(expertise=expertise)
    (group,), _ = arrange(ChoiceSurvey(simulate_survey(4, respondents, variant=variant).responses), variant)
    form, rng, traits = form_of(variant, 2), np.random.default_rng(1), zeros(respondents, 2)
    traits[:, 0] = rng.random((respondents, 1)) * expertise
    hot_traits = traits / 2 if expertise else traits
    starts, means, variances = [], [], []
    for world in range(2):
        chains = QuestionChains(form, group.data, respondents, rng)
        chains.tune(hot_traits)
        for question in range(4):
            points = prior_points(form, np.ones(2), 8, rng)
            for point in points:
                complete(
                    form,
                    group.data,
                    question,
                    hot_traits,
                    point,
                    chains.workspace.work,
                    chains.workspace.scores,
                )
            points = np.concatenate(points, axis=1)
            chains.ladders.points[question] = points[:, np.argsort(-points[CHANCES + world])[:16]]
        starts.append(chains.ladders.points[:, :, CHANCES].mean())
        draws = zeros(300, 4, form.size)
        chains.advance(draws, 4, traits, hot_traits)
        by_chain = draws[100:, :, CHANCES].mean(0)
        means.append(by_chain.mean(1))
        variances.append(by_chain.var(1, ddof=1) / 16)
    assert starts[0] - starts[1] > 0.5
    assert (abs(means[0] - means[1]) < np.minimum(4 * np.sqrt(sum(variances)) + 1e-3, 0.1)).all()


def expertise_chains(questions):
    variant = Variant(expertise=True)
    (group,), _ = arrange(ChoiceSurvey(simulate_survey(questions, 3, variant=variant).responses), variant)
    chains, traits = QuestionChains(form_of(variant, 2), group.data, 3, np.random.default_rng(1)), zeros(3, 2)
    chains.tune(traits)
    return chains, traits


def test_a_rejected_trait_leaves_no_mark_on_the_worlds():
    chains, traits = expertise_chains(4)
    scores = zeros(3, 3)
    for tried, found in zip((traits, traits + 0.9, traits), scores, strict=True):
        score_traits(chains.form, chains.data, chains.ladders, tried, found, chains.workspace)
    assert (scores[0] == scores[2]).all()
    assert (scores[0] != scores[1]).any()


@pytest.mark.parametrize(("stuck", "effort"), [(1, 64), (64, 2)])
def test_stuck_questions_share_a_fixed_allowance_of_moves(stuck, effort):
    chains, _ = expertise_chains(64)
    draws = zeros(48, 64, chains.form.size)
    draws[:] = np.random.default_rng(1).normal(size=draws.shape)
    draws[:, :stuck] += np.arange(16)
    for _ in range(4):
        chains.help_slow_questions(draws, 48)
    assert chains.ladders.efforts.tolist() == [effort] * stuck + [1] * (64 - stuck)


@pytest.mark.parametrize("name", [name for name in CASES if CASES[name][3] < 4])
def test_variant_is_calibrated_on_its_own_simulations(name):
    """A small edition of the benchmark, which catches gross faults in a prior or in the simulator."""
    _, _, respondents, options, variant = CASES[name]
    if "expertise" in variant:
        design = (1, 16, 6)
    elif respondents > 100 or options > 2:
        design = (1, 6, respondents if options == 2 else 8)
    else:
        design = (1, 30, 12)
    found, z = check(*design, options, variant)
    assert found["converged"].all()
    assert max(map(abs, z.values())) < 4
