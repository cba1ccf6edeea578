"""The quick cross-validation against real refits, and how often the verdicts and hints are false alarms.

Run `python -m benchmarks.classroom_checks`. The real class needs ../shared/data.
"""

import time
from collections import Counter

import numpy as np
import polars as pl

import panelwise as pw
from benchmarks.classroom_staff import REAL, WORK
from panelwise.classroom.held_out import hold_out
from panelwise.classroom.reviewing import favours, quality
from panelwise.classroom.worth import worth_adjusting
from panelwise.ratings.simulation import blank_ratings

REVIEW = [*WORK, "rater"]
FOLDS = 10


def refitted(ratings):
    """The errors in predicting each review. A refit leaves out a tenth of the reviews."""
    quick = pw.grade(ratings).reviews.drop_nulls("gap")
    # One work's reviews fall in different folds, so each is predicted from all its others.
    fold = (pl.struct(WORK).hash(1) % FOLDS + pl.int_range(pl.len()).over(WORK)) % FOLDS
    plain = (pl.col("total").sum() - pl.col("total")) / (pl.len() - 1)
    quick, parts = quick.with_columns(fold=fold, plain=plain.over(WORK)), []
    for (_,), held in quick.group_by("fold"):
        grades = pw.grade(ratings.join(held, REVIEW, "anti")).grades
        parts.append(held.join(grades.select(*WORK, "grade"), WORK).drop_nulls("grade"))
    errors = ((pl.col("plain", "grade_without", "grade") - pl.col("total")) ** 2).mean().sqrt()
    return pl.concat(parts).select(errors, r=pl.corr("grade_without", "grade")).row(0)


def linear_class(persons, reviews, signal, generator, tasks=1):
    """Review totals from 1 to 5, where the works' SD is `signal` times that of the noise."""
    table = blank_ratings(persons, tasks, 1, None, reviews, generator).table
    work, rater = (table.select(pl.struct(key).rank("dense") - 1).to_series() for key in (WORK, ["rater"]))
    total = generator.normal(0, signal, persons * tasks)[work] + generator.normal(0, 0.5, persons)[rater]
    total = np.clip(np.round(3 + 0.8 * generator.normal(total)), 1, 5)
    return table.select(*REVIEW, total=total)


def alarms(persons, signal, classes=200):
    generator, verdicts, hints = np.random.default_rng(1), Counter(), 0
    for _ in range(classes):
        held = hold_out(linear_class(persons, 3, signal, generator, tasks=2))
        verdicts[worth_adjusting(held, 0)["verdict"]] += 1
        hints += len(favours(held)) > 0
    return verdicts["no signal"] / classes, verdicts["helps"] / classes, hints / classes


def seconds(persons):
    totals = linear_class(persons, 4, 1, np.random.default_rng(1), tasks=4)
    start = time.process_time()
    held = hold_out(totals)
    worth_adjusting(held, 0), quality(held, has_signal=True), favours(held)
    return len(totals), time.process_time() - start


def main():
    print('| Students | Signal | "no signal" | "helps" | Any hint of favours |\n|---|---|---|---|---|')
    for persons, signal in (20, 0), (100, 0), (20, 1), (100, 1):
        print("| {} | {} | {:.0%} | {:.0%} | {:.0%} |".format(persons, signal, *alarms(persons, signal)))
    print("\n| Reviews | CPU seconds |\n|---|---|")
    for persons in 300, 6_250, 62_500:
        print("| {:,} | {:.2f} |".format(*seconds(persons)))
    classes = {"simulated": pw.simulate_ratings(persons=100, tasks=2, reviews=3).ratings}
    for name in ["auckland_peer"] * REAL.is_dir():
        table = pl.read_csv(REAL / f"{name}.csv", infer_schema_length=None).with_columns(task=pl.lit(""))
        classes[name] = table
    print(
        "\n| Class | Plain mean | Quick check | Real refits | Correlation of the two |\n|---|---|---|---|---|"
    )
    for name, ratings in classes.items():
        print("| {} | {:.2f} | {:.2f} | {:.2f} | {:.3f} |".format(name, *refitted(ratings)), flush=True)


if __name__ == "__main__":
    main()
