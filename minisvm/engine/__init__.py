"""The reference's answers on large or ill-scaled data: sparse rows, tuned solvers, threads, guards.

It builds on the reference, which knows nothing of it. No solver here decides that a point is
optimal: the reference's KKT conditions do, on a fresh gradient.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from functools import cached_property as lazy
else:

    class lazy:
        """As `cached_property`, which before Python 3.12 has a lock that a fork can leave shut."""

        def __init__(self, compute: Callable[[Any], Any]) -> None:
            self.compute = compute

        def __get__(self, instance: Any, owner: type) -> Any:
            if instance is None:
                return self
            value = vars(instance)[self.compute.__name__] = self.compute(instance)
            return value


def cut(n: int, most: int) -> Iterator[slice]:
    """range(n) in nearly equal slices of at most `most`."""
    count = -(-n // most)
    return (slice(n * k // count, n * (k + 1) // count) for k in range(count))
