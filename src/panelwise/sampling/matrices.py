"""Sums and small matrices, 16 at a time. A matrix is size × size rows; its lower triangle is used."""

from panelwise.sampling.kernels import inline
from panelwise.sampling.lanes import Lanes, Rows, load, splat, sqrt, store

# Summing in runs keeps float32 accurate over millions of terms.
_RUN = 1024


@inline
def column_mean(state: Rows, first: int, stride: int, count: int) -> Lanes:
    result = splat(0.0)
    for start in range(0, count, _RUN):
        partial = splat(0.0)
        for level in range(start, min(start + _RUN, count)):
            partial += load(state, first + level * stride)
        result += partial
    return result / count


@inline
def cross_product(
    left: Rows,
    left_first: int,
    left_mean: Lanes,
    right: Rows,
    right_first: int,
    right_mean: Lanes,
    stride: int,
    count: int,
) -> Lanes:
    result = splat(0.0)
    for start in range(0, count, _RUN):
        partial = splat(0.0)
        for level in range(start, min(start + _RUN, count)):
            step = level * stride
            partial += (load(left, left_first + step) - left_mean) * (
                load(right, right_first + step) - right_mean
            )
        result += partial
    return result


@inline
def cholesky(matrix: Rows, size: int) -> None:
    """Replace a matrix by its factor L, with reciprocals on the diagonal."""
    for row in range(size):
        for column in range(row + 1):
            rest = load(matrix, row * size + column)
            for inner in range(column):
                rest -= load(matrix, row * size + inner) * load(matrix, column * size + inner)
            if column == row:
                store(matrix, row * size + row, 1.0 / sqrt(rest))
            else:
                store(matrix, row * size + column, rest * load(matrix, column * size + column))


@inline
def solve_lower(factor: Rows, vector: Rows, size: int) -> None:
    """Replace a vector v by L⁻¹v."""
    for row in range(size):
        rest = load(vector, row)
        for column in range(row):
            rest -= load(factor, row * size + column) * load(vector, column)
        store(vector, row, rest * load(factor, row * size + row))


@inline
def solve_upper(factor: Rows, vector: Rows, size: int) -> None:
    """Replace a vector v by L⁻ᵀv."""
    for row in range(size - 1, -1, -1):
        rest = load(vector, row)
        for column in range(row + 1, size):
            rest -= load(factor, column * size + row) * load(vector, column)
        store(vector, row, rest * load(factor, row * size + row))
