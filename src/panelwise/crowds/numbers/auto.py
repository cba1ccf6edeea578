"""`auto` for numeric estimates: a weighted mean, moved away from what the crowd expected of itself."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.special import expit, stdtrit

from panelwise.arrays import Floats, ratio
from panelwise.crowds.arrays import FEW, PRIOR_COUNT, Partition
from panelwise.crowds.contract import INTERVAL
from panelwise.crowds.numbers.survey import NumberAnswers, NumberSurvey
from panelwise.messages import Message
from panelwise.options.crowds import MethodOptions
from panelwise.progress import announce

# Where Tukey's biweight reaches 0, in median distances from the median: 4.7 SDs if normal, as is usual.
_FENCE = 7
# The core is within this many median distances of its own median. Its fence is used where this share of the
# estimates is beyond it, on average between the question and the whole survey.
_CORE, _CORE_FENCE, _CORE_ROUNDS, _CAMP = 2, 6, 3, 0.25
# Such a camp is also this far off, in logarithms or as a share of the median. Nearer ones are round numbers.
_LEAST_WILD = 0.9
# Below this median distance between logarithms, the two scales give much the same answer.
_WIDE = 0.2
_MOST_LOG = 100  # Keeps squares finite.
# How far a surprise may stand from the median one, in median distances between predictions.
_MOST_SURPRISE = 3
# Palley and Soll's minimal pivot is 1, and their theory says that the right one is at least that.
_PIVOT = 1.5
# The most of the surprises' mean square that is taken to be common to a crowd.
_COMMON = 0.1
# The SD of the error that the whole crowd shares, in SDs of its estimates.
_SHARED_ERROR = 0.75
_ROUNDS = 10


def auto(survey: NumberSurvey, options: MethodOptions) -> NumberAnswers:
    """Each question's number with a 90% interval for the truth, and each respondent's steadiness."""
    announce(Message("stage.weighing", "Weighing respondents"))
    stated = survey.column("estimate")
    given = ~np.isnan(stated)
    estimates = int(given.sum())
    given[given] = ~_far_camp(Partition(survey.question.index[given], len(survey.question)), stated[given])
    asked = Partition(survey.question.index[given], len(survey.question))
    scale = _Scale.chosen(asked, stated[given])
    own, expected = (
        scale.of(survey.column(name)[given], asked.index) for name in ("estimate", "predicted_estimate")
    )
    # Where most give one number the rest are all set aside, but they still leave doubt.
    dissent = asked.mean(np.minimum(np.abs(own), 1))
    fence = asked.spread(_FENCE * _quantile(asked, np.abs(own), 0.5))
    kept = np.abs(own) <= fence
    own, expected, fence = own[kept], expected[kept], fence[kept]
    question = Partition(asked.index[kept], asked.count)
    who = Partition(survey.respondent.index[given][kept], len(survey.respondent))

    surprise, size = _surprises(question, own, np.clip(expected, -fence, fence)), question.sizes
    spread = np.sqrt(ratio(question.total((own - question.spread(question.mean(own))) ** 2), size - 1))
    steadiness, expertise = _steadiness(question, who, own, spread)
    conviction = np.nan_to_num(
        ratio(np.abs(surprise), question.spread(question.mean(np.abs(surprise)))), nan=1
    )
    reliability = _reliability(question, surprise)
    share = question.spread(reliability)
    weight = steadiness * (1 - share + share * conviction)
    weight *= np.nan_to_num(1 - ratio(own, fence) ** 2, nan=1) ** 2
    centre = ratio(question.total(weight * own), question.total(weight))
    pivot = _PIVOT * reliability * np.nan_to_num(question.mean(surprise))
    # Staying among the estimates keeps counts above 0 and shares below 1.
    answer = np.clip(centre + pivot, _quantile(question, own, 0), _quantile(question, own, 1))

    known, everyone = (
        np.full(len(size), np.nan) if survey.known is None else survey.known,
        np.arange(len(size)),
    )
    unit = np.where(spread > 0, spread, dissent) * np.sqrt(_SHARED_ERROR**2 + ratio(np.ones(len(size)), size))
    errors = ratio(scale.of(known, everyone) - answer, unit)
    shift, stretch, checked = _calibrate(errors, np.nan_to_num(ratio(pivot, unit)))
    answer += np.nan_to_num(unit) * shift
    reach = unit * stretch * stdtrit(np.minimum(asked.sizes - 1, PRIOR_COUNT + checked), INTERVAL[1])
    answer, low, high = np.where(np.isnan(known), scale.interval(answer, reach), known)
    return NumberAnswers(
        survey,
        estimates=answer,
        low=low,
        high=high,
        respondent_columns={"expertise": expertise},
        notes=tuple(_notes(int(scale.logged.sum()), estimates - len(own), estimates)),
    )


def _notes(logged: int, wild: int, estimates: int) -> Iterator[Message]:
    yield Message(
        "numbers.interval",
        "The 90% interval allows for an error that the crowd shares, judged from how much it disagrees.",
    )
    if logged:
        yield Message(
            "numbers.logged",
            "The estimates for {count:question|questions} differ by factors, so they were pooled on the "
            "log scale.",
            count=logged,
        )
    if wild:
        yield Message(
            "numbers.wild",
            "Estimates far from the rest were left out: {count:,} of {total:,}.",
            count=wild,
            total=estimates,
        )


@dataclass(frozen=True)
class _Scale:
    """Estimates as relative distances from their question's median, or as log ratios to it."""

    median: Floats
    unsigned: NDArray[np.bool_]
    """Whether no estimate is negative, apart from wild ones."""
    logged: NDArray[np.bool_]

    @classmethod
    def chosen(cls, question: Partition, stated: Floats) -> "_Scale":
        """Take logarithms where estimates are positive, differ widely, and are more normal that way."""
        median = _quantile(question, stated, 0.5)
        distance, usual = _distances(question, stated)
        tame = distance <= _FENCE * question.spread(usual)
        unsigned = (question.total((stated < 0) & tame) == 0) & (median >= 0)
        # A few zeros among estimates that differ by factors are wild ones.
        positive = unsigned & (_quantile(question, stated, 0.25) > 0)
        logs = cls(median, unsigned, positive).of(stated, question.index)
        width = _quantile(question, np.abs(logs), 0.5)
        # Shares and probabilities are bounded on both sides, so logarithms do not suit them.
        wide = positive & (width > _WIDE) & (not 0.5 < stated.max(initial=0) <= 1)
        used = question.spread(wide) & (np.abs(logs) <= question.spread(_FENCE * width))
        logs, question = logs[used], Partition(question.index[used], question.count)
        plain, logged = (
            question.total((values - question.spread(question.mean(values))) ** 2)
            for values in (np.exp(np.minimum(logs, _MOST_LOG)), logs)
        )
        # Box and Cox's log likelihood ratio. A few estimates say little, so the other questions count too.
        gain = np.nan_to_num(question.sizes * np.log(ratio(plain, logged)) / 2 - question.total(logs))
        return cls(
            median,
            unsigned,
            wide & (gain + min(PRIOR_COUNT / max(wide.sum(), 1), 1) * (gain.sum() - gain) > 0),
        )

    @property
    def _unit(self) -> Floats:
        return np.where(self.median == 0, 1, np.abs(self.median))

    def of(self, values: Floats, question: NDArray[np.intp]) -> Floats:
        """Put values on their questions' scales."""
        relative = (values - self.median[question]) / self._unit[question]
        ratios = np.maximum(values / self._unit[question], np.exp(-_MOST_LOG))
        return np.where(self.logged[question], np.log(ratios), relative)

    def interval(self, answer: Floats, reach: Floats) -> Floats:
        """Each answer and its two limits as three rows, in the estimates' own units."""
        points = np.array([answer, answer - reach, answer + reach])
        found = np.where(
            self.logged,
            self.median * np.exp(np.minimum(points, _MOST_LOG)),
            self.median + self._unit * points,
        )
        # What nobody estimates below 0 is taken to be something that cannot be.
        found[1] = np.where(
            self.unsigned & (found[1] < 0) & (found[0] >= 0), ratio(found[0] ** 2, found[2]), found[1]
        )
        return found


