"""Criterion weights, the range of a grade, and the total of each review."""

import math
from collections.abc import Mapping

import numpy as np
import polars as pl

from panelwise.arrays import Floats
from panelwise.classroom.sheets import REVIEW, pairs
from panelwise.errors import InputError
from panelwise.messages import Message, Setting
from panelwise.ratings.declaration import ITEM
from panelwise.ratings.levels import Levels
from panelwise.ratings.pool import item_weight
from panelwise.ratings.scales import items_by_scale
from panelwise.tables.doubts.scores import expected_above
from panelwise.tables.ratings import Ratings
from panelwise.tables.text import folded

# Where no scale is stated, these highest scores are taken for full marks.
_USUAL_TOPS = (1, 5, 10, 20, 25, 50, 100)
# Another is, if a longer scale would have had this many scores above it.
_MISSED = 2

Weights = Mapping[str, float]
"""Under a criterion or, where an export weights it for one task, under "task/criterion"."""


def read_weights(given: str | Mapping[str, object], ratings: Ratings) -> dict[str, float]:
    """What each named criterion's points are multiplied by. "task/criterion" names it on one task."""
    items = [f"{task}/{name}" for task, name in ratings.table["task", "criterion"].unique().rows()]
    known = [*ratings.facet("criterion").names, *sorted(item for item in items if item in given)]
    weights = named_weights("criterion_weights", given, known, "criterion")
    for task, names in ratings.table.group_by("task").agg(pl.col("criterion").unique()).sort("task").rows():
        if not any(item_weight(weights, task, name) for name in names):
            raise InputError(
                Message(
                    "weights.all_zero",
                    "{--criterion-weights} gives every criterion of a task 0: {criteria:list}. Raise one.",
                    criteria=sorted(names),
                )
            )
    return weights


def named_weights(
    option: str, given: str | Mapping[str, object], names: list[str], role: str
) -> dict[str, float]:
    """An option such as "Method=2,Figures=0.5", as numbers."""
    weights = {}
    for name, text in pairs(option, given, names, role).items():
        try:
            # Parts of a course are often given as percentages, and only their proportions count.
            weights[name] = float(folded(text).replace(",", ".").removesuffix("%" if role == "task" else ""))
        except ValueError:
            weights[name] = math.nan
        if not 0 <= weights[name] < math.inf:
            raise InputError(
                Message(
                    "weights.not_a_weight",
                    "{option}: {text:quoted} is not a weight for {name:quoted}. Give a number, 0 or more.",
                    option=Setting(option),
                    text=text,
                    name=name,
                )
            )
    return weights


def weight_of(weights: Weights) -> pl.Expr:
    """The weight of each row's criterion."""
    keys = pl.concat_str("task", "criterion", separator="/"), pl.col("criterion")
    found = (key.replace_strict(dict(weights), default=None, return_dtype=pl.Float64) for key in keys)
    return pl.coalesce(*found, 1.0)


def item_ranges(ratings: Ratings) -> pl.DataFrame:
    """Each task and criterion's floor and ceiling: as `stated`, or else the extremes given on its scale.

    They are `plain` where they are stated, or the scores show where the scale ends.
    """
    items = Levels.of(ratings, ITEM)
    names, lowest, highest = items.names(), *items.extremes(ratings.score)
    rows, ceilings = [], np.empty(len(items))
    for group in items_by_scale(items):
        stated = ratings.scale(*names[group[0]])
        ends = stated or (lowest[group].min(), highest[group].max())
        ceilings[group] = ends[1]
        rows += [(*names[item], *map(float, ends), bool(stated)) for item in group]
    table = pl.DataFrame(rows, [*ITEM, "floor", "ceiling", "stated"], orient="row").sort(ITEM)
    # Criteria that end at one score are judged together, since a hard one seldom gets there.
    tops = [
        top
        for top in table.filter(~pl.col("stated"))["ceiling"].unique()
        if _is_full_marks(top, ratings.score, ceilings, items)
    ]
    # Where the lowest score is the best, that end counts too.
    best_given = pl.col("floor").is_in([0.0, 1.0]) | (not ratings.lower_is_better)
    return table.with_columns(plain=pl.col("stated") | (pl.col("ceiling").is_in(tops) & best_given))


def _is_full_marks(top: float, score: Floats, ceilings: Floats, items: Levels) -> bool:
    """Raters often keep off 10 out of 10, so a 9 is no end however many give it."""
    if top in _USUAL_TOPS or top not in range(2, 9):
        return top in _USUAL_TOPS
    return expected_above(score[ceilings[items.index] == top], top) >= _MISSED


def grade_ranges(items: pl.DataFrame, weights: Weights) -> pl.DataFrame:
    """Each task's lowest and highest grade."""
    ends = (pl.col("floor", "ceiling") * weight_of(weights)).sum()
    return items.group_by("task", maintain_order=True).agg(ends, pl.col("stated").all())


def review_totals(ratings: Ratings, weights: Weights) -> pl.DataFrame:
    """Each review's weighted `total`. A skipped criterion is as far above average as the rest."""
    levels = Levels.of(ratings, (*REVIEW, "criterion"))
    cells = levels.table().with_columns(score=levels.mean(ratings.score))
    if len(ratings.facet("criterion")) == 1:
        return cells.select(*REVIEW, total=pl.col("score") * weight_of(weights))
    items = cells.group_by("task", "criterion", maintain_order=True).agg(
        usual=pl.col("score").mean(), spread=pl.col("score").std(0) + 1e-9
    )
    items = items.with_columns(pl.col("usual", "spread") * weight_of(weights), weight=weight_of(weights))
    items = items.with_columns(pl.col("usual", "spread").sum().over("task").name.prefix("whole_"))
    above = (pl.col("score") * pl.col("weight") - pl.col("usual")).sum()
    share = pl.col("spread").sum() / pl.col("whole_spread").first()
    totals = (
        cells.join(items.filter(pl.col("weight") > 0), ["task", "criterion"], maintain_order="left")
        .group_by(REVIEW, maintain_order=True)
        .agg(total=pl.col("whole_usual").first() + above / share)
    )
    return totals.with_columns(pl.col("total").round(9))
