"""Threads share the work without changing a value, and BLAS starts none of its own meanwhile."""

import threading

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from minisvm import SVC, TwinSVC, solve_qp
from minisvm.kernels import rbf
from minisvm.qp import threads
from minisvm.qp.matrices import combine, times

from ..kernels.plain import plain_kernel


@pytest.fixture
def blas_threads(monkeypatch):
    """Every thread count that BLAS has had, on a machine that seems to have three cores."""
    counts = [3]
    monkeypatch.setattr(threads, "openblas", lambda: (lambda: counts[-1], counts.append))
    return counts


def test_threads_give_the_same_matrix_and_hand_the_cores_back(blas_threads):
    A = np.random.default_rng(0).normal(size=(1100, 3))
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


@pytest.mark.parametrize(("n", "strips"), [(0, 1), (2047, 1), (2048, 2), (5000, 4), (10**6, 8)])
def test_only_large_work_is_cut_and_its_strips_come_back_in_order(blas_threads, n, strips):
    pieces = threads.by_strips(lambda strip: [np.arange(n)[strip]], list, n, 1024)
    assert len(pieces) == strips
    assert_array_equal(np.hstack(pieces).ravel(), np.arange(n))


def test_large_products_are_right_and_the_same_on_any_number_of_cores(blas_threads):
    rng = np.random.default_rng(0)
    Z, x, w = rng.normal(size=(70_001, 64)), rng.normal(size=70_001), rng.normal(size=64)
    shared = np.append(times(Z, w), combine(x, Z))
    assert_allclose(shared, np.append(Z @ w, x @ Z), atol=1e-9)
    with threads.own_threads(1):
        assert_array_equal(shared, np.append(times(Z, w), combine(x, Z)))


@pytest.mark.parametrize("job", [SVC(kernel="linear"), TwinSVC(), solve_qp])
def test_blas_has_one_thread_during_any_solve(blas_threads, job):
    """Beside a busy process, its own threads would make a fit thirty times slower."""
    X, seen = np.random.default_rng(0).normal(size=(40_000, 64)), set()
    arguments = (X[:64].T @ X[:64], X[0], 0, 1) if job is solve_qp else (X, X[:, 0] > X[:, 1] ** 2)
    getattr(job, "fit", job)(*arguments, callback=lambda progress: seen.add(blas_threads[-1]))
    assert seen == {1} and blas_threads[-1] == 3
