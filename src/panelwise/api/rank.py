"""`rank`: ratings or pairs to an order, and how sure it is."""

from dataclasses import dataclass

import polars as pl

from panelwise.api.from_project import reads_projects
from panelwise.api.result import Result
from panelwise.errors import InputError
from panelwise.messages import Message, Setting
from panelwise.options.classroom import ClassOptions
from panelwise.options.declaration import part, takes
from panelwise.options.ranking import RankOptions
from panelwise.options.reading import PairOptions, RatingOptions
from panelwise.ranking.next_marks import pairs_to_judge, works_to_mark
from panelwise.ranking.standings import differences, places, ranking
from panelwise.report.terminal import rank as terminal
from panelwise.results.rank import RankResult
from panelwise.tables.pairs import Pairs
from panelwise.tables.ratings import Ratings
from panelwise.tables.read import read_ranked, read_votes


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Ranking(RankResult, Result):
    def __str__(self) -> str:
        return terminal.text(self)


@takes(RankOptions)
@reads_projects
def rank(options: RankOptions) -> Ranking:
    """
    Returns
    -------
    The tables `ranking`, `differences`, `raters` and `to_mark`, a `summary`, and `save` to write them.
    """
    table = read_ranked(options.source, part(options, RatingOptions), part(options, PairOptions))
    return _rank_pairs(table, options) if isinstance(table, Pairs) else _rank_ratings(table, options)


def _rank_pairs(pairs: Pairs, options: RankOptions) -> Ranking:
    from panelwise.ranking.pairs import head_to_head, score_pairs

    _refuse(options, "criterion_weights", "confidence", "scale", "criterion", "rescale")
    if "rank" not in pairs.reading.columns:
        _refuse(options, "lower_is_better")
    top = places(options.top, len(pairs.persons))
    votes = None if options.staff is None else read_votes(options.staff, pairs)
    scores = score_pairs(pairs, votes, plain=options.plain, seed=options.seed)
    tasks = "these" if scores.new is None else options.interval_for or "new"
    gaps = differences(scores, tasks)
    return Ranking(
        reading=pairs.reading,
        side_paths=votes.reading.paths if votes else (),
        scores=scores,
        standings={
            "ranking": ranking(scores, tasks, top),
            "differences": gaps.with_columns(head_to_head(scores, gaps)),
            "to_mark": pairs_to_judge(scores, pairs, top, options.time_for, options.seed),
        },
        kind="pairs",
        interval_for=tasks,
        top=top,
        counts={"rows_used": len(pairs), "tasks": len(pairs.task)},
        seed=options.seed,
        staff_warnings=votes.reading.warnings if votes else (),
    )


def _rank_ratings(ratings: Ratings, options: RankOptions) -> Ranking:
    from panelwise.classroom.inputs import read_class
    from panelwise.classroom.points import review_totals
    from panelwise.ranking.families import rater_families
    from panelwise.ranking.rater_model import fit_for_ranking
    from panelwise.ranking.ratings import score_ratings, work_grades

    _refuse(options, "plain", "covariates")
    top = places(options.top, len(ratings.facet("person")))
    room = read_class(ratings, ClassOptions(staff=options.staff, criterion_weights=options.criterion_weights))
    totals, marks = review_totals(room.ratings, room.weights), room.staff_marks
    families = rater_families(totals)
    estimates, weights = fit_for_ranking(
        room.ratings, room.weights, totals, room.ranges, options.seed, families
    )
    scores = score_ratings(
        estimates, work_grades(estimates, weights), totals, room.ranges, marks, options.seed, families
    )
    tasks = "these" if scores.new is None else options.interval_for or "these"
    works = totals.select("person", "task").unique()
    unmarked = works if marks is None else works.join(marks, ["person", "task"], "anti")
    table = ranking(scores, tasks, top)
    if ratings.names:
        table = table.with_columns(name=pl.col("person").replace_strict(ratings.names, default=None))
    return Ranking(
        reading=room.ratings.reading,
        side_paths=tuple(path for reading in room.readings for path in reading.paths),
        scores=scores,
        standings={
            "ranking": table,
            "differences": differences(scores, tasks),
            "to_mark": works_to_mark(scores, unmarked, top, options.time_for, options.seed),
        },
        kind="ratings",
        interval_for=tasks,
        top=top,
        counts={"rows_used": len(room.ratings), "tasks": len(ratings.facet("task"))},
        seed=options.seed,
        staff_warnings=tuple(warning for reading in room.readings for warning in reading.warnings),
    )


def _refuse(options: RankOptions, *names: str) -> None:
    """An option for the other kind of table would be ignored in silence."""
    for name in names:
        if getattr(options, name):
            raise InputError(
                Message(
                    "rank.other_kind",
                    "{option} does not apply to this kind of table. Leave it out.",
                    option=Setting(name),
                )
            )
