"""Which options get mistaken for which, where plain votes choose among three or more.

This is Dawid and Skene's model with a prior: until a respondent's record says otherwise, they confuse options
as everyone does, allowing for their own accuracy and their own taste in wrong answers.
"""

import numpy as np

from panelwise.crowds.auto.consensus import softmax
from panelwise.crowds.auto.evidence import Evidence
from panelwise.crowds.auto.groups import Groups
from panelwise.crowds.auto.panel import PRIOR_COUNT
from panelwise.crowds.verdict import Floats
from panelwise.progress import announce

_ROUNDS = 20
# The weights of the priors on a respondent's accuracy and on each option's base rate, in questions.
_ACCURACY_COUNT, _BASE_COUNT = 4, 3
# The prior's weight on a respondent's confusions moves by this factor a round, to where it predicts best.
_STRIDE, _MOST_WEIGHT = 1.5, 100.0
# People find the same questions hard, so n votes count as n / (1 + this × (n − 1)).
_DEPENDENCE = 0.2


def allow_for_confusions(evidence: Evidence, scores: Floats) -> Floats:
    """Revise the log scores (options × questions), as far as each menu has questions to learn from."""
    question, menu, counts = evidence.question, evidence.menu, evidence.option_counts
    others = menu.others(question.sizes > 0) * (counts > 2)
    if not (evidence.plain_votes and others.any()):
        return scores
    votes, revised, weight = _Votes(evidence), scores, float(PRIOR_COUNT)
    likelihood = np.ones(1)
    for done in range(_ROUNDS):
        announce("Learning who confuses what")
        belief = softmax(revised)
        truth = question.spread(belief)
        usual, same, seen = votes.usual(belief), votes.slot.others(truth), votes.habit.others(truth)
        if done:
            weight = _best_weight(weight, truth / likelihood, usual, same, seen)
        likelihood = (same + weight * usual) / (seen + weight)
        base = menu.others(belief * (question.sizes > 0)) + _BASE_COUNT
        revised = question.total(np.log(likelihood)) + np.log(base) + evidence.log_prior
    revised /= 1 + _DEPENDENCE * (question.sizes - 1)
    share = others / (others + PRIOR_COUNT * counts)
    with np.errstate(divide="ignore"):
        blend: Floats = np.log(share * softmax(revised) + (1 - share) * softmax(scores))
    return blend


def _best_weight(weight: float, rest: Floats, usual: Floats, same: Floats, seen: Floats) -> float:
    """The nearby weight that best predicts each vote, given the `rest` of its question's votes."""
    return max(
        (weight, weight / _STRIDE, min(weight * _STRIDE, _MOST_WEIGHT)),
        key=lambda trial: float(np.log((rest * (same + trial * usual) / (seen + trial)).sum(0)).sum()),
    )


class _Votes:
    """The votes, grouped in the ways that they are counted."""

    def __init__(self, evidence: Evidence) -> None:
        question, self._menu, self._who = evidence.question, evidence.menu, evidence.respondent
        vote = (evidence.contrasts.T @ evidence.values).argmax(0)
        self._question, self._options = question, question.spread(evidence.option_counts)
        self._chosen = np.arange(len(evidence.places))[:, None] == vote
        self._in_menu = Groups(question.spread(self._menu.index), self._menu.count)
        self._label = self._in_menu.split(vote)
        self.habit = self._who.split(self._in_menu.index)
        self.slot = self.habit.split(vote)
        camp = question.split(vote)
        self._camp_size = camp.spread(camp.sizes)

    def usual(self, belief: Floats) -> Floats:
        """Truths × votes: each vote's chance from someone like its author, judged on other questions."""
        question, menu, who, chosen = self._question, self._menu, self._who, self._chosen
        truth = question.spread(belief)
        right = (truth * chosen).sum(0)
        accuracy = (right.sum() + 1) / (len(right) + 2)
        seen = question.spread(menu.others(belief * question.sizes)) + PRIOR_COUNT
        alike = self._label.spread(self._label.total(truth)) - truth * self._camp_size
        evenly = np.where(chosen, accuracy, (1 - accuracy) / (self._options - 1))
        chance = (alike + PRIOR_COUNT * evenly) / seen
        hit = (question.spread(menu.others(question.total(truth * chosen))) + PRIOR_COUNT * accuracy) / seen

        own_accuracy = (who.others(right) + _ACCURACY_COUNT * accuracy) / (
            who.spread(who.sizes) - 1 + _ACCURACY_COUNT
        )
        wrong = 1 - right
        taste = (self._label.others(wrong) + 1) / (self._in_menu.others(wrong) + self._options)
        own_taste = (self.slot.others(wrong) + PRIOR_COUNT * taste) / (self.habit.others(wrong) + PRIOR_COUNT)
        own_hit = _shifted(hit, accuracy, own_accuracy)
        return np.where(
            chosen, own_hit, (1 - own_hit) * _shifted(chance / (1 - hit) * ~chosen, taste, own_taste)
        )


def _shifted(chance: Floats, old: Floats, new: Floats) -> Floats:
    """Move a chance as far, in log odds, as `new` is from `old`."""
    factor = new * (1 - old) / (old * (1 - new))
    shifted: Floats = chance * factor / (1 + chance * (factor - 1))
    return shifted
