"""`simulate responses`: a simulated survey and its true parameters."""

from typing import Any

import polars as pl
import polars.selectors as cs

from panelwise.api.result import Result
from panelwise.crowds.possible_worlds.simulate import simulate_survey
from panelwise.crowds.possible_worlds.variant import Variant
from panelwise.crowds.rules import majority
from panelwise.crowds.settings import Settings
from panelwise.crowds.survey import Survey
from panelwise.tables.reading import Reading
from panelwise.tables.text import counted


class SimulatedResponses(Result):
    """A simulated survey.

    Attributes
    ----------
    responses
        The table to aggregate.
    truth
        Each question's right answer and parameters.
    respondents
        Each respondent's true expertise, where it was simulated.
    """

    def __init__(
        self, responses: pl.DataFrame, truth: pl.DataFrame, respondents: pl.DataFrame, summary: dict[str, Any]
    ) -> None:
        super().__init__(Reading("the simulation"))
        self.responses, self.truth, self.respondents, self._summary = responses, truth, respondents, summary

    @property
    def summary(self) -> dict[str, Any]:
        return self._summary

    def tables(self) -> dict[str, pl.DataFrame]:
        tables = {"responses": self.responses, "truth": self.truth}
        return tables | ({"true_respondents": self.respondents} if self.respondents.width > 1 else {})

    def __str__(self) -> str:
        return (
            f"Simulated {counted(self.truth.height, 'question')} and "
            f"{counted(self.respondents.height, 'respondent')} from the possible worlds model.\n"
            f"The majority is wrong or tied on {self.summary['majority_misses']:,} of them."
        )


def simulate_responses(
    *,
    questions: int = 50,
    respondents: int = 30,
    options: int = 2,
    expertise: bool = False,
    confidence: bool = False,
    heavy_noise: bool = False,
    bias: float = 0.0,
    seed: int = 1,
) -> SimulatedResponses:
    """Simulate votes and predicted shares from the possible worlds model.

    Parameters
    ----------
    questions, respondents
        How many of each. Everyone answers every question.
    options
        Two options are called no and yes, and more are called A, B, C and so on.
    expertise
        Let respondents differ in their chance of getting the right signal.
    confidence
        Add each respondent's confidence in their vote.
    heavy_noise
        Make votes, predictions and confidence far noisier.
    bias
        The chance that a vote goes to yes, or the last option, whatever the respondent believes.
    seed
        The seed for random numbers.
    """
    settings = Settings(seed=seed)
    variant = Variant(expertise=expertise, confidence=confidence)
    drawn = simulate_survey(
        questions,
        respondents,
        options=options,
        variant=variant,
        heavy_noise=heavy_noise,
        bias=bias,
        seed=seed,
    )
    survey = Survey(drawn.responses)
    truths = dict(drawn.questions.select("question", "truth").iter_rows())
    found = zip(survey.question.names, survey.options, majority(survey, settings).choices(), strict=True)
    summary = {
        "simulated": True,
        "questions": questions,
        "respondents": respondents,
        "options": options,
        "expertise": expertise,
        "confidence": confidence,
        "heavy_noise": heavy_noise,
        "bias": bias,
        "seed": seed,
        "majority_misses": sum(labels.index(truths[name]) != int(vote) for name, labels, vote in found),
    }
    table = drawn.table.with_columns(cs.float().round(4))
    if confidence:
        # The model's noise can take confidence below chance, which no answer scale allows.
        table = table.with_columns(pl.col("confidence").clip(1 / options))
    return SimulatedResponses(table, drawn.questions, drawn.respondents, summary)
