"""Effective draws per CPU second, beside NumPyro, nutpie and CmdStan.

    python -m benchmarks.sampler_speed [2000] [4800] [60000] [auto] [models]

It needs `pip install ".[benchmarks]"` and CmdStan. The figure is the worst parameter's bulk effective sample
size by ArviZ, over the CPU time of warm-up and sampling. For panelwise that is the whole call of `grade` on
a frame. Compilation is left out on both sides. Where runs are short, each side pools three seeds.
"""

import sys
import time
from functools import partial

import numpy as np
from arviz_stats.base import array_stats

import panelwise as pw
from benchmarks.peers.auto import run_auto
from benchmarks.peers.nuts import run_nuts
from benchmarks.peers.uto_ueno import RUNNERS, prepare
from benchmarks.stan_reference import summarise
from panelwise.options.ratings import MODELS

CLASSES = {
    "2000": {"persons": 20, "tasks": 5, "raters": 20, "reviews": None},
    "4800": {"persons": 300, "tasks": 4, "reviews": 4},
    "60000": {"persons": 3000, "tasks": 4, "reviews": 5},
}
DRAWS = 1000


def sizes(values):
    return np.ravel(array_stats.ess(values.astype(float), 0, 1, method="bulk"))


def worst_size(draws):
    return min(np.nanmin(sizes(values)) for values in draws.values())


def run_panelwise(table, model, seed):
    began = time.process_time()
    grading = pw.grade(table, model=model, seed=seed)
    seconds = time.process_time() - began
    return {name: values.to_numpy() for name, values in grading.to_arviz().posterior.items()}, seconds


def pooled(run, seeds):
    """The last run's draws, and the mean of the runs' seconds and of their worst effective sizes."""
    figures = []
    for seed in range(1, seeds + 1):
        draws, seconds = run(seed)
        figures.append((seconds, worst_size(draws)))
    return draws, *np.mean(figures, axis=0)


def disagreement(ours, theirs):
    """The root mean square of the gaps between posterior means, and between SDs, in Monte Carlo errors."""
    one, other = (
        summarise({name: side[name][:, :, :300] if side[name].ndim > 2 else side[name] for name in theirs})
        for side in (ours, theirs)
    )
    gaps = (
        (one[name] - other[name]) / np.hypot(one[f"{name}_error"], other[f"{name}_error"])
        for name in ("mean", "sd")
    )
    return [np.sqrt((gap**2).mean()) for gap in gaps]


def compare_samplers(names):
    print(
        "| Model, ratings | Sampler | CPU s | Worst ESS | ESS per s | panelwise's lead | Gaps in means, SDs |"
    )
    print("|---|---|---|---|---|---|---|")
    for name in names:
        model, shape = ("auto", "4800") if name == "auto" else ("uto-ueno", name)
        table = pw.simulate_ratings(**CLASSES[shape], model=model, seed=7).ratings
        design, seeds = pw.grade(table, model=model).estimates.design, 3 if table.height < 10_000 else 1
        ours, seconds, size = pooled(partial(run_panelwise, table, model), seeds)
        rate = size / seconds
        print(f"| `{model}`, {table.height:,} | panelwise | {seconds:.2f} | {size:,.0f} | {rate:,.0f} | | |")
        runners = {"NumPyro": run_auto} if model == "auto" else RUNNERS
        for peer, runner in runners.items():
            given = design if model == "auto" else prepare(table)
            theirs, seconds, size = pooled(partial(runner, given, DRAWS), seeds)
            gaps = "{:.2f}, {:.2f}".format(*disagreement(ours, theirs))
            cells = f"{seconds:.1f} | {size:,.0f} | {size / seconds:.3g} | {rate * seconds / size:.0f}×"
            print(f"| | {peer} | {cells} | {gaps} |", flush=True)


def run_declared(model, seed):
    draws, seconds = run_nuts(model, DRAWS, seed)
    return {name: values for name, values in draws.items() if not name.endswith(("_raw", "_factor"))}, seconds


def compare_models():
    from benchmarks.peers.declared import numpyro_model

    print("| Model, 4,800 ratings | panelwise, ESS per s | NumPyro | Lead |\n|---|---|---|---|")
    for model in (name for name in MODELS if name != "auto"):
        table = pw.simulate_ratings(**CLASSES["4800"], model=model, seed=7).ratings
        peer = partial(run_declared, numpyro_model(pw.grade(table, model=model).estimates.design))
        runs = pooled(partial(run_panelwise, table, model), 3), pooled(peer, 3)
        rates = [size / seconds for _, seconds, size in runs]
        print(f"| {model} | {rates[0]:,.0f} | {rates[1]:.3g} | {rates[0] / rates[1]:.0f}× |", flush=True)


if __name__ == "__main__":
    chosen = sys.argv[1:] or [*CLASSES, "auto", "models"]
    if classes := [name for name in chosen if name != "models"]:
        compare_samplers(classes)
    if "models" in chosen:
        compare_models()
