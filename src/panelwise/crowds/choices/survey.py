"""Responses to questions with options, as the arrays that methods work on."""

from functools import cached_property, lru_cache
from itertools import chain, repeat
from types import MappingProxyType
from typing import Any

import numpy as np
from numpy.typing import NDArray

from panelwise.arrays import Floats, Integers, ratio
from panelwise.crowds.arrays import as_number
from panelwise.crowds.contract import Method, Survey
from panelwise.errors import InputError
from panelwise.messages import Message
from panelwise.tables.responses import Predictions
from panelwise.tables.text import id_key, yes_no

MOST_CELLS = 50_000_000
"""The largest table of numbers, such as questions × options, that a method may hold."""
NEED_EXPERTISE = ("self_knowledge", "graded_self_knowledge", "others_expertise", "calibration")

_VOTES, _CONFIDENCE = ("answer|probability",), ("confidence|probability",)
_PREDICTIONS, _META = ("answer", "predicted_share"), (*_CONFIDENCE, "predicted_probability")
_WORLDS = ("with_confidence", "lesioned", "base_rate", "extra_signals", "knowledge", "false_uniqueness")


def _pool(function: str, needs: tuple[str, ...] = _CONFIDENCE, *options: str) -> Method:
    return Method(f"choices.probabilities:{function}", needs, options, two_options=True)


_METHODS = {
    "auto": Method("choices.auto.method:auto", options=("forecasts",)),
    "majority": Method("choices.rules:majority", _VOTES),
    "confidence-weighted": Method("choices.rules:confidence_weighted", _VOTES + _CONFIDENCE),
    "maximum-confidence": Method("choices.rules:maximum_confidence", _VOTES + _CONFIDENCE),
    "surprisingly-popular": Method("choices.surprise:surprisingly_popular", _PREDICTIONS, ("surprise",)),
    "possible-worlds": Method("possible_worlds.method:possible_worlds", _PREDICTIONS, _WORLDS),
    "possible-worlds-expertise": Method(
        "possible_worlds.method:possible_worlds_expertise", _PREDICTIONS, _WORLDS + NEED_EXPERTISE
    ),
    "cultural-consensus": Method("choices.consensus.cultural:cultural_consensus", _VOTES, two_options=True),
    "cognitive-hierarchy": Method(
        "choices.consensus.hierarchy:cognitive_hierarchy", _CONFIDENCE, two_options=True
    ),
    "dawid-skene": Method("choices.dawid_skene:dawid_skene", _VOTES),
    "linear-pool": _pool("mean"),
    "log-pool": _pool("log_pool"),
    "extremized-mean": _pool("extremized_mean", _CONFIDENCE, "extremize"),
    "logit-aggregator": _pool("logit_aggregator", _CONFIDENCE, "extremize"),
    "surprisingly-confident": _pool("surprisingly_confident", _META),
    "meta-probability": _pool("meta_probability", _META, "extremize"),
    "minimal-pivot": _pool("minimal_pivot", _META),
    "knowledge-weighted": _pool("knowledge_weighted", _META),
    "mean": _pool("mean"),
    "median": _pool("median"),
}


