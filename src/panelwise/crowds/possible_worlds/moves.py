"""The kernels that move a question's points.

The posterior has cliffs and separate modes. Annealing a population from the prior finds the modes and a
ladder of powers of the likelihood. Chains then climb that ladder (parallel tempering), and jump
by the fitted mixture.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from panelwise.crowds.possible_worlds.layout import (
    CHANCES,
    CHOSEN,
    EXACT,
    LOG_LIKELIHOOD,
    LOG_PRIOR,
    Form,
    Questions,
    as_two_way,
)
from panelwise.crowds.possible_worlds.likelihood import evaluate
from panelwise.crowds.possible_worlds.mixture import log_density, propose
from panelwise.sampling.kernels import inline, kernel
from panelwise.sampling.lanes import Lanes, Rows, add_to, load, log, maximum, splat, store, where
from panelwise.sampling.random import Stream, uniform
from panelwise.sampling.tempering import (
    IMPOSSIBLE,
    adopt,
    copy_rows,
    next_power,
    offer_swap,
    resample,
    safe_exp,
)

ARCHIVE = 16


class Ladders(NamedTuple):
    """Sixteen chains for each question, and what they have been tuned with."""

    rungs: NDArray[np.int64]
    """By question: how many rungs are used. The last one is the posterior."""
    efforts: NDArray[np.int64]
    """By question: how many rounds of moves make a sweep."""
    powers: NDArray[np.float64]
    """By question and rung: the power of the likelihood."""
    points: Rows
    """By question and rung: the chains' points."""
    archives: Rows
    """By question and rung: past coordinates, whose differences make steps of the right size and slant."""
    mixtures: Rows


class Scratch(NamedTuple):
    """Scratch space and random numbers, for one thread."""

    trial: Rows
    work: Rows
    spare: Rows
    scores: Rows
    stream: Stream


@kernel
def complete(
    form: Form, data: Questions, question: int, traits: Rows, point: Rows, work: Rows, scores: Rows
) -> None:
    """`evaluate`, compiled once for all its callers."""
    if form.signals == 2 and form.knowledge == EXACT:
        # With its sizes spelled out, the commonest case compiles to straight code.
        evaluate(as_two_way(form), data, question, traits, point, work, scores)
    else:
        evaluate(form, data, question, traits, point, work, scores)


@inline
def _log_target(point: Rows, power: float) -> Lanes:
    return load(point, LOG_PRIOR) + power * load(point, LOG_LIKELIHOOD)


@inline
def _propose_step(archive: Rows, point: Rows, trial: Rows, spare: Rows, stream: Stream) -> None:
    """Add a part of the difference of two past points, in some of the coordinates (ter Braak's move)."""
    size = archive.shape[1]
    first = len(point) - size
    store(spare, 0, uniform(stream))
    start = int(spare[0, 0] * ARCHIVE)
    end = (start + 1 + int(spare[0, 1] * (ARCHIVE - 1))) % ARCHIVE
    share = uniform(stream)
    share = 1 / size + 1.5 * share * share
    scale = safe_exp(-2.0 * uniform(stream)) * (2.4 / (1.0 + share * math.sqrt(size)))
    for row in range(size):
        step = scale * (load(archive[end], row) - load(archive[start], row))
        store(trial, first + row, load(point, first + row) + where(uniform(stream) < share, step, 0.0))


@kernel
def anneal(
    form: Form,
    data: Questions,
    question: int,
    traits: Rows,
    population: Rows,
    copy: Rows,
    ladders: Ladders,
    workspace: Scratch,
) -> None:
    """Carry a population from the prior to the posterior, and set up the question's ladder on the way."""
    trial, work, spare, scores, stream = workspace
    for vector in range(len(population)):
        complete(form, data, question, traits, population[vector], work, scores)
    rung, power = 0, 0.0
    while power < 1:
        power = next_power(population, power, spare)
        resample(population, spare, copy)
        archive = ladders.archives[question, rung]
        for _ in range(2 + form.size - form.coordinates):
            for vector in range(ARCHIVE):
                copy_rows(population[vector], form.coordinates, archive[vector])
            for vector in range(len(population)):
                point = population[vector]
                _propose_step(archive, point, trial, spare, stream)
                complete(form, data, question, traits, trial, work, scores)
                adopt(
                    point, trial, log(uniform(stream)) < _log_target(trial, power) - _log_target(point, power)
                )
        copy_rows(population[0], 0, ladders.points[question, rung])
        ladders.powers[question, rung], ladders.rungs[question] = power, rung + 1
        # The last rung is written over until it is the posterior.
        rung += rung < ladders.powers.shape[1] - 1


