"""Time reading and checking simulated tables beside a bare `polars.read_csv`.

Run `python -m benchmarks.reading`. Add `--large` for ten million votes, with the peak memory.
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl

import panelwise
from panelwise.tables.read import read_ratings, read_responses

# Linux only. `resource` would report the benchmark's own peak, which a child process inherits.
PEAK = """
import sys
from panelwise.tables.read import read_responses
read_responses(sys.argv[1])
print(int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0]) * 1024 / 1e9)
"""


def ratings(rows):
    """Peer review: four tasks, with four reviews of each work."""
    random, people, row = np.random.default_rng(1), -(-rows // 16), np.arange(rows)
    person = row // 16 % people
    rater = (person + 1 + row % 16 * 7) % people
    table = pl.DataFrame({"person": person, "task": row // 4 % 4, "rater": rater})
    table = table.with_columns(
        ("s" + pl.col(role).cast(pl.String)).alias(role) for role in ("person", "rater")
    )
    return table.with_columns(score=random.integers(1, 6, rows)).sample(fraction=1, shuffle=True, seed=1)


def messy_ratings(rows):
    """The same with half points, decimal commas, stray spaces and letter case, and absences."""
    row = pl.int_range(pl.len())
    return ratings(rows).with_columns(
        person=pl.when(row % 50 == 0).then(pl.col("person").str.to_uppercase() + " ").otherwise("person"),
        score=pl.when(row % 100 == 0).then(pl.lit("absent")).otherwise(pl.format("{},5", "score")),
    )


def votes(rows):
    """A labelling job: ten votes on each question, from ten thousand workers."""
    random, row = np.random.default_rng(1), np.arange(rows)
    worker = (row // 10 * 31 + row % 10 * 997) % 10_000
    table = pl.DataFrame({"question": row // 10, "respondent": worker, "answer": random.integers(0, 4, rows)})
    table = table.with_columns(
        question=pl.format("q{}", "question"), respondent=pl.format("w{}", "respondent")
    )
    return table.sample(fraction=1, shuffle=True, seed=1)


def survey(rows):
    """Yes or no, with a predicted share."""
    shares = np.random.default_rng(2).integers(0, 101, rows) / 100
    return votes(rows).with_columns(pl.col("answer") % 2, predicted_share=shares)


def seconds(job, repeats):
    """The least wall time, and the least CPU time, of several runs."""
    times = []
    for _ in range(repeats):
        wall, cpu = time.perf_counter(), time.process_time()
        job()
        times.append((time.perf_counter() - wall, time.process_time() - cpu))
    return np.min(times, axis=0)


def measure(path, name, table, read, separator):
    table.write_csv(path, separator=separator)
    repeats = 30 if len(table) < 10**5 else 3 if len(table) < 10**7 else 1
    bare = seconds(lambda: pl.read_csv(path, separator=separator), repeats)
    ours = seconds(lambda: read(path), repeats)
    whole = seconds(lambda: panelwise.check(path).tidy, repeats)
    cells = [f"{wall * 1000:,.1f} ({cpu * 1000:,.1f})" for wall, cpu in (bare, ours, whole)]
    print(f"| {name} | {len(table):,} | {' | '.join(cells)} |", flush=True)


def main():
    cases = [("ratings", ratings, rows, read_ratings, ",") for rows in (5_000, 10**5, 10**6)]
    cases += [
        ("untidy ratings", messy_ratings, 10**6, read_ratings, ";"),
        ("votes with shares", survey, 10**6, read_responses, ","),
        ("votes", votes, 10**6, read_responses, ","),
    ]
    if "--large" in sys.argv:
        cases.append(("votes", votes, 10**7, read_responses, ","))
    print("Milliseconds of wall time (CPU time).\n")
    print("| Table | Rows | `polars.read_csv` | Read and validate | `check` |\n|---|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.csv")
        for name, make, rows, read, separator in cases:
            measure(path, name, make(rows), read, separator)
        if "--large" in sys.argv and sys.platform == "linux":
            peak = subprocess.run(
                [sys.executable, "-c", PEAK, path], capture_output=True, text=True, check=True
            )
            print(f"\nPeak memory of a process that reads ten million votes: {float(peak.stdout):.2f} GB.")


if __name__ == "__main__":
    main()
