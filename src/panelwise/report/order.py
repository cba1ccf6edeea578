"""The order in which plots and tables list things: what most needs a look comes first."""

import polars as pl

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
    """The works that the model graded, by how far the grade is from the raw mean."""
    moved = (pl.col("grade") - pl.col("raw_mean")).abs()
    return works.filter(status="graded").sort(moved, descending=True, nulls_last=True, maintain_order=True)


def labels(table: pl.DataFrame, *columns: str) -> list[str]:
    """Each row's name, from the first of these columns and any other that tells rows apart."""
    varied = [name for name in columns if name == columns[0] or table[name].n_unique() > 1]
    return [" · ".join(filter(None, row)) for row in table.select(varied).rows()]
