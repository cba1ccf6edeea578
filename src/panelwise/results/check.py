"""What `check` returns: a table as it was understood."""

from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

import polars as pl

from panelwise.messages import Message
from panelwise.results.result import ResultData
from panelwise.tables.pairs import Pairs
from panelwise.tables.ratings import Ratings
from panelwise.tables.responses import Responses
from panelwise.tables.subsets import Subsets
from panelwise.tables.text import natural
from panelwise.tables.tidy import tidy_pairs, tidy_ratings, tidy_responses

_LINKS_SHOWN = 8


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class CheckResult(ResultData):
    """What a table of any kind shows."""

    @property
    def tidy(self) -> Any:
        """The table in the plain long form."""
        return self._as_given(self.tables()["tidy"])

    @property
    def columns(self) -> Any:
        """Each of the source's columns: its number, its header, and its role or "ignored"."""
        schema = {"number": pl.Int64(), "header": pl.String(), "role": pl.String()}
        return self._as_given(pl.DataFrame([asdict(use) for use in self.reading.uses], schema))

    def facts(self) -> dict[str, Any]:
        return {
            "rows_read": self.reading.rows_read,
            "dropped": self.reading.dropped.height,
            "columns": self.reading.columns,
            "column_roles": [asdict(use) for use in self.reading.uses],
            "notes": [note.english for note in self.reading.notes],
        }


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class RatingsCheckResult(CheckResult):
    data: Ratings
    subsets: Subsets
    """Of the ratings that a fit would use."""
    self_ratings: int
    counts_self_ratings: bool

    @cached_property
    def _tidy(self) -> pl.DataFrame:
        return tidy_ratings(self.data)

    def tables(self) -> dict[str, pl.DataFrame]:
        return {"tidy": self._tidy}

    def facts(self) -> dict[str, Any]:
        plurals = {"person": "persons", "rater": "raters", "task": "tasks", "criterion": "criteria"}
        facets = {plural: self.data.facet(role) for role, plural in plurals.items()}
        return {
            "kind": "ratings",
            **{plural: len(facet) for plural, facet in facets.items() if facet.names != [""]},
            "subsets": len(self.subsets),
            "self_ratings": self.self_ratings,
            "comments": self.data.comments.height,
            "scales": self._scales(),
            "rows_used": len(self.data),
            **super().facts(),
        }

    def warnings(self) -> list[Message]:
        warnings = super().warnings()
        if self.self_ratings and not self.counts_self_ratings:
            warnings.append(
                Message(
                    "check.self_ratings",
                    "The table has {count:self-rating|self-ratings}, which a fit leaves out unless you give "
                    "{--keep-self-ratings}.",
                    count=self.self_ratings,
                )
            )
        if len(self.subsets) > 1:
            warnings.append(
                Message(
                    "check.subsets_warning",
                    "Between the {count:,} subsets, a harsh rater cannot be told from weak work. "
                    "{needed:more rating|more ratings} would link them, starting with: {links:all}.",
                    count=len(self.subsets),
                    needed=len(self.subsets.links),
                    links=[_link(*link) for link in self.subsets.links.head(_LINKS_SHOWN).rows()],
                )
            )
        return warnings

    def _scales(self) -> list[dict[str, Any]]:
        score = pl.col("score")
        by = ["task", "criterion"] if self.data.task_scales else ["criterion"]
        seen = self.data.table.group_by(by).agg(
            lowest=score.min(), highest=score.max(), distinct=score.n_unique()
        )
        return [
            {**row, "stated": self.data.scale(row.get("task", ""), row["criterion"])}
            for row in seen.sort([key for name in by for key in natural(pl.col(name))]).iter_rows(named=True)
        ]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ResponsesCheckResult(CheckResult):
    data: Responses

    @cached_property
    def _tidy(self) -> pl.DataFrame:
        return tidy_responses(self.data)

    def tables(self) -> dict[str, pl.DataFrame]:
        return {"tidy": self._tidy}

    def facts(self) -> dict[str, Any]:
        table, predictions = self.data.table, self.data.predictions
        filled = {
            name: table[name].count()
            for name in table.columns[2:]
            if name not in ("options", "format", "forecast")
        }
        if predictions is not None:
            filled["predicted_share"] = int(predictions.given.sum())
        return {
            "kind": "responses",
            "questions": len(self.data.question),
            "respondents": len(self.data.respondent),
            "filled": filled,
            "rows_used": len(self.data),
            **super().facts(),
        }


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class PairsCheckResult(CheckResult):
    data: Pairs

    def tables(self) -> dict[str, pl.DataFrame]:
        return {"tidy": tidy_pairs(self.data)}

    def facts(self) -> dict[str, Any]:
        pairs = self.data
        sizes = {"persons": len(pairs.persons), "raters": len(pairs.rater), "tasks": len(pairs.task)}
        ties = int((pairs.outcome == 0).sum())
        return {"kind": "pairs", **sizes, "ties": ties, "rows_used": len(pairs), **super().facts()}


def _link(person: str, task: str, rater: str) -> Message:
    link = Message("check.link", "{rater:quoted} rates {person:quoted}", rater=rater, person=person)
    return Message("check.link_on", "{link} on {task:quoted}", link=link, task=task) if task else link
