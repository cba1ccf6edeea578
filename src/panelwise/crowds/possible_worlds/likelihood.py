"""The prior and the one likelihood that every variant shares, at 16 points at once.

A *view* is one way of knowing the world prior and the signal matrix, and a *mind* is a view with a signal.
Each response is a mixture over minds, and a question is a mixture over worlds.
"""

import math

from panelwise.crowds.possible_worlds.layout import (
    BY_SIGNAL,
    CALIBRATION,
    CHANCES,
    CONFIDENCE_NOISE,
    DISTORTION,
    EXACT,
    EXPERTISE,
    LOG_LIKELIHOOD,
    LOG_PRIOR,
    NOISY,
    PREDICTION_NOISE,
    SHARPNESS,
    UNIQUENESS,
    Form,
    Questions,
)
from panelwise.crowds.possible_worlds.variant import (
    CONTRAST_SPREAD,
    LEAST_NOISE,
    MEAN_EXPERTISE,
    MOST_DISTORTION,
    MOST_EXTRA_SIGNALS,
    MOST_NOISE,
    MOST_OPTIONS,
    PRIOR_SPREAD,
    SHARPNESS_SCALE,
    SHARPNESS_SHAPE,
)
from panelwise.sampling.kernels import inline
from panelwise.sampling.lanes import (
    LN2,
    Lanes,
    Rows,
    absolute,
    add_to,
    exp,
    exp2_bounded,
    load,
    log,
    maximum,
    minimum,
    polynomial,
    splat,
    store,
    where,
)

IMPOSSIBLE = -1e30
LEAST_CHANCE = 1e-6
# The prior has a few parts in ten million beyond this, and inside it nothing overflows.
_REACH = 16.0
# Abramowitz and Stegun, 7.1.28.
_ERF = (0.0000430638, 0.0002765672, 0.0001520143, 0.0092705272, 0.0422820123, 0.0705230784, 1.0)

# Rows of the scratch array.
_SIGNALS = MOST_OPTIONS + MOST_EXTRA_SIGNALS
_MATRIX, _VIEWS = _SIGNALS * MOST_OPTIONS, 2 * MOST_OPTIONS
_MINDS = _VIEWS * _SIGNALS
CHOSEN = 0
"""Where `evaluate` finds a 1 for the world under which it scores respondents, and 0 for the others."""
_TOTAL = CHOSEN + MOST_OPTIONS
_BY_SIGNAL = _TOTAL + MOST_OPTIONS
_GAIN = _BY_SIGNAL + _SIGNALS
_DENSITY = _GAIN + _MATRIX
_SHARES_OFFSET = _DENSITY + _MINDS
_KNOWN_PRIOR = _SHARES_OFFSET + _MINDS
_KNOWN_MATRIX = _KNOWN_PRIOR + _VIEWS * MOST_OPTIONS
_FAVOURING = _KNOWN_MATRIX + _VIEWS * _MATRIX
_BELIEF = _FAVOURING + _VIEWS * MOST_OPTIONS**2
_VOTE = _BELIEF + _MINDS * MOST_OPTIONS + 5  # The gaps keep busy rows from sharing a cache set.
_SHARES = _VOTE + _MINDS * MOST_OPTIONS + 5
_CONFIDENCE_OFFSET = _SHARES + _MINDS * MOST_OPTIONS + 5
SCRATCH = _CONFIDENCE_OFFSET + _MINDS * MOST_OPTIONS


@inline
def fade(gap: Lanes) -> Lanes:
    """exp of a gap of 0 or less, held above the tiny numbers on which processors crawl."""
    return exp2_bounded(maximum(gap * (1 / LN2), -56.0))


@inline
def softmax(rows: Rows, first: int, count: int) -> Lanes:
    """Turn logs into shares in place, and return the log of their former sum."""
    top, mass = splat(IMPOSSIBLE), splat(0.0)
    for row in range(first, first + count):
        top = maximum(load(rows, row), top)
    for row in range(first, first + count):
        store(rows, row, fade(load(rows, row) - top))
        mass += load(rows, row)
    scale = 1.0 / mass
    for row in range(first, first + count):
        store(rows, row, load(rows, row) * scale)
    return top + log(mass)


@inline
def _truncation(mean: Lanes, sd: Lanes) -> Lanes:
    """The log of the constant of a normal density that is cut to [0, 1]."""
    scale = math.sqrt(0.5) / sd
    below, above = 1.0 / polynomial(mean * scale, _ERF), 1.0 / polynomial((1.0 - mean) * scale, _ERF)
    below, above = maximum(below, 0.1), maximum(above, 0.1)
    for _ in range(4):
        below, above = below * below, above * above
    return log(scale * (2 / math.sqrt(math.pi)) / (2.0 - below - above))


