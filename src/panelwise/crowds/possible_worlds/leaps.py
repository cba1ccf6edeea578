"""Leaps between modes of a whole survey, in which different people are the experts.

No small step leads from one such mode to another, since the traits and every question must change together.
A leap proposes all the traits from another mode's normal approximation, and picks each question's point from
many tries. The tries' mean weight stands for the integral over that question, which keeps Metropolis's rule
exact (Andrieu, Doucet and Holenstein's conditional importance sampling).
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri

from panelwise.arrays import Floats
from panelwise.crowds.possible_worlds.chains import QuestionChains
from panelwise.crowds.possible_worlds.layout import CALIBRATION, EXPERTISE
from panelwise.crowds.possible_worlds.model import CALIBRATION_SPREAD
from panelwise.crowds.possible_worlds.moves import try_points
from panelwise.sampling.lanes import WIDTH, Rows, zeros

# Chains are in different modes if they differ on some trait by this many of its SDs.
_APART = 3
_MOST_MODES = 4
_TRIES = 64


@dataclass(frozen=True)
class Mode:
    """Where some chains have settled."""

    centre: Floats
    sd: Floats
    """Both are respondent × trait × 1, in standard scores."""
    mixtures: list[Rows]
    """By group: the questions' posteriors, given the traits at the centre."""

    def log_density(self, scores: Floats) -> Floats:
        """The approximation's log density, over the prior's."""
        terms = (scores**2 - ((scores - self.centre) / self.sd) ** 2) / 2 - np.log(self.sd)
        return np.asarray(terms.sum((0, 1)))


def find_modes(groups: list[QuestionChains], draws: Rows, kinds: int, rng: np.random.Generator) -> list[Mode]:
    """The modes in these draws of traits (draw × respondent × trait × chain), or none if there is but one."""
    scores = _standard_scores(draws, kinds)
    means, sd = scores.mean(0), np.sqrt(scores.var(0).mean(-1, keepdims=True))
    distances = np.abs((means / sd)[..., None] - (means / sd)[..., None, :]).max((0, 1))
    # Each next mode is founded by the chain that is farthest from those before.
    founders = [int(distances.sum(1).argmin())]
    while len(founders) < _MOST_MODES and (gaps := distances[founders].min(0)).max() > _APART:
        founders.append(int(gaps.argmax()))
    modes = []
    for place in range(len(founders) if len(founders) > 1 else 0):
        own = scores[..., distances[founders].argmin(0) == place]
        centre = own.mean((0, -1))[..., None]
        fresh = [QuestionChains(chains.form, chains.data, len(centre), rng) for chains in groups]
        for chains in fresh:
            chains.tune(_traits(centre))
        modes.append(Mode(centre, own.std((0, -1))[..., None], [chains.ladders.mixtures for chains in fresh]))
    return modes


def leap(groups: list[QuestionChains], traits: Rows, modes: list[Mode], rng: np.random.Generator) -> None:
    """Offer the chains that are in one random mode a leap to another."""
    start, end = rng.choice(len(modes), 2, replace=False)
    scores = _standard_scores(traits, modes[0].centre.shape[1])
    drawn = modes[end].centre + modes[end].sd * rng.standard_normal(scores.shape)
    here, there = (np.array([mode.log_density(each) for mode in modes]) for each in (scores, drawn))
    allowed = (here.argmax(0) == start) & (there.argmax(0) == end)
    if not allowed.any():
        return
    offered, evidence = _traits(drawn), zeros(2, 1)
    picked = []
    for place, chains in enumerate(groups):
        points = chains.points
        for side, (mode, held) in enumerate(((modes[start], traits), (modes[end], offered))):
            tried = mode.mixtures[place], _TRIES, side == 0
            try_points(chains.form, chains.data, held, *tried, points, evidence[side], chains.workspace)
        picked.append(points)
    gain = evidence[1, 0] - there[end] - evidence[0, 0] + here[start]
    accepted = allowed & (-gain < rng.standard_exponential(WIDTH))
    np.copyto(traits, offered, where=accepted)
    for chains, points in zip(groups, picked, strict=True):
        chains.points = np.where(accepted, points, chains.points)


def _standard_scores(traits: Rows, kinds: int) -> Floats:
    """The first `kinds` traits, on the scale on which their prior is standard normal."""
    expertise = ndtri(traits[..., EXPERTISE, :].astype(np.float64).clip(1e-7, 1 - 1e-7))
    return np.stack([expertise, np.log(traits[..., CALIBRATION, :]) / CALIBRATION_SPREAD][:kinds], axis=-2)


def _traits(scores: Floats) -> Rows:
    traits = zeros(len(scores), 2)
    traits[:, EXPERTISE] = ndtr(scores[:, EXPERTISE])
    traits[:, CALIBRATION] = np.exp(CALIBRATION_SPREAD * scores[:, CALIBRATION:].sum(1))
    return traits
