"""Every solver finds the optimum, whichever speed techniques are on and wherever it starts."""

import numpy as np
import pytest
from hypothesis import given
from numpy.testing import assert_allclose

from .kkt import SOLVERS, assert_solved, gradient_size, objective, violation
from .strategies import TRAITS, fewer_examples, plant, planted, seeds, svm_dual
from .ways import both_ways, by_solvers, every_solver


def assert_finds(solve, case, **options):
    """A singular Q has many minimisers, but they share Qx and the objective."""
    qp, result = case.qp, solve(*case.qp, **options)
    assert_solved(qp, result)
    size = gradient_size(qp, case.x)
    assert_allclose(qp.Q @ result.x, qp.Q @ case.x, rtol=0, atol=1e-8 * size)
    assert abs(objective(qp, result.x) - objective(qp, case.x)) <= 1e-10 * size
    return result


@every_solver
@fewer_examples
@given(case=planted("plain"))
def test_a_unique_optimum_is_found(solve, case):
    assert_allclose(assert_finds(solve, case).x, case.x, atol=1e-9)


@every_solver
@pytest.mark.parametrize("trait", TRAITS)
def test_each_kind_of_hard_problem_is_solved(solve, trait):
    for seed in range(10):
        assert_finds(solve, plant(seed, 3 + seed, seed % 4, [trait]))


@every_solver
@given(case=planted())
def test_mixtures_of_hard_problems_are_solved(solve, case):
    assert_finds(solve, case)


@every_solver
@fewer_examples
@given(case=planted(), seed=seeds)
def test_any_start_leads_to_the_optimum_even_an_infeasible_one(solve, case, seed):
    assert_finds(solve, case, x0=np.random.default_rng(seed).normal(0, 3, len(case.x)))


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
def test_problems_that_once_went_wrong(solve, recipe):
    assert_finds(solve, plant(*recipe))


@every_solver
def test_a_warm_start_that_once_stalled(solve):
    case = plant(6037, 8, 1, ["singular", "degenerate", "infinite"], loose=0)
    assert_finds(solve, case, x0=np.random.default_rng(6037).normal(0, 3, 8))


@every_solver
def test_a_start_at_the_optimum_needs_no_step(solve):
    case = plant(0, 30, groups=3)
    assert assert_finds(solve, case, x0=case.x, tol=1e-12).n_iter == 0


@by_solvers("active-set", "blocks", "newton")
def test_a_badly_conditioned_problem_is_solved_where_smo_would_crawl(solve):
    qp = svm_dual(80, C=1e5, gamma=0.05)
    assert_solved(qp, solve(*qp, max_iter=20_000))


@every_solver
def test_the_multipliers_are_the_planted_ones(solve):
    case = plant(2, 40, groups=3)
    result = solve(*case.qp)
    assert_allclose(result.multipliers, case.multipliers, atol=1e-9)
    assert_allclose(result.bound_multipliers, case.on_bounds, atol=1e-9)


@both_ways
def test_with_no_free_variable_the_multiplier_is_the_middle_of_its_range(api):
    result = api.solve_qp(np.zeros((3, 3)), [1, 5, 9], 0, 1, [1, 1, 1], 1)
    assert result.x.tolist() == [1, 0, 0]
    assert result.multipliers.tolist() == [-3]


@every_solver
@pytest.mark.parametrize("tol", [1e-1, 1e-5])
def test_the_violation_ends_within_tol(solve, tol):
    qp = svm_dual(60)
    result = solve(*qp, tol=tol)
    assert result.certificate.optimal and result.certificate.tol == tol
    assert result.certificate.kkt_violation == pytest.approx(violation(qp, result.x), abs=1e-12)
    assert violation(qp, result.x) <= tol


@every_solver
@pytest.mark.parametrize("factor", [1e-30, 1e30])
def test_the_units_of_the_objective_do_not_matter(solve, factor):
    qp, x, *_ = plant(3, 10, groups=2)
    result = solve(factor * qp.Q, factor * qp.p, *qp[2:])
    assert_allclose(result.x, x, atol=1e-9)


@by_solvers(*SOLVERS, "auto")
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
def test_problems_small_enough_to_solve_in_the_head(solve, problem, x):
    assert_allclose(solve(*problem).x, x, atol=1e-12)


@every_solver
def test_the_inputs_are_left_unchanged(solve):
    qp, start = plant(0, 8).qp, np.zeros(8)
    for array in (*qp, start):
        array.flags.writeable = False
    assert_solved(qp, solve(*qp, x0=start))


# Working sets and shrinking only begin above about 500 variables.
@every_solver
def test_a_large_svm_dual_is_solved(solve):
    qp = svm_dual(700)
    result = solve(*qp, tol=1e-6)
    assert_solved(qp, result, rtol=1e-6 / gradient_size(qp, result.x))


@by_solvers("smo")
def test_a_large_planted_optimum_is_found_by_smo(solve):
    assert_finds(solve, plant(0, 600, 3, ["contradictory", "fixed"], free=0.1))


@by_solvers("blocks")
@pytest.mark.parametrize(
    ("n", "groups", "traits", "free"),
    [
        (600, 0, ["infinite", "degenerate"], 0.1),
        (900, 7, ["singular", "fixed"], 0.01),
        (800, 2, ["duplicate"], 0.9),
    ],
)
def test_a_large_planted_optimum_is_found_by_blocks(solve, n, groups, traits, free):
    assert_finds(solve, plant(0, n, groups, traits, free=free))


@both_ways
@pytest.mark.parametrize("rows", [{}, {"A_ub": [1, 1], "b_ub": 9}], ids=["box", "general"])
@pytest.mark.parametrize(("x0", "x"), [(None, [0, 0]), ([2, -7], [2, -5])])
def test_where_every_point_is_optimal_the_start_is_the_answer(api, rows, x0, x):
    assert api.solve_qp(np.zeros((2, 2)), [0, 0], -5, 5, x0=x0, **rows).x.tolist() == x


@both_ways
def test_a_q_that_is_not_quite_symmetric_keeps_its_objective(api):
    result = api.solve_qp([[2, 1 + 1e-6], [1 - 1e-6, 2]], [-3, -3])
    assert_allclose([*result.x, result.certificate.objective], [1, 1, -3], rtol=1e-12)
