"""The teacher's side of `grade`: from the model's grades to the ones that are handed back."""

from pathlib import Path

import polars as pl

from panelwise.ratings.estimates import Estimates
from panelwise.tables.ratings import Ratings


class Classroom:
    """The class options, read and checked before anything is fitted. See `ClassOptions`."""

    def __init__(self, ratings: Ratings) -> None:
        self.ratings = ratings
        """The ratings to fit."""
        self.inputs: list[Path] = []
        """The files that were read, which no result may replace."""

    def grades(self, estimates: Estimates) -> pl.DataFrame:
        return estimates.grades()
