"""From marks as typed to validated ratings."""

import re
from dataclasses import replace

import numpy as np
import polars as pl

from panelwise.arrays import Floats, Mask
from panelwise.errors import InputError
from panelwise.messages import Message
from panelwise.options.reading import RatingOptions
from panelwise.tables.column import combinations_of, count_distinct, joint_key, run_starts
from panelwise.tables.doubts.names import ask_about_names
from panelwise.tables.doubts.scores import ask_about_raters, ask_about_strays
from panelwise.tables.ledger import Ledger, way
from panelwise.tables.marks import IDS, Marks
from panelwise.tables.ratings import Ratings
from panelwise.tables.roles.headers import A_TOTAL, TOTAL, bare_key
from panelwise.tables.text import id_key
from panelwise.tables.values.details import comments_of, read_confidence, texts_by_id
from panelwise.tables.values.ids import (
    are_same_people,
    check_for_lost_digits,
    matched_by_address,
    one_spelling,
    rates_self,
    staff_among_raters,
    unknown_name,
    with_aliases,
)
from panelwise.tables.values.numbers import read_numbers
from panelwise.tables.values.scales import parse_rescaling, parse_scale
from panelwise.tables.values.scores import (
    Scales,
    has_no_scale,
    off_scale,
    read_scores,
    scales_by_criterion,
    scales_of,
)
from panelwise.tables.values.times import as_numbers, read_times

_FORMULA_ERROR = re.compile(r"#(N/A|[A-Z/0]+[!?])")


