"""Sparse columns beside unscaled numbers, and arrays of indicators, give the reference's model."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from minisvm import SVC, SVR, LinearSVC, LinearSVR, NuSVC, NuSVR, OneClassSVM, kernels
from minisvm.engine.certificate import snapped
from minisvm.engine.kernels import Kernel
from minisvm.engine.kernels.gram import SparseFactor, kernel_values
from minisvm.engine.rows.sparse import SparseRows, as_sparse
from minisvm.engine.solvers.newton import sparse_newton
from minisvm.formulations import c_svc
from minisvm.qp.matrices import Factor
from minisvm.qp.solve import solve

from ..estimators.common import assert_same, output

LINEAR = [LinearSVC(), LinearSVC(loss="hinge"), LinearSVR(), LinearSVR(epsilon=0.2)]
LINEAR += [LinearSVR(loss="squared_epsilon_insensitive"), NuSVC(kernel="linear")]
LINEAR += [kind(kernel="linear") for kind in (SVC, SVR, NuSVR, OneClassSVM)]
NUMBERS = {
    "an age and an income": lambda g, n: [g.uniform(18, 90, n), g.lognormal(10, 1, n)],
    "a time": lambda g, n: [g.uniform(1.5e9, 1.6e9, n)],
    "a rare gain and a year": lambda g, n: [(g.random(n) < 0.05) * 9e3, np.full(n, 2013)],
}


def people(n, levels, numbers, seed=0):
    """Three indicators a row, then some numbers; and a target that depends on all of them."""
    g = np.random.default_rng(seed)
    words = np.zeros((n, levels))
    words[np.arange(n)[:, None], (levels * g.random((n, 3)) ** 2).astype(int)] = 1
    X = np.column_stack([words, *numbers(g, n)])
    target = X @ (
        g.normal(size=X.shape[1]) / np.maximum(np.ptp(X, axis=0), 1) * X.std(axis=0).astype(bool)
    )
    return X, target - np.median(target) + 0.5 * g.normal(size=n)


@settings(max_examples=settings().max_examples // 4)
@given(st.integers(0, 2**32 - 1), st.sampled_from([0, 1, 30]), st.sampled_from([0.1, 1, 10]))
def test_it_reaches_the_optimum_of_the_references_active_set(seed, size, C):
    X, target = people(50, 80, lambda g, n: [size * g.normal(size=n)], seed)
    qp = c_svc.dual(SparseFactor(as_sparse(X)), np.sign(target), C)
    point = qp.point_at(np.zeros(50))
    for _ in sparse_newton(qp.Q)(point, 1e-8):
        pass
    exact = solve(replace(qp, Q=Factor(X)), "active-set", 1e-9).certificate
    assert exact.optimal
    assert qp.point_at(snapped(qp, point.x)).objective() == pytest.approx(exact.objective, rel=1e-7)


@pytest.mark.parametrize("numbers", NUMBERS)
@pytest.mark.parametrize("model", LINEAR, ids=repr)
def test_unscaled_numbers_beside_words_need_no_row_of_the_kernel(model, numbers, monkeypatch):
    X, target = people(600, 6000, NUMBERS[numbers])
    for method in ("rows", "row"):
        monkeypatch.setattr(SparseFactor, method, lambda *_: pytest.fail("it asked for rows"))
    model = model.clone().fit(as_sparse(X), target if model.task == "regressor" else target > 0)
    assert model.certificates_[0].optimal
    if model.task == "outlier_detector":
        alpha = np.bincount(model.support_, model.dual_coef_[0], len(X))
        f = model.decision_function(as_sparse(X))
        assert alpha.sum() == pytest.approx(300) and f[alpha < 1].min() >= 0
        assert f[alpha > 0].max() <= model.tol
    else:
        assert_allclose(output(model, as_sparse(X)), X @ model.coef_.ravel() + model.intercept_)


@pytest.mark.parametrize(
    "model", [LinearSVC(), SVC(kernel="linear"), SVR(kernel="linear")], ids=repr
)
def test_an_array_of_indicators_gives_the_model_of_the_same_rows_turned(model):
    """Turning the axes changes no inner product, and leaves no column sparse."""
    X, target = people(250, 540, lambda g, n: [g.uniform(18, 90, n)])
    turned = X @ np.linalg.qr(np.random.default_rng(0).normal(size=(541, 541)))[0]
    y = target if model.task == "regressor" else target > 0
    one, other = (model.clone(tol=1e-8).fit(rows, y) for rows in (X, turned))
    assert_same(one, other, X, turned, atol=1e-5)
    assert not isinstance(getattr(one, "support_vectors_", X), SparseRows)


@pytest.mark.parametrize("offset", [0, -1, 1e6])
@pytest.mark.parametrize("kind", ["rbf", "polynomial"])
def test_tiles_of_indicators_give_the_references_kernel(kind, offset):
    A, B = (people(n, 300, lambda g, n: [g.normal(size=n)], n)[0] + offset for n in (30, 200))
    K = kernel_values(Kernel(kind[:4], gamma=0.3), A, B)
    assert_allclose(K, getattr(kernels, kind)(A, B, gamma=0.3), rtol=1e-10)
