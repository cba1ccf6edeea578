"""What a model predicts of each rating at given parameter values, in plain double precision."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from panelwise.arrays import Floats
from panelwise.ratings.declaration import Effect, Link, Model
from panelwise.ratings.design import Design
from panelwise.ratings.scales import Scale

AT_ONCE = 16_384
"""So many ratings × their categories stay in the cache."""


def category_probabilities(link: Link, location: Floats, slope: Floats, steps: Floats) -> Floats:
    """The chance of each category, along a new last axis. The last axis of `steps` runs over boundaries."""
    *shape, count = np.broadcast_shapes((*np.shape(location), 1), (*np.shape(slope), 1), steps.shape)
    # Categories come first in memory, since NumPy is slow along a short last axis.
    work = np.zeros((count + 2, *shape))
    expression = work[1:-1]
    np.subtract(location, np.moveaxis(np.broadcast_to(steps, (*shape, count)), -1, 0), out=expression)
    if link == "cumulative":
        expression *= 0.5 * slope
        np.tanh(expression, out=expression)
        work[0], work[-1] = 1, -1
        return np.asarray(np.moveaxis(0.5 * (work[:-1] - work[1:]), 0, -1))
    expression *= slope
    log_odds = np.cumsum(work[:-1], axis=0)
    odds = np.exp(log_odds - log_odds.max(axis=0))
    return np.asarray(np.moveaxis(odds / odds.sum(axis=0), 0, -1))


def stretch(model: Model, steps: Floats, step_scale: Floats) -> Floats:
    """Each row of steps, spread as widely as its rater spreads them."""
    middle = steps.shape[1] // 2
    pivot = steps[:, middle : middle + 1] if model.pivoted else 0.0
    return np.asarray(pivot + (steps - pivot) * step_scale[:, None])


def interpolate(steps: NDArray[np.floating], cuts: Floats) -> Floats:
    """The thresholds at these places among a scale's step parameters."""
    below = cuts.astype(np.intp)
    if np.array_equal(cuts, np.arange(steps.shape[-1])):
        return np.asarray(steps)
    above = np.minimum(below + 1, steps.shape[-1] - 1)
    return np.asarray(steps[..., below] + (steps[..., above] - steps[..., below]) * (cuts - below))


@dataclass(frozen=True)
class Prediction:
    """The link's ingredients for the ratings `rows`, which share a scale."""

    link: Link
    scale: Scale
    rows: NDArray[np.intp]
    location: Floats
    slope: Floats
    steps: Floats
    """Ratings × step parameters, centred and scaled as the model says."""

    def take(self, some: slice | NDArray[np.intp]) -> "Prediction":
        """Some of its ratings, by their places here."""
        # Ratings stay the last axis in memory.
        steps = self.steps[some] if isinstance(some, slice) else self.steps.T.take(some, axis=1).T
        return Prediction(
            self.link, self.scale, self.rows[some], self.location[some], self.slope[some], steps
        )

    def distribution(self) -> tuple[Floats, Floats]:
        """Scores, and each rating's chance of each. Neighbours on a very fine scale are merged."""
        cuts, gains = self.scale.rises()
        scores = self.scale.scores[0] + np.r_[0, np.cumsum(gains)]
        return scores, category_probabilities(
            self.link, self.location, self.slope, interpolate(self.steps, cuts)
        )


def predict(design: Design, parameters: NDArray[np.floating]) -> Iterator[Prediction]:
    """One prediction for each scale whose scores vary. `parameters` is a draw, or the posterior mean."""
    return (next(pieces) for pieces in predict_in_pieces(design, parameters, len(design.ratings)))


def predict_in_pieces(
    design: Design, parameters: NDArray[np.floating], size: int = AT_ONCE
) -> Iterator[Iterator[Prediction]]:
    """The same, with each scale's prediction made for `size` ratings at a time."""
    model, values = design.model, parameters.astype(float)

    def piece(scale: Scale, rows: NDArray[np.intp]) -> Prediction:
        def added(*effects: Effect) -> Floats:
            return sum(
                (values.take(design.rating_rows(one).take(rows)) for one in effects), np.zeros(len(rows))
            )

        location = 2 * added(model.effects[0]) - added(*model.of_kind("location"))
        slope = np.exp(added(*model.of_kind("slope")) + design.own_slopes.take(rows))
        steps = values.take(np.arange(scale.width)[:, None] + design.rating_rows(model.steps).take(rows)).T
        if model.steps.centred:
            steps -= steps.mean(axis=1, keepdims=True)
        if scalings := model.of_kind("step_scale"):
            steps = stretch(model, steps, np.exp(added(*scalings)))
        return Prediction(model.link, scale, rows, location, slope, steps)

    for number, scale in enumerate(design.scales):
        rows = np.flatnonzero(design.scale == number)
        if scale.width and len(rows):
            yield map(partial(piece, scale), np.split(rows, range(size, len(rows), size)))


def draw_scores(design: Design, parameters: NDArray[np.floating], generator: np.random.Generator) -> Floats:
    """A fresh score for every rating."""
    drawn = design.ratings.score.copy()
    for prediction in predict(design, parameters):
        scores, chances = prediction.distribution()
        drawn[prediction.rows] = scores[draw_categories(chances, generator)]
    return drawn


def draw_categories(chances: Floats, generator: np.random.Generator) -> NDArray[np.intp]:
    """One category for each row of chances."""
    left, drawn = generator.random(len(chances)), np.zeros(len(chances), np.intp)
    for chance in chances.T[:-1]:
        left -= chance
        drawn += left > 0
    return drawn
