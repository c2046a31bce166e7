"""Small tools that every layer above the reference shares."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import numpy as np

from ..qp.arrays import as_floats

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


class RowError(ValueError):
    """A fault in one row, so that a caller who knows the row's line in a file can say that."""

    def __init__(self, cause: str, row: int, place: str = "at row {}") -> None:
        super().__init__(cause, row, place)
        self.cause = cause
        self.row = int(row)
        self.place = place

    def __str__(self) -> str:
        return f"{self.cause} {self.place.format(self.row)}"


def as_numbers(value: Any, name: str) -> np.ndarray:
    """As `as_floats`, but every kind of missing value becomes NaN, for the caller to locate.

    Dates and durations are counted in their own unit.
    """
    with suppress(TypeError, ValueError):  # `as_floats` will say what is wrong.
        value = np.asanyarray(value.toarray() if hasattr(value, "toarray") else value)
    kind = value.dtype.kind if isinstance(value, np.ndarray) else None
    if kind == "c":
        raise ValueError(f"{name} must hold real numbers. Complex data not supported")
    if kind in ("m", "M", "O") and not (hasattr(value, "filled") and np.ma.is_masked(value)):
        value = np.asarray(value)
        if kind == "O":
            value = np.where(are_missing(value), np.nan, value)
        else:
            value = np.where(np.isnat(value), np.nan, value.astype(float))
    return as_floats(name, value)


def are_missing(values: np.ndarray) -> np.ndarray:
    return np.array([is_missing(value) for value in values.flat], bool).reshape(values.shape)


def is_missing(value: Any) -> bool:
    """None; or NaN, NaT or pandas's NA, which are not equal to themselves."""
    same = value == value
    return value is None or same is False or same is np.False_ or type(same).__name__ == "NAType"


def cut(n: int, most: int) -> Iterator[slice]:
    """range(n) in nearly equal slices of at most `most`."""
    count = -(-n // most)
    return (slice(n * k // count, n * (k + 1) // count) for k in range(count))
