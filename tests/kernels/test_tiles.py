"""Tiles keep memory small, and threads share them without changing a value."""

import threading

import numpy as np
import pytest
from numpy.testing import assert_allclose

from minisvm import SVC, OneClassSVM, TwinSVC
from minisvm.kernels import rbf, threads

from ..memory import peak_megabytes
from .plain import patchy, plain_kernel, widen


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


@pytest.fixture
def blas_threads(monkeypatch):
    """Every thread count that BLAS has had, on a machine that seems to have three cores."""
    counts = [3]
    monkeypatch.setattr(threads, "openblas", lambda: (lambda: counts[-1], counts.append))
    return counts


def test_threads_give_the_same_matrix_and_hand_the_cores_back(blas_threads):
    A, _ = two_clouds(1100)
    assert_allclose(rbf(A, A), plain_kernel("rbf", A, A), atol=1e-12)
    assert blas_threads == [3, 1, 3]


def test_the_same_helpers_serve_a_whole_fit_and_end_with_it(blas_threads):
    before, workers, together = set(threading.enumerate()), set(), threading.Barrier(3, timeout=30)

    def meet(task):
        workers.add(threading.current_thread())
        together.wait()

    with threads.own_threads():
        for _ in range(4):
            threads.share(meet, [1, 2, 3])
    assert len(workers) == 3 and set(threading.enumerate()) <= before


def test_an_error_in_any_thread_reaches_the_caller(blas_threads):
    with pytest.raises(ZeroDivisionError):
        threads.share(lambda task: 1 / (task - 40), range(1, 80))
    assert blas_threads[-1] == 3
