"""Whether a rater study is wanted, and what of."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from panelwise.errors import InputError
from panelwise.messages import Message, Setting
from panelwise.options.study import StudyOptions
from panelwise.ratings.declaration import RATER, WORK
from panelwise.ratings.levels import Levels
from panelwise.ratings.linking.measures import facet_columns
from panelwise.ratings.periods import PERIOD, with_periods
from panelwise.tables.ratings import Ratings

# A panel is a few raters who are not themselves rated, and who each review many works.
_LARGEST_PANEL, _FEWEST_REVIEWS = 200, 10
_USUAL_TOLERANCE = 1.0


@dataclass(frozen=True)
class StudyRequest:
    bias: list[tuple[str, str]]
    """The columns of each pair of facets."""
    cut_scores: list[float]
    cut_measures: list[float]
    tolerance: float


def plan_study(
    options: StudyOptions,
    ratings: Ratings,
    grade_range: tuple[float, float],
    pass_mark: float | None,
    *,
    peers: bool,
    jmle: bool,
) -> tuple[Ratings, StudyRequest | None]:
    """The ratings to fit and, if the raters are to be studied, the request. The ratings then have periods."""
    if not _wants_study(options, ratings, peers=peers, jmle=jmle):
        return ratings, None
    ratings = with_periods(ratings, options.period)
    return ratings, _read_request(options, ratings, grade_range, pass_mark)


def _wants_study(options: StudyOptions, ratings: Ratings, *, peers: bool, jmle: bool) -> bool:
    if options.study is not None:
        return options.study == "yes"
    if options != StudyOptions() or ratings.specification is not None:
        return True
    raters = ratings.facet("rater")
    if len(raters) > _LARGEST_PANEL:
        return False
    reviews = np.bincount(raters.index[Levels.of(ratings, WORK + RATER).example])
    return jmle or (not peers and len(raters) > 1 and bool(np.median(reviews) >= _FEWEST_REVIEWS))


def _read_request(
    options: StudyOptions, ratings: Ratings, grade_range: tuple[float, float], pass_mark: float | None
) -> StudyRequest:
    """Check the options against the ratings, before anything is fitted."""
    pairs = [_facet_pair(text, ratings) for text in options.bias]
    for facets in ratings.specification.bias if ratings.specification else ():
        if len(facets) != 2:
            raise InputError(
                Message(
                    "study.bias_not_of_two",
                    "Models= marks {facets:list} with B, but bias is tested between two facets at a time. "
                    "Mark two, and name any further pairs with {--bias}.",
                    facets=facets,
                )
            )
        pairs.append((facets[0], facets[1]))
    cut_scores = list(_numbers(options.cut_scores, "cut_scores"))
    if outside := [cut for cut in cut_scores if not grade_range[0] <= cut <= grade_range[1]]:
        raise InputError(
            Message(
                "study.cut_outside",
                "The cut score {cut:g} is outside the grades' range, {low:g} to {high:g}. Give it in points, "
                "or give logits to {--cut-measures}.",
                cut=outside[0],
                low=grade_range[0],
                high=grade_range[1],
            )
        )
    return StudyRequest(
        list({frozenset(pair): pair for pair in pairs}.values()),
        cut_scores if pass_mark is None else [*cut_scores, pass_mark],
        list(_numbers(options.cut_measures, "cut_measures")),
        _USUAL_TOLERANCE if options.tolerance is None else options.tolerance,
    )


def _facet_pair(text: str, ratings: Ratings) -> tuple[str, str]:
    """A name may itself hold a separator, so each place to split is tried."""
    known = facet_columns(ratings)
    if PERIOD in ratings.table.columns:
        known |= dict.fromkeys(
            [PERIOD, "time", ratings.reading.columns.get("time", "time").casefold()], PERIOD
        )
    for separator in re.finditer(r"[:,×*]| x | by ", text):
        first, second = (
            known.get(part.strip().casefold())
            for part in (text[: separator.start()], text[separator.end() :])
        )
        if first and second and first != second:
            return first, second
    raise InputError(
        Message(
            "study.bad_bias",
            "{given} does not name two facets. Write it like rater:criterion, choosing from {facets:all}. To "
            "keep another column as a facet, name it with {--facets}.",
            given=Setting("bias", text),
            facets=[column for column in dict.fromkeys(known.values()) if len(ratings.facet(column)) > 1],
        )
    )


def _numbers(texts: Sequence[str | float], option: str) -> Iterator[float]:
    for part in re.findall(r"[^,;\s]+", " ".join(map(str, texts))):
        try:
            number = float(part.replace("−", "-"))
        except ValueError:
            number = math.nan
        if not math.isfinite(number):
            raise InputError(
                Message(
                    "study.bad_cut",
                    "{option} takes numbers with commas between them, such as 2.5,3.5, and not "
                    "{text:quoted}.",
                    option=Setting(option),
                    text=part,
                )
            )
        yield number
