"""The constants of `auto` that data chose. `python -m benchmarks.crowd_auto` repeats the choice."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Constants:
    """What cannot be learned from a survey without its answers."""

    discount: float = 0.9
    """How much of what a respondent expected of the others is taken off their own answer."""
    prior_weight: float = 0.15
    """The power to which the crowd's mean vote or probability is raised to give a question's prior."""
    trust: float = 0.65
    """The most of the consensus's variance that is truth. The rest is error that the skilled share."""
    faint: float = 0.075
    """The skill, as a share of a sure vote, at which the consensus gets half of that trust."""
