import numpy as np
import pytest
from scipy import stats

from panelwise.sampling import random
from panelwise.sampling.kernels import kernel
from panelwise.sampling.lanes import exp, load, log, splat, store, zeros


@kernel
def exp_and_log(values, exps, logs):
    for row in range(len(values)):
        store(exps, row, exp(load(values, row)))
        store(logs, row, log(load(exps, row)))


@kernel
def draw(stream, shape, uniforms, normals, gammas):
    for row in range(len(uniforms)):
        store(uniforms, row, random.uniform(stream))
        store(normals, row, random.normal(stream))
        store(gammas, row, random.gamma(stream, splat(shape)))


def test_exp_and_log_are_as_good_as_float32_allows():
    values, exps, logs = zeros(3, 10_000)
    values.flat = np.linspace(-80, 80, values.size)
    exp_and_log(values, exps, logs)
    allowed = 4e-7 + 1.5e-7 * np.abs(values)
    assert (np.abs(exps / np.exp(values.astype(float)) - 1) < allowed).all()
    assert (np.abs(logs - np.log(exps.astype(float))) < allowed).all()


@pytest.mark.parametrize("shape", [1.0, 2.5, 900.0, 1100.0, 500_000.0])
def test_random_numbers_follow_their_distributions(shape):
    uniforms, normals, gammas = zeros(3, 20_000)
    draw(random.new_stream(np.random.default_rng(int(shape))), shape, uniforms, normals, gammas)
    for values, law in [(uniforms, stats.uniform), (normals, stats.norm), (gammas, stats.gamma(shape))]:
        assert stats.kstest(values.ravel(), law.cdf).pvalue > 1e-5
    assert np.abs(np.corrcoef(normals.T) - np.eye(16)).max() < 5 / np.sqrt(len(normals))


@kernel
def draw_student_and_opposite(stream, shape, students, gammas):
    for row in range(len(students)):
        store(students, row, random.height_on_circle(stream, random.squared_radius(stream, 2 * shape)))
        store(gammas, row, random.gamma_opposite(stream, shape, load(gammas, row), 0.9))


@pytest.mark.parametrize("shape", [2.5, 8.5, 150.0, 25_000.0])
def test_student_noise_and_opposite_gammas_have_their_laws(shape):
    generator = np.random.default_rng(int(shape))
    students, gammas = zeros(2, 20_000)
    gammas[:] = before = generator.gamma(shape, size=gammas.shape)
    draw_student_and_opposite(random.new_stream(generator), shape, students, gammas)
    for values, law in [(students, stats.t(2 * shape)), (gammas, stats.gamma(shape))]:
        assert stats.kstest(values.ravel(), law.cdf).pvalue > 1e-4
    assert np.corrcoef(before.ravel(), gammas.ravel())[0, 1] < -0.6
