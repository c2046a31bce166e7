"""The kernels give the textbook's values wherever the rows lie, and so does a matrix of them."""

from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose

from minisvm.kernels import AT_ONCE, KernelMatrix, linear, polynomial, rbf, sigmoid, weighted_sum
from minisvm.qp.cache import RowCache
from minisvm.qp.matrices import Dense, Factor

from ..kernels.plain import (
    FUNCTIONS,
    assert_plain,
    every_kernel,
    far_rows,
    patchy,
    plain_kernel,
    widen,
)
from ..qp.watched import Watched


@every_kernel
@pytest.mark.parametrize(("m", "n"), [(1, 1), (7, 5), (1, 9), (9, 1)])
def test_each_kernel_is_its_formula(kind, params, m, n):
    A, B = np.split(np.random.default_rng(0).normal(size=(m + n, 4)), [m])
    assert_plain(FUNCTIONS[kind](A, B, **params), kind, A, B, **params)


@pytest.mark.parametrize("degree", range(9))
def test_every_degree(degree):
    A = patchy(0, 9, 3)
    assert_plain(polynomial(A, A, degree=degree, coef0=1), "poly", A, A, degree=degree, coef0=1)


@pytest.mark.parametrize("kind", FUNCTIONS)
@pytest.mark.parametrize("dtype", [bool, np.uint8, np.int8, np.float32])
def test_small_types_do_not_overflow(kind, dtype):
    A = np.array([[120, 0], [121, 1], [0, 127]]).astype(dtype)
    assert_plain(FUNCTIONS[kind](A, A), kind, A.astype(float), A.astype(float))


@pytest.mark.parametrize(("gamma", "expected"), [(0, np.ones((9, 9))), (1e12, np.eye(9))])
def test_rbf_at_the_extremes_of_gamma(gamma, expected):
    A = np.random.default_rng(0).normal(size=(9, 3))
    assert_allclose(rbf(A, A, gamma=gamma), expected, atol=1e-12)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: linear([[1, 2]], [[1]]), r"same columns.*\(1, 2\) and \(1, 1\)"),
        (lambda: linear([1, 2], [[1]]), "A must have 2 dimensions"),
        (lambda: rbf([[1]], [[1], [np.nan]]), "B must hold no NaN.*row 1, column 0"),
        (lambda: rbf([[1]], [[1]], gamma=-1), "gamma must .* got -1"),
        (lambda: rbf([[1]], [[1]], gamma=np.inf), "gamma must .* got inf"),
        (lambda: polynomial([[1]], [[1]], degree=2.5), "degree must .* got 2.5"),
        (lambda: sigmoid([[1]], [[1]], coef0=np.nan), "coef0 must .* got nan"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()


@every_kernel
def test_lists_and_sparse_rows_are_taken_too(kind, params):
    A, B = patchy(0, 6), patchy(1, 7)
    assert_plain(FUNCTIONS[kind](A.tolist(), widen(B, 40), **params), kind, A, B, **params)


@far_rows
def test_rbf_keeps_its_digits_far_from_the_origin(A):
    assert_allclose(rbf(A, A, gamma=0.3), plain_kernel("rbf", A, A, 0.3), rtol=0, atol=1e-8)


@pytest.mark.parametrize(
    "make",
    [
        lambda X: Dense(X @ X.T),
        Factor,
        partial(KernelMatrix, linear),
        lambda X: RowCache(KernelMatrix(linear, X), 0.01),
    ],
    ids=["array", "factor", "kernel", "cache"],
)
@pytest.mark.parametrize("n", [1, 64, 600])
def test_every_form_of_a_matrix_has_the_same_entries(make, n):
    rng = np.random.default_rng(n)
    X, x, index = rng.normal(size=(n, 3)), rng.normal(size=n), rng.integers(n, size=9)
    x[1::9] = 0
    Q, array = make(X), X @ X.T
    assert_allclose(Q.diagonal, array.diagonal())
    assert_allclose(Q @ x, array @ x, atol=1e-10)
    assert_allclose([Q.row(i) for i in index], array[index], atol=1e-12)
    assert_allclose(Q.block(index), array[index][:, index], atol=1e-12)
    assert_allclose(Q.take(index).row(2), array[index[2], index], atol=1e-12)


@pytest.mark.parametrize(("allowed", "held"), [(0.1, 2), (5.5, 5)])
def test_the_cache_keeps_the_rows_used_last_and_no_more_than_fit(allowed, held):
    log, recent, misses = [], [], []
    Q = RowCache(Watched(np.eye(16), log), allowed * 8 * 16 / 2**20)
    for i in np.random.default_rng(0).integers(10, size=100):
        Q.row(i)
        misses += [i] * (i not in recent)
        recent = [*(k for k in recent if k != i), i][-held:]
    assert log == misses
    Q.take(np.arange(3))  # The smaller matrix needs the memory.
    Q.row(i)
    assert log == [*misses, i]


def test_a_sum_over_more_rows_than_are_held_at_once():
    X = np.arange(AT_ONCE + 1.0)[:, None]
    assert_allclose(weighted_sum(linear, X[1:4], np.ones(3), X), 6 * X[:, 0])
