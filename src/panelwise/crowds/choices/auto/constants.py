"""The constants of `auto` that matter most. `python -m benchmarks.crowd_auto constants` tries others."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Constants:
    """What cannot be learned from a survey without its answers."""

    discount: float = 0.92
    """How much of what a respondent expected of the others is taken off their own answer."""
    common_knowledge: float = 0.15
    """The prior odds that everyone knows a question's answer, so that only lapses part the votes."""
    half_trust_skill: float = 0.075
    """The skill, as a share of a sure vote, at which the consensus gets half of the trust that it could."""
