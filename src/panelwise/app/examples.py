"""Small simulated tables, to try the page with and to compile the kernels on."""

from collections.abc import Callable
from typing import Any

import polars as pl

import panelwise as pw

EXAMPLES: dict[str, Callable[[], pl.DataFrame]] = {
    "grade": lambda: pw.simulate_ratings(persons=30, tasks=2, reviews=4, criteria=3).ratings,
    "rank": lambda: pw.simulate_ratings(persons=8, tasks=6, raters=4, reviews=3).ratings,
    "aggregate": lambda: pw.simulate_responses(questions=20, respondents=30).responses,
    "plan": lambda: pw.simulate_ratings(persons=30).persons.select("person"),
}


def _class(persons: int = 20, tasks: int = 1, **design: Any) -> Callable[[], pl.DataFrame]:
    return lambda: pw.simulate_ratings(persons=persons, tasks=tasks, **design).ratings


USUAL_SHAPES: dict[str, list[Callable[[], pl.DataFrame]]] = {
    "grade": [
        _class(),
        _class(criteria=3),
        _class(categories=50),
        _class(raters=4, reviews=3, persons=40),
        _class(raters=4, reviews=3, criteria=3, tasks=2),
    ],
    "rank": [lambda: pw.simulate_pairs(persons=6, comparisons=200).tables()["pairs"]],
}
"""The pass over the ratings is compiled for each shape of table. These need one that no example does."""