@inline
def _log_gamma_rest(x: Lanes) -> Lanes:
    """log Γ(x) − (x − 1) log x + x, for x of 1 or more, by Stieltjes's continued fraction."""
    return 0.5 * log(2 * math.pi * x) + (1 / 12) / (x + (1 / 30) / (x + (53 / 210) / (x + (195 / 371) / x)))


@inline
def _unpack(form: Form, concentration: Rows, point: Rows, work: Rows) -> None:
    """Fill in the parameters and the log prior from the coordinates."""
    worlds, signals = form.worlds, form.signals
    density = splat(0.0)
    for row in range(form.coordinates, form.size):
        density = where(absolute(load(point, row)) < _REACH, density, IMPOSSIBLE)
        store(point, row, minimum(maximum(load(point, row), -_REACH), _REACH))
    row = form.coordinates
    for column in range(-1, worlds):
        count = worlds if column < 0 else signals
        store(work, _BY_SIGNAL, 0.0)
        for place in range(1, count):
            store(work, _BY_SIGNAL + place, load(point, row + place - 1))
        log_mass = softmax(work, _BY_SIGNAL, count)
        for place in range(count):
            log_share = load(point, row + place - 1) - log_mass if place else -log_mass
            density += log_share * concentration[place] if column < 0 else log_share
            home = form.world_prior + place if column < 0 else form.signal_matrix + place * worlds + column
            store(point, home, load(work, _BY_SIGNAL + place))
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
def _match_signals(form: Form, point: Rows, work: Rows) -> None:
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
            store(work, _GAIN + first + world, where(absolute(likeliest - world) < 0.5, top, 0.0))
    store(point, LOG_PRIOR, where(last_world > worlds - 1.5, density, IMPOSSIBLE))
    for world in range(worlds):
        mass = splat(1e-30)
        for signal in range(signals):
            mass += load(work, _GAIN + signal * worlds + world)
        for signal in range(signals):
            cell = signal * worlds + world
            store(work, _GAIN + cell, load(work, _GAIN + cell) / mass - load(point, matrix + cell))


@inline
def _distort(form: Form, point: Rows, view: int, work: Rows) -> None:
    """Tilt a view's world prior, and sharpen or flatten its signal matrix."""
    worlds, signals = form.worlds, form.signals
    prior, matrix = _KNOWN_PRIOR + view * worlds, _KNOWN_MATRIX + view * signals * worlds
    outlook = form.size - (signals - view) * (worlds + 1)
    if form.knowledge == NOISY:
        contrast = exp(load(point, DISTORTION) * (CONTRAST_SPREAD if view & 1 else -CONTRAST_SPREAD))
    else:
        contrast = exp(CONTRAST_SPREAD * load(point, outlook + worlds))
    for world in range(worlds):
        if form.knowledge == NOISY:
            lean = load(point, DISTORTION) * (1.0 if world == view >> 1 else 0.0)
        else:
            lean = PRIOR_SPREAD * load(point, outlook + world)
        store(work, prior + world, log(load(work, prior + world)) + lean)
        for signal in range(signals):
            store(work, _BY_SIGNAL + signal, contrast * log(load(work, matrix + signal * worlds + world)))
        softmax(work, _BY_SIGNAL, signals)
        for signal in range(signals):
            store(work, matrix + signal * worlds + world, load(work, _BY_SIGNAL + signal))
    softmax(work, prior, worlds)


@inline
def _known_chance(form: Form, point: Rows, view: int, cell: int, expertise: Lanes, work: Rows) -> Lanes:
    """A cell of a view's signal matrix, for someone with this expertise."""
    known = load(work, _KNOWN_MATRIX + view * form.signals * form.worlds + cell)
    return known + expertise * (load(work, _GAIN + cell) + load(point, form.signal_matrix + cell) - known)


@inline
def _take_view(form: Form, point: Rows, view: int, work: Rows) -> None:
    """Work out what a view knows, and the share that it expects to favour each world in each world."""
    worlds, signals = form.worlds, form.signals
    prior, favouring = _KNOWN_PRIOR + view * worlds, _FAVOURING + view * worlds * worlds
    for world in range(worlds):
        store(work, prior + world, load(point, form.world_prior + world))
    for cell in range(signals * worlds):
        store(work, _KNOWN_MATRIX + view * signals * worlds + cell, load(point, form.signal_matrix + cell))
    if form.knowledge != EXACT:
        _distort(form, point, view, work)
    actual = splat(MEAN_EXPERTISE if form.others_expertise else 0.0)
    supposed = actual if form.self_knowledge else splat(0.0)
    for signal in range(signals):
        top, favourite = splat(-1.0), splat(0.0)
        for world in range(worlds):
            chance = _known_chance(form, point, view, signal * worlds + world, supposed, work)
            joint = load(work, prior + world) * chance
            top, favourite = maximum(joint, top), where(joint > top, world, favourite)
        for world in range(worlds):
            chance = _known_chance(form, point, view, signal * worlds + world, actual, work)
            for favoured in range(worlds):
                row = favouring + favoured * worlds + world
                so_far = load(work, row) if signal else splat(0.0)
                store(work, row, so_far + where(absolute(favourite - favoured) < 0.5, chance, 0.0))


