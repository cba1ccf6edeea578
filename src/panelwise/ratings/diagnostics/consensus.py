"""Each review beside what other raters made of the same work.

No rater model is involved, so a model that absorbs a rater's fault cannot hide it, and a rater's own scores
never enter the standard by which they are judged.
"""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from panelwise.ratings.declaration import ITEM, PERSON, RATER, WORK
from panelwise.ratings.design import Design
from panelwise.ratings.prediction import Floats

_SWEEPS = 20
# A rater's leniency is shrunk as if by this many average reviews, before it is taken off their scores.
_SHRINKAGE = 3.0
_LEAST_VARIANCE = 1e-3


class Consensus:
    """Ratings are normal scores within their item, and a review's `level` is its ratings' mean.

    Arrays have one entry for each review, unless they say otherwise.
    """

    def __init__(self, design: Design) -> None:
        self.design, self.reviews = design, design.levels(WORK + RATER)
        self.rater = design.levels(RATER).index[self.reviews.example]
        self.normal = _normal_scores(design)
        """Each rating's normal score."""
        self.level = self.reviews.mean(self.normal)
        works = design.levels(WORK).index[self.reviews.example]
        # Where most works have one rater, the author's other works are the only comparison there is.
        alone = np.mean(np.bincount(works)[works] == 1) > 0.5
        self._subject = design.levels(PERSON if alone else WORK).index[self.reviews.example]
        self._own = np.unique(self._subject * len(design.levels(RATER)) + self.rater, return_inverse=True)[1]
        self.others = self._of_others(np.ones(len(self.level)))
        """How many reviews of the same work are by other raters."""
        self.compared = self.others > 0
        self.counts = np.bincount(self.rater, self.compared)
        """For each rater: how many reviews have others to be compared with."""
        leniency = np.zeros(len(self.counts))
        for _ in range(_SWEEPS):
            self.view = self.mean_of_others(self.level - leniency[self.rater])
            """The others' mean level, each corrected for their leniency."""
            leniency += 0.7 * (self.total(self.level - self.view) / (self.counts + _SHRINKAGE) - leniency)
            leniency -= leniency @ self.counts / max(self.counts.sum(), 1)
        self.gap = self.level - self.view
        self.gap_scale = 1 + 1 / np.maximum(self.others, 1)
        """A gap's variance, in units of one review's noise."""
        degrees = np.maximum(self.counts - 1, 0).sum()
        squares = self.total(self.centred(self.gap) ** 2 / self.gap_scale).sum()
        self.noise = max(squares / degrees, _LEAST_VARIANCE) if degrees else float(self.level.var())
        covariance = self.total(self.level * self.view).sum() / max(self.counts.sum(), 1)
        self.signal = max(covariance, _LEAST_VARIANCE)
        """The variance of the works' true levels."""
        self.predicted = self.view * self.signal / (self.signal + self.noise / np.maximum(self.others, 1))
        """The level to expect of an average rater, given the others' view."""

    def total(self, values: Floats | NDArray[np.bool_]) -> Floats:
        """Each rater's sum over their compared reviews."""
        return np.asarray(np.bincount(self.rater, values * self.compared))

    def mean(self, values: Floats) -> Floats:
        return np.asarray(self.total(values) / np.maximum(self.counts, 1))

    def centred(self, values: Floats) -> Floats:
        """Less each rater's own mean."""
        return np.asarray(values - self.mean(values)[self.rater])

    def mean_of_others(self, values: Floats) -> Floats:
        return np.asarray(self._of_others(values) / np.maximum(self.others, 1))

    def _of_others(self, values: Floats) -> Floats:
        everyone, oneself = (np.bincount(key, values)[key] for key in (self._subject, self._own))
        return np.asarray(everyone - oneself)


def _normal_scores(design: Design) -> Floats:
    """The mean of a standard normal within the slice that each score's share marks out."""
    from scipy.special import ndtri

    rows = pl.DataFrame({"item": design.levels(ITEM).index, "score": design.ratings.score})
    below, through = (
        rows.select((count / pl.len()).over("item")).to_series().to_numpy()
        for count in (pl.col("score").rank("min") - 1, pl.col("score").rank("max"))
    )
    edges = ndtri([below, through])
    density = np.exp(-(edges**2) / 2) / np.sqrt(2 * np.pi) / (through - below)
    return np.asarray(density[0] - density[1])
