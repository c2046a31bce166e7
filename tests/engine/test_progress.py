"""A solve can be watched, by a callback or in the log."""

import logging

import numpy as np
import pytest
from pytest import approx

from minisvm import solve_qp

from ..qp.kkt import SOLVERS, objective
from ..qp.strategies import svm_dual

every_solver = pytest.mark.parametrize("solver", SOLVERS)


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
    certificate = result.certificate._replace(primal_residual=None)  # Found after the solve.
    assert caplog.messages[-1] == f"iteration {result.n_iter}: {certificate}"
    assert capsys.readouterr() == ("", "")
