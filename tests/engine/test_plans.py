"""How the engine goes about a problem, where the answer alone would not show it."""

import numpy as np
import pytest
from hypothesis import given
from numpy.testing import assert_allclose
from pytest import approx

from minisvm import ConvergenceWarning, solve_qp
from minisvm.engine.matrices import FastFactor
from minisvm.engine.plans import Options, Planner
from minisvm.engine.solve import tuned_solve
from minisvm.qp.certificate import judge

from ..qp.kkt import assert_solved, gradient_size
from ..qp.points import point_at, svm_start
from ..qp.strategies import fewer_examples, planted, svm_dual
from ..qp.watched import Watched


def problem(n):
    return point_at(np.zeros(n), FastFactor(np.ones((n, 1))), -1).qp


@pytest.mark.parametrize(
    ("solver", "max_iter", "limit"),
    [("smo", None, 2_001_000), ("smo", 7, 7), ("active-set", None, None)],
)
def test_only_smo_has_a_limit_of_its_own(solver, max_iter, limit):
    assert Planner(problem(10), Options(solver, max_iter=max_iter)).most_steps() == limit


def test_the_active_set_takes_20000_variables_and_no_more():
    assert Planner(problem(20_000), Options("active-set")).solver == "active-set"
    with pytest.raises(ValueError, match="at most 20000 variables, got 20001"):
        Planner(problem(20_001), Options("active-set"))


@pytest.mark.parametrize(
    ("shrinking", "setbacks", "shrinks"), [(True, 1, True), (True, 2, False), (False, 0, False)]
)
def test_smo_shrinks_unless_told_not_to_or_twice_wrong(shrinking, setbacks, shrinks):
    point = svm_start(600, C=10)
    method = Planner(point.qp, Options("smo", shrinking=shrinking))
    for setback in [False] + [True] * setbacks:
        plan = method.plan(point, judge(point, 1e-3), setback)
    sizes = {len(part.x) for part in plan.solver(point, 1e-3)}
    assert (min(sizes) < 600) == shrinks


def test_smo_computes_each_row_of_a_large_matrix_once_while_the_cache_holds_it():
    qp = svm_start(600).qp
    qp.Q = Watched(qp.Q.array, log := [])
    result = tuned_solve(qp, Options("smo", 1e-2, shrinking=False))
    assert result.certificate.optimal and np.bincount(log)[1:].max() == 2  # Once, and to certify.


def test_an_endless_slope_is_seen_among_many_variables():
    n = 600
    Q, p = np.eye(n), np.zeros(n)
    Q[:2, :2], p[:2] = 1, [1, -1]
    with pytest.warns(ConvergenceWarning, match="unbounded"):
        assert solve_qp(Q, p, None, None, solver="smo", shrinking=False).n_iter <= 4000


def test_a_solve_that_rounding_hides_gives_up_at_once():
    Z = 1e9 + np.arange(12.0)[:, None]
    y = np.tile([1.0, -1.0], 6)
    with pytest.warns(ConvergenceWarning, match="stalled.*rounding error"):
        result = solve_qp(
            Z @ Z.T, -y, y.clip(max=0), y.clip(min=0), np.ones(12), 0, "smo", tol=1e-3
        )
    assert result.n_iter < 20_000


def test_second_order_selection_takes_fewer_steps_than_first_order():
    qp = svm_dual(100, C=10)
    first, second = (solve_qp(*qp, "smo", tol=1e-4, second_order=flag) for flag in (False, True))
    assert second.n_iter < 0.7 * first.n_iter


@pytest.mark.parametrize(("second_order", "x"), [(False, [1, 0, -1]), (True, [8, -8, 0])])
def test_one_smo_step_is_the_textbook_one(second_order, x):
    # As partners of x[0]: x[1] has gain 2 and curvature 1/4, and x[2] has gain 3 and curvature 3.
    Q, p = np.diag([0.125, 0.125, 2.875]), [0, 2, 3]
    with pytest.warns(match="max_iter"):
        result = solve_qp(Q, p, -9, 9, [1, 1, 1], 0, "smo", max_iter=1, second_order=second_order)
    assert_allclose(result.x, x)


@fewer_examples
@given(planted("plain"))
def test_first_order_selection_finds_the_optimum_too(case):
    assert_solved(case.qp, solve_qp(*case.qp, "smo", second_order=False))


@pytest.mark.parametrize("solver", ["smo", "blocks"])
def test_a_large_svm_dual_is_solved_without_shrinking(solver):
    qp = svm_dual(700)
    result = solve_qp(*qp, solver, tol=1e-6, shrinking=False)
    assert_solved(qp, result, rtol=1e-6 / gradient_size(qp, result.x))


@pytest.mark.parametrize("solver", ["blocks", "smo"])
def test_the_answer_owes_nothing_to_the_rounding_error_of_a_distant_start(solver):
    n = 600
    x0 = np.append(1e18, np.ones(n - 1))
    result = solve_qp(np.eye(n) + 1e-3, -1.6 * np.ones(n), 0, None, None, None, solver, x0, 1e-6)
    assert result.x == approx(1, abs=1e-5)
