"""Scores from pairs: fit the model, allow for tasks, correct by staff votes, and say what was found."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from panelwise.arrays import Floats, Integers
from panelwise.messages import Message
from panelwise.ranking.bradley_terry import (
    CONSISTENCY,
    POSITION,
    SELF,
    TIE,
    Comparisons,
    PairPrediction,
    chances,
    comparisons,
    own_work,
    predict,
)
from panelwise.ranking.dependence import dependence
from panelwise.ranking.families import copies_among, described, pair_shares
from panelwise.ranking.regression import balanced_normals
from panelwise.ranking.staff_votes import staff_strengths
from panelwise.ranking.standings import MOST_TRUSTED, Scores, draw_count, rater_weights
from panelwise.tables.pairs import Pairs

# With this many comparisons, in all and for the usual person, the posterior is as good as normal.
_LARGE, _LARGE_FOR_EACH, _MOST_PERSONS_AT_ONCE = 20_000, 200, 2_500
# Among so many comparisons, a rater with fewer than this has no effect worth parameters of their own.
_BUSY, _MOST_RATERS = 200, 150
# A rater's departure on one person is shrunk as by a prior SD of 0.5 logits.
_DEPARTURE_PRECISION = 4.0
# A bias is reported as found at this many SDs from 0, if it is at least this many logits.
_FOUND, _MATTERS = 2.6, 0.15
_FINDINGS_SHOWN = 5


def score_pairs(pairs: Pairs, votes: Pairs | None = None, *, plain: bool = False, seed: int = 1) -> Scores:
    """A score is the chance of beating a person of average strength, where a tie counts as half.

    `votes` are the staff's, among the same persons.
    """
    persons, tasks, generator = len(pairs.persons), len(pairs.task), np.random.default_rng(seed)
    if families := [] if plain else copies_among(pairs):
        pairs = replace(pairs, weight=pairs.weight * pair_shares(pairs, families))
    large = _is_large(pairs)
    place = _places(pairs, large)
    single = comparisons(pairs, place[pairs.rater.index], plain=plain)
    cells = single.merged()
    draws, means, summary = _approximated(cells, seed) if large else _sampled(cells, seed)
    found = predict(single, means)
    shared = dependence(single, pairs.task.index, found)
    spread = draws[:persons] - draws[:persons].mean(axis=1, keepdims=True)
    from_data = np.minimum(shared.information * spread.var(axis=1), 1)
    spread *= np.sqrt(1 + (shared.on_these(tasks) - 1) * from_data)[:, None]
    strengths, variance = means[:persons, None] + spread - spread.mean(axis=0), shared.variance
    tie_odds = (
        float(np.exp(np.average(means[cells.rows(TIE)], weights=cells.shares())))
        if TIE in cells.terms
        else 0.0
    )
    raters, details = _raters(pairs, cells, draws, place), _records(pairs)
    findings, doubt = list(_findings(pairs, raters)), strengths.var(axis=1) + 0.5**2

    if votes is not None:
        trusted, departures = _departures(pairs, found)
        staff = staff_strengths(votes, strengths, departures, tasks, generator)
        details = details.with_columns(
            raters_score=_scores(strengths, tie_odds).mean(axis=1),
            marks=np.bincount(np.r_[votes.left, votes.right], minlength=persons),
        )
        raters = raters.with_columns(staff_weight=rater_weights(staff.weights, trusted, len(raters)))
        strengths, tie_odds, doubt = staff.draws, staff.tie_odds, staff.draws.var(axis=1)
        variance = max(variance * staff.weights[0] ** 2, staff.task_variance)
        summary["staff"] = {"marks": len(votes), "slope": round(float(staff.weights[0]), 4)}

    new = None
    if tasks > 1:
        others = np.sqrt(variance / tasks) * balanced_normals(generator, *strengths.shape)
        others = generator.permuted(others, axis=1)
        new = _scores(strengths + others - others.mean(axis=0), tie_odds)
    sets = _linked_sets(cells)
    details = details.with_columns(
        strength=strengths.mean(axis=1),
        strength_sd=np.sqrt(strengths.var(axis=1) + variance / tasks),
        subset=sets + 1,
    )
    summary |= {"subsets": int(sets.max()) + 1, "task_sd": round(float(np.sqrt(variance)), 4)}
    return Scores(
        pairs.persons,
        _scores(strengths, tie_odds),
        new,
        details,
        raters,
        doubt=doubt,
        noise=np.full(persons, 4 + 2 * tie_odds),
        merit=strengths.mean(axis=1),
        summary=summary | {"families": families, "terms": list(cells.terms), "tie_odds": round(tie_odds, 4)},
        findings=(*described(families), *findings),
        warnings=tuple(_warnings(pairs, details, plain)),
    )


def head_to_head(scores: Scores, differences: pl.DataFrame) -> pl.Series:
    """The chance that each row's person beats the other in one comparison, where a tie counts as half."""
    one, other = (
        differences[name].replace_strict(scores.persons, scores.merit) for name in ("person", "other")
    )
    return pl.Series("head_to_head", _scores((one - other).to_numpy(), scores.summary["tie_odds"]))


