"""The likelihood of a Rasch model over some ratings, and Newton's method to maximise it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.linalg import lu_factor, lu_solve
from scipy.sparse.linalg import cg

from panelwise.arrays import Floats, Mask, numbered
from panelwise.messages import Message
from panelwise.progress import announce
from panelwise.ratings.design import Design
from panelwise.ratings.passes import relative_weights

# Keeps the equations solvable where the ratings leave a direction open. It moves a total by under 0.0001.
_RIDGE = 1e-6
_SCORE_RESIDUAL = 1e-5
_MOST_ITERATIONS = 200
_LONGEST_STEP = 4.0
# Up to these numbers of columns and of cells, the Hessian is dense.
_FEW_COLUMNS, _FEW_CELLS = 250, 2_000_000


@dataclass(frozen=True)
class Expectations:
    """What the model expects of each rating, in categories counted from 0."""

    log_likelihood: float
    passing: Floats
    """Steps × ratings: the chance of passing each step."""

    @cached_property
    def expected(self) -> Floats:
        return np.asarray(self.passing.sum(axis=0))

    @cached_property
    def variance(self) -> Floats:
        return np.maximum((2 * np.arange(len(self.passing)) + 1.0) @ self.passing - self.expected**2, 1e-12)


@dataclass(frozen=True)
class Equations:
    """Parameter vectors are in the reported rows of the design's layout, unless these are `merged`."""

    size: int
    weight: Floats
    rows: NDArray[np.intp]
    """Location effects × ratings."""
    step_rows: NDArray[np.intp]
    """Steps × ratings, as are the next two."""
    has_step: Mask
    passed: Floats

    @classmethod
    def of(cls, design: Design, chosen: Mask) -> "Equations":
        model, steps = design.model, np.arange(design.widths.max())[:, None]
        has_step = steps < design.widths[chosen]
        return cls(
            design.layout.reported,
            relative_weights(design)[chosen],
            np.stack([design.rating_rows(effect)[chosen] for effect in model.of_kind("location")]),
            np.where(has_step, design.rating_rows(model.steps)[chosen] + steps, 0),
            has_step,
            (steps < design.category[chosen]).astype(float),
        )

    @cached_property
    def signs(self) -> Floats:
        return np.where(np.arange(len(self.rows)) == 0, 1.0, -1.0)

    def merged(self, alone: Mask) -> tuple["Equations", NDArray[np.intp]]:
        """The same likelihood with like persons as one, and each row's place in its parameter vectors.

        Persons who met the same raters and tasks, and got the same total, have the same measure. On a large
        test they are most of the persons. The rows marked `alone` are held in some way, and stay apart.
        """
        person, cell = self.rows[0], np.zeros(len(self.weight), np.intp)
        for part in (*self.rows[1:], *self.step_rows[:1], np.unique(self.weight).searchsorted(self.weight)):
            cell = numbered(cell * (part.max(initial=0) + 1) + part)
        # A sum of random 64-bit codes stands for a set of cells.
        codes = np.random.default_rng(0).integers(2**64, size=cell.max(initial=0) + 1, dtype=np.uint64)
        met = np.zeros(self.size, np.uint64)
        np.add.at(met, person, codes[cell])
        total = np.bincount(person, self.passed.sum(axis=0) * self.weight, self.size).round(9)
        apart = np.where(alone | (met == 0), np.arange(self.size), -1)
        order = np.lexsort((total, met, apart))
        starts = np.r_[True, np.any([np.diff(key[order]) != 0 for key in (total, met, apart)], axis=0)]
        first = np.empty(self.size, np.intp)
        first[order] = order[starts][np.cumsum(starts) - 1]
        place = numbered(first)
        rating = numbered(place[person] * len(codes) + cell)
        example = np.empty(rating.max(initial=-1) + 1, np.intp)
        example[rating] = np.arange(len(rating))
        weight = np.bincount(rating, self.weight).astype(float)
        passed = np.array([np.bincount(rating, row * self.weight) for row in self.passed]) / weight
        # Indexing by [:, example] would put the ratings first in memory, and slow every sum over steps.
        rows, step_rows = (place[part.take(example, 1)] for part in (self.rows, self.step_rows))
        return Equations(
            place.max() + 1, weight, rows, step_rows, self.has_step.take(example, 1), passed
        ), place

    def moments(self, values: Floats, shift: Floats | float = 0.0) -> Expectations:
        """`shift` is added to each rating's location."""
        gaps = self.signs @ values[self.rows] + shift - values[self.step_rows]
        odds = _accumulate(np.where(self.has_step, gaps, -np.inf))
        highest = odds.max(axis=0, initial=0)
        beyond = _accumulate(np.exp(odds - highest)[::-1])[::-1]
        whole = beyond[0] + np.exp(-highest)
        each = (gaps * self.passed).sum(axis=0) - highest - np.log(whole)
        return Expectations(float(each @ self.weight), beyond / whole)

    def gradient(self, moments: Expectations) -> Floats:
        """Observed less expected totals, signed so that the parameter should rise."""
        residual = (self.passed - moments.passing) * self.weight
        return self._gather(np.outer(self.signs, residual.sum(axis=0)), -residual)

    def information(self, moments: Expectations) -> Floats:
        """Each parameter's information, with the others held."""
        by_step = moments.passing * (1 - moments.passing) * self.weight
        return self._gather(np.tile(moments.variance * self.weight, (len(self.rows), 1)), by_step)

    def hessian_columns(self, moments: Expectations, kept: Mask) -> Floats:
        """These columns of `hessian`, as a dense matrix. They include all but some persons'."""
        count, passing, width = int(kept.sum()), moments.passing, len(moments.passing)
        # The persons' columns that are not wanted go to one more, which is dropped.
        column = np.where(kept, np.cumsum(kept) - 1, count)

        def summed(rows: NDArray[np.intp], columns: NDArray[np.intp], values: Floats) -> Floats:
            places = rows[:, None] * (count + 1) + column[columns]
            found = np.bincount(places.ravel(), values.ravel(), self.size * (count + 1))
            return np.asarray(found.reshape(self.size, -1)[:, :count], float)

        signs = self.signs[:, None, None]
        matrix = summed(self.rows, self.step_rows, -signs * self._with_score(moments))
        matrix[kept] += matrix[kept].T
        # Where no person's column is wanted, a third of the sums can be spared.
        skip = 0 if kept[self.rows[0]].any() else 1
        products = signs * self.signs[skip:, None] * (moments.variance * self.weight)
        matrix += summed(self.rows, self.rows[skip:], products)
        first = self.step_rows[0]
        for start in np.flatnonzero(np.bincount(first)):
            own = np.flatnonzero(first == start)
            steps = np.arange(width)[self.has_step[:, own[0]]]
            chances = passing[: len(steps)].take(own, axis=1)
            weighted = chances * self.weight[own]
            both = weighted.sum(axis=1)[np.maximum.outer(steps, steps)]
            matrix[start + steps[:, None], column[start + steps]] += both - weighted @ chances.T
        return matrix

    def _with_score(self, moments: Expectations) -> Floats:
        """Steps × ratings: the covariance of passing the step with the score."""
        passing = moments.passing
        # Two steps are both passed as often as the later one is.
        both = np.arange(len(passing))[:, None] * passing + _accumulate(passing.copy()[::-1])[::-1]
        return np.asarray((both - passing * moments.expected) * self.weight)

    def hessian(self, moments: Expectations) -> sparse.csr_array:
        """The negative Hessian: the covariance of the totals."""
        passing = moments.passing
        locations = self._matrix(self.rows, np.broadcast_to(self.signs[:, None], self.rows.shape))
        mixed = locations.T @ self._matrix(self.step_rows, -self._with_score(moments))
        weighted = self._matrix(self.rows, np.outer(self.signs, moments.variance * self.weight))
        rooted = self._matrix(self.step_rows, passing * np.sqrt(self.weight))
        steps = (rooted.T @ rooted).tocoo()
        passes = np.bincount(self.step_rows.ravel(), (passing * self.weight).ravel(), self.size)
        steps.data = passes[np.maximum(steps.row, steps.col)] - steps.data
        return sparse.csr_array(locations.T @ weighted + mixed + mixed.T + steps)

    def _gather(self, by_location: Floats, by_step: Floats) -> Floats:
        totals = np.bincount(self.rows.ravel(), by_location.ravel(), self.size)
        return np.asarray(totals + np.bincount(self.step_rows.ravel(), by_step.ravel(), self.size), float)

    def _matrix(self, columns: NDArray[np.intp], values: Floats) -> sparse.csr_array:
        starts = np.arange(0, columns.size + 1, len(columns))
        return sparse.csr_array((values.T.ravel(), columns.T.ravel(), starts), (len(starts) - 1, self.size))


