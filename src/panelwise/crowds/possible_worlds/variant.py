"""The options of the possible worlds model, and the constants of its priors."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np
from numpy.typing import NDArray

from panelwise.crowds.settings import NEED_EXPERTISE
from panelwise.errors import InputError
from panelwise.tables.text import yes_no

Knowledge = Literal["exact", "noisy", "by-signal"]


SHARPNESS_SHAPE, SHARPNESS_SCALE = 3.0, 3.0
# The paper's noise starts at 0, which makes the posterior improper when everyone predicts the same share.
LEAST_NOISE, MOST_NOISE = 0.01, 0.5
MOST_DISTORTION = 2.0
PRIOR_SPREAD, CONTRAST_SPREAD, CALIBRATION_SPREAD = 0.5, 0.25, 0.5
MEAN_EXPERTISE = 0.5
BASE_RATE_CASES = 20.0
# The signal matrix grows with the square of these, and the number of its modes faster still.
MOST_OPTIONS, MOST_EXTRA_SIGNALS = 8, 4


@dataclass(frozen=True, kw_only=True)
class Variant:
    """Which form of the model is meant. The defaults give the paper's model of one question."""

    expertise: bool = False
    """Fit the questions together, with each respondent's extra chance of getting the right signal."""
    confidence: bool = False
    """Read confidence as a noisy report of the respondent's belief in their vote."""
    lesioned: bool = False
    """Ignore the predictions."""
    base_rate: float | Mapping[str, float] | None = None
    """How often yes is right, or how often each option is."""
    extra_signals: int = 0
    """How many more signals there are than worlds."""
    knowledge: Knowledge = "exact"
    """How respondents know the world prior and the signal matrix."""
    false_uniqueness: bool = False
    """Let predictions give too little weight to the respondent's own signal."""
    self_knowledge: bool = False
    """Respondents know their own expertise."""
    graded_self_knowledge: bool = False
    """Respondents know their own expertise only as far as they are expert."""
    others_expertise: bool = False
    """Respondents know the crowd's mean expertise."""
    calibration: bool = False
    """Each respondent holds their beliefs too strongly or too weakly."""

    def __post_init__(self) -> None:
        for name in NEED_EXPERTISE:
            if getattr(self, name) and not self.expertise:
                raise InputError(
                    f"The option {name.replace('_', '-')} needs respondents' expertise. "
                    "Use the method possible-worlds-expertise."
                )
        if self.knowledge not in get_args(Knowledge):
            raise InputError(f"Knowledge cannot be {self.knowledge!r}. Use exact, noisy or by-signal.")
        if self.extra_signals not in range(MOST_EXTRA_SIGNALS + 1):
            raise InputError(f"The number of extra signals must be from 0 to {MOST_EXTRA_SIGNALS}.")
        if self.base_rate is not None:
            rates = self.base_rate.values() if isinstance(self.base_rate, Mapping) else [self.base_rate]
            if not all(0.001 <= rate <= 0.999 for rate in rates):
                raise InputError("A base rate must be a fraction from 0.001 to 0.999, such as 0.2 for 20%.")

    def concentration(self, options: Sequence[str]) -> NDArray[np.float64]:
        """The Dirichlet parameters of the world prior, for a question with these options."""
        if self.base_rate is None:
            return np.ones(len(options))
        if isinstance(self.base_rate, Mapping):
            rates = np.array([self.base_rate.get(option, np.nan) for option in options])
        else:
            by_meaning = {False: 1 - self.base_rate, True: self.base_rate, None: np.nan}
            rates = np.array([by_meaning[yes_no(option)] for option in options])
        if not abs(rates.sum() - 1) <= 0.02:
            example = ",".join(f"{option}={1 / len(options):.2f}" for option in options)
            raise InputError(f"Give each option a base rate, adding up to 1, as in --base-rate {example}")
        # A parameter below 1 would pile the prior up at "impossible".
        return np.asarray(rates * max(BASE_RATE_CASES, 1 / rates.min()))
