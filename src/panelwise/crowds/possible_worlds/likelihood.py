"""The one likelihood that every variant shares, at 16 points at once.

Each response is a mixture over minds, and a question is a mixture over worlds.
"""

from panelwise.crowds.possible_worlds.coordinates import match_signals, unpack
from panelwise.crowds.possible_worlds.layout import (
    BY_SIGNAL,
    CALIBRATION,
    CHANCES,
    CONFIDENCE_NOISE,
    EXPERTISE,
    LOG_LIKELIHOOD,
    NOISY,
    PREDICTION_NOISE,
    Form,
    Questions,
)
from panelwise.crowds.possible_worlds.maths import IMPOSSIBLE, fade, softmax
from panelwise.crowds.possible_worlds.minds import reason, take_view
from panelwise.crowds.possible_worlds.scratch import (
    BELIEF,
    CHOSEN,
    CONFIDENCE_OFFSET,
    DENSITY,
    GAIN,
    PASSING,
    SHARES,
    SHARES_OFFSET,
    TOTAL,
    VOTE,
)
from panelwise.crowds.possible_worlds.variant import MEAN_EXPERTISE
from panelwise.sampling.kernels import inline
from panelwise.sampling.lanes import Lanes, Rows, add_to, load, log, maximum, splat, store

LEAST_CHANCE = 1e-6


@inline
def _weigh_signals(
    worlds: int,
    signals: int,
    minds: int,
    vote: int,
    report: Rows,
    precisions: tuple[Lanes, Lanes],
    work: Rows,
) -> Lanes:
    """Store each signal's density for one response, over a common factor whose log is returned."""
    top = splat(IMPOSSIBLE)
    for mind in range(minds):
        density = splat(0.0)
        if vote >= 0:
            cell = mind * worlds + vote
            density = load(work, VOTE + cell)
            if report[0] == report[0]:
                gap = load(work, BELIEF + cell) - report[0]
                density += load(work, CONFIDENCE_OFFSET + cell) - gap * gap * precisions[0]
        if report[1] == report[1]:
            density += load(work, SHARES_OFFSET + mind)
            if worlds == 2:
                gap = load(work, SHARES + 2 * mind) - report[1]
                density -= gap * gap * precisions[1]
            else:
                for world in range(worlds):
                    density += load(work, SHARES + mind * worlds + world) * report[1 + world]
        store(work, DENSITY + mind, density)
        top = maximum(density, top)
    for signal in range(signals):
        mass, mind = splat(0.0), signal
        while mind < minds:
            mass += fade(load(work, DENSITY + mind) - top)
            mind += signals
        store(work, PASSING + signal, mass)
    return top


@inline
def _add_response(
    worlds: int,
    signals: int,
    minds: int,
    mark: Rows,
    report: Rows,
    point: Rows,
    expertise: Lanes,
    precisions: tuple[Lanes, Lanes],
    work: Rows,
) -> Lanes:
    """Add a response to each world's log likelihood, and return what it adds in the chosen world."""
    top = _weigh_signals(worlds, signals, minds, mark[0], report, precisions, work)
    chosen = splat(0.0)
    for world in range(worlds):
        mixture = splat(0.0)
        for signal in range(signals):
            cell = signal * worlds + world
            chance = load(point, CHANCES + 2 * worlds + cell) + expertise * load(work, GAIN + cell)
            mixture += chance * load(work, PASSING + signal)
        term = top + log(mixture)
        add_to(work, TOTAL + world, term * mark[2])
        chosen += term * load(work, CHOSEN + world)
    return chosen


@inline
def evaluate(
    form: Form, data: Questions, question: int, traits: Rows, point: Rows, work: Rows, scores: Rows
) -> None:
    """Complete a point from its coordinates, with the world and the signals summed out.

    Each respondent's log likelihood in the `CHOSEN` world is added to their row of `scores`.
    """
    worlds, signals = form.worlds, form.signals
    unpack(form, data.concentration[question], point, work)
    match_signals(form, point, work)
    leans = 2 * worlds if form.knowledge == NOISY else 1
    for view in range(signals if form.knowledge == BY_SIGNAL else leans):
        take_view(form, point, view, work)
    for world in range(worlds):
        store(work, TOTAL + world, log(load(point, form.world_prior + world)))
    confidence_sd, prediction_sd = load(point, CONFIDENCE_NOISE), load(point, PREDICTION_NOISE)
    precisions = (0.5 / (confidence_sd * confidence_sd), 0.5 / (prediction_sd * prediction_sd))
    first = data.starts[question]
    for response in range(first, data.starts[question + 1]):
        mark, report = data.marks[response], data.reports[response]
        expertise = load(traits, 2 * mark[1] + EXPERTISE)
        if response == first or form.self_knowledge or form.calibration:
            supposed = expertise if form.self_knowledge else splat(0.0)
            if form.graded:
                supposed = expertise * expertise + (1.0 - expertise) * MEAN_EXPERTISE
            power = load(traits, 2 * mark[1] + CALIBRATION) if form.calibration else splat(1.0)
            for lean in range(leans):
                for signal in range(signals):
                    view = signal if form.knowledge == BY_SIGNAL else lean
                    reason(form, point, view, signal, lean * signals + signal, supposed, power, work)
        term = _add_response(
            worlds, signals, signals * leans, mark, report, point, expertise, precisions, work
        )
        add_to(scores, mark[1], term)
    store(point, LOG_LIKELIHOOD, softmax(work, TOTAL, worlds))
    for world in range(worlds):
        store(point, CHANCES + world, maximum(load(work, TOTAL + world), LEAST_CHANCE))
