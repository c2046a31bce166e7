"""From whatever a user passes to an array of float64, or an error that names the argument."""

from __future__ import annotations

from typing import Any

import numpy as np


def as_floats(value: Any, name: str) -> np.ndarray:
    if hasattr(value, "filled") and np.ma.is_masked(value):
        raise ValueError(f"{name} must have no missing values, got a masked array with some")
    try:
        array = np.asarray(value.toarray() if hasattr(value, "toarray") else value)
        if array.dtype.kind != "c":
            return np.asarray(array, dtype=float, order="C")
    except (TypeError, ValueError) as error:
        raise type(error)(f"{name} must hold numbers, in rows of one length: {error}") from None
    raise ValueError(f"{name} must hold real numbers. Complex data not supported")
