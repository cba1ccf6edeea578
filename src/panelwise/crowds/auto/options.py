"""`auto` for questions with options."""

import numpy as np

from panelwise.crowds.auto.calibration import calibrate, read_records
from panelwise.crowds.auto.confusion import allow_for_confusions
from panelwise.crowds.auto.consensus import hedged, softmax
from panelwise.crowds.auto.constants import Constants
from panelwise.crowds.auto.evidence import gather
from panelwise.crowds.auto.fit import fit
from panelwise.crowds.survey import Survey
from panelwise.crowds.verdict import Convergence, Floats, Verdict
from panelwise.errors import InputError
from panelwise.tables.text import counted

MOST_CELLS = 20_000_000


def choose(survey: Survey, constants: Constants) -> Verdict:
    """Each option's probability, and each respondent's expertise."""
    if len(survey.responses) * survey.width > MOST_CELLS:
        raise InputError(
            f"{survey.responses.reading.name}: {len(survey.responses):,} responses × {survey.width:,} "
            f"options is more than auto's limit of {MOST_CELLS:,}. Split the file, or use --method majority."
        )
    evidence = gather(survey, constants)
    fitted = fit(evidence, constants)
    scores = allow_for_confusions(evidence, _toward_pool(fitted.scores, evidence.pool))
    expertise = np.array([fitted.panel.expertise, fitted.panel.expertise_sd])
    details, notes = {"trust": fitted.trust, "rounds": fitted.rounds}, []
    key = (evidence.places == (np.nan if survey.known is None else survey.known)).astype(float)
    answered = evidence.question.sizes > 0
    if (key * answered).any():
        records = read_records(evidence, key, constants.trust)
        corrected = calibrate(scores, records.scores, evidence.menu, key * answered)
        scores, share = corrected.scores, corrected.record_share
        expertise += share * ([records.skill, records.skill_sd] - expertise)
        details |= {"evidence_factor": corrected.factor, "record_share": share}
        notes.append(
            f"The known answers multiplied the weight of the crowd's evidence by {corrected.factor:.2f}, "
            f"and respondents' records on them got {share:.0%} of the say."
        )
    # A question with one option was given it, though that tells nothing about anyone.
    answered |= survey.votes.any(axis=1)
    if lone := np.count_nonzero(answered & (evidence.option_counts == 1) & ~key.any(0)):
        notes.append(
            "A probability compares only the answers that were given, so it is 100% on "
            f"{counted(int(lone), 'question')} with just one."
        )
    probabilities = np.empty_like(key)
    found = np.where(answered, hedged(scores, np.isfinite(evidence.log_prior)), np.nan)
    np.put_along_axis(probabilities, evidence.places, np.where(key.any(0), key, found), 0)
    expertise[:, evidence.respondent.sizes == 0] = np.nan
    return Verdict(
        probabilities=probabilities.T,
        respondent_columns={"expertise": expertise[0], "expertise_sd": expertise[1]},
        details=details,
        notes=tuple(notes),
        convergence=Convergence(fitted.converged),
    )


def _toward_pool(scores: Floats, pool: Floats) -> Floats:
    """Meet the crowd's own probabilities halfway: without predictions, chance looks just like ignorance."""
    with np.errstate(divide="ignore"):
        return np.where(np.isnan(pool), scores, np.log((softmax(scores) + pool) / 2))