def _far_camp(question: Partition, stated: Floats) -> NDArray[np.bool_]:
    """Wild estimates that are so many that they drag the median and widen the fence until they are inside it.

    They stand out from the core of the estimates. That is a noisier guide, so it needs a crowd.
    """
    values = _Scale.chosen(question, stated).of(stated, question.index)
    distance, whole = _distances(question, values)
    usual = whole
    for _ in range(_CORE_ROUNDS):
        core = np.where(distance <= _CORE * question.spread(usual), values, np.nan)
        distance = np.abs(values - question.spread(_quantile(question, core, 0.5)))
        within = _quantile(question, distance + 0 * core, 0.5)
        # A minority can widen the median distance about threefold at most.
        usual = np.maximum(within, whole / 3)
    far = distance > question.spread(np.maximum(_CORE_FENCE * usual, _LEAST_WILD))
    many = question.mean(far.astype(np.float64)) + far.sum() / max(len(far), 1) >= 2 * _CAMP
    camp: NDArray[np.bool_] = far & question.spread(many & (question.sizes >= PRIOR_COUNT) & (within > 0))
    return camp


def _surprises(question: Partition, own: Floats, expected: Floats) -> Floats:
    """Each estimate less its prediction, within limits: a wild one would pass for private knowledge."""
    usual = question.spread(_quantile(question, own - expected, 0.5))
    reach = _MOST_SURPRISE * question.spread(_distances(question, expected)[1])
    return np.clip(own - expected, usual - reach, usual + reach)


