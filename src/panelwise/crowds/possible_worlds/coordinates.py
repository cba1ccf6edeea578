"""From a point's unbounded coordinates to its parameters and their prior density."""

from panelwise.crowds.possible_worlds.layout import (
    DISTORTION,
    LOG_PRIOR,
    NOISY,
    PREDICTION_NOISE,
    SHARPNESS,
    UNIQUENESS,
    Form,
)
from panelwise.crowds.possible_worlds.maths import IMPOSSIBLE, softmax
from panelwise.crowds.possible_worlds.scratch import GAIN, PASSING
from panelwise.crowds.possible_worlds.variant import (
    LEAST_NOISE,
    MOST_DISTORTION,
    MOST_NOISE,
    SHARPNESS_SCALE,
    SHARPNESS_SHAPE,
)
from panelwise.sampling.kernels import inline
from panelwise.sampling.lanes import Rows, absolute, exp, load, log, maximum, minimum, splat, store, where

# The prior has a few parts in ten million beyond this, and inside it nothing overflows.
_REACH = 16.0


@inline
def unpack(form: Form, concentration: Rows, point: Rows, work: Rows) -> None:
    """Fill in the parameters and the log prior from the coordinates."""
    worlds, signals = form.worlds, form.signals
    density = splat(0.0)
    for row in range(form.coordinates, form.size):
        density = where(absolute(load(point, row)) < _REACH, density, IMPOSSIBLE)
        store(point, row, minimum(maximum(load(point, row), -_REACH), _REACH))
    row = form.coordinates
    for column in range(-1, worlds):
        count = worlds if column < 0 else signals
        store(work, PASSING, 0.0)
        for place in range(1, count):
            store(work, PASSING + place, load(point, row + place - 1))
        log_mass = softmax(work, PASSING, count)
        for place in range(count):
            log_share = load(point, row + place - 1) - log_mass if place else -log_mass
            density += log_share * concentration[place] if column < 0 else log_share
            home = form.world_prior + place if column < 0 else form.signal_matrix + place * worlds + column
            store(point, home, load(work, PASSING + place))
        row += count - 1
    store(point, SHARPNESS, exp(load(point, row)))
    density += SHARPNESS_SHAPE * load(point, row) - load(point, SHARPNESS) * (1 / SHARPNESS_SCALE)
    row += 1
    for home in range(PREDICTION_NOISE, DISTORTION + 1):
        used = (True, form.confidence, form.false_uniqueness, form.knowledge == NOISY)[
            home - PREDICTION_NOISE
        ]
        if used:
            share = 1.0 / (1.0 + exp(-load(point, row)))
            density += 2.0 * log(share) - load(point, row)
            low = LEAST_NOISE if home < UNIQUENESS else 0.0
            high = (MOST_NOISE, MOST_NOISE, 1.0, MOST_DISTORTION)[home - PREDICTION_NOISE]
            store(point, home, low + (high - low) * share)
            row += 1
    for outlook in range(row, form.size):
        density -= 0.5 * load(point, outlook) * load(point, outlook)
    store(point, LOG_PRIOR, density)


@inline
def match_signals(form: Form, point: Rows, work: Rows) -> None:
    """Rule out signal matrices that are out of order, and work out what full expertise adds to one."""
    worlds, signals, matrix = form.worlds, form.signals, form.signal_matrix
    density, last_world, last_rank = load(point, LOG_PRIOR), splat(-1.0), splat(-1.0)
    for signal in range(signals):
        first = signal * worlds
        top, mass, likeliest = splat(0.0), splat(0.0), splat(0.0)
        for world in range(worlds):
            chance = load(point, matrix + first + world)
            likeliest = where(chance > top, world, likeliest)
            top, mass = maximum(chance, top), mass + chance
        rank = likeliest + top / mass
        density = where((rank > last_rank) & (likeliest < last_world + 1.5), density, IMPOSSIBLE)
        last_world, last_rank = likeliest, rank
        for world in range(worlds):
            store(work, GAIN + first + world, where(absolute(likeliest - world) < 0.5, top, 0.0))
    store(point, LOG_PRIOR, where(last_world > worlds - 1.5, density, IMPOSSIBLE))
    for world in range(worlds):
        mass = splat(1e-30)
        for signal in range(signals):
            mass += load(work, GAIN + signal * worlds + world)
        for signal in range(signals):
            cell = signal * worlds + world
            store(work, GAIN + cell, load(work, GAIN + cell) / mass - load(point, matrix + cell))
