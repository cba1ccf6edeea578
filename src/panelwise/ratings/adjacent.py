"""The adjacent-category link for 16 chains, in three stages that each rewrite a row for every category."""

from panelwise.sampling.kernels import inline
from panelwise.sampling.lanes import LN2, Lanes, Rows, exp2_bounded, load, maximum, splat, store

Span = tuple[int, int, int]
"""The first step's row in the state, the number of steps, and the first category's row in the scratch."""


@inline
def write_logits(
    state: Rows, span: Span, centred: bool, location: Lanes, slope: Lanes, step_scale: Lanes, scratch: Rows
) -> tuple[Lanes, Lanes]:
    """Write each category's logit in base 2. Return the highest, and what centring took off the steps."""
    first, count, row = span
    middle = splat(0.0)
    if centred:
        for step in range(count):
            middle += load(state, first + step)
        middle *= 1 / count
    rise, fall = slope * (1 / LN2) * (location + step_scale * middle), slope * (1 / LN2) * step_scale
    running, highest = splat(0.0), splat(0.0)
    store(scratch, row, 0.0)
    for step in range(count):
        running += rise - fall * load(state, first + step)
        store(scratch, row + step + 1, running)
        highest = maximum(running, highest)
    return highest, middle


@inline
def write_odds(span: Span, highest: Lanes, scratch: Rows) -> Lanes:
    """Turn the logits into relative chances, and return one over their sum."""
    _, count, first_row = span
    whole = splat(0.0)
    for row in range(first_row, first_row + count + 1):
        chance = exp2_bounded(maximum(load(scratch, row) - highest, -90.0))
        store(scratch, row, chance)
        whole += chance
    return 1.0 / whole


@inline
def write_shares(
    state: Rows, span: Span, category: int, middle: Lanes, inverse: Lanes, slope: Lanes, scratch: Rows
) -> tuple[Lanes, Lanes, Lanes]:
    """Turn the chances into each step's share of the derivative by the location.

    Return the probability, and its log's derivatives by the location and the step scale.
    """
    first, count, row = span
    probability = load(scratch, row + category) * inverse
    beyond, by_location, by_scale = splat(1.0), splat(0.0), splat(0.0)
    for step in range(count):
        beyond -= load(scratch, row + step) * inverse
        share = slope * ((1.0 if category > step else 0.0) - beyond)
        store(scratch, row + step, share)
        by_location += share
        by_scale -= share * load(state, first + step)
    return probability, by_location, by_scale + by_location * middle
