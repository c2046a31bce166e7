"""Sharing work between the cores.

BLAS threads only help the matrix product, not the `exp` after it, and they wait for each other at
every call: with another process on the cores, a fit becomes ten to thirty times slower. So during
a large job BLAS is held to one thread, and as many Python threads take its place, each on whole
strips of rows. A small job leaves BLAS alone. With an unknown BLAS, or where no thread can start,
one thread does all.

The job that finds BLAS's count above 1 takes the threads and hands them back. A job beside it finds
1, and works alone until they are free. So there is no lock for a fork or Ctrl-C to leave shut.
"""

import os
import sys
from _thread import get_ident  # Unlike `threading`, this is part of every Python.
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache, partial
from importlib import import_module
from typing import Any, NamedTuple

import numpy as np

from . import cut

SMALL_PRODUCT = 2**20  # Multiplications. Below about this, BLAS hardly uses its threads.
STRIP = 2**20  # The fewest numbers that pay for a strip of their own.
MOST_STRIPS = 8
OPENMP = 2  # What openblas_get_parallel says of such a build.


class Blas(NamedTuple):
    """How to read and set BLAS's count of threads."""

    get: Callable[[], int]
    set: Callable[[int], object]
    per_thread: bool = False  # OpenMP and MKL keep a count for each thread that calls it.


@dataclass
class Job:
    """What one thread does inside `own_threads`."""

    most: int = sys.maxsize
    cores: int = 1  # The threads that it has taken from BLAS, and must hand back.
    pool: Any = None  # Starting a thread costs as much as several tiles, so they last the job.


_jobs: dict[int, Job] = {}  # By thread.


@cache
def blas() -> Blas:
    """The controls of the OpenBLAS or MKL that NumPy has loaded."""
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=forget_other_threads)
    with suppress(ImportError, OSError, KeyError, AttributeError):
        for library in libraries():
            if hasattr(library, "MKL_Get_Max_Threads"):
                return Blas(library.MKL_Get_Max_Threads, partial(set_mkl, library), True)
            for name in (f"{a}openblas_%s{z}" for a in ("scipy_", "") for z in ("64_", "")):
                if not hasattr(library, name % "get_parallel"):
                    continue
                if library[name % "get_parallel"]() == OPENMP:
                    return Blas(library.omp_get_max_threads, library.omp_set_num_threads, True)
                return Blas(library[name % "get_num_threads"], library[name % "set_num_threads"])
    return Blas(lambda: 1, lambda count: None)


def set_mkl(mkl: Any, count: int) -> None:
    """A thread's own count would outrank the user's later limits, so keep one only if need be."""
    mkl.MKL_Set_Num_Threads_Local(0)
    if mkl.MKL_Get_Max_Threads() != count:
        mkl.MKL_Set_Num_Threads_Local(count)


def libraries() -> Iterator[Any]:
    """Where BLAS's functions may be. Only Windows does not find them through NumPy's module."""
    from ctypes import CDLL
    from pathlib import Path

    yield CDLL(sys.modules["numpy.linalg._umath_linalg"].__file__)
    package = Path(np.__file__).parent
    folders = package.with_name("numpy.libs"), package / ".libs", Path(sys.prefix, "Library/bin")
    for folder in folders:
        for path in (*folder.glob("*openblas*.dll"), *folder.glob("mkl_rt*.dll")):
            yield CDLL(str(path))


@contextmanager
def own_threads(most: int = sys.maxsize, work: float = 0) -> Iterator[None]:
    """A job of at most `most` threads, whose largest product has `work` multiplications. It nests.

    BLAS is held from when the job proves large, by `work` or by what it shares, until the
    outermost `own_threads` ends.
    """
    thread = get_ident()
    outermost = thread not in _jobs
    job = Job() if outermost else _jobs[thread]
    outer_most = job.most
    try:
        _jobs[thread] = job
        job.most = min(outer_most, most)
        if work > SMALL_PRODUCT:
            hold(job)
        yield
    finally:
        job.most = outer_most
        if outermost:
            try:
                end(thread)
            finally:
                end(thread)  # In case Ctrl-C fell inside the first.


def hold(job: Job) -> None:
    if job.cores == 1:
        job.cores = blas().get()
        if job.cores > 1:
            blas().set(1)


def end(thread: int) -> None:
    """Stop a job's helpers and hand BLAS back. Doing so twice does no harm."""
    job = _jobs.get(thread, Job())
    if job.pool:
        job.pool.shutdown()
    if job.cores > 1 and blas().get() == 1:  # Any other count is the user's, and stands.
        blas().set(job.cores)
    job.cores = 1
    _jobs.pop(thread, None)


def forget_other_threads() -> None:
    """The child of a fork has the jobs, but not the threads that would end them."""
    for thread, job in list(_jobs.items()):
        job.pool = None
        if thread != get_ident() and blas().per_thread:
            del _jobs[thread]
        elif thread != get_ident():
            end(thread)


def share(work: Callable[[Any], Any], tasks: Iterable[Any]) -> list[Any]:
    """`work` of every task, in order. An error or Ctrl-C drops the tasks that have not begun."""
    queue, helpers = deque(enumerate(tasks)), []
    if len(queue) < 2:
        return [work(task) for _, task in queue]
    results = [None] * len(queue)

    def next_task() -> Any:
        with suppress(IndexError):
            return queue.popleft()

    def take_tasks() -> None:
        try:
            with own_threads(1):  # The cores are all in use, so a task shares no further.
                for k, task in iter(next_task, None):
                    results[k] = work(task)
        finally:
            queue.clear()

    def help_out() -> None:
        if blas().per_thread:
            blas().set(1)
        take_tasks()

    with own_threads():
        job = _jobs[get_ident()]
        hold(job)
        try:
            with suppress(ImportError, RuntimeError):  # No thread can start.
                for _ in range(min(job.cores, job.most, len(queue)) - 1):
                    pools = import_module("concurrent.futures")
                    job.pool = job.pool or pools.ThreadPoolExecutor(job.cores - 1)
                    helpers.append(job.pool.submit(help_out))
            take_tasks()
        finally:
            queue.clear()
            errors = [helper.exception() for helper in helpers if not helper.cancel()]
    for error in filter(None, errors):
        raise error
    return results


def by_strips(work: Callable[[slice], Any], join: Callable[[list], Any], n: int, cost: int) -> Any:
    """`work` on n rows of `cost` numbers each; if they are millions, on several strips, joined.

    The strips do not depend on the cores, so neither does the rounding in their sum.
    """
    count = min(n * cost // STRIP, MOST_STRIPS) // 2 * 2  # Cores come in even numbers.
    return join(share(work, cut(n, -(-n // count)))) if count else work(slice(0, n))
