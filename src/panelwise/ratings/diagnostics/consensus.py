"""Each review beside what the other reviews make of the same work, for every review at once.

Rater flags, marks for reviewing, hints of favours and the class's own check all read this one model. It is
the linear form of the default rater model: a review's total is the work's quality, plus the rater's leniency,
plus noise. Belief propagation solves it by passing each review what all the *other* reviews say of its work
and of its rater, so a review never enters the standard by which it is judged, and nothing is refitted.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from panelwise.arrays import Floats, Indices, Mask, numbered
from panelwise.messages import Message
from panelwise.progress import announce
from panelwise.tables.reading import Facet

_FEWEST_ROUNDS, _MOST_ROUNDS, _SETTLED = 7, 60, 2e-3
# Undamped messages swing back and forth where every rater rates every work.
_DAMPING = 0.3
# First guesses at the variances. Each also counts as one observation, which keeps a small class's above 0.
_QUALITY, _LENIENCY, _NOISE = 0.4, 0.2, 0.4
# A few works, such as blank ones, come from a population with this many times the usual variance.
_OUTLYING = 25.0
_OUTLYING_SHARE, _OUTLYING_WEIGHT = 0.02, 20
# Reviewers are taken to be matched to works by ability only beyond this many standard errors.
_MATCHED = 2.0
# Reviews, few enough to stay in the cache.
_AT_ONCE = 16_384


@dataclass(frozen=True)
class Consensus:
    """Arrays have one entry for each review.

    Scores are standardised within their task, and higher is better.
    """

    reviews: pl.DataFrame
    """person, task, rater and total, and the task's `centre` and `unit`.

    A negative unit reverses the scale.
    """
    work: Indices
    rater: Indices
    score: Floats
    others: Indices
    """How many reviews by other raters stand behind `view`."""
    view: Floats
    """Their mean, corrected for their raters' leniency."""
    view_variance: Floats
    quality: Floats
    """The work's quality, judged without this review: `view`, drawn towards the class."""
    leniency: Floats
    """The rater's leniency, judged without this review."""
    quality_variance: Floats
    leniency_variance: Floats
    noise: float
    """The variance of a score about quality plus leniency."""
    leniency_spread: float
    """The variance of leniency among the raters."""
    by_author: bool
    """Whether most works have one rater, so that the author's other works stand in for other reviews."""

    @cached_property
    def compared(self) -> Mask:
        return self.others > 0

    @property
    def residual(self) -> Floats:
        """How much better each score is than the other reviews predict of this rater on this work."""
        return self.score - self.quality - self.leniency

    @property
    def variance(self) -> Floats:
        """The variance of `residual`."""
        return self.quality_variance + self.leniency_variance + self.noise

    @property
    def unit(self) -> Floats:
        """The points in one unit of `score`."""
        return np.asarray(np.abs(self.reviews["unit"].to_numpy()))

    @cached_property
    def counts(self) -> Floats:
        """For each rater: how many reviews have others to be compared with."""
        return self.rater_total(np.ones(len(self.score)))

    @property
    def lean(self) -> Floats:
        """For each rater: by how many points they are kinder to a work than its other reviews are."""
        return self.rater_mean((self.score - self.quality) * self.unit)

    def raters(self) -> pl.Series:
        """The raters' names, in the order of `rater`."""
        example = np.empty(self.rater.max() + 1, np.intp)
        example[self.rater] = np.arange(len(self.rater))
        return self.reviews["rater"].gather(example)

    def in_points(self, standardised: Floats) -> Floats:
        return np.asarray(self.reviews["centre"].to_numpy() + self.reviews["unit"].to_numpy() * standardised)

    def rater_total(self, values: Floats | Mask) -> Floats:
        """Each rater's sum over their compared reviews."""
        return np.asarray(np.bincount(self.rater, values * self.compared), float)

    def rater_mean(self, values: Floats) -> Floats:
        return np.asarray(self.rater_total(values) / np.maximum(self.counts, 1))

    def centred(self, values: Floats) -> Floats:
        """Less each rater's own mean."""
        return np.asarray(values - self.rater_mean(values)[self.rater])


