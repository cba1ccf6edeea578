"""How close grades come to independent marks on real data: python -m benchmarks.rating_accuracy"""

import sys
from pathlib import Path

import numpy as np
import polars as pl

import panelwise as pw

DATA = Path(__file__).parents[2] / "shared" / "data" / "ratings"
WORK = ["person", "task"]
COLUMNS = ["raw mean", "random effects", "auto", "r, raw mean", "r, auto"]


def read(name):
    table = pl.read_csv(DATA / f"{name}.csv", infer_schema=False).cast({"score": pl.Float64})
    return table.with_columns(pl.lit("1").alias(key) for key in ("task", "criterion") if key not in table)


def totals(table):
    by_criterion = table.group_by(*WORK, "criterion").agg(pl.col("score").mean())
    return by_criterion.group_by(WORK).agg(truth=pl.col("score").sum())


def random_effects(given):
    """Each work's predicted total under work + rater random effects, with variances fitted by EM."""
    reviews = given.group_by(*WORK, "rater").agg(pl.col("score").sum()).sort(*WORK, "rater")
    keys = [pl.struct(WORK), pl.col("rater"), pl.col("task")]
    blocks = [
        np.eye(int(index.max()))[index - 1]
        for index in (reviews.select(key.rank("dense")).to_numpy()[:, 0] for key in keys)
    ]
    design, score = np.hstack(blocks), reviews["score"].to_numpy()
    kind, products = np.repeat([0, 1, 2], [block.shape[1] for block in blocks]), design.T @ design
    variances, noise = np.array([1.0, 1.0, 1e6]), 1.0
    for _ in range(40):
        covariance = np.linalg.inv(products / noise + np.diag(1 / variances[kind]))
        effects = covariance @ design.T @ score / noise
        variances[:2] = (np.bincount(kind, effects**2 + np.diag(covariance)) / np.bincount(kind))[:2]
        noise = (np.sum((score - design @ effects) ** 2) + np.sum(covariance * products)) / len(score)
    return reviews.select(*WORK, predicted=design @ (effects * (kind != 1))).unique(WORK)


def errors(given, marks, *, centred=False, **options):
    """Each method's RMSE against the marks, and the correlations of two of them."""
    table = (
        pw.grade(given, **options).grades.join(totals(marks), on=WORK).join(random_effects(given), on=WORK)
    )
    gaps = table.select("raw_mean", "predicted", "grade").to_numpy() - table.select("truth").to_numpy()
    gaps -= centred * gaps.mean(axis=0)
    correlations = table.select(pl.corr("raw_mean", "truth"), pl.corr("grade", "truth")).row(0)
    return dict(zip(COLUMNS, [*np.sqrt((gaps**2).mean(axis=0)), *correlations], strict=True))


def held_out(name, kept, repeats, **options):
    """Give each work `kept` of its raters at random, and judge it by the others."""
    table, found = read(name), []
    reviews = table.select(*WORK, "rater").unique().sort(pl.all())
    for seed in range(repeats):
        luck = pl.Series(np.random.default_rng(seed).random(reviews.height))
        chosen = reviews.with_columns(luck=luck).filter(pl.col("luck").rank().over(WORK) <= kept).drop("luck")
        given, marks = (table.join(chosen, on=chosen.columns, how=how) for how in ("semi", "anti"))
        found.append(errors(given, marks, separate_ids=True, **options))
    per = dict.fromkeys(COLUMNS[:3], table["criterion"].n_unique())
    return {column: np.mean([split[column] for split in found]) / per.get(column, 1) for column in COLUMNS}


def main(repeats=10):
    rows = {
        "uto_essays: 3 raters, against the other 7": held_out("uto_essays", 3, repeats),
        "the same, with --pool-tasks": held_out("uto_essays", 3, repeats, pool_tasks=True),
        "uto_rubric: 2 raters, against the other 3, per criterion": held_out("uto_rubric", 2, repeats),
        "auckland_peer: against 3 tutors, mean difference removed": errors(
            read("auckland_peer"), read("auckland_peer.truth"), centred=True
        ),
        "mooc_peer: against 23 staff marks": errors(read("mooc_peer"), read("mooc_peer.truth")),
    }
    print(f"| Test, RMSE | {' | '.join(COLUMNS)} |\n|---|---|---|---|---|---|")
    for name, found in rows.items():
        print(f"| {name} | " + " | ".join(f"{number:.3f}" for number in found.values()) + " |")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