@inline
def _temper(
    form: Form,
    data: Questions,
    question: int,
    ladders: Ladders,
    traits: Rows,
    hot_traits: Rows,
    coupled: bool,
    workspace: Scratch,
) -> None:
    """Step on each rung, and offer to swap its points with those of the rung below."""
    trial, work, spare, scores, stream = workspace
    points, powers, last = ladders.points[question], ladders.powers[question], ladders.rungs[question] - 1
    for rung in range(last + 1):
        point, power = points[rung], powers[rung]
        _propose_step(ladders.archives[question, rung], point, trial, spare, stream)
        complete(form, data, question, traits if rung == last else hot_traits, trial, work, scores)
        adopt(point, trial, log(uniform(stream)) < _log_target(trial, power) - _log_target(point, power))
        if rung == 0:
            continue
        hot, sinking = points[rung - 1], spare[: form.size]
        copy_rows(hot, 0, trial)
        copy_rows(point, 0, sinking)
        if coupled and rung == last:
            complete(form, data, question, traits, trial, work, scores)
            complete(form, data, question, hot_traits, sinking, work, scores)
        offer_swap(point, hot, trial, sinking, (power, powers[rung - 1]), stream)


@kernel
def advance(
    form: Form,
    data: Questions,
    ladders: Ladders,
    traits: Rows,
    hot_traits: Rows,
    coupled: bool,
    jumps: int,
    draws: Rows,
    workspace: Scratch,
) -> None:
    """Make a sweep for each draw (draw × question × point), which gets the sweep's mean world chances.

    When `coupled`, the traits change between calls. The hot rungs then keep to the fixed `hot_traits`,
    since the traits' own update could not allow for their normalising constants.
    """
    trial, work, spare, scores, stream = workspace
    for draw in range(len(draws)):
        for question in range(len(ladders.rungs)):
            cold, effort = ladders.points[question, ladders.rungs[question] - 1], ladders.efforts[question]
            mixture, record = ladders.mixtures[question], draws[draw, question]
            if coupled:
                complete(form, data, question, traits, cold, work, scores)
            for world in range(form.worlds):
                store(record, CHANCES + world, 0.0)
            for _ in range(effort):
                _temper(form, data, question, ladders, traits, hot_traits, coupled, workspace)
                excess = _log_target(cold, 1.0) - log_density(mixture, cold, spare)
                for _ in range(jumps):
                    propose(mixture, trial, spare, stream)
                    offered = -log_density(mixture, trial, spare)
                    complete(form, data, question, traits, trial, work, scores)
                    offered += _log_target(trial, 1.0)
                    accepted = log(uniform(stream)) < offered - excess
                    adopt(cold, trial, accepted)
                    excess = where(accepted, offered, excess)
                    for world in range(form.worlds):
                        add_to(record, CHANCES + world, load(cold, CHANCES + world) * (1 / (effort * jumps)))
            for row in range(len(record)):
                if not CHANCES <= row < form.world_prior:
                    store(record, row, load(cold, row))


@kernel
def try_points(
    form: Form,
    data: Questions,
    traits: Rows,
    mixtures: Rows,
    tries: int,
    held: bool,
    points: Rows,
    evidence: Rows,
    workspace: Scratch,
) -> None:
    """Pick each question's point from importance samples, and add their log total weight to `evidence`.

    If the `points` are `held`, each counts as its question's first try.
    """
    trial, work, spare, scores, stream = workspace
    for question in range(len(points)):
        top, mass = splat(IMPOSSIBLE), splat(0.0)
        for attempt in range(tries):
            if held and attempt == 0:
                copy_rows(points[question], 0, trial)
            else:
                propose(mixtures[question], trial, spare, stream)
            weight = -log_density(mixtures[question], trial, spare)
            complete(form, data, question, traits, trial, work, scores)
            weight += _log_target(trial, 1.0)
            highest = maximum(top, weight)
            share = safe_exp(weight - highest)
            top, mass = highest, mass * safe_exp(top - highest) + share
            adopt(points[question], trial, uniform(stream) * mass < share)
        add_to(evidence, 0, top + log(mass))


@kernel
def score_traits(
    form: Form, data: Questions, ladders: Ladders, traits: Rows, scores: Rows, workspace: Scratch
) -> None:
    """Add every respondent's log likelihood under these traits, in a world drawn for each question.

    The drawn world is left as certain, so that all the calls between two sweeps score the same worlds.
    """
    for question in range(len(ladders.rungs)):
        cold = ladders.points[question, ladders.rungs[question] - 1]
        left = uniform(workspace.stream)
        for world in range(form.worlds):
            chance = load(cold, CHANCES + world) if world < form.worlds - 1 else splat(2.0)
            store(workspace.work, CHOSEN + world, where((left > 0.0) & (left <= chance), 1.0, 0.0))
            left -= chance
        complete(form, data, question, traits, cold, workspace.work, scores)
        for world in range(form.worlds):
            store(cold, CHANCES + world, load(workspace.work, CHOSEN + world))
