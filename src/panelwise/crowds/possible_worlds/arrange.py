"""Put a survey in an order that depends only on what was answered.

A sampler's rounding and random numbers follow the order of its input. Ordering options, responses, questions
and respondents by content makes the results exactly the same under any renaming or reordering.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from panelwise.crowds.possible_worlds.layout import Questions
from panelwise.crowds.possible_worlds.variant import MOST_OPTIONS, Variant
from panelwise.crowds.survey import Survey
from panelwise.errors import InputError

Keys = NDArray[np.uint64]
Places = NDArray[np.intp]

# A tenth of the least noise. Rounding to it lets a large crowd's equal responses be counted once.
_STEPS = 1000
_REFINEMENTS = 3


@dataclass(frozen=True)
class Group:
    """The questions that have the same number of options."""

    data: Questions
    questions: Places
    """Each one's place in the survey."""
    options: Places
    """By question and world: the option's place in the survey."""
    option_keys: Keys
    """By question and world. Keys are equal where nothing in the data tells two things apart."""
    keys: Keys

    def only(self, place: int) -> Questions:
        """One question's data."""
        return self.data._replace(
            starts=self.data.starts[place : place + 2],
            concentration=self.data.concentration[place : place + 1],
        )


def arrange(survey: Survey, variant: Variant) -> tuple[list[Group], Keys]:
    """The questions that have something to go on, and the respondents' keys, in the survey's order."""
    width, counts = survey.width, survey.option_counts
    if counts.max() > MOST_OPTIONS:
        raise InputError(
            f"{survey.responses.reading.name}: the question {survey.question.names[counts.argmax()]!r} has "
            f"{counts.max()} options, and the possible worlds model takes at most {MOST_OPTIONS}. "
            "Use surprisingly-popular, or merge rare options."
        )
    concentration = np.zeros((len(counts), width), np.float32)
    for row, labels in zip(concentration, survey.options, strict=True):
        if len(labels) > 1:
            row[: len(labels)] = np.round(variant.concentration(labels), 6)
    reports = np.full((len(survey.choice), 1 + width), np.nan)
    if variant.confidence:
        reports[:, 0] = np.where(survey.choice >= 0, survey.confidence, np.nan)
    if survey.responses.predicted is not None and not variant.lesioned:
        reports[:, 1 : 1 + survey.responses.predicted.shape[1]] = survey.responses.predicted
    used = ((survey.choice >= 0) | ~np.isnan(reports[:, 1])) & (counts[survey.question.index] > 1)
    question, respondent, vote = (
        survey.question.index[used],
        survey.respondent.index[used],
        survey.choice[used],
    )
    steps = np.nan_to_num(np.round(np.round(reports[used] * _STEPS, 6)), nan=-1).astype(np.int64)

    cells = _mix(_mix(_mix(steps[:, :1]) + _mix(steps[:, 1:] + 2 * _STEPS)) + (vote[:, None] == range(width)))
    real = (concentration > 0).astype(np.uint64)
    option_keys, people = _mix(concentration.view(np.uint32)), np.zeros(len(survey.respondent), np.uint64)
    for _ in range(_REFINEMENTS):
        rows = _mix((_mix(cells + option_keys[question]) * real[question]).sum(1) + people[respondent])
        option_keys = _mix(option_keys)
        np.add.at(option_keys, question, _mix(cells + rows[:, None]))
        if variant.expertise:
            np.add.at(people, respondent, rows)
    keys = (option_keys * real).sum(1)

    person = people.argsort().argsort()[respondent] if variant.expertise else np.zeros_like(respondent)
    groups = []
    for worlds in np.unique(counts[question]):
        members = np.unique(question[counts[question] == worlds])
        members = members[keys[members].argsort()]
        options = option_keys[members, :worlds].argsort(1)
        place = np.full(len(counts), -1)
        place[members] = range(len(members))
        mine = np.flatnonzero(place[question] >= 0)
        owner = place[question[mine]]
        world = np.where(vote[mine] < 0, -1, options.argsort(1)[owner, vote[mine]])
        shares = np.take_along_axis(steps[mine, 1:], options[owner], 1)
        table = np.column_stack([owner, world, person[mine], steps[mine, 0], shares])
        groups.append(
            Group(
                _counted(table, np.take_along_axis(concentration[members], options, 1)),
                members,
                options,
                np.take_along_axis(option_keys[members], options, 1),
                keys[members],
            )
        )
    return groups, people


def _counted(table: NDArray[np.signedinteger], concentration: NDArray[np.float32]) -> Questions:
    """Sort rows of question, vote, respondent and rounded reports, and keep each distinct one once."""
    table = table[np.lexsort(table.T[::-1])]
    firsts = np.flatnonzero(np.r_[True, (table[1:] != table[:-1]).any(1)])
    repeats, table = np.diff(firsts, append=len(table)), table[firsts]
    reports = np.where(table[:, 3:] < 0, np.nan, table[:, 3:] / _STEPS)
    if concentration.shape[1] > 2:
        reports[:, 1:] = np.log(np.maximum(reports[:, 1:], 0.5 / _STEPS))
    return Questions(
        np.searchsorted(table[:, 0], np.arange(len(concentration) + 1)),
        np.ascontiguousarray(concentration),
        np.column_stack([table[:, 1:3], repeats]).astype(np.int32, order="C"),
        reports.astype(np.float32, order="C"),
    )


def _mix(values: NDArray[np.integer]) -> Keys:
    """Scramble whole numbers, as SplitMix64 does, so that a sum of them stands for their multiset."""
    mixed = values.astype(np.uint64) + np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ (mixed >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ (mixed >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.asarray(mixed ^ (mixed >> np.uint64(31)))
