"""Responses as the arrays that crowd methods work on."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from panelwise.crowds.verdict import Floats
from panelwise.tables.reading import Facet
from panelwise.tables.responses import Responses

Kind = Literal["options", "numbers", "rankings"]


@dataclass(frozen=True)
class Survey:
    """Validated responses, with the counts and derived columns that several methods share."""

    responses: Responses
    known: Floats | None = None
    """For `auto`: each question's known answer, as an option's place or a number, or NaN."""

    @property
    def question(self) -> Facet:
        return self.responses.question

    @property
    def respondent(self) -> Facet:
        return self.responses.respondent

    @cached_property
    def kind(self) -> Kind:
        """What the answers are."""
        if "options" in self.responses.table.columns:
            return "rankings"
        return "numbers" if self.has("estimate") else "options"

    @cached_property
    def options(self) -> list[tuple[str, ...]]:
        """Each question's options. Where only probabilities were given, they are no and yes."""
        return [self.responses.options.get(name, ("no", "yes")) for name in self.question.names]

    @cached_property
    def option_counts(self) -> NDArray[np.int64]:
        """How many options each question has."""
        return np.fromiter(map(len, self.options), np.int64, len(self.options))

    @cached_property
    def width(self) -> int:
        """The length of every options axis."""
        predicted = self.responses.predicted
        return max(2, int(self.option_counts.max()), 0 if predicted is None else predicted.shape[1])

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

    def has(self, column: str) -> bool:
        """Whether anyone filled in this column of the table."""
        if column == "predicted_share":
            predicted = self.responses.predicted
            return predicted is not None and not np.isnan(predicted[:, 0]).all()
        table = self.responses.table
        return column in table.columns and table[column].null_count() < table.height

    def column(self, name: str) -> Floats:
        """A numeric column, with NaN where it was skipped or not collected."""
        table = self.responses.table
        return table[name].to_numpy() if name in table.columns else np.full(table.height, np.nan)


def ratio(top: NDArray[Any], bottom: NDArray[Any]) -> Floats:
    """Divide, giving NaN where the divisor is 0."""
    result = np.full(np.broadcast_shapes(top.shape, bottom.shape), np.nan)
    np.divide(top, bottom, out=result, where=bottom != 0)
    return result


def mean_by(groups: Facet, values: Floats) -> Floats:
    """The mean of each question's or respondent's values, skipping NaN."""
    given = ~np.isnan(values)
    index = groups.index[given]
    return ratio(np.bincount(index, values[given], len(groups)), np.bincount(index, minlength=len(groups)))