class Screening:
    """Marks and their scores, from which one kind of fault after another is taken out."""

    def __init__(self, marks: Marks, options: RatingOptions, ledger: Ledger) -> None:
        self.options, self.ledger = options, ledger
        self.stated = parse_scale(options.scale)
        self.marks = marks = marks.take(~marks["score"].blank) if marks.is_matrix else marks
        self.known = marks
        """The marks as they were when their ids had been tidied."""
        self.left_out = set(ledger.failed_works)
        if not len(marks):
            raise ledger.error(
                Message(
                    "scores.none",
                    "there are no scores. Check that this is the right file and that it is complete.",
                )
            )
        self.numbers: dict[str, Floats] = {"score": read_scores(marks, self.stated, options, ledger)}
        self.keep(~np.isnan(self.score))

    @property
    def score(self) -> Floats:
        return self.numbers["score"]

    def keep(self, rows: Mask) -> None:
        if not rows.any():
            reading = self.ledger.reading()
            reason = reading.dropped["reason"].value_counts().sort("count", "reason")["reason"][-1]
            raise self.ledger.error(
                Message(
                    "scores.none_left",
                    "no usable score is left; the commonest reason is {reason:quoted}. Check the file, and "
                    "the columns and scale that you gave.",
                    reason=reading.reasons[reason],
                )
            )
        if not rows.all():
            lost = ~rows & ~self.marks["person"].blank & ~self.marks["rater"].blank
            person, task = self.marks["person"].take(lost), self.marks["task"].take(lost)
            firsts = combinations_of(person, task)[0]
            self.left_out.update((person[row], task[row]) for row in firsts)
            self.marks = self.marks.take(rows)
            self.numbers = {name: values[rows] for name, values in self.numbers.items()}

    def drop(self, rows: Mask, reason: Message, *, warn: bool = False) -> None:
        marks = self.marks
        self.ledger.drop(rows, marks.rows, marks["header"], marks["score"], reason, warn=warn)
        self.keep(~rows)

    def tidy_ids(self, *, totals: bool = False) -> None:
        """Leave out marks that lack an id and, unless `totals` may stand alone, totals among the criteria."""
        for role in IDS:
            blank = self.marks[role].blank
            if "#" in "".join(self.marks[role].values):
                blank = blank | self.marks[role].where(_FORMULA_ERROR.fullmatch)
            if (role == "person" or not blank.all()) and not (totals and role in ("criterion", "rater")):
                self.drop(blank, Message("cells.no_id", "no {role}", role=role), warn=True)
        total = self.marks["criterion"].where(lambda name: TOTAL.fullmatch(bare_key(name)))
        if total.any() and not total.all() and not totals and self.marks.course is None:
            self.drop(total, A_TOTAL)
        columns = self.marks.columns
        columns |= {role: with_aliases(columns[role], self.options.alias) for role in IDS}
        people = [columns["person"], columns["rater"]]
        if self.options.separate_ids:
            people = [one_spelling([column], self.ledger)[0] for column in people]
        else:
            person, rater = one_spelling(people, self.ledger)
            people = [person, matched_by_address(rater, person, self.ledger)]
        columns["person"], columns["rater"] = people
        for role in ("task", "criterion", *self.marks.further):
            [columns[role]] = one_spelling([columns[role]], self.ledger)
        for column in people:
            check_for_lost_digits(column, self.ledger)
        self.known = self.marks

    def rescale(self) -> None:
        """Move the scores of each rater in --rescale to the common scale."""
        rater = self.marks["rater"]
        for name, (low, high), (common_low, common_high) in map(parse_rescaling, self.options.rescale):
            own = rater.map(id_key).equals(id_key(name))
            if not own.any():
                raise self.ledger.error(unknown_name("rater", name, rater.used()))
            moved = common_low + (self.score[own] - low) * (common_high - common_low) / (high - low)
            self.score[own] = moved.round(10)

    def apply_weights(self) -> None:
        if "weight" not in self.marks.columns:
            return
        cells, header = self.marks["weight"], self.ledger.columns.get("weight", "weight")
        decimal = self.options.decimal
        weight = read_numbers(cells, self.marks.rows, header, self.ledger, decimal, self.marks.decimal).values
        weight[cells.blank] = 1
        if (bad := ~(weight >= 0)).any():
            problem = Message(
                "weights.bad",
                "{cell:quoted} is not a weight. Use a number from 0 up, or a blank for 1.",
                cell=cells[bad.argmax()],
            )
            raise self.ledger.error(problem, self.marks.rows[bad.argmax()], header)
        self.numbers["weight"] = weight
        criteria = self.marks["criterion"]
        if len(cells.used()) > 1 and count_distinct(criteria, cells) == len(criteria.used()):
            self.ledger.warnings.append(
                Message(
                    "weights.by_criterion",
                    "{header:quoted} differs only by criterion, but it says how far to trust a score and "
                    "does not multiply its points. To weight the criteria in the grade, give "
                    "{--criterion-weights}.",
                    header=header,
                )
            )
        self.drop(weight == 0, Message("weights.zero", "switched off by a weight of 0"))

    def times(self) -> pl.Series | None:
        """The times, unless they cannot be read and nothing hangs on them."""
        marks = self.marks
        if "time" not in marks.columns or marks["time"].blank.all():
            return None
        header = self.ledger.columns.get("time", "time")
        trial = replace(self.ledger, doubts=[])
        try:
            return read_times(marks["time"], marks.rows, header, trial, self.options.dates)
        except InputError as error:
            has_repeats = count_distinct(*(marks[role] for role in IDS)) < len(marks)
            if self.options.time or (marks.repeats == "resubmitted" and has_repeats):
                if not trial.doubts:
                    raise
                self.ledger.doubts += trial.doubts
            problem = trial.doubts[0] if trial.doubts else error.message
            self.ledger.warnings.append(
                Message("times.unused", "The times are not used. {problem}", problem=problem)
            )
            return None

    def settle_repeats(self) -> pl.Series | None:
        """Sort the marks, deal with those that a rater gave twice, and return the times."""
        times, marks = self.times(), self.marks
        for role in IDS:
            marks.columns[role] = marks[role].in_order()
        apart = [*marks.further, "run", *([] if marks.repeats == "resubmitted" else ["time"])]
        roles = [*IDS, *(role for role in apart if role in marks.columns)]
        key = joint_key(*(marks[role] for role in IDS))
        order = np.argsort(key)
        first = run_starts(key[order])
        if not first.all():
            key = joint_key(*(marks[role].in_order() for role in roles))
            when = np.zeros(len(key)) if times is None else as_numbers(times)
            order = np.lexsort([*self.numbers.values(), when, key])
            first = run_starts(key[order])
        self.marks = marks.take(order)
        self.numbers = {name: values[order] for name, values in self.numbers.items()}
        times = None if times is None else times.gather(order)
        if first.all() or marks.repeats == "meant":
            return times
        spare = (
            self._resubmitted(first)
            if marks.repeats == "resubmitted" and times is not None
            else self._copies(first)
        )
        return None if times is None else times.filter(~spare)

    def _resubmitted(self, first: Mask) -> Mask:
        earlier = ~np.append(first[1:], True)
        if earlier.sum() > len(earlier) / 3 and len(np.unique(self.marks.rows[earlier])) >= 5:
            times = self.ledger.columns["time"]
            if times not in self.options.as_typed and not self.ledger.doubts:
                self.ledger.doubt(
                    Message(
                        "doubt.resubmitted",
                        "{share:.0%} of the scores were given again later by the same rater, too many for "
                        "corrections. Which count?",
                        share=earlier.mean(),
                    ),
                    way(Message("way.all_times", "All of them"), time=times),
                    way(Message("way.latest", "Only the latest"), as_typed=times),
                )
        self.drop(earlier, Message("ratings.replaced", "replaced by a later submission"), warn=True)
        return earlier

    def _copies(self, first: Mask) -> Mask:
        """Rows pasted twice count once. Repeats with other scores are further ratings, and all count."""
        group = np.cumsum(first) - 1
        differs = np.zeros(group[-1] + 1, np.bool_)
        differs[group[self.score != self.score[first][group]]] = True
        copies: Mask = ~first & ~differs[group] & (differs.mean() < 0.1)
        if differs.any():
            row = np.argmax(differs[group])
            self.ledger.warnings.append(
                Message(
                    "ratings.repeated",
                    "In {count:case|cases} a rater gave the same work different scores, such as "
                    "{rater:quoted} for {person:quoted}. All count. If they are for different tasks or "
                    "criteria, name that column with {--task} or {--criterion}.",
                    count=int(differs.sum()),
                    rater=self.marks["rater"][row],
                    person=self.marks["person"][row],
                )
            )
        self.drop(copies, Message("ratings.copy", "the same rating again"), warn=True)
        return copies

    def ratings(self, scales: Scales, same_people: bool) -> Ratings:
        # Someone whose every rating is left out still has a name.
        names, emails = (texts_by_id(self.known, detail, same_people) for detail in ("name", "email"))
        if (confidence := read_confidence(self.marks, self.options, self.ledger)) is not None:
            self.numbers["confidence"] = confidence
        times = self.settle_repeats()
        marks = self.marks
        ids = {role: marks[role].in_order() for role in (*IDS, *marks.further)}
        columns = [ids[role].series(role) for role in IDS]
        columns += [pl.Series(name, values, nan_to_null=True) for name, values in self.numbers.items()]
        columns += [] if times is None else [times.alias("time")]
        columns += [ids[role].series(role) for role in marks.further]
        by_criterion = scales_by_criterion(marks, scales)
        return Ratings(
            pl.DataFrame(columns),
            self.ledger.reading(),
            by_criterion,
            marks.further,
            same_people,
            {pair: scale for pair, scale in scales.items() if pair[1] not in by_criterion},
            marks.model,
            marks.anchors,
            self.stated.words,
            names | marks.names,
            pl.DataFrame(sorted(self.left_out), {"person": pl.String, "task": pl.String}, orient="row"),
            marks.teachers,
            marks.handed_in,
            self.options.lower_is_better,
            comments_of(marks),
            marks.allocations,
            emails | marks.emails,
            marks.course,
            marks.specification,
        ).with_facets({role: column.facet() for role, column in ids.items()})


