"""The array types and the few numbers and operations that every model uses."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Integers: TypeAlias = NDArray[np.integer[Any]]
Indices: TypeAlias = NDArray[np.intp]
Mask: TypeAlias = NDArray[np.bool_]

Z90, Z95 = 1.6448536, 1.959964
"""The half widths of a normal distribution's central 90% and 95%, in SDs."""


def ratio(top: NDArray[Any], bottom: NDArray[Any]) -> Floats:
    """The quotient, which is NaN where the divisor is 0."""
    quotient = np.full(np.broadcast_shapes(top.shape, bottom.shape), np.nan)
    np.divide(top, bottom, out=quotient, where=bottom != 0)
    return quotient


def numbered(keys: Integers) -> Indices:
    """Each key's place among the distinct ones. No key is negative.

    `np.unique` gives the same, but always sorts, which takes ten times as long as a table or one pass.
    """
    if len(keys) and (size := int(keys.max()) + 1) <= 2 * len(keys):
        present = np.zeros(size, bool)
        present[keys] = True
        return np.asarray(np.cumsum(present) - 1).take(keys)
    if len(keys) and (keys[1:] >= keys[:-1]).all():
        return np.cumsum(np.r_[False, keys[1:] != keys[:-1]])
    return np.unique(keys, return_inverse=True)[1]


def stable_order(keys: Integers) -> Indices:
    """As a stable `np.argsort`, which is several times slower. No key is negative."""
    return np.asarray(np.sort(keys.astype(np.intp) * len(keys) + np.arange(len(keys))) % len(keys))


def commonest(group: Integers, value: Integers) -> Indices:
    """Each group's commonest value, or the highest of those."""
    size = value.max() + 1
    keys, counts = np.unique(group * size + value, return_counts=True)
    best = np.zeros(group.max() + 1, np.intp)
    np.maximum.at(best, keys // size, counts * size + keys % size)
    return np.asarray(best % size)
