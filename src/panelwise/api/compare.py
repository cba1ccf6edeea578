"""`compare`: which rater model suits these ratings."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import polars as pl

from panelwise.api.keywords import check_seed, sort_options
from panelwise.api.result import Result
from panelwise.errors import InputError
from panelwise.parallel import run_each
from panelwise.ratings.comparison.criteria import Assessment, assess, ranking, recommended
from panelwise.ratings.design import Design
from panelwise.ratings.fit import fit
from panelwise.ratings.models import MODELS, declare
from panelwise.tables.options import RatingOptions
from panelwise.tables.ratings import Ratings
from panelwise.tables.read import Source, read_ratings

# Beyond this share of ratings with a high Pareto k, the advice itself is in doubt.
_DOUBTFUL_SHARE = 0.05


def compare(
    ratings: Source,
    *,
    models: str | Sequence[str] | None = None,
    priors: str = "learned",
    pool_tasks: bool = False,
    seed: int = 1,
    **options: Any,
) -> "Comparison":
    """Fit several rater models, and rank them by how well they predict a rating that was left out.

    Parameters
    ----------
    ratings
        A path, or a pandas or Polars frame, with a person, a rater and a score in each row.
    models
        Names, as a list or with commas between them. The default is every model.
    priors
        learned or fixed.
    pool_tasks
        Let auto's quality of a work draw on its author's other work.
    seed
        The seed for random numbers.
    **options
        How to read the ratings, as for `grade`.

    Returns
    -------
    The table `models`, the `advice` in one sentence, a `summary`, and `save` to write them.
    """
    names = _model_names(models)
    check_seed(seed)
    if priors not in ("learned", "fixed"):
        raise InputError(f"For compare, --priors is learned or fixed, not {priors!r}.")
    table = read_ratings(ratings, **sort_options(options, RatingOptions)[0])
    return compare_models(table, names, priors, pool_tasks, seed)


def compare_models(
    table: Ratings, names: Sequence[str], priors: str, pool_tasks: bool, seed: int
) -> "Comparison":
    outcomes = run_each(partial(_assess, table, priors, pool_tasks, seed), names, "Fitting the models")
    if isinstance(outcomes[0], InputError) and all(isinstance(outcome, InputError) for outcome in outcomes):
        raise outcomes[0]
    return Comparison(table, dict(zip(names, outcomes, strict=True)), seed)


@dataclass(frozen=True)
class Verdict:
    """The facts behind the advice."""

    model: str
    """The model to use."""
    rival: str | None
    """The best other model. None where only one is ranked."""
    lead: float
    """The model's elpd_loo less its rival's, which is negative where it was chosen for being simpler."""
    lead_se: float
    clear: bool
    """Whether every other model is clearly behind."""
    doubtful: bool
    """Whether leave-one-out is unreliable for many ratings under either of the two."""


class Comparison(Result):
    """The models' information criteria, and which to use."""

    def __init__(self, ratings: Ratings, outcomes: dict[str, Assessment | InputError], seed: int) -> None:
        super().__init__(ratings.reading)
        self.ratings, self.seed = ratings, seed
        self.refused = {name: str(why) for name, why in outcomes.items() if isinstance(why, InputError)}
        """The models that cannot take these ratings, each with the reason."""
        self._ranking = ranking([outcome for outcome in outcomes.values() if isinstance(outcome, Assessment)])

    @property
    def models(self) -> Any:
        """One row for each model that was fitted, the best first."""
        return self._as_given(self._ranking)

    @cached_property
    def verdict(self) -> Verdict | None:
        """None where no model converged."""
        if (name := recommended(self._ranking)) is None:
            return None
        ranked = self._ranking.drop_nulls("rank")
        others = ranked.filter(pl.col("model") != name)
        pair = ranked.filter(pl.col("model").is_in([name, *others["model"][:1]]))
        return Verdict(
            model=name,
            rival=others["model"][0] if others.height else None,
            lead=pair["elpd_diff"][-1] * (-1 if pair["model"][0] == name else 1),
            lead_se=pair["elpd_diff_se"][-1],
            clear=recommended(others) is None,
            doubtful=max(pair["high_pareto_k"]) > _DOUBTFUL_SHARE * len(self.ratings),
        )

    @property
    def advice(self) -> str:
        """Which model to use, in one sentence."""
        if not (verdict := self.verdict):
            return "No model converged, so none can be recommended."
        gap = f"{abs(verdict.lead):,.1f} ± {verdict.lead_se:,.1f} in elpd"
        if verdict.rival is None:
            reason = "it is the only model that could be ranked"
        elif verdict.clear:
            reason = f"it predicts left-out ratings clearly better than the next, {verdict.rival} (by {gap})"
        elif verdict.lead >= 0:
            reason = (
                f"no model predicts left-out ratings better, though {verdict.rival} is close ({gap} behind)"
            )
        else:
            reason = (
                f"it is the simplest that predicts about as well as the best, {verdict.rival} ({gap} behind)"
            )
        doubt = ", but these ratings are too sparse to be sure" if verdict.doubtful and verdict.rival else ""
        return f"Use {verdict.model}: {reason}{doubt}."

    @cached_property
    def summary(self) -> dict[str, Any]:
        return {
            "rows_read": self.reading.rows_read,
            "rows_used": len(self.ratings),
            "recommended": self.verdict and self.verdict.model,
            "advice": self.advice,
            "converged": self._ranking["converged"].all(),
            "min_ess": self._ranking["min_ess"].min(),
            "max_rhat": self._ranking["max_rhat"].max(),
            "seed": self.seed,
            "warnings": [*self.warnings(), *self.reading.warnings],
        }

    def tables(self) -> dict[str, pl.DataFrame]:
        return {"models": self._ranking}

    def __str__(self) -> str:
        width = max(map(len, self._ranking["model"]))
        lines = [
            f"Compared on {len(self.ratings):,} ratings from {self.reading.name}. A higher elpd is better.",
            "",
            f"{'model':{width}}  parameters         BIC        WAIC    elpd_loo  behind the best",
        ]
        for row in self._ranking.iter_rows(named=True):
            figures = "".join(f"{row[name]:12,.1f}" for name in ("bic", "waic", "elpd_loo"))
            gap = (
                f"{abs(row['elpd_diff']):,.1f} ± {row['elpd_diff_se']:,.1f}" if row["rank"] else row["status"]
            )
            lines.append(
                f"{row['model']:{width}}{row['parameters']:12,}{figures}  {gap * (row['rank'] != 1)}"
            )
        lines += ["", self.advice, *(f"Warning: {warning}" for warning in self.summary["warnings"])]
        return "\n".join(line.rstrip() for line in lines)

    def warnings(self) -> list[str]:
        """Those about the comparison, apart from those about the file."""
        warnings = [f"{name} was left out. {reason}" for name, reason in self.refused.items()]
        for status, text in _UNRANKED.items():
            if names := self._ranking.filter(status=status)["model"].to_list():
                warnings.append(f"Not ranked, {text}: {', '.join(names)}.")
        if high := self._ranking.filter(pl.col("high_pareto_k") > 0).select("model", "high_pareto_k").rows():
            warnings.append(
                "Leave-one-out tends to flatter a model on ratings that have a high Pareto k. "
                f"Of {len(self.ratings):,}: {', '.join(f'{count:,} under {name}' for name, count in high)}."
            )
        if self.ratings.anchors is not None:
            warnings.append("The specification's anchors were not used: they hold for one model only.")
        return warnings


_UNRANKED = {
    "not converged": "since the fit did not converge",
    "another kind of likelihood": "since on so fine a scale its likelihood is of another kind",
}


def _model_names(models: str | Sequence[str] | None) -> list[str]:
    given = MODELS if models is None else models.split(",") if isinstance(models, str) else models
    names = list(dict.fromkeys(name.strip() for name in given if name.strip()))
    if unknown := [name for name in names or [""] if name not in MODELS]:
        raise InputError(f"There is no model called {unknown[0]!r}. Choose from {', '.join(MODELS)}.")
    return names


def _assess(ratings: Ratings, priors: Any, pool_tasks: bool, seed: int, name: str) -> Assessment:
    model = declare(name, ratings, pool_tasks=pool_tasks).with_priors(priors)
    return assess(fit(Design(model, ratings), seed=seed))
