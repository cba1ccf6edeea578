"""Linacre's many-facet Rasch model: log P(k)/P(k − 1) = θ_j − β_i − β_r − d_k."""

from panelwise.ratings.declaration import Effect, Model
from panelwise.ratings.models.effects import ABILITY, SEVERITY, STEPS, further_facets, task_and_criterion
from panelwise.tables.ratings import Ratings


def declare(ratings: Ratings) -> Model:
    steps = Effect("steps", "steps", (), STEPS, centred=True)
    effects = ABILITY, *task_and_criterion(ratings), SEVERITY, *further_facets(ratings), steps
    return Model("many-facet", "adjacent", effects, origin="ability")
