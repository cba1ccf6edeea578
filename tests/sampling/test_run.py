import numpy as np
import pytest
from arviz_stats.base import array_stats
from hypothesis import given, settings
from hypothesis import strategies as st

from panelwise.progress import listening
from panelwise.sampling import run
from panelwise.sampling.diagnostics import ranked_diagnostics, split_diagnostics
from panelwise.sampling.posterior import RunningMoments, Trace


class Autoregression:
    """Standard normal chains whose effective size is known."""

    def __init__(self, generator, correlations=(0.0, 0.5, 0.8, -0.4), apart=0.0):
        self.generator, self.correlations = generator, np.array(correlations)[:, None]
        self.state = generator.normal(size=(len(correlations), 16))
        self.offset = apart * np.arange(16)

    def warm_up(self, sweep, sweeps):
        self.sweep()

    def sweep(self):
        noise = self.generator.normal(size=self.state.shape)
        self.state = self.correlations * self.state + np.sqrt(1 - self.correlations**2) * noise

    def record(self, draw):
        draw[:] = self.state + self.offset


STRICT = np.array([True, True, False, False])


@pytest.mark.parametrize("transform", [lambda x: x, np.exp, np.round], ids=["normal", "skewed", "tied"])
@pytest.mark.parametrize("count", [200, 151])
def test_diagnostics_agree_with_arviz(transform, count):
    posterior = run.sample(lambda generator: Autoregression(generator, apart=0.02), STRICT, seed=1)
    draws = np.ascontiguousarray(transform(posterior.draws))
    by_chain = transform(posterior.by_chain())[:, :count].astype(float)
    for ours, size, rhat in [(split_diagnostics, "mean", "split"), (ranked_diagnostics, "bulk", "rank")]:
        found = ours(draws, count)
        assert found[0] == pytest.approx(array_stats.ess(by_chain, 0, 1, method=size), rel=1e-3)
        assert found[1] == pytest.approx(array_stats.rhat(by_chain, 0, 1, method=rhat), abs=1e-4)


@pytest.mark.parametrize("budget", [2**30, 2**13], ids=["whole", "thinned"])
def test_a_run_finds_the_known_moments_and_effective_size(monkeypatch, budget):
    monkeypatch.setattr(run, "_DRAW_BYTES", budget)
    posterior = run.sample(Autoregression, np.zeros(4, bool), seed=2)
    correlations = np.array([0.0, 0.5, 0.8])
    expected = 32 * (posterior.sweeps - 80) * (1 - correlations) / (1 + correlations)
    assert posterior.converged
    # The variance between 32 chains is known to 25%.
    assert np.abs(np.log(posterior.ess[:3] / expected)).max() < 4 * 0.25
    assert np.abs(posterior.mean).max() < 4 / np.sqrt(expected.min())
    assert np.abs(posterior.sd - 1).max() < 4 / np.sqrt(expected.min())


def test_chains_that_disagree_are_not_called_converged():
    posterior = run.sample(
        lambda generator: Autoregression(generator, apart=1), STRICT, seed=1, max_sweeps=600
    )
    assert not posterior.converged
    assert posterior.sweeps == 600


def test_a_listener_can_cancel():
    def cancel(stage, fraction):
        if stage.key == "stage.sampling":
            raise KeyboardInterrupt

    with listening(cancel), pytest.raises(KeyboardInterrupt):
        run.sample(Autoregression, STRICT, seed=1)


class Still:
    """Chains that never move from these values."""

    def __init__(self, values):
        self.values = values

    def warm_up(self, sweep, sweeps):
        pass

    def sweep(self):
        pass

    def record(self, draw):
        draw[:] = self.values


@pytest.mark.parametrize("draw_bytes", [2**20, 0])
@pytest.mark.parametrize(("gap", "converged"), [(1e-7, True), (1e-2, False)])
def test_a_constant_has_converged_however_it_is_rounded_but_stuck_chains_have_not(
    monkeypatch, draw_bytes, gap, converged
):
    monkeypatch.setattr(run, "_DRAW_BYTES", draw_bytes)
    values = 1 - gap * (np.arange(16) % 2)
    assert (
        run.sample(lambda _: Still(values), np.zeros(1, bool), seed=1, max_sweeps=400).converged == converged
    )


@given(st.lists(st.integers(1, 400), min_size=1, max_size=5), st.integers(0, 300))
@settings(derandomize=True, deadline=None, max_examples=50)
def test_a_trace_keeps_the_last_draw_of_each_equal_stretch(extensions, room):
    trace, done = Trace(1, 1, 64 * room), 0
    for more in extensions:
        trace.make_room(done, done + more)
        for sweep in range(done, done + more):
            trace.place(0, sweep)[:] = sweep + 1
        done += more
    assert trace.draws[0, : trace.count(done), 0, 0].tolist() == [
        *range(trace.spacing, done, trace.spacing),
        done,
    ]


def test_running_moments_match_numpy_far_from_zero():
    draws = (100 + 0.01 * np.random.default_rng(0).standard_t(3, (2, 50, 3, 16))).astype(np.float32)
    bounds = np.tile(np.float32([99.99, 100.02]), (3, 1))
    moments = RunningMoments(2, draws[0, 0, :, 0].copy(), bounds)
    for batch, sweep in np.ndindex(2, 50):
        moments.add(batch, draws[batch, sweep])
    exact, bounded = draws.astype(float), draws.clip(*bounds[0]).astype(float)
    assert moments.overall(50)[0] == pytest.approx(exact.mean(axis=(0, 1, 3)), abs=1e-7)
    assert moments.overall(50)[1] == pytest.approx(exact.std(axis=(0, 1, 3)), rel=1e-5)
    between, within = moments.by_chain(50)
    assert between == pytest.approx(bounded.mean(axis=1).var(axis=(0, 2), ddof=1), rel=1e-3)
    assert within == pytest.approx(bounded.var(axis=1, ddof=1).mean(axis=(0, 2)), rel=1e-3)
