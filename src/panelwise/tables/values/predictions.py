"""Predicted shares: which option each is for, and whether they add up."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from panelwise.arrays import Floats, Integers, Mask
from panelwise.errors import InputError
from panelwise.messages import Message, Setting
from panelwise.tables import limits
from panelwise.tables.column import Column, run_starts
from panelwise.tables.ledger import Ledger, way
from panelwise.tables.responses import Predictions
from panelwise.tables.text import yes_no
from panelwise.tables.values.choices import Choices, labels_by_question
from panelwise.tables.votes import NamedShares, Votes

_OF_AGREEING = way(Message("way.share_agree", "Those who agree with the respondent"), share_of="agree")
# Typed shares such as 33, 33, 33 or 30, 30, 35 miss the whole by this much at most, and are scaled to it.
_SLACK = 0.05 + 1e-9


def declared_options(votes: Votes, ledger: Ledger) -> dict[int, list[str]]:
    """The options of each question whose shares name theirs. One option may be left to the remainder."""
    if votes.named is None:
        return {}
    question, named = votes["question"], votes.named
    declared = labels_by_question(question.take(named.vote), named.option)
    answers = labels_by_question(question, votes["answer"]) if "answer" in votes.columns else {}
    total = np.bincount(named.vote, np.nan_to_num(named.share), len(votes))
    short = np.bincount(question.codes, (total > 0) & (total < 1 - _SLACK), len(question.values))
    predicting = np.bincount(question.codes, total > 0, len(question.values))
    for code, options in declared.items():
        is_numbered = any(answer in set("23456789") for answer in answers.get(code, ()))
        if all(yes_no(option) is not None for option in options) and not is_numbered:
            continue
        others = [answer for answer in answers.get(code, []) if answer not in options]
        if len(others) == 1 and (len(options) == 1 or short[code] > predicting[code] / 2):
            options += others
        elif len(options) == 1 and not others:
            options.append("(other)")
        elif others and (len(options) == 1 or short[code] > predicting[code] / 2):
            raise ledger.error(
                Message(
                    "shares.lacking",
                    "the question {question:quoted} has predicted shares for {options:list} but not for "
                    "{others:list}. Give a share for every option, or for all but one.",
                    question=question.values[code],
                    options=options,
                    others=others,
                )
            )
    return declared


def predicted_shares(
    votes: Votes, choices: Choices, choice: NDArray[np.int32], share_of: str | None, ledger: Ledger
) -> Predictions | None:
    """Each vote's shares, or None if nobody gave any."""
    if votes.named is None and "predicted_share" not in votes.numbers:
        return None
    if votes.named is None:
        found = Predictions.of_every_option(np.full((len(votes), 2), np.nan))
    else:
        found = _named(votes, votes.named, choices, ledger)
    if "predicted_share" in votes.numbers:
        if votes.named is not None:
            found.place[~found.given, :2] = 0, 1
        _fill_unnamed(found.share, votes, choices, choice, share_of, ledger)
    return found if found.given.any() else None


