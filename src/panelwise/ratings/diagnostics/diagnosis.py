"""A fit's diagnostics, as tables and summary entries."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any, Literal

import numpy as np
import polars as pl

from panelwise.errors import InputError
from panelwise.memory import trim
from panelwise.messages import Message
from panelwise.progress import announce
from panelwise.ratings.declaration import ITEM, PERSON, RATER
from panelwise.ratings.diagnostics import bias, curves, elements, predictive, scores
from panelwise.ratings.diagnostics.flags import KINDS
from panelwise.ratings.diagnostics.residuals import Residuals
from panelwise.ratings.estimates import Estimates
from panelwise.ratings.grades import reliability

_FACETS = {"persons": PERSON, "raters": RATER, "tasks": ITEM}
_GOOD_RELIABILITY = 0.8


class Diagnosis:
    """How well the ratings fit, and whom to look at. Each Polars table is worked out when first used.

    Parameters
    ----------
    estimates
        From any model and estimator.
    grades
        The estimates' grades.
    flags
        Each flag on a rater: its kind, the numbers behind it, and a sentence.
    """

    def __init__(self, estimates: Estimates, grades: pl.DataFrame, flags: pl.DataFrame) -> None:
        self._estimates, self._design, self._grades = estimates, estimates.design, grades
        self.flags = flags
        self._by_facet: dict[tuple[str, ...], pl.DataFrame] = {}
        self._bias: pl.DataFrame | None = None

    @cached_property
    def persons(self) -> pl.DataFrame:
        """Each person's observed and fair average, standard error, infit and outfit."""
        return self.elements(PERSON)

    @cached_property
    def raters(self) -> pl.DataFrame:
        """The same for each rater, with exact agreement and flags."""
        named = self.flags.group_by("rater").agg(flags=pl.col("flag").str.join("; "))
        table = self.elements(RATER).hstack(self._agreement)
        return table.join(named, on="rater", how="left", maintain_order="left")

    @cached_property
    def tasks(self) -> pl.DataFrame:
        """The same for each task, or each of its criteria."""
        return self.elements(ITEM)

    @cached_property
    def facet_fit(self) -> pl.DataFrame:
        """The same for whole tasks, whole criteria and the elements of further columns."""
        return pl.concat(
            self.elements((column,)).select(
                pl.lit(column).alias("facet"), pl.col(column).alias("element"), pl.exclude(column)
            )
            for column in elements.other_facets(self._design) or ["task"]
        )

    @cached_property
    def facets(self) -> pl.DataFrame | None:
        """The measures of further facets. One that is `nested_in` another has its groups' mean measures."""
        found = [self._estimates.facets(), elements.group_measures(self._estimates)]
        tables = [table for table in found if table is not None]
        return pl.concat(tables, how="diagonal_relaxed") if tables else None

    @cached_property
    def separation(self) -> pl.DataFrame:
        """Each facet's separation, strata and reliability, and the test that its elements are alike."""
        return elements.separation(self.residuals)

    @cached_property
    def categories(self) -> pl.DataFrame:
        """How often each score is given, to how good a work, and how well it fits."""
        return scores.category_use(self.residuals)

    @cached_property
    def unexpected(self) -> pl.DataFrame:
        """The ratings that are 3 or more SDs from what the model expects: at most the worst 200."""
        return scores.unexpected_ratings(self.residuals)

    @property
    def bias(self) -> pl.DataFrame:
        """The table of `fit_bias`, under the headings of bias.csv."""
        names = {"element": "rater", "other_facet": "facet", "other_element": "element"}
        return self.fit_bias().drop("facet").rename(names)

    def fit_bias(self) -> pl.DataFrame:
        """Estimate how much harsher each rater is than usual on each task, criterion and group.

        This is the only diagnostic that fits anything. It is done once, when a report or a summary asks.
        """
        if self._bias is None:
            pairs = [("rater", column) for column in elements.other_facets(self._design)]
            self._bias = bias.interactions(self.residuals, pairs)
        return self._bias

    @cached_property
    def information(self) -> pl.DataFrame:
        """Each task's expected score, information and standard error along the ability scale."""
        return curves.information(self._estimates)

    @cached_property
    def checks(self) -> pl.DataFrame | None:
        """Posterior predictive checks. JMLE has no posterior, and so none."""
        fit = self._estimates.fit
        return None if fit is None else predictive.predictive_checks(fit)

    @cached_property
    def reviews_needed(self) -> pl.DataFrame:
        """The reliability to expect with each number of raters for a work."""
        if self._estimates.fit is None:
            found = self.separation.filter(facet="person")["reliability"].sum()
        else:
            found = reliability(self._grades)
        return curves.reviews_needed(self._design, float(found))

    def category_curves(self, of: Literal["raters", "tasks"], rows: Iterable[int]) -> pl.DataFrame:
        """The chance of each score along the ability scale, for these rows of `raters` or `tasks`."""
        chosen, count = list(rows), len(self._design.levels(_FACETS[of]))
        if not chosen or min(chosen) < 0 or max(chosen) >= count:
            raise InputError(
                Message(
                    "diagnosis.no_such_row",
                    "Choose one or more rows of {table}, from 0 to {last}.",
                    table=of,
                    last=count - 1,
                )
            )
        return curves.category_curves(self._estimates, _FACETS[of], chosen)

    def extend(self, name: Literal["persons", "raters", "tasks"], table: pl.DataFrame) -> pl.DataFrame:
        """The table of this name, with the diagnostic columns that it lacks."""
        keys, own = list(_FACETS[name]), getattr(self, name)
        added = [column for column in own.columns if column not in table.columns]
        return table.join(own.select(*keys, *added), on=keys, how="left", maintain_order="left")

    def tables(self) -> dict[str, pl.DataFrame]:
        """Each CSV file's name, without its ending, and its table."""
        names = ["flags", "separation", "categories", "unexpected", "information", "reviews_needed"]
        if elements.other_facets(self._design):
            names += ["facet_fit", "bias"]
        if self.checks is not None:
            names.append("checks")
        return {name: getattr(self, name) for name in names}

    def summary(self) -> dict[str, Any]:
        """Entries for summary.json."""
        paired = self._agreement.filter(pl.col("agreement_pairs") > 0)
        shares = {
            name: _rounded(np.average(paired[name], weights=paired["agreement_pairs"]))
            if paired.height and not paired[name].has_nulls()
            else None
            for name in ("exact_agreement", "expected_agreement")
        }
        explained = elements.variance_explained(self.residuals)
        enough = self.reviews_needed.filter(pl.col("reliability") >= _GOOD_RELIABILITY)["reviews"]
        return {
            "flagged_raters": self.flags["rater"].n_unique(),
            "flags": {kind: int((self.flags["flag"] == kind).sum()) for kind in KINDS},
            "unexpected_ratings": int(np.sum(np.abs(self.residuals.standardised) >= scores.UNEXPECTED)),
            "biased_pairs": int(self.fit_bias()["significant"].sum()),
            **shares,
            "variance_explained": None if explained is None else _rounded(explained),
            "separation": {
                facet: _rounded(index) for facet, index in self.separation["facet", "separation"].rows()
            },
            "failed_checks": None if self.checks is None else self.checks.filter("misfit")["check"].to_list(),
            "reviews_for_reliability_0.8": enough.min(),
        }

    @cached_property
    def residuals(self) -> Residuals:
        """What the fit expects of each rating."""
        announce(Message("stage.residuals", "Checking the fit"))
        return Residuals(self._estimates)

    def drop_residuals(self) -> None:
        """Free the memory of `residuals`, which are worked out again if anything needs them."""
        vars(self).pop("residuals", None)
        trim()

    @cached_property
    def _agreement(self) -> pl.DataFrame:
        return scores.exact_agreement(self.residuals)

    def elements(self, facet: tuple[str, ...]) -> pl.DataFrame:
        """The averages and fit of each combination of these columns."""
        if facet not in self._by_facet:
            statistics = elements.element_statistics(self.residuals, facet)
            self._by_facet[facet] = self._design.levels(facet).table().hstack(statistics)
        return self._by_facet[facet]


def _rounded(value: Any) -> float:
    return round(float(value), 4)
