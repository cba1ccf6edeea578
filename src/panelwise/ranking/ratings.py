"""Scores from ratings: each person's mean grade over the tasks, by the raters' standard or the staff's."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import polars as pl

from panelwise.arrays import Floats, Integers
from panelwise.messages import Message
from panelwise.progress import announce
from panelwise.ranking.families import Panel, by_family, described, leaning_variance
from panelwise.ranking.standings import Scores, draw_count, rater_weights
from panelwise.ranking.works import Works, mean_grades, mean_marks, with_unseen
from panelwise.ratings.declaration import WORK
from panelwise.ratings.estimates import Estimates
from panelwise.ratings.grades import fingerprints, grade_draws, raw_scores
from panelwise.ratings.linking.subsets import unlinked_subsets
from panelwise.tables.column import Column
from panelwise.tables.ratings import Ratings
from panelwise.tables.values.ids import respelled

_WORKS_AT_ONCE = 4_000
_FEW_MARKS = 3


def score_ratings(
    estimates: Estimates,
    graded: tuple[pl.DataFrame, Floats],
    totals: pl.DataFrame,
    ranges: pl.DataFrame,
    marks: pl.DataFrame | None = None,
    seed: int = 1,
    families: Sequence[list[str]] = (),
) -> Scores:
    """Rank by a fitted rater model.

    Parameters
    ----------
    graded
        What `work_grades` gives.
    totals
        Each review's person, task, rater and weighted total.
    ranges
        Each task's floor and ceiling.
    marks
        The person, task and mark of each work that staff marked.
    families
        The groups of raters that were fitted as one.
    """
    ratings, generator = estimates.design.ratings, np.random.default_rng(seed)
    persons, raters = ratings.facet("person").names, estimates.raters()
    table, own = graded
    own = generator.permutation(own, axis=1)
    works = _works(table, np.zeros((len(table), 0)), ranges)
    means, leaning = mean_grades(works, own, generator), np.zeros(len(persons))
    if means.new is not None and marks is None:
        trusted, departures = _departures(table, totals, raters["rater"])
        departures = by_family(departures, raters["rater"].gather(trusted).to_list(), families)
        leaning = leaning_variance(departures, works.person, means.these.mean(axis=1))
    subsets = unlinked_subsets(estimates.design)
    subset = subsets.index[estimates.design.levels(("person",)).example] + 1
    summary = estimates.summary() | {"subsets": len(subsets)}
    details = table.group_by("author", maintain_order=True).agg(
        pl.col("raw_mean").mean(), pl.col("reviews").sum(), tasks=pl.len().cast(pl.Int64)
    )
    details = details.drop("author").with_columns(subset=subset)
    rated, warnings = details, []

    if marks is not None:
        table, persons = _with_marks(table, marks, persons)
        trusted, departures = _departures(table, totals, raters["rater"])
        details = _with_mark_counts(details.with_columns(raters_score=means.these.mean(axis=1)), table)
        given = table["mark"].to_numpy()
        works, leaning = _works(table, np.nan_to_num(departures), ranges), np.zeros(len(persons))
        means = mean_marks(works, given, own.shape[1], generator)
        assert means.weights is not None
        raters = raters.join(_agreement(totals, marks), "rater", "left", maintain_order="left").with_columns(
            staff_weight=rater_weights(means.weights, trusted, len(raters))
        )
        summary["staff"] = {"marks": len(marks), "slope": round(float(means.weights[0]), 4)}
        if means.new is not None and (
            few := pl.Series(persons).filter(details["marks"] < _FEW_MARKS).to_list()
        ):
            warnings.append(
                Message(
                    "rank.few_marks",
                    "Fewer than {least} marks for {names:list} say little of whether the raters favour "
                    "them. Mark the works in to_mark.csv.",
                    least=_FEW_MARKS,
                    names=few,
                )
            )
    failed = _failed_shares(ratings, table, persons)
    means = with_unseen(means, works, leaning, ratings.direction * failed, generator)
    warnings += _coverage_warnings(persons[: len(rated)], rated, len(ratings.facet("task")), failed)
    if failed.any():
        warnings.append(
            Message(
                "rank.failed_works",
                "Unusually many works of {names:list} got no usable score. They may be the worse ones, so "
                "the scores are a little worse and less sure. Score or mark those works to settle it.",
                names=pl.Series(persons).filter(failed > 0).to_list(),
            )
        )
    return Scores(
        persons,
        means.these,
        means.new,
        details,
        raters,
        doubt=means.doubt,
        noise=means.noise,
        merit=means.these.mean(axis=1),
        direction=ratings.direction,
        summary=summary | {"families": list(families)},
        findings=described(families),
        warnings=tuple(warnings),
    )


def work_grades(estimates: Estimates, weights: Mapping[str, float]) -> tuple[pl.DataFrame, Floats]:
    """Each work's grade and variance, and persons × draws of the mean over their own works."""
    from scipy import sparse

    assert estimates.fit is not None
    design, pool = estimates.design, estimates.pool(weights)
    works = design.levels(WORK)
    author, task = (design.ratings.facet(name).index[works.example] for name in WORK)
    shares = sparse.csc_array((1 / np.bincount(author)[author], (author, np.arange(len(works)))))
    # A mean over many works is close to normal, and needs fewer draws.
    count = draw_count(max(shares.shape[0], len(works) // 64))
    grade, variance, own = np.empty(len(works)), np.empty(len(works)), 0.0
    by_task = np.argsort(task, kind="stable")
    for start in range(0, len(works), _WORKS_AT_ONCE):
        announce(Message("rank.grading", "Working out scores"), start / len(works))
        part = by_task[start : start + _WORKS_AT_ONCE]
        draws = grade_draws(estimates.fit, pool, part, count)
        grade[part], variance[part] = draws.mean(axis=1, dtype=float), draws.var(axis=1)
        own = own + shares[:, part] @ draws
    table = works.table().with_columns(author=author, place=task, grade=grade, variance=variance)
    # Persons with equal reviews have equal posteriors, and sampling noise must not order them.
    twins = np.add.reduceat(fingerprints(design).to_numpy(), np.flatnonzero(np.diff(author, prepend=-1)))
    table = table.with_columns(pl.col("grade", "variance").mean().over(pl.lit(twins[author]), "place"))
    own = own + (shares @ (table["grade"].to_numpy() - grade))[:, None]
    return table.hstack(raw_scores(pool).select("raw_mean", "reviews")), np.asarray(own)


def _works(table: pl.DataFrame, departures: Floats, ranges: pl.DataFrame) -> Works:
    floor, ceiling = ranges.select(pl.col("floor").min(), pl.col("ceiling").max()).row(0)
    # Where no scale is stated, a staff mark beyond the raters' scores shows that it reaches that far.
    marks = table["mark"].drop_nulls().to_numpy() if "mark" in table.columns else np.zeros(0)
    author, task, grade, variance = (
        table[name].to_numpy() for name in ("author", "place", "grade", "variance")
    )
    return Works(
        author, task, grade, variance, departures, marks.min(initial=floor), marks.max(initial=ceiling)
    )


def _with_marks(
    table: pl.DataFrame, marks: pl.DataFrame, persons: list[str]
) -> tuple[pl.DataFrame, list[str]]:
    """A marked work that nobody rated joins the rest, with a grade that is only a guess."""
    persons = [*persons, *sorted(set(marks["person"]).difference(persons))]
    table = table.join(marks.select(*WORK, "mark"), WORK, "full", coalesce=True).with_columns(
        pl.col("place").max().over("task"),
        author=pl.col("person").replace_strict(persons, range(len(persons))),
    )
    grade = pl.col("grade")
    return table.sort("author", "place").with_columns(
        grade=pl.coalesce(grade, grade.mean().over("person"), grade.mean()),
        variance=pl.coalesce("variance", grade.var(0) + pl.col("variance").mean()),
    ), persons


def _with_mark_counts(details: pl.DataFrame, table: pl.DataFrame) -> pl.DataFrame:
    """Those whom only staff marked come last."""
    counts = table.group_by("author", maintain_order=True).agg(marks=pl.col("mark").count().cast(pl.Int64))
    details = pl.concat([details, details.clear(len(counts) - len(details))])
    return details.with_columns(pl.col("reviews", "tasks").fill_null(0), counts["marks"])


def _departures(table: pl.DataFrame, totals: pl.DataFrame, raters: pl.Series) -> tuple[Integers, Floats]:
    """The regular raters, and works × how far each one's total is above the grade, beyond their habit.

    It is NaN where they gave none.
    """
    rows = totals.join(table.select(*WORK, "grade").with_row_index("work"), WORK, maintain_order="left")
    rater = rows["rater"].cast(pl.Enum(raters)).to_physical().to_numpy()
    panel = Panel.of(rows["work"].to_numpy(), rater, (rows["total"] - rows["grade"]).to_numpy(), len(table))
    return panel.raters, panel.totals - np.nanmean(panel.totals, axis=0)


def _failed_shares(ratings: Ratings, graded: pl.DataFrame, persons: list[str]) -> Floats:
    """The share of each person's works with rows but no score, beyond the usual, where that is no chance."""
    tasks = ratings.facet("task").names
    failed = pl.DataFrame(
        respelled(Column.of(ratings.left_out[role]), names).series(role)
        for role, names in zip(WORK, [persons, tasks], strict=True)
    )
    failed = failed.filter(pl.col("person").is_in(persons), pl.col("task").is_in(tasks)).unique()
    author = failed.join(graded, WORK, "anti")["person"].cast(pl.Enum(persons)).to_physical().to_numpy()
    counts = np.bincount(author, minlength=len(persons))
    usual = np.quantile(counts, 0.5, method="lower")
    return np.asarray((counts - usual) * (counts - usual > 2 * np.sqrt(counts + usual)) / len(tasks))


def _agreement(totals: pl.DataFrame, marks: pl.DataFrame) -> pl.DataFrame:
    """Each rater's correlation with the staff, over five or more works."""
    both = totals.join(marks, WORK, maintain_order="left").group_by("rater")
    return both.agg(
        staff_correlation=pl.when(pl.len() >= 5).then(pl.corr("total", "mark")).fill_nan(None).round(9)
    )


def _coverage_warnings(
    persons: list[str], details: pl.DataFrame, tasks: int, failed: Floats
) -> Iterator[Message]:
    names, counts = pl.Series(persons), details["tasks"].to_numpy()
    if apart := names.filter(details["subset"] != details["subset"].mode().min()).to_list():
        yield Message(
            "rank.no_shared_rater",
            "No rater links {names:list} with the rest, so a harsh panel cannot be told from weak work. Give "
            "a few works to raters of both sets in the column subset.",
            names=apart,
        )
    if counts.max() > 1 and (
        lacking := names.filter((counts < 0.9 * tasks) & (failed[: len(names)] == 0)).to_list()
    ):
        yield Message(
            "rank.lacking_tasks",
            "Some tasks have no rating for {names:list}. Their grades there are predicted from their other "
            "tasks, which flatters anyone whose bad work is what went missing.",
            names=lacking,
        )
