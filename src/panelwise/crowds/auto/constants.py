"""The constants of `auto` that data chose. `python -m benchmarks.crowd_auto` repeats the choice."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Constants:
    """What cannot be learned from a survey without its answers."""

    discount: float = 0.85
    """How much of what a respondent expected of the others is taken off their own answer."""
    own_share: float = 0.5
    """How much of that is their own predicted share. The rest is everyone's mean, which is steadier."""
    prior_weight: float = 0.35
    """The power to which the crowd's mean prediction is raised to give a question's prior.

    The data choose 0.35 or 0.5. The lower lets a plain surprise overturn the majority on a lone question.
    """
    trust: float = 0.65
    """The most of the consensus's variance that is truth. The rest is error that the skilled share."""
    faint: float = 0.15
    """The skill, as a share of a sure vote, at which the consensus gets half of that trust."""
