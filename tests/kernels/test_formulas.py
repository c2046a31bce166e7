"""The reference's kernels and the engine's tiles give the textbook's values, wherever rows lie."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from minisvm.engine.kernels import Kernel
from minisvm.engine.kernels.tiles import kernel_values
from minisvm.kernels import linear, polynomial, rbf, sigmoid

from .plain import patchy, plain_kernel, widen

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


def tiled(kind):
    return lambda A, B, **params: kernel_values(Kernel(kind, **params), A, B)


both_ways = pytest.mark.parametrize("function", [FUNCTIONS.get, tiled], ids=["reference", "tiles"])


def assert_plain(K, kind, A, B, **params):
    assert K.dtype == np.float64 and K.shape == (len(A), len(B))
    assert_allclose(K, plain_kernel(kind, A, B, **params), rtol=1e-10, atol=1e-12)


@every_kernel
@pytest.mark.parametrize(("m", "n"), [(1, 1), (7, 5), (1, 1100), (1100, 1), (601, 1027)])
@both_ways
def test_dense_rows_in_one_tile_or_many(function, kind, params, m, n):
    A, B = np.split(np.random.default_rng(0).normal(size=(m + n, 4)), [m])
    assert_plain(function(kind)(A, B, **params), kind, A, B, **params)


@every_kernel
@pytest.mark.parametrize("sparse", ["A", "B", "AB"])
@both_ways
def test_sparse_rows_on_either_side_or_both(function, kind, params, sparse):
    A, B = patchy(0, 60), patchy(1, 70)
    left, right = (
        widen(X, 20_000) if name in sparse else widen(X, 20_000).toarray()
        for name, X in (("A", A), ("B", B))
    )
    assert_plain(function(kind)(left, right, **params), kind, A, B, **params)


def test_sparse_rows_in_many_tiles():
    A, B = patchy(0, 520, 12), patchy(1, 4200, 12)
    assert_plain(tiled("rbf")(widen(A), widen(B), gamma=0.3), "rbf", A, B, gamma=0.3)


@every_kernel
def test_sparse_rows_with_no_entries(kind, params):
    A, B = patchy(0, 9), np.zeros((4, 40))
    assert_plain(tiled(kind)(widen(A), widen(B), **params), kind, A, B, **params)
    assert_plain(tiled(kind)(widen(B), widen(A), **params), kind, B, A, **params)


@pytest.mark.parametrize("degree", range(9))
@both_ways
def test_every_degree(function, degree):
    A = patchy(0, 9, 3)
    assert_plain(
        function("poly")(A, A, degree=degree, coef0=1), "poly", A, A, degree=degree, coef0=1
    )


@pytest.mark.parametrize("kind", FUNCTIONS)
@pytest.mark.parametrize("dtype", [bool, np.uint8, np.int8, np.float32])
def test_small_types_do_not_overflow(kind, dtype):
    A = np.array([[120, 0], [121, 1], [0, 127]]).astype(dtype)
    assert_plain(FUNCTIONS[kind](A, A), kind, A.astype(float), A.astype(float))


@pytest.mark.parametrize(
    ("function", "store"), [(rbf, np.asarray), (tiled("rbf"), np.asarray), (tiled("rbf"), widen)]
)
@pytest.mark.parametrize(
    "shift",
    [
        np.full((60, 1), 1e8),
        1e6 * (np.arange(60)[:, None] % 3),
        1e12 * (np.arange(60)[:, None] == 0),
        1e7 * np.eye(4)[3] * (np.arange(60)[:, None] < 3),
    ],
    ids=["all rows", "far clusters", "one outlier", "a few rows in a rare column"],
)
def test_rbf_keeps_its_digits_far_from_the_origin(shift, function, store):
    A = np.random.default_rng(0).normal(size=(60, 4)) * [1, 1, 1, 0] + shift
    K = function(store(A), store(A), gamma=0.3)
    assert_allclose(K, plain_kernel("rbf", A, A, 0.3), rtol=0, atol=1e-8)


@pytest.mark.parametrize(("gamma", "expected"), [(0, np.ones((9, 9))), (1e12, np.eye(9))])
@both_ways
def test_rbf_at_the_extremes_of_gamma(function, gamma, expected):
    A = np.random.default_rng(0).normal(size=(9, 3))
    assert_allclose(function("rbf")(A, A, gamma=gamma), expected, atol=1e-12)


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
