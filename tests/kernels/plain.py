"""Kernels as the textbook writes them, and a way to make any data wide and sparse."""

import math

import numpy as np
import pytest
from numpy.testing import assert_allclose

from minisvm.engine.rows.sparse import SparseRows
from minisvm.kernels import linear, polynomial, rbf, sigmoid

WIDE = 10**6


def plain_kernel(kind, A, B, gamma=1.0, degree=3, coef0=0.0):
    if kind == "rbf":
        return np.exp(-gamma * sum(np.subtract.outer(a, b) ** 2 for a, b in zip(A.T, B.T)))
    if kind == "poly":
        base = gamma * A @ B.T + coef0
        # In WebAssembly, ** would round a long double to float64.
        return math.prod([base] * int(degree), start=np.ones_like(base))
    return np.tanh(gamma * A @ B.T + coef0) if kind == "sigmoid" else A @ B.T


def widen(X, width=WIDE):
    """X with its columns spread among so many empty ones that the package keeps it sparse."""
    rows, columns = np.nonzero(X)
    indptr = np.searchsorted(rows, np.arange(len(X) + 1))
    return SparseRows(X[rows, columns], columns * (width // X.shape[1]), indptr, (len(X), width))


def patchy(seed, n, d=40):
    """Rows with a few columns that most of them use, and many that hardly any do."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, d)) * (rng.random((n, d)) < np.where(np.arange(d) < 3, 0.8, 0.04))
    X[n // 2] = 0
    return X


FUNCTIONS = {"linear": linear, "poly": polynomial, "rbf": rbf, "sigmoid": sigmoid}


every_kernel = pytest.mark.parametrize(
    ("kind", "params"),
    [
        ("linear", {}),
        ("poly", {"gamma": 0.3, "coef0": -0.7}),
        ("rbf", {"gamma": 0.3}),
        ("sigmoid", {"gamma": 0.3, "coef0": -0.7}),
    ],
)


def assert_plain(K, kind, A, B, **params):
    assert K.dtype == np.float64 and K.shape == (len(A), len(B))
    assert_allclose(K, plain_kernel(kind, A, B, **params), rtol=1e-10, atol=1e-12)


far_rows = pytest.mark.parametrize(
    "A",
    [
        np.random.default_rng(0).normal(size=(60, 4)) * [1, 1, 1, 0] + shift
        for shift in (
            1e8,
            1e6 * (np.arange(60)[:, None] % 3),
            1e12 * (np.arange(60)[:, None] == 0),
            1e7 * np.eye(4)[3] * (np.arange(60)[:, None] < 3),
        )
    ],
    ids=["all rows", "far clusters", "one outlier", "a few rows in a rare column"],
)
