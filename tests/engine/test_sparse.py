"""Sparse rows behave as the array that they stand for."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from ..kernels.plain import patchy, widen

X = patchy(0, 12)
SPARSE = widen(X, X.shape[1])


@pytest.mark.parametrize(
    "rows", [slice(None), slice(3, 9, 2), slice(0), [5, 5, -1, 6], np.arange(12) % 3 == 0]
)
def test_rows_are_picked_as_from_an_array(rows):
    assert_array_equal(SPARSE[rows].toarray(), X[rows])


def test_products_from_both_sides_match_the_array():
    w, x = np.arange(40.0), np.arange(12.0)
    assert_allclose(SPARSE @ w, X @ w)
    assert_allclose(x @ SPARSE, x @ X)
