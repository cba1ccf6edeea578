"""From the model options to estimates."""

import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

import polars as pl

from panelwise.api.compare import Comparison, compare_models
from panelwise.api.load import SavedFit, load
from panelwise.classroom.points import Weights
from panelwise.errors import InputError
from panelwise.ratings.declaration import ITEM, WORK
from panelwise.ratings.design import Design
from panelwise.ratings.estimates import Estimates
from panelwise.ratings.levels import Levels
from panelwise.ratings.linking.carry import carry_over
from panelwise.ratings.linking.displacement import displacement
from panelwise.ratings.linking.file import FILE_NAME, prior_from, to_json
from panelwise.ratings.linking.measures import anchors_at
from panelwise.ratings.linking.names import spellings
from panelwise.ratings.linking.plan import Plan
from panelwise.ratings.linking.saved import Record
from panelwise.ratings.models import MODELS, RASCH_MODELS, declare
from panelwise.ratings.scales import observed_scales
from panelwise.report.files import Content
from panelwise.sampling.priors import Prior
from panelwise.tables.ratings import Ratings
from panelwise.tables.read import Source, read_table
from panelwise.tables.text import quoted


class Estimation:
    """The model options, checked before anything slow starts. See `ModelOptions`."""

    def __init__(
        self,
        *,
        model: str | None = None,
        estimator: str | None = None,
        priors: str | Path | Mapping[str, Prior] = "learned",
        pool_tasks: bool = False,
        compare: bool = False,
        fit: str | Path | SavedFit | None = None,
        anchor: str | Sequence[str] = (),
        anchor_file: Source | None = None,
    ) -> None:
        self._model, self._priors, self._pool_tasks = model, _read_priors(priors), pool_tasks
        self._compare = compare
        self._estimator = estimator and estimator.lower()
        self._saved = fit if fit is None or isinstance(fit, SavedFit) else load(fit)
        self._choices = _split([anchor] if isinstance(anchor, str) else anchor)
        self._measures: pl.DataFrame | None = None
        self._source = ""
        self.inputs = [self._saved.path] if self._saved else []
        """The files that were read, which no result may replace."""
        if isinstance(priors, str | Path) and isinstance(self._priors, Mapping):
            self.inputs.append(Path(priors))
        if anchor_file is not None:
            self._read_measures(anchor_file)
        self._check()

    @property
    def is_scoring(self) -> bool:
        """Whether a saved fit supplies everything but the persons."""
        return bool(self._saved) and not self._choices

    def estimate(self, ratings: Ratings, seed: int) -> Estimates:
        if ratings.anchors is not None and (self._saved or self._measures is not None):
            raise InputError(
                f"{ratings.reading.name} has anchors of its own. Remove them, or leave out --fit and "
                "--anchor-file."
            )
        plan = carry_over(self._saved.record, ratings, self._choices) if self._saved else self._plan(ratings)
        return plan.estimate(seed)

    def comparison(self, ratings: Ratings, seed: int) -> Comparison | None:
        """Every model on these ratings, if that was asked for."""
        if not self._compare:
            return None
        # Priors for one model's effects do not suit the others.
        priors = "fixed" if self._priors == "fixed" else "learned"
        return compare_models(ratings, MODELS, priors, self._pool_tasks, seed)

    def tables(self, estimates: Estimates) -> dict[str, pl.DataFrame]:
        """Tables that only some fits have: the measures of further facets, and the anchors' displacement."""
        tables = {"facets": estimates.facets(), "displacement": displacement(estimates)}
        return {name: table for name, table in tables.items() if table is not None}

    def files(self, estimates: Estimates, weights: Weights, staff: pl.DataFrame | None) -> dict[str, Content]:
        """The saved fit, by file name. `staff` is the evidence of the staff's standard."""
        return {FILE_NAME: to_json(replace(Record.of(estimates), weights=dict(weights), staff=staff))}

    def saved_weights(self, ratings: Ratings) -> dict[str, float]:
        """The weights that the saved fit gave these criteria, where it is to score them."""
        if not (self._saved and self.is_scoring):
            return {}
        weights, criteria = self._saved.record.weights, ratings.facet("criterion").names
        names = spellings(set(weights), "criterion", ratings)
        spelled = {names.get(name, name): weight for name, weight in weights.items()}
        return {name: weight for name, weight in spelled.items() if name in criteria}

    def saved_staff(self, ratings: Ratings, weights: Weights) -> tuple[pl.DataFrame | None, list[str]]:
        """The evidence of the saved fit's staff standard if it holds for these grades, or else a warning."""
        if not self._saved or (staff := self._saved.record.staff) is None:
            return None, []
        saved = self.saved_weights(ratings)
        if self.is_scoring and all(saved.get(name, 1) == weights.get(name, 1) for name in {*saved, *weights}):
            return staff.with_columns(
                pl.col(column).replace(spellings(set(staff[column]), column, ratings)) for column in WORK
            ), []
        return None, [
            f"The staff's standard in {self._saved.record.name} is not used, since it does not hold with "
            "--anchor or other --criterion-weights. Without --staff, these grades are on the raters' "
            "standard."
        ]

    def _plan(self, ratings: Ratings) -> Plan:
        measures = ratings.anchors if self._measures is None else self._measures
        source, jmle = self._source or ratings.reading.name, self._estimator == "jmle"
        name = self._model or ratings.model or ("many-facet" if jmle or measures is not None else "auto")
        model = declare(name, ratings, pool_tasks=self._pool_tasks).with_priors(self._priors)
        if name not in RASCH_MODELS and (jmle or measures is not None):
            reason = "JMLE fits only" if jmle else f"The anchors in {source} are logits, which hold only for"
            raise InputError(f"{reason} {' and '.join(RASCH_MODELS)}, not {name}. Choose one with --model.")
        anchors, warnings = ({}, []) if measures is None else anchors_at(measures, model, ratings, source)
        scales = observed_scales(model, Levels.of(ratings, ITEM)) if jmle else None
        design = Design(model, ratings, scales=scales, anchors=anchors)
        return Plan(design, self._estimator or "mcmc", warnings=tuple(warnings))

    def _check(self) -> None:
        saved = self._saved
        if self._estimator not in (None, "mcmc", "jmle"):
            raise InputError(f"--estimator is mcmc or jmle, not {self._estimator!r}.")
        if self._estimator == "jmle" and self._priors != "learned":
            raise InputError("JMLE has no priors. Leave out --priors, or --estimator jmle.")
        if self._choices and not saved:
            raise InputError("--anchor chooses among the elements of a saved fit. Name one with --fit.")
        if not saved:
            return
        clashes = {
            "--model": self._model not in (None, saved.model),
            "--estimator": self._estimator not in (None, saved.estimator),
            "--priors": self._priors != "learned",
            "--pool-tasks": self._pool_tasks and "shortfall" not in saved.record.groups,
            "--anchor-file": self._measures is not None,
        }
        if clash := [option for option, differs in clashes.items() if differs]:
            raise InputError(f"{saved} settles how these ratings are fitted. Leave out {clash[0]}, or --fit.")

    def _read_measures(self, source: Source) -> None:
        roles = {"facet": [], "element": ["name", "label"], "measure": ["anchor", "value", "logit"]}
        table, reading = read_table(source, roles, required=roles)
        number = pl.col("measure").str.replace(",", ".").str.replace("−", "-").cast(pl.Float64, strict=False)
        table = table.drop_nulls("measure").with_columns(number=number)
        sound = pl.col("number").is_finite() & pl.all_horizontal(pl.col("facet", "element").is_not_null())
        if (faulty := table.filter(~sound.fill_null(False))).height:
            raise InputError(
                f"{reading.name}, row {faulty['row'][0]}: an anchor needs a facet, an element and a "
                f"number. Here the measure is {quoted(faulty['measure'][0])}. Correct the row."
            )
        self._measures, self._source = table.select("facet", "element", measure="number"), reading.name
        self.inputs += reading.paths


def _split(choices: Sequence[str]) -> list[str]:
    """Commas part facets. In facet=element they belong to the element's name."""
    parts = [part for choice in choices for part in ([choice] if "=" in choice else choice.split(","))]
    return [part for part in parts if part.strip()]


def _read_priors(priors: Any) -> Mapping[str, Prior] | Literal["learned", "fixed"]:
    if isinstance(priors, Mapping) or priors in ("learned", "fixed"):
        return priors  # type: ignore[no-any-return]
    try:
        tables = tomllib.loads(Path(priors).read_text(encoding="utf-8-sig"))
        return {name: prior_from(table) for name, table in tables.items()}
    except (OSError, ValueError, TypeError, AttributeError) as error:
        raise InputError(
            f"Cannot read the priors {priors}: {error}. Give learned, fixed, or a TOML file with a table "
            "such as [severity] for each effect, holding any of mean, mean_sd, shape, scale and sd."
        ) from error
