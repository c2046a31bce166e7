"""A solve that cannot reach an optimum says why, by status and by warning."""

import numpy as np
import pytest
from pytest import approx

from minisvm import ConvergenceWarning

from .kkt import is_feasible, is_optimal, objective, violation
from .strategies import plant, svm_dual
from .ways import by_solvers, every_solver

EYE, FLAT, INF = np.eye(2), np.ones((2, 2)), np.inf


def ends_as(solve, status, *problem, **options):
    with pytest.warns(ConvergenceWarning, match=f"ended as {status}"):
        result = solve(*problem, **options)
    assert result.certificate.status == status
    assert not result.certificate.optimal and not result.certificate.converged
    return result


@every_solver
@pytest.mark.parametrize(
    "constraints",
    [([0, 2], [1, 1]), (0, 1, [1, 1], 2 + 1e-8), (0, None, [-1, -2], 1), (0, 1, [0, 0], 1)],
    ids=["crossed bounds", "sum too high", "sum of wrong sign", "empty row"],
)
def test_an_infeasible_problem_is_named(solve, constraints):
    ends_as(solve, "infeasible", EYE, [0, 0], *constraints)


@every_solver
@pytest.mark.parametrize(
    "problem",
    [
        ([[0]], [-1], 0, None),
        (np.diag([1, 0]), [1, 1e-3], None, 5),
        (FLAT, [1, -1], None, None),
        (FLAT, [1, -1], [-INF, 0], [0, INF], [1, 1], 0),
        (np.outer([0, 1, 2], [0, 1, 2]), [-1, 1, -1], [0, -INF, 0], [INF, 0, INF], [1, 1, 1], 0),
    ],
    ids=["linear", "flat axis", "flat diagonal", "within a group", "three at once"],
)
def test_an_unbounded_problem_is_named(solve, problem):
    ends_as(solve, "unbounded", *problem)


@every_solver
@pytest.mark.parametrize(
    ("problem", "far"),
    [((np.diag([1, 1e-10]), [0, -1], None, None), 1e10), ((FLAT, [1, -1], None, [INF, 1e3]), 1e3)],
    ids=["slight curvature", "distant bound"],
)
def test_a_distant_optimum_is_not_taken_for_unbounded(solve, problem, far):
    assert solve(*problem).x[1] == approx(far)


@by_solvers("active-set", "newton")
@pytest.mark.parametrize("Q", [[[1, 0], [0, -1]], [[1, 1.001], [1.001, 1]], [[1e6, 0], [0, -1e-2]]])
def test_a_non_convex_problem_is_named(solve, Q):
    assert ends_as(solve, "non-convex", Q, [1, 1], -1, 1).certificate.duality_gap is None


@by_solvers("smo", "blocks", "auto")
@pytest.mark.parametrize("groups", [0, 2])
def test_smo_reaches_a_stationary_point_of_a_non_convex_problem(solve, groups):
    qp = plant(0, 20, groups).qp
    qp = qp._replace(Q=qp.Q - np.eye(20))
    result = solve(*qp)
    assert result.certificate.status == "stationary" and is_optimal(qp, result.x)


@every_solver
@pytest.mark.parametrize(
    "problem",
    [
        (np.diag([1, -1]), [1, 1], [-2, 3], [2, 3]),
        (np.diag([3, -1]), [1, 0], -1, 1, [1, 1], 0),
    ],
    ids=["in a fixed variable", "across the equality"],
)
def test_negative_curvature_that_cannot_be_used_counts_as_convex(solve, problem):
    assert solve(*problem).certificate.optimal


@every_solver
@pytest.mark.parametrize("max_iter", [0, 2])
def test_max_iter_stops_at_a_feasible_point_with_true_figures(solve, max_iter):
    qp = svm_dual(100)
    result = ends_as(solve, "max_iter", *qp, max_iter=max_iter)
    assert result.n_iter == max_iter and is_feasible(qp, result.x)
    assert result.certificate.kkt_violation == approx(violation(qp, result.x))
    assert result.certificate.objective == approx(objective(qp, result.x))


@every_solver
def test_a_tol_below_rounding_error_ends_at_the_best_point_there_is(solve):
    qp = plant(0, 12, traits=["infinite"]).qp
    assert is_optimal(qp, ends_as(solve, "stalled", *qp, tol=1e-300).x)


@by_solvers("active-set", "smo")
@pytest.mark.parametrize(
    "recipe",
    [
        (51, 12, 3, ["degenerate"]),
        (74, 11, 2, []),
        (100, 6, 0, ["singular", "degenerate", "infinite"]),
        (188, 12, 0, ["singular"]),
    ],
)
def test_a_solver_does_not_circle_for_ever_among_rounding_errors(solve, recipe):
    qp = plant(*recipe).qp
    assert is_optimal(qp, ends_as(solve, "stalled", *qp, tol=1e-300, max_iter=20_000).x)
