"""Interactions between two facets, such as a rater who is harsher on one group than on the rest."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import polars as pl

from panelwise.arrays import Floats, Indices, Mask, ratio
from panelwise.messages import Message
from panelwise.progress import announce
from panelwise.ratings.declaration import RATER, WORK
from panelwise.ratings.diagnostics.residuals import (
    Moments,
    Residuals,
    is_of_one_review,
    nearest_category,
)
from panelwise.ratings.prediction import Prediction

LEVEL = 0.05
_FEWEST_REVIEWS = 3
_MOST_STEPS, _SETTLED = 30, 1e-4
# A work with one rater absorbs all of that rater's error. This floor keeps a test's variance away from 0.
_LEAST_SHARE = 0.3
_MOST_ROUNDS, _SWEEPS = 8, 12
# A total at the floor or ceiling has no finite shift, so it is moved in by this part of a step, as in FACETS.
_EXTREME = 0.5
_SCHEMA = pl.Schema(
    dict.fromkeys(["facet", "element", "other_facet", "other_element"], pl.String)
    | {"ratings": pl.Int64}
    | dict.fromkeys(["observed_average", "expected_average", "bias", "standard_error", "t"], pl.Float64)
    | dict.fromkeys(["net_bias", "z", "p"], pl.Float64)
)


def interactions(residuals: Residuals, facets: list[tuple[str, str]]) -> pl.DataFrame:
    """One row for each pair of elements with enough reviews, the least probable first.

    A positive bias means worse scores than the fit expects. `bias` is measured with the fit held, as in
    FACETS. One real bias then shows in other pairs too, since the fit has spread it over the rater and the
    works. So `net_bias`, `z` and `p` are what is left of each once the clearer ones have terms of their own.
    """
    crossings = [_Crossing(residuals, pair) for pair in facets]
    count = sum(int(crossing.tested.sum()) for crossing in crossings)
    tables = [crossing.table(LEVEL / count) for crossing in crossings if crossing.tested.any()]
    table = pl.concat([_SCHEMA.to_frame(), *tables]).sort("p", maintain_order=True)
    return table.with_columns(p_adjusted=_holm()).with_columns(significant=pl.col("p_adjusted") < LEVEL)


def contrasts(table: pl.DataFrame, most_elements: int = 12) -> pl.DataFrame:
    """For each element in `interactions`, how its bias differs between each two elements of the other facet.

    This is done both ways round, for facets with at most `most_elements` elements to compare.
    """
    from scipy.special import stdtr

    names = {"facet": "other_facet", "element": "other_element"}
    turned = table.rename(names | {new: old for old, new in names.items()}).select(table.columns)
    keys = ["facet", "element", "other_facet"]
    both = (
        pl.concat([table, turned])
        .filter(pl.col("other_element").n_unique().over("facet", "other_facet") <= most_elements)
        .select(*keys, "bias", "ratings", variance=pl.col("standard_error") ** 2, first="other_element")
    )
    variances = pl.col("variance", "variance_right")
    pairs = (
        both.join(both, keys)
        .filter(pl.col("first") < pl.col("first_right"))
        .select(
            *keys,
            "first",
            second="first_right",
            contrast=pl.col("bias") - pl.col("bias_right"),
            standard_error=pl.sum_horizontal(variances).sqrt(),
            # Welch and Satterthwaite's degrees of freedom.
            df=pl.sum_horizontal(variances) ** 2
            / sum(pl.col(f"variance{end}") ** 2 / (pl.col(f"ratings{end}") - 1) for end in ("", "_right")),
        )
        .with_columns(t=pl.col("contrast") / pl.col("standard_error"))
    )
    pairs = pairs.with_columns(p=2 * stdtr(pairs["df"].to_numpy(), -np.abs(pairs["t"].to_numpy())))
    return pairs.sort("p", *keys, "first", "second").with_columns(p_adjusted=_holm())


def _holm() -> pl.Expr:
    """For a table in order of p."""
    return (pl.col("p") * (pl.len() - pl.int_range(pl.len()))).cum_max().clip(upper_bound=1)


class _Crossing:
    """The pairs of elements of two facets. A pair's ratings are moved down the latent scale by its shift."""

    def __init__(self, residuals: Residuals, facets: tuple[str, str]) -> None:
        design = residuals.design
        self._residuals, self._design, self._facets = residuals, design, facets
        self._pairs = design.levels(facets)
        self._sides = [design.levels((column,)).index[self._pairs.example] for column in facets]
        """Each pair's element of each facet."""
        self._units = design.levels(tuple(dict.fromkeys((*WORK, *RATER, *facets))))
        """The ratings of one review that belong to one pair."""
        used = residuals.total(self._units.index, 1.0) > 0
        reviews = np.bincount(self._pairs.index[self._units.example], used)
        self._count = self._total(1.0)
        # An element that met only one of the other facet has nothing to be compared with.
        partners = [np.bincount(side, self._count > 0)[side] for side in self._sides]
        self.tested: Mask = (reviews >= _FEWEST_REVIEWS) & (np.minimum(*partners) > 1)

    def table(self, level: float) -> pl.DataFrame:
        """`level` is the p under which a pair gets a term of its own."""
        from scipy.special import ndtr

        given, direction = self._design.ratings.score, self._design.ratings.direction
        # A review's own effect would soak up the very bias that is sought.
        whole_reviews = len(self._units) == len(self._design.levels(WORK + RATER))
        point = self._residuals.without_impressions() if whole_reviews else None
        before = self._residuals.moments
        if point is not None:
            before = Moments.gather(self._design, self._residuals.pieces(point))
        shift, information = self._shifts(point, before)
        gain = self._log_likelihood(point, shift) - self._log_likelihood(point, 0 * shift)
        # The likelihood ratio keeps one wild rating from passing for a bias.
        net, z = self._net(before, np.sqrt(2 * np.maximum(gain, 0)), level)
        error = ratio(np.ones(len(shift)), np.sqrt(information))
        names = self._pairs.table()
        columns = {
            "facet": self._facets[0],
            "element": names[self._facets[0]],
            "other_facet": self._facets[1],
            "other_element": names[self._facets[1]],
            "ratings": self._count.astype(np.int64),
            "observed_average": ratio(self._total(given), self._count),
            "expected_average": ratio(self._total(before.expected), self._count),
            "bias": direction * shift,
            "standard_error": error,
            "t": direction * shift / error,
            "net_bias": direction * net,
            "z": direction * z,
            "p": 2 * ndtr(-np.abs(z)),
        }
        return pl.DataFrame(columns).filter(self.tested)

    def _total(self, values: Floats | float) -> Floats:
        return self._residuals.total(self._pairs.index, values)

    def _moved(self, point: Floats | None, shift: Floats, pairs: Mask) -> Iterator[Prediction]:
        """The used ratings of these pairs, in pieces."""
        for piece in self._residuals.pieces(point):
            pair = self._pairs.index[piece.rows]
            moved = replace(piece, location=piece.location - shift[pair])
            yield moved.take(np.flatnonzero(pairs[pair] & self._residuals.used[piece.rows]))

    def _shifts(self, point: Floats | None, moments: Moments) -> tuple[Floats, Floats]:
        """The shifts at which expected totals equal observed ones, and the information there.

        The Newton steps have a bounded length.
        """
        design = self._design
        ends = np.array([scale.scores[[0, -1]] for scale in design.scales])
        step = np.array([np.ptp(scale.scores) / max(len(scale.cuts), 1) for scale in design.scales])
        margin = _EXTREME * step[design.scale[self._residuals.used]].min()
        floor, ceiling = (
            self._total(ends[design.scale, 0]) + margin,
            self._total(ends[design.scale, 1]) - margin,
        )
        target, shift = np.clip(self._total(design.ratings.score), floor, ceiling), np.zeros(len(self.tested))
        longest, last = np.ones(len(shift)), np.zeros(len(shift))
        names, moving = ("expected", "gradient", "information"), self.tested
        totals = np.array([self._total(getattr(moments, name)) for name in names])
        for _ in range(_MOST_STEPS):
            announce(Message("stage.bias", "Looking for bias"))
            move = np.where(moving, ratio(totals[0] - target, totals[1]), 0)
            longest[move * last < 0] /= 2
            last = np.clip(move, -longest, longest)
            shift += last
            if not (moving := np.abs(last) > _SETTLED).any():
                break
            totals[:, moving] = 0
            for piece in self._moved(point, shift, moving):
                found, pair = Moments.of(piece), self._pairs.index[piece.rows]
                for total, name in zip(totals, names, strict=True):
                    np.add.at(total, pair, getattr(found, name))
        return shift, totals[2]

    def _log_likelihood(self, point: Floats | None, shift: Floats) -> Floats:
        given = self._design.ratings.score
        chance = np.ones(len(given))
        for piece in self._moved(point, shift, self.tested):
            scores, chances = piece.distribution()
            chance[piece.rows] = chances[np.arange(len(chances)), nearest_category(scores, given[piece.rows])]
        return self._total(np.log(np.maximum(chance, 1e-15)))

    def _net(self, moments: Moments, limit: Floats, level: float) -> tuple[Floats, Floats]:
        """Each pair's bias and z, by forward selection in the fit's linear approximation."""
        from scipy.special import ndtri

        pair, used = self._pairs.index, self._residuals.used
        gradient, variance = self._total(moments.gradient), self._total(moments.variance)
        first, second = (ratio(variance, np.bincount(side, variance)[side]) for side in self._sides)
        # The two elements' own measures were fitted to these ratings too, and leave this share of the
        # variance.
        left = (1 - first) * (1 - second)
        units, unit_pair = self._units.index, pair[self._units.example]
        visible = self._residuals.total(units, moments.variance) * self._residuals.visible(
            self._units, moments
        )
        visible = np.bincount(unit_pair, visible).astype(float)
        if "rater" in self._facets:
            # Where a work has few raters, its own measure takes more than the other element's does.
            left = np.minimum(
                left, ratio(visible, variance) * (1 - (first, second)[self._facets.index("rater")])
            )
        left = np.maximum(left, _LEAST_SHARE * (1 - first) * (1 - second) + 1e-9)
        start = (moments.expected - self._design.ratings.score) * used
        start -= moments.gradient * used * self._main_effects(self._total(start), gradient)[pair]
        shortfall, chosen = start, np.zeros(len(gradient), bool)
        net, z = np.zeros((2, len(gradient)))
        for _ in range(_MOST_ROUNDS):
            total = self._total(shortfall)
            size = np.minimum(np.abs(ratio(total, np.sqrt(variance))), limit)
            inflation = self._inflation(shortfall - moments.gradient * ratio(total, gradient)[pair], visible)
            fresh = np.nan_to_num(np.sign(total) * size / np.sqrt(left * inflation)) * self.tested
            net, z = np.where(chosen, net, ratio(total, gradient * left)), np.where(chosen, z, fresh)
            clear = ~chosen & (np.abs(fresh) > -ndtri(level / 2))
            if not clear.any():
                break
            strength = np.nan_to_num(np.abs(ratio(total, np.sqrt(variance * left)))) * clear
            chosen |= self._clearest(strength, chosen)
            terms, shortfall = self._refit(start, moments, chosen)
            net = np.where(chosen, terms, net)
        return net, z

    def _main_effects(self, total: Floats, gradient: Floats) -> Floats:
        """For each pair, the part of its shift that goes with either element alone."""
        shift = np.zeros(len(total))
        for side in self._sides * _SWEEPS:
            step = ratio(np.bincount(side, total - gradient * shift), np.bincount(side, gradient))
            shift += np.nan_to_num(step)[side]
        return shift

    def _inflation(self, within: Floats, visible: Floats) -> Floats:
        """Criteria of one review err together, and some elements err more than the model says."""
        unit_pair = self._pairs.index[self._units.example]
        squares = np.bincount(unit_pair, self._residuals.total(self._units.index, np.nan_to_num(within)) ** 2)
        # One degree of freedom went on each pair's own shift.
        expected = visible * (1 - 1 / np.bincount(unit_pair))
        side = self._sides[self._facets.index("rater") if "rater" in self._facets else 0]
        own = ratio(np.bincount(side, squares), np.bincount(side, expected))[side]
        return np.asarray(np.fmax(own, max(1, squares.sum() / max(expected.sum(), 1e-12))))

    def _clearest(self, strength: Floats, chosen: Mask) -> Mask:
        """The pairs that no stronger one shares an element with, and any that cannot be told from those."""
        best = strength > 0
        for side in self._sides:
            strongest = np.zeros(side.max() + 1)
            np.maximum.at(strongest, side, strength)
            best &= strength == strongest[side]
        # To be harsh on one of only two groups is to be lenient on the other.
        for side in self._sides:
            best |= (np.bincount(side)[side] == 2) & (np.bincount(side, best)[side] > 0) & (strength > 0)
        return np.asarray(best & ~chosen)

    def _refit(self, shortfall: Floats, moments: Moments, chosen: Mask) -> tuple[Floats, Floats]:
        """The chosen pairs' terms, fitted along with every measure, and the shortfalls that are then left."""
        from scipy import sparse
        from scipy.sparse.linalg import cg

        design, estimates, pair = self._design, self._residuals.estimates, self._pairs.index
        indices: list[Indices] = [pair, *(side[pair] for side in self._sides)]
        penalties = [np.full(index.max() + 1, 1e-6) for index in indices]
        for effect in design.model.of_kind("location"):
            if not is_of_one_review(effect):
                levels = design.levels(effect.facet)
                indices.append(levels.index)
                penalties.append(
                    np.full(len(levels), 1 / self._residuals.spread(effect) if estimates.fit else 1e-6)
                )
        starts = np.cumsum([0, *map(len, penalties)])
        columns = np.column_stack([index + start for index, start in zip(indices, starts, strict=False)])
        entries = np.ones(columns.shape)
        entries[:, 0] = chosen[pair]
        ends = np.arange(0, columns.size + 1, len(indices))
        matrix = sparse.csr_array((entries.ravel(), columns.ravel(), ends), (len(pair), starts[-1]))
        weight = moments.information * self._residuals.used
        normal = matrix.T @ sparse.diags_array(weight) @ matrix + sparse.diags_array(
            np.concatenate(penalties)
        )
        # The measures already suit the ratings, so only the new terms feel a pull.
        pull = np.zeros(starts[-1])
        pull[: len(chosen)] = chosen * np.nan_to_num(
            self._total(shortfall) * ratio(self._total(moments.information), self._total(moments.gradient))
        )
        change = cg(normal, pull, rtol=1e-4, maxiter=300, M=sparse.diags_array(1 / normal.diagonal()))[0]
        return change[: len(chosen)], shortfall - moments.gradient * self._residuals.used * (matrix @ change)
