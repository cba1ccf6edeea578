"""Rules that count votes."""

from panelwise.crowds.settings import Settings
from panelwise.crowds.survey import Survey
from panelwise.crowds.verdict import Verdict


def majority(survey: Survey, settings: Settings) -> Verdict:
    """The option with the most votes. Its share stands for its probability."""
    return Verdict(probabilities=survey.shares)
