"""The uto-ueno model with panelwise's default hyperpriors, written for NumPyro, nutpie and CmdStan.

As the paper states it, the posterior has long ridges that would be unfair to these samplers. So they get the
same posterior in better coordinates: everything in logits of the average task, hyperprior means that the
likelihood cannot see integrated out, effects that sum to zero with their sample means apart, raters
non-centred where they have few ratings, and the inverse-Wishart through Bartlett's decomposition.

Each runner returns chain × draw arrays on panelwise's standard scale, and the CPU seconds of warm-up and
sampling. Compilation is left out.
"""

import logging
import os
import shutil
import time
from pathlib import Path

import numpy as np

from benchmarks.peers.nuts import WARM_UP, run_nuts

_FAR = 100.0
_KEPT = (
    "ability_gap",
    "severity",
    "log_consistency",
    "log_discrimination",
    "edges",
    "sample_means",
    "severity_sd",
    "log_consistency_sd",
)


def prepare(table):
    """Index arrays, from a table of person, task, rater and score."""
    data = {name: np.unique(table[name].to_numpy(), return_inverse=True)[1] for name in table.columns}
    J, I, R, K = (int(data[name].max()) + 1 for name in ("person", "task", "rater", "score"))  # noqa: E741
    below, cuts = data["task"] * (K + 1) + data.pop("score"), np.arange(1, K)
    sizes = {"N": table.height, "J": J, "I": I, "R": R, "D": K - 1, "centred": float(table.height / R > 40)}
    return data | sizes | {"below": below, "above": below + 1, "centre": np.log(cuts / cuts[::-1])}


def _standard(draws, data):
    scale = np.exp(draws["log_discrimination"].mean(axis=2, keepdims=True))
    origin = draws["sample_means"][..., :1] / np.sqrt(data["J"])
    return {
        "ability": draws["ability_gap"] / scale + origin,
        "thresholds": draws["edges"] / scale[..., None] + origin[..., None],
        "consistency": np.exp(draws["log_consistency"]),
        "discrimination": np.exp(draws["log_discrimination"]),
        "severity": draws["severity"] / scale,
        "severity_sd": draws["severity_sd"] / scale[..., 0],
        "log_consistency_sd": draws["log_consistency_sd"],
    }


def _density(xp, sigmoid, data, p):
    """The log density of the thresholds given their mean and Bartlett factor, and of the ratings."""
    D = data["D"]
    scatter = np.eye(D * D)[np.ravel_multi_index(np.tril_indices(D, -1), (D, D))]
    bartlett = xp.diag(xp.sqrt(p["chi_squares"])) + xp.dot(p["off_diagonal"], scatter).reshape((D, D))
    offset = (
        p["sample_means"][0] * p["scale"] / data["J"] ** 0.5
        - p["sample_means"][1] * p["severity_sd"] / data["R"] ** 0.5
    )
    prior = data["I"] * xp.log(p["unit_variance"] * p["chi_squares"]).sum() / 2
    prior -= p["unit_variance"] * (xp.dot(p["edges"] + offset - p["edges_mean"], bartlett) ** 2).sum() / 2
    far = np.full((data["I"], 1), _FAR)
    padded = xp.concatenate([-far, p["edges"], far], axis=1).ravel()
    slope = (xp.exp(p["log_discrimination"]) / p["scale"])[data["task"]] * xp.exp(p["log_consistency"])[
        data["rater"]
    ]
    location = p["ability_gap"][data["person"]] - p["severity"][data["rater"]]
    chance = sigmoid(slope * (location - padded[data["below"]])) - sigmoid(
        slope * (location - padded[data["above"]])
    )
    return prior + xp.log(chance).sum()


