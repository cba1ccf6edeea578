"""How many parameters a design leaves free, once what the likelihood cannot tell apart is taken off."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from panelwise.ratings.declaration import Effect
from panelwise.ratings.design import Design
from panelwise.sampling.hierarchy import Indices


def free_parameters(design: Design) -> int:
    """Abilities, and every other effect, count as one parameter for each level. Hyperparameters do not."""
    model = design.model
    placing = [effect for effect in model.of_kind("location", "steps") if not effect.centred]
    gaps = sum(part.term.levels * (part.term.width - 1) for part in design.parts[model.steps.name])
    slopes = _rank(design, model.of_kind("slope"))
    step_scales = _rank(design, model.of_kind("step_scale")) if gaps else 0
    # The slopes share a unit with the locations, and the step scales share one with the steps.
    return _rank(design, placing) + gaps + max(slopes - 1, 0) + max(step_scales - 1, 0)


def _rank(design: Design, effects: list[Effect]) -> int:
    """The dimensions of a sum of effects: each adds its levels, less what it shares with an earlier one."""
    informative = design.widths > 0
    indices = [
        np.unique(design.levels(effect.facet).index[informative], return_inverse=True)[1]
        for effect in effects
    ]
    indices.sort(key=lambda index: -index.max())
    return sum(
        int(index.max()) + 1 - max((_subsets(index, earlier) for earlier in indices[:place]), default=0)
        for place, index in enumerate(indices)
    )


def _subsets(one: Indices, other: Indices) -> int:
    size = one.max() + other.max() + 2
    links = sparse.coo_array((np.ones(len(one)), (one, other + one.max() + 1)), (size, size))
    return int(connected_components(links, directed=False, return_labels=False))
