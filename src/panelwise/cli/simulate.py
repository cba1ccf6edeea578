"""`panelwise simulate`."""

from functools import partial

from cyclopts import App

import panelwise
from panelwise.cli.running import Output, run

simulate = App(name="simulate", help="Write simulated data, with the true parameters behind them.")


@simulate.command
def ratings(
    *,
    persons: int = 30,
    tasks: int = 3,
    reviews: int = 4,
    complete: bool = False,
    raters: int | None = None,
    criteria: int = 1,
    categories: int = 5,
    model: str = "uto-ueno",
    seed: int = 1,
    output: Output = Output(),
) -> int:
    """Simulate a class from a rater model.

    Parameters
    ----------
    persons
        How many are rated.
    tasks
        How many works each hands in.
    reviews
        How many raters each work gets.
    complete
        Let every rater rate every work.
    raters
        The size of a separate panel. Without it, the persons review each other.
    criteria
        How many scores a review holds.
    categories
        Scores run from 1 to this.
    model
        The model to draw from.
    seed
        The seed for random numbers.
    """
    job = partial(
        panelwise.simulate_ratings,
        persons=persons,
        tasks=tasks,
        reviews=None if complete else reviews,
        raters=raters,
        criteria=criteria,
        categories=categories,
        model=model,
        seed=seed,
    )
    return run(job, output)


@simulate.command
def responses(
    *,
    questions: int = 50,
    respondents: int = 30,
    options: int = 2,
    expertise: bool = False,
    confidence: bool = False,
    heavy_noise: bool = False,
    bias: float = 0.0,
    seed: int = 1,
    output: Output = Output(),
) -> int:
    """Simulate votes and predicted shares from the possible worlds model.

    Parameters
    ----------
    questions
        How many questions.
    respondents
        How many people answer each.
    options
        How many options each has.
    expertise
        Let respondents differ in expertise.
    confidence
        Add a confidence column.
    heavy_noise
        Make votes, predictions and confidence far noisier.
    bias
        The chance that a vote goes to yes, or the last option, whatever the respondent believes.
    seed
        The seed for random numbers.
    """
    job = partial(
        panelwise.simulate_responses,
        questions=questions,
        respondents=respondents,
        options=options,
        expertise=expertise,
        confidence=confidence,
        heavy_noise=heavy_noise,
        bias=bias,
        seed=seed,
    )
    return run(job, output)
