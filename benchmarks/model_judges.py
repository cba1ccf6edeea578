"""Simulated model judges: what `grade` corrects, and what it cannot.

`--examples FOLDER` writes the example files of docs/model-judges.md instead.
"""

import argparse
from pathlib import Path

import numpy as np
import polars as pl

import panelwise as pw

MODELS = {"alder": 0.45, "birch": 0.15, "cedar": -0.05, "hazel": -0.45}
"""Each model's mean quality, in points."""
JUDGES = {"fair": (0.0, 0.5), "harsh": (0.75, 0.5), "kind": (-0.6, 0.55), "noisy": (0.0, 1.1)}
"""Each judge's severity and noise, in points."""
FAVOURED, SHARED_BIAS = "cedar", 0.6
PROMPTS, MARKED_PROMPTS, FAILING, RUNS = 20, 4, 0.1, 10


def simulate(seed: int, bias: float) -> tuple[pl.DataFrame, pl.DataFrame]:
    """A log of calls, and each output's true quality. Every judge adds `bias` to one model's outputs."""
    generator, calls, truth = np.random.default_rng(seed), [], []
    for prompt in (f"p{number:02}" for number in range(1, PROMPTS + 1)):
        ease = generator.normal(3, 0.35)
        for model, mean in MODELS.items():
            output, quality = {"prompt": prompt, "model": model}, ease + generator.normal(mean, 0.5)
            truth.append(output | {"quality": float(np.clip(quality, 1, 5))})
            for judge, (severity, noise) in JUDGES.items():
                seen = generator.normal(quality + bias * (model == FAVOURED) - severity, noise)
                score, error = int(np.clip(round(seen), 1, 5)), None
                if generator.random() < FAILING:
                    score, error = 0, "timeout"
                calls.append(output | {"judge": judge, "score": score, "error": error})
    return pl.DataFrame(calls, infer_schema_length=None), pl.DataFrame(truth)


def reference_marks(truth: pl.DataFrame) -> pl.DataFrame:
    return truth.head(MARKED_PROMPTS * len(MODELS)).select(
        "prompt", "model", score=pl.col("quality").round().cast(int)
    )


def write_examples(folder: Path) -> None:
    calls, truth = simulate(1, SHARED_BIAS)
    calls.write_ndjson(folder / "simulated_judges.jsonl")
    reference_marks(truth).write_csv(folder / "simulated_judges.marks.csv")


def errors(seed: int, bias: float) -> list[dict[str, object]]:
    """Errors on the unmarked outputs, less their mean: no judge knows where the true scale sits."""
    calls, truth = simulate(seed, bias)
    marks = reference_marks(truth)
    plain, anchored = (pw.grade(calls, scale="1-5", staff=staff).grades for staff in (None, marks))
    rows = []
    for method, grades, column in [
        ("mean of the calls that worked", plain, "raw_mean"),
        ("`grade`", plain, "grade"),
        (f"`grade` with {len(marks)} marks", anchored, "grade"),
    ]:
        found = truth.slice(len(marks)).join(grades, left_on=["model", "prompt"], right_on=["person", "task"])
        found = found.select("model", error=pl.col(column) - pl.col("quality")).drop_nulls()
        favoured, others = (
            found.filter((pl.col("model") == FAVOURED) == it)["error"] for it in (True, False)
        )
        lead = favoured.mean() - others.mean()
        rows.append({"bias": bias, "method": method, "error": found["error"].std(), "lead": lead})
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--examples", type=Path)
    if folder := parser.parse_args().examples:
        write_examples(folder)
        return
    rows = [row for bias in (0.0, SHARED_BIAS) for seed in range(RUNS) for row in errors(seed, bias)]
    print(f"| Shared bias | Method | SD of an output's error | False lead of {FAVOURED} |\n|---|---|---|---|")
    for row in pl.DataFrame(rows).group_by("bias", "method", maintain_order=True).mean().rows():
        print("| {:g} | {} | {:.2f} | {:+.2f} |".format(*row))


if __name__ == "__main__":
    main()
