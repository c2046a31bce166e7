"""Each kind of BLAS is found and held, and a user's limit is respected."""

import ctypes
import os
import threading
import time
from types import SimpleNamespace

import numpy as np
import pytest

from minisvm.engine import threads


def test_the_real_blas_is_held_and_its_limit_bounds_the_threads():
    control = pytest.importorskip("threadpoolctl").ThreadpoolController().select(user_api="blas")
    if not {pool["internal_api"] for pool in control.info()} & {"openblas", "mkl"}:
        pytest.skip("needs OpenBLAS or MKL")

    def counts():
        return [pool["num_threads"] for pool in control.info()]

    def look(task):
        time.sleep(0.01)  # Long enough for every helper to take a task.
        return threading.get_ident(), threads.blas().get()

    before = counts()
    for limit in (min(2, os.cpu_count()), 1):
        with control.limit(limits=limit):
            workers, held = zip(*threads.share(look, range(20)))
            assert len(set(workers)) == limit == threads.blas().get() and set(held) == {1}
    assert counts() == before


class Library(SimpleNamespace):
    def __getitem__(self, name):
        return getattr(self, name)


@pytest.fixture
def find(monkeypatch):
    """Look for BLAS afresh, where a library whose file name holds `part` has these functions."""

    def find(part, **functions):
        monkeypatch.setattr(
            ctypes, "CDLL", lambda path: Library(**functions if part in path else {})
        )
        found = threads.blas.__wrapped__()
        monkeypatch.setattr(threads, "blas", lambda: found)

    return find


@pytest.mark.parametrize(
    "place", ["numpy.libs/libscipy_openblas64_-1a.dll", "numpy/.libs/libopenblas.X.dll"]
)
def test_on_windows_openblas_is_found_in_its_own_file(find, monkeypatch, tmp_path, place):
    (tmp_path / place).parent.mkdir(parents=True)
    (tmp_path / place).touch()
    monkeypatch.setattr(np, "__file__", str(tmp_path / "numpy/__init__.py"))
    counts = [4]
    find(
        (tmp_path / place).name,
        openblas_get_parallel64_=lambda: 1,
        openblas_get_num_threads64_=lambda: counts[-1],
        openblas_set_num_threads64_=counts.append,
    )
    threads.share(abs, [1, 2])
    assert counts == [4, 1, 4]


def test_an_openmp_build_is_held_through_openmp(find):
    counts = [2]
    find(
        "_umath_linalg",
        openblas_get_parallel=lambda: 2,
        omp_get_max_threads=lambda: counts[-1],
        omp_set_num_threads=counts.append,
    )
    with threads.own_threads(work=1e9):
        assert counts == [2, 1]
    assert counts == [2, 1, 2]


@pytest.mark.parametrize("users_own", [0, 2])
def test_mkl_is_left_with_the_count_for_this_thread_that_it_had(find, users_own):
    own = [users_own]
    find(
        "_umath_linalg",
        MKL_Get_Max_Threads=lambda: own[-1] or 4,
        MKL_Set_Num_Threads_Local=own.append,
    )
    with threads.own_threads(work=1e9):
        assert own[-1] == 1
    assert own[-1] == users_own


def test_with_an_unknown_blas_one_thread_does_all(find):
    find("")
    assert set(threads.share(lambda _: threading.get_ident(), range(9))) == {threading.get_ident()}
