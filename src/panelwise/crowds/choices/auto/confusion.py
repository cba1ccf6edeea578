"""Votes among three or more options with no predictions, where what matters is what is mistaken for what.

This is Dawid and Skene's model with a prior: until a respondent's record says otherwise, they confuse options
as everyone does, allowing for their own accuracy and their own taste in wrong answers. Only the options that
drew votes on a question are followed one by one, so time and memory do not grow with the number of options.
"""

import numpy as np
from numpy.typing import NDArray

from panelwise.arrays import Floats
from panelwise.crowds.arrays import FEW, PRIOR_COUNT, Partition
from panelwise.crowds.choices.auto.evidence import convictions
from panelwise.crowds.choices.auto.layout import OptionLayout
from panelwise.crowds.choices.survey import ChoiceSurvey
from panelwise.messages import Message
from panelwise.progress import announce

_ROUNDS = 20
# The prior's weight on a respondent's confusions moves by this factor a round, to where it predicts best.
_STRIDE, _MOST_WEIGHT = 1.5, 100.0
# People find the same questions hard, so n votes count as n / (1 + d × (n − 1)), for any of these d.
_DEPENDENCES = (0.05, 0.2, 0.8)
# An option with under this share of its question's leading count is treated like those with no votes.
_CONTENDER = 0.125


def fit_confusions(
    survey: ChoiceSurvey, layout: OptionLayout, facts: NDArray[np.bool_], key: Floats
) -> tuple[Floats, Floats]:
    """Each option's probability, and each respondent's expertise with its SD.

    `key` is options × questions, and marks the known answers with 1. They teach the model about the other
    questions, while a known question's own probabilities still come from its votes.
    """
    votes = _Votes(survey, layout, facts)
    cell, vote = votes.cell, votes.vote
    given, settled = key[votes.option, votes.asked.index], votes.asked.spread(key.sum(0) > 0)
    belief, likelihood, weight = votes.shares, np.ones(len(cell.index)), float(PRIOR_COUNT)
    for done in range(_ROUNDS):
        announce(Message("stage.confusions", "Learning who confuses what"), done / _ROUNDS)
        belief = np.where(settled, given, belief)
        truth = cell.spread(belief)
        usual, stray = votes.usual(belief)
        same, seen = votes.own_pair.others(truth), votes.own_truth.others(truth)
        if done:
            weight = _best_weight(weight, vote, truth / likelihood, usual, same, seen)
        likelihood = (same + weight * usual) / (seen + weight)
        base, other_base = votes.base_rates(belief)
        scores = cell.total(vote.spread(votes.weight) * np.log(likelihood)) + np.log(base)
        other = votes.question.total(votes.weight * np.log(stray)) + np.log(other_base)
        belief = votes.normalised(scores, other)[0]

    found, rest = np.zeros(len(scores)), np.zeros(len(other))
    for dependence in _DEPENDENCES:
        power = 1 / (1 + dependence * np.maximum(votes.question.sizes - 1, 0))
        contenders, others = votes.normalised(scores * votes.asked.spread(power), other * power)
        found, rest = found + contenders, rest + others
    probabilities = layout.offered * rest
    probabilities[votes.option, votes.asked.index] = found
    return probabilities / len(_DEPENDENCES), votes.expertise(np.where(settled, given, belief))


def _best_weight(
    weight: float, vote: Partition, rest: Floats, usual: Floats, same: Floats, seen: Floats
) -> float:
    """The nearby weight that best predicts each vote, given the `rest` of its question's votes."""
    return max(
        (weight, weight / _STRIDE, min(weight * _STRIDE, _MOST_WEIGHT)),
        key=lambda trial: float(
            np.log(vote.total(rest * (same + trial * usual) / (seen + trial)) + 1e-300).sum()
        ),
    )


