"""The certificate's allowances are true bounds, and not far larger than they need to be."""

from fractions import Fraction

import numpy as np
import pytest
from pytest import approx

from minisvm.qp.certificate import judge

from .kkt import errors, exactly
from .points import point_at
from .ways import both_ways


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


@pytest.mark.parametrize("missing", [1e-12, -1e-12])
def test_the_gap_charges_for_a_sum_that_is_not_quite_met(missing):
    point = point_at([0.5, 0.5], np.zeros((2, 2)), [-7, -7], ends=[2])
    point.qp.totals = [1 + missing]
    assert judge(point, 1e-3).duality_gap == approx(7e-12, rel=1e-3)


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
@both_ways
def test_convexity_is_judged_alike_in_any_units(api, Q, convexity, units):
    assert api.certify(units * np.array(Q), [0, 0], -1, 1, [0, 0], tol=units).convexity == convexity


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize(("i", "j"), [(0, 1), (290, 140), (150, 299)])
@both_ways
def test_an_asymmetry_is_located(api, sign, i, j):
    Q = sign * np.eye(300)
    Q[i, j] = 2e-5
    low, high = sorted([i, j])
    with pytest.raises(ValueError, match=rf"at \[{low}, {high}\] and .* at \[{high}, {low}\]"):
        api.solve_qp(Q, np.zeros(300), 0, 1)
    Q[i, j] = 0.9e-5
    assert api.certify(Q, np.zeros(300), 0, 1, np.zeros(300)).converged


@both_ways
def test_a_matrix_that_is_convex_only_along_its_sum_gets_the_plain_gap(api):
    problem = np.diag([3.0, -1]), [1, 0], -1, 1
    certificate = api.certify(*problem, [0.5, -0.5], [1, 1], 0)
    assert certificate.convexity == "tested" and certificate.duality_gap == approx(3)


@pytest.mark.parametrize("units", [1e-9, 1e9])
@both_ways
def test_symmetry_is_judged_alike_in_any_units(api, units):
    with pytest.raises(ValueError, match="symmetric"):
        api.solve_qp(units * np.array([[1, 1e-4], [0, 1]]), [0, 0], 0, 1)
    assert api.solve_qp(units * np.array([[1, 1e-6], [0, 1]]), [0, 0], 0, 1).certificate.optimal
