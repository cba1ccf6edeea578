"""A page for each student, which holds nothing about anyone else."""

import math
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import polars as pl

from panelwise.classroom.course import part_column
from panelwise.errors import InputError
from panelwise.messages import Language, Message, current_language, in_language
from panelwise.progress import announce
from panelwise.ratings.pool import item_weight
from panelwise.report.headings import HEADINGS
from panelwise.report.names import safe_names
from panelwise.report.pages.layout import templates
from panelwise.report.reasons import PARTS, explained, signed, two_decimals
from panelwise.results.grade import GradeResult

# Pages are prepared this many at a time, so a class of any size needs little memory.
_BATCH = 2_000
_PART_NAMES = {
    "": HEADINGS["task"],
    "reviewing": Message("course.part.reviewing", "Reviews done"),
    "review quality": Message("course.part.quality", "Quality of reviews"),
}


class _Scores(NamedTuple):
    """The scores of a work, as they are shown."""

    html: str
    mean: float | None


def student_page(fit: GradeResult, person: str, language: Language = "en") -> str:
    """One student's whole page: HTML with an inline style sheet, no script, and nothing to fetch.

    For many students, `StudentPages(fit).of(person)` is quicker.
    """
    with in_language(language):
        return StudentPages(fit, [person]).of(person)


def page_files(fit: GradeResult) -> pl.DataFrame:
    """Whose page is which."""
    people = fit.final.grades.select("person", pl.col("^name$")).unique("person", maintain_order=True)
    if fit.ratings.emails:
        people = people.with_columns(email=pl.col("person").replace_strict(fit.ratings.emails, default=None))
    return people.with_columns(
        file="students/" + pl.Series(file_names(people["person"].to_list()), dtype=pl.String)
    )


def file_names(persons: list[str]) -> list[str]:
    return [f"{name}.html" for name in safe_names(persons).values()]


def full_marks(fit: GradeResult) -> pl.DataFrame:
    """The floor and ceiling of those tasks whose full marks are `stated`, or plain from the scores."""
    unclear = fit.classroom.items.filter(~pl.col("plain"))
    return fit.classroom.ranges.filter(pl.col("ceiling") > 0).join(
        unclear, "task", "anti", maintain_order="left"
    )


def part_name(part: str) -> str:
    """What a page calls a part of the course mark."""
    return str(_PART_NAMES.get(part, part))


