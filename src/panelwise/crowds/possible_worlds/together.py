"""Fit the questions together, with each respondent's expertise."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from panelwise.arrays import Floats
from panelwise.crowds.contract import Convergence
from panelwise.crowds.possible_worlds.arrange import QuestionSet
from panelwise.crowds.possible_worlds.chains import QuestionChains, Summary, describe, summarise
from panelwise.crowds.possible_worlds.layout import CALIBRATION, CHANCES, EXPERTISE, form_of
from panelwise.crowds.possible_worlds.leaps import Mode, find_modes, leap
from panelwise.crowds.possible_worlds.model import CALIBRATION_SPREAD, Variant
from panelwise.crowds.possible_worlds.moves import score_traits
from panelwise.sampling.lanes import WIDTH, Rows, zeros
from panelwise.sampling.posterior import Posterior
from panelwise.sampling.run import BATCHES, LOOSE_RHAT, sample, shortfall

_JUMPS, _TRAIT_STEPS = 3, 3
_WARM_UP, _SETTLING, _WINDOW = 120, 40, 48
_TRAIT_DRAWS = 2048
_FIRST_RUN, _MOST_SWEEPS = 1000, 9000
# A failed run whose R-hat was below this is followed by a longer one. The others need better proposals.
_NEAR = 1.15
# For each of a question's coordinates: a failed run's draws that its jumps aim at, and then its most moves.
_VISITS, _EFFORT = 10, 12
_LEAP_EVERY = 2
# Respondents with beliefs of their own make sweeps dear, so a run then ends after this many sweeps times
# responses, but not before the least limit.
_MOST_WORK, _LEAST_LIMIT = 30_000_000, 2000


class SurveyChains:
    """Sixteen chains over all the questions and respondents."""

    def __init__(
        self, groups: list[QuestionSet], respondents: int, variant: Variant, rng: np.random.Generator
    ):
        self.rng, self.kinds = rng, 1 + variant.calibration
        self.groups = [
            QuestionChains(form_of(variant, group.options.shape[1]), group.data, respondents, rng)
            for group in groups
        ]
        self.latest = [zeros(1, len(chains.data.concentration), chains.form.size) for chains in self.groups]
        self.traits, self.hot_traits = zeros(2, respondents, 2)
        self.traits[:, EXPERTISE] = rng.uniform(0.01, 0.99, (respondents, WIDTH))
        self.traits[:, CALIBRATION] = 1
        self.steps = np.full((respondents, 2, 1), 0.3, np.float32)
        self.history = [zeros(_WINDOW, *latest.shape[1:3]) for latest in self.latest]
        self.sweeps, self.window_start, self.spacing = 0, _SETTLING + 12, 1
        self.modes: list[Mode] = []

    def warm_up(self, sweep: int, sweeps: int) -> None:
        if sweep in (0, _SETTLING):
            self.hot_traits[:] = self.traits.mean(-1, keepdims=True)
            for chains in self.groups:
                chains.tune(self.hot_traits)
        self._move_questions()
        self.steps[:] = np.minimum(self.steps * np.exp(0.3 * (self._move_traits() - 0.4)), 1)

    def sweep(self) -> None:
        self._move_questions()
        self._move_traits()

    def record(self, draw: Rows) -> None:
        """The questions' reported rows, then the traits, and last the coordinates, which are not judged."""
        parts = [
            latest[0, :, : chains.form.coordinates]
            for chains, latest in zip(self.groups, self.latest, strict=True)
        ]
        coordinates = [
            latest[0, :, chains.form.coordinates :]
            for chains, latest in zip(self.groups, self.latest, strict=True)
        ]
        np.concatenate([part.reshape(-1, WIDTH) for part in [*parts, self.traits, *coordinates]], out=draw)

    def _move_questions(self) -> None:
        """One stubborn question would hold up all the others, so windows of doubling length look for it."""
        if self.modes and self.sweeps % _LEAP_EVERY == 0:
            leap(self.groups, self.traits, self.modes, self.rng)
        place = (self.sweeps - self.window_start) // self.spacing
        self.sweeps += 1
        window_ends = self.sweeps == self.window_start + _WINDOW * self.spacing
        for chains, latest, history in zip(self.groups, self.latest, self.history, strict=True):
            chains.advance(latest, _JUMPS, self.traits, self.hot_traits)
            history[max(place, 0)] = latest[0]
            if window_ends and not len(chains.visited):
                chains.help_slow_questions(history, _WINDOW * self.spacing)
        if window_ends:
            self.window_start, self.spacing = self.sweeps, 2 * self.spacing

    def _score(self, traits: Rows) -> Rows:
        """Each respondent's log density, over expertise and the log of calibration."""
        scores = np.asarray(-0.5 * (np.log(traits[:, CALIBRATION]) / CALIBRATION_SPREAD) ** 2, np.float32)
        for chains in self.groups:
            score_traits(chains.form, chains.data, chains.ladders, traits, scores, chains.workspace)
        return scores

    def _move_traits(self) -> Floats:
        """Metropolis steps for all respondents at once, who are independent given the worlds.

        Returns the share of each trait's steps that were accepted.
        """
        scores, rates = self._score(self.traits), np.zeros(self.steps.shape)
        for kind in [*range(self.kinds)] * _TRAIT_STEPS:
            trial = self.traits.copy()
            step = self.steps[:, kind] * self.rng.standard_normal(scores.shape, np.float32)
            if kind == EXPERTISE:
                trial[:, kind] = 1 - np.abs((trial[:, kind] + step) % 2 - 1)  # Reflected at 0 and 1.
            else:
                trial[:, kind] *= np.exp(step)
            offered = self._score(trial)
            accepted = scores - offered < self.rng.standard_exponential(scores.shape)
            np.copyto(self.traits[:, kind], trial[:, kind], where=accepted)
            np.copyto(scores, offered, where=accepted)
            rates[:, kind, 0] += accepted.mean(-1) / _TRAIT_STEPS
        return rates


