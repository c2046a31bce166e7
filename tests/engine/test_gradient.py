"""Gradient steps and their sparse products, against the reference solvers and plain arrays."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from minisvm import SVC, SVR, LinearSVC, NuSVC, NuSVR, OneClassSVM
from minisvm.engine.kernels.gram import SparseFactor
from minisvm.engine.matrices import FastDense, packed
from minisvm.engine.matrices.packed import stacked
from minisvm.engine.models.linear import LinearProblem
from minisvm.engine.plans import Options
from minisvm.engine.rows.sparse import as_sparse
from minisvm.engine.solve import tuned_solve
from minisvm.engine.solvers.gradient import ProjectedGradient, starts_together
from minisvm.qp.certificate import judge
from minisvm.qp.problem import Problem

from ..text import documents, times

X, y = documents()
A = X.toarray()


@pytest.mark.parametrize("quick_add_at", [True, False])
def test_packed_products_are_those_of_the_array(monkeypatch, quick_add_at):
    monkeypatch.setattr(packed, "QUICK_ADD_AT", quick_add_at)
    monkeypatch.setattr(packed, "PIECE", 500)
    K, vectors = SparseFactor(X).rough(), np.random.default_rng(0).normal(size=(5, len(X)))
    assert_allclose(K @ vectors[0], A @ (vectors[0] @ A), atol=1e-5)
    assert_allclose(stacked(K)(vectors.astype(np.float32)), vectors @ A @ A.T, atol=1e-5)
    some = np.array([9, 0, 1, 400, 3])
    assert_allclose(K.take(some).dense(), A[some] @ A[some].T, atol=1e-6)


@pytest.mark.parametrize("ends", [[], [80], [30, 80], [20, 50]], ids=str)
@pytest.mark.parametrize("room", [1e-6, 1, 100])
def test_rounds_stay_feasible_and_reach_the_active_sets_optimum(ends, room):
    rng, K = np.random.default_rng(1), SparseFactor(X[:80])
    lower, upper = -room * rng.integers(0, 2, 80), room * rng.integers(0, 3, 80)
    qp = Problem(K, rng.normal(size=80), 1.0 * lower, 1.0 * upper, ends)
    qp.totals = qp.sums((lower + upper) / 2).tolist()
    point = qp.point_at(qp.make_feasible(np.zeros(80)))
    for _ in range(2):  # The second time takes out the float32 error of the first.
        for _ in ProjectedGradient(budget=20_000)(point, 1e-8):
            assert qp.is_feasible(point.x)
        point = qp.point_at(point.x)
    exact = tuned_solve(replace(qp, Q=FastDense(A[:80] @ A[:80].T)), Options("active-set"))
    assert judge(point, 2e-8).optimal
    assert point.objective() == pytest.approx(exact.certificate.objective, rel=1e-9)


@pytest.mark.parametrize("Model", [SVC, NuSVC, SVR, NuSVR, OneClassSVM])
def test_auto_solves_every_model_of_text_by_products_alone(Model, monkeypatch):
    rows = X[2:]  # With the origin among its rows, a one-class model would have w = 0.
    target = y[2:] + (Model in (SVR, NuSVR)) * np.sin(np.arange(len(rows)))
    K = A[2:] @ A[2:].T
    reference = Model(kernel="precomputed", solver="smo", tol=1e-6).fit(K, target)
    for method in ("rows", "row"):
        monkeypatch.setattr(SparseFactor, method, lambda *_: pytest.fail("it asked for rows"))
    model = Model(kernel="linear", tol=1e-6).fit(rows, target)
    assert model.certificates_[0].optimal
    assert_allclose(model.coef_, reference.dual_coef_ @ A[2:][reference.support_], atol=1e-4)


@pytest.mark.parametrize(("C", "size"), [(1e-9, 1), (1e3, 1), (1, 1e-20), (1e-30, 1e15)])
@pytest.mark.parametrize("model", [SVC(kernel="linear"), LinearSVC()], ids=repr)
def test_any_scale_is_solved(model, C, size):
    assert model.clone(C=C).fit(times(X, size), y).certificates_[0].optimal


@pytest.mark.parametrize("columns", [150, 4000])
@pytest.mark.parametrize("model", [SVC(kernel="linear"), LinearSVC()], ids=repr)
def test_a_large_column_among_words_is_solved(model, columns):
    rows = np.zeros(A.shape)
    rows[:, :columns] = A[:, :columns]
    rows[:, 0] = 1000 * np.random.default_rng(0).lognormal(size=len(A))
    fitted, dense = (model.clone(tol=1e-5).fit(each, y) for each in (as_sparse(rows), rows))
    assert_allclose(fitted.decision_function(rows), dense.decision_function(rows), atol=1e-3)


def test_rows_that_share_no_column_are_solved():
    model = LinearSVC(fit_intercept=False).fit(as_sparse(np.eye(1100)), np.arange(1100) % 10)
    assert_allclose(model.coef_[0, :2], [2 / 3, -2 / 3], atol=1e-4)


@pytest.mark.parametrize("squared", [True, False])
def test_problems_solved_together_end_near_their_own_optima(squared):
    rows, classes = documents(200, 12)
    K = SparseFactor(rows)
    labels = [np.where(classes == k, 1.0, -1.0) for k in range(12)]
    problems = [LinearProblem(K, squared, 0.0).dual(-y, y, np.full(200, 0.5)) for y in labels]
    for qp, x in zip(problems, starts_together(problems, stacked(K.rough()), 1e-4)):
        exact = tuned_solve(qp, Options("active-set", tol=1e-9))
        assert qp.is_feasible(x)
        assert qp.point_at(x).objective() == pytest.approx(exact.certificate.objective, rel=1e-4)
