"""`load`: open a saved fit."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from panelwise.errors import InputError
from panelwise.ratings.linking.file import FILE_NAME, read_record
from panelwise.tables.read import Source

if TYPE_CHECKING:
    from panelwise.api.grading import Grading


def load(path: str | Path) -> "SavedFit":
    """Open the fit that `grade` saved.

    Parameters
    ----------
    path
        A folder of results, or the fit.json in it.

    Returns
    -------
    The fit's `parameters`, and `score` to grade new work with them.
    """
    if not isinstance(path, str | Path):
        raise InputError(f"A saved fit is a folder of results or its {FILE_NAME}, not {path!r:.60}.")
    path = Path(path).expanduser()
    return SavedFit(path / FILE_NAME if path.is_dir() else path)


class SavedFit:
    """The parameters of an earlier fit, and the standard that it graded by."""

    def __init__(self, path: Path) -> None:
        self.path, self.record = path, read_record(path)
        self.model, self.estimator = self.record.model.name, self.record.estimator

    @property
    def parameters(self) -> pl.DataFrame:
        """Each saved number, with its posterior SD or standard error. Steps count from 1."""
        tables = []
        for effect in self.record.model.effects:
            prefix = "log_" * (effect.kind in ("slope", "step_scale"))
            for group in self.record.groups[effect.name]:
                level, step = np.indices(group.values.shape).reshape(2, -1)
                columns = {
                    "effect": pl.Series([prefix + effect.name] * len(level), dtype=pl.String),
                    **{
                        column: pl.Series([names[at] for names in group.levels], dtype=pl.String).gather(
                            level
                        )
                        for at, column in enumerate(effect.facet)
                    },
                    **({"step": step + 1} if effect.kind == "steps" else {}),
                    "value": group.values.ravel(),
                    "sd": group.errors.ravel(),
                }
                tables.append(pl.DataFrame(columns, nan_to_null=True))
        return pl.concat(tables, how="diagonal").select(pl.exclude("value", "sd"), "value", "sd")

    def score(self, ratings: Source, **options: Any) -> "Grading":
        """Grade new work on the same tasks by this fit's standard. The options are those of `grade`."""
        # `grade` itself imports this module, to open what its `fit` option names.
        from panelwise.api.grade import grade

        grading: Grading = grade(ratings, fit=self, **options)
        return grading

    def __repr__(self) -> str:
        return f"The {self.model} fit ({self.estimator}) saved in {self.path}"