class ChoiceSurvey(Survey):
    """Votes or probabilities, with the counts and derived columns that several methods share."""

    kind = "options"
    described = Message("kind.options", "votes among options")
    methods = MappingProxyType(_METHODS)

    def lacks(self, name: str) -> Message | None:
        if (reason := super().lacks(name)) or not self.methods[name].two_options or self.width <= 2:
            return reason
        widest = int(self.option_counts.argmax())
        return Message(
            "method.two_options",
            "{method} is for questions with two options, and {question:quoted} has {count}",
            method=name,
            question=self.question.names[widest],
            count=int(self.option_counts[widest]),
        )

    def read_truth(self, question: int, text: str, source: str) -> tuple[float, str]:
        """The code is the option's place."""
        return _find_option(self.options[question], text)

    @cached_property
    def options(self) -> list[tuple[str, ...]]:
        """Each question's options. Where only probabilities were given, they are no and yes."""
        return list(map(self.responses.options.get, self.question.names, repeat(("no", "yes"))))

    @cached_property
    def option_counts(self) -> NDArray[np.int64]:
        """How many options each question has."""
        return np.fromiter(map(len, self.options), np.int64, len(self.options))

    @cached_property
    def width(self) -> int:
        """The length of every options axis."""
        width = max(2, int(self.option_counts.max()))
        if len(self.question) * width > MOST_CELLS:
            raise InputError(
                Message(
                    "survey.too_large",
                    "{file}: {questions:,} questions with up to {options:,} options are too many. If the "
                    "answers are numbers, name their column with {--estimate}.",
                    file=self.source,
                    questions=len(self.question),
                    options=width,
                )
            )
        return width

    @cached_property
    def labels(self) -> tuple[list[str], NDArray[np.int32]]:
        """The options of all questions, and each one's place among them as questions × options, or -1."""
        sets = {options: place for place, options in enumerate(dict.fromkeys(self.options))}
        places = {label: place for place, label in enumerate(dict.fromkeys(chain.from_iterable(sets)))}
        table = np.full((len(sets), self.width), -1, np.int32)
        for options, row in sets.items():
            table[row, : len(options)] = [places[label] for label in options]
        return list(places), table[np.fromiter(map(sets.__getitem__, self.options), int, len(self.options))]

    @cached_property
    def choice(self) -> NDArray[np.int32]:
        """Each row's vote as a place among its options, or -1. Without votes, a probability's side is one."""
        if self.responses.choice is not None:
            return self.responses.choice
        stated = self.column("probability")
        return np.select([stated > 0.5, stated < 0.5], [1, 0], -1).astype(np.int32)

    @cached_property
    def votes(self) -> NDArray[np.int64]:
        """Questions × options: the number of votes."""
        voted = self.choice >= 0
        cells = self.question.index[voted].astype(np.int64) * self.width + self.choice[voted]
        return np.bincount(cells, minlength=len(self.question) * self.width).reshape(-1, self.width)

    @cached_property
    def shares(self) -> Floats:
        """Questions × options: the share of votes, or NaN where nobody voted."""
        return ratio(self.votes, self.votes.sum(axis=1, keepdims=True))

    @cached_property
    def predicted_shares(self) -> Floats:
        """Questions × options: the mean predicted share, or NaN where nobody predicted."""
        if (predictions := self.responses.predictions) is None:
            return np.full(self.votes.shape, np.nan)
        return self.mean_by_option(predictions)

    def mean_by_option(self, predictions: Predictions) -> Floats:
        """Questions × options: the mean over the rows that gave shares."""
        given = np.bincount(self.question.index, predictions.given, len(self.question))
        return ratio(self.total_by_option(predictions.place, predictions.share), given[:, None])

    def total_by_option(self, place: Integers, values: Floats) -> Floats:
        """Questions × options: the sum of the rows' values for the options at `place`, skipping NaN."""
        cells = self.question.index.astype(np.int64)[:, None] * self.width + place
        totals = np.bincount(cells.ravel(), np.nan_to_num(values).ravel(), len(self.question) * self.width)
        return totals.reshape(-1, self.width).astype(np.float64, copy=False)

    @cached_property
    def probability(self) -> Floats:
        """Each row's probability of the second of two options: as stated, or else from its confidence."""
        confidence, stated = self.column("confidence"), self.column("probability")
        implied = np.select([self.choice == 1, self.choice == 0], [confidence, 1 - confidence], np.nan)
        return np.where(np.isnan(stated), implied, stated)

    @cached_property
    def confidence(self) -> Floats:
        """Each row's confidence in its own vote: as stated, or else from its probability."""
        stated, probability = self.column("confidence"), self.column("probability")
        implied = np.select([self.choice == 1, self.choice == 0], [probability, 1 - probability], np.nan)
        return np.where(np.isnan(stated), implied, stated)

    @cached_property
    def forecasts(self) -> NDArray[np.bool_]:
        """Which questions the table marks as forecasts."""
        marked = np.nan_to_num(self.column("forecast").astype(np.float64))
        return np.bincount(self.question.index, marked, len(self.question)) > 0

    @property
    def answered(self) -> NDArray[np.bool_]:
        """Which rows have a vote or a probability."""
        return (self.choice >= 0) | ~np.isnan(self.column("probability"))


def smallest_share(options: Any) -> Any:
    """The floor on a share before a logarithm or a division: 1% with two options, less with more."""
    return 0.02 / np.maximum(options, 2)


@lru_cache(maxsize=4096)
def _find_option(options: tuple[str, ...], text: str) -> tuple[float, str]:
    for reading in (str, id_key, yes_no, as_number):
        readings = list(map(reading, options))
        if (wanted := reading(text)) is not None and wanted in readings:
            return (place := readings.index(wanted)), options[place]
    return np.nan, text
