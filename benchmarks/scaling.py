"""Whole commands, from start-up to the last file: python -m benchmarks.scaling [PART ...]

The parts are start, stan, shapes, cores, million and loop. Each command runs in a process of its own, on
simulated ratings. Peak memory needs a Unix.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import panelwise as pw
from panelwise.ratings.assembly import assemble
from panelwise.sampling.kernels import kernel
from panelwise.sampling.lanes import load, store, zeros

USUAL = {"persons": 300, "tasks": 4, "reviews": 4}
SHAPES = {
    "30 peers, 1 task": {"persons": 30, "tasks": 1, "reviews": 3},
    "300 peers, 4 tasks": USUAL,
    "3,000 peers, 4 tasks": USUAL | {"persons": 3000},
    "300 peers, 2 categories": USUAL | {"categories": 2},
    "300 peers, 25 categories": USUAL | {"categories": 25},
    "300 peers, 5 criteria": USUAL | {"tasks": 1, "criteria": 5},
    "30 peers, 50 tasks": USUAL | {"persons": 30, "tasks": 50},
    "1,200 works, 4 raters who rate all": {"persons": 1200, "tasks": 1, "raters": 4, "reviews": None},
}


def timed(*arguments, **environment):
    """Wall seconds and peak megabytes."""
    began = time.perf_counter()
    process = subprocess.Popen(
        [sys.executable, *map(str, arguments)], env=os.environ | environment, stdout=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, f"{arguments} ended with status {os.waitstatus_to_exitcode(status)}"
    return time.perf_counter() - began, usage.ru_maxrss / 1024


def command(folder, design):
    table = pw.simulate_ratings(**design, model="auto", seed=21).ratings
    table.write_csv(folder / "ratings.csv")
    return table.height, ("-m", "panelwise", "grade", folder / "ratings.csv", "--out", folder / "out")


def start(folder):
    _, grade = command(folder, USUAL)
    print("| Start-up | Seconds |\n|---|---|")
    for label, arguments in [
        ("import panelwise", ("-c", "import panelwise")),
        ("--help", (*grade[:2], "--help")),
    ]:
        print(f"| `{label}` | {min(timed(*arguments)[0] for _ in range(5)):.2f} |")
    print(f"| The very first `grade` | {timed(*grade, NUMBA_CACHE_DIR=str(folder / 'empty'))[0]:.1f} |")


def stan(folder):
    from benchmarks.peers.uto_ueno import compile_stan

    began = time.perf_counter()
    compile_stan(folder)
    print(f"CmdStan compiles uto-ueno in {time.perf_counter() - began:.0f} s.")


def shapes(folder):
    print("| Class | Ratings | `--no-report`, s | With the report, s | Peak MiB |\n|---|---|---|---|---|")
    for name, design in SHAPES.items():
        ratings, grade = command(folder, design)
        bare = min(timed(*grade, "--no-report")[0] for _ in range(1 + (ratings < 10_000)))
        print(
            "| {} | {:,} | {:.1f} | {:.1f} | {:.0f} |".format(name, ratings, bare, *timed(*grade)), flush=True
        )


def cores(_):
    table, seconds = pw.simulate_ratings(persons=5000, tasks=4, reviews=5, model="auto", seed=21).ratings, []
    pw.grade(table.head(500))
    for threads in "1212":
        os.environ["NUMBA_NUM_THREADS"], began = threads, time.perf_counter()
        pw.grade(table)
        seconds.append(time.perf_counter() - began)
    one, two = min(seconds[::2]), min(seconds[1::2])
    print(f"100,000 ratings take {one:.1f} s on one core and {two:.1f} s on two: {one / two:.2f}×.")


def million(folder):
    print("| Ratings | Whole command, s | Peak MiB |\n|---|---|---|")
    for persons in (5_000, 50_000):
        ratings, grade = command(folder, {"persons": persons, "tasks": 4, "reviews": 5})
        print("| {:,} | {:.0f} | {:.0f} |".format(ratings, *timed(*grade)), flush=True)


@kernel
def _multiply_and_add(rows, count):
    """Eight independent chains of fused multiply-adds keep the arithmetic units full."""
    a, b, c, d = load(rows, 0), load(rows, 1), load(rows, 2), load(rows, 3)
    e, f, g, h = load(rows, 4), load(rows, 5), load(rows, 6), load(rows, 7)
    k = load(rows, 8)
    for _ in range(count // 8):
        a, b, c, d, e, f, g, h = (
            a * k + k,
            b * k + k,
            c * k + k,
            d * k + k,
            e * k + k,
            f * k + k,
            g * k + k,
            h * k + k,
        )
    store(rows, 9, a + b + c + d + e + f + g + h)


def loop(_):
    def fastest(job):
        seconds = []
        for _ in range(200):
            began = time.perf_counter()
            job()
            seconds.append(time.perf_counter() - began)
        return 1e9 * min(seconds)

    table = pw.simulate_ratings(**USUAL, seed=21).ratings
    pw.grade(table, model="uto-ueno")
    began = time.process_time()
    grading = pw.grade(table, model="uto-ueno")
    rate, design = (
        grading.estimates.summary()["min_ess"] / (time.process_time() - began),
        grading.estimates.design,
    )
    block, (state, gradient) = assemble(design).blocks[0], zeros(2, design.layout.size)
    state[: design.layout.reported] = grading.estimates.point[:, None].astype(np.float32)
    density, rows = zeros(len(block.sizes), 2), zeros(10)
    rating = fastest(lambda: block.likelihood(state, gradient, density)) / table.height
    operation = fastest(lambda: _multiply_and_add(rows, 10**6)) / 10**6
    print(
        f"A rating with its gradient takes {rating:.1f} ns for 16 chains: the time of "
        f"{rating / operation:.0f} vector operations at {operation:.2f} ns each. "
        f"{rate:,.0f} effective draws per CPU second."
    )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (start, stan, shapes, cores, million, loop)}
    for name in sys.argv[1:] or parts:
        with tempfile.TemporaryDirectory() as scratch:
            parts[name](Path(scratch))
