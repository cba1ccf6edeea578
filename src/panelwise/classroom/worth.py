"""Whether these ratings tell works apart, and whether adjusting them beats the plain mean."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl

from panelwise.arrays import Z90, Floats, Indices, numbered
from panelwise.messages import Message
from panelwise.ratings.diagnostics.consensus import Consensus
from panelwise.tables.ratings import Ratings
from panelwise.tables.reading import Facet

INSEPARABLE = ("no signal", "top marks")
"""The verdicts under which grades should not be ranked."""
_FEWEST_WORKS = 5
_CLEAR_SIGNAL = 0.7
_NEARLY_ALL = 0.85


def top_share(ratings: Ratings, items: pl.DataFrame) -> float:
    """The share of scores that are the best on their scale."""
    scores = ratings.table.select("task", "criterion", "score").join(items, ["task", "criterion"])
    best = pl.col("floor" if ratings.lower_is_better else "ceiling")
    return float(scores.select((ratings.direction * (pl.col("score") - best) >= 0).mean()).item())


def worth_adjusting(consensus: Consensus, at_top: float, reliability: float = 0.0) -> dict[str, Any]:
    """Cross-validate: predict each review from the work's other reviews, adjusted and plainly averaged.

    Neither prediction knows who gave the review, so their errors differ only as the two grades do.

    Returns
    -------
    verdict
        "helps", "same" or "hurts", by the 90% interval of the gain. "no signal" if reviews of one work
        agree no more than chance allows, "top marks" if nearly all scores are at the ceiling, and "untested"
        if too few works have two reviews.
    error, plain_error
        The root mean squared errors, in points.
    gain, gain_low, gain_high
        The share of the plain mean's squared error that adjusting removes.
    signal
        The agreement between reviews of one work, in standard errors above chance.
    """
    others = _other_reviews(consensus)
    tested = others > 0
    facts: dict[str, Any] = {
        "verdict": "untested",
        "reviews": int(tested.sum()),
        "top_share": round(at_top, 4),
    }
    facts |= dict.fromkeys(["error", "plain_error", "gain", "gain_low", "gain_high", "signal"])
    if np.count_nonzero(np.bincount(consensus.work) > 1) >= _FEWEST_WORKS:
        plain = (np.bincount(consensus.work, consensus.score)[consensus.work] - consensus.score) / np.maximum(
            others, 1
        )
        adjusted, averaged = (
            np.bincount(consensus.work, errors**2 * tested)
            for errors in _errors(consensus, consensus.quality, plain)
        )
        whole = max(averaged.sum(), 1e-12)
        gain = (averaged.sum() - adjusted.sum()) / whole if whole > 1e-9 else 0.0
        # Reviews of one work are not independent, so the standard error is taken over works.
        margin = Z90 * np.sqrt(np.sum((averaged * (1 - gain) - adjusted) ** 2)) / whole if gain else 0.0
        found = {
            "error": np.sqrt(adjusted.sum() / tested.sum()),
            "plain_error": np.sqrt(averaged.sum() / tested.sum()),
            "gain": gain,
            "gain_low": gain - margin,
            "gain_high": gain + margin,
            "signal": _signal(consensus),
        }
        facts |= {name: round(float(value), 4) for name, value in found.items()}
        verdict = "helps" if gain > margin else "hurts" if gain < -margin else "same"
        # One rater who marks upside down cancels the raw agreement of a small panel, but not the model's.
        facts["verdict"] = verdict if found["signal"] > Z90 or reliability > _CLEAR_SIGNAL else "no signal"
    return facts | (
        {"verdict": "top marks"} if at_top >= _NEARLY_ALL and consensus.work[-1] >= _FEWEST_WORKS else {}
    )


def adjusting_sentence(facts: dict[str, Any]) -> Message:
    """The verdict in plain words."""
    errors = {name: facts[name] for name in ("error", "plain_error")}
    verdict = {
        "helps": Message(
            "adjusting.helps",
            "Adjusting is worth it here: predicting each review from the others, the adjusted grade is off "
            "by {error:.2f} and the plain mean by {plain_error:.2f}.",
            **errors,
        ),
        "same": Message(
            "adjusting.same",
            "Adjusting makes no clear difference here: predicting each review from the others, the adjusted "
            "grade is off by {error:.2f} and the plain mean by {plain_error:.2f}.",
            **errors,
        ),
        "hurts": Message(
            "adjusting.hurts",
            "Adjusting does not help here: predicting each review from the others, the adjusted grade is off "
            "by {error:.2f} and the plain mean by {plain_error:.2f}.",
            **errors,
        ),
        "no signal": Message(
            "adjusting.no_signal",
            "These ratings show no signal: reviews of one work agree no more than chance allows, so they "
            "cannot separate people. Do not rank anyone by these grades.",
        ),
        "top marks": Message(
            "adjusting.top_marks",
            "Nearly everyone has top marks ({share:.0%} of the scores), so the ratings cannot separate "
            "people, beyond any few who fall short.",
            share=facts["top_share"],
        ),
        "untested": Message(
            "adjusting.untested", "Too few works have two reviews to test whether adjusting is worth it."
        ),
    }[facts["verdict"]]
    if not facts["of_other_grades"]:
        return verdict
    return Message(
        "adjusting.of_other_grades",
        "{verdict} That test is of grades as the default model makes them, not of these.",
        verdict=verdict,
    )


def _other_reviews(consensus: Consensus) -> Indices:
    """How many other reviews the same work has."""
    return np.bincount(consensus.work)[consensus.work] - 1


def _errors(consensus: Consensus, *guesses: Floats) -> Iterator[Floats]:
    task = Facet.of(consensus.reviews["task"]).index.astype(np.intp)
    panel = numbered(task * (consensus.rater.max() + 1) + consensus.rater)
    raters = np.bincount(task, 1 / np.bincount(panel)[panel]).round()
    works = np.bincount(task, 1 / (_other_reviews(consensus) + 1)).round()
    # Where a task's raters all rate every work, strictness cancels in the plain mean. Leaving one rater out
    # would bring it back, and flatter the adjustment.
    complete = (np.bincount(task) == raters * works)[task]
    for guess in guesses:
        errors = (consensus.score - guess) * consensus.unit
        yield errors - complete * (np.bincount(panel, errors) / np.bincount(panel))[panel]


def _signal(consensus: Consensus) -> float:
    """The sum of products of two reviews of one work, over its SD were they unrelated.

    It takes ranks, so that a few wild scores cannot hide the others' agreement.
    """
    fair = pl.Series(consensus.score - consensus.leniency).round(6).rank().to_numpy() / len(consensus.score)
    fair = fair - fair.mean()
    sums, squares, fourths = (np.bincount(consensus.work, power) for power in (fair, fair**2, fair**4))
    return float(np.sum(sums**2 - squares) / np.sqrt(max(2 * np.sum(squares**2 - fourths), 1e-12)))
