"""The reference core stands alone, and is all that a small fit with a reference solver runs."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

import minisvm
from minisvm import SVC, SVR, NuSVC, NuSVR, OneClassSVM, TwinSVC, TwinSVR, solve_qp

from .estimators.common import output, sample
from .qp.strategies import svm_dual

PACKAGE, TESTS = Path(minisvm.__file__).parent, Path(__file__).parent
NOT_CORE = ("fast", "cli", "formats", "plot", "exporters", "selection", "__pycache__")
PROPERTIES = [
    "qp/test_solvers.py::test_a_unique_optimum_is_found",
    "qp/test_solvers.py::test_mixtures_of_hard_problems_are_solved",
    "qp/test_certificate.py::test_the_planted_optimum_is_certified",
    "qp/test_certificate.py::test_the_figures_at_any_feasible_point_match_the_checker",
    "estimators/test_optimality.py::test_the_kkt_conditions_hold",
    "estimators/test_optimality.py::test_all_solvers_agree",
    "estimators/test_delivered.py::test_whenever_a_model_says_optimal_extended_precision_agrees",
    "estimators/test_invariances.py::test_wide_sparse_rows_give_the_model_of_their_used_columns",
    "estimators/test_invariances.py::test_a_kernel_can_be_given_as_a_matrix_or_a_function",
    "estimators/test_linear_models.py::test_the_plane_is_that_of_the_textbook_dual",
    "estimators/test_linear_models.py::test_only_w_is_kept",
    "estimators/test_many_classes.py",
    "estimators/test_probability.py::test_predict_is_the_most_probable_class",
    "estimators/test_twin.py::test_linear_planes_solve_the_primal",
    "estimators/test_twin_svr.py::test_linear_functions_solve_the_primal",
    "test_core.py::test_a_large_default_fit_is_certified",
]
MODELS = [SVC, NuSVC, SVR, NuSVR, OneClassSVM, TwinSVC, TwinSVR]


def test_the_properties_hold_with_the_fast_folders_and_the_outer_layers_deleted(tmp_path):
    shutil.copytree(PACKAGE, tmp_path / "minisvm", ignore=shutil.ignore_patterns(*NOT_CORE))
    shutil.copytree(TESTS, tmp_path / "tests", ignore=shutil.ignore_patterns("__pycache__"))
    environment = {**os.environ, "MINISVM_CORE_ONLY": "1", "PYTHONPATH": str(tmp_path)}
    tests = [f"tests/{name}" for name in PROPERTIES]
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", "-W", "error", "-p", "no:cacheprovider", *tests],
        cwd=tmp_path,
        env=environment,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize("Model", MODELS)
def test_a_large_default_fit_is_certified(Model):
    assert (PACKAGE / "qp/fast").exists() != bool(os.environ.get("MINISVM_CORE_ONLY"))
    X, y = sample(Model, n=600)
    assert all(certificate.optimal for certificate in Model().fit(X, y).certificates_)


def files_entered(job):
    entered = set()
    sys.setprofile(lambda frame, event, argument: entered.add(frame.f_code.co_filename))
    try:
        job()
    finally:
        sys.setprofile(None)
    return {Path(name).relative_to(PACKAGE) for name in entered if name.startswith(str(PACKAGE))}


@pytest.mark.parametrize("solver", ["smo", "active-set", "auto"])
@pytest.mark.parametrize("kernel", ["linear", "rbf", "poly"])
@pytest.mark.parametrize("Model", MODELS)
def test_a_small_fit_with_a_reference_solver_runs_only_the_core(Model, kernel, solver):
    X, y = sample(Model)
    model = Model(kernel=kernel, coef0=1, degree=2, solver=solver)
    entered = files_entered(lambda: output(model.fit(X, y), X))
    assert any("fast" in path.parts for path in entered) == (solver == "auto")


@pytest.mark.parametrize("solver", ["smo", "active-set"])
def test_so_does_a_small_qp(solver):
    entered = files_entered(lambda: solve_qp(*svm_dual(40), solver))
    assert Path("qp/certificate.py") in entered
    assert not any("fast" in path.parts for path in entered)


def test_the_solver_sees_the_rows_in_the_users_order_with_the_labels_own_signs():
    X, y = sample()
    X, y = np.vstack([X, X[:3]]), np.append(2 * y - 1, 2 * y[:3] - 1)
    problems = []

    def spy(point, tol):
        problems.append(point.qp)
        return minisvm.qp.smo.smo(point, tol)

    SVC(kernel="linear", C=3, solver=spy).fit(X, y)
    assert_allclose(problems[0].Q.dense(), X @ X.T)
    assert_allclose(problems[0].p, -y)
    assert_allclose(problems[0].lower + problems[0].upper, 3 * y)
