"""The adjacent-category link for 16 chains: a whole distribution, or the chance of the given score."""

from panelwise.arrays import Integers
from panelwise.sampling.kernels import inline
from panelwise.sampling.lanes import (
    LN2,
    Lanes,
    Rows,
    add_to,
    exp2_bounded,
    load,
    maximum,
    minimum,
    splat,
    store,
)
from panelwise.sampling.matrices import column_mean

Span = tuple[int, int, int]
"""The first step's row in the state, the number of steps, and the first category's row in the scratch."""
# A score that is 2^100 times less likely than another is as good as impossible.
_FAR = 100.0


@inline
def write_logits(
    state: Rows, span: Span, centred: bool, location: Lanes, slope: Lanes, step_scale: Lanes, scratch: Rows
) -> Lanes:
    """Write each category's logit in base 2, and return the highest."""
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
    return highest


@inline
def write_odds(span: Span, highest: Lanes, scratch: Rows) -> None:
    """Turn the logits into relative chances."""
    _, count, first_row = span
    for row in range(first_row, first_row + count + 1):
        store(scratch, row, exp2_bounded(maximum(load(scratch, row) - highest, -90.0)))


@inline
def sum_steps(state: Rows, vectors: Integers, centred: bool, totals: Rows) -> None:
    """Write the total of the steps up to each category, from twice the vector's first row on.

    Each row of `vectors` is a term's first row, the row after its last, and its width.
    """
    for term in range(len(vectors)):
        count = vectors[term, 2]
        for first in range(vectors[term, 0], vectors[term, 1], count):
            running, middle = splat(0.0), column_mean(state, first, 1, count) if centred else splat(0.0)
            for step in range(count):
                running += load(state, first + step) - middle
                store(totals, 2 * first + step + 1, running)


@inline
def write_logits_against(
    totals: Rows, span: Span, given: int, rise: Lanes, fall: Lanes, scratch: Rows
) -> None:
    """Write log₂ of the other categories' odds against the given one. A step adds rise − fall × step."""
    first, count, row = span
    start = fall * load(totals, 2 * first + given) - rise * given
    for other in range(count):
        category = other + (other >= given)
        logit = start + rise * category - fall * load(totals, 2 * first + category)
        store(scratch, row + other, minimum(maximum(logit, -_FAR), _FAR))


@inline
def sum_odds(span: Span, given: int, logits: Rows, odds: Rows) -> tuple[Lanes, Lanes, Lanes]:
    """The sum of all the odds, and their sums weighted by distance from the given score and by logit."""
    _, count, row = span
    whole, distances, weighted = splat(1.0), splat(0.0), splat(0.0)
    for other in range(count):
        own = load(odds, row + other)
        whole, weighted = whole + own, weighted + own * load(logits, row + other)
        distances += own * (other + (other >= given))
    return whole, distances - (whole - 1.0) * given, weighted


@inline
def add_step_gradients(
    gradient: Rows, span: Span, given: int, whole: Lanes, shared: Lanes, factor: Lanes, scratch: Rows
) -> None:
    """A step's gradient is `factor` times the odds of the categories on its far side, plus `shared`."""
    first, count, row = span
    below = splat(0.0)
    for step in range(count):
        # The odds of the categories beyond the step from the given one, with the sign of their side.
        beyond = whole - 1.0 - below
        below += load(scratch, row + step)
        add_to(gradient, first + step, shared + factor * (-below if step < given else beyond))
