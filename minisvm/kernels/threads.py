"""Sharing tiles between the cores.

BLAS threads only help the matrix product, not the `exp` after it, and they wait for each other at
every call: with another process on the cores, small products become ten times slower. So while
kernels are being computed, OpenBLAS is held to one thread, and as many Python threads take its
place, each on whole tiles. With any other BLAS, or where no thread can start, one thread does all.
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


def share(work: Callable[[Any], None], tasks: Iterable[Any]) -> None:
    """Call `work` on every task. An error or Ctrl-C drops the tasks that have not begun."""
    queue, helpers = deque(tasks), []

    def take_tasks() -> None:
        try:
            while task := next_or_none(queue):
                work(task)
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


def next_or_none(queue: deque[Any]) -> Any:
    try:
        return queue.popleft()
    except IndexError:
        return None
