"""The certificate's allowances are true bounds, and not far larger than they need to be."""

from fractions import Fraction

import numpy as np
import pytest
from numpy.testing import assert_allclose
from pytest import approx

from minisvm import certify, solve_qp
from minisvm.engine.certificate import full_judge, primal_point_at
from minisvm.engine.matrices import FastFactor, fast

from .points import point_at

INF = np.inf


def exactly(Z, x):
    """Z @ x in rational arithmetic."""
    x = [Fraction(value) for value in x]
    return [sum(Fraction(a) * b for a, b in zip(row, x)) for row in Z]


def with_curvature(point, least):
    point.qp.Q = fast(point.qp.Q)
    point.qp.Q.least_curvature = least


def errors(computed, exact):
    return np.array([float(abs(Fraction(a) - b)) for a, b in zip(computed, exact)])


@pytest.mark.parametrize("n", [3, 60])
@pytest.mark.parametrize("signs", [[1], [1, -1]])
def test_the_rounding_error_of_a_gradient_is_bounded(n, signs):
    g = np.random.default_rng(n)
    Z = (10 + g.normal(size=(n, 2))) * 10.0 ** g.integers(-3, 4, (n, 1))
    Q, x, p = Z @ Z.T, g.random(n) * g.choice(signs, n), 1e9 * g.normal(size=n) * (np.arange(n) % 2)
    point = point_at(x, Q, p, -1, 1)
    exact = [value + Fraction(term) for value, term in zip(exactly(Q, x), p)]
    assert np.all(errors(point.grad, exact) <= point.rounding_error())
    assert np.all(point.rounding_error() <= 1e-14 * (np.abs(Q) @ np.abs(x) + np.abs(p)))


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


@pytest.mark.parametrize("missing", [1e-12, -1e-12])
def test_the_gap_charges_for_a_sum_that_is_not_quite_met(missing):
    point = point_at([0.5, 0.5], np.zeros((2, 2)), [-7, -7], ends=[2])
    point.qp.totals = [1 + missing]
    assert full_judge(point, 1e-3).duality_gap == approx(7e-12, rel=1e-3)


@pytest.mark.parametrize("units", [1e-12, 1, 1e12])
@pytest.mark.parametrize(
    ("Q", "convexity"),
    [
        ([[0, 0], [0, 0]], "tested"),
        ([[1, -1], [-1, 1]], "tested"),
        ([[0, 1], [1, 0]], "indefinite"),
        ([[0, -1], [-1, 0]], "indefinite"),
        ([[-1, -1], [-1, -1]], "indefinite"),
        ([[1, 0], [0, -1e-3]], "indefinite"),
        ([[1, 1 + 1e-5], [1 + 1e-5, 1]], "indefinite"),
    ],
)
def test_convexity_is_judged_alike_in_any_units(Q, convexity, units):
    assert certify(units * np.array(Q), [0, 0], -1, 1, [0, 0], tol=units).convexity == convexity


@pytest.mark.parametrize("dip", [1e-13, 1e-11, 1e-9, 1e-6])
@pytest.mark.parametrize("units", [1e-6, 1e6])
def test_the_gap_covers_what_a_slightly_negative_eigenvalue_can_gain(dip, units):
    Q = units * (np.ones((3, 3)) - dip * np.eye(3))
    Q[2], Q[:, 2] = 0, 0  # A fixed variable, which the test leaves out.
    certificate = certify(Q, np.zeros(3), [-1, -1, 0], [1, 1, 0], np.zeros(3), tol=units)
    assert certificate.optimal and 1 <= certificate.duality_gap / (units * dip) <= 500


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize(("i", "j"), [(0, 1), (290, 140), (150, 299)])
def test_an_asymmetry_is_located(sign, i, j):
    Q = sign * np.eye(300)
    Q[i, j] = 2e-5
    low, high = sorted([i, j])
    with pytest.raises(ValueError, match=rf"at \[{low}, {high}\] and .* at \[{high}, {low}\]"):
        solve_qp(Q, np.zeros(300), 0, 1)
    Q[i, j] = 0.9e-5
    assert certify(Q, np.zeros(300), 0, 1, np.zeros(300)).converged


def test_a_matrix_that_is_convex_only_along_its_sum_gets_the_plain_gap():
    problem = np.diag([3.0, -1]), [1, 0], -1, 1
    certificate = certify(*problem, [0.5, -0.5], [1, 1], 0)
    assert certificate.convexity == "tested" and certificate.duality_gap == approx(3)


@pytest.mark.parametrize("units", [1e-9, 1e9])
def test_symmetry_is_judged_alike_in_any_units(units):
    with pytest.raises(ValueError, match="symmetric"):
        solve_qp(units * np.array([[1, 1e-4], [0, 1]]), [0, 0], 0, 1)
    assert solve_qp(units * np.array([[1, 1e-6], [0, 1]]), [0, 0], 0, 1).certificate.optimal
