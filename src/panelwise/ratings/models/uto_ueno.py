"""Uto and Ueno: logit P(score > k) = α_i α_r (θ_j − b_ik − ε_r)."""

from panelwise.ratings.declaration import ITEM, Effect, Model
from panelwise.ratings.models.effects import ABILITY, CONSISTENCY, DISCRIMINATION, SEVERITY, STEPS
from panelwise.tables.ratings import Ratings


def declare(ratings: Ratings) -> Model:
    thresholds = Effect("thresholds", "steps", ITEM, STEPS)
    effects = ABILITY, DISCRIMINATION, thresholds, CONSISTENCY, SEVERITY
    return Model("uto-ueno", "cumulative", effects, origin="thresholds")