def _scores(strengths: Floats, tie_odds: float) -> Floats:
    return 0.5 + chances(strengths, tie_odds)[0]


def _is_large(pairs: Pairs) -> bool:
    each = np.median(np.bincount(np.r_[pairs.left, pairs.right]))
    return bool(
        len(pairs) >= _LARGE and each >= _LARGE_FOR_EACH and len(pairs.persons) <= _MOST_PERSONS_AT_ONCE
    )


def _places(pairs: Pairs, large: bool) -> Integers:
    """Each rater's place among those with parameters. In a large table, occasional raters share the last."""
    counts = np.bincount(pairs.rater.index)
    own = np.ones(len(counts), bool)
    if large:
        own = counts >= _BUSY
        own[np.argsort(-counts, kind="stable")[_MOST_RATERS:]] = False
    return np.asarray(np.where(own, np.cumsum(own) - 1, own.sum()), np.int32)


def _sampled(cells: Comparisons, seed: int) -> tuple[Floats, Floats, dict[str, Any]]:
    from panelwise.ranking.hamiltonian import sample_pairs

    posterior = sample_pairs(cells, seed)
    summary = {
        "model": "bradley-terry",
        "estimator": "mcmc",
        "converged": posterior.converged,
        "min_ess": round(float(np.nan_to_num(posterior.ess).min()), 1),
        "max_rhat": round(float(np.nan_to_num(posterior.rhat, nan=99, posinf=99).max()), 4),
    }
    draws = posterior.spaced(draw_count(cells.persons), slice(cells.size))
    return draws.astype(float), posterior.mean[: cells.size], summary


def _approximated(cells: Comparisons, seed: int) -> tuple[Floats, Floats, dict[str, Any]]:
    from panelwise.ranking.laplace import approximate_pairs

    draws, converged = approximate_pairs(cells, seed, draw_count(cells.persons))
    summary = {"model": "bradley-terry", "estimator": "laplace", "converged": converged}
    return draws, draws.mean(axis=1), summary | {"min_ess": None, "max_rhat": None}


def _records(pairs: Pairs) -> pl.DataFrame:
    """Each person's plain wins, ties and losses."""
    size = 3 * len(pairs.persons)
    counts = np.bincount(3 * pairs.left + 1 - pairs.outcome, minlength=size)
    wins, ties, losses = (
        (counts + np.bincount(3 * pairs.right + 1 + pairs.outcome, minlength=size)).reshape(-1, 3).T
    )
    reviews = wins + ties + losses
    status = np.select([wins == reviews, losses == reviews], ["undefeated", "no wins"], "")
    columns = {"raw_mean": (wins + ties / 2) / reviews, "reviews": reviews, "wins": wins, "ties": ties}
    return pl.DataFrame(columns | {"losses": losses, "status": status})


def _raters(pairs: Pairs, cells: Comparisons, draws: Floats, place: Integers) -> pl.DataFrame:
    losses, ties, wins = (
        np.bincount(3 * pairs.rater.index + 1 + pairs.outcome, minlength=3 * len(place)).reshape(-1, 3).T
    )
    counts = losses + ties + wins
    columns: dict[str, Any] = {"rater": pairs.rater.names, "ratings": counts, "tie_share": ties / counts}
    if pairs.ordered:
        columns["first_share"] = (wins + ties / 2) / counts
    slopes = (
        np.exp(draws[cells.rows(CONSISTENCY)]) if CONSISTENCY in cells.terms else np.ones((cells.raters, 1))
    )
    columns[CONSISTENCY], columns[f"{CONSISTENCY}_sd"] = slopes.mean(axis=1)[place], slopes.std(axis=1)[place]
    for bias, covariate in zip(cells.biases, cells.covariates.T, strict=True):
        values, seen = draws[cells.rows(bias)], np.where(cells.by_rater(covariate**2) > 0, 1, np.nan)
        columns[bias], columns[f"{bias}_sd"] = (
            (values.mean(axis=1) * seen)[place],
            (values.std(axis=1) * seen)[place],
        )
    return pl.DataFrame(columns, nan_to_null=True).with_columns(pooled=np.bincount(place)[place] > 1)


