"""Dawid-Skene beside crowd-kit, and the time and memory of the command on millions of simulated votes.

python -m benchmarks.crowd_speed [scale] [options] [peer] [--data FOLDER]
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

import panelwise as pw
from benchmarks.crowd_simulations import with_shares, workers
from benchmarks.crowd_studies import show
from panelwise.crowds.choices.survey import ChoiceSurvey
from panelwise.crowds.methods import run_method
from panelwise.options.crowds import MethodOptions
from panelwise.tables.read import read_responses


def simulate(votes, each=10):
    """Yes/no votes, `each` a question, by respondents who are right 55% to 95% of the time; and the truth."""
    generator, people = np.random.default_rng(1), max(votes // 1000, 10 * each)
    truth, accuracy = generator.integers(2, size=votes // each), generator.uniform(0.55, 0.95, people)
    question, seat = np.divmod(np.arange(votes), each)
    respondent = generator.integers(people // each, size=votes) * each + seat
    answer = truth[question] ^ (generator.random(votes) > accuracy[respondent])
    table = pl.DataFrame({"question": question, "respondent": respondent, "answer": answer})
    return table, pl.DataFrame({"question": np.arange(len(truth)), "truth": truth})


def cpu_seconds(job, repeats):
    """The best time of several runs, and the result."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        result = job()
        times.append(time.process_time() - start)
    return min(times), result


def peer(data):
    import pandas as pd
    from crowdkit.aggregation import DawidSkene

    sets = {
        name: [pl.read_csv(data / f"votes_{name}{ending}") for ending in (".csv", ".truth.csv")]
        for name in ("duck", "dog", "rte", "product")
    }
    rows = []
    for name, (table, truth) in (sets | {"simulated": simulate(1_000_000)}).items():
        frame = pd.DataFrame(dict(zip(("task", "worker", "label"), map(np.array, table), strict=True)))
        theirs, labels = cpu_seconds(partial(DawidSkene().fit_predict, frame), 3)
        their_accuracy = (labels[truth["question"].to_list()].to_numpy() == truth["truth"].to_numpy()).mean()
        whole, _ = cpu_seconds(partial(pw.aggregate, table, method="dawid-skene"), 5)
        responses = read_responses(table)
        alone, _ = cpu_seconds(lambda: run_method("dawid-skene", ChoiceSurvey(responses), MethodOptions()), 5)  # noqa: B023
        accuracy = pw.evaluate(table, truth, methods="dawid-skene").evaluation["accuracy"][0]
        speeds = [f"{1000 * ours:.1f} ms ({theirs / ours:.0f}×)" for ours in (alone, whole)]
        times = [f"{1000 * theirs:.0f} ms", *speeds]
        rows.append([name, f"{len(table):,}", *times, f"{their_accuracy:.1%}", f"{accuracy:.1%}"])
    header = ["Set", "Votes", "crowd-kit", "Fit", "Read, check and fit", "crowd-kit correct", "Correct"]
    show("Dawid-Skene: CPU time", header, rows)


def run_command(*words):
    """The command's CPU seconds, and its peak memory in GB."""
    command = [sys.executable, "-m", "panelwise", *words, "--no-report"]
    _, status, used = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)
    assert status == 0, f"{words} failed"
    return used.ru_utime + used.ru_stime, used.ru_maxrss * 1024 / 1e9


def write_apart(call):
    """Files are written by another process, since a child's peak memory starts from its parent's."""
    subprocess.run(
        [sys.executable, "-c", f"from benchmarks import crowd_speed; crowd_speed.{call}"], check=True
    )


def options(_):
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        write_apart(f"write_options({folder!r})")
        truth = f"{folder}/truth{{}}.csv"
        for file, *words in (
            ("votes", "aggregate"),
            ("three", "aggregate"),
            ("three", "aggregate", "--forecasts"),
            ("three", "aggregate", "--method", "majority", "--budget", "1000"),
            ("three", "aggregate", "--method", "surprisingly-popular"),
            ("three", "evaluate", "--truth", truth, "--methods", "auto,majority,surprisingly-popular"),
            ("all", "aggregate"),
        ):
            (few, _), (many, memory) = (
                run_command(
                    words[0],
                    f"{folder}/{file}{count}.csv",
                    *(word.format(count) for word in words[1:]),
                    "--out",
                    folder,
                )
                for count in (4, 50)
            )
            name = " ".join(words).replace(f"--truth {truth} ", "")
            rows.append(
                [file, name, f"{few:.1f} s", f"{many:.1f} s", f"{many / few:.1f}×", f"{memory:.2f} GB"]
            )
    header = ["Shares", "Command", "4 options", "50 options", "Ratio", "Peak memory with 50"]
    show("300,000 votes, 30 a question: CPU time of the whole command", header, rows)


def write_options(folder):
    for count in (4, 50):
        table, truth = workers(10_000, 500, 30, np.full(count, 1 / count))
        truth.write_csv(f"{folder}/truth{count}.csv")
        table.write_csv(f"{folder}/votes{count}.csv")
        with_shares(table, count, 3).write_csv(f"{folder}/three{count}.csv")
        every = with_shares(table, count, count).with_columns(
            pl.format("predicted_{}", "option").alias("option")
        )
        every.pivot("option", values="predicted_share").write_csv(f"{folder}/all{count}.csv")


def scale(_):
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for votes in (1_000_000, 10_000_000):
            write_apart(f"write({votes}, {folder!r})")
            for method, file in (
                ("majority", "votes"),
                ("dawid-skene", "votes"),
                ("surprisingly-popular", "shares"),
                ("knowledge-weighted", "estimates"),
            ):
                seconds, memory = run_command(
                    "aggregate", f"{folder}/{file}.csv", "--method", method, "--out", folder
                )
                rows.append([method, f"{votes:,}", f"{seconds:.1f} s", f"{memory:.2f} GB"])
    show(
        "The whole command, from file to files", ["Method", "Votes", "CPU time", "Peak memory"], sorted(rows)
    )


def write(votes, folder):
    table, _ = simulate(votes)
    table.write_csv(f"{folder}/votes.csv")
    shares = 0.2 * table["answer"].to_numpy() + np.random.default_rng(2).uniform(0.1, 0.7, votes)
    table.with_columns(predicted_share=shares.round(2)).write_csv(f"{folder}/shares.csv")
    own, others = np.random.default_rng(3).normal(500, 100, (2, votes)).round()
    numbers = table.drop("answer").with_columns(estimate=own, predicted_estimate=(own + others) / 2)
    numbers.write_csv(f"{folder}/estimates.csv")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", default=["scale", "options", "peer"])
    parser.add_argument("--data", type=Path, default=Path(__file__).parents[2] / "shared" / "data" / "votes")
    arguments = parser.parse_args()
    for section in arguments.sections:
        {"peer": peer, "scale": scale, "options": options}[section](arguments.data)
