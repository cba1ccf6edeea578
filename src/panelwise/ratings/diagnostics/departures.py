"""Tests of how far a rater departs from the others: in standard, in judgement, and over time.

With enough reviews every rater differs from the rest, so each test allows for honest differences.
"""

import numpy as np
import polars as pl

from panelwise.ratings.declaration import ITEM
from panelwise.ratings.diagnostics.consensus import Consensus
from panelwise.ratings.diagnostics.finding import Finding
from panelwise.ratings.prediction import Floats

# SDs of honest differences. The first two are in SDs of the works' true levels; the others are ratios.
_SEVERITY, _DRIFT, _SLOPE, _SCATTER = 0.5, 0.25, 0.2, 0.25
# Where works hardly differ, their SD is no yardstick, and this share of the scores' variance stands in.
_LEAST_SIGNAL = 0.3
_RATERS_FOR_A_SPREAD = 20
_FEWEST_FOR_A_TREND = 6
_FEWEST_FOR_A_SLOPE = 4
_PRIOR_DEGREES = 6


def severity(consensus: Consensus) -> tuple[Finding, Finding]:
    """Harsh, and lenient. The evidence is the rater's mean score, and the others' on the same works."""
    from scipy.special import ndtr

    counts, gap = consensus.counts, consensus.mean(consensus.gap)
    sampling = consensus.noise * consensus.mean(consensus.gap_scale) / np.maximum(counts, 1)
    variance = np.maximum(sampling + _SEVERITY**2 * _yardstick(consensus), 1e-9)
    z = gap / np.sqrt(variance)
    if np.count_nonzero(counts) >= _RATERS_FOR_A_SPREAD:
        # A rater must also stand out from a pool that is itself widely spread.
        z -= np.median(z[counts > 0])
        z /= max(1, np.median(np.abs(z[counts > 0])) / 0.6745)
    own, others = map(consensus.mean, _in_points(consensus))
    harsh, lenient = np.where(own < others, ndtr(z), 1), np.where(own > others, ndtr(-z), 1)
    return Finding(harsh, counts, own, others), Finding(lenient, counts, own, others)


def erratic(consensus: Consensus) -> Finding:
    """Scores that follow the others' too little, and scatter. The evidence is the scatter, in points."""
    from scipy.special import ndtr

    counts, reviews = consensus.counts, consensus.reviews
    degrees = np.maximum(counts - 1, 1)
    predicted, level = consensus.centred(consensus.predicted), consensus.centred(consensus.level)
    # A review's miss has two parts: its level, and the profile of its criteria about that level.
    profile = reviews.mean((consensus.normal - consensus.level[reviews.index]) ** 2)
    squares = (level - predicted) ** 2 * (counts / degrees)[consensus.rater]
    usable = consensus.compared & (counts > 1)[consensus.rater]
    if not usable.any() or not squares[usable].any():
        return Finding(np.ones(len(counts)), counts, *np.zeros((2, len(counts))))
    misses = squares + profile
    scatter = consensus.mean(misses) / misses[usable].mean()
    scatter_noise = misses[usable].var() / misses[usable].mean() ** 2 / degrees
    scatter_variance = scatter_noise + _SCATTER**2
    scatter_z = (np.cbrt(scatter) - 1 + scatter_variance / 9) / np.sqrt(scatter_variance / 9 + 1e-12)
    reach = consensus.total(predicted**2) + 1e-12
    following = consensus.total(predicted * level)
    usual = max(following.sum() / reach.sum(), 0)
    slope_variance = squares[usable].mean() / reach + _SLOPE**2
    slope_z = (usual - following / reach) / np.sqrt(slope_variance)
    # An honest rater who is less consistent shows it in both ways at once.
    correlation = _SLOPE * _SCATTER / np.sqrt(slope_variance * scatter_variance)
    # Among few reviews, a slope that is low by chance is also much of the scatter.
    correlation += squares[usable].mean() / misses[usable].mean() / np.sqrt(degrees)
    p = ndtr(-(slope_z + scatter_z) / np.sqrt(2 + 2 * np.minimum(correlation, 1)))
    own, others = _in_points(consensus)
    gaps = reviews.mean((consensus.design.ratings.score - _usual_points(consensus, own)) ** 2)
    gaps = gaps + consensus.centred(own - others) ** 2 * (counts / degrees)[consensus.rater]
    observed, expected = np.sqrt(consensus.mean(gaps)), np.full(len(counts), np.sqrt(gaps[usable].mean()))
    applies = (counts >= _FEWEST_FOR_A_SLOPE) & (scatter > 1) & (observed > expected)
    return Finding(np.where(applies, p, 1), counts, observed, expected)


def drift(consensus: Consensus) -> Finding:
    """A trend in the gap from the others. The evidence is its change from first to last, in points."""
    from scipy.special import stdtr

    table, rater = consensus.design.ratings.table, consensus.rater
    reviews = pl.DataFrame({"rater": rater, "time": table["time"].gather(consensus.reviews.example)})
    order = pl.when("compared").then("time").rank().over("rater")
    rank = (
        reviews.with_columns(compared=consensus.compared)
        .with_columns(order=order)
        .select(
            (pl.col("order") - pl.col("order").mean().over("rater")),
            span=(pl.col("order").max() - pl.col("order").min()).over("rater"),
        )
    )
    dated = rank["order"].is_not_null().to_numpy()
    when = (rank["order"] / rank["span"]).fill_nan(0).fill_null(0).to_numpy()
    counts, reach = consensus.total(dated), consensus.total(when**2) + 1e-12
    change = consensus.total(when * consensus.gap) / reach
    left = consensus.total(
        (consensus.centred(consensus.gap) - change[rater] * when) ** 2 / consensus.gap_scale
    )
    degrees = np.maximum(consensus.counts - 2, 0) + _PRIOR_DEGREES
    noise = (left + _PRIOR_DEGREES * consensus.noise) / degrees
    sampling = noise * consensus.total(when**2 * consensus.gap_scale) / reach**2
    t = change / np.sqrt(sampling + _DRIFT**2 * _yardstick(consensus) + 1e-12)
    points = consensus.total(when * np.subtract(*_in_points(consensus))) / reach
    applies = (counts >= _FEWEST_FOR_A_TREND) & (points * change > 0)
    return Finding(
        np.where(applies, 2 * stdtr(degrees, -np.abs(t)), 1), counts, points, np.zeros(len(counts))
    )


def _yardstick(consensus: Consensus) -> float:
    return float(max(consensus.signal, _LEAST_SIGNAL * consensus.level.var()))


def _item_means(consensus: Consensus) -> Floats:
    items = consensus.design.levels(ITEM)
    return np.asarray(items.mean(consensus.design.ratings.score)[items.index])


def _in_points(consensus: Consensus) -> tuple[Floats, Floats]:
    """Each review's mean score, and the others' mean on the same criteria."""
    own = consensus.reviews.mean(consensus.design.ratings.score)
    usual = consensus.reviews.mean(_item_means(consensus))
    return own, usual + consensus.mean_of_others(own - usual)


def _usual_points(consensus: Consensus, own: Floats) -> Floats:
    """Each rating, were its review's criteria as far apart as the class's are."""
    means = _item_means(consensus)
    return np.asarray(means + (own - consensus.reviews.mean(means))[consensus.reviews.index])
