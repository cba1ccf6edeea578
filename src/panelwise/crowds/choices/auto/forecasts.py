"""Questions whose outcome nobody can know yet.

On a question of fact, a firm consensus points to people who know. On a forecast it shows only who is the
favourite, so the probability is the crowd's log pool, with Palley and Soll's pivot for what it shares.
"""

import numpy as np

from panelwise.arrays import Floats, ratio
from panelwise.crowds.arrays import PRIOR_COUNT, Partition
from panelwise.crowds.choices.auto.evidence import convictions
from panelwise.crowds.choices.survey import ChoiceSurvey, smallest_share

# A vote says only that its author's probability is somewhere between even odds and certainty.
_BARE_VOTE = 0.5


def forecast(survey: ChoiceSurvey) -> Floats:
    """Questions × options: each outcome's probability, or NaN where nobody said anything."""
    asked = Partition(survey.question.index, len(survey.question))
    counts = np.maximum(survey.option_counts, 2)
    offered, floor = np.arange(survey.width) < counts[:, None], smallest_share(counts)
    conviction = np.where(survey.choice >= 0, convictions(survey, asked, _BARE_VOTE), np.nan)
    yes = np.where(asked.spread(counts) == 2, survey.probability, np.nan)

    # A belief singles out one option, and spreads the rest evenly.
    bare, even = np.isnan(yes), 1 / asked.spread(counts)
    place = np.where(bare, np.maximum(survey.choice, 0), 1)[:, None]
    own = np.where(bare, even + conviction * (1 - even), yes)
    other = (1 - own) / (asked.spread(counts) - 1)
    lead = np.log(np.maximum(own, asked.spread(floor)) / np.maximum(other, asked.spread(floor)))[:, None]
    pooled = offered * np.exp(
        ratio(survey.total_by_option(place, lead), asked.total(~np.isnan(own))[:, None])
    )

    gap = (yes - survey.column("predicted_probability"))[:, None]
    surprise, surprised = survey.total_by_option(np.array([[0, 1]]), gap * [-1, 1]), ~np.isnan(gap[:, 0])
    if (predictions := survey.responses.predictions) is not None:
        weight = np.where(predictions.given & ~surprised, conviction, np.nan)[:, None]
        surprise += survey.total_by_option(np.maximum(survey.choice, 0)[:, None], weight)
        surprise -= survey.total_by_option(predictions.place, weight * predictions.share)
        surprised |= ~np.isnan(weight[:, 0])
    # A few people's mean surprise is mostly noise.
    pivot = surprise / (asked.total(surprised) + PRIOR_COUNT)[:, None]
    chances = np.maximum(pooled / pooled.sum(1, keepdims=True) + pivot, floor[:, None]) * offered
    return ratio(chances, chances.sum(1, keepdims=True))
