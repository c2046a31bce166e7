"""What `scale` does to the columns, judged by a model of the same rows scaled by hand."""

import numpy as np

from minisvm import SVC

from .common import assert_same, sample


def test_each_column_is_mapped_onto_minus_one_to_one():
    X, y = sample()
    X = X * [1, 50, 0.1] + [3, -700, 20]
    by_hand = 2 * (X - X.min(axis=0)) / np.ptp(X, axis=0) - 1
    options = {"kernel": "poly", "gamma": 1, "tol": 1e-9}  # Unlike RBF, it notices a shift.
    assert_same(SVC(scale=True, **options).fit(X, y), SVC(**options).fit(by_hand, y), X, by_hand)


def test_robust_scaling_of_two_rows_trims_neither():
    X, y, by_hand = np.array([[10.0], [30.0]]), [0, 1], np.array([[-0.5], [0.5]])
    options = {"kernel": "poly", "gamma": 1, "tol": 1e-9}
    robust = SVC(scale="robust", **options).fit(X, y)
    assert_same(robust, SVC(**options).fit(by_hand, y), X, by_hand)
