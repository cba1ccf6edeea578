"""Surveys simulated from the possible worlds model."""

from dataclasses import dataclass, replace
from string import ascii_uppercase

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.special import ndtr, ndtri

from panelwise.arrays import Floats
from panelwise.crowds.possible_worlds.model import (
    CALIBRATION_SPREAD,
    CONTRAST_SPREAD,
    MEAN_EXPERTISE,
    MOST_NOISE,
    MOST_OPTIONS,
    PRIOR_SPREAD,
    Parameters,
    Variant,
    draw_parameters,
    favoured_worlds,
    normalised,
    right_signals,
    signal_chances,
)
from panelwise.errors import InputError
from panelwise.messages import Message
from panelwise.tables.responses import Predictions, Responses

MOST_RESPONSES = 5_000_000
HEAVY_NOISE_DULLING, HEAVY_NOISE_FLOOR = 6.0, 0.35


@dataclass(frozen=True)
class SimulatedSurvey:
    """Simulated responses, and the truth behind them."""

    table: pl.DataFrame
    """question, respondent, answer, predicted_share (or predicted_<option>), and confidence if asked for."""
    questions: pl.DataFrame
    """question, truth, and the question's parameters."""
    respondents: pl.DataFrame
    """respondent, with expertise and calibration where the variant has them."""
    responses: Responses
    """The table, ready for a method."""
    parameters: Parameters


def simulate_survey(
    questions: int = 50,
    respondents: int = 30,
    *,
    options: int = 2,
    variant: Variant | None = None,
    heavy_noise: bool = False,
    bias: float = 0.0,
    seed: int = 1,
) -> SimulatedSurvey:
    """Simulate a survey in which everyone answers every question.

    Parameters
    ----------
    options
        Two options are called no and yes, and more are called A, B, C and so on.
    variant
        The form of the model. The default has neither expertise nor confidence.
    heavy_noise
        Make votes a sixth as sharp, and draw the SDs of predictions and confidence from 0.35 to 0.5.
    bias
        The chance that a vote goes to yes (or the last option) whatever the respondent believes. Nobody
        allows for it in their predictions.
    """
    if questions * respondents > MOST_RESPONSES or options > MOST_OPTIONS:
        raise InputError(
            Message(
                "simulate.survey_size",
                "Simulate at most {responses:,} responses, and at most {options} options.",
                responses=MOST_RESPONSES,
                options=MOST_OPTIONS,
            )
        )
    variant = variant or Variant()
    rng = np.random.default_rng(seed)
    labels = ("no", "yes") if options == 2 else tuple(ascii_uppercase[:options])
    drawn = draw_parameters(rng, questions, variant.concentration(labels), options + variant.extra_signals)
    if heavy_noise:
        drawn = replace(
            drawn,
            vote_sharpness=drawn.vote_sharpness / HEAVY_NOISE_DULLING,
            prediction_noise=rng.uniform(HEAVY_NOISE_FLOOR, MOST_NOISE, questions),
            confidence_noise=rng.uniform(HEAVY_NOISE_FLOOR, MOST_NOISE, questions),
        )
    world = _choose(rng, drawn.world_prior)
    expertise = rng.random(respondents) * variant.expertise
    calibration = rng.lognormal(0, CALIBRATION_SPREAD * variant.calibration, respondents)

    question, respondent = np.divmod(np.arange(questions * respondents), respondents)
    by_row = Parameters(**{name: values[question] for name, values in vars(drawn).items()})
    belief, shares = _think(
        rng, variant, by_row, world[question], expertise[respondent], calibration[respondent]
    )
    vote = _choose(rng, (belief / belief.max(1, keepdims=True)) ** by_row.vote_sharpness[:, None])
    vote[rng.random(len(vote)) < bias] = options - 1
    predicted = _predict(rng, shares, by_row.prediction_noise)

    people = pl.DataFrame({"respondent": [f"r{place + 1}" for place in range(respondents)]})
    truth = _truth_table(drawn, world, labels)
    table = pl.DataFrame(
        {
            "question": truth["question"].gather(question),
            "respondent": people["respondent"].gather(respondent),
            "answer": pl.Series(labels).gather(vote),
        }
    )
    if variant.confidence:
        in_vote = belief[np.arange(len(vote)), vote]
        table = table.with_columns(confidence=_truncated_normal(rng, in_vote, by_row.confidence_noise))
    if variant.expertise:
        people = people.with_columns(expertise=expertise)
    if variant.calibration:
        people = people.with_columns(calibration=calibration)
    lists = dict.fromkeys(truth["question"], labels)
    responses = Responses(table, lists, vote.astype(np.int32), Predictions.of_every_option(predicted))
    columns = {"share": predicted[:, 1]} if options == 2 else dict(zip(labels, predicted.T, strict=True))
    table = table.with_columns(**{f"predicted_{name}": values for name, values in columns.items()})
    return SimulatedSurvey(table, truth, people, responses, drawn)


