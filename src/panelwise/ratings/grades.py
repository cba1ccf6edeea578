"""Grades with intervals, on the user's own scale, beside the raw scores."""

from collections.abc import Mapping

import numpy as np
import polars as pl
from numpy.typing import NDArray

from panelwise.arrays import Integers
from panelwise.messages import Message
from panelwise.progress import announce
from panelwise.ratings.declaration import RATER, WORK
from panelwise.ratings.design import Design
from panelwise.ratings.fit import Fit
from panelwise.ratings.passes import relative_weights
from panelwise.ratings.pool import Pool
from panelwise.sampling.lanes import WIDTH

_DRAWS = 2048
_FEW_KEPT = 16
_WORKS_AT_ONCE = 20_000


def grade_draws(fit: Fit, pool: Pool, works: Integers, count: int = _DRAWS) -> NDArray[np.float32]:
    """Works × draws of the grade."""
    cells, items, starts = pool.cells(works)
    # The pool's error has its own stream, so that it is the same for whichever works are asked for.
    generator, for_pool = (np.random.default_rng(seed) for seed in range(2))
    # Many items, each with its own curve, make do with fewer draws.
    vectors = fit.posterior.vectors(count if len(pool.items) <= 40 else min(count, _DRAWS // 4))
    draws, weights = np.empty((len(vectors), len(works), WIDTH), np.float32), pool.item_weights[items, None]
    weighted = (weights != 1).any()
    # A huge table keeps few draws, so they are centred on the mean of all the sweeps.
    few = fit.posterior.draws.shape[1] <= _FEW_KEPT
    offsets = pool.offsets(vectors, fit.posterior.mean, cells)[:, None].astype(np.float32) if few else 0
    for number, draw in enumerate(vectors):
        locations = pool.locations(draw, cells, generator)
        locations += offsets
        if (error := pool.standard_error(draw)) is not None:
            half = for_pool.standard_normal(WIDTH // 2, np.float32)
            locations += error * np.concatenate([half, -half])
        points = pool.expected(draw, locations, items)
        if weighted:
            points *= weights
        draws[number] = points if len(cells) == len(works) else np.add.reduceat(points, starts)
    return draws.swapaxes(0, 1).reshape(len(works), -1)


def grades(fit: Fit, weights: Mapping[str, float] | None = None, pool: Pool | None = None) -> pl.DataFrame:
    """One row for each work, in the order of `design.levels(WORK)`."""
    design = fit.design
    pool = pool or Pool(design, fit.posterior.mean, weights)
    by_task = np.argsort(design.ratings.facet("task").index[pool.works.example], kind="stable")
    found = np.empty((4, len(by_task)))
    for start in range(0, len(by_task), _WORKS_AT_ONCE):
        announce(Message("stage.grades", "Working out grades"), start / len(by_task))
        works = by_task[start : start + _WORKS_AT_ONCE]
        draws = grade_draws(fit, pool, works)
        draws.sort()
        ends = np.round(np.array([0.05, 0.95]) * (draws.shape[1] + 1)).astype(int) - 1
        low, high, middle = draws[:, [*ends, draws.shape[1] // 2]].T
        # About their median, single precision is enough for the draws' sums.
        draws -= middle[:, None]
        mean, square = draws.mean(axis=1).astype(float), np.vecdot(draws, draws) / draws.shape[1]
        found[:, works] = middle + mean, low, high, np.sqrt(np.maximum(square - mean**2, 0))
    table = pl.DataFrame(dict(zip(["grade", "low", "high", "grade_sd"], found, strict=True)))
    if design.model.effects[0].facet == WORK:
        # Equal reviews have equal posteriors, and sampling noise must not tell them apart.
        table = table.with_columns(pl.all().mean().over(pl.lit(fingerprints(design))))
    return pool.works.table().hstack(table).hstack(raw_scores(pool))


def raw_scores(pool: Pool) -> pl.DataFrame:
    """Each work's plain mean and median, number of reviews and status."""
    design, works = pool.design, pool.works
    score, weight = design.ratings.score, relative_weights(design)
    _, items, starts = pool.cells(np.arange(len(works)))
    with np.errstate(invalid="ignore"):
        cell_mean = np.bincount(pool.cell, score * weight, len(items)) / np.bincount(
            pool.cell, weight, len(items)
        )
    cell_mean[pool.item_weights[items] == 0] = 0
    raw_mean = np.add.reduceat(cell_mean * pool.item_weights[items], starts)
    # A criterion that one reviewer skipped counts, in their total, as the others' mean.
    above_mean = (score - cell_mean[pool.cell]) * pool.item_weights[pool.items.index]
    review, marks = design.levels(WORK + RATER), design.levels((*WORK, *RATER, "criterion"))
    above = np.bincount(review.index[marks.example], marks.mean(above_mean))
    reviews = (
        pl.DataFrame({"work": works.index[review.example], "above": above})
        .group_by("work")
        .agg(pl.col("above").median(), reviews=pl.len())
        .sort("work")
    )
    return pl.DataFrame(
        {
            "raw_mean": raw_mean,
            "raw_median": raw_mean + reviews["above"].to_numpy(),
            "reviews": reviews["reviews"].cast(pl.Int64),
            "status": np.where(np.isnan(raw_mean), "partly reviewed", "graded"),
        },
        nan_to_null=True,
    )


def reliability(grades: pl.DataFrame) -> float:
    """The share of the variance of true grades, within tasks, that the estimates capture."""
    explained, error = grades.select(
        explained=((pl.col("grade") - pl.col("grade").mean().over("task")) ** 2).mean(),
        error=(pl.col("grade_sd") ** 2).mean(),
    ).row(0)
    return float(explained / (explained + error)) if explained else 0.0


def fingerprints(design: Design) -> pl.Series:
    """A number for each work, which works with equal reviews share."""
    ratings = design.ratings.table.select("task", "criterion", "rater", "score", "^confidence$")
    hashes = ratings.with_columns(weight=relative_weights(design)).hash_rows().to_numpy()
    works = design.levels(WORK)
    sums = np.zeros(len(works), np.uint64)
    np.add.at(sums, works.index, hashes)
    return pl.Series(sums)
