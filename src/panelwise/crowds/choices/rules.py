"""Rules that count votes, plainly or by confidence."""

import numpy as np

from panelwise.arrays import Floats, ratio
from panelwise.crowds.choices.answers import ChoiceAnswers
from panelwise.crowds.choices.survey import ChoiceSurvey
from panelwise.options.crowds import MethodOptions


def majority(survey: ChoiceSurvey, options: MethodOptions) -> ChoiceAnswers:
    """The option with the most votes. Its share stands for its probability, short of certainty."""
    # Laplace's rule of succession, which leaves any share short of unanimity as it is.
    voters = survey.votes.sum(axis=1, keepdims=True)
    rivals = np.maximum(survey.option_counts - 1, 1)[:, None]
    offered = np.arange(survey.width) < survey.option_counts[:, None]
    doubted = np.where(survey.shares == 1, voters + 1, offered / rivals) / (voters + 2)
    unanimous = (survey.shares == 1).any(axis=1, keepdims=True)
    return ChoiceAnswers(
        survey, probabilities=np.where(unanimous, doubted, survey.shares), scored=survey.shares
    )


def confidence_weighted(survey: ChoiceSurvey, options: MethodOptions) -> ChoiceAnswers:
    """The option with the largest summed confidence."""
    total, voters = _confidence_by_option(survey)
    return ChoiceAnswers(survey, scores=np.where(voters > 0, total, -np.inf))


def maximum_confidence(survey: ChoiceSurvey, options: MethodOptions) -> ChoiceAnswers:
    """The option whose voters are on average surest."""
    return ChoiceAnswers(survey, scores=ratio(*_confidence_by_option(survey)))


def _confidence_by_option(survey: ChoiceSurvey) -> tuple[Floats, Floats]:
    """Questions × options: the summed confidence, and the number of voters who gave one."""
    confidence = np.where(survey.choice >= 0, survey.confidence, np.nan)[:, None]
    place = np.maximum(survey.choice, 0)[:, None]
    return survey.total_by_option(place, confidence), survey.total_by_option(place, 0 * confidence + 1)
