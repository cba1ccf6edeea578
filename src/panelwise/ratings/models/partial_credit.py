"""The many-facet model with each item's own steps: log P(k)/P(k − 1) = θ_j − β_i − β_r − d_ik."""

from panelwise.ratings.declaration import ITEM, Effect, Model
from panelwise.ratings.models.effects import ABILITY, DIFFICULTY, SEVERITY, STEPS, further_facets
from panelwise.tables.ratings import Ratings


def declare(ratings: Ratings) -> Model:
    steps = Effect("steps", "steps", ITEM, STEPS, centred=True)
    effects = ABILITY, DIFFICULTY, steps, SEVERITY, *further_facets(ratings)
    return Model("partial-credit", "adjacent", effects, origin="ability")
