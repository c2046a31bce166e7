"""Threads share the work without changing a value, and BLAS starts none of its own meanwhile."""

import os
import signal
import sys
import threading
import warnings
from contextlib import suppress
from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from minisvm import SVC, TwinSVC, solve_qp
from minisvm.engine import threads
from minisvm.engine.kernels import Kernel
from minisvm.engine.kernels.gram import kernel_values
from minisvm.engine.matrices import FastFactor, combine

from ..kernels.plain import plain_kernel


def rbf(A, B, gamma=1.0):
    return kernel_values(Kernel("rbf", gamma), A, B)


@pytest.fixture
def blas_threads(monkeypatch):
    """Every thread count that BLAS has had, on a machine that seems to have three cores."""
    counts = [3]
    monkeypatch.setattr(threads, "blas", lambda: threads.Blas(lambda: counts[-1], counts.append))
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
    shared = np.append(FastFactor(Z).times(w), combine(x, Z))
    assert_allclose(shared, np.append(Z @ w, x @ Z), atol=1e-9)
    with threads.own_threads(1):
        assert_array_equal(shared, np.append(FastFactor(Z).times(w), combine(x, Z)))


@pytest.mark.parametrize("model", [SVC(kernel="linear"), TwinSVC()])
def test_blas_has_one_thread_during_a_large_fit(blas_threads, model):
    """Beside a busy process, its own threads would make a fit thirty times slower."""
    X, seen = np.random.default_rng(0).normal(size=(40_000, 64)), set()
    model.fit(X, X[:, 0] > X[:, 1] ** 2, callback=lambda progress: seen.add(blas_threads[-1]))
    assert seen == {1} and blas_threads[-1] == 3


def test_small_jobs_leave_blas_alone(blas_threads):
    X = np.random.default_rng(0).normal(size=(1500, 30))
    large = SVC().fit(X, X[:, 0] > 0)
    del blas_threads[1:]
    large.predict(X[:1])
    SVC().fit(X[:100, :4], X[:100, 0] > 0).predict(X[:100, :4])
    solve_qp(X.T @ X, X[0], 0, 1)
    assert blas_threads == [3]


def test_a_limit_that_the_user_sets_during_a_job_stands(blas_threads):
    with threads.own_threads(work=1e9):
        blas_threads.append(2)
    assert blas_threads == [3, 1, 2]


def test_a_limit_of_one_starts_no_thread_and_is_not_written_back(blas_threads):
    blas_threads[:] = [1]
    with threads.own_threads():
        assert set(threads.share(lambda _: threading.get_ident(), range(9))) == {
            threading.get_ident()
        }
        blas_threads.append(3)  # The user's limit ends.
    assert blas_threads == [1, 3]


def test_with_openmp_each_thread_is_held_and_the_caller_restored(monkeypatch):
    own, together = threading.local(), threading.Barrier(3, timeout=30)
    openmp = threads.Blas(lambda: getattr(own, "n", 3), lambda n: setattr(own, "n", n), True)
    monkeypatch.setattr(threads, "blas", lambda: openmp)

    def count(task):
        together.wait()
        return openmp.get()

    assert threads.share(count, range(3)) == [1, 1, 1] and openmp.get() == 3


def test_of_overlapping_jobs_one_at_a_time_has_the_threads(blas_threads):
    step = threading.Barrier(2, timeout=30)

    def second_job():
        with threads.own_threads(work=1e9):
            step.wait()
            step.wait()  # The first has ended.
            threads.share(abs, [1, 2])

    with threads.own_threads(work=1e9):
        (thread := threading.Thread(target=second_job)).start()
        step.wait()
    step.wait()
    thread.join()
    assert blas_threads == [3, 1, 3, 1, 3]


def test_ctrl_c_at_any_line_leaves_blas_its_threads(blas_threads):
    def interrupt(frame, event, arg):
        nonlocal lines
        if frame.f_code.co_filename == threads.__file__:
            lines += event == "line"
            if lines == at and frame.f_code.co_name != "own_threads":
                raise KeyboardInterrupt
            return interrupt

    at, lines, tracer = 0, 0, sys.gettrace()
    while at <= lines:
        at, lines = at + 1, 0
        sys.settrace(interrupt)
        try:
            with suppress(KeyboardInterrupt), threads.own_threads(work=1e9):
                pass
        finally:
            sys.settrace(tracer)
        assert blas_threads[-1] == 3
    assert at > 10


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.parametrize("rows", [1, 1500])
def test_a_child_forked_during_predictions_has_all_its_threads(request, rows):
    blas = threads.blas()  # No fake: OpenBLAS itself hangs if a fork cuts a threaded product.
    request.addfinalizer(partial(blas.set, blas.get()))
    if not blas.per_thread:  # With OpenMP, OpenBLAS itself gives a child the default count.
        blas.set(3)
    count = blas.get()
    X = np.random.default_rng(0).normal(size=(1500, 30))
    model, stop = SVC().fit(X, X[:, 0] > 0), threading.Event()
    expected = model.predict(X)

    def loop():
        while not stop.is_set():
            model.predict(X[:rows])

    def status_of_a_child():
        if pid := os.fork():
            return os.waitpid(pid, 0)[1]
        try:
            signal.alarm(20)
            same = np.array_equal(model.predict(X), expected)
            os._exit(0 if same and blas.get() == count else 1)
        finally:
            os._exit(2)

    (thread := threading.Thread(target=loop)).start()
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", DeprecationWarning)  # Of forking with threads.
            assert not any(status_of_a_child() for _ in range(10))
    finally:
        stop.set()
        thread.join()
    assert blas.get() == count
