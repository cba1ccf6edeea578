import numpy as np
import pytest
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from panelwise.arrays import numbered
from panelwise.classroom.favours import strong_components


@pytest.mark.parametrize("count", [0, 1, 200])
@pytest.mark.parametrize("size", [1, 150, 10**12])
def test_keys_are_numbered_as_numpy_numbers_them(count, size):
    keys = np.random.default_rng(0).integers(size, size=count)
    for some in (keys, np.sort(np.r_[keys, keys])):
        assert np.array_equal(numbered(some), np.unique(some, return_inverse=True)[1])


@pytest.mark.parametrize("arrows", [0, 30, 60, 80, 200])
def test_strong_components_are_scipys(arrows):
    for seed in range(20):
        tails, heads = np.random.default_rng(seed).integers(50, size=(2, arrows))
        graph = sparse.coo_array((np.ones(arrows), (tails, heads)), (50, 50))
        labels = connected_components(graph, connection="strong")[1]
        theirs = [np.flatnonzero(labels == one).tolist() for one in np.flatnonzero(np.bincount(labels) > 1)]
        assert sorted(map(sorted, strong_components(50, tails, heads))) == sorted(theirs)
