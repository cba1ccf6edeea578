"""Posterior predictive checks: do ratings drawn from the fit look like the real ones?"""

from itertools import chain

import numpy as np
import polars as pl

from panelwise.arrays import Floats
from panelwise.messages import Message
from panelwise.progress import announce
from panelwise.ratings.declaration import ITEM, RATER, WORK
from panelwise.ratings.design import Design
from panelwise.ratings.diagnostics.residuals import nearest_category, some_draws
from panelwise.ratings.fit import Fit
from panelwise.ratings.prediction import draw_categories, predict_in_pieces

_FEWEST, _MOST = 16, 96
_WORK = 160_000
_LEVEL = 0.01
# In a large table the slightest departure is improbable, so it must also be this share of the statistic.
_MATERIAL = 0.05


def predictive_checks(fit: Fit) -> pl.DataFrame:
    """Each statistic of the ratings, beside its 90% range in tables drawn from the posterior."""
    from scipy.special import stdtr, stdtrit

    design, generator = fit.design, np.random.default_rng(0)
    statistics, given = _Statistics(design), design.ratings.score.copy()
    count = int(np.clip(_WORK // len(given), _FEWEST, _MOST))
    draws = some_draws(fit, count)
    replicas: list[list[float]] = []
    for draw in draws:
        announce(Message("stage.predictive", "Checking the model"), len(replicas) / len(draws))
        drawn = given.copy()
        for piece in chain.from_iterable(predict_in_pieces(design, draw)):
            scores, chances = piece.distribution()
            drawn[piece.rows] = scores[draw_categories(chances, generator)]
            if not replicas:
                # Merged neighbours on a very fine scale must be merged in the real scores too.
                given[piece.rows] = scores[nearest_category(scores, given[piece.rows])]
        replicas.append(list(statistics.of(drawn).values()))
    found = statistics.of(given)
    observed, mean = np.array(list(found.values())), np.mean(replicas, axis=0)
    spread = np.std(replicas, axis=0, ddof=1) * np.sqrt(1 + 1 / len(draws)) + 1e-9
    reach, p = spread * stdtrit(len(draws) - 1, 0.95), stdtr(len(draws) - 1, (mean - observed) / spread)
    material = np.abs(observed - mean) > _MATERIAL * np.abs(observed)
    columns = {"check": list(found), "observed": observed, "expected": mean}
    columns |= {"low": np.maximum(mean - reach, 0), "high": mean + reach, "p": p}
    return pl.DataFrame(columns | {"misfit": (np.minimum(p, 1 - p) < _LEVEL / 2) & material})


class _Statistics:
    def __init__(self, design: Design) -> None:
        self._items, self._works, self._raters = map(design.levels, (ITEM, WORK, RATER))
        ends = np.array([scale.scores[[0, -1]] for scale in design.scales]) + np.array([1e-9, -1e-9])
        self._ends = ends[0] if len(ends) == 1 else ends[design.scale].T
        # Neighbours in a sorted order stand in for all pairs, which are too many.
        self._pairs = {}
        for name, shared, differing in (
            ("raters", ("person", *ITEM), "rater"),
            ("criteria", WORK + RATER, "criterion"),
        ):
            if not (other := design.ratings.facet(differing).index).any():
                continue
            group = design.levels(shared).index
            order = np.argsort(group * (other.max() + 1) + other, kind="stable")
            paired = (np.diff(group[order]) == 0) & (np.diff(other[order]) != 0)
            if paired.any():
                self._pairs[name] = order[:-1][paired], order[1:][paired]

    def of(self, score: Floats) -> dict[str, float]:
        centred = score - self._items.mean(score)[self._items.index]
        found = {
            "share_lowest": np.mean(score < self._ends[0]),
            "share_highest": np.mean(score > self._ends[1]),
            "sd_of_scores": centred.std(),
            "sd_of_work_means": self._works.mean(centred).std(),
            "sd_of_rater_means": self._raters.mean(centred).std(),
        }
        for name, (first, second) in self._pairs.items():
            found[f"same_score_across_{name}"] = np.mean(score[first] == score[second])
            found[f"gap_between_{name}"] = np.abs(centred[first] - centred[second]).mean()
        return {name: float(value) for name, value in found.items()}
