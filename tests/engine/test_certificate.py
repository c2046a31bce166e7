"""The engine's terms for a primal point and for curvature are true bounds, and not too large."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from pytest import approx

from minisvm import certify, solve_qp
from minisvm.engine.certificate import full_judge, primal_point_at, snapped
from minisvm.engine.kernels.gram import given_matrix
from minisvm.engine.matrices import FastDense, FastFactor, fast
from minisvm.qp.problem import Problem

from ..qp.kkt import SOLVERS, errors, exactly
from ..qp.points import SUMS, assert_meets_sum, point_at

INF = np.inf


def with_curvature(point, least):
    point.qp.Q = fast(point.qp.Q)
    point.qp.Q.least_curvature = least


@pytest.mark.parametrize("units", [[1, 1, 1], [1e12, 1, 1e-3]])
def test_the_rounding_errors_of_a_factor_are_bounded(units):
    g = np.random.default_rng(0)
    Z, x, w = g.normal(size=(40, 3)) * units, g.normal(size=40), g.normal(size=3) / units
    Q = FastFactor(Z)
    assert np.all(errors(Q.times(w), exactly(Z, w)) <= Q.times_error(w))
    assert Q.times_error(w).max() < 1e-13
    assert np.linalg.norm(errors(Q.combine(x), exactly(Z.T, x))) <= Q.primal_error(x)
    assert Q.primal_error(x) < 1e-12 * max(units)


@pytest.mark.parametrize("sign", [1, -1])
def test_a_solvers_w_is_believed_only_to_the_rounding_error_of_each_column(sign):
    Q, x = FastFactor(np.array([[1e16, 1], [-1e16, 1]]) * sign), np.array([-1.0, -1.0])
    assert_allclose(Q.primal(x, np.array([3.0, -2 * sign + 0.5])), [3, -2 * sign], rtol=1e-14)
    assert Q.primal(x, np.array([-3.0, -2 * sign - 0.5])) == approx([-3, -2 * sign], rel=1e-14)
    assert Q.primal(x, np.array([1e3, -2 * sign])).tolist() == [0, -2 * sign]


def test_the_gap_of_a_factor_covers_the_distance_from_w_to_the_true_sum():
    qp = point_at([1, 1], FastFactor(np.array([[1e16], [-1e16]])), [-3e16, 3e16], 0, 1).qp
    point = primal_point_at(qp, np.ones(2), np.array([3.0]))
    assert point.w.tolist() == [3] and 3**2 / 2 <= full_judge(point, 1).duality_gap < 1e4


@pytest.mark.parametrize(
    ("x", "lower", "upper", "gap"),
    [(1, -INF, INF, 4), (5, -INF, INF, 4), (1, -INF, 2, 3), (5, 4, INF, 3), (2, -INF, 2, 0)],
)
def test_with_the_true_curvature_the_gap_is_exact(x, lower, upper, gap):
    point = point_at([x], [[2]], -6, lower, upper)  # The least is at 3.
    with_curvature(point, 2.0)
    assert full_judge(point, 1e-3).duality_gap == approx(gap, abs=1e-12)


@pytest.mark.parametrize(("tol", "status"), [(0.26, "optimal"), (0.24, "stationary")])
def test_slight_negative_curvature_widens_the_gap_or_else_ends_the_claim(tol, status):
    point = point_at([0], [[-0.375]], 0, -1, 2)  # The far end is lower by 0.75, in a room of 3.
    with_curvature(point, -0.375)
    certificate = full_judge(point, tol)
    assert certificate.status == status
    assert certificate.duality_gap == (0.75 if status == "optimal" else None)


def test_negative_curvature_with_no_bound_ends_the_claim():
    point = point_at([0], [[-1e-9]], 0, -1, INF)
    with_curvature(point, -1e-9)
    assert full_judge(point, 1).status == "stationary"


@pytest.mark.parametrize("dip", [1e-13, 1e-11, 1e-9, 1e-6])
@pytest.mark.parametrize("units", [1e-6, 1e6])
def test_the_gap_covers_what_a_slightly_negative_eigenvalue_can_gain(dip, units):
    Q = units * (np.ones((3, 3)) - dip * np.eye(3))
    Q[2], Q[:, 2] = 0, 0  # A fixed variable, which the test leaves out.
    certificate = certify(Q, np.zeros(3), [-1, -1, 0], [1, 1, 0], np.zeros(3), tol=units)
    assert certificate.optimal and 1 <= certificate.duality_gap / (units * dip) <= 500


def test_negative_entries_count_towards_the_rounding_error_of_a_given_matrix():
    K = np.array([[0.0, -1e6], [-1e6, 0.0]])
    error = given_matrix(K).rounding_error(np.ones(2))
    assert (error >= 1e6 * np.finfo(float).eps).all()


def test_with_a_known_curvature_the_gap_covers_even_a_slope_at_the_level_of_noise():
    miss = 2.0**-49
    far = np.full(1, np.inf)
    qp = Problem(FastDense(np.full((1, 1), 0.5), "known"), -np.ones(1), -far, far)
    qp.Q.least_curvature = 0.5
    certificate = full_judge(qp.point_at(np.array([2 + miss])), tol=1e-9)
    assert certificate.duality_gap >= miss**2 / 4


@pytest.mark.parametrize(
    ("x", "total", "expected"), [*SUMS, ([1e-17, 1 - 1e-16, 0.5], 1.5, [0, 1, 0.5])]
)
def test_a_snapped_point_meets_its_sum_and_leaves_no_crumbs(x, total, expected):
    assert_meets_sum(snapped, x, total, expected)


@pytest.mark.parametrize("solver", SOLVERS)
def test_negative_curvature_from_rounding_the_entries_counts_as_convex(solver):
    assert solve_qp(
        np.ones((2, 2)) - 1e-9 * np.eye(2), [1, 1], 0, 1, solver=solver
    ).certificate.optimal
