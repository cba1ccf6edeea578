"""The rater model that `rank` fits: the default one, with each person's tasks pooled."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import polars as pl

from panelwise.ratings.declaration import RATER, WORK, Effect
from panelwise.ratings.design import Design
from panelwise.ratings.estimates import Estimates
from panelwise.ratings.fit import fit
from panelwise.ratings.mcmc import SampledEstimates
from panelwise.ratings.models import declare
from panelwise.ratings.models.auto import reviewed_once
from panelwise.sampling.priors import Prior
from panelwise.tables.ratings import SHARE, Ratings

_MANY_TASKS = 12
# Enough for the means over many tasks. Draws of every work would otherwise fill most of a gigabyte.
_DRAW_BYTES = 256 * 2**20
# One score for each work cannot tell its quality from noise. These priors assume a reliability of about 0.7.
_EQUAL = Prior(mean_sd=0, sd=0.02)
_ONE_SCORE_EACH = {"shortfall": Prior(mean_sd=0, sd=2.5), "consistency": _EQUAL, "discrimination": _EQUAL}


def fit_for_ranking(
    ratings: Ratings,
    weights: Mapping[str, float],
    totals: pl.DataFrame,
    ranges: pl.DataFrame,
    seed: int,
    families: Sequence[list[str]] = (),
) -> tuple[Estimates, Mapping[str, float]]:
    """The estimates, and the weights of their criteria. Each of the `families` of raters counts as one.

    Grades that each stood alone would be shrunk towards the mean of all, and so would every difference
    between persons, so tasks are pooled. A mean over many tasks hardly depends on one work's criteria, on
    outlying works or on one task's slope. Those take most of the time, and are then left out.
    """
    many = totals.select(WORK).n_unique() >= _MANY_TASKS * len(ratings.facet("person"))
    if many and len(ratings.facet("criterion")) > 1:
        ratings, weights = _as_totals(ratings, totals, ranges), {}
    model = declare("auto", ratings, pool_tasks=True)
    names = {effect.name for effect in model.effects}
    alone = reviewed_once(ratings) or ratings.facet("rater").names in families
    if families:
        ratings = _with_shares(ratings, families)
    if "shortfall" in names and len(ratings.facet("criterion")) == 1 and alone:
        model = model.with_priors({name: prior for name, prior in _ONE_SCORE_EACH.items() if name in names})
    if many:
        model = replace(model, effects=tuple(map(_simplified, model.effects)))
    sampled = fit(Design(model, ratings), seed=seed, draw_bytes=_DRAW_BYTES if many else None)
    return SampledEstimates(sampled), weights


def _with_shares(ratings: Ratings, families: Sequence[list[str]]) -> Ratings:
    family = pl.col("rater").replace({name: names[0] for names in families for name in names})
    members = pl.col("rater").n_unique().over(*WORK, "criterion", family)
    return replace(ratings, table=ratings.table.with_columns((1 / members).alias(SHARE)))


def _simplified(effect: Effect) -> Effect:
    facet = ("criterion",) if effect.name == "discrimination" else effect.facet
    return replace(effect, facet=facet, outliers=None, sections=False)


def _as_totals(ratings: Ratings, totals: pl.DataFrame, ranges: pl.DataFrame) -> Ratings:
    review = [*WORK, *RATER]
    kept = [name for name in ("weight", "confidence") if name in ratings.table.columns]
    table = ratings.table.group_by(review, maintain_order=True).agg(pl.col(kept).mean())
    table = table.join(totals, review, maintain_order="left").join(ranges, "task", maintain_order="left")
    # A total with a skipped criterion is an estimate, and must not add a score of its own to the scale.
    score = pl.col("total").clip("floor", "ceiling")
    if table.select((score == score.round()).mean()).item() > 0.5:
        score = score.round()
    scales = {(task, ""): (low, high) for task, low, high in ranges.select("task", "floor", "ceiling").rows()}
    table = table.select(*WORK, pl.lit("").alias("criterion"), *RATER, score.alias("score"), *kept)
    return replace(ratings, table=table, scales={}, task_scales=scales, further=())
