"""The default: Uto and Ueno's raters, with a quality for each work and what rubrics add.

Its priors are in logits, with means fixed at 0, so that ratings with no signal give quality little spread.
"""

from panelwise.ratings.declaration import ITEM, PERSON, RATER, WORK, Effect, Model
from panelwise.sampling.priors import Prior
from panelwise.tables.ratings import Ratings

_SPREAD = Prior(mean_sd=0, shape=1, scale=0.2)


def declare(ratings: Ratings, pool_tasks: bool = False) -> Model:
    tasks, criteria = len(ratings.facet("task")) > 1, len(ratings.facet("criterion")) > 1
    effects = [Effect("quality", "location", WORK, _SPREAD)]
    if pool_tasks and tasks:
        effects = [
            Effect("ability", "location", PERSON, _SPREAD),
            Effect("shortfall", "location", WORK, _SPREAD),
        ]
    if criteria:
        # A work can be weak on one criterion, and one review's criteria share an impression.
        effects.append(Effect("weakness", "location", (*WORK, "criterion"), _SPREAD))
        effects.append(Effect("halo", "location", WORK + RATER, _SPREAD))
    if tasks or criteria:
        effects.append(Effect("discrimination", "slope", ITEM, Prior(mean_sd=0, shape=2, scale=0.15)))
    # With one task there is nothing to learn the thresholds' prior from.
    thresholds = Prior(mean_sd=6, shape=2, scale=1) if tasks else Prior(mean_sd=0, sd=6)
    effects += [
        Effect("thresholds", "steps", ITEM, thresholds),
        Effect("consistency", "slope", RATER, Prior(mean_sd=0, shape=1.5, scale=0.08)),
        Effect("severity", "location", RATER, _SPREAD),
    ]
    return Model("auto", "cumulative", tuple(effects), origin="thresholds", smooth_scales=True)
