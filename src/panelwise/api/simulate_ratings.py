"""`simulate ratings`: a simulated class and its true parameters."""

from typing import Any

import numpy as np
import polars as pl

from panelwise.api.keywords import check_seed
from panelwise.api.result import Result
from panelwise.ratings.declaration import Columns
from panelwise.ratings.models import declare
from panelwise.ratings.simulation import SimulatedClass, blank_ratings, simulate
from panelwise.tables.reading import Reading


class SimulatedRatings(Result):
    """A simulated class.

    Attributes
    ----------
    ratings
        The table to grade.
    grades
        Each work's true grade: the score that it can expect from the raters as a whole.
    persons, raters, tasks
        The true parameters of each.
    """

    def __init__(self, simulated: SimulatedClass, summary: dict[str, Any]) -> None:
        super().__init__(Reading("the simulation"))
        self._summary, table = summary, simulated.design.ratings.table
        self.ratings = table.drop("criterion" if summary["criteria"] == 1 else []).cast({"score": pl.Int64})
        self.grades = simulated.true_grades()
        self._truths = {
            "persons": _truth(simulated, ("person",)),
            "raters": _truth(simulated, ("rater",)),
            "tasks": _truth(simulated, ("task", "criterion")),
        }
        self.persons, self.raters, self.tasks = self._truths.values()

    @property
    def summary(self) -> dict[str, Any]:
        return self._summary

    def tables(self) -> dict[str, pl.DataFrame]:
        truths = {"grades": self.grades, **self._truths}
        return {"ratings": self.ratings} | {f"true_{name}": table for name, table in truths.items()}

    def __str__(self) -> str:
        return (
            f"Simulated {self.ratings.height:,} ratings of {self.persons.height:,} persons by "
            f"{self.raters.height:,} raters from the model {self.summary['model']}."
        )


def simulate_ratings(
    *,
    persons: int = 30,
    tasks: int = 3,
    reviews: int | None = 4,
    raters: int | None = None,
    criteria: int = 1,
    categories: int = 5,
    model: str = "uto-ueno",
    seed: int = 1,
) -> SimulatedRatings:
    """Simulate a class from a rater model.

    Parameters
    ----------
    persons, tasks, criteria
        How many of each.
    reviews
        How many raters each work gets. None gives the complete design, in which every rater rates every work.
    raters
        The size of a separate panel. Without it, the persons review each other.
    categories
        Scores run from 1 to this.
    model
        The model to draw from.
    seed
        The seed for random numbers.
    """
    check_seed(seed)
    generator = np.random.default_rng(seed)
    blank = blank_ratings(persons, tasks, criteria, raters, reviews, generator)
    simulated = simulate(declare(model, blank), blank, categories, generator)
    sizes = {
        "persons": persons,
        "tasks": tasks,
        "criteria": criteria,
        "reviews": reviews,
        "categories": categories,
    }
    return SimulatedRatings(simulated, {"simulated": True, "model": model, **sizes, "seed": seed})


def _truth(simulated: SimulatedClass, facet: Columns) -> pl.DataFrame:
    columns = {}
    for effect in simulated.design.model.effects:
        if effect.facet == facet:
            for step, values in enumerate(simulated.true_values(effect).T, 1):
                columns[f"{effect.name}_{step}" if effect.kind == "steps" else effect.name] = values
    return simulated.design.levels(facet).table().with_columns(**columns)
