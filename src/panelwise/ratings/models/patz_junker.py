"""Patz and Junker: log P(k)/P(k − 1) = α_i (θ_j − β_ik − ρ_ir)."""

from panelwise.ratings.declaration import ITEM, RATER, Effect, Model
from panelwise.ratings.models.effects import (
    ABILITY,
    DISCRIMINATION,
    OFFSETS,
    STEPS,
)
from panelwise.tables.ratings import Ratings


def declare(ratings: Ratings) -> Model:
    steps = Effect("steps", "steps", ITEM, STEPS)
    severity = Effect("severity", "location", ITEM + RATER, OFFSETS)
    return Model("patz-junker", "adjacent", (ABILITY, DISCRIMINATION, steps, severity), origin="steps")
