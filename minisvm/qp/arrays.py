"""From whatever a user passes to an array of float64, or an error that names the argument."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np


class RowError(ValueError):
    """A fault in one row, so that a caller who knows the row's line in a file can say that."""

    def __init__(self, cause: str, row: int, place: str = "at row {}") -> None:
        super().__init__(cause, row, place)
        self.cause = cause
        self.row = int(row)
        self.place = place

    def __str__(self) -> str:
        return f"{self.cause} {self.place.format(self.row)}"


def as_floats(value: Any, name: str) -> np.ndarray:
    """Every kind of missing value becomes NaN, which the caller can find and refuse."""
    if hasattr(value, "filled") and np.ma.is_masked(value):
        raise ValueError(f"{name} must have no missing values, got a masked array with some")
    try:
        array = np.asarray(value.toarray() if hasattr(value, "toarray") else value)
        if array.dtype.kind in "mM":
            array = np.where(np.isnat(array), np.nan, array.astype(float))
        elif array.dtype.kind == "O":
            array = np.where(are_missing(array), np.nan, array)
        if array.dtype.kind != "c":
            return np.asarray(array, dtype=float, order="C")
    except (TypeError, ValueError) as error:
        raise type(error)(f"{name} must hold numbers, in rows of one length: {error}") from None
    raise ValueError(f"{name} must hold real numbers. Complex data not supported")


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
