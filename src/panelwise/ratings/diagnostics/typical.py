"""Predictions for the elements of one facet, with every other facet at its mean."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from panelwise.arrays import Floats, Integers, numbered, ratio
from panelwise.ratings.declaration import Columns, Effect
from panelwise.ratings.diagnostics.residuals import Moments, in_pieces, is_of_one_review
from panelwise.ratings.estimates import Estimates
from panelwise.ratings.prediction import Prediction, stretch


@dataclass(frozen=True)
class Typical:
    """One scale's prediction, whose `rows` are elements of the facet."""

    prediction: Prediction
    measured: Floats
    """The part of each location that is ability or quality."""
    weight: Floats
    """How many ratings the scale stands for, in each element's average."""


def typical(estimates: Estimates, facet: Columns, draw: Floats | None = None) -> Iterator[Typical]:
    """An effect of the facet is averaged over the element's ratings, and any other over its own levels.

    A `draw` of the parameters stands in for the point estimate.
    """
    design, point = estimates.design, estimates.point if draw is None else draw
    model, elements = design.model, design.levels(facet)
    scalars = [effect for effect in model.effects if effect.kind != "steps" and not is_of_one_review(effect)]
    own = {
        effect: elements.mean(point[design.rating_rows(effect)])
        for effect in scalars
        if _involves(effect, facet)
    }
    for number, scale in enumerate(design.scales):
        ratings = np.flatnonzero(design.scale == number)
        if not len(ratings):
            continue
        index = elements.index[ratings]
        if _involves(model.steps, facet) and scale.width:
            rows, index = np.flatnonzero(np.bincount(index)), numbered(index)
            weight = np.bincount(index)
            first = design.rating_rows(model.steps)[ratings]
            steps = np.column_stack(
                [np.bincount(index, point[first + step]) / weight for step in range(scale.width)]
            )
        else:
            by_item = _involves(model.steps, facet)
            rows = np.flatnonzero(np.bincount(index)) if by_item else np.arange(len(elements))
            weight = np.bincount(index)[rows] if by_item else np.full(len(rows), len(ratings))
            shared = point[_level_rows(estimates, model.steps, ratings)[:, None] + np.arange(scale.width)]
            steps = np.tile(shared.mean(axis=0), (len(rows), 1))
        if model.steps.centred and scale.width:
            steps -= steps.mean(axis=1, keepdims=True)
        sums = {kind: np.zeros(len(rows)) for kind in ("measured", "location", "slope", "step_scale")}
        for effect in scalars:
            sums["measured" if effect == model.effects[0] else effect.kind] += (
                own[effect][rows] if effect in own else point[_level_rows(estimates, effect, ratings)].mean()
            )
        location = sums["measured"] - sums["location"]
        steps = stretch(model, steps, np.exp(sums["step_scale"]))
        prediction = Prediction(model.link, scale, rows, location, np.exp(sums["slope"]), steps)
        yield Typical(prediction, sums["measured"], weight.astype(float))


def fair_averages(estimates: Estimates, facet: Columns) -> Floats:
    """The score that each element would average, were everything else average."""
    points, weights = np.zeros((2, len(estimates.design.levels(facet))))
    for case in typical(estimates, facet):
        prediction = case.prediction
        expected = prediction.scale.scores[0]
        if prediction.scale.width:
            expected = np.concatenate([Moments.of(piece).expected for piece in in_pieces([prediction])])
        points[prediction.rows] += expected * case.weight
        weights[prediction.rows] += case.weight
    return ratio(points, weights)


def _involves(effect: Effect, facet: Columns) -> bool:
    return not set(effect.facet).isdisjoint(facet)


def _level_rows(estimates: Estimates, effect: Effect, ratings: NDArray[np.intp]) -> Integers:
    """The rows of the levels that these ratings read, without the extreme ones unless all are."""
    design = estimates.design
    levels = design.levels(effect.facet)
    present = np.bincount(levels.index[ratings], minlength=len(levels)) > 0
    finite = present & ~estimates.extreme(effect.facet) if effect.kind == "location" else present
    return design.level_rows(effect)[finite if finite.any() else present]