class _Votes:
    """The votes, grouped in the ways that they are counted.

    A cell is a question with one of its contenders. An entry is a vote with one of its question's cells,
    which stands for the chance of that vote if that contender is the truth.
    """

    def __init__(self, survey: ChoiceSurvey, layout: OptionLayout, facts: NDArray[np.bool_]) -> None:
        used = (survey.choice >= 0) & facts[survey.question.index]
        question = self.question = Partition(survey.question.index[used], len(facts))
        self._who = Partition(survey.respondent.index[used], len(survey.respondent))
        self._option_set, self._counts = layout.option_set, layout.counts
        choice = layout.places.argsort(0)[survey.choice[used], question.index]

        conviction = convictions(survey, Partition(survey.question.index, len(facts)))[used]
        self.weight = conviction / conviction.mean()

        camp = question.split(choice)
        member = np.empty(camp.count, np.intp)
        member[camp.index] = np.arange(len(choice))
        leading = np.zeros(len(facts))
        np.maximum.at(leading, question.index[member], camp.sizes)
        kept = camp.sizes >= _CONTENDER * leading[question.index[member]]
        self.asked, self.option = Partition(question.index[member[kept]], len(facts)), choice[member[kept]]
        self.shares = camp.sizes[kept] / self.asked.spread(question.sizes)

        each = question.spread(self.asked.sizes)
        self.vote = Partition(np.repeat(np.arange(len(each)), each), len(each))
        first_cell = question.spread(np.cumsum(self.asked.sizes) - self.asked.sizes)
        cells = np.arange(each.sum()) + self.vote.spread(first_cell - np.cumsum(each) + each)
        self.cell = Partition(cells, len(self.option))
        self._agrees = self.cell.spread(self.option) == self.vote.spread(choice)
        self._camp_size = self.vote.spread(camp.spread(camp.sizes))

        self._in_set = Partition(question.spread(self._option_set.index), self._option_set.count)
        self._label = self._in_set.split(choice)
        self._habit = self._who.split(self._in_set.index)
        self._own_label = self._habit.split(choice)
        self._truth = Partition(self.asked.spread(self._option_set.index), self._option_set.count).split(
            self.option
        )
        truth = self.cell.spread(self.option)
        self._pair, self.own_pair, self.own_truth = (
            Partition(self.vote.spread(part.index), part.count).split(truth)
            for part in (self._label, self._own_label, self._habit)
        )

    def normalised(self, scores: Floats, other: Floats) -> tuple[Floats, Floats]:
        """The probability of each cell, and of each of a question's other options, from their log scores."""
        others = self._counts - self.asked.sizes
        best = np.where(others > 0, other, -np.inf)
        np.maximum.at(best, self.asked.index, scores)
        odds, other_odds = np.exp(scores - self.asked.spread(best)), np.exp(np.minimum(other - best, 0))
        total = self.asked.total(odds) + others * other_odds
        return odds / self.asked.spread(total), other_odds / total

    def base_rates(self, belief: Floats) -> tuple[Floats, Floats]:
        """How often each contender is right on other questions, and a question's other options on average."""
        base = self._truth.others(belief) + PRIOR_COUNT
        everything = self._option_set.others(self.asked.total(belief)) + PRIOR_COUNT * self._counts
        other = (everything - self.asked.total(base)) / np.maximum(self._counts - self.asked.sizes, 1)
        return base, np.maximum(other, PRIOR_COUNT)

    def usual(self, belief: Floats) -> tuple[Floats, Floats]:
        """The chance of each entry from someone like its author, judged on other questions, and of each vote
        if the truth is no contender."""
        cell, vote, options = self.cell, self.vote, self.question.spread(self._counts)
        truth = cell.spread(belief)
        right = vote.total(truth * self._agrees)
        accuracy, own_accuracy = self._accuracies(right)
        wrong = 1 - right
        taste = (self._label.others(wrong) + 1) / (self._in_set.others(wrong) + options)
        own_taste = (self._own_label.others(wrong) + PRIOR_COUNT * taste) / (
            self._habit.others(wrong) + PRIOR_COUNT
        )

        voters = belief * self.asked.spread(self.question.sizes)
        # A question's votes share its own difficulty, so this prior is counted in whole questions.
        prior = PRIOR_COUNT * len(right) / np.count_nonzero(self.question.sizes)
        seen = self._truth.others(voters) + prior
        hit = cell.spread((self._truth.others(voters * self.shares) + prior * accuracy) / seen)
        alike = self._pair.spread(self._pair.total(truth)) - truth * self._camp_size
        evenly = (1 - accuracy) / (options - 1)
        # Among the wrong votes; it is not used where the vote agrees.
        mistake = np.minimum((alike + prior * vote.spread(evenly)) / cell.spread(seen) / (1 - hit), 1)
        own_hit = _shifted(hit, vote.spread(_odds(own_accuracy) / _odds(accuracy)))
        leaning = _odds(own_taste) / _odds(taste)
        usual = np.where(self._agrees, own_hit, (1 - own_hit) * _shifted(mistake, vote.spread(leaning)))
        return usual, (1 - own_accuracy) * _shifted(1 / (options - 1), _odds(own_taste) * (options - 1))

    def _accuracies(self, right: Floats) -> tuple[float, Floats]:
        """Everyone's share of right votes, and that of each vote's author on their other questions."""
        # The prior is halfway from chance to perfect, and nobody is taken to do worse than chance.
        chance = 1 / self.question.spread(self._counts)
        level = float(chance.mean())
        accuracy = max((right.sum() + FEW * (1 + level) / 2) / (len(right) + FEW), level)
        answered = self._who.spread(self._who.sizes) - 1
        own = (self._who.others(right) + FEW * accuracy) / (answered + FEW)
        return accuracy, np.maximum(own, chance)

    def expertise(self, belief: Floats) -> Floats:
        """Each respondent's accuracy from 0 for chance to 1, and its SD, as two rows."""
        right = self.vote.total(self.cell.spread(belief) * self._agrees)
        count = self._who.sizes + FEW
        accuracy = (self._who.total(right) + FEW * self._accuracies(right)[0]) / count
        chance = self._who.mean(1 / self.question.spread(self._counts))
        return np.asarray(
            np.array([accuracy - chance, np.sqrt(accuracy * (1 - accuracy) / (count + 1))]) / (1 - chance)
        )


def _odds(chance: Floats | float) -> Floats:
    return np.asarray(chance / (1 - chance))


def _shifted(chance: Floats, factor: Floats) -> Floats:
    """Multiply a chance's odds by a factor."""
    shifted: Floats = chance * factor / (1 + chance * (factor - 1))
    return shifted
