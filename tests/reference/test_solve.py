"""What `solve` makes of any solver: the tolerance, the stop, and the fresh gradient."""

from itertools import repeat

import numpy as np
import pytest
from pytest import approx

import minisvm.qp
from minisvm import ConvergenceWarning
from minisvm.engine.plans import Options
from minisvm.engine.solve import tuned_solve
from minisvm.qp.smo import smo
from minisvm.qp.solve import solve, tolerance

from ..qp.kkt import assert_solved, is_feasible
from ..qp.points import bowl, point_at, sloping
from ..qp.strategies import svm_dual
from ..qp.ways import both_ways


def tuned(qp, tol=None, scale=None):
    return tuned_solve(qp, Options(tol=tol), scale=scale)


def plain(qp, tol=None, scale=None):
    return solve(qp, "active-set", tol, scale)


both_solves = pytest.mark.parametrize("run", [plain, tuned], ids=["reference", "engine"])


def allowed(run, tol, scale):
    return run(bowl(5).qp, tol, lambda point: scale).certificate


@pytest.mark.parametrize(("scale", "tol"), [(50, 1e-3), (1, 1e-3), (0.5, 5e-4), (1e-6, 1e-9)])
@both_solves
def test_a_small_scale_tightens_tol_and_a_large_one_does_not_loosen_it_without_need(
    run, scale, tol
):
    assert allowed(run, 1e-3, scale).tol == approx(tol)


@both_solves
def test_a_scale_never_takes_tol_below_rounding_error_nor_above_what_was_asked(run):
    certificate = allowed(run, 1e-3, 0)
    assert certificate.optimal and 1 < certificate.tol / certificate.rounding_error < 10
    assert allowed(run, 1e-30, 0).tol == 1e-30


@both_ways
def test_a_function_can_be_the_solver(api):
    qp = svm_dual(40)
    assert_solved(qp, api.solve_qp(*qp, lambda point, tol: smo(point, tol, second_order=False)))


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
@both_ways
def test_a_broken_solver_costs_time_but_is_not_believed(api, solver):
    qp = svm_dual(10)
    with pytest.warns(
        ConvergenceWarning,
        match="max_iter" if solver is never_returns and api is minisvm.qp else "stalled",
    ):
        result = api.solve_qp(*qp, solver, tol=1e-3, max_iter=10_000)
    assert is_feasible(qp, result.x) and result.certificate.kkt_violation > 0.1


@both_ways
def test_a_solver_that_stops_early_is_called_again_for_as_long_as_it_gains(api):
    def hasty(point, tol):
        yield from smo(
            point, max(tol, np.ptp(point.grad[point.is_free()], axis=0) / 4 if point.x.any() else 1)
        )

    qp = svm_dual(40, C=1e3, gamma=5)
    assert api.solve_qp(*qp, hasty, tol=1e-6).certificate.optimal


@both_solves
def test_with_no_start_given_a_solve_starts_from_zero(run):
    result = run(sloping([0, 0], 0, lower=-5, upper=5).qp)
    assert result.point.x.tolist() == [0, 0] and result.n_iter == 0


@pytest.mark.parametrize(("p", "tol"), [([1e-3, -2e-3], 2e-10), ([1e-3, 1e-3], 1e-10)])
def test_the_default_tol_is_no_real_part_of_the_gradient_however_large_the_rounding(p, tol):
    assert tolerance(point_at([1e9, -1e9], np.ones((2, 2)), p), None) / tol == approx(1)


@pytest.mark.parametrize("sign", [1, -1])
def test_the_default_tol_follows_the_curved_part_of_the_gradient_where_that_is_the_larger(sign):
    point = point_at([1e9, sign - 1e9], np.ones((2, 2)), 1e-3)
    assert tolerance(point, None) / 1e-7 == approx(1)


@pytest.mark.parametrize(("x", "b"), [([0, 0], -3), ([1, 1], -5), ([0, 1], -4)])
@both_solves
def test_with_no_free_variable_the_multiplier_comes_from_the_ends_that_exist(run, x, b):
    assert run(sloping(x, [5, 3], ends=[2]).qp).b.tolist() == [b]


def test_the_default_tol_follows_the_largest_entry_of_the_gradient_where_others_are_0():
    Q = np.outer([1, 1, 0], [1, 1, 0])
    assert tolerance(point_at([1e9, 1 - 1e9, 0], Q, [1e-3, 1e-3, 0]), None) / 1e-7 == approx(1)


def test_smo_sees_an_endless_slope_down_among_many_variables():
    Q, p = np.eye(600), np.zeros(600)
    Q[:2, :2], p[:2] = [[1, -1], [-1, 1]], 1
    with pytest.warns(ConvergenceWarning, match="unbounded"):
        minisvm.qp.solve_qp(Q, p, solver="smo", max_iter=5000)