def _departures(pairs: Pairs, found: PairPrediction) -> tuple[Integers, Floats]:
    """The raters who saw enough to have their own order, and persons × how far it is from everyone's."""
    persons, counts = len(pairs.persons), np.bincount(pairs.rater.index)
    busiest = np.argsort(-counts, kind="stable")[:MOST_TRUSTED]
    trusted = np.sort(busiest[(counts[busiest] >= 2 * persons) & (len(counts) > 1)])
    departures = np.zeros((persons, len(trusted)))
    for column, rater in enumerate(trusted):
        own = pairs.rater.index == rater
        sides = np.r_[pairs.left[own], pairs.right[own]]
        pull = np.bincount(sides, np.r_[found.residual[own], -found.residual[own]], persons)
        weight = np.bincount(sides, np.tile(found.information[own], 2), persons)
        departures[:, column] = pull / (weight + _DEPARTURE_PRECISION)
    return trusted, departures


def _linked_sets(cells: Comparisons) -> Integers:
    """Each person's set of those whom comparisons link, numbered from the largest."""
    from scipy import sparse
    from scipy.sparse.csgraph import connected_components

    graph = sparse.coo_array((cells.count, (cells.left, cells.right)), (cells.persons, cells.persons))
    sets = connected_components(graph, directed=False)[1]
    return np.asarray(np.argsort(np.argsort(-np.bincount(sets), kind="stable"))[sets])


def _findings(pairs: Pairs, raters: pl.DataFrame) -> Iterator[Message]:
    def clear(bias: str) -> list[dict[str, Any]]:
        if bias not in raters.columns:
            return []
        size = pl.col(bias).abs()
        rows = raters.filter(size > _FOUND * pl.col(f"{bias}_sd"), size > _MATTERS, ~pl.col("pooled"))
        return rows.sort(size, descending=True, maintain_order=True).head(_FINDINGS_SHOWN).to_dicts()

    for row in clear(POSITION):
        yield Message(
            "rank.position_bias",
            "{rater:quoted} picks the one shown first {share:.0%} of the time. That bias is taken out.",
            rater=row["rater"],
            share=row["first_share"],
        )
    for row in clear(SELF):
        yield Message(
            "rank.self_preference",
            "{rater:quoted} gives its own work {odds:.1f} times the odds that others do. That bias is taken "
            "out.",
            rater=row["rater"],
            odds=float(np.exp(row[SELF])),
        )
    for name in pairs.covariates:
        for row in clear(f"{name}_bias"):
            yield Message(
                "rank.covariate_bias",
                "With {rater:quoted}, a usual lead in {name:quoted} multiplies the odds of winning by "
                "{odds:.1f}. That bias is taken out.",
                rater=row["rater"],
                name=name,
                odds=float(np.exp(row[f"{name}_bias"])),
            )


def _warnings(pairs: Pairs, details: pl.DataFrame, plain: bool) -> Iterator[Message]:
    def named(which: pl.Series) -> list[str]:
        return pl.Series(pairs.persons).filter(which).to_list()

    if apart := named(details["subset"] > 1):
        yield Message(
            "rank.unlinked",
            "No chain of comparisons links {names:list} with the rest, so their places assume that each "
            "linked set is about as strong as any other. Compare across the sets in the column subset.",
            names=apart,
        )
    if unbeaten := named(details["status"] == "undefeated"):
        yield Message(
            "rank.undefeated",
            "Undefeated: {names:list}. The comparisons do not show how far ahead they are.",
            names=unbeaten,
        )
    if winless := named(details["status"] == "no wins"):
        yield Message(
            "rank.winless",
            "Lost every comparison: {names:list}. The comparisons do not show how far behind they are.",
            names=winless,
        )
    if plain:
        return
    if unchecked := own_work(pairs)[1]:
        yield Message(
            "rank.only_self",
            "Nobody but themselves judged {names:list}, so self-preference cannot be taken out. Add another "
            "rater.",
            names=unchecked,
        )
    on_left = np.bincount(pairs.left, minlength=len(pairs.persons))
    if (
        pairs.ordered
        and ((on_left == 0) | (on_left == details["reviews"].to_numpy())).all()
        and len(pairs) > len(on_left)
    ):
        yield Message(
            "rank.one_order",
            "Nobody was ever shown on both sides, so a liking for one side cannot be told from quality, and "
            "the intervals allow for both. Ask in both orders.",
        )
