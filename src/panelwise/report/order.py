"""The order in which plots and tables list things: what most needs a look comes first."""

import polars as pl

VISIBLE = 0.005
"""The least change in a grade that two decimals show."""

MERIT = {"options": "kappa", "numbers": "rmse", "rankings": "kendall_tau"}
"""The score that ranks methods, for each kind of question."""


def doubtful_first(answers: pl.DataFrame) -> pl.DataFrame:
    """Overturned majorities, then close calls, and within each the least probable answer first."""
    if "overturned" not in answers.columns:
        return answers
    doubt = [name for name in ("probability", "firmness", "share") if name in answers.columns]
    return answers.sort(~pl.col("overturned"), ~pl.col("close"), *doubt, nulls_last=True, maintain_order=True)


def best_first(scores: pl.DataFrame, kind: str) -> pl.DataFrame:
    keys = [MERIT[kind], *["accuracy"] * (kind == "options")]
    return scores.sort(keys, descending=kind != "numbers", nulls_last=True, maintain_order=True)


def furthest_first(works: pl.DataFrame) -> pl.DataFrame:
    """The works whose grade the model moved from the raw mean, by how far."""
    moved = (pl.col("grade") - pl.col("raw_mean")).abs()
    return works.filter(moved >= VISIBLE, status="graded").sort(moved, descending=True, maintain_order=True)


def labels(table: pl.DataFrame, *columns: str) -> list[str]:
    """Each row's name, from those of these columns that are filled."""
    return [" · ".join(filter(None, row)) for row in table.select(columns).rows()]
