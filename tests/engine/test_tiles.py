"""Tiles give the reference's kernel values, on dense or sparse rows, in little memory."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from minisvm import SVC, OneClassSVM, TwinSVC
from minisvm.engine.kernels import Kernel
from minisvm.engine.kernels.gram import kernel_values

from ..kernels.plain import (
    FUNCTIONS,
    assert_plain,
    every_kernel,
    far_rows,
    patchy,
    plain_kernel,
    widen,
)
from ..memory import peak_megabytes
from ..qp.strategies import seeds


def two_clouds(n):
    y = np.arange(n) % 2
    return np.random.default_rng(0).normal(size=(n, 3)) + 2.5 * y[:, None], y


@pytest.mark.parametrize(
    "model",
    [SVC(), SVC(solver="smo"), SVC(kernel="linear"), OneClassSVM(nu=0.02), TwinSVC()],
    ids=repr,
)
def test_training_needs_a_small_part_of_the_kernel_matrix(model):
    X, y = two_clouds(6000)  # The whole matrix would take 275 MB.
    assert peak_megabytes(lambda: model.set_params(cache_size=2).fit(X, y)) < 25


def test_prediction_needs_a_small_part_of_the_kernel_matrix():
    model = OneClassSVM(nu=1).fit(two_clouds(1000)[0])
    X, _ = two_clouds(20_000)  # The whole matrix would take 153 MB.
    assert peak_megabytes(lambda: model.predict(X)) < 15


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_memory_does_not_follow_the_number_of_empty_columns(kernel):
    X, y = widen(patchy(0, 50), 10**8), np.arange(50) % 2
    assert peak_megabytes(lambda: SVC(kernel=kernel).fit(X, y).predict(X)) < 5


def tiled(kind):
    return lambda A, B, **params: kernel_values(Kernel(kind, **params), A, B)


def test_sparse_rows_in_many_tiles():
    A, B = patchy(0, 520, 12), patchy(1, 4200, 12)
    assert_plain(tiled("rbf")(widen(A), widen(B), gamma=0.3), "rbf", A, B, gamma=0.3)


@every_kernel
def test_sparse_rows_with_no_entries(kind, params):
    A, B = patchy(0, 9), np.zeros((4, 40))
    assert_plain(tiled(kind)(widen(A), widen(B), **params), kind, A, B, **params)
    assert_plain(tiled(kind)(widen(B), widen(A), **params), kind, B, A, **params)


@every_kernel
@given(
    seeds,
    st.integers(1, 70),
    st.integers(1, 70),
    st.integers(0, 8),
    st.sampled_from(["", "A", "B", "AB"]),
)
def test_tiles_give_the_references_values(kind, params, seed, m, n, degree, sparse):
    A, B = patchy(seed, m), patchy(seed + 1, n)
    params = {**params, "degree": degree} if kind == "poly" else params
    left, right = (widen(X, 4000) if sparse else X for X in (A, B))
    left, right = (
        left.toarray() if sparse == "B" else left,
        right.toarray() if sparse == "A" else right,
    )
    expected = FUNCTIONS[kind](A, B, **params)
    assert_allclose(tiled(kind)(left, right, **params), expected, rtol=1e-10, atol=1e-12)


@every_kernel
@pytest.mark.parametrize(("m", "n"), [(1, 1), (1, 1100), (1100, 1), (601, 1027)])
def test_dense_rows_in_one_tile_or_many(kind, params, m, n):
    A, B = np.split(np.random.default_rng(0).normal(size=(m + n, 4)), [m])
    assert_plain(tiled(kind)(A, B, **params), kind, A, B, **params)


@far_rows
@pytest.mark.parametrize("store", [np.asarray, widen])
def test_rbf_keeps_its_digits_far_from_the_origin(A, store):
    K = tiled("rbf")(store(A), store(A), gamma=0.3)
    assert_allclose(K, plain_kernel("rbf", A, A, 0.3), rtol=0, atol=1e-8)


@pytest.mark.parametrize("gamma", [0, 1e12])
def test_rbf_at_the_extremes_of_gamma(gamma):
    A = np.random.default_rng(0).normal(size=(9, 3))
    assert_allclose(tiled("rbf")(A, A, gamma=gamma), FUNCTIONS["rbf"](A, A, gamma), atol=1e-12)
