"""`rank` with simulated panels of model judges: python -m benchmarks.judge_panels [RUNS] [PANEL ...]

A score is the output's quality, plus the error that the judge's family shares, plus the judge's own, on 1-10.
The error is the RMSE of the systems' scores about their mean, against the true mean qualities. Since judges
may use more or less of the scale, it is taken after the best stretch, as is the raw mean's.
"""

import sys
from dataclasses import dataclass

import numpy as np
import polars as pl

import panelwise as pw


@dataclass(frozen=True)
class Judges:
    """Judges of one family, or one alone. All but `count` and `slope` are SDs in points."""

    count: int = 1
    noise: float = 0.8
    shared: float = 0.0
    """Of the family's error on each output."""
    leaning: float = 0.0
    """Of the family's bias for each system."""
    slope: float = 1.0


PANELS = {
    "Four independent judges": [Judges(noise=noise) for noise in (0.6, 0.8, 0.8, 1.6)],
    "Three, and one who scores at random": [Judges()] * 3 + [Judges(noise=2, slope=0)],
    "Three, and one who keeps to the middle": [Judges()] * 3 + [Judges(slope=0.5)],
    "Each with biases of its own": [Judges(leaning=0.3)] * 4,
    "Three copies, and two others": [Judges(3, 0, 1.0, 0.3), Judges(), Judges()],
    "A family of three, and a better judge": [Judges(3, 0.5, 1.0, 0.3), Judges(noise=0.6)],
    "A family of three, and two others": [Judges(3, 0.6, 0.8, 0.3), Judges(), Judges()],
    "The same, with no bias for systems": [Judges(3, 0.6, 0.8), Judges(), Judges()],
    "Two families of two": [Judges(2, 0.5, 0.9, 0.3)] * 2,
}


def simulate(panel, seed, systems=6, prompts=100):
    """The log of calls, and systems × prompts of true quality."""
    generator = np.random.default_rng(seed)
    quality = generator.normal(0, 0.6, (systems, 1)) + generator.normal(0, 0.7, prompts)
    quality += generator.normal(0, 1, quality.shape)
    scores = []
    for judges in panel:
        seen = generator.normal(judges.slope * quality, judges.shared)
        seen += generator.normal(0, judges.leaning, (systems, 1))
        scores += [generator.normal(5.5 + seen, judges.noise) for _ in range(judges.count)]
    judge, model, prompt = np.indices(np.shape(scores)).reshape(3, -1)
    log = {"model": model + 100, "prompt": prompt, "judge": [f"j{one}" for one in judge]}
    return pl.DataFrame(log | {"score": np.round(scores).clip(1, 10).ravel()}), quality


def judged(panel, seed, prompts):
    log, quality = simulate(panel, seed, prompts=prompts)
    result, truth = pw.rank(log, scale="1-10"), quality.mean(axis=1) - quality.mean()
    table, row = result.ranking.sort("person"), {"families": len(result.summary.get("families", ()))}
    for name in "raw_mean", "score":
        found = table[name].to_numpy() - table[name].mean()
        stretch = found @ truth / (truth @ truth)
        row[name] = np.mean((found / stretch - truth) ** 2)
    # Judges who follow quality less make all differences smaller, and that is their scale.
    slope = np.mean([judges.slope for judges in panel])
    one, other = (result.differences[name].cast(int).to_numpy() - 100 for name in ("person", "other"))
    gaps = pl.lit(slope * (truth[one] - truth[other]))
    return row | {"covered": result.differences.select(gaps.is_between("low", "high").mean()).item()}


def main(runs=20, *names, prompts=100):
    print("| Panel | Families found | Raw mean's error | Error | 90% intervals of differences cover |")
    print("|---|---|---|---|---|")
    for name in names or PANELS:
        found = pl.DataFrame([judged(PANELS[name], seed, prompts) for seed in range(int(runs))]).mean()
        families, raw, error, covered = found.row(0)
        print(f"| {name} | {families:.2f} | {raw**0.5:.3f} | {error**0.5:.3f} | {covered:.0%} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
