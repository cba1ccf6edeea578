"""The default: Uto and Ueno's raters, with a quality for each work and what real classes add.

Its priors are in logits, with means fixed at 0, so that ratings with no signal give quality little spread.
"""

import numpy as np

from panelwise.ratings.declaration import ITEM, PERSON, RATER, WORK, Effect, Model
from panelwise.ratings.levels import Levels
from panelwise.ratings.scales import MANY_ITEMS, is_long
from panelwise.sampling.priors import Prior
from panelwise.tables.ratings import Ratings

_SPREAD = Prior(mean_sd=0, shape=1, scale=0.2)
# Among unrelated criteria, a wide halo and a steep slope could pass for one criterion's own noise.
_FAINT, _SLIGHT = Prior(mean_sd=0, shape=10, scale=1), 0.2
_SEVERITY = Prior(mean_sd=0, shape=1, scale=0.5)
# A handful of works cannot show their own spread, and then it is taken to be about that of the noise.
_MEASURED = Prior(mean_sd=6, shape=1, scale=2)
# Against logistic noise, these SDs give a single score on a fine scale a reliability of about 0.8 and 0.7.
_ASSUMED, _ASSUMED_OF_PEERS = Prior(mean_sd=0, sd=4), Prior(mean_sd=0, sd=3)
_EQUAL_SLOPES = Prior(mean_sd=0, sd=0.02)
# A light tail keeps the slopes moderate when raters agree closely.
_LOG_SLOPES = Prior(mean_sd=0, shape=3, scale=0.22)
_NEAR_SLOPES = Prior(mean_sd=0, sd=0.1)
_EQUAL_RATERS = [
    Effect("consistency", "slope", RATER, _EQUAL_SLOPES),
    Effect("severity", "location", RATER, _SEVERITY),
]

STEP_SCALE = Effect("step_scale", "step_scale", RATER, _LOG_SLOPES)
"""Without this, a rater who keeps to the middle of the scale passes for a consistent one."""
# With fewer ratings to a rater, a narrow range looks like consistency, and one score can discredit itself.
# On a long scale a score can be so far out that the second takes more ratings to prevent.
_BUSY, _VERY_BUSY = 25, 100
_SHOWS_A_LEAN = 3
# The share of outliers where too little is known of each level to learn it.
_RARELY = 0.005
# With fewer ratings to an item, its own thresholds would be mostly noise.
_WELL_RATED = 150
# The log of the odds against raters agreeing so often, if they chose among the scores at random.
_BEYOND_CHANCE = 25


def reviewed_once(ratings: Ratings) -> bool:
    """Whether no work has a second rater."""
    return not _share_reviewed_twice(ratings)


def _share_reviewed_twice(ratings: Ratings) -> float:
    works, rater = Levels.of(ratings, WORK), ratings.facet("rater").index
    return float(np.mean(works.mean(1.0 * (rater[works.example][works.index] != rater)) > 0))


def _unanimous(ratings: Ratings) -> bool:
    """Whether raters always give one work the very same scores, and too often for chance."""
    cells = Levels.of(ratings, (*WORK, "criterion"))
    if not np.array_equal(*cells.extremes(ratings.score)):
        return False
    return bool((len(ratings) - len(cells)) * np.log(len(np.unique(ratings.score))) >= _BEYOND_CHANCE)


def _unrelated(ratings: Ratings) -> bool:
    """Whether the criteria of one review are clearly all but uncorrelated."""
    items, reviews = Levels.of(ratings, ITEM), Levels.of(ratings, WORK + RATER)
    gap = ratings.score - items.mean(ratings.score)[items.index]
    gap /= np.sqrt(items.mean(gap**2) + 1e-12)[items.index]
    pairs = max(float(reviews.counts() @ (reviews.counts() - 1)) / 2, 1)
    correlation = (np.sum(np.bincount(reviews.index, gap) ** 2) - gap @ gap) / (2 * pairs)
    return bool(correlation + 2 / np.sqrt(pairs) < _SLIGHT)


def declare(ratings: Ratings, pool_tasks: bool = False) -> Model:
    varied = np.count_nonzero(np.subtract(*Levels.of(ratings, ("criterion",)).extremes(ratings.score)))
    tasks, criteria = len(ratings.facet("task")) > 1, varied > 1
    pooled, twice = pool_tasks and tasks, _share_reviewed_twice(ratings)
    alone = not twice
    # One score for each work cannot tell quality from noise, so then the ratio is assumed.
    assumed = alone and not criteria and not pooled
    measured = _MEASURED
    if assumed:
        measured = _ASSUMED_OF_PEERS if ratings.same_people else _ASSUMED
    effects = [Effect("quality", "location", WORK, measured, outliers="learned", sections=not assumed)]
    if pooled:
        effects = [
            Effect("ability", "location", PERSON, _MEASURED, outliers="learned", sections=True),
            Effect("shortfall", "location", WORK, _SPREAD, outliers="learned"),
        ]
    if criteria and twice >= 0.5:
        # A work can be weak on one criterion. Only a second rater can tell that from noise.
        effects.append(Effect("weakness", "location", (*WORK, "criterion"), _SPREAD, outliers=_RARELY))
    if criteria and not alone:
        # One review's criteria share an impression.
        effects.append(Effect("halo", "location", WORK + RATER, _FAINT if _unrelated(ratings) else _SPREAD))
    slopes = _LOG_SLOPES
    # Of two criteria that one rater scores, nothing shows which is the noisier.
    if assumed or (twice < 0.5 and varied == 2):
        slopes = _EQUAL_SLOPES
    # Where raters never differ, a free slope would grow without end.
    unanimous = twice >= 0.5 and _unanimous(ratings)
    effects += _item_effects(ratings, _EQUAL_SLOPES if unanimous else slopes)
    effects += _EQUAL_RATERS if unanimous else _rater_effects(ratings, alone, assumed)
    return Model("auto", "cumulative", tuple(effects), origin="thresholds", smooth_scales=True)


def _item_effects(ratings: Ratings, slopes: Prior) -> list[Effect]:
    tasks, criteria, items = (len(Levels.of(ratings, facet)) for facet in (("task",), ("criterion",), ITEM))
    shared = max(tasks, criteria) >= MANY_ITEMS or (items > criteria and len(ratings) < _WELL_RATED * items)
    effects = [
        Effect("discrimination", "slope", ITEM, slopes),
        Effect("thresholds", "steps", ITEM, Prior(mean_sd=0, sd=6), spaced=True, shared=shared),
    ]
    if shared:
        effects.append(Effect("difficulty", "location", ITEM, Prior(mean_sd=0, shape=0.5, scale=0.5)))
    return effects


def _rater_effects(ratings: Ratings, alone: bool, assumed: bool) -> list[Effect]:
    load = len(ratings) / len(ratings.facet("rater"))
    # A rater's only review or two cannot be told from the quality of the work.
    unseen = assumed and load < _SHOWS_A_LEAN
    severity = Effect("severity", "location", RATER, Prior(mean_sd=0, sd=1) if unseen else _SEVERITY)
    if assumed:
        return [Effect("consistency", "slope", RATER, _EQUAL_SLOPES), severity]
    if load < _BUSY:
        return [Effect("consistency", "slope", RATER, Prior(mean_sd=0, sd=0.3), track_record=True), severity]
    scores = ratings.table["score"].unique().sort().to_numpy()
    slopes = _NEAR_SLOPES if load < _VERY_BUSY and is_long(scores) else _LOG_SLOPES
    effects = [Effect("consistency", "slope", RATER, slopes), severity]
    return [*effects, STEP_SCALE] if not alone and len(scores) > 3 else effects
