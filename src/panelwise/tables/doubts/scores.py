"""Scores and answers that may not be meant: codes, slips, and a rater who used another scale.

A low score is never doubted unless it is negative: a lone 0 among marks from 60 to 95 is real.
"""

import re
from collections.abc import Sequence

import numpy as np

from panelwise.arrays import Floats, Integers, Mask
from panelwise.messages import Message
from panelwise.options.reading import RatingOptions
from panelwise.tables import limits
from panelwise.tables.column import Column, combinations_of, groups, joint_key
from panelwise.tables.ledger import Ledger, way
from panelwise.tables.marks import Marks
from panelwise.tables.text import id_key
from panelwise.tables.values.numbers import is_among

NEGATIVE_CODES = [-1, -7, -8, -9, -66, -77, -88, -97, -98, -99, -888, -999, -9999]
HIGH_CODES = [77, 88, 97, 98, 99, 888, 999, 9999, 99999]
# Fewer scores than this say little about where a scale ends.
_ENOUGH = 20
_USUAL_TOPS = np.array([1, 3, 4, 5, 7, 10, 20, 30, 50, 100, np.inf])
_ROUND_TOPS = np.array([1, 5, 10, 20, 100])
_MOST_ASKED = 10
# In a normal tail with an SD of 0.85 points, the ratio of neighbouring counts falls by this at each point.
_THINNING = 0.25
# Where so many are expected, one or none come 4% of the time.
_MISSED = 5
_ABSTAINS = re.compile(
    r"[\W_]*(abstain(ed)?|skip(ped)?|no answer|invalid|(parse[ _])?error|棄権)[\W_]*", re.I
)


def ask_about_strays(marks: Marks, score: Floats, options: RatingOptions, ledger: Ledger) -> Mask:
    """Ask about scores that lie far from the rest, where no scale is stated. Return those to leave out."""
    stray = _negative(score)
    if (high := _high(score, ~stray, marks)).any():
        stray |= high & ~_are_confirmed(score, marks)
    stray |= _just_past_the_end(score, ~stray, marks)
    if options.as_typed:
        stray &= ~marks["score"].where(is_among(options.as_typed))
    if not stray.any() or stray.all():
        return np.zeros_like(stray)
    alike = ~stray & (marks["criterion"].codes == marks["criterion"].codes[stray.argmax()])
    rest = score[alike if alike.any() else ~stray]
    # A judge's log holds what was parsed from each reply. There, -1 or a lone 85 out of 10 is a failed call.
    failed = stray & (score > 5 * rest.max()) & (rest.max() <= 10)
    failed &= failed.sum() <= max(1, len(score) / 100)
    failed |= stray & (score == -1) & (rest.min() > 0)
    failed &= marks.from_models
    reason = Message("scores.failed_call", "a failed call, going by its score")
    ledger.drop(failed, marks.rows, marks["header"], marks["score"], reason, warn=True)
    if (asked := stray & ~failed).any():
        values, first = tuple(marks["score"].take(asked).in_order().used()), int(asked.argmax())
        ledger.doubt(
            Message(
                "doubt.stray",
                "{values:list} in {count:score|scores}, while the others run from {low:g} to {high:g}. Are "
                "these real?",
                values=values,
                count=int(asked.sum()),
                low=rest.min(),
                high=rest.max(),
            ),
            way(Message("way.missing", "No: slips, or codes for no value"), missing=values),
            way(Message("way.real", "Yes, count them"), as_typed=values),
            row=marks.rows[first],
            column=marks["header"][first],
        )
    return stray


def ask_about_answers(answer: Column, rows: Integers, meant: Sequence[str], ledger: Ledger) -> Mask:
    """Ask about answers that look like a code for none, such as -1 beside 0 and 1. Return those."""
    said = answer.used() if len(answer.values) <= limits.OPTIONS else []
    numbers = {text: float(text) for text in said if re.fullmatch(r"-?\d+(\.0+)?", text)}
    rest = {value for value in numbers.values() if value not in (*NEGATIVE_CODES, *HIGH_CODES)}
    if rest - {9} in ({0, 1}, {1, 2}, {0, 1, 2}, {1, 2, 3}, {1, 2, 3, 4}, {1, 2, 3, 4, 5}):
        rest.discard(9)  # Beside a few small codes, 9 is the usual one for no answer.
    # -1 beside 1 alone, or beside -2, is a label like the others.
    is_short = min(rest, default=0) >= 0 and max(rest, default=0) <= 20 and len(said) > 2
    codes = tuple(
        text
        for text in sorted(said)
        if id_key(text) not in map(id_key, meant)
        and (_ABSTAINS.fullmatch(text) or (is_short and text in numbers and numbers[text] not in rest))
    )
    return ask_about_codes(answer, codes if len(codes) < len(said) - 1 else (), rows, ledger)


