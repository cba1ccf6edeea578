"""The surprisingly popular answer (Prelec, Seung and McCoy 2017), its margin and its firmness."""

import numpy as np

from panelwise.arrays import Floats, Integers, ratio
from panelwise.crowds.choices.answers import ChoiceAnswers, leaders
from panelwise.crowds.choices.survey import ChoiceSurvey, smallest_share
from panelwise.messages import Message
from panelwise.options.crowds import MethodOptions
from panelwise.progress import announce
from panelwise.tables.column import groups

_RESAMPLES = 1000
_FEWEST_RESAMPLES = 100
_WORK = 200_000_000  # Resampled sums in all, beyond which a file gets fewer resamples.
_BATCH = 500_000  # Resampled sums held at once.
_GROUPS = 128  # A larger crowd is resampled as this many random groups.


def surprisingly_popular(survey: ChoiceSurvey, options: MethodOptions) -> ChoiceAnswers:
    """The option that is more popular than respondents predict."""
    scores, firmness = _scores_and_firmness(survey, options)
    leading = leaders(scores)
    winner, decided = leading.argmax(axis=1), leading.sum(axis=1) == 1
    margin = (survey.shares - survey.predicted_shares)[np.arange(len(winner)), winner]
    unpredicted = np.count_nonzero(np.isnan(survey.predicted_shares[:, 0]))
    warning = Message(
        "surprise.unpredicted",
        "Nobody predicted shares for {count:,} of the questions, so their votes decide.",
        count=unpredicted,
    )
    return ChoiceAnswers(
        survey,
        scores=scores,
        question_columns={
            "margin": np.where(decided, margin, np.nan),
            "firmness": np.where(decided, firmness, np.nan),
        },
        warnings=(warning,) if unpredicted else (),
    )


def tally(choice: Integers, predicted: Floats, group: Integers, count: int) -> Floats:
    """Sum all that the rule needs, as an array of (options + 1) × (options + 2) × `count` groups.

    The first axis is the vote, with non-voters last. The second holds the share predicted for each option,
    then the number who predicted, then the number of people.
    """
    width = predicted.shape[1]
    cells = np.where(choice < 0, width, choice).astype(np.int64) * count + group
    gave = ~np.isnan(predicted[:, 0])
    sums = np.empty((width + 1, width + 2, count))
    for place, weights in enumerate([*predicted.T, gave]):
        sums[:, place] = np.bincount(cells, np.where(gave, weights, 0), sums[:, 0].size).reshape(-1, count)
    sums[:, -1] = np.bincount(cells, minlength=sums[:, 0].size).reshape(-1, count)
    return sums


def actual_minus_predicted(sums: Floats) -> Floats:
    """Each option's share of the votes, less its mean predicted share."""
    return _shares(sums) - np.nan_to_num(_mean_prediction(sums))


def normalised_vote(sums: Floats, option_counts: Integers) -> Floats:
    """share(k) Σ_i p(i; k) / p(k; i) over the options with votes, scaled to sum to 1."""
    shares = _shares(sums)
    by_voters = ratio(sums[:-1, :-2], sums[:-1, -2:-1])
    # Where an option's voters predicted nothing, everyone's mean prediction stands in for theirs.
    by_voters = np.where(np.isnan(by_voters), _mean_prediction(sums), by_voters)
    by_voters = np.fmax(by_voters, smallest_share(option_counts))
    scores = shares * (by_voters / by_voters.swapaxes(0, 1) * (shares > 0)).sum(axis=1)
    return ratio(scores, scores.sum(axis=0))


def _shares(sums: Floats) -> Floats:
    return ratio(sums[:-1, -1], sums[:-1, -1].sum(axis=0))


def _mean_prediction(sums: Floats) -> Floats:
    return ratio(sums[:, :-2].sum(axis=0), sums[:, -2].sum(axis=0))