def _accumulate(rows: Floats) -> Floats:
    """Running sums down a few long rows, in place. `np.cumsum` is many times slower in that direction."""
    for earlier, later in pairwise(rows):
        later += earlier
    return rows


def maximise(equations: Equations, start: Floats, freedom: sparse.csr_array) -> tuple[Floats, int, bool]:
    """The estimates, the number of iterations, and whether every total was matched.

    `freedom` is the projection onto the directions in which the parameters may move.
    """
    values, moments = start, equations.moments(start)
    iterations, before = 0, 0.0
    while iterations < _MOST_ITERATIONS:
        announce(Message("stage.jmle", "Maximising the likelihood"))
        gradient = freedom @ (equations.gradient(moments) - _RIDGE * values)
        if (residual := np.abs(gradient).max()) < _SCORE_RESIDUAL:
            return values, iterations, True
        # The Hessian is most of the work, so one is kept for as long as it cuts the residuals fast.
        if residual > before / 20:
            # Damping fades with the residuals, so early steps are safe and late ones are Newton's.
            newton = _solver(equations, moments, freedom, _RIDGE + min(1e-3 * residual, 0.1))
            iterations += 1
        step, before = newton(gradient), residual
        step *= min(1, _LONGEST_STEP / np.abs(step).max())
        height = moments.log_likelihood - _RIDGE * (values @ values) / 2
        for _ in range(30):
            moved, step = values + step, step / 2
            moments = equations.moments(moved)
            if moments.log_likelihood - _RIDGE * (moved @ moved) / 2 >= height - 1e-12 * abs(height):
                break
        values = moved
    return values, _MOST_ITERATIONS, False


