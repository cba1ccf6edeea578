"""The crowd methods' options. Imports nothing heavy: `--help` needs it."""

import math
from dataclasses import dataclass

from panelwise.errors import InputError


@dataclass(frozen=True, kw_only=True)
class Settings:
    """Options of the crowd methods. Each is a keyword of `aggregate` and `evaluate`, and a flag.

    Parameters
    ----------
    seed
        The seed for random numbers.
    extremize
        The power a of extremized-mean and logit-aggregator (2.5), and of meta-probability (1).
    """

    seed: int = 1
    extremize: float | None = None

    def __post_init__(self) -> None:
        if self.seed < 0:
            raise InputError(f"--seed is {self.seed}. Give a whole number, 0 or more.")
        if self.extremize is not None and not 0 < self.extremize < math.inf:
            raise InputError(f"--extremize is {self.extremize}. Give a number above 0, such as 2.5.")