def _scores(sums: Floats, option_counts: Integers, options: MethodOptions) -> Floats:
    scores = actual_minus_predicted(sums)
    if options.surprise == "normalised" and (option_counts > 2).any():
        scores = np.where(option_counts > 2, normalised_vote(sums, option_counts), scores)
    return np.where(sums[:-1, -1] > 0, scores, -np.inf)


def _scores_and_firmness(survey: ChoiceSurvey, options: MethodOptions) -> tuple[Floats, Floats]:
    """Each option's score, and the share of Bayesian bootstrap resamples in which the leader wins again.

    Options without votes play no part, so questions go in batches with as many rows and voted options.
    """
    rows, sizes = np.argsort(survey.question.index, kind="stable"), np.bincount(survey.question.index)
    starts, widths = np.cumsum(sizes) - sizes, np.count_nonzero(survey.votes, axis=1)
    cells = (widths + 1) * (widths + 2)
    resamples = int(np.clip(_WORK // cells.sum(), _FEWEST_RESAMPLES, _RESAMPLES))
    # Every question meets the same weights, so its firmness does not depend on its name or neighbours.
    weights = np.random.default_rng(options.seed).exponential(size=(_GROUPS, resamples))
    scores, firmness, done = np.full(survey.votes.shape, -np.inf), np.full(len(sizes), np.nan), 0
    for alike in groups(sizes * (survey.width + 1) + widths):
        size, width = sizes[alike[0]], widths[alike[0]]
        if not width:
            continue
        count = min(size, _GROUPS)
        group = np.random.default_rng(options.seed).permutation(size) % count
        step = max(1, _BATCH // max(cells[alike[0]] * max(resamples, count), size * survey.width))
        for batch in np.split(alike, range(step, len(alike), step)):
            announce(Message("stage.resampling", "Resampling respondents"), done / len(sizes))
            voted = np.nonzero(survey.votes[batch])[1].reshape(-1, width)
            choice, predicted = _among(survey, rows[starts[batch, None] + np.arange(size)], voted)
            owner, offered = np.arange(len(batch)), survey.option_counts[batch]
            sums = tally(choice.ravel(), predicted.reshape(-1, width), owner.repeat(size), len(batch))
            found = scores[batch[:, None], voted] = _scores(sums, offered, options).T

            slots = (
                group[_order_by_content(choice, predicted, found).argsort(axis=1)] + count * owner[:, None]
            )
            sums = tally(choice.ravel(), predicted.reshape(-1, width), slots.ravel(), len(batch) * count)
            resampled = (sums.reshape(-1, count) @ weights[:count]).reshape(*sums.shape[:2], -1, resamples)
            again = _scores(resampled, offered[:, None], options)
            firmness[batch] = (again[found.argmax(axis=1), owner] >= again.max(axis=0)).mean(axis=1)
            done += len(batch)
    return scores, firmness


def _among(survey: ChoiceSurvey, rows: Integers, voted: Integers) -> tuple[Integers, Floats]:
    """The votes and predictions in questions × `rows`, among each question's `voted` options alone."""
    predictions = survey.responses.predictions
    assert predictions is not None
    choice = survey.choice[rows]
    place = (voted[:, None] < choice[..., None]).sum(axis=2)
    predicted = predictions.take(rows.ravel()).by_option(survey.width).reshape(*rows.shape, -1)
    return np.where(choice < 0, -1, place), np.take_along_axis(predicted, voted[:, None], axis=2)


def _order_by_content(choice: Integers, predicted: Floats, scores: Floats) -> Integers:
    """Order each question's rows by what they say, so that renaming people or options changes no draw."""
    standing = np.where(np.isfinite(scores), scores, -1)
    key = np.where(choice < 0, -2, np.take_along_axis(standing, choice, axis=1)) * np.pi
    key += np.einsum("qrk,qk->qr", np.nan_to_num(predicted, nan=-9), np.exp(standing))
    return key.argsort(axis=1)