@inline
def _reason(
    form: Form, point: Rows, view: int, signal: int, mind: int, expertise: Lanes, power: Lanes, work: Rows
) -> None:
    """Work out a mind's beliefs, its votes' log chances, and the densities of its reports."""
    worlds = form.worlds
    prior, belief, vote = _KNOWN_PRIOR + view * worlds, _BELIEF + mind * worlds, _VOTE + mind * worlds
    for world in range(worlds):
        chance = _known_chance(form, point, view, signal * worlds + world, expertise, work)
        log_joint = power * log(maximum(load(work, prior + world) * chance, 1e-30))
        store(work, belief + world, log_joint)
        store(work, vote + world, log_joint * load(point, SHARPNESS))
        store(work, _BY_SIGNAL + world, load(work, vote + world))
    softmax(work, belief, worlds)
    log_mass = softmax(work, _BY_SIGNAL, worlds)
    noise, uniqueness = load(point, PREDICTION_NOISE), load(point, UNIQUENESS)
    for favoured in range(worlds):
        add_to(work, vote + favoured, -log_mass)
        share = splat(0.0)
        for world in range(worlds):
            own = load(work, belief + world)
            blend = own + uniqueness * (load(work, prior + world) - own)
            share += blend * load(work, _FAVOURING + (view * worlds + favoured) * worlds + world)
        store(work, _SHARES + mind * worlds + favoured, share)
        if form.confidence:
            offset = _truncation(load(work, belief + favoured), load(point, CONFIDENCE_NOISE))
            store(work, _CONFIDENCE_OFFSET + mind * worlds + favoured, offset)
    if worlds == 2:
        store(work, _SHARES_OFFSET + mind, _truncation(load(work, _SHARES + 2 * mind), noise))
        return
    weight = 0.25 / (noise * noise)
    offset = (worlds - 1) * log(weight + worlds) + _log_gamma_rest(weight + worlds)
    for row in range(_SHARES + mind * worlds, _SHARES + (mind + 1) * worlds):
        exponent = weight * load(work, row)
        offset -= exponent * log((1.0 + exponent) / (weight + worlds)) + _log_gamma_rest(1.0 + exponent)
        store(work, row, exponent)
    store(work, _SHARES_OFFSET + mind, offset)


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
            density = load(work, _VOTE + cell)
            if report[0] == report[0]:
                gap = load(work, _BELIEF + cell) - report[0]
                density += load(work, _CONFIDENCE_OFFSET + cell) - gap * gap * precisions[0]
        if report[1] == report[1]:
            density += load(work, _SHARES_OFFSET + mind)
            if worlds == 2:
                gap = load(work, _SHARES + 2 * mind) - report[1]
                density -= gap * gap * precisions[1]
            else:
                for world in range(worlds):
                    density += load(work, _SHARES + mind * worlds + world) * report[1 + world]
        store(work, _DENSITY + mind, density)
        top = maximum(density, top)
    for signal in range(signals):
        mass, mind = splat(0.0), signal
        while mind < minds:
            mass += fade(load(work, _DENSITY + mind) - top)
            mind += signals
        store(work, _BY_SIGNAL + signal, mass)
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
            chance = load(point, CHANCES + 2 * worlds + cell) + expertise * load(work, _GAIN + cell)
            mixture += chance * load(work, _BY_SIGNAL + signal)
        term = top + log(mixture)
        add_to(work, _TOTAL + world, term * mark[2])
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
    _unpack(form, data.concentration[question], point, work)
    _match_signals(form, point, work)
    leans = 2 * worlds if form.knowledge == NOISY else 1
    for view in range(signals if form.knowledge == BY_SIGNAL else leans):
        _take_view(form, point, view, work)
    for world in range(worlds):
        store(work, _TOTAL + world, log(load(point, form.world_prior + world)))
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
                    _reason(form, point, view, signal, lean * signals + signal, supposed, power, work)
        if signals * leans == 2:  # With its sizes spelled out, the commonest case compiles to straight code.
            term = _add_response(2, 2, 2, mark, report, point, expertise, precisions, work)
        else:
            minds = signals * leans
            term = _add_response(worlds, signals, minds, mark, report, point, expertise, precisions, work)
        add_to(scores, mark[1], term)
    store(point, LOG_LIKELIHOOD, softmax(work, _TOTAL, worlds))
    for world in range(worlds):
        store(point, CHANCES + world, maximum(load(work, _TOTAL + world), LEAST_CHANCE))