def ask_about_codes(answer: Column, codes: tuple[str, ...], rows: Integers, ledger: Ledger) -> Mask:
    """Ask whether these texts stand for no answer. Return where they are."""
    doubted = answer.where(codes.__contains__) if codes else np.zeros(len(answer), np.bool_)
    if doubted.any():
        ledger.doubt(
            Message(
                "doubt.abstain",
                "{values:list} in {count:answer|answers} may stand for no answer. Is it an answer?",
                values=codes,
                count=int(doubted.sum()),
            ),
            way(Message("way.abstains", "No, it stands for no answer"), missing=codes),
            way(Message("way.is_answer", "Yes, it is an answer"), as_typed=codes),
            row=rows[doubted].min(),
        )
    return doubted


def _negative(score: Floats) -> Mask:
    if score.min() >= 0 or score.max() < 0:
        return np.zeros(len(score), np.bool_)
    rest, negative = score[score >= 0], np.unique(score[score < 0]).tolist()
    top = min(_ceiling(rest), rest.max())
    # Scales such as -1 to 1 are common, and so is -2 to 2, but then -2 is there too.
    if top > 1 and set(negative) <= set(NEGATIVE_CODES):
        return score < 0
    # Far below everything else, as -99 is on a scale from -3 to 3.
    sizes = np.maximum([*(-value for value in negative[1:]), 0], max(top, 1))
    for value, size in reversed(list(zip(negative[:5], sizes, strict=False))):
        if -value > 2.5 * size and (value in NEGATIVE_CODES or (score <= value).mean() < 0.1):
            return np.asarray(score <= value)
    is_lone = top > 1 and rest.min() - negative[-1] > 2 and (score < 0).sum() <= max(1, 0.02 * len(score))
    return (score < 0) & is_lone


def _high(score: Floats, among: Mask, marks: Marks) -> Mask:
    everywhere, high = _ceiling(score[among]), np.zeros_like(among)
    for rows in groups(marks["criterion"].codes):
        own = score[rows]
        high[rows] = own > (_ceiling(own[among[rows]]) if _ENOUGH <= len(rows) < len(score) else everywhere)
    if high.any():
        # Where most of a task's scores are high, it has a longer scale than the other tasks.
        for rows in groups(joint_key(marks["task"], marks["criterion"])):
            if len(rows) > 2 and (high[rows] & ~np.isin(score[rows], HIGH_CODES)).mean() > 0.5:
                high[rows] = score[rows] > _ceiling(score[rows])
    return high


def expected_above(score: Floats, top: float) -> float:
    """How many scores to expect a point above `top`, if the scale went on and they thinned out as usual."""
    at_top, below = (int(np.sum((score > end - 1) & (score <= end))) for end in (top, top - 1))
    return float(_THINNING * at_top * min(at_top / max(below, 1), 2))


def _just_past_the_end(score: Floats, among: Mask, marks: Marks) -> Mask:
    """A lone 6 among so many 5s that a longer scale would have had more, and the same of 11 and 10."""
    lone = np.zeros_like(among)
    for rows in groups(marks["criterion"].codes):
        own = score[rows]
        for top in 5, 10:
            above = among[rows] & (own > top)
            if 0 < above.sum() <= 1 + len(own) // 1000 and expected_above(own, top) >= _MISSED * above.sum():
                lone[rows] |= above
    return lone


def _are_confirmed(score: Floats, marks: Marks) -> Mask:
    """Where another rater gave the same work nearly as much, so that the work itself is outstanding."""
    work = joint_key(marks["person"], marks["task"], marks["criterion"])
    order = np.lexsort([score, work])
    lower, higher = order[:-1], order[1:]
    close = (work[lower] == work[higher]) & (score[lower] >= 0.6 * score[higher])
    close &= marks["rater"].codes[lower] != marks["rater"].codes[higher]
    close &= ~(np.isin(score[lower], HIGH_CODES) & (score[lower] == score[higher]))
    confirmed = np.zeros(len(score), np.bool_)
    confirmed[lower[close]] = confirmed[higher[close]] = True
    return confirmed


def _ceiling(score: Floats) -> float:
    """The score above which any lies apart from the rest."""
    values, counts = np.unique(score, return_counts=True)
    if len(values) < 2:
        return np.inf
    # Each entry below is for a cut just above that value.
    top, following, under = values[:-1], values[1:], np.cumsum(counts)[:-1]
    over, size, is_code = len(score) - under, np.maximum(top, -values[0]), np.isin(values, HIGH_CODES)
    uncoded_over = np.cumsum((counts * ~is_code)[::-1])[::-1][1:]
    has_spread = (top > 0) & (np.arange(len(top)) >= np.where(under >= _ENOUGH, 1, 2) - is_code[1:])
    far = has_spread & (following > np.maximum(9, np.where(under >= _ENOUGH, 2, 4) * size))
    wide_gap = has_spread & (following - top > np.maximum(2, (top - min(values[0], 1)) / 2))
    apart = (
        (far & (uncoded_over <= max(1, 0.1 * len(score))) & (over < under))
        | (far & (following > 4 * top) & (over <= len(score) / 4))
        | (wide_gap & (under >= 2 * _ENOUGH) & (over <= max(1, 0.01 * len(score))))
        # 9 is the usual code for no score on a scale of up to 5.
        | ((top <= 5) & (following == 9) & (values[-1] == 9) & (under >= np.maximum(_ENOUGH, 6 * over)))
        | ((top > 0) & (following > np.maximum(10, 6 * size)) & (over < under))
    )
    return float(top[apart].min(initial=np.inf))


