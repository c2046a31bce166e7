"""The leap by a narrow factor saves steps, and changes no answer."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from minisvm import SVC, SVR, NuSVC
from minisvm.engine.kernels import Kernel
from minisvm.engine.kernels.gram import gram
from minisvm.engine.matrices import FastDense
from minisvm.engine.matrices.cholesky import Cholesky
from minisvm.engine.solvers.low_rank import narrow_factor

from ..estimators.common import assert_same, sample


def test_a_partial_cholesky_factor_is_the_projection_on_its_pivots():
    A = np.random.default_rng(0).normal(size=(12, 8))
    Q, pivots = A @ A.T, [7, 2, 9]
    cholesky = Cholesky(FastDense(Q), 3)
    for i in pivots:
        cholesky.add(i)
    projection = Q[:, pivots] @ np.linalg.solve(Q[np.ix_(pivots, pivots)], Q[pivots])
    assert_allclose(cholesky.L.T @ cholesky.L, projection, atol=1e-12)
    assert_allclose(cholesky.residual, (Q - projection).diagonal(), atol=1e-12)
    assert_allclose(cholesky.inverse() @ Q[pivots], cholesky.L, atol=1e-12)


def test_a_factor_is_made_only_where_it_is_close():
    X = np.random.default_rng(0).uniform(-1, 1, size=(20_000, 10))
    assert narrow_factor(gram(Kernel("rbf"), X), 96, close=1e-4) is None
    Q = gram(Kernel("rbf"), X[:, :2])
    Z = narrow_factor(Q, 96, close=1e-4)
    some = np.arange(0, len(X), 50)
    assert Z.shape[1] < 48 and np.abs(Z[some] @ Z[some].T - Q.block(some)).mean() < 1e-4


@pytest.mark.parametrize(
    ("model", "n"), [(SVC(C=5), 8000), (SVR(C=3, epsilon=0.3), 4000), (NuSVC(nu=0.2801), 11_000)]
)
def test_it_reaches_the_answer_of_blocks_in_fewer_steps(model, n):
    X, y = sample(type(model), n=n, d=2)
    leaping = model.clone().fit(X, y)
    assert leaping.certificates_[0].optimal
    plain = model.clone(solver="blocks").fit(X, y)
    assert_same(leaping, plain, X[:500], atol=0.02)
    assert leaping.n_iter_ < plain.n_iter_
