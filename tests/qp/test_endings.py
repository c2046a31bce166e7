"""A solve that cannot reach an optimum says why, by status and by warning, and can be watched."""

import logging
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from pytest import approx

import minisvm.qp
from minisvm import ConvergenceWarning, solve_qp

from .kkt import SOLVERS, is_feasible, is_optimal, objective, violation
from .strategies import plant, svm_dual

every_solver = pytest.mark.parametrize("solver", SOLVERS)
EYE, FLAT, INF = np.eye(2), np.ones((2, 2)), np.inf


def ends_as(status, *problem, **options):
    with pytest.warns(ConvergenceWarning, match=f"ended as {status}"):
        result = solve_qp(*problem, **options)
    assert result.certificate.status == status
    assert not result.certificate.optimal and not result.certificate.converged
    return result


@every_solver
@pytest.mark.parametrize(
    "constraints",
    [([0, 2], [1, 1]), (0, 1, [1, 1], 2 + 1e-8), (0, None, [-1, -2], 1), (0, 1, [0, 0], 1)],
    ids=["crossed bounds", "sum too high", "sum of wrong sign", "empty row"],
)
def test_an_infeasible_problem_is_named(solver, constraints):
    ends_as("infeasible", EYE, [0, 0], *constraints, solver=solver)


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
def test_an_unbounded_problem_is_named(solver, problem):
    ends_as("unbounded", *problem, solver=solver)


@every_solver
@pytest.mark.parametrize(
    ("problem", "far"),
    [((np.diag([1, 1e-10]), [0, -1], None, None), 1e10), ((FLAT, [1, -1], None, [INF, 1e3]), 1e3)],
    ids=["slight curvature", "distant bound"],
)
def test_a_distant_optimum_is_not_taken_for_unbounded(solver, problem, far):
    assert solve_qp(*problem, solver=solver).x[1] == approx(far)


@pytest.mark.parametrize("solver", ["active-set", "newton"])
@pytest.mark.parametrize("Q", [[[1, 0], [0, -1]], [[1, 1.001], [1.001, 1]], [[1e6, 0], [0, -1e-2]]])
def test_a_non_convex_problem_is_named(solver, Q):
    assert ends_as("non-convex", Q, [1, 1], -1, 1, solver=solver).certificate.duality_gap is None


@pytest.mark.parametrize("solver", ["smo", "blocks", "auto"])
@pytest.mark.parametrize("groups", [0, 2])
def test_smo_reaches_a_stationary_point_of_a_non_convex_problem(solver, groups):
    qp = plant(0, 20, groups).qp
    qp = qp._replace(Q=qp.Q - np.eye(20))
    result = solve_qp(*qp, solver)
    assert result.certificate.status == "stationary" and is_optimal(qp, result.x)


@every_solver
@pytest.mark.parametrize(
    "problem",
    [
        (FLAT - 1e-9 * EYE, [1, 1], 0, 1),
        (np.diag([1, -1]), [1, 1], [-2, 3], [2, 3]),
        (np.diag([3, -1]), [1, 0], -1, 1, [1, 1], 0),
    ],
    ids=["by rounding", "in a fixed variable", "across the equality"],
)
def test_negative_curvature_that_cannot_be_used_counts_as_convex(solver, problem):
    assert solve_qp(*problem, solver=solver).certificate.optimal


@every_solver
@pytest.mark.parametrize("max_iter", [0, 2])
def test_max_iter_stops_at_a_feasible_point_with_true_figures(solver, max_iter):
    qp = svm_dual(100)
    result = ends_as("max_iter", *qp, solver, max_iter=max_iter)
    assert result.n_iter == max_iter and is_feasible(qp, result.x)
    assert result.certificate.kkt_violation == approx(violation(qp, result.x))
    assert result.certificate.objective == approx(objective(qp, result.x))


@every_solver
def test_a_tol_below_rounding_error_ends_at_the_best_point_there_is(solver):
    qp = plant(0, 12, traits=["infinite"]).qp
    assert is_optimal(qp, ends_as("stalled", *qp, solver, tol=1e-300).x)


@every_solver
def test_the_callback_sees_every_step_down_to_the_optimum(solver):
    seen, qp = [], svm_dual(60)
    result = solve_qp(*qp, solver, tol=1e-6, callback=seen.append)
    assert [progress.n_iter for progress in seen] == list(range(1, result.n_iter + 1))
    assert seen[-1].objective == approx(objective(qp, result.x))
    assert seen[-1].kkt_violation <= 1e-6 < seen[0].kkt_violation
    if solver != "newton":  # Its rounds meet the sums only in the limit.
        assert np.diff([progress.objective for progress in seen]).max() <= 1e-12


def test_the_reported_objective_stays_whole_while_variables_are_shrunk_away():
    seen, qp = [], svm_dual(600, C=10)
    result = solve_qp(*qp, "smo", tol=1e-2, callback=seen.append)
    assert result.n_iter > 1000
    assert seen[-1].objective == approx(objective(qp, result.x))


@every_solver
def test_progress_is_logged_and_not_printed(solver, caplog, capsys):
    with caplog.at_level(logging.INFO, "minisvm"):
        result = solve_qp(*svm_dual(30), solver)
    assert caplog.messages[0].startswith("iteration 1: objective")
    assert caplog.messages[-1] == f"iteration {result.n_iter}: {result.certificate}"
    assert capsys.readouterr() == ("", "")


def test_the_folder_works_when_copied_alone(tmp_path):
    shutil.copytree(Path(minisvm.qp.__file__).parent, tmp_path / "alone")
    code = "import alone; print(alone.solve_qp([[2]], [-6], 0, 1).x)"
    assert subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path).strip() == b"[1.]"
