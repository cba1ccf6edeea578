"""`auto` for questions with options."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from panelwise.arrays import Floats
from panelwise.crowds.arrays import mean_by
from panelwise.crowds.choices.answers import ChoiceAnswers
from panelwise.crowds.choices.auto.confusion import fit_confusions
from panelwise.crowds.choices.auto.constants import Constants
from panelwise.crowds.choices.auto.evidence import first_given, gather, mean_given
from panelwise.crowds.choices.auto.fit import fit
from panelwise.crowds.choices.auto.forecasts import forecast
from panelwise.crowds.choices.auto.known import calibrate, read_records
from panelwise.crowds.choices.auto.layout import OptionLayout
from panelwise.crowds.choices.auto.ordinary import chance_of_ordinary
from panelwise.crowds.choices.survey import ChoiceSurvey
from panelwise.crowds.contract import Convergence
from panelwise.messages import Message
from panelwise.options.crowds import MethodOptions

_CHOSEN = Constants()
_BEYOND_VOTES = ("predicted_share", "probability")


@dataclass
class _Facts:
    """What a model makes of the questions of fact."""

    probabilities: Floats
    """Options × questions."""
    expertise: Floats
    """Each respondent's, and its SD, as two rows."""
    details: dict[str, float] = field(default_factory=dict)
    converged: bool = True


def auto(survey: ChoiceSurvey, options: MethodOptions, constants: Constants = _CHOSEN) -> ChoiceAnswers:
    """Each option's probability, and each respondent's expertise."""
    layout, question = OptionLayout.of(survey), survey.question.index
    answered = np.bincount(question[survey.answered], minlength=len(layout.counts)) > 0
    future = survey.forecasts | options.forecasts
    facts = answered & ~future
    key = layout.places == (np.nan if survey.known is None else survey.known)
    plain = not any(map(survey.has, _BEYOND_VOTES)) and 2 * (layout.counts[facts] > 2).sum() > facts.sum()
    if not facts.any():
        found = _Facts(layout.even, np.full((2, len(survey.respondent)), np.nan))
    elif plain:
        found = _from_confusions(survey, layout, facts, key * facts * 1.0)
    else:
        found = _from_consensus(survey, layout, facts, key * facts * 1.0, constants)
    chances = found.probabilities
    if future.any():
        chances = np.where(future, layout.from_survey(forecast(survey)), chances)
    chances = layout.to_survey(np.where(key.any(0), key, np.where(answered, chances, np.nan)))
    # What is left of a lone answer's probability belongs to answers that nobody gave.
    chances[survey.option_counts == 1, 1] *= 0
    return ChoiceAnswers(
        survey,
        probabilities=chances,
        respondent_columns={"expertise": found.expertise[0], "expertise_sd": found.expertise[1]},
        details=found.details,
        notes=tuple(_notes(found.details, int((answered & future).sum()))),
        convergence=Convergence(found.converged),
    )


def _from_consensus(
    survey: ChoiceSurvey, layout: OptionLayout, facts: NDArray[np.bool_], key: Floats, constants: Constants
) -> _Facts:
    evidence = gather(survey, layout, facts, constants)
    fitted = fit(evidence, constants)
    found = _Facts(
        fitted.probabilities,
        np.array([fitted.people.expertise, fitted.people.expertise_sd]),
        {"trust": fitted.trust, "rounds": fitted.rounds},
        fitted.converged,
    )
    votes, yes = layout.from_survey(survey.votes), mean_by(survey.question, survey.probability)
    stated = np.zeros(survey.votes.shape)
    stated[:, 0], stated[:, 1] = 1 - yes, yes
    stated = np.where(np.isnan(yes) | (layout.counts > 2), np.nan, layout.from_survey(stated))
    if evidence.expected is None:
        # Without predictions nothing tells chance from ignorance, so stated probabilities keep even odds.
        ordinary, face_value = 0.5, first_given(stated, found.probabilities)
    else:
        ordinary = found.details["ordinary"] = chance_of_ordinary(evidence, votes, fitted.probabilities)
        face_value = mean_given([(votes + layout.even) / (votes.sum(0) + 1), stated])
    found.probabilities += ordinary * (face_value - found.probabilities)
    if key.any():
        records = read_records(evidence, key)
        corrected = calibrate(found.probabilities, records.probabilities, layout, key)
        found.probabilities = corrected.probabilities
        found.expertise += corrected.record_share * ([records.skill, records.skill_sd] - found.expertise)
        found.details |= {"evidence_factor": corrected.factor, "record_share": corrected.record_share}
    found.expertise[:, evidence.respondent.sizes == 0] = np.nan
    return found


def _from_confusions(
    survey: ChoiceSurvey, layout: OptionLayout, facts: NDArray[np.bool_], key: Floats
) -> _Facts:
    probabilities, expertise = fit_confusions(survey, layout, facts, key)
    if not key.any():
        return _Facts(probabilities, expertise)
    # This model has already learned respondents' records from the known answers.
    corrected = calibrate(probabilities, probabilities, layout, key)
    return _Facts(corrected.probabilities, expertise, {"evidence_factor": corrected.factor})


def _notes(details: dict[str, float], forecasts: int) -> list[Message]:
    notes = []
    if details.get("ordinary", 0) > 0.9:
        notes.append(
            Message(
                "auto.ordinary",
                "The majorities are clear and the crowd foresaw them, so the answers follow the votes.",
            )
        )
    if forecasts:
        notes.append(
            Message(
                "auto.forecasts",
                "Nobody can know the outcome of a forecast, so the probabilities of "
                "{count:question|questions} stay close to the crowd's own.",
                count=forecasts,
            )
        )
    if "evidence_factor" in details:
        notes.append(
            Message(
                "auto.known_factor",
                "The known answers multiplied the weight of the crowd's evidence by {factor:.2f}.",
                factor=details["evidence_factor"],
            )
        )
    if details.get("record_share", 0) >= 0.005:
        notes.append(
            Message(
                "auto.known_records",
                "Respondents' records on the known questions got {share:.0%} of the say.",
                share=details["record_share"],
            )
        )
    return notes
