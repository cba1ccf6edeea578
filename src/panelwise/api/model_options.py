"""What a user can say about the rater model. Imports nothing heavy: `--help` needs it."""

from typing import TypedDict


class ModelOptions(TypedDict, total=False):
    """Options for the rater model.

    Parameters
    ----------
    model
        auto (the default), uto-ueno, usami, ueno, patz-junker, many-facet, partial-credit or
        generalized-many-facet.
    estimator
        mcmc (the default), or jmle to fit many-facet or partial-credit as FACETS does.
    priors
        learned (the default), fixed, or a TOML file with a prior for some effects.
    pool_tasks
        Let auto's grade for a work draw on its author's other work.
    compare
        Also fit every model, and rank them in models.csv and the report.
    fit
        An earlier run's results folder or fit.json. New work is scored with its raters and tasks.
    anchor
        With --fit, hold only these, and estimate the rest: raters, tasks, persons, a further facet, or one
        element such as rater=Hale. May be repeated.
    anchor_file
        A table of facet, element and measure in logits, to hold in many-facet or partial-credit.
    """

    model: str
    estimator: str
    priors: str
    pool_tasks: bool
    compare: bool
    fit: str
    anchor: list[str]
    anchor_file: str
