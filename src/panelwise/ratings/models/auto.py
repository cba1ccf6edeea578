"""The default: Uto and Ueno's raters, with a quality for each work and what rubrics add.

Its priors are in logits, with means fixed at 0, so that ratings with no signal give quality little spread.
"""

from panelwise.ratings.declaration import ITEM, PERSON, RATER, WORK, Effect, Model
from panelwise.ratings.levels import Levels
from panelwise.sampling.priors import Prior
from panelwise.tables.ratings import Ratings

_SPREAD = Prior(mean_sd=0, shape=1, scale=0.2)
_MEASURED = Prior(mean_sd=0, shape=0.5, scale=0.3)
# Against logistic noise, this SD gives a single score on a fine scale a reliability of about 0.8.
_ASSUMED, _EQUAL_SLOPES = Prior(mean_sd=0, sd=4), Prior(mean_sd=0, sd=0.02)
# A light tail keeps the slopes finite when raters agree perfectly.
_LOG_SLOPES = Prior(mean_sd=0, shape=3, scale=0.22)


STEP_SCALE = Effect("step_scale", "step_scale", RATER, _LOG_SLOPES)
"""Without this, a rater who keeps to the middle of the scale passes for a consistent one."""
# Fewer ratings to a rater cannot tell a narrow range from consistency.
_BUSY = 25


def reviewed_once(ratings: Ratings) -> bool:
    """Whether no work has a second rater."""
    works, rater = Levels.of(ratings, WORK), ratings.facet("rater").index
    return bool((rater[works.example][works.index] == rater).all())


def declare(ratings: Ratings, pool_tasks: bool = False) -> Model:
    tasks, criteria = len(ratings.facet("task")) > 1, len(ratings.facet("criterion")) > 1
    alone = reviewed_once(ratings)
    # One score for each work cannot tell quality from noise, so then the ratio is assumed.
    assumed = alone and not criteria and not (pool_tasks and tasks)
    slopes = _EQUAL_SLOPES if assumed else _LOG_SLOPES
    effects = [Effect("quality", "location", WORK, _ASSUMED if assumed else _MEASURED)]
    if pool_tasks and tasks:
        effects = [
            Effect("ability", "location", PERSON, _MEASURED),
            Effect("shortfall", "location", WORK, _SPREAD),
        ]
    if criteria and not alone:
        # A work can be weak on one criterion, and one review's criteria share an impression.
        effects.append(Effect("weakness", "location", (*WORK, "criterion"), _SPREAD))
        effects.append(Effect("halo", "location", WORK + RATER, _SPREAD))
    # With one task there is nothing to learn the thresholds' prior from.
    thresholds = Prior(mean_sd=6, shape=2, scale=1) if tasks else Prior(mean_sd=0, sd=6)
    effects += [
        Effect("discrimination", "slope", ITEM, slopes),
        Effect("thresholds", "steps", ITEM, thresholds),
        Effect("consistency", "slope", RATER, slopes),
        Effect("severity", "location", RATER, _SPREAD),
    ]
    busy = len(ratings) >= _BUSY * len(ratings.facet("rater"))
    if busy and not alone and ratings.table["score"].n_unique() > 3:
        effects.append(STEP_SCALE)
    return Model("auto", "cumulative", tuple(effects), origin="thresholds", smooth_scales=True)
