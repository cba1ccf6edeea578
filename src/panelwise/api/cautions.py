"""Warnings about a fit: where its grades cannot be taken at face value."""

from collections.abc import Iterator

import polars as pl

from panelwise.api.classroom import Classroom
from panelwise.ratings.declaration import ITEM
from panelwise.ratings.estimates import Estimates
from panelwise.ratings.models.auto import reviewed_once
from panelwise.ratings.scales import far_above
from panelwise.tables.subsets import Subsets
from panelwise.tables.text import counted

_NAMED = 4


def cautions(
    estimates: Estimates, grades: pl.DataFrame, subsets: Subsets, room: Classroom, *, scoring: bool
) -> Iterator[str]:
    """`grades` are the model's own. `scoring` is with a whole saved fit."""
    design, model, items = estimates.design, estimates.design.model, room.items
    if not estimates.summary()["converged"]:
        cure = (
            "Leave out --estimator jmle."
            if estimates.fit is None
            else (
                "Look for raters and criteria whose scores never vary"
                + (", or try a simpler model, such as many-facet." if model.name != "many-facet" else ".")
            )
        )
        yield f"The fit did not converge, so do not rely on these numbers. {cure}"
        if room.gradebooks:
            yield "No file for Moodle or Canvas is written until the fit converges."
    if model.name == "auto" and not scoring and reviewed_once(design.ratings):
        yield (
            "No work has a second rater, so nothing shows how far raters agree. The intervals and the "
            "reliability rest on an assumption. Have some works rated twice."
        )
    lowest, highest = min(items["ceiling"]), max(items["ceiling"])
    if (
        lowest < highest
        and model.steps.facet != ITEM
        and (items["stated"].all() or far_above(highest, lowest) or _exceed(grades, room.ranges))
    ):
        yield (
            f"Some tasks or criteria go up to {lowest:g} and others to {highest:g}, but {model.name} puts "
            "them all on one scale, so a grade can exceed its full marks. auto and partial-credit give each "
            "its own."
        )
    if len(subsets) > 1:
        named = zip(range(1, _NAMED + 1), subsets.persons, subsets.raters, strict=False)
        lists = "; ".join(
            f"{number}: {_some(persons)}, rated by {_some(raters)}" for number, persons, raters in named
        )
        yield (
            f"The ratings fall into {len(subsets):,} subsets that share no rater ({lists}). Harsh "
            "raters cannot be told from weak work, so compare grades only within a subset. persons.csv "
            "says who is in which, and links.csv lists the "
            f"{counted(subsets.links.height, 'extra rating')} that would join them."
        )


def _exceed(grades: pl.DataFrame, ranges: pl.DataFrame) -> bool:
    return bool(grades.join(ranges, "task").select((pl.col("grade") > pl.col("ceiling")).any()).item())


def _some(names: list[str]) -> str:
    return ", ".join(names[:_NAMED]) + (f" and {len(names) - _NAMED:,} more" if len(names) > _NAMED else "")
