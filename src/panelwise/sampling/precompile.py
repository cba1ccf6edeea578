"""Compile the kernels that every rater model shares, by sampling a small prior with no observations.

On a first run the command starts this in a second process, while it compiles the model's own kernels.
"""

from functools import partial

import numpy as np

from panelwise.sampling.gibbs import NEST, Gibbs
from panelwise.sampling.hierarchy import Hierarchy, Layout, Rescaling, Term
from panelwise.sampling.priors import Prior
from panelwise.sampling.run import sample


def precompile() -> None:
    location = Term("location", Prior(), np.zeros((2, 1)), mixture="learned")
    slope = Term("slope", Prior(), np.zeros((2, 1)), logarithmic=True)
    hierarchy = Hierarchy(Layout([location, slope]), [], rescalings=[Rescaling([location], slope, location)])
    strict = np.ones(hierarchy.layout.reported, bool)
    sample(partial(Gibbs, hierarchy), strict, seed=0, nest=NEST, warm_up=10, min_sweeps=10, max_sweeps=20)


if __name__ == "__main__":
    precompile()
