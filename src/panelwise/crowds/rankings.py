"""Orders from rankings: decide each pair, then count the pairs won (Hosseini et al. 2021)."""

from collections.abc import Iterator
from statistics import NormalDist

import numpy as np
import polars as pl

from panelwise.crowds.survey import Survey, ratio
from panelwise.crowds.verdict import Floats, Verdict
from panelwise.errors import InputError
from panelwise.progress import announce

MOST_ITEMS = 1000


def rank_by_pairs(survey: Survey, rank_share: float | None) -> Verdict:
    """Order each question's items by the majority or, given `rank_share`, the surprisingly popular rule.

    Predicting that the crowd puts one item above another counts as predicting that `rank_share` of it does.
    """
    rankings, closest, firmness = [], [], []
    for done, (items, votes, predictions) in enumerate(ballots(survey)):
        announce("Comparing pairs", done / len(survey.question))
        above = preferences(votes)
        margin = np.nan_to_num(ratio(above - above.T, above + above.T)) / 2
        if rank_share is not None:
            expected = preferences(predictions)
            lean = np.nan_to_num(ratio(expected - expected.T, expected + expected.T))
            margin -= (rank_share - 0.5) * lean * (above + above.T > 0)
        margin = margin.round(9)
        # Equal numbers of pairs won are told apart by the summed margins.
        standing = list(zip(np.sign(margin).sum(axis=1), margin.sum(axis=1).round(7), strict=True))
        groups = [
            [item for item, own in zip(items, standing, strict=True) if own == level]
            for level in sorted(set(standing), reverse=True)
        ]
        rankings.append(groups if above.any() else [])
        closest.append(np.abs(margin[above + above.T > 0]).min() if above.any() else np.nan)
        order = sorted(range(len(items)), key=standing.__getitem__, reverse=True)
        decided = len(groups) == len(items) > 1
        leads = margin[order[:-1], order[1:]]
        firmness.append(
            _firmness(leads, votes[:, order], predictions[:, order], rank_share) if decided else np.nan
        )
    columns = {"margin": np.array(closest), "firmness": np.array(firmness)}
    return Verdict(rankings=rankings, question_columns=columns)


def _firmness(leads: Floats, votes: Floats, predictions: Floats, rank_share: float | None) -> float:
    """The chance that the least firm pair of neighbours keeps its order, by the normal approximation."""

    def influence(places: Floats) -> tuple[Floats, Floats]:
        """People × pairs: how far each person moves the mean preference. And how many people have one."""
        sides = (places[:, :-1] < places[:, 1:]) * 1.0 - (places[:, :-1] > places[:, 1:])
        count = np.maximum(np.abs(sides).sum(axis=0), 1)
        return np.abs(sides) * (sides - sides.sum(axis=0) / count) / count, count

    moves, voters = influence(votes)
    moves = moves / 2 - (0 if rank_share is None else (rank_share - 0.5) * influence(predictions)[0])
    # One more vote each way keeps a few unanimous people from passing for certainty.
    errors = np.sqrt((moves**2).sum(axis=0) + 0.5 / voters**2)
    return NormalDist().cdf((leads / errors).min())


def preferences(places: Floats) -> Floats:
    """Items × items: how many people put the first above the second."""
    return np.array([(column[:, None] < places).sum(axis=0) for column in places.T], dtype=float)


def ballots(survey: Survey) -> Iterator[tuple[list[str], Floats, Floats]]:
    """Each question's items, and people × items tables of their places in votes and in predictions.

    An item that someone saw but did not list shares the last place. One that they did not see has NaN.
    """
    table = survey.responses.table
    if "predicted_answer" not in table.columns:
        table = table.with_columns(predicted_answer=pl.lit(None, pl.String))
    rows = table.select(
        question=pl.Series(survey.question.index),
        item=pl.col("options").str.split("|"),
        vote=pl.col("answer").str.split(">"),
        prediction=pl.col("predicted_answer").str.split(">"),
    ).with_row_index()
    seen = rows.select("index", "question", "item").explode("item").drop_nulls()
    for name in ("vote", "prediction"):
        listed = rows.select("index", pl.int_ranges(pl.col(name).list.len()).alias(name), item=name)
        seen = seen.join(listed.drop_nulls().explode(name, "item"), on=["index", "item"], how="left")
    seen = seen.sort("question", "item").with_columns(
        pl.col("vote", "prediction").cast(pl.Float64).fill_null(np.inf)
    )
    question, row, item, vote, prediction = (
        seen[name].to_numpy() for name in ("question", "index", "item", "vote", "prediction")
    )
    bounds = np.searchsorted(question, np.arange(len(survey.question) + 1))
    for name, start, stop in zip(survey.question.names, bounds, bounds[1:], strict=False):
        items, column = np.unique(item[start:stop].astype(str), return_inverse=True)
        if len(items) > MOST_ITEMS:
            raise InputError(
                f"{survey.responses.reading.name}: question {name!r} ranks {len(items):,} items, and the "
                f"limit is {MOST_ITEMS:,}. Split it into smaller questions."
            )
        people, person = np.unique(row[start:stop], return_inverse=True)
        places = np.full((2, len(people), len(items)), np.nan)
        places[:, person, column] = vote[start:stop], prediction[start:stop]
        yield items.tolist(), places[0], places[1]
