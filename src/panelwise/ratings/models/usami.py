"""Usami: log P(k)/P(k − 1) = α_i α_r (θ_j − β_i − β_r − d_ik d_r)."""

from panelwise.ratings.declaration import ITEM, RATER, Effect, Model
from panelwise.ratings.models.effects import (
    ABILITY,
    CONSISTENCY,
    DIFFICULTY,
    DISCRIMINATION,
    LOG_FACTORS,
    SEVERITY,
    STEPS,
)
from panelwise.tables.ratings import Ratings


def declare(ratings: Ratings) -> Model:
    steps = Effect("steps", "steps", ITEM, STEPS, centred=True)
    step_scale = Effect("step_scale", "step_scale", RATER, LOG_FACTORS)
    effects = ABILITY, DISCRIMINATION, DIFFICULTY, steps, CONSISTENCY, SEVERITY, step_scale
    return Model("usami", "adjacent", effects, origin="difficulty")
