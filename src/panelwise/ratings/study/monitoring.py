"""Raters over time: control charts of severity and fit, trends, and accuracy on works with known marks.

A chart sets each period against the rater's own level over all periods, so it signals change. Whether that
level is itself too harsh is a matter for the flags.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl

from panelwise.arrays import Floats
from panelwise.ratings.declaration import RATER, WORK
from panelwise.ratings.diagnostics.residuals import Moments, Residuals
from panelwise.ratings.periods import PERIOD

LIMIT = 3.0
"""The control limits, in standard errors."""
TREND_LEVEL = 0.01
_FEWEST_REVIEWS = 3
# A rater's own noise is drawn towards the panel's as if by this many reviews.
_PRIOR_REVIEWS = 10
# A review that is nearly all that is known of its work says nothing of its rater.
_MOST_LEVERAGE = 0.9


@dataclass(frozen=True)
class Monitoring:
    periods: pl.DataFrame
    """Each rater's severity and infit in each period, with control limits and any `signal`."""
    trends: pl.DataFrame
    """Each rater's `change` in severity from their first period to their last, along a straight line."""


def monitor(residuals: Residuals) -> Monitoring | None:
    """None unless some rater has enough reviews, of works that others rated too, in two periods."""
    design = residuals.design
    if not {"time", PERIOD} <= set(design.ratings.table.columns):
        return None
    cells = _cells(_reviews(residuals))
    if cells.is_empty():
        return None
    raters = residuals.estimates.raters().select("rater", overall="severity")
    cells = cells.join(raters, "rater", maintain_order="left")
    periods = _charted(cells, design.ratings.direction)
    return Monitoring(periods, _trends(cells, periods, design.ratings.direction))


def _reviews(residuals: Residuals) -> pl.DataFrame:
    """Each review's shortfall from its expected total, and what to expect of that."""
    design = residuals.design
    reviews = design.levels((*RATER, PERIOD, *WORK))
    moments = Moments.gather(design, residuals.pieces(residuals.without_impressions()))

    def total(values: Floats | float) -> Floats:
        return residuals.total(reviews.index, values)

    visible, impression = residuals.visible(reviews, moments), residuals.impression
    work = design.levels(design.model.effects[0].facet).index[reviews.example]
    alone = np.bincount(work, total(1.0))[work] == total(1.0)
    squares = residuals.squares
    columns = {
        "time": design.ratings.table["time"].gather(reviews.example),
        "shortfall": total(moments.expected - design.ratings.score),
        "gradient": total(moments.gradient) * visible,
        "variance": (total(moments.variance) + impression * total(moments.gradient) ** 2) * visible,
        "squares": total(squares.observed.astype(float)),
        "expected_squares": total(squares.variance.astype(float)),
    }
    table = reviews.table().hstack(pl.DataFrame(columns))
    return table.filter((visible > 1 - _MOST_LEVERAGE) & ~alone, pl.col(PERIOD) != "")


def _cells(reviews: pl.DataFrame) -> pl.DataFrame:
    """For each rater and period: the shift in severity with its variance, and the infit with its own."""
    cell = ["rater", PERIOD]
    reviews = reviews.filter(pl.len().over(cell) >= _FEWEST_REVIEWS)
    reviews = reviews.filter(pl.col(PERIOD).n_unique().over("rater") > 1)
    shortfall, gradient, variance = map(pl.col, ("shortfall", "gradient", "variance"))
    squares, expected = pl.col("squares"), pl.col("expected_squares")
    infit = squares.sum() / expected.sum()
    reviews = reviews.with_columns(
        # The noise is measured within periods, where no change of standard can add to it.
        miss=(shortfall - gradient * (shortfall.sum() / gradient.sum()).over(cell)) ** 2,
        room=variance * (1 - 1 / pl.len().over(cell)),
        usual_infit=infit.over("rater").clip(1e-9),
        place=pl.col("time").min().over(PERIOD).rank("dense"),
    )
    noise, count = pl.col("miss").sum() / pl.col("room").sum(), pl.len().over("rater")
    reviews = reviews.with_columns(
        noise=((noise.over("rater") * count + noise * _PRIOR_REVIEWS) / (count + _PRIOR_REVIEWS)).clip(1e-6),
        scatter=((squares / pl.col("usual_infit") - expected) ** 2).sum() / (expected**2).sum(),
    )
    return (
        reviews.group_by(cell, maintain_order=True)
        .agg(
            pl.first("place", "usual_infit"),
            reviews=pl.len().cast(pl.Int64),
            shift=shortfall.sum() / gradient.sum(),
            shift_variance=pl.first("noise") * variance.sum() / gradient.sum() ** 2,
            infit=infit,
            infit_variance=pl.first("scatter") * (expected**2).sum() / expected.sum() ** 2,
        )
        .sort(pl.col("rater").rle_id(), "place")
    )


