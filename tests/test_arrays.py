import numpy as np
import pytest

from panelwise.arrays import commonest, numbered, stable_order


@pytest.mark.parametrize("count", [0, 1, 200])
@pytest.mark.parametrize("size", [1, 150, 10**12])
def test_keys_are_numbered_as_numpy_numbers_them(count, size):
    keys = np.random.default_rng(0).integers(size, size=count)
    for some in (keys, np.sort(np.r_[keys, keys])):
        assert np.array_equal(numbered(some), np.unique(some, return_inverse=True)[1])


def test_the_stable_order_is_numpys():
    keys = np.random.default_rng(0).integers(20, size=200)
    assert np.array_equal(stable_order(keys), np.argsort(keys, kind="stable"))


def test_the_highest_of_a_groups_commonest_values_is_taken():
    assert commonest(np.array([0, 0, 0, 1, 1]), np.array([2, 5, 2, 3, 4])).tolist() == [2, 4]
