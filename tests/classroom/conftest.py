import polars as pl
import pytest

import panelwise as pw
from panelwise.api.classroom import Classroom
from panelwise.api.grading import Grading
from panelwise.tables.read import read_ratings


@pytest.fixture(scope="session")
def peers():
    """A simulated class of 40, with four reviews of each of two tasks."""
    return pw.simulate_ratings(persons=40, tasks=2, reviews=4, model="auto", seed=3)


@pytest.fixture(scope="session")
def fit(peers):
    return pw.grade(peers.ratings)


@pytest.fixture(scope="session")
def regraded():
    """`grade` with options that leave the ratings as they are, without fitting again."""

    def regraded(fit, **options):
        result = Grading(fit.estimates, Classroom(fit.ratings, **options), fit.estimation, fit.seed)
        result.marking.peer_grades = fit.marking.peer_grades
        return result

    return regraded


@pytest.fixture(scope="session")
def room():
    """The checked options, with no fit."""
    return lambda ratings, **options: Classroom(read_ratings(ratings), **options)


@pytest.fixture(scope="session")
def frame():
    """A table from its header and rows, each written with commas."""

    def frame(*lines):
        return pl.read_csv("\n".join(lines).encode(), infer_schema=False)

    return frame
