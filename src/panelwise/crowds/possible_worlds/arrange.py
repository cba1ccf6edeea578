"""A survey as the kernels take it: grouped by the number of options, and ordered by content."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from panelwise.crowds.choices.survey import ChoiceSurvey
from panelwise.crowds.ordering import Keys, content_keys, mix
from panelwise.crowds.possible_worlds.layout import Questions
from panelwise.crowds.possible_worlds.model import MOST_OPTIONS, Variant
from panelwise.errors import InputError
from panelwise.messages import Message

Places = NDArray[np.intp]

# A tenth of the least noise. Rounding to it lets a large crowd's equal responses be counted once.
_STEPS = 1000


@dataclass(frozen=True)
class QuestionSet:
    """The questions that have the same number of options."""

    data: Questions
    questions: Places
    """Each one's place in the survey."""
    options: Places
    """By question and world: the option's place in the survey."""
    option_keys: Keys
    """By question and world."""
    keys: Keys

    def only(self, place: int) -> Questions:
        """One question's data."""
        return self.data._replace(
            starts=self.data.starts[place : place + 2],
            concentration=self.data.concentration[place : place + 1],
        )


def arrange(survey: ChoiceSurvey, variant: Variant) -> tuple[list[QuestionSet], Keys]:
    """The questions that have something to go on, and the respondents' keys, in the survey's order."""
    width, counts = survey.width, survey.option_counts
    if counts.max() > MOST_OPTIONS:
        raise InputError(
            Message(
                "worlds.too_many_options",
                "{file}: the question {question:quoted} has {count} options, and the possible worlds model "
                "takes at most {limit}. Use surprisingly-popular, or merge rare options.",
                file=survey.source,
                question=survey.question.names[counts.argmax()],
                count=int(counts.max()),
                limit=MOST_OPTIONS,
            )
        )
    concentration = np.zeros((len(counts), width), np.float32)
    for row, labels in zip(concentration, survey.options, strict=True):
        if len(labels) > 1:
            row[: len(labels)] = np.round(variant.concentration(labels), 6)
    reports = np.full((len(survey.choice), 1 + width), np.nan)
    if variant.confidence:
        reports[:, 0] = np.where(survey.choice >= 0, survey.confidence, np.nan)
    if survey.responses.predictions is not None and not variant.lesioned:
        reports[:, 1:] = survey.responses.predictions.by_option(width)
    used = ((survey.choice >= 0) | ~np.isnan(reports[:, 1])) & (counts[survey.question.index] > 1)
    question, respondent, vote = (
        survey.question.index[used],
        survey.respondent.index[used],
        survey.choice[used],
    )
    steps = np.nan_to_num(np.round(np.round(reports[used] * _STEPS, 6)), nan=-1).astype(np.int64)

    cells = mix(mix(mix(steps[:, :1]) + mix(steps[:, 1:] + 2 * _STEPS)) + (vote[:, None] == range(width)))
    keys, option_keys, found = content_keys(
        cells,
        question,
        respondent if variant.expertise else None,
        mix(concentration.view(np.uint32)),
        concentration > 0,
    )
    people = np.pad(found, (0, len(survey.respondent) - len(found)))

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
            QuestionSet(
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
