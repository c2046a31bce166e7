"""Every solver finds the optimum, whichever speed techniques are on and wherever it starts."""

import numpy as np
import pytest
from hypothesis import given
from numpy.testing import assert_allclose

from minisvm import solve_qp

from .kkt import SOLVERS, assert_solved, gradient_size, objective, violation
from .strategies import TRAITS, plant, planted, seeds, svm_dual

every_solver = pytest.mark.parametrize("solver", SOLVERS)


def assert_finds(case, **options):
    """A singular Q has many minimisers, but they share Qx and the objective."""
    qp, result = case.qp, solve_qp(*case.qp, **options)
    assert_solved(qp, result)
    size = gradient_size(qp, case.x)
    assert_allclose(qp.Q @ result.x, qp.Q @ case.x, rtol=0, atol=1e-8 * size)
    assert abs(objective(qp, result.x) - objective(qp, case.x)) <= 1e-10 * size
    return result


@every_solver
@given(case=planted("plain"))
def test_a_unique_optimum_is_found(solver, case):
    assert_allclose(assert_finds(case, solver=solver).x, case.x, atol=1e-9)


@every_solver
@pytest.mark.parametrize("trait", TRAITS)
def test_each_kind_of_hard_problem_is_solved(solver, trait):
    for seed in range(10):
        assert_finds(plant(seed, 3 + seed, seed % 4, [trait]), solver=solver)


@every_solver
@given(case=planted())
def test_mixtures_of_hard_problems_are_solved(solver, case):
    assert_finds(case, solver=solver)


@every_solver
@given(case=planted(), seed=seeds)
def test_any_start_leads_to_the_optimum_even_an_infeasible_one(solver, case, seed):
    assert_finds(case, solver=solver, x0=np.random.default_rng(seed).normal(0, 3, len(case.x)))


@every_solver
@pytest.mark.parametrize(
    "recipe",
    [
        (1050, 11, 2, ["infinite", "duplicate", "degenerate"]),  # Flat but for rounding error.
        (6050, 11, 2, ["infinite", "duplicate", "degenerate"]),
        (2040, 3, 4),
        (2050, 11, 4, ["duplicate", "scales"]),
    ],
)
def test_problems_that_once_went_wrong(solver, recipe):
    assert_finds(plant(*recipe), solver=solver)


@every_solver
def test_a_warm_start_that_once_stalled(solver):
    case = plant(6037, 8, 1, ["singular", "degenerate", "infinite"], loose=0)
    assert_finds(case, solver=solver, x0=np.random.default_rng(6037).normal(0, 3, 8))


@every_solver
def test_a_start_at_the_optimum_needs_no_step(solver):
    case = plant(0, 30, groups=3)
    assert assert_finds(case, solver=solver, x0=case.x, tol=1e-12).n_iter == 0


@given(planted("plain"))
def test_first_order_selection_finds_the_optimum_too(case):
    assert_finds(case, solver="smo", second_order=False)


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


@pytest.mark.parametrize("solver", ["active-set", "blocks", "newton"])
def test_a_badly_conditioned_problem_is_solved_where_smo_would_crawl(solver):
    qp = svm_dual(80, C=1e5, gamma=0.05)
    assert_solved(qp, solve_qp(*qp, solver, max_iter=20_000))


@every_solver
def test_the_multipliers_are_the_planted_ones(solver):
    case = plant(2, 40, groups=3)
    result = solve_qp(*case.qp, solver)
    assert_allclose(result.multipliers, case.multipliers, atol=1e-9)
    assert_allclose(result.bound_multipliers, case.on_bounds, atol=1e-9)


def test_with_no_free_variable_the_multiplier_is_the_middle_of_its_range():
    result = solve_qp(np.zeros((3, 3)), [1, 5, 9], 0, 1, [1, 1, 1], 1)
    assert result.x.tolist() == [1, 0, 0]
    assert result.multipliers.tolist() == [-3]


@every_solver
@pytest.mark.parametrize("tol", [1e-1, 1e-5])
def test_the_violation_ends_within_tol(solver, tol):
    qp = svm_dual(60)
    result = solve_qp(*qp, solver, tol=tol)
    assert result.certificate.optimal and result.certificate.tol == tol
    assert result.certificate.kkt_violation == pytest.approx(violation(qp, result.x), abs=1e-12)
    assert violation(qp, result.x) <= tol


@every_solver
@pytest.mark.parametrize("factor", [1e-30, 1e30])
def test_the_units_of_the_objective_do_not_matter(solver, factor):
    qp, x, *_ = plant(3, 10, groups=2)
    result = solve_qp(factor * qp.Q, factor * qp.p, *qp[2:], solver)
    assert_allclose(result.x, x, atol=1e-9)


@pytest.mark.parametrize("solver", [*SOLVERS, "auto"])
@pytest.mark.parametrize(
    ("problem", "x"),
    [
        (([[2]], [-6], None, None, None, None), [3]),
        (([[2]], [-6], None, 1, None, None), [1]),
        (([[0]], [1], -4, None, None, None), [-4]),
        ((np.eye(2), [0, 0], 2, 2, [1, 1], 4), [2, 2]),
        ((np.eye(2), [0, 0], 0, 1, [1, 1], 2), [1, 1]),
        ((np.eye(2), [0, 0], None, None, [3, 4], 25), [3, 4]),
        ((np.eye(2), [1, 1], None, None, [[0, 0], [0, 2]], [0, 6]), [-1, 3]),
    ],
    ids=["no bounds", "one bound", "linear", "all fixed", "one point", "nearest", "empty row"],
)
def test_problems_small_enough_to_solve_in_the_head(solver, problem, x):
    assert_allclose(solve_qp(*problem, solver).x, x, atol=1e-12)


@every_solver
def test_the_inputs_are_left_unchanged(solver):
    qp, start = plant(0, 8).qp, np.zeros(8)
    for array in (*qp, start):
        array.flags.writeable = False
    assert_solved(qp, solve_qp(*qp, solver, x0=start))


# Working sets and shrinking only begin above about 500 variables.
@pytest.mark.parametrize(
    ("solver", "shrinking"),
    [(name, True) for name in SOLVERS] + [("smo", False), ("blocks", False)],
)
def test_a_large_svm_dual_is_solved(solver, shrinking):
    qp = svm_dual(700)
    result = solve_qp(*qp, solver, tol=1e-6, shrinking=shrinking)
    assert_solved(qp, result, rtol=1e-6 / gradient_size(qp, result.x))


@pytest.mark.parametrize(
    ("solver", "n", "groups", "traits", "free"),
    [
        ("blocks", 600, 0, ["infinite", "degenerate"], 0.1),
        ("blocks", 900, 7, ["singular", "fixed"], 0.01),
        ("blocks", 800, 2, ["duplicate"], 0.9),
        ("smo", 600, 3, ["contradictory", "fixed"], 0.1),
    ],
)
def test_a_large_planted_optimum_is_found(solver, n, groups, traits, free):
    assert_finds(plant(0, n, groups, traits, free=free), solver=solver)
