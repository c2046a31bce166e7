"""The middle and spread of some values, measured so that a few outliers cannot set them."""

from __future__ import annotations

import numpy as np

TRIMMED = 0.005  # The share of the values at each end, and at least one, that has no say.


def winsorised(values: np.ndarray, share: float = TRIMMED) -> np.ndarray:
    """The values, with the most extreme at each end moved in to the next one."""
    n = len(values)
    trimmed = min(1 + int(share * n), (n - 1) // 2)
    ends = [trimmed, n - 1 - trimmed]
    return values.clip(*np.partition(values, ends)[ends])


def middle_and_spread(values: np.ndarray) -> tuple[float, float]:
    """The mean and standard deviation of the winsorised values; a spread of 0 if all are equal.

    Two values are an indicator, whose spread is their difference: by its standard deviation, a
    rare category would outweigh every other column.
    """
    kept = winsorised(values)
    low, high = kept.min(), kept.max()
    if low == high:
        others = np.sort(np.abs(values[values != low] - low))
        return low, others[(len(others) - 1) // 2] if len(others) else 0.0
    share = (kept - low) / (high - low)  # Its squares cannot overflow.
    indicator = np.all((kept == low) | (kept == high))
    return low + share.mean() * (high - low), (high - low) * (1 if indicator else share.std())