def _charted(cells: pl.DataFrame, direction: int) -> pl.DataFrame:
    weight, reviews = 1 / pl.col("shift_variance"), pl.col("reviews")
    shift = direction * (pl.col("shift") - ((pl.col("shift") * weight).sum() / weight.sum()).over("rater"))
    # A period is part of the level that it is set against.
    error = (pl.col("shift_variance") - 1 / weight.sum().over("rater")).sqrt()
    # Wilson and Hilferty's cube root makes a mean square about normal.
    root = (pl.col("infit_variance") * (1 - reviews / reviews.sum().over("rater"))).sqrt() / 3
    table = cells.select(
        "rater",
        PERIOD,
        "reviews",
        severity=pl.col("overall") + shift,
        standard_error=error,
        usual_severity="overall",
        lower_limit=pl.col("overall") - LIMIT * error,
        upper_limit=pl.col("overall") + LIMIT * error,
        z=shift / error,
        infit="infit",
        usual_infit="usual_infit",
        infit_limit=pl.col("usual_infit") * (1 - root**2 + LIMIT * root) ** 3,
    )
    signals = [
        pl.when(pl.col("z") > LIMIT).then(pl.lit("harsher")),
        pl.when(pl.col("z") < -LIMIT).then(pl.lit("kinder")),
        pl.when(pl.col("infit") > pl.col("infit_limit")).then(pl.lit("noisier")),
    ]
    return table.with_columns(
        signal=pl.concat_str(signals, separator="; ", ignore_nulls=True).replace("", None)
    )


def _trends(cells: pl.DataFrame, periods: pl.DataFrame, direction: int) -> pl.DataFrame:
    from scipy.special import stdtr

    weight, place = 1 / pl.col("shift_variance"), pl.col("place").cast(pl.Float64)
    when = (place - (place * weight).sum() / weight.sum()) / (place.max() - place.min())
    reach = (weight * when**2).sum()
    table = (
        cells.with_columns(periods["signal"])
        .group_by("rater", maintain_order=True)
        .agg(
            periods=pl.len().cast(pl.Int64),
            reviews=pl.col("reviews").sum(),
            signals=pl.col("signal").count().cast(pl.Int64),
            change=direction * (weight * when * pl.col("shift")).sum() / reach,
            standard_error=reach**-0.5,
        )
    )
    degrees = (table["reviews"] - table["periods"] + _PRIOR_REVIEWS).to_numpy()
    p = 2 * stdtr(degrees, -np.abs((table["change"] / table["standard_error"]).to_numpy()))
    return table.with_columns(p=p, drifting=p < TREND_LEVEL)


def seed_accuracy(
    ratings: pl.DataFrame, totals: pl.DataFrame, marks: pl.DataFrame, tolerance: float, direction: int
) -> pl.DataFrame | None:
    """How each rater's `totals` compare with known `marks`: overall, with no period, and then in each period.

    A positive `mean_error` is kinder than the mark. `low` and `high` bound its 95% interval.
    """
    from scipy.special import stdtrit

    review, error = [*WORK, *RATER], pl.col("error")
    seeded = totals.join(marks.select(*WORK, "mark"), WORK, maintain_order="left")
    if seeded.is_empty():
        return None
    seeded = seeded.with_columns(error=direction * (pl.col("total") - pl.col("mark")))
    parts = [seeded.with_columns(pl.lit("").alias(PERIOD))]
    if {"time", PERIOD} <= set(ratings.columns):
        dated = ratings.drop_nulls("time").sort("time", maintain_order=True)
        first = dated.unique(review, keep="first", maintain_order=True).select(*review, PERIOD)
        parts.append(first.join(seeded, review, maintain_order="left").select(parts[0].columns))
    order = pl.col("rater").cast(pl.Enum(ratings["rater"].unique().sort()))
    table = (
        pl.concat(parts)
        .group_by("rater", PERIOD, maintain_order=True)
        .agg(
            scripts=pl.len().cast(pl.Int64),
            mean_error=error.mean(),
            margin=error.std() / pl.len().sqrt(),
            mean_absolute_error=error.abs().mean(),
            exact=(error.abs() < 1e-6).mean(),
            within_tolerance=(error.abs() < tolerance + 1e-6).mean(),
        )
        .sort(pl.col(PERIOD) != "", order, maintain_order=True)
    )
    margin = table["margin"] * stdtrit(np.maximum(table["scripts"].to_numpy() - 1, 1), 0.975)
    ends = {"low": table["mean_error"] - margin, "high": table["mean_error"] + margin}
    return table.select(table.columns[:4]).with_columns(**ends).hstack(table.select(table.columns[5:]))