def _side_by_side(
    votes: Votes, named: NamedShares, choices: Choices, ledger: Ledger
) -> tuple[Predictions, Mask, Mask]:
    """The shares as typed, where one blank takes the remainder. Also who gave any, and who gave one twice."""
    sizes, width = choices.sizes()[votes["question"].codes], limits.OPTIONS
    place = choices.places(votes["question"].codes[named.vote], named.option)
    typed = ~np.isnan(named.share) & (place >= 0)
    key = (named.vote.astype(np.int64) * width + place)[typed]
    order = np.argsort(key, kind="stable")
    key, share = key[order], named.share[typed][order]
    del order
    first = run_starts(key)
    twice = np.bincount(key[1:][~first[1:] & (share[1:] != share[:-1])] // width, minlength=len(votes)) > 0
    if not first.all():
        key, share = key[first], share[first]
    count = np.bincount(key // width, minlength=len(votes))
    short = np.flatnonzero(count == sizes - 1)
    most = max(2, int(count.max()), int(sizes[short].max(initial=0)))
    if len(votes) * most > limits.CELLS:
        raise ledger.error(
            Message(
                "shares.too_many",
                "there are more than {limit:,} predicted shares. Split the questions over files.",
                limit=limits.CELLS,
            )
        )
    shares, places = np.zeros((len(votes), most)), np.zeros((len(votes), most), np.int16)
    filled = np.arange(most) < count[:, None]
    shares[filled], places[filled] = share, key % width
    # The blank option's place is what the others' places lack of the sum of all.
    places[short, count[short]] = (sizes * (sizes - 1) // 2 - places.sum(axis=1))[short]
    shares[short, count[short]] = np.maximum(0, 1 - shares.sum(axis=1)[short])
    return Predictions(shares, places), count > 0, twice


def _named(votes: Votes, named: NamedShares, choices: Choices, ledger: Ledger) -> Predictions:
    found, given, twice = _side_by_side(votes, named, choices, ledger)
    shares = found.share
    total = shares.sum(axis=1)
    zeros, wrong = given & (total == 0), given & (total > 0) & (np.abs(total - 1) > _SLACK) & ~twice
    sums = Column.of(f"{value:.0%}" for value in total[wrong])
    if wrong.sum() > max(2, given.sum() / 2):
        raise ledger.error(
            Message(
                "shares.wrong_sums",
                "the predicted shares add up to {sum}, and {share:.0%} of all predictions miss 100%. Give "
                "a share for every option.",
                sum=sums[0],
                share=wrong.sum() / given.sum(),
            ),
            votes.rows[wrong.argmax()],
        )
    header = (
        votes["question"]
        if votes.across
        else Column.constant(
            ledger.columns.get("predicted_share", ledger.columns.get("option", "")), len(votes)
        )
    )
    ledger.drop(
        zeros,
        votes.rows,
        header,
        "0%",
        Message("shares.all_zero", "predicted shares that are all 0; the vote stays"),
    )
    ledger.drop(
        twice,
        votes.rows,
        header,
        "",
        Message("shares.twice", "two different shares for one option; the vote stays"),
        warn=True,
    )
    ledger.drop(
        np.ones(len(sums), np.bool_),
        votes.rows[wrong],
        header.take(wrong),
        sums,
        Message("shares.wrong_sum", "the shares do not add up to 100%; the vote stays"),
        warn=True,
    )
    shares /= np.where(given & ~zeros & ~wrong & ~twice, total, np.nan)[:, None]
    ledger.notes.append(Message("shares.named", "Each predicted share is for the option named with it."))
    return found


def _fill_unnamed(
    shares: Floats,
    votes: Votes,
    choices: Choices,
    choice: NDArray[np.int32],
    share_of: str | None,
    ledger: Ledger,
) -> None:
    share, question = votes.numbers["predicted_share"], votes["question"]
    given = ~np.isnan(share) & np.isnan(shares[:, 0])
    agree = agreeing(votes, share_of)
    unclear = given & ~np.where(
        agree, (choices.sizes() <= 2)[question.codes], choices.are_yes_no()[question.codes]
    )
    if unclear.any():
        row = int(unclear.argmax())
        raise unclear_share(
            question[row], choices.lists[choices.of_question[question.codes[row]]], votes.rows[row], ledger
        )
    header = ledger.columns.get("predicted_share", "")
    ledger.drop(
        given & agree & (choice < 0),
        votes.rows,
        header,
        "",
        Message("shares.no_answer", "a share who agree, with no answer to agree with"),
        warn=True,
    )
    given &= ~agree | (choice >= 0)
    second = np.where(agree & (choice == 0), 1 - share, share)
    lone = given & (choices.sizes() < 2)[question.codes]
    ledger.drop(
        lone,
        votes.rows,
        header,
        "",
        Message("shares.lone", "all gave one answer, and the other option is unknown; the vote stays"),
    )
    given &= ~lone
    shares[given, 2:] = 0
    np.copyto(shares[:, 0], 1 - second, where=given)
    np.copyto(shares[:, 1], second, where=given)
    if (given & agree).any():
        ledger.notes.append(
            Message(
                "shares.of_agreeing",
                "The predicted share is read as the share of others who agree with the respondent.",
            )
        )
    if (given & ~agree).any():
        ledger.notes.append(
            Message("shares.of_yes", "The predicted share is read as the share of others who answer yes.")
        )
    voted = given & (choice >= 0)
    if _looks_turned(question.codes[voted], choice[voted] == 1, second[voted]):
        other = "yes" if agree[voted].all() else "agree"
        if share_of is None:
            ledger.doubt(
                Message(
                    "doubt.share_of",
                    "the predictions of those who answer no run the wrong way. Whom does the share count?",
                ),
                *sorted(
                    [_OF_AGREEING, way(Message("way.share_yes", "Those who answer yes"), share_of="yes")],
                    key=lambda one: one.settings[0].value != other,
                ),
                column=header,
            )
        else:
            ledger.warnings.append(
                Message(
                    "shares.turned",
                    "In {file}, the predictions of those who answer no run the wrong way. They look right "
                    "with {option}.",
                    file=ledger.title,
                    option=Setting("share_of", other),
                )
            )


def agreeing(votes: Votes, share_of: str | None) -> Mask:
    """Where an unnamed share counts those who agree with the respondent."""
    if share_of is None and votes.agree is not None:
        return votes.agree
    return np.full(len(votes), share_of == "agree")


def unclear_share(question: str, answers: Sequence[str], row: int, ledger: Ledger) -> InputError:
    problem = Message(
        "shares.unclear",
        "the question {question:quoted} has the answers {answers:list}, so it is not clear which one the "
        "predicted "
        "share is for. If it is a fixed one, add an option column or a predicted_<option> column for each.",
        question=question,
        answers=answers,
    )
    header = ledger.columns.get("predicted_share", "")
    if len(answers) > 2:
        return ledger.error(problem, row, header)
    return ledger.doubt(problem, _OF_AGREEING, row=row, column=header)


def _looks_turned(question: Integers, yes: Mask, share: Floats) -> bool:
    """Whether the no-voters' shares of yes plainly run the wrong way.

    Across questions, both sides expect more yeses where there are more. A share of those who agree, read as a
    share of yeses, reverses that for the no-voters alone.
    """
    if not len(question):
        return False
    sides = [np.bincount(question, side) for side in (~yes, yes)]
    both = (sides[0] > 0) & (sides[1] > 0)
    if both.sum() < 8:
        return False
    no_mean, yes_mean = (
        np.bincount(question, share * side)[both] / count[both]
        for side, count in zip((~yes, yes), sides, strict=True)
    )
    # People expect their own answer to be commoner than its opponents do, not rarer.
    lead = no_mean - yes_mean
    if lead.mean() > max(0.1, 4 * lead.std(ddof=1) / np.sqrt(len(lead))) and no_mean.mean() > 0.5:
        return True
    actual = sides[1][both] / (sides[0] + sides[1])[both]
    if min(no_mean.std(), yes_mean.std(), actual.std()) < 1e-9:
        return False
    # Fisher's z: the correlations in standard errors.
    no_trend, yes_trend = (
        np.arctanh(0.9999 * np.corrcoef(mean, actual)[0, 1]) * np.sqrt(both.sum() - 3)
        for mean in (no_mean, yes_mean)
    )
    return bool(no_trend < -2 and yes_trend > 1 and yes_trend - no_trend > 3.5)
