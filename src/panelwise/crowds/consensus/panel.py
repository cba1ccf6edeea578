"""Responses numbered by what they say, and a sampler's results put back under their names."""

import numpy as np
from numpy.typing import NDArray

from panelwise.crowds.survey import Survey
from panelwise.crowds.verdict import Convergence, Floats, Verdict
from panelwise.errors import InputError
from panelwise.sampling.posterior import Posterior

_MOST_PARAMETERS = 200_000
_TIE_ERRORS = 3  # A probability within this many Monte Carlo errors of one half is a tie.


class Panel:
    """One number a response, with questions and respondents in an order that ignores their names.

    So renaming them changes no random draw. Those without any number are left out.
    """

    def __init__(self, survey: Survey, values: Floats) -> None:
        given = ~np.isnan(values)
        self.survey = survey
        sides = [facet.index[given] for facet in (survey.question, survey.respondent)]
        self._questions, self._respondents = _order_by_content(sides, np.rint(values[given] * 1e6))
        self.questions, self.respondents = len(self._questions), len(self._respondents)
        if not self.questions or self.questions + 3 * self.respondents > _MOST_PARAMETERS:
            raise InputError(
                f"{survey.responses.reading.name} has {self.questions:,} usable questions and "
                f"{self.respondents:,} respondents. This model takes from 1 to {_MOST_PARAMETERS:,} "
                "questions, with each respondent counting as three. Use dawid-skene or a rule."
            )
        question = _places(self._questions, len(survey.question))[sides[0]]
        respondent = _places(self._respondents, len(survey.respondent))[sides[1]]
        rows = np.lexsort((respondent, question))
        self.question, self.respondent = question[rows], respondent[rows]
        self.values = values[given][rows].round(6).astype(np.float32)

    def by_question(self, values: Floats) -> Floats:
        """Values in the panel's order, put in the survey's."""
        return _spread(values, self._questions, len(self.survey.question))

    def by_respondent(self, values: Floats) -> Floats:
        """Values in the panel's order, put in the survey's."""
        return _spread(values, self._respondents, len(self.survey.respondent))

    def verdict(
        self,
        posterior: Posterior,
        second: Floats,
        spread: Floats,
        flipped: NDArray[np.bool_],
        question_columns: dict[str, Floats],
        respondent_columns: dict[str, Floats],
    ) -> Verdict:
        """Name the results. `second` is the second option's probability, or the first's where `flipped`.

        The posterior's first parameters are the questions', and `spread` is the SD of the draws of `second`.
        """
        error = spread / np.sqrt(posterior.ess[: self.questions])
        lead = self.by_question(np.where(np.abs(second - 0.5) < _TIE_ERRORS * error, 0, second - 0.5))
        lead, second = np.where(flipped, -lead, lead), np.abs(flipped - self.by_question(second))
        return Verdict(
            probabilities=np.column_stack([1 - second, second]),
            scores=np.column_stack([-lead, lead]),
            question_columns={name: self.by_question(values) for name, values in question_columns.items()},
            respondent_columns={
                name: self.by_respondent(values) for name, values in respondent_columns.items()
            },
            convergence=Convergence(
                posterior.converged, float(posterior.ess.min()), float(posterior.rhat.max())
            ),
        )


def _order_by_content(sides: list[NDArray[np.int32]], values: Floats) -> list[NDArray[np.intp]]:
    """Sort each side by a hash of its responses and, in later rounds, of its neighbours' hashes."""
    keys = [np.zeros(side.max(initial=0) + 1, np.uint64) for side in sides]
    for own in (0, 1) * 3:
        mixed = values.astype(np.uint64) + keys[1 - own][sides[1 - own]] + np.uint64(1)
        for _ in range(2):
            mixed *= np.uint64(0x9E3779B97F4A7C15)
            mixed ^= mixed >> np.uint64(29)
        np.add.at(keys[own], sides[own], mixed)
    present = [np.flatnonzero(np.bincount(side)) for side in sides]
    return [ids[np.argsort(key[ids], kind="stable")] for ids, key in zip(present, keys, strict=True)]


def _places(order: NDArray[np.intp], count: int) -> NDArray[np.int32]:
    places = np.zeros(count, np.int32)
    places[order] = np.arange(len(order))
    return places


def _spread(values: Floats, order: NDArray[np.intp], count: int) -> Floats:
    spread = np.full(count, np.nan)
    spread[order] = values
    return spread