def _think(
    rng: np.random.Generator,
    variant: Variant,
    by_row: Parameters,
    world: NDArray[np.intp],
    expertise: Floats,
    calibration: Floats,
) -> tuple[Floats, Floats]:
    """Hand out signals, and return each row's belief in each world and the shares that it expects."""
    rows = np.arange(len(world))
    right = right_signals(by_row.signal_matrix)

    def with_expertise(matrix: Floats, level: Floats | float) -> Floats:
        return np.asarray(matrix + np.reshape(level, (-1, 1, 1)) * (right - matrix))

    signal = _choose(rng, with_expertise(by_row.signal_matrix, expertise)[rows, :, world])
    prior, matrix = _as_known(rng, variant, by_row, signal)
    supposed = expertise * variant.self_knowledge
    if variant.graded_self_knowledge:
        supposed = expertise * expertise + (1 - expertise) * MEAN_EXPERTISE
    belief = normalised((prior * with_expertise(matrix, supposed)[rows, signal]) ** calibration[:, None])

    others = with_expertise(matrix, MEAN_EXPERTISE * variant.others_expertise)
    aware = variant.self_knowledge or variant.graded_self_knowledge
    weight = by_row.uniqueness[:, None] * variant.false_uniqueness
    signals = signal_chances(belief + weight * (prior - belief), others)
    shares = (favoured_worlds(prior, others if aware else matrix) * signals[:, None]).sum(-1)
    return belief, shares


def _as_known(
    rng: np.random.Generator, variant: Variant, by_row: Parameters, signal: NDArray[np.intp]
) -> tuple[Floats, Floats]:
    """The world prior and the signal matrix as each row's respondent takes them to be."""
    count, worlds = by_row.world_prior.shape
    if variant.knowledge == "exact":
        return by_row.world_prior, by_row.signal_matrix
    if variant.knowledge == "noisy":
        tilt = by_row.distortion[:, None] * np.eye(worlds)[rng.integers(worlds, size=count)]
        contrast = by_row.distortion * rng.choice([-CONTRAST_SPREAD, CONTRAST_SPREAD], count)
    else:
        outlook = by_row.outlook[np.arange(count), signal]
        tilt, contrast = PRIOR_SPREAD * outlook[:, :-1], CONTRAST_SPREAD * outlook[:, -1]
    matrix = by_row.signal_matrix ** np.exp(contrast)[:, None, None]
    return normalised(by_row.world_prior * np.exp(tilt)), normalised(matrix, -2)


def _predict(rng: np.random.Generator, shares: Floats, noise: Floats) -> Floats:
    if shares.shape[1] > 2:
        return normalised(rng.gamma(1 + shares / (2 * noise[:, None]) ** 2))
    yes = _truncated_normal(rng, shares[:, 1], noise)
    return np.column_stack([1 - yes, yes])


def _choose(rng: np.random.Generator, weights: Floats) -> NDArray[np.intp]:
    return np.asarray((normalised(weights).cumsum(1)[:, :-1] < rng.random((len(weights), 1))).sum(1))


def _truncated_normal(rng: np.random.Generator, mean: Floats, sd: Floats) -> Floats:
    quantile = rng.uniform(ndtr(-mean / sd), ndtr((1 - mean) / sd))
    return np.asarray(np.clip(mean + sd * ndtri(quantile), 0, 1))


def _truth_table(drawn: Parameters, world: NDArray[np.intp], labels: tuple[str, ...]) -> pl.DataFrame:
    return pl.DataFrame(
        {
            "question": [f"q{place + 1}" for place in range(len(world))],
            "truth": pl.Series(labels).gather(world),
            **{f"prior_{label}": drawn.world_prior[:, place] for place, label in enumerate(labels)},
            **{
                f"signal_{signal + 1}_if_{labels[place]}": drawn.signal_matrix[:, signal, place]
                for signal, place in np.ndindex(drawn.signal_matrix.shape[1:])
            },
            "vote_sharpness": drawn.vote_sharpness,
            "prediction_noise": drawn.prediction_noise,
        }
    )