def _learn_from(posterior: Posterior, batches: list[SurveyChains], rng: np.random.Generator) -> None:
    """Let all chains propose what any found in this run, and give its slow questions more moves."""
    lead, judged = batches[0], len(posterior.rhat)
    late = posterior.draws[:, posterior.draws.shape[1] // 2 :]
    traits = late[:, :, judged - 2 * len(lead.traits) : judged].reshape(BATCHES, -1, *lead.traits.shape)
    # Chains that already leap no longer show the modes apart.
    found = find_modes(lead.groups, np.concatenate(list(traits), axis=-1), lead.kinds, rng)
    for batch in batches:
        batch.modes = found or batch.modes
    first, free = 0, judged
    for alike in zip(*(batch.groups for batch in batches), strict=True):
        count, rows, size = len(alike[0].points), alike[0].form.coordinates, alike[0].visited.shape[2]
        diagnostics = (
            each[first : first + count * rows].reshape(count, rows)
            for each in (posterior.ess, posterior.rhat)
        )
        factors = np.array([shortfall(pair, LOOSE_RHAT) for pair in zip(*diagnostics, strict=True)])
        step = -(-late.shape[1] // (_VISITS * size))
        visited = late[:, ::step, free : free + count * size].reshape(-1, count, size, WIDTH)
        for chains in alike:
            chains.visited = visited
            if not found:
                chains.raise_efforts(factors.clip(1, 8), _EFFORT * size)
        first, free = first + count * rows, free + count * size


def _next_of(batches: Iterator[SurveyChains], _: np.random.Generator) -> SurveyChains:
    return next(batches)


def _sample(batches: list[SurveyChains], size: int, limit: int, rng: np.random.Generator) -> Posterior:
    """A run that fails is followed by one with better proposals. Only the last one's draws count."""
    sweeps = _FIRST_RUN
    auxiliary = sum(int(np.prod(chains.visited.shape[1:3])) for chains in batches[0].groups)
    while True:
        start = partial(_next_of, iter(batches))
        posterior = sample(
            start, np.zeros(size, bool), seed=0, auxiliary=auxiliary, warm_up=_WARM_UP, max_sweeps=sweeps
        )
        limit -= sweeps
        if posterior.converged or limit < _FIRST_RUN:
            return posterior
        _learn_from(posterior, batches, rng)
        sweeps = min(3 * sweeps if posterior.rhat.max() < _NEAR else sweeps, limit)


def fit_together(
    groups: list[QuestionSet], respondents: int, variant: Variant, seed: int
) -> tuple[list[list[Summary]], Floats, Convergence]:
    """Each group's questions, and the traits as respondent × trait × (mean, SD, low, high)."""
    forms = [form_of(variant, group.options.shape[1]) for group in groups]
    rows = sum(len(group.questions) * form.coordinates for group, form in zip(groups, forms, strict=True))
    limit = _MOST_SWEEPS
    if any(form.self_knowledge or form.calibration for form in forms):
        responses = sum(len(group.data.codes) for group in groups)
        limit = min(max(_MOST_WORK // responses, _LEAST_LIMIT), limit)
    rng = np.random.default_rng(seed)
    batches = [SurveyChains(groups, respondents, variant, own) for own in rng.spawn(BATCHES)]
    posterior = _sample(batches, rows + 2 * respondents, limit, rng)
    summaries: list[list[Summary]] = []
    first = 0
    for group, form in zip(groups, forms, strict=True):
        summaries.append([])
        for _ in group.questions:
            draws = np.concatenate(posterior.draws[:, :, first : first + form.coordinates])
            chances = slice(first + CHANCES, first + form.world_prior)
            error = float((posterior.sd[chances] / np.sqrt(posterior.ess[chances])).max())
            summaries[-1].append(summarise(form, draws, posterior.mean[chances], error))
            first += form.coordinates
    kept = slice(rows, len(posterior.rhat))
    traits = describe(posterior.spaced(_TRAIT_DRAWS, kept))
    traits[:, 0], traits[:, 1] = posterior.mean[kept], posterior.sd[kept]
    convergence = Convergence(posterior.converged, float(posterior.ess.min()), float(posterior.rhat.max()))
    return summaries, traits.reshape(respondents, 2, -1), convergence
