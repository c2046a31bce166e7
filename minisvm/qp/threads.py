"""Sharing work between the cores.

BLAS threads only help the matrix product, not the `exp` after it, and they wait for each other at
every call: with another process on the cores, a fit becomes ten to thirty times slower. So during
a fit OpenBLAS is held to one thread, and as many Python threads take its place, each on whole
strips of rows. With any other BLAS, or where no thread can start, one thread does all.
"""

from __future__ import annotations

import ctypes
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from functools import cache
from typing import Any

_lock = threading.Lock()
_holders: list[int] = []  # For each caller inside `own_threads`, the most threads it allows.
_before = 1  # The count that BLAS had when the first of them came.


@cache
def openblas() -> tuple[Any, Any]:
    """The functions that get and set the thread count of the OpenBLAS that NumPy has loaded."""
    with suppress(OSError, KeyError, AttributeError):
        library = ctypes.CDLL(sys.modules["numpy.linalg._umath_linalg"].__file__)
        for name in (f"{a}openblas_%s_num_threads{z}" for a in ("scipy_", "") for z in ("64_", "")):
            if hasattr(library, name % "set"):
                return getattr(library, name % "get"), getattr(library, name % "set")
    return lambda: 1, lambda count: None


@contextmanager
def own_threads(most: int = sys.maxsize) -> Iterator[int]:
    """Take over BLAS's threads for a while, and yield how many to use. It nests."""
    global _before
    get_count, set_count = openblas()
    with _lock:
        if not _holders:
            _before = get_count()
            set_count(1)
        _holders.append(most)
        count = min(_before, *_holders)
    try:
        yield count
    finally:
        with _lock:
            _holders.remove(most)
            if not _holders:
                set_count(_before)
                if pool.cache_info().currsize:
                    pool().shutdown()
                    pool.cache_clear()


@cache
def pool() -> ThreadPoolExecutor:
    """Starting a thread costs as much as several tiles, so they last until the fit ends."""
    return ThreadPoolExecutor(max(_before - 1, 1))


def share(work: Callable[[Any], Any], tasks: Iterable[Any]) -> list[Any]:
    """`work` of every task, in order. An error or Ctrl-C drops the tasks that have not begun."""
    queue, helpers = deque(enumerate(tasks)), []
    results = [None] * len(queue)

    def take_tasks() -> None:
        try:
            while task := next_or_none(queue):
                results[task[0]] = work(task[1])
        finally:
            queue.clear()

    with own_threads() as count:
        try:
            with suppress(RuntimeError):  # No thread could start.
                for _ in range(min(count, len(queue)) - 1):
                    helpers.append(pool().submit(take_tasks))
            take_tasks()
        finally:
            queue.clear()
            begun = [helper for helper in helpers if not helper.cancel()]
            wait(begun)
    for helper in begun:
        helper.result()
    return results


def by_strips(work: Callable[[slice], Any], join: Callable[[list], Any], n: int, cost: int) -> Any:
    """`work` on n rows of `cost` numbers each; if they are millions, on up to 8 strips, joined.

    The strips do not depend on the cores, so neither does the rounding in their sum.
    """
    count = 2 * min(n * cost // 2**21, 4)
    return join(share(work, cut(n, -(-n // count)))) if count else work(slice(0, n))


def cut(n: int, most: int) -> Iterator[slice]:
    """range(n) in nearly equal slices of at most `most`."""
    count = -(-n // most)
    return (slice(n * k // count, n * (k + 1) // count) for k in range(count))


def next_or_none(queue: deque[Any]) -> Any:
    try:
        return queue.popleft()
    except IndexError:
        return None