def _declare(xp, data, draw, keep):
    """The priors. `draw(name, family, *parameters, shape)` makes a random variable in either library."""
    D, R, centred = data["D"], data["R"], data["centred"]
    p = {"sample_means": draw("sample_means", "Normal", 0.0, 1.0, shape=(3,))}

    def raters(name, shape, scale):
        sd = keep(f"{name}_sd", xp.sqrt(draw(f"{name}_variance", "InverseGamma", shape, scale)))
        raw = draw(f"{name}_raw", "ZeroSumNormal", sd if centred else 1.0, shape=(R,))
        p[name], p[f"{name}_sd"] = keep(name, raw if centred else raw * sd), sd

    raters("log_consistency", 1.5, 0.08)
    ability_sd = xp.sqrt(draw("ability_variance", "InverseGamma", 2.0, 1.0))
    mean = draw("discrimination_mean", "Normal", xp.log(ability_sd), 1.25**0.5)
    mean += p["sample_means"][2] * p["log_consistency_sd"] / R**0.5
    sd = xp.sqrt(draw("discrimination_variance", "InverseGamma", 2.0, 0.15))
    p["log_discrimination"] = draw("log_discrimination", "Normal", mean, sd, shape=(data["I"],))
    p["scale"] = xp.exp(p["log_discrimination"].mean())
    unit = ability_sd / p["scale"]
    p["unit_variance"] = unit**2
    raters("severity", 1.0, 0.1 / unit**2)
    p["ability_gap"] = draw("ability_gap", "ZeroSumNormal", p["scale"], shape=(data["J"],))
    p["chi_squares"] = draw("chi_squares", "Gamma", (D + 3.0 - np.arange(D)) / 2, 0.5, shape=(D,))
    p["off_diagonal"] = draw("off_diagonal", "Normal", 0.0, 1.0, shape=(D * (D - 1) // 2,))
    p["edges_mean"] = draw("edges_mean", "MvNormal", data["centre"] / unit, (4 * np.eye(D) + 2) / unit**2)
    return p


def run_numpyro(data, draws, seed):
    import jax
    import numpyro
    import numpyro.distributions as dist

    def draw(name, family, *parameters, shape=()):
        if family == "ZeroSumNormal":
            return numpyro.sample(name, dist.ZeroSumNormal(*parameters, shape))
        law = getattr(dist, family.replace("Mv", "Multivariate"))(*parameters)
        return numpyro.sample(name, law.expand(shape))

    def model():
        p = _declare(jax.numpy, data, draw, numpyro.deterministic)
        flat = dist.ImproperUniform(dist.constraints.ordered_vector, (data["I"],), (data["D"],))
        p["edges"] = numpyro.sample("edges", flat)
        numpyro.factor("density", _density(jax.numpy, jax.nn.sigmoid, data, p))

    found, seconds = run_nuts(model, draws, seed)
    return _standard(found, data), seconds


def run_nutpie(data, draws, seed):
    import nutpie
    import pymc as pm
    import pytensor.tensor as pt

    def draw(name, family, *parameters, shape=None):
        return getattr(pm, family)(name, *parameters, shape=shape)

    with pm.Model() as model:
        p = _declare(pt, data, draw, pm.Deterministic)
        start = np.tile(data["centre"], (data["I"], 1))
        ordered = pm.distributions.transforms.ordered
        p["edges"] = pm.Flat("edges", shape=start.shape, transform=ordered, initval=start)
        pm.Potential("density", _density(pt, pt.sigmoid, data, p))
    compiled = nutpie.compile_pymc_model(model)
    began = time.process_time()
    trace = nutpie.sample(compiled, draws=draws, tune=WARM_UP, chains=1, seed=seed, progress_bar=False)
    seconds = time.process_time() - began
    return _standard({name: trace.posterior[name].to_numpy() for name in _KEPT}, data), seconds


def compile_stan(folder=Path(__file__).parents[2] / "build"):
    from cmdstanpy import CmdStanModel

    logging.getLogger("cmdstanpy").setLevel(logging.ERROR)
    folder.mkdir(exist_ok=True)
    source = shutil.copy2(Path(__file__).with_suffix(".stan"), folder)
    return CmdStanModel(
        stan_file=source, stanc_options={"O1": True}, cpp_options={"STAN_NO_RANGE_CHECKS": True}
    )


def run_cmdstan(data, draws, seed):
    model = compile_stan()
    from_one = {name: data[name] + 1 for name in ("person", "task", "rater", "below", "above")}
    began = os.times()
    fit = model.sample(
        data | from_one,
        chains=1,
        iter_warmup=WARM_UP,
        iter_sampling=draws,
        seed=seed,
        inits=0.5,
        show_progress=False,
    )
    seconds = sum(os.times()[2:4]) - sum(began[2:4])
    return _standard({name: fit.stan_variable(name)[None] for name in _KEPT}, data), seconds


RUNNERS = {"NumPyro": run_numpyro, "nutpie": run_nutpie, "CmdStan": run_cmdstan}
