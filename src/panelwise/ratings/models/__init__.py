"""The rater models. Each module has a function that declares its model for the ratings at hand."""

from importlib import import_module
from typing import TYPE_CHECKING

from panelwise.errors import InputError

if TYPE_CHECKING:
    from panelwise.ratings.declaration import Model
    from panelwise.tables.ratings import Ratings

MODELS = (
    "auto",
    "uto-ueno",
    "usami",
    "ueno",
    "patz-junker",
    "many-facet",
    "partial-credit",
    "generalized-many-facet",
)
RASCH_MODELS = ("many-facet", "partial-credit")


def declare(name: str, ratings: "Ratings", *, pool_tasks: bool = False) -> "Model":
    """The model of this name. `pool_tasks` matters only to auto: the others always pool."""
    if name not in MODELS:
        raise InputError(f"There is no model called {name!r}. Choose one of {', '.join(MODELS)}.")
    module = import_module(f"{__name__}.{name.replace('-', '_')}")
    model: Model = module.declare(ratings, pool_tasks) if name == "auto" else module.declare(ratings)
    return model
