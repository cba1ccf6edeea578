import numpy as np
import pytest

from panelwise.arrays import numbered


@pytest.mark.parametrize("count", [0, 1, 200])
@pytest.mark.parametrize("size", [1, 150, 10**12])
def test_keys_are_numbered_as_numpy_numbers_them(count, size):
    keys = np.random.default_rng(0).integers(size, size=count)
    for some in (keys, np.sort(np.r_[keys, keys])):
        assert np.array_equal(numbered(some), np.unique(some, return_inverse=True)[1])
