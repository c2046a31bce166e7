"""What `solve` makes of any solver: the tolerance, the stop, and the fresh gradient."""

from itertools import repeat

import numpy as np
import pytest
from pytest import approx

from minisvm import ConvergenceWarning, solve_qp
from minisvm.engine.plans import Options
from minisvm.engine.solve import tuned_solve
from minisvm.qp.smo import smo
from minisvm.qp.solve import tolerance

from .kkt import assert_solved, is_feasible
from .points import bowl, point_at, sloping
from .strategies import svm_dual


def allowed(tol, scale):
    return tuned_solve(bowl(5).qp, Options(tol=tol), scale=lambda point: scale).certificate


@pytest.mark.parametrize(("scale", "tol"), [(50, 1e-3), (1, 1e-3), (0.5, 5e-4), (1e-6, 1e-9)])
def test_a_small_scale_tightens_tol_and_a_large_one_does_not_loosen_it_without_need(scale, tol):
    assert allowed(1e-3, scale).tol == approx(tol)


def test_a_scale_never_takes_tol_below_rounding_error_nor_above_what_was_asked():
    certificate = allowed(1e-3, 0)
    assert certificate.optimal and 1 < certificate.tol / certificate.rounding_error < 10
    assert allowed(1e-30, 0).tol == 1e-30


def test_a_function_can_be_the_solver():
    qp = svm_dual(40)
    assert_solved(qp, solve_qp(*qp, lambda point, tol: smo(point, tol, second_order=False)))


def forges_its_gradient(point, tol):
    point.grad[:] = 0
    yield point


def leaves_the_box(point, tol):
    point.x += 100
    yield point


def never_returns(point, tol):
    yield from repeat(point)


def does_nothing(point, tol):
    yield from ()


@pytest.mark.parametrize(
    "solver", [forges_its_gradient, leaves_the_box, never_returns, does_nothing]
)
def test_a_broken_solver_costs_time_but_is_not_believed(solver):
    qp = svm_dual(10)
    with pytest.warns(ConvergenceWarning, match="stalled"):
        result = solve_qp(*qp, solver, tol=1e-3)
    assert is_feasible(qp, result.x) and result.certificate.kkt_violation > 0.1


def test_a_solver_that_stops_early_is_called_again_for_as_long_as_it_gains():
    def hasty(point, tol):
        yield from smo(
            point, max(tol, np.ptp(point.grad[point.is_free()], axis=0) / 4 if point.x.any() else 1)
        )

    qp = svm_dual(40, C=1e3, gamma=5)
    assert solve_qp(*qp, hasty, tol=1e-6).certificate.optimal


def test_with_no_start_given_a_solve_starts_from_zero():
    result = tuned_solve(sloping([0, 0], 0, lower=-5, upper=5).qp, Options())
    assert result.point.x.tolist() == [0, 0] and result.n_iter == 0


@pytest.mark.parametrize("solver", ["blocks", "smo"])
def test_the_answer_owes_nothing_to_the_rounding_error_of_a_distant_start(solver):
    n = 600
    x0 = np.append(1e18, np.ones(n - 1))
    result = solve_qp(np.eye(n) + 1e-3, -1.6 * np.ones(n), 0, None, None, None, solver, x0, 1e-6)
    assert result.x == approx(1, abs=1e-5)


@pytest.mark.parametrize(("p", "tol"), [([1e-3, -2e-3], 2e-10), ([1e-3, 1e-3], 1e-10)])
def test_the_default_tol_is_no_real_part_of_the_gradient_however_large_the_rounding(p, tol):
    assert tolerance(point_at([1e9, -1e9], np.ones((2, 2)), p), None) / tol == approx(1)


@pytest.mark.parametrize("sign", [1, -1])
def test_the_default_tol_follows_the_curved_part_of_the_gradient_where_that_is_the_larger(sign):
    point = point_at([1e9, sign - 1e9], np.ones((2, 2)), 1e-3)
    assert tolerance(point, None) / 1e-7 == approx(1)


@pytest.mark.parametrize(("x", "b"), [([0, 0], -3), ([1, 1], -5), ([0, 1], -4)])
def test_with_no_free_variable_the_multiplier_comes_from_the_ends_that_exist(x, b):
    assert tuned_solve(sloping(x, [5, 3], ends=[2]).qp, Options()).b.tolist() == [b]
