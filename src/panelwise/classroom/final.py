"""From the model's grades to one final row for each student and task."""

import polars as pl

from panelwise.classroom.members import Members
from panelwise.classroom.sheets import WORK, in_order


def all_works(fitted: pl.DataFrame, members: Members, marks: pl.DataFrame | None) -> pl.DataFrame:
    """A row for each work, rated or not. A staff mark stands as its work's grade."""
    expected = members.table.select(person="author", task="task", submitted="submitted").unique()
    works = expected.join(fitted, WORK, "full", coalesce=True)
    unrated = pl.when(~pl.col("submitted")).then(pl.lit("no submission")).otherwise(pl.lit("no review"))
    works = works.with_columns(pl.col("reviews").fill_null(0), pl.col("status").fill_null(unrated))
    if marks is not None:
        works = set_by_hand(works.join(marks, WORK, "full", coalesce=True), "mark", "staff")
    return works.with_columns(pl.col("reviews").fill_null(0)).drop("submitted")


def for_students(works: pl.DataFrame, members: Members) -> pl.DataFrame:
    """Each team's row, once for each member. `author` is the work's name."""
    table = works.rename({"person": "author"}).join(
        members.table.drop("submitted"), ["author", "task"], "left"
    )
    return in_order(table.with_columns(pl.col("person").fill_null(pl.col("author"))), *WORK)


def set_by_hand(table: pl.DataFrame, column: str, status: str) -> pl.DataFrame:
    """Where `column` has a number, it is the grade, and no longer an estimate."""
    given = pl.col(column).is_not_null()
    return table.with_columns(
        *(pl.coalesce(column, name).alias(name) for name in ("grade", "low", "high")),
        grade_sd=pl.when(given).then(0.0).otherwise("grade_sd"),
        status=pl.when(given).then(pl.lit(status)).otherwise("status"),
    ).drop(column)
