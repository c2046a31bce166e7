"""From what a user passes to arrays of float64, or an error that names the argument."""

from numbers import Real
from typing import Any

import numpy as np


def as_floats(name: str, value: Any) -> np.ndarray:
    """In a narrower type, products would overflow or lose the digits that a certificate needs."""
    if hasattr(value, "filled") and np.ma.is_masked(value):
        raise ValueError(f"{name} must have no missing values, got a masked array with some")
    try:
        array = np.asarray(value.toarray() if hasattr(value, "toarray") else value)
        if array.dtype.kind not in "cmM":  # Complex numbers, durations and dates.
            return np.asarray(array, dtype=float, order="C")
    except (TypeError, ValueError) as error:
        raise type(error)(f"{name} must hold numbers, in rows of one length: {error}") from None
    raise ValueError(f"{name} must hold real numbers, got {array.dtype}")


def checked(name: str, value: Any, shape: tuple[int, ...], allowed: float = 0.0) -> np.ndarray:
    """An array of this shape, finite but for the one `allowed` value. A vector may be a column."""
    array = as_floats(name, value)
    if len(shape) == 1 and array.shape == (*shape, 1):
        array = array[:, 0]
    if array.shape != shape:
        raise ValueError(f"{name} must have shape {shape}, got {array.shape}")
    bad = ~np.isfinite(array) & (array != allowed)
    if bad.any():
        place = np.argwhere(bad)[0]
        raise ValueError(f"{name} must not hold {array[bad][0]}, as it does at {place}")
    return array


def require(holds: Any, name: str, need: str, value: Any) -> None:
    if not holds:
        raise ValueError(f"{name} must be {need}, got {value!r}")


def is_number(value: Any, least: float = -np.inf) -> bool:
    """Whether it is one finite number, of at least `least`."""
    return isinstance(value, Real) and bool(np.isfinite(float(value)) and float(value) >= least)
