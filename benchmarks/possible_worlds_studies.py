"""The possible worlds model on the seven real studies: its numerical accuracy, and what each option does.

python -m benchmarks.possible_worlds_studies [accuracy] [alone] [together] [convergence] [--data FOLDER]
"""

import time

import numpy as np
import polars as pl

import panelwise as pw
from benchmarks.crowd_studies import (
    ALONE,
    STUDIES,
    TOGETHER,
    across,
    kappas,
    load,
    run_sections,
    show,
    show_kappas,
)

OF_ALONE = [{}, {"lesioned": True}, {"base_rate": 0.5}, {"extra_signals": 1}, {"extra_signals": 2}]
OF_ALONE += [
    {"knowledge": "noisy"},
    {"knowledge": "by-signal"},
    {"false_uniqueness": True},
    {"with_confidence": True},
]
_TRAITS = ("self_knowledge", "graded_self_knowledge", "others_expertise", "calibration", "with_confidence")
OF_TOGETHER = [{}, *({name: True} for name in _TRAITS)]


def reference(data, name):
    """Each question's probability of yes, by brute-force integration."""
    return (
        pl.read_csv(data.parent / "reference" / "possible_worlds.csv").filter(dataset=name).sort("question")
    )


def gaps(data, seed):
    """How far each of the 490 probabilities is from the brute-force one."""
    found = []
    for name in STUDIES:
        options = pw.aggregate(load(data, name)[0], method=ALONE, seed=seed).options
        both = reference(data, name).join(options.filter(option="1"), on="question")
        found += (both["probability"] - both["probability_right"]).abs().to_list()
    return np.array(found)


def accuracy(data):
    rows = []
    for seed in range(1, 4):
        gap = gaps(data, seed)
        rows.append([seed, f"{(gap <= 0.02).sum()} of {len(gap)}", f"{gap.mean():.4f}", f"{gap.max():.3f}"])
    show("Against brute-force integration", ["Seed", "Within 0.02", "Mean gap", "Worst gap"], rows)


def flag(options):
    words = (f"--{name.replace('_', '-')} {value}".removesuffix(" True") for name, value in options.items())
    return "`" + " ".join(words) + "`" if options else "none"


def compare(data, method, variants):
    show_kappas(method, [[flag(options), *kappas(across(data, method, **options))] for options in variants])


def alone(data):
    compare(data, ALONE, OF_ALONE)


def together(data):
    compare(data, TOGETHER, OF_TOGETHER)


def convergence(data):
    """Every sampled method and option on every real set that it suits."""
    fits = [(method, {}) for method in ("cultural-consensus", "cognitive-hierarchy")]
    fits += [(TOGETHER, options) for options in OF_TOGETHER] + [(ALONE, options) for options in OF_ALONE]
    files = sorted(set(data.glob("*.csv")) - set(data.glob("*.truth.csv")))
    for method, options in fits:
        times, failed = {}, []
        for file in files:
            start = time.process_time()
            try:
                summary = pw.aggregate(file, method=method, **options).summary
            except pw.InputError:
                continue
            times[file.stem] = time.process_time() - start
            failed += [] if summary["converged"] else [f"{file.stem} (R-hat {summary['max_rhat']:.2f})"]
        slowest = max(times, key=times.get)
        print(
            f"{method} {flag(options)}: {len(times) - len(failed)} of {len(times)} converged, the slowest in "
            f"{times[slowest]:.0f} CPU s ({slowest})",
            *failed,
            flush=True,
        )


if __name__ == "__main__":
    run_sections(__doc__, [accuracy, alone, together, convergence])
