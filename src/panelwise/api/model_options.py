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
    """

    model: str
    estimator: str
    priors: str
    pool_tasks: bool