def checked_ratings(marks: Marks, options: RatingOptions, ledger: Ledger, must_vary: bool = True) -> Ratings:
    """Validate marks for a fit."""
    if options.same_people and options.separate_ids:
        raise InputError(
            Message(
                "ids.contradiction", "{--same-people} and {--separate-ids} contradict each other. Give one."
            )
        )
    if len(marks) and marks["rater"].blank.all():
        raise ledger.error(
            Message(
                "ratings.no_rater",
                "no row names its rater. Fill that column, or name another with {--rater}.",
            )
        )
    screening = Screening(replace(marks, columns=dict(marks.columns)), options, ledger)
    screening.tidy_ids()
    screening.apply_weights()
    screening.rescale()
    # A system that lists its users has no slips in their names, and holds them all to its scale.
    if ledger.uses:
        ask_about_names(screening.marks, options.as_typed, ledger)
        screening.keep(~ask_about_raters(screening.marks, screening.score, options, ledger))
    scales = scales_of(screening.marks, screening.stated, ledger)
    screening.keep(~off_scale(screening.marks, screening.score, scales, ledger))
    if (stray := has_no_scale(screening.marks, scales)).any():
        unscaled = screening.marks if stray.all() else screening.marks.take(stray)
        stray[stray] = ask_about_strays(unscaled, screening.score[stray], options, ledger)
        screening.keep(~stray)

    person, rater = screening.marks["person"], screening.marks["rater"]
    same_people = True if options.same_people else False if options.separate_ids else marks.same_people
    if same_people is None:
        same_people = are_same_people(person, rater, ledger)
    if same_people and marks.same_people is None:
        screening.marks.teachers = staff_among_raters(person, rater, ledger)
    if same_people and not options.keep_self_ratings:
        screening.drop(
            rates_self(person, rater),
            Message("ratings.self", "a self-rating; {--keep-self-ratings} counts them"),
            warn=True,
        )
    if must_vary and screening.score.min() == screening.score.max():
        raise ledger.error(
            Message(
                "scores.constant",
                "every usable score is {score:g}, so nothing tells one work from another. If these are not "
                "the scores, name their column with {--score}.",
                score=screening.score[0],
            ),
            column=screening.marks["header"][0] if len(screening.marks["header"].used()) == 1 else "",
        )
    ledger.warn_of_unused_files(marks.rows, screening.marks.rows)
    return screening.ratings(scales, same_people)
