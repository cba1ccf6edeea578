"""From the model options to estimates."""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

import polars as pl

from panelwise.errors import InputError
from panelwise.ratings.design import Design
from panelwise.ratings.estimates import Estimates
from panelwise.ratings.fit import fit
from panelwise.ratings.models import declare
from panelwise.ratings.sampled import SampledEstimates
from panelwise.report.files import Content
from panelwise.sampling.priors import Prior
from panelwise.tables.ratings import Ratings


class Estimation:
    """The model options, checked before anything slow starts. See `ModelOptions`."""

    def __init__(
        self,
        *,
        model: str | None = None,
        estimator: str = "mcmc",
        priors: str | Path | Mapping[str, Prior] = "learned",
        pool_tasks: bool = False,
    ) -> None:
        self._model, self._priors, self._pool_tasks = model, _read_priors(priors), pool_tasks
        self._estimator = estimator
        self.inputs = (
            [Path(priors)] if isinstance(priors, str | Path) and isinstance(self._priors, Mapping) else []
        )
        """The files that were read, which no result may replace."""

    def estimate(self, ratings: Ratings, seed: int) -> Estimates:
        if self._estimator == "jmle":
            from panelwise.ratings.jmle.estimates import JmleEstimates
            from panelwise.ratings.jmle.solve import observed_scales

            model = declare(self._model or ratings.model or "many-facet", ratings)
            return JmleEstimates(Design(model, ratings, scales=observed_scales(model, ratings)))
        model = declare(self._model or ratings.model or "auto", ratings, pool_tasks=self._pool_tasks)
        return SampledEstimates(fit(Design(model.with_priors(self._priors), ratings), seed=seed))

    def tables(self, estimates: Estimates) -> dict[str, pl.DataFrame]:
        """Tables that only some fits have: the measures of further facets, and the anchors' displacement."""
        facets = estimates.facets()
        return {} if facets is None else {"facets": facets}

    def files(self, estimates: Estimates) -> dict[str, Content]:
        """The saved fit, by file name."""
        return {}


def _read_priors(priors: Any) -> Mapping[str, Prior] | Literal["learned", "fixed"]:
    if isinstance(priors, Mapping) or priors in ("learned", "fixed"):
        return priors  # type: ignore[no-any-return]
    try:
        tables = tomllib.loads(Path(priors).read_text(encoding="utf-8-sig"))
        return {
            name: Prior(
                **{key: tuple(value) if isinstance(value, list) else value for key, value in table.items()}
            )
            for name, table in tables.items()
        }
    except (OSError, ValueError, TypeError, AttributeError) as error:
        raise InputError(
            f"Cannot read the priors {priors}: {error}. Give learned, fixed, or a TOML file with a table "
            "such as [severity] for each effect, holding any of mean, mean_sd, shape, scale and sd."
        ) from error
