"""Where a model's own scale is small, it asks for more than `tol`."""

import numpy as np
import pytest
from pytest import approx

from minisvm import SVC, SVR, OneClassSVM

X = np.array([[0.03], [0.01], [-0.02], [-0.05]])
WEIGHT = np.array([1.0, 2, 3, 2])


@pytest.mark.parametrize(("C", "spread"), [(1, 0.08 * 0.14), (1e-9, 1e-4)])
def test_a_c_svc_tightens_tol_to_the_spread_of_f_down_to_a_floor(C, spread):
    weight = [1, 2, 2, 1]  # Every multiplier ends full, so w = 0.14 C.
    model = SVC(kernel="linear", C=C).fit(X, [1, 1, 0, 0], weight)
    assert model.certificates_[0].tol / 1e-3 == approx(spread)


def test_one_class_tightens_tol_to_the_spread_of_f():
    K = 1e-2 * (np.eye(4) + 1) + X @ X.T
    model = OneClassSVM(kernel="precomputed", nu=0.9).fit(K, None, WEIGHT)
    assert model.certificates_[0].tol == approx(1e-3 * np.ptp(model.decision_function(K)))


def test_regression_tightens_tol_to_the_weighted_deviation_of_the_targets():
    y, model = np.array([5.5, 5.25, 5, 4.5]), SVR(kernel="linear", epsilon=0)
    deviation = np.sqrt(np.cov(y, aweights=WEIGHT, ddof=0))
    assert model.fit(X, y, WEIGHT).certificates_[0].tol == approx(1e-3 * deviation)
    assert model.fit(X, 0 * y, WEIGHT).certificates_[0].tol == 1e-3