def ask_about_raters(marks: Marks, score: Floats, options: RatingOptions, ledger: Ledger) -> Mask:
    """Ask about each rater who seems to have used another scale than the rest. Return their scores."""
    rater, doubted = marks["rater"], np.zeros(len(score), np.bool_)
    usable = (score >= 0) & ~(np.isin(score, HIGH_CODES) & (np.median(score[:: len(score) // 999 + 1]) <= 10))
    suspects, common = _off_the_common_scale(rater, score, usable)
    if not len(suspects):
        return doubted
    work = combinations_of(marks["person"], marks["task"], marks["criterion"])[1]
    ordinary = usable & ~np.isin(rater.codes, suspects)
    others = (np.bincount(work, score * ordinary) / np.maximum(np.bincount(work, ordinary), 1))[work]
    settled = set(map(id_key, [*options.as_typed, *(rule.rpartition("=")[0] for rule in options.rescale)]))
    asked = 0
    for code in suspects[: 20 * _MOST_ASKED]:
        own, name = rater.codes == code, rater.values[code]
        shared = own & usable & (others > 0)
        if shared.sum() < 2 or id_key(name) in settled or asked == _MOST_ASKED:
            continue
        if not (top := _own_top(score[own & usable], score[shared], others[shared], common)):
            continue
        low = int(common <= 10 and 1 < top <= 10 and score[ordinary | own].min() >= 1)
        # The others' highest score shows where their scale ends better than most raters' does.
        rule = f"{name}={low}-{top:g}:{low}-{_usual_top(score[ordinary], 0.99):g}"
        ways = [
            way(
                Message("way.rescale", "Out of {top:g}: move them to the common scale", top=top), rescale=rule
            ),
            way(Message("way.same_scale", "The same scale"), as_typed=name),
        ]
        if "rater" not in ledger.columns:
            headers = tuple(marks["header"].take(own).used())
            ways.insert(1, way(Message("way.ignore", "Ignore the column"), ignore=headers))
        question = Message(
            "doubt.rater_scale",
            "{name:quoted} gives {least:g} to {most:g}, where others give the same works {mean:.3g} on "
            "average. Which scale is that?",
            name=name,
            least=score[own].min(),
            most=score[own].max(),
            mean=others[shared].mean(),
        )
        ledger.doubt(question, *ways, row=marks.rows[own].min())
        doubted |= own
        asked += 1
    return doubted


def _usual_top(scores: Floats, share: float) -> float:
    """The lowest of the usual ends of a scale that this share of the scores do not pass."""
    return float(_USUAL_TOPS[np.searchsorted(_USUAL_TOPS, np.quantile(scores, share, method="lower"))])


def _off_the_common_scale(rater: Column, score: Floats, usable: Mask) -> tuple[Integers, float]:
    """The raters whose scores lie far above or below most raters' scale, busiest first, and its top."""
    counts, tops = np.bincount(rater.codes, usable, len(rater.values)), np.zeros(len(rater.values))
    np.maximum.at(tops, rater.codes, score * usable)
    if np.count_nonzero(counts) < 2 or (common := _usual_top(tops[counts > 0], 0.6)) > 100:
        return np.zeros(0, np.int64), np.inf
    above = np.bincount(rater.codes, usable & (score > common), len(tops))
    # A harsh rater may well give 2 of 20, but hardly never more than 10 of 100.
    is_high, is_low = above > counts / 2, (tops > 0) & (tops <= (10 if common == 100 else 1)) & (common > 1)
    if common < 100:
        is_low &= np.bincount(rater.codes, (score > 0) & (score < 1), len(tops)) > 0
    # Where others pass the common top too, it is not the end of their scale.
    if (above[~is_high] > 0).sum() > 0.05 * np.count_nonzero(counts):
        is_high[:] = False
    suspects = np.flatnonzero((is_high | is_low) & (counts >= 2))
    return suspects[np.argsort(-counts[suspects], kind="stable")], common


def _own_top(own: Floats, shared: Floats, others: Floats, common: float) -> float:
    """The top of the scale that explains a rater's scores, or 0 if harshness or weak work may.

    `shared` are those of the rater's scores that can be set beside the `others`' means.
    """
    ratio, possible = (
        shared.mean() / others.mean(),
        _ROUND_TOPS[(own.max() <= _ROUND_TOPS) & (common != _ROUND_TOPS)],
    )
    if not len(possible) or not ratio:
        return 0
    if own.max() > common:
        return float(possible[0]) if ratio >= (1.6 if common <= 10 else 3) else 0
    top = float(possible[np.abs(np.log(possible / (ratio * common))).argmin()])
    agrees = 0.7 < ratio * common / top < 1.4 and np.abs(shared / top - others / common).mean() < 0.25
    agrees = agrees and not np.any((shared == 0) & (others > common / 4))
    # Marks that never vary are only harsh. Where the others gave little too, the works are weak.
    return top if agrees and own.min() < own.max() and others.mean() > 0.4 * common else 0
