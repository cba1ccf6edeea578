"""Whether a rater is harsher on one task, criterion or group than on the rest."""

from dataclasses import replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from panelwise.progress import announce
from panelwise.ratings.declaration import RATER, WORK
from panelwise.ratings.diagnostics.elements import other_facets
from panelwise.ratings.diagnostics.residuals import (
    Moments,
    Residuals,
    in_pieces,
    is_of_one_review,
    nearest_category,
    ratio,
)
from panelwise.ratings.prediction import Floats, Prediction, predict

LEVEL = 0.05
_FEWEST_REVIEWS = 3
_MOST_STEPS = 30
_SETTLED = 1e-3
# A total at the floor or ceiling has no finite shift, so it is moved in by this part of a step, as in FACETS.
_EXTREME = 0.5
_SCHEMA = (
    dict.fromkeys(["rater", "facet", "element"], pl.String)
    | {"ratings": pl.Int64}
    | dict.fromkeys(["observed_average", "expected_average", "bias", "standard_error", "z", "p"], pl.Float64)
)


def bias(residuals: Residuals) -> pl.DataFrame:
    """One row for each pair with enough reviews, the least probable first. A positive bias is harsher."""
    tables = [_pairs(residuals, column) for column in other_facets(residuals.design)]
    table = pl.concat([pl.DataFrame(schema=_SCHEMA), *tables]).sort("p", maintain_order=True)
    holm = (pl.col("p") * (pl.len() - pl.int_range(pl.len()))).cum_max().clip(upper_bound=1)
    return table.with_columns(p_adjusted=holm).with_columns(significant=pl.col("p_adjusted") < LEVEL)


def _pairs(residuals: Residuals, column: str) -> pl.DataFrame:
    from scipy.special import ndtr

    design = residuals.design
    pairs, raters = design.levels((*RATER, column)), design.levels(RATER)
    units = design.levels(tuple(dict.fromkeys((*WORK, *RATER, column))))
    count, rater = residuals.total(pairs.index, 1.0), raters.index[pairs.example]
    reviews = np.bincount(pairs.index[units.example], residuals.total(units.index, 1.0) > 0)
    # A rater who met only one element has nothing to be compared with.
    tested = (reviews >= _FEWEST_REVIEWS) & (count < residuals.total(raters.index, 1.0)[rater])
    if not tested.any():
        return pl.DataFrame(schema=_SCHEMA)
    shifted = _Shifted(
        residuals, pairs.index, tested, whole_reviews=len(units) == len(design.levels(WORK + RATER))
    )
    before = shifted.moments(np.zeros(len(pairs)))
    shift, after = shifted.solve(before)
    # Criteria of one review err together, and some raters err more than the model says.
    misses = residuals.total(units.index, design.ratings.score - before.expected) ** 2
    variances, unit_rater = residuals.total(units.index, before.variance), raters.index[units.example]
    own = ratio(np.bincount(unit_rater, misses), np.bincount(unit_rater, variances))[rater]
    inflation = np.fmax(own, max(1, misses.sum() / variances.sum()))
    gain = shifted.log_likelihood(shift) - shifted.log_likelihood(np.zeros(len(pairs)))
    # The rater's own severity was fitted to these ratings too, so the pair is set against their others.
    short, variance = shifted.total(before.expected - design.ratings.score), shifted.total(before.variance)
    share = ratio(variance, np.bincount(rater, variance)[rater])
    contrast = np.sign(shift) * ratio(short - share * np.bincount(rater, short)[rater], np.sqrt(variance))
    # The likelihood ratio keeps one wild rating from passing for a bias.
    size = np.clip(contrast, 0, np.sqrt(2 * np.maximum(gain, 0)))
    z = np.sign(shift) * ratio(size, np.sqrt(np.maximum(1 - share, 1e-9) * inflation))
    names = pairs.table()
    columns = {
        "rater": names["rater"],
        "facet": column,
        "element": names[column],
        "ratings": count.astype(np.int64),
        "observed_average": ratio(shifted.total(design.ratings.score), count),
        "expected_average": ratio(shifted.total(before.expected), count),
        "bias": shift,
        "standard_error": np.sqrt(ratio(inflation, shifted.total(after.information))),
        "z": z,
        "p": 2 * ndtr(-np.abs(z)),
    }
    return pl.DataFrame(columns).filter(tested)


class _Shifted:
    """The main fit held, and each pair's ratings moved down the latent scale by an amount of its own."""

    def __init__(
        self, residuals: Residuals, pair: NDArray[np.intp], tested: NDArray[np.bool_], *, whole_reviews: bool
    ) -> None:
        self._residuals, self._pair, self._tested = residuals, pair, tested
        design, self._predictions = residuals.design, residuals.predictions
        if whole_reviews and (impressions := list(filter(is_of_one_review, design.model.effects))):
            # A review's own effect would soak up the very bias that is sought.
            point = residuals.estimates.point.copy()
            for effect in impressions:
                point[design.level_rows(effect)] = 0
            self._predictions = list(predict(design, point))

    def total(self, values: Floats) -> Floats:
        return self._residuals.total(self._pair, values)

    def moments(self, shift: Floats) -> Moments:
        return Moments.gather(self._residuals.design, self._moved(shift))

    def solve(self, moments: Moments) -> tuple[Floats, Moments]:
        """The shifts at which expected totals equal observed ones, by Newton steps of bounded length."""
        design = self._residuals.design
        ends = np.array([scale.scores[[0, -1]] for scale in design.scales])[design.scale]
        step = np.array([np.ptp(scale.scores) / max(len(scale.cuts), 1) for scale in design.scales])
        margin = _EXTREME * step[design.scale[self._residuals.used]].min()
        floor, ceiling = self.total(ends[:, 0]) + margin, self.total(ends[:, 1]) - margin
        target, shift = np.clip(self.total(design.ratings.score), floor, ceiling), np.zeros(len(self._tested))
        longest, last = np.ones(len(shift)), np.zeros(len(shift))
        for _ in range(_MOST_STEPS):
            announce("Looking for bias")
            move = ratio(self.total(moments.expected) - target, self.total(moments.gradient))
            move = np.where(self._tested, move, 0)
            longest[move * last < 0] /= 2
            last = np.clip(move, -longest, longest)
            shift += last
            if np.abs(last).max() < _SETTLED:
                break
            moments = self.moments(shift)
        return shift, moments

    def log_likelihood(self, shift: Floats) -> Floats:
        given = self._residuals.design.ratings.score
        chance = np.ones(len(given))
        for piece in in_pieces(self._moved(shift)):
            scores, chances = piece.distribution()
            chance[piece.rows] = chances[np.arange(len(chances)), nearest_category(scores, given[piece.rows])]
        return self.total(np.log(np.maximum(chance, 1e-15)))

    def _moved(self, shift: Floats) -> list[Prediction]:
        return [
            replace(whole, location=whole.location - shift[self._pair[whole.rows]])
            for whole in self._predictions
        ]