def _reliability(question: Partition, surprise: Floats) -> Floats:
    """How much of each question's mean surprise is more than noise, by how far people's surprises agree."""
    count = question.total(~np.isnan(surprise))
    agreement = ratio(count * ratio(question.mean(surprise) ** 2, question.mean(surprise**2)) - 1, count - 1)
    seen = np.count_nonzero(~np.isnan(agreement))
    mean = (np.nansum(agreement) + FEW * _COMMON) / (seen + FEW)
    common = float(np.clip(mean, 0, _COMMON))
    return count * common / (1 + (count - 1) * common)


def _steadiness(question: Partition, who: Partition, own: Floats, spread: Floats) -> tuple[Floats, Floats]:
    """Each response's weight, from its author's other questions, and each respondent's: 1 is typical."""
    weight, unit = np.ones(len(own)), question.spread(spread)
    for _ in range(_ROUNDS):
        others = ratio(question.others(weight * own), question.others(weight))
        misfit = ratio(own - others, unit) ** 2
        telling = ~np.isnan(misfit)
        misfit = np.where(telling, misfit / (misfit[telling].mean() if telling.any() else 1), 0)
        weight = (who.others(telling) + PRIOR_COUNT) / (who.others(misfit) + PRIOR_COUNT)
    overall = (who.total(telling) + PRIOR_COUNT) / (who.total(misfit) + PRIOR_COUNT)
    return weight, np.where(who.sizes > 0, overall, np.nan)


def _calibrate(errors: Floats, pivots: Floats) -> tuple[Floats, Floats, int]:
    """Regress the known questions' errors on a constant and the pivot, with standard normal priors.

    Returns each question's correction, the factor for its interval, and the number of errors seen.
    """
    seen = ~np.isnan(errors)
    if not seen.any():
        return np.zeros(len(errors)), np.ones(len(errors)), 0
    # One wild miss, or a truth in the wrong unit, must not carry every other answer with it.
    fence = _FENCE * max(np.quantile(np.append(np.abs(errors[seen]), 1), 0.5, method="lower"), 1)
    errors = np.clip(errors, -fence, fence)
    design = np.column_stack([np.ones(len(errors)), pivots])
    covariance = np.linalg.inv(design[seen].T @ design[seen] + np.eye(2))
    shift = design @ covariance @ design[seen].T @ errors[seen]
    count = int(seen.sum())
    # Without the correction, and with it. Each is as likely beforehand, so chance misses move little.
    squares = np.array([errors, errors - shift])[:, seen] @ errors[seen] + FEW
    degrees = count + FEW
    needed = expit((np.log(np.linalg.det(covariance)) + degrees * np.log(squares[0] / squares[1])) / 2)
    corrected = squares[1] * (1 + (design @ covariance * design).sum(axis=1))
    variance = ((1 - needed) * squares[0] + needed * corrected) / degrees + needed * (1 - needed) * shift**2
    return needed * shift, np.sqrt(variance), count


def _distances(question: Partition, values: Floats) -> tuple[Floats, Floats]:
    """Each value's distance from its question's median, and each question's median distance."""
    distance = np.abs(values - question.spread(_quantile(question, values, 0.5)))
    return distance, _quantile(question, distance, 0.5)


def _quantile(question: Partition, values: Floats, level: float) -> Floats:
    """Each question's quantile, skipping NaN."""
    found = (
        pl.DataFrame({"question": question.index, "value": values}, nan_to_null=True)
        .group_by("question")
        .agg(pl.col("value").quantile(level, "linear"))
    )
    quantiles = np.full(question.count, np.nan)
    quantiles[found["question"].to_numpy()] = found["value"].to_numpy()
    return quantiles