class StudentPages(Mapping[str, str]):
    """HTML by file name, in the language that is current now. A page is made when it is asked for."""

    def __init__(self, fit: GradeResult, only: Sequence[str] | None = None) -> None:
        works = explained(fit) if only is None else explained(fit).filter(pl.col("person").is_in(only))
        self._fit, self._language = fit, current_language()
        self._persons = works["person"].unique(maintain_order=True).to_list()
        self._places = {person: place for place, person in enumerate(self._persons)}
        self._files = dict(zip(file_names(self._persons), self._persons, strict=True))
        self._full_marks = full_marks(fit).drop("stated")
        # Comments are in the order of their text, which says nothing of who wrote them or when.
        comments = fit.classroom.comments.filter(~pl.col("withheld")).sort("criterion", "comment")
        self._comments = comments.group_by(author="person", task="task").agg(
            comments=pl.struct("criterion", "comment")
        )
        self._works = works.with_columns(
            batch=pl.col("person").cast(pl.Enum(self._persons)).to_physical().cast(pl.Int64) // _BATCH
        )
        marks = [] if fit.course_marks is None else fit.course_marks.to_dicts()
        self._marks = {row["person"]: row for row in marks}
        weights = fit.classroom.course.weights if fit.classroom.course else {}
        self._parts = [
            (part_name(part), f"{100 * share:.3g}%", part_column(part)) for part, share in weights.items()
        ]
        self._batch: dict[str, list[dict[str, Any]]] = {}
        self._words = {score: word for word, score in sorted(fit.ratings.words.items(), reverse=True)}
        self._criteria = dict(fit.classroom.items.group_by("task").agg("criterion").rows())
        self._scores = lru_cache(20_000)(self._score_table)
        is_factored = bool(fit.classroom.course and fit.classroom.course.factors is not None)
        self._template: Any = (
            templates()
            .get_template("student.html")
            .make_module(
                {"provisional": not fit.summary["converged"], "factored": is_factored, "parts": PARTS}
            )
        )

    def of(self, person: str) -> str:
        """The page of the student with this id."""
        if person not in self._places:
            raise InputError(
                Message("student.unknown", "There is no grade for {person:quoted}.", person=person)
            )
        if person not in self._batch:
            announce(
                Message("progress.students", "Writing the students' pages"), self._places[person] / len(self)
            )
            with in_language(self._language):
                self._batch = self._prepare(self._places[person] // _BATCH)
        works = self._batch[person]
        return str(self._template.page(person, works[0].get("name"), works, self._course(person)))

    def __getitem__(self, file_name: str) -> str:
        return self.of(self._files[file_name])

    def __iter__(self) -> Iterator[str]:
        return iter(self._files)

    def __len__(self) -> int:
        return len(self._files)

    def _prepare(self, batch: int) -> dict[str, list[dict[str, Any]]]:
        works = self._works.filter(batch=batch).with_row_index("work")
        works = works.join(self._full_marks, "task", "left", maintain_order="left")
        works = works.join(self._comments, ["author", "task"], "left", maintain_order="left")
        given = self._fit.ratings.table.filter(pl.col("person").is_in(works["author"].implode()))
        given = given.select("task", "rater", "criterion", "score", author="person")
        given = given.join(works.select("author", "task", "work"), ["author", "task"])
        # A rater is known from here on only by the place of their first score, so like works share one table.
        given = given.sort("work", "criterion", "score").with_row_index()
        given = given.with_columns(
            rater=pl.col("index").min().over("work", "rater") - pl.col("index").min().over("work")
        )
        raters, criteria, scores = (tuple(given[name].to_list()) for name in ("rater", "criterion", "score"))
        starts = (
            given["work"].search_sorted(pl.int_range(len(works) + 1, eager=True, dtype=pl.UInt32)).to_list()
        )
        tables = [
            self._scores(task, raters[first:end], criteria[first:end], scores[first:end])
            for task, first, end in zip(works["task"].to_list(), starts, starts[1:], strict=False)
        ]
        works = works.with_columns(mean=pl.Series([table.mean for table in tables], dtype=pl.Float64))
        found: dict[str, list[dict[str, Any]]] = {}
        for work, table in zip(_as_shown(works).to_dicts(), tables, strict=True):
            work["scores"] = table.html
            found.setdefault(work["person"], []).append(work)
        return found

    def _course(self, person: str) -> dict[str, Any] | None:
        if (marks := self._marks.get(person)) is None:
            return None
        parts = [(name, weight, marks[column]) for name, weight, column in self._parts]
        return {"mark": marks["mark"], "status": marks["status"], "parts": parts}

    def _score_table(
        self, task: str, raters: tuple[int, ...], criteria: tuple[str, ...], scores: tuple[float, ...]
    ) -> _Scores:
        if not scores:
            return _Scores("", None)
        reviews: dict[int, list[dict[str, float]]] = {}
        for rater, criterion, score in zip(raters, criteria, scores, strict=True):
            # A rater who gave two scores, such as to two members of a team, has two columns.
            own = reviews.setdefault(rater, [])
            if (review := next((one for one in own if criterion not in one), None)) is None:
                own.append(review := {})
            review[criterion] = score
        weights = {
            name: item_weight(self._fit.classroom.weights, task, name) for name in self._criteria[task]
        }
        # The order follows from the scores alone, so it says nothing of who gave them or when.
        columns = sorted(
            (review for own in reviews.values() for review in own),
            key=lambda review: (
                -math.fsum(weights[name] * review[name] for name in review),
                sorted(review.items()),
            ),
        )
        rows, means = [], {}
        for name, weight in weights.items():
            if given := [review[name] for review in columns if name in review]:
                means[name] = math.fsum(given) / len(given)
            cells = [self._score(review.get(name)) for review in columns]
            rows.append((name, weight, cells, f"{means[name]:.2f}" if given else "–"))
        *totals, mean = (_total(review, weights) for review in (*columns, means))
        shown = "–" if mean is None else f"{round(100 * mean) / 100:.2f}"  # As Polars rounds it.
        return _Scores(self._template.scores(rows, [_plain(total) for total in totals], shown), mean)

    def _score(self, score: float | None) -> str:
        return f"{self._words[score]} ({_plain(score)})" if score in self._words else _plain(score)


def _as_shown(works: pl.DataFrame) -> pl.DataFrame:
    """All that reaches a page, with numbers as text. Notes, teams and raters do not."""
    grade, low, high, mean, raw = map(pl.col, ("grade", "low", "high", "mean", "raw_mean"))
    weighted = pl.when((raw - mean).abs() > 1e-6).then(raw).otherwise(mean).round(2)
    # One part is found again from the numbers as they are printed, so that they add up.
    others = pl.sum_horizontal("for_release", "for_strictness", "for_staff", ignore_nulls=False)
    works = works.with_columns(for_weighing=grade.round(2) - weighted - others)
    least, most = pl.min_horizontal("floor", low), pl.max_horizontal("ceiling", high)
    bar = {
        "start": low - least,
        "length": high - low,
        "ring": mean.fill_null(grade) - least,
        "dot": grade - least,
    }
    return works.select(
        "person",
        "task",
        "status",
        pl.col("^(name|late)$"),
        "comments",
        *(two_decimals(one).name.keep() for one in (grade, low, high, mean)),
        *(pl.col(kind) for kind, _ in PARTS),
        *(signed(pl.col(points)).alias(points) for _, points in PARTS),
        for_weights=signed(weighted - mean.round(2)),
        is_split=pl.col("for_weighing").is_not_null(),
        has_bar=pl.col("ceiling").is_not_null() & low.is_not_null() & (most > least),
        **{name: (100 * place / (most - least)).round(1).cast(pl.String) for name, place in bar.items()},
        **{
            name: end.round(4).cast(pl.String).str.strip_suffix(".0")
            for name, end in [("least", least), ("most", most), ("top", pl.col("ceiling"))]
        },
    )


def _total(scores: dict[str, float], weights: dict[str, float]) -> float | None:
    """The weighted sum, unless a criterion that counts has no score."""
    if any(weight and name not in scores for name, weight in weights.items()):
        return None
    return math.fsum(weights[name] * score for name, score in scores.items())


def _plain(number: float | None) -> str:
    return "–" if number is None else f"{round(number, 4):.12g}"
