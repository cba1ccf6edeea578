"""Ueno and others: logit P(score > k) = α_i (θ_j − b_i − ε_rk)."""

from panelwise.ratings.declaration import RATER, Effect, Model
from panelwise.ratings.models.effects import ABILITY, DIFFICULTY, DISCRIMINATION, STEPS
from panelwise.tables.ratings import Ratings


def declare(ratings: Ratings) -> Model:
    thresholds = Effect("thresholds", "steps", RATER, STEPS)
    return Model("ueno", "cumulative", (ABILITY, DISCRIMINATION, DIFFICULTY, thresholds), origin="difficulty")
