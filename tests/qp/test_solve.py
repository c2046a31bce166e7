"""What stands between a solver and its caller: the tolerance, the stop, and the fresh gradient."""

from itertools import repeat

import numpy as np
import pytest
from pytest import approx

from minisvm.qp.certificate import Certificate, Status, default_tolerance, judge
from minisvm.qp.matrices import Factor
from minisvm.qp.plans import Options, Plan, Planner
from minisvm.qp.problem import Unbounded
from minisvm.qp.progress import Reporter
from minisvm.qp.solve import look_for_ray, needs_w, refresh, run, solve, tolerance

from .points import assert_sound, bowl, point_at, sloping


@pytest.mark.parametrize(("scale", "tol"), [(50, 1e-3), (1, 1e-3), (0.5, 5e-4), (1e-6, 1e-9)])
def test_a_small_scale_tightens_tol_and_a_large_one_never_loosens_it(scale, tol):
    assert tolerance(bowl(5), 1e-3, lambda point: scale) == approx(tol)


def test_a_scale_never_takes_tol_below_rounding_error_nor_above_what_was_asked():
    point = bowl(5)
    assert point.rounding() < tolerance(point, 1e-3, lambda point: 0) < 100 * point.rounding()
    assert tolerance(point, 1e-30, lambda point: 0) == 1e-30


@pytest.mark.parametrize(("grad", "steps"), [(0, 3), (1, 18)])
def test_a_solver_that_never_returns_is_stopped_at_the_optimum_or_when_patience_ends(grad, steps):
    point, reporter = sloping([0.5], grad), Reporter(None, False, 1000)
    plan = Plan(lambda point, tol: (p for p in repeat(point)), point.qp.Q, period=3, patience=4)
    assert run(plan, point, 1e-3, reporter) == (grad == 0)
    assert reporter.n_iter == steps


@pytest.mark.parametrize(("tol", "noise"), [(0.1, 0), (0.1, 0.07), (None, 0)])
def test_a_solver_aims_below_tol_but_not_below_its_noise(tol, noise):
    point, aims = bowl(5), []

    def solver(point, aim):
        aims.append(aim)
        yield from ()

    assert run(Plan(solver, point.qp.Q, 1, 1, 0.5, noise), point, tol, Reporter(None, False, None))
    assert aims == [max((tol or default_tolerance(point)) / 2, noise)]


@pytest.mark.parametrize(("step", "kept"), [([0.1] + [0] * 7, True), ([0.1] * 5 + [0] * 3, False)])
def test_a_gradient_is_built_on_the_anchor_only_if_few_variables_have_moved(step, kept):
    anchor = bowl(8)
    point, next_anchor = refresh(anchor, anchor.x + step)
    assert next_anchor is (anchor if kept else point)
    assert_sound(point)


def test_a_gradient_owes_nothing_to_the_rounding_error_of_a_distant_anchor():
    anchor = point_at([1e20, 1, 1], np.ones((3, 3)), 0, upper=np.inf)
    assert refresh(anchor, np.ones(3))[0].grad.tolist() == [3, 3, 3]


def test_with_no_start_given_a_solve_starts_from_zero():
    result = solve(sloping([0, 0], 0, lower=-5, upper=5).qp, Options())
    assert result.x.tolist() == [0, 0] and result.n_iter == 0


@pytest.mark.parametrize("gap", [None, 0, 18])
def test_dividing_x_divides_slopes_once_and_objectives_twice(gap):
    divided = Certificate(Status.OPTIMAL, -45, 6, gap, 12).divided_by(3)
    assert divided == (Status.OPTIMAL, -5, 2, gap and 2, 4)


@pytest.mark.parametrize(("p", "tol"), [([1e-3, -2e-3], 2e-10), ([1e-3, 1e-3], 1e-10)])
def test_the_default_tol_is_no_real_part_of_the_gradient_however_large_the_rounding(p, tol):
    assert default_tolerance(point_at([1e9, -1e9], np.ones((2, 2)), p)) / tol == approx(1)


@pytest.mark.parametrize("sign", [1, -1])
def test_the_default_tol_follows_the_curved_part_of_the_gradient_where_that_is_the_larger(sign):
    point = point_at([1e9, sign - 1e9], np.ones((2, 2)), 1e-3)
    assert default_tolerance(point) / 1e-7 == approx(1)


def test_a_solution_has_no_w_where_x_gives_it_well():
    point = point_at([0, 0], Factor(np.array([[1.0], [2.0]])), [-1, -1])
    assert solve(point.qp, Options("newton", 1e-3)).w is None


def test_the_gap_charges_for_the_distance_from_w_to_the_one_that_x_gives():
    point = point_at([0.5], Factor(np.array([[2.0]])), -6)
    point.w = np.array([3.0])  # Zw + p = 0, and Z'x = 1.
    assert judge(point, 1e-3).duality_gap == 2


@pytest.mark.parametrize(("upper", "status"), [(2, "optimal"), (np.inf, "not optimal")])
def test_a_gap_that_leaves_out_a_bound_certifies_nothing(upper, status):
    point = point_at([0, 1 + 1e-8], np.diag([1e30, 1]), [0, -1], upper=upper)
    assert judge(point, 1e-12).status == status


def test_a_small_gap_does_not_excuse_a_violation_beyond_rounding_error():
    assert not judge(point_at([1 + 1e-8], [[1]], -1, upper=2), 1e-12).converged


@pytest.mark.parametrize(("x", "b"), [([0, 0], -3), ([1, 1], -5), ([0, 1], -4)])
def test_with_no_free_variable_the_multiplier_comes_from_the_ends_that_exist(x, b):
    qp = sloping(x, [5, 3], ends=[2]).qp
    assert solve(qp, Options()).multipliers.tolist() == [b]


@pytest.mark.parametrize(
    ("size", "x_error", "w_error", "needed"),
    [(1, 0, 0, False), (1, 0.1, 0, True), (1e5, 0, 0, True), (1e5, 0, 0.1, False)],
)
def test_w_is_kept_only_where_it_is_a_better_answer_than_x_gives(size, x_error, w_error, needed):
    point = point_at([0.5 + x_error], Factor(np.array([[size]], float)), -0.5 * size**2)
    point.w = np.array([0.5 * size + w_error])
    assert needs_w(point, judge(point, 1e-3)) == needed


@pytest.mark.parametrize("sign", [1, -1])
def test_a_ray_is_sought_among_the_variables_that_have_run_furthest(sign):
    x = np.append(sign * 1e6, np.zeros(600))
    point = point_at(x, np.diag(1.0 * (x == 0)), -np.sign(x), -np.inf, np.inf)
    with pytest.raises(Unbounded):
        look_for_ray(point)


@pytest.mark.parametrize(("steps", "expected"), [(0, [False, True, True]), (99, [False, True])])
def test_a_fruitless_attempt_is_a_setback_and_a_stalled_one_counts_twice(
    monkeypatch, steps, expected
):
    setbacks = []

    def attempt(planner, point, last, setback):
        setbacks.append(setback)
        return Plan(lambda point, tol: (p for p in repeat(point, steps)), point.qp.Q, 1, 1), point

    monkeypatch.setattr(Planner, "attempt", attempt)
    result = solve(sloping([0.5], -1).qp, Options())
    assert result.certificate.status == Status.STALLED and setbacks == expected