def fit_consensus(
    totals: pl.DataFrame, *, peers: bool = False, direction: int = 1, ignored: Mask | None = None
) -> Consensus:
    """Leave out each review in turn.

    Parameters
    ----------
    totals
        Each review's person, task, rater and total, with the reviews of one work together.
    peers
        Whether the raters are the persons.
    direction
        -1 where lower scores are better.
    ignored
        Reviews that are judged like the rest, but count as evidence for nothing.
    """
    reviews = totals.with_columns(
        centre=pl.col("total").mean().over("task"),
        unit=direction * pl.col("total").std(0).over("task").clip(1e-9),
    )
    score = ((reviews["total"] - reviews["centre"]) / reviews["unit"]).to_numpy()
    work = reviews.select(pl.struct("person", "task").rle_id()).to_series().to_numpy().astype(np.intp)
    persons, raters = Facet.of(reviews["person"]), Facet.of(reviews["rater"])
    person, rater = persons.index.astype(np.intp), raters.index.astype(np.intp)
    by_author = bool(np.mean(np.bincount(work)[work] == 1) > 0.5) and work[-1] > person.max()
    subject = person if by_author else work
    own = numbered(person * len(raters) + rater) if by_author else None
    counted = np.ones(len(score)) if ignored is None else np.where(ignored, 0.0, 1.0)
    standing = _raters_standing(score, persons, raters, subject) if peers else np.zeros(subject.max() + 1)
    works, lenient, noise = _Qualities(subject, own, standing), _Leniencies(rater, own), _NOISE
    for number in range(_MOST_ROUNDS):
        announce(Message("stage.consensus", "Checking each review against the others"), number / _MOST_ROUNDS)
        before = works.mean
        works.update(score - lenient.mean, counted / (lenient.variance + noise))
        lenient.update(score - works.mean, counted / (works.variance + noise))
        # MacKay's update: the squared errors over the degrees of freedom that they have. EM is far slower.
        share = counted * noise / (works.variance + lenient.variance + noise)
        noise = (np.sum((share * (score - works.mean - lenient.mean)) ** 2) + _NOISE) / (share.sum() + 1)
        if np.sqrt(np.mean((works.mean - before) ** 2)) < _SETTLED and number >= _FEWEST_ROUNDS:
            break
    others = _without_own(subject, own, counted)[1].round().astype(np.intp)
    precision, pull = (np.where(others > 0, values, 0) for values in works.evidence)
    view_variance = 1 / np.where(others > 0, precision, 1)
    return Consensus(
        reviews=reviews,
        work=work,
        rater=rater,
        score=score,
        others=others,
        view=pull * view_variance,
        view_variance=view_variance,
        quality=works.mean,
        leniency=lenient.mean,
        quality_variance=works.variance,
        leniency_variance=lenient.variance,
        noise=float(noise),
        leniency_spread=lenient.spread,
        by_author=bool(by_author),
    )


def _without_own(index: Indices, own: Indices | None, values: Floats) -> tuple[Floats, Floats]:
    """Each level's sum, and for each review that sum less its own part.

    `own` groups reviews that go together.
    """
    whole = np.asarray(np.bincount(index, values), float)
    return whole, whole[index] - (values if own is None else np.bincount(own, values)[own])


def _raters_standing(score: Floats, persons: Facet, raters: Facet, subject: Indices) -> Floats:
    """For each work, the mean score that its raters received for their own work."""
    received = np.bincount(persons.index, score) / np.bincount(persons.index)
    by_name = dict(zip(persons.names, received, strict=True))
    standing = np.array([by_name.get(name, 0.0) for name in raters.names])[raters.index]
    return np.asarray(np.bincount(subject, standing) / np.bincount(subject))