def last_step(equations: Equations, values: Floats, freedom: sparse.csr_array) -> Floats:
    """One more Newton step, with nothing to stop it."""
    moments = equations.moments(values)
    return _solver(equations, moments, freedom, _RIDGE)(freedom @ equations.gradient(moments))


def runaways(equations: Equations, step: Floats) -> Mask:
    """The ratings that the likelihood would go on making more certain for ever.

    At a true maximum the `last_step` moves nothing. Where there is none, each step adds about a logit.
    """
    change = equations.signs @ step[equations.rows] - step[equations.step_rows]
    return np.asarray((np.abs(change) * equations.has_step).max(axis=0, initial=0) > 0.2)


def _solver(
    equations: Equations, moments: Expectations, freedom: sparse.csr_array, damping: float
) -> Callable[[Floats], Floats]:
    """From a gradient to Newton's step. It is exact where few parameters are not free persons'."""
    persons = (np.bincount(equations.rows[0], minlength=equations.size) > 0) & (freedom.diagonal() == 1)
    count = np.count_nonzero(~persons)
    if count <= _FEW_COLUMNS and count * equations.size <= _FEW_CELLS:
        return _eliminating(equations, moments, freedom, damping, persons)
    hessian = equations.hessian(moments)
    matrix = freedom @ hessian @ freedom + damping * sparse.eye_array(equations.size)
    scaling = sparse.diags_array(1 / matrix.diagonal())
    return lambda gradient: np.asarray(freedom @ cg(matrix, gradient, rtol=1e-2, maxiter=2000, M=scaling)[0])


def _eliminating(
    equations: Equations, moments: Expectations, freedom: sparse.csr_array, damping: float, persons: Mask
) -> Callable[[Floats], Floats]:
    """No two persons share a rating, so their steps follow from the other parameters' by a division."""
    columns, others = equations.hessian_columns(moments, ~persons), np.flatnonzero(~persons)
    information = np.bincount(equations.rows[0], moments.variance * equations.weight, equations.size)
    diagonal, mixed = information[persons] + damping, columns[persons]
    selection = np.zeros(columns.shape)
    selection[others, np.arange(len(others))] = 1
    projection = (freedom @ selection)[others]
    reduced = projection @ (columns[others] - mixed.T @ (mixed / diagonal[:, None])) @ projection
    factors = lu_factor(reduced + damping * np.eye(len(others)), check_finite=False)

    def newton(gradient: Floats) -> Floats:
        step, own = np.empty(len(gradient)), gradient[persons]
        pull = projection @ (gradient[others] - (own / diagonal) @ mixed)
        step[others] = projection @ lu_solve(factors, pull, check_finite=False)
        step[persons] = (own - mixed @ step[others]) / diagonal
        return step

    return newton
