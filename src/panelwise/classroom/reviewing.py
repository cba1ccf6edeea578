"""Marks for reviewing: how much was done, and how well."""

import numpy as np
import polars as pl

from panelwise.classroom.members import Members
from panelwise.classroom.sheets import REVIEW, WORK, Sheet, headed_like, in_order
from panelwise.messages import Message
from panelwise.ratings.diagnostics.consensus import Consensus
from panelwise.tables.read import Source
from panelwise.tables.reading import Reading

# A reviewer's agreement starts from the class's, with the weight of this many usual pairs of works.
_PRIOR_PAIRS = 1.0


def read_plan(source: Source, members: Members) -> tuple[pl.DataFrame, Reading]:
    """The reviews that were assigned, on the tasks that have been rated."""
    roles = headed_like(members.ratings.reading, dict.fromkeys(REVIEW, ()))
    sheet = Sheet.read(source, "plan", roles, ["person", "rater"])
    tasks = members.ratings.facet("task").names
    if len(tasks) == 1 and sheet.table["task"].n_unique() == 1:
        task = pl.Series("task", tasks * len(sheet.table))
    else:
        task = sheet.spelled("task", tasks)
    if unplanned := set(tasks).difference(task):
        raise sheet.error(
            Message(
                "plan.lacks_task",
                "it has no task {task:quoted}. Name the tasks as the ratings do.",
                task=min(unplanned),
            ),
            role="task",
        )
    raters = [*members.names, *members.ratings.facet("rater").names]
    table = sheet.table.select(sheet.spelled("person", members.names), task, sheet.spelled("rater", raters))
    table = members.authored(table.drop_nulls().filter(pl.col("task").is_in(tasks))).unique()
    if table.join(members.ratings.table, REVIEW, "semi").is_empty():
        raise sheet.error(
            Message("plan.no_match", "none of its reviews is in the ratings. Use the same ids in both.")
        )
    return table, sheet.reading


def completion(
    done: pl.DataFrame, members: Members, plan: pl.DataFrame | None, owed: int | None
) -> pl.DataFrame:
    """Each rater's reviews `assigned` and `done`, and the share of those assigned that were done.

    With neither a plan nor a number `owed`, each task's commonest number of reviews is taken as owed.
    """
    raters = done.select("rater")
    if members.peers:
        raters = pl.concat([raters, members.table.select(rater="person")])
    if plan is not None:
        # Nobody can review what was not handed in.
        absent = members.table.filter(~pl.col("submitted")).select("task", person="author")
        due = plan.join(absent, WORK, "anti").join(done.select(*REVIEW, met=1), REVIEW, "left")
        if "done" in due.columns:
            # A review that does not count, such as one with no weight, was still done.
            due = due.with_columns(met=pl.col("done").cast(pl.Int64))
            done = pl.concat([done.select(REVIEW), plan.filter("done").select(REVIEW)]).unique()
        counts = due.group_by("rater").agg(assigned=pl.len(), met=pl.col("met").sum())
        raters = pl.concat([raters, counts.select("rater")])
    else:
        staff = sorted(members.ratings.teachers.difference(members.names))
        owes = ~pl.col("rater").is_in(staff)
        given = done.filter(owes).group_by("task", "rater").len("met")
        usual = given.group_by("task").agg(assigned=pl.lit(owed) if owed else pl.col("met").mode().max())
        counts = given.join(usual, "task").group_by("rater").agg(pl.min_horizontal("met", "assigned").sum())
        counts = raters.filter(owes).unique().join(counts, "rater", "left")
        counts = counts.with_columns(assigned=usual["assigned"].sum())
    table = (
        raters.unique()
        .join(counts, "rater", "left")
        .join(done.group_by("rater").len("done"), "rater", "left")
    )
    table = table.with_columns(pl.col("assigned", "done", "met").fill_null(0).cast(pl.Int64))
    share = pl.when(pl.col("assigned") > 0).then(pl.col("met") / pl.col("assigned"))
    return in_order(table.select("rater", "assigned", "done", completion=share), "rater")


def review_table(consensus: Consensus) -> pl.DataFrame:
    """Each review's total beside the grade that its work gets, from the raters as a whole, without it."""
    without = pl.Series(
        np.where(consensus.compared, consensus.in_points(consensus.quality), np.nan), nan_to_null=True
    )
    table = consensus.reviews.select(*REVIEW, "total", grade_without=without)
    return table.with_columns(gap=pl.col("total") - pl.col("grade_without"))


def quality(consensus: Consensus, *, has_signal: bool) -> pl.DataFrame:
    """How well each rater orders works as the other reviews do.

    `agreement` takes each pair of a rater's works, and counts the gap between their grades without that
    rater: for the rater if ordered alike, against if not, and neither if tied. No strictness changes an
    order, and giving everyone one score earns nothing. `quality` is 1 from the class's agreement up, and 0.5
    at none.
    """
    # Raters go by their numbers here, which takes far less memory than their names.
    columns = {
        "rater": consensus.rater,
        "gap": consensus.reviews["total"] - consensus.in_points(consensus.quality),
        "score": consensus.score.round(9),
        "other": consensus.quality,
    }
    table = pl.DataFrame(columns).filter(consensus.compared)

    def ordered_as(column: str) -> pl.Expr:
        # The sum over pairs, from ranks.
        return (pl.col("other") * (2 * pl.col(column).rank() - pl.len() - 1)).sum()

    raters = table.group_by("rater", maintain_order=True).agg(
        error=pl.col("gap").std(),
        earned=ordered_as("score"),
        possible=ordered_as("other"),
        pairs=pl.len().cast(pl.Float64) * (pl.len() - 1) / 2,
    )
    raters = raters.with_columns(
        consensus.raters().gather(raters["rater"]), lean=consensus.lean[raters["rater"].to_numpy()]
    )
    earned, possible, pairs = (float(raters[name].sum()) for name in ("earned", "possible", "pairs"))
    agreement = mark = pl.lit(None, pl.Float64)
    if has_signal and earned > 0:
        usual, weight = earned / possible, _PRIOR_PAIRS * possible / pairs
        agreement = pl.when(pl.col("pairs") > 0).then(
            (pl.col("earned") + weight * usual) / (pl.col("possible") + weight)
        )
        mark = (0.5 + 0.5 * agreement / usual).clip(0, 1)
    return raters.select("rater", mark.alias("quality"), agreement.alias("agreement"), "lean", "error")
