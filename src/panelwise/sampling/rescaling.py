"""The change of unit that leaves the likelihood unchanged: stretch some terms, and shift a log slope."""

from typing import Any

from panelwise.sampling.hierarchy import Records
from panelwise.sampling.kernels import inline, kernel
from panelwise.sampling.lanes import Lanes, Rows, add_to, exp, expm1, load, log, splat, sqrt, store, where
from panelwise.sampling.matrices import column_mean, cross_product
from panelwise.sampling.random import Stream, normal, uniform

_STEPS = 5


@kernel
def rescale(
    state: Rows, pinning: bool, terms: Records, unit: int, pivoted: bool, stream: Stream, powers: Rows
) -> None:
    """Draw a new unit from the prior or, when `pinning` a reported draw, set the standard one.

    `terms` are the slope and then what is stretched. The standard unit gives term number `unit` an SD of 1,
    outliers aside, or, if that is the slope, a mean of 0.
    """
    slope, variance = terms[0], terms[unit].covariance
    within = splat(1.0)
    if terms[unit].has_sections:
        within = 1.0 / (1.0 + exp(2.0 * load(state, terms[unit].mixture + 1)))
    if not pinning:
        change = _draw_change(state, terms, pivoted, stream, powers)
    elif unit:
        change = -0.5 * log(load(state, variance) / within)
    else:
        change = column_mean(state, slope.first, 1, slope.levels)
    factor = exp(change)
    for index in range(len(terms)):
        term = terms[index]
        # The mean lies straight after the parameters.
        end = term.covariance if pinning or term.learns_mean else term.mean
        if index == 0:
            for row in range(term.first, end):
                add_to(state, row, -change)
            continue
        if pivoted:
            for first in range(term.first, term.covariance if pinning else term.mean, term.width):
                pivot = load(state, first + term.width // 2)
                for row in range(first, first + term.width):
                    store(state, row, pivot + (load(state, row) - pivot) * factor)
            continue
        _multiply(state, term.first, end - term.first, factor)
        if (pinning and not term.patterned) or term.learns_variance:
            _multiply(state, term.covariance, term.width * (term.width + 1) // 2, factor * factor)
        if term.learns_variance and not pinning:
            _multiply(state, term.precision, term.width * term.width, 1.0 / (factor * factor))
            _multiply(state, term.offsets, term.levels * term.stride, factor)
    if pinning and unit:
        store(state, variance, within)


@inline
def _multiply(state: Rows, first: int, count: int, factor: Lanes) -> None:
    for row in range(first, first + count):
        store(state, row, load(state, row) * factor)


@inline
def _draw_change(state: Rows, terms: Records, pivoted: bool, stream: Stream, powers: Rows) -> Lanes:
    """Metropolis steps on t, the log of the stretch.

    With its Jacobian, the log prior is linear·t − curvature·t²/2 + Σ powers[p + 2]·e^(pt) for p from −2 to 2.
    """
    for power in range(5):
        store(powers, power, 0.0)
    term = terms[0]
    if term.learns_mean:
        curvature, gap = splat(term.mean_precision), load(state, term.mean) - load(state, term.centre)
    else:
        curvature = load(state, term.precision) * term.levels
        gap = column_mean(state, term.first, 1, term.levels) - load(state, term.mean)
    linear, stiffness = curvature * gap, curvature
    for index in range(1, len(terms)):
        term = terms[index]
        if pivoted:
            _add_pivoted_powers(state, term, powers)
            linear += term.levels * (term.width - 1)
            stiffness += 2 * term.levels * (term.width - 1)
            continue
        _add_powers(state, term, powers)
        count = -term.degrees if term.learns_variance else float(term.levels)
        linear += term.width * (count + term.learns_mean)
        stiffness += 2 * term.width * (abs(count) + term.learns_mean)
    step = 2.4 / sqrt(stiffness)
    change, height = splat(0.0), splat(0.0)
    for _ in range(_STEPS):
        trial = change + step * normal(stream)
        trial_height = trial * (linear - 0.5 * curvature * trial)
        for power in range(5):
            trial_height += load(powers, power) * expm1(trial * (power - 2))
        accepted = log(uniform(stream)) < trial_height - height
        change, height = where(accepted, trial, change), where(accepted, trial_height, height)
    return change


@inline
def _add_pivoted_powers(state: Rows, term: Any, powers: Rows) -> None:
    for first in range(term.first, term.mean, term.width):
        pivot = load(state, first + term.width // 2)
        for cell in range(term.width * term.width):
            row, column = cell // term.width, cell % term.width
            pull = load(state, term.precision + cell) * (load(state, first + row) - pivot)
            add_to(powers, 4, -0.5 * pull * (load(state, first + column) - pivot))
            add_to(powers, 3, pull * (load(state, term.mean + column) - pivot))


@inline
def _add_powers(state: Rows, term: Any, powers: Rows) -> None:
    size, zero = term.width, splat(0.0)
    mean_power, level = int(term.learns_mean), 0 if term.learns_variance else 2
    for row in range(size):
        mean = load(state, term.mean + row)
        if term.learns_mean:
            add_to(powers, 4, mean * mean * (-0.5 * term.mean_precision))
            add_to(powers, 3, mean * load(state, term.centre + row) * term.mean_precision)
        if term.learns_variance:
            add_to(powers, 0, load(state, term.precision + row * size + row) * (-0.5 * term.scatter))
        if term.learns_mean and term.learns_variance:
            continue
        if term.stride:
            for own in range(term.levels):
                weight = load(state, term.precision) * load(state, term.weights + own)
                value, offset = load(state, term.first + own), load(state, term.offsets + own)
                # The gap from the prior mean has a part that stretches, and a part that stays.
                moving = value - mean * mean_power - offset * (1 - level // 2)
                staying = mean * (1 - mean_power) + offset * (level // 2)
                add_to(powers, level + 2, -0.5 * weight * moving * moving)
                add_to(powers, level + 1, weight * moving * staying)
                add_to(powers, level, -0.5 * weight * staying * staying)
            continue
        average = column_mean(state, term.first + row, size, term.levels)
        for column in range(size):
            precision = load(state, term.precision + row * size + column)
            squares = cross_product(
                state, term.first + row, zero, state, term.first + column, zero, size, term.levels
            )
            pull = precision * load(state, term.mean + column) * term.levels
            add_to(powers, level + 2, -0.5 * precision * squares)
            add_to(powers, level + 1 + mean_power, pull * average)
            add_to(powers, level + 2 * mean_power, -0.5 * pull * mean)
