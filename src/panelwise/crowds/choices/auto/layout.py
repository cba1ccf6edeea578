"""How `auto` holds a survey's options: all of them, or a shortlist for each question."""

from collections import Counter
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from panelwise.arrays import Floats, Integers
from panelwise.crowds.arrays import Partition
from panelwise.crowds.choices.survey import ChoiceSurvey

_Scalar = TypeVar("_Scalar", bound=np.generic)

_SEATS = 6


@dataclass(frozen=True)
class OptionLayout:
    """How the model holds a survey's options: first in arrays, and in the order of their names.

    A question on which only one answer was given gets a second, unnamed option: the rival that nobody chose.
    """

    counts: NDArray[np.int64]
    places: NDArray[np.int64]
    """Options × questions: where the survey has each option."""
    option_set: Partition
    """Over questions: those with the same options, which share base rates and biases."""
    offered: NDArray[np.bool_]
    """Options × questions."""

    @classmethod
    def of(cls, survey: ChoiceSurvey) -> "OptionLayout":
        sets = {options: number for number, options in enumerate(dict.fromkeys(survey.options))}
        listed = np.fromiter(map(sets.__getitem__, survey.options), np.intp, len(survey.options))
        orders = np.array(
            [
                [*sorted(range(len(each)), key=each.__getitem__), *range(len(each), survey.width)]
                for each in sets
            ]
        )
        alike: dict[frozenset[str], int] = {}
        index = np.array([alike.setdefault(frozenset(options), len(alike)) for options in sets])[listed]
        # Unnamed rivals are not known to be the same option. Pairs from a longer list share nothing
        # either, so that naming the winner gives what naming its position would.
        paired = Counter(option for options in alike if len(options) == 2 for option in options)
        drawn = np.array([len(each) == 2 and max(paired[option] for option in each) > 1 for each in alike])
        lone = np.flatnonzero((survey.option_counts < 2) | drawn[index])
        index[lone] = len(alike) + np.arange(len(lone))
        counts = np.maximum(survey.option_counts, 2)
        offered = np.arange(survey.width)[:, None] < counts
        return cls(counts, orders.T[:, listed], Partition(index, len(alike) + len(lone)), offered)

    @property
    def even(self) -> Floats:
        """Options × questions: even odds."""
        return self.offered / self.counts

    def from_survey(self, values: NDArray[np.number]) -> Floats:
        """Options × questions, from the survey's questions × options."""
        return np.take_along_axis(values.T, self.places, 0).astype(np.float64)

    def to_survey(self, values: NDArray[_Scalar]) -> NDArray[_Scalar]:
        """The survey's questions × options, from options × questions."""
        arranged = np.empty_like(values)
        np.put_along_axis(arranged, self.places, values, 0)
        return arranged.T


class Shortlist:
    """The few options of each question that the consensus model follows, in seats × questions.

    Where there are more options than seats, those with the most votes get one each. Every other seat stands
    for the mean of the rest, so that the model's cost does not grow with the number of options.
    """

    def __init__(self, survey: ChoiceSurvey, layout: OptionLayout) -> None:
        self._survey, self._layout = survey, layout
        long, votes = layout.counts > _SEATS, layout.from_survey(survey.votes)
        self.counts = np.minimum(layout.counts, _SEATS)
        self.offered = layout.offered[:_SEATS]
        self.even = self.offered / self.counts
        # Two shortlists need not hold the same options, so they share no base rates or biases.
        sets = layout.option_set
        self.option_set = Partition(
            np.where(long, sets.count + long.cumsum() - 1, sets.index), sets.count + int(long.sum())
        )
        listed = layout.offered
        if long.any():
            # Of two options with equal votes, the less expected goes first. Those that still tie stay out.
            expected = np.nan_to_num(layout.from_survey(survey.predicted_shares)).round(9)
            standing = np.where(listed, votes - expected / 2, -np.inf)
            listed = np.where(long, standing > np.partition(standing, -_SEATS, axis=0)[-_SEATS], listed)
        # The rest pass through one more row, after the seats.
        self._seat = np.where(listed, listed.cumsum(0) - 1, len(self.offered))
        self._seat_in_survey = layout.to_survey(self._seat)
        rest = layout.offered & ~listed
        self._spare = self.offered & (np.arange(len(self.offered))[:, None] >= listed.sum(0))
        self._rest_count = np.maximum(rest.sum(0), 1)
        claims = rest * (votes + layout.even)
        self._claims = np.where(listed, 1, claims / np.maximum(claims.sum(0), 1e-12))

    def of_responses(self, place: Integers, values: Floats) -> Floats:
        """Seats × responses, from each one's values for the survey's options at `place`. NaN spreads."""
        question = self._survey.question.index
        found, rows = np.zeros((len(self.offered) + 1, len(question))), np.arange(len(question))
        for option, column in zip(place.T, values.T, strict=True):
            found[self._seat_in_survey[question, option], rows] += column
        found[-1] += 0 * values[:, 0]
        seated: Floats = found[:-1] + self._spare[:, question] * (found[-1] / self._rest_count[question])
        return seated

    def narrowed(self, values: Floats) -> Floats:
        """Seats × questions, from the layout's options × questions."""
        found = np.zeros((len(self.offered) + 1, len(self.counts)))
        np.add.at(found, (self._seat, np.arange(len(self.counts))), values * self._layout.offered)
        seated: Floats = found[:-1] + self._spare * found[-1] / self._rest_count
        return seated

    def widened(self, probabilities: Floats) -> Floats:
        """The layout's options × questions. The rest share their seats' probability by their votes."""
        seats = np.vstack([probabilities, (probabilities * self._spare).sum(0)])
        wide: Floats = np.take_along_axis(seats, self._seat, 0) * self._claims
        return wide
