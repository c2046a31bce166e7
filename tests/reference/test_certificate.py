"""What a certificate says of convexity, and how it reads and is handed on."""

import numpy as np
import pytest

from minisvm.kernels import KernelMatrix, linear
from minisvm.qp import certify, convexity
from minisvm.qp.certificate import Certificate, Status, judge
from minisvm.qp.matrices import Dense
from minisvm.qp.solve import is_lost_in_rounding

from ..qp.points import point_at

PROOF = Certificate(Status.OPTIMAL, -2, 0.25, None, 1, convexity="known")


@pytest.mark.parametrize(
    ("change", "text"),
    [
        ({}, "optimal: objective -2, KKT violation 0.25 (tol 1)"),
        ({"basis": 7}, "optimal among models on these 7 rows: objective"),
        ({"rounding_error": 0.6}, "(tol 1), rounding error up to 0.6"),
        ({"rounding_error": 0.4, "duality_gap": 0}, "(tol 1), duality gap 0"),
        ({"convexity": "assumed"}, "(tol 1), convexity assumed"),
        ({"convexity": "untested"}, "(tol 1), convexity untested"),
    ],
)
def test_a_certificate_mentions_what_limits_it(change, text):
    assert text in str(PROOF._replace(**change))


@pytest.mark.parametrize(
    ("change", "asked", "status", "tol"),
    [
        ({}, 2, "optimal", 1),
        ({}, 0.25, "optimal", 0.25),
        ({}, 0.2, "stalled", 0.2),
        ({"rounding_error": 1}, 2, "optimal", 1.25),
        ({"status": Status.MAX_ITER}, 2, "max_iter", 1),
        ({"status": Status.MAX_ITER}, 0.1, "max_iter", 0.1),
    ],
)
def test_a_delivered_model_is_held_to_the_tol_that_was_asked_for(change, asked, status, tol):
    delivered = PROOF._replace(**change).as_delivered(asked)
    assert (delivered.status, delivered.tol) == (status, tol)


@pytest.mark.parametrize(
    ("error", "violation", "lost"), [(2, 0.1, True), (2, 0.3, False), (0.5, 0, False)]
)
def test_a_solve_is_given_up_only_where_rounding_hides_all_that_is_left(error, violation, lost):
    proof = PROOF._replace(rounding_error=error, kkt_violation=violation)
    assert is_lost_in_rounding(proof) == lost


@pytest.mark.parametrize(("n", "status"), [(4, "optimal"), (5, "stationary")])
def test_a_kernel_matrix_that_is_too_large_to_test_is_not_called_convex(monkeypatch, n, status):
    monkeypatch.setattr(convexity, "MOST_TESTED", 4)
    # Theory vouches only for `linear` itself.
    K = KernelMatrix(lambda A, B: linear(A, B), np.eye(n))
    assert judge(point_at([0] * n, K, 0), 1).status == status
    assert judge(point_at([0] * n, Dense(np.eye(n)), 0), 1).optimal


def test_a_matrix_that_is_not_quite_symmetric_gets_no_gap():
    certificate = judge(point_at([0, 0], Dense(np.array([[1, 1e-9], [0, 1]])), 0), 1)
    assert (certificate.convexity, certificate.duality_gap) == ("assumed", None)


@pytest.mark.parametrize("units", [[1, 1, 1], [1e2, 1, 1e-2], [1, 1e3, 1e3]])
@pytest.mark.parametrize(
    ("diagonal", "verdict"),
    [([3, -1, 1], "tested"), ([1, -1.001, 1], "indefinite"), ([3, 1, -1e-3], "indefinite")],
)
def test_convexity_is_needed_only_along_the_sums_whatever_the_units(diagonal, verdict, units):
    Q = np.diag(diagonal * np.array([units[0], units[0], units[2]]) * units[1])
    assert certify(Q, [0, 0, 0], -1, 1, [0, 0, 0], [1, 1, 0], 0).convexity == verdict


@pytest.mark.parametrize(("dip", "verdict"), [(1e-16, "tested"), (1e-12, "indefinite")])
@pytest.mark.parametrize("n", [2, 40])
def test_only_float64s_own_rounding_may_make_an_eigenvalue_negative(n, dip, verdict):
    Q = np.ones((n, n)) - dip * n * np.eye(n)
    assert certify(Q, np.zeros(n), -1, 1, np.zeros(n)).convexity == verdict


def test_a_nan_or_an_overflow_is_not_optimal():
    with np.errstate(all="ignore"):
        for x, Q, p in [([0.5], [[1]], np.nan), ([0], [[1]], np.nan), ([1e300], [[0]], -1e300)]:
            assert not judge(point_at(x, Q, p, upper=max(x[0], 1)), 1e300).converged
