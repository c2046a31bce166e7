"""The middle and spread of each column, measured so that a few outliers cannot set them."""

from __future__ import annotations

import numpy as np

TRIMMED = 0.005  # The share of the values at each end, and one more, that has no say.


def trimmed_count(n: int, share: float = TRIMMED) -> int:
    return min(1 + int(share * n), (n - 1) // 2)


def winsorised(X: np.ndarray, share: float = TRIMMED) -> np.ndarray:
    """Each column, with the most extreme values at each end moved in to the next one."""
    trimmed = trimmed_count(len(X), share)
    ends = [trimmed, len(X) - 1 - trimmed]
    return X.clip(*np.partition(X, ends, axis=0)[ends])


def middle_and_spread(X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean and standard deviation of each winsorised column; a spread of 0 if it is constant.

    A column of two values is an indicator, whose spread is their difference: by its standard
    deviation, a rare category would outweigh every other column.
    """
    kept = winsorised(X)
    low, high = kept.min(axis=0), kept.max(axis=0)
    width = np.where(low < high, high - low, np.ptp(X, axis=0))  # Only the trimmed may differ.
    share = (kept - low) / np.where(width > 0, width, 1)  # Its squares cannot overflow.
    indicator = np.all((kept == low) | (kept == high), axis=0)
    return low + width * share.mean(axis=0), width * np.where(indicator, 1, share.std(axis=0))
