"""`auto` for questions with options."""

import numpy as np

from panelwise.crowds.auto.calibration import calibrate
from panelwise.crowds.auto.confusion import allow_for_confusions
from panelwise.crowds.auto.consensus import softmax
from panelwise.crowds.auto.constants import Constants
from panelwise.crowds.auto.evidence import gather
from panelwise.crowds.auto.fit import fit
from panelwise.crowds.survey import Survey
from panelwise.crowds.verdict import Convergence, Floats, Verdict
from panelwise.errors import InputError

MOST_CELLS = 20_000_000
# The share of questions on which the responses are taken to be no guide at all, so that nothing is certain.
_MISLED = 0.01


def choose(survey: Survey, constants: Constants) -> Verdict:
    """Each option's probability, and each respondent's expertise."""
    if len(survey.responses) * survey.width > MOST_CELLS:
        raise InputError(
            f"{survey.responses.reading.name}: {len(survey.responses):,} responses × {survey.width:,} "
            f"options is more than auto's limit of {MOST_CELLS:,}. Split the file, or use --method majority."
        )
    evidence = gather(survey, constants)
    key = (evidence.places == (np.nan if survey.known is None else survey.known)).astype(float)
    known = key.any(0)
    ruled_out = np.where(known & (key == 0), -np.inf, 0)
    fitted = fit(evidence, ruled_out, constants)
    scores = _toward_pool(fitted.support + fitted.log_prior, evidence.pool)
    scores = allow_for_confusions(evidence, scores, ruled_out)
    details, notes = {"trust": fitted.trust, "rounds": fitted.rounds}, []
    answered = evidence.question.sizes > 0
    if (known & answered).any():
        scores, factor = calibrate(scores, fitted.log_prior, evidence.menu, key * answered)
        details["evidence_factor"] = factor
        notes.append(f"The known answers multiplied the weight of the crowd's evidence by {factor:.2f}.")
    # A question with one option was given it, though that tells nothing about anyone.
    answered |= survey.votes.any(axis=1)
    probabilities = np.empty_like(key)
    even = np.isfinite(evidence.log_prior) / evidence.option_counts
    hedged = (1 - _MISLED) * softmax(scores) + _MISLED * even
    found = np.where(known, key, np.where(answered, hedged, np.nan))
    np.put_along_axis(probabilities, evidence.places, found, 0)
    silent = evidence.respondent.sizes == 0
    return Verdict(
        probabilities=probabilities.T,
        respondent_columns={
            "expertise": np.where(silent, np.nan, fitted.panel.expertise),
            "expertise_sd": np.where(silent, np.nan, fitted.panel.expertise_sd),
        },
        details=details,
        notes=tuple(notes),
        convergence=Convergence(fitted.converged),
    )


def _toward_pool(scores: Floats, pool: Floats) -> Floats:
    """Meet the crowd's own probabilities halfway: without predictions, chance looks just like ignorance."""
    with np.errstate(divide="ignore"):
        return np.where(np.isnan(pool), scores, np.log((softmax(scores) + pool) / 2))