class _Leniencies:
    """For each review, the mean and variance of its rater's leniency, given all other reviews."""

    def __init__(self, rater: Indices, own: Indices | None) -> None:
        self._rater, self._own, self.spread = rater, own, _LENIENCY
        self.mean, self.variance = np.zeros(len(rater)), np.full(len(rater), self.spread)

    def update(self, value: Floats, precision: Floats) -> None:
        """Take in what each review says of its rater, and learn the raters' variance afresh."""
        whole_precision, other_precision = _without_own(self._rater, self._own, precision)
        whole_pull, other_pull = _without_own(self._rater, self._own, value * precision)
        self.variance = 1 / (other_precision + 1 / self.spread)
        self.mean = _DAMPING * self.mean + (1 - _DAMPING) * other_pull * self.variance
        # Grades are on the standard of the pool as a whole.
        self.mean -= self.mean.mean()
        variance = 1 / (whole_precision + 1 / self.spread)
        freedom = np.sum(1 - variance / self.spread)
        self.spread = float((np.sum((whole_pull * variance) ** 2) + _LENIENCY) / (freedom + 1))


class _Qualities:
    """The same for its work's quality, whose prior is a mixture of a usual and a wide normal distribution.

    Where students review others of like ability, the prior's centre follows the reviewers' own `standing`.
    """

    def __init__(self, work: Indices, own: Indices | None, standing: Floats) -> None:
        self._work, self._own, self._standing = work, own, standing
        self._centre, self._spread, self._share = np.zeros(len(standing)), _QUALITY, _OUTLYING_SHARE
        self.mean, self.variance = np.zeros(len(work)), np.full(len(work), _QUALITY)
        self.evidence = np.zeros(len(work)), np.zeros(len(work))
        """The other reviews' summed precision, and their precision-weighted sum."""

    def update(self, value: Floats, precision: Floats) -> None:
        whole_precision, other_precision = _without_own(self._work, self._own, precision)
        whole_pull, other_pull = _without_own(self._work, self._own, value * precision)
        self.evidence, centre = (other_precision, other_pull), self._centre[self._work]
        mean, self.variance = np.empty(len(value)), np.empty(len(value))
        for start in range(0, len(value), _AT_ONCE):
            some = slice(start, start + _AT_ONCE)
            known = other_precision[some]
            chances, means, variances = self._posterior(known, other_pull[some] - centre[some] * known)
            mean[some] = np.sum(chances * means, axis=0)
            self.variance[some] = np.sum(chances * (variances + (means - mean[some]) ** 2), axis=0)
        self.mean = _DAMPING * self.mean + (1 - _DAMPING) * (centre + mean)
        self._learn(whole_precision, whole_pull)

    def _spreads(self) -> Floats:
        return np.array([[self._spread], [self._spread * _OUTLYING]])

    def _posterior(self, precision: Floats, pull: Floats) -> tuple[Floats, Floats, Floats]:
        """Each of the two components' chance, mean and variance."""
        variances = 1 / (precision + 1 / self._spreads())
        log_odds = np.log(variances[1] / variances[0] / _OUTLYING) + pull**2 * (variances[1] - variances[0])
        wide = 0.5 + 0.5 * np.tanh((log_odds / 2 + np.log(self._share / (1 - self._share))) / 2)
        return np.stack([1 - wide, wide]), pull * variances, variances

    def _learn(self, precision: Floats, pull: Floats) -> None:
        chances, means, variances = self._posterior(precision, pull - self._centre * precision)
        spreads = self._spreads()
        weight = np.sum(chances * variances * precision / spreads, axis=0) + 1e-12
        observed = pull / np.maximum(precision, 1e-12)
        standing = self._standing - np.average(self._standing, weights=weight)
        score, information = (weight * standing) @ observed, (weight * standing) @ standing + 1e-12
        slope = score / information * max(1 - _MATCHED**2 * information / (score**2 + 1e-12), 0)
        self._centre = np.average(observed, weights=weight) + max(slope, 0) * standing
        squares = np.sum(chances * means**2 * self._spread / spreads)
        self._spread = (squares + _QUALITY) / (np.sum(chances * (1 - variances / spreads)) + 1)
        self._share = (chances[1].sum() + _OUTLYING_SHARE * _OUTLYING_WEIGHT) / (len(pull) + _OUTLYING_WEIGHT)
