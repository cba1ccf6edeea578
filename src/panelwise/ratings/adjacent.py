"""The adjacent-category link for 16 chains, in stages that each rewrite a row for every category."""

import numpy as np

from panelwise.arrays import Integers
from panelwise.sampling.kernels import inline
from panelwise.sampling.lanes import Lanes, Rows, add_to, exp2_bounded, load, maximum, splat, store

Span = tuple[int, int, int]
"""The first step's row in the state, the number of steps, and the first category's row in the scratch."""


@inline
def sum_steps(state: Rows, vectors: Integers, centred: bool, totals: Rows) -> None:
    """Each row of `vectors` is a term's first row, the row after its last, and its width."""
    for term in range(len(vectors)):
        count = vectors[term, 2]
        for first in range(vectors[term, 0], vectors[term, 1], count):
            running, middle = splat(0.0), splat(0.0)
            for row in range(first, first + count * centred):
                middle += load(state, row) * (1 / count)
            for row in range(first, first + count):
                running += load(state, row) - middle
                store(totals, row, running)


@inline
def write_logits(totals: Rows, span: Span, rise: Lanes, fall: Lanes, scratch: Rows) -> Lanes:
    """Write each category's logit in base 2, and return the highest."""
    first, count, row = span
    running, highest = splat(0.0), splat(0.0)
    store(scratch, row, 0.0)
    for step in range(count):
        running += rise
        logit = running - fall * load(totals, first + step)
        store(scratch, row + step + 1, logit)
        highest = maximum(logit, highest)
    return highest


@inline
def write_odds(span: Span, category: int, highest: Lanes, scratch: Rows) -> tuple[Lanes, Lanes, Lanes]:
    """Turn the logits into the relative chances of each category or a lower one.

    Return the given category's probability, and how far it and its logit lie above their expected values.
    """
    _, count, first = span
    given = load(scratch, first + category) - highest
    whole, shortfalls, logits = splat(0.0), splat(0.0), splat(0.0)
    for row in range(first, first + count + 1):
        logit = maximum(load(scratch, row) - highest, -90.0)
        chance = exp2_bounded(logit)
        shortfalls += whole
        whole += chance
        logits += chance * logit
        store(scratch, row, whole)
    inverse = 1.0 / whole
    surplus = shortfalls * inverse - (count - np.int64(category))
    return exp2_bounded(maximum(given, -90.0)) * inverse, surplus, given - logits * inverse


@inline
def add_step_gradients(
    gradient: Rows, span: Span, category: int, shared: Lanes, factor: Lanes, scratch: Rows
) -> None:
    """`shared` is what centring gives to every step."""
    first, count, row = span
    each = 1.0 / load(scratch, row + count)
    for step in range(count):
        change = shared + (1.0 if step >= category else 0.0) - each * load(scratch, row + step)
        add_to(gradient, first + step, change * factor)
