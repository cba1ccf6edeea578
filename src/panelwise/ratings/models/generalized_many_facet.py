"""Uto and Ueno's generalized many-facet model: log P(k)/P(k − 1) = α_i α_r (θ_j − β_i − β_r − d_rk)."""

from panelwise.ratings.declaration import RATER, Effect, Model
from panelwise.ratings.models.effects import (
    ABILITY,
    CONSISTENCY,
    DIFFICULTY,
    DISCRIMINATION,
    SEVERITY,
    STEPS,
    further_facets,
)
from panelwise.tables.ratings import Ratings


def declare(ratings: Ratings) -> Model:
    steps = Effect("steps", "steps", RATER, STEPS, centred=True)
    effects = ABILITY, DISCRIMINATION, DIFFICULTY, CONSISTENCY, SEVERITY, steps, *further_facets(ratings)
    return Model("generalized-many-facet", "adjacent", effects, origin="difficulty")
