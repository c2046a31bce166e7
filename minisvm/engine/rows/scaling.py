"""The size of the data's columns: the default gamma, and the scaling that a model can store."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...qp.arrays import require
from .. import cut
from .sparse import Rows, SparseRows, as_dense, as_sparse, take_columns

AT_ONCE = 2**22  # Entries of X that are copied at one time.
CONSTANT = 1e-13  # Of a column's size. A range below this is rounding error, as in 0.1 + 0.2.
TRIMMED = 0.005  # The share of the values at each end, and one more, that robust sizes ignore.


def resolve_gamma(gamma: str | float, X: Rows, weight: np.ndarray) -> float:
    """The number that a name for gamma stands for, with the rows counted by their weights.

    spread: 1 / (sum of column variances).  scale: 1 / (d * variance of all entries).  auto: 1 / d.
    """
    d = X.shape[1]
    if not isinstance(gamma, str):
        return float(gamma)
    if gamma == "auto":
        return 1 / d
    if isinstance(X, SparseRows):
        X = X.split(np.unique(X.indices))[0]  # The other columns have no mean and no variance.
    with np.errstate(over="ignore", invalid="ignore"):
        means, variances = column_variances(X, weight)
        spread = variances.sum()
        if gamma == "scale":
            overall = means.sum() / d
            spread += np.square(means - overall).sum() + (d - len(means)) * overall**2
    need = "within 1e-300 and 1e300 to set gamma"
    require(spread == 0 or 1e-300 < spread < 1e300, "the variance of X", need, float(spread))
    return 1 / float(spread) if spread else 1.0


def column_variances(X: Rows, weight: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each column's mean and variance. A constant column's is exactly 0."""
    share = weight / weight.sum()
    d = X.shape[1]
    if isinstance(X, SparseRows):
        means = share @ X
        entry_share = share[X.row_of_entry]
        stored = np.bincount(X.indices, entry_share * (X.data - means[X.indices]) ** 2, d)
        has_zeros = np.bincount(X.indices, minlength=d) < len(X)
        share_of_zeros = np.where(has_zeros, 1 - np.bincount(X.indices, entry_share, d), 0)
        return means, stored + share_of_zeros * means**2
    origin = X[share.argmax()]
    means, squares = np.zeros(d), np.zeros(d)
    for rows in cut(len(X), 2**16 // d + 1):
        shifted = X[rows] - origin  # Small on a shifted column, and 0 on a constant one.
        means += share[rows] @ shifted
        squares += share[rows] @ np.square(shifted, out=shifted)
    return means + origin, squares - np.where(np.isfinite(squares), means**2, 0)


class Scaling(NamedTuple):
    """Maps each training column onto [-1, 1], or, if robust, to a spread of 1 about 0.

    Constant columns become 0. Wide sparse data is stretched alike but not shifted, since that
    would make it dense.
    """

    columns: np.ndarray
    factor: np.ndarray
    middle: np.ndarray | None  # None for wide sparse data.
    keeps_others: bool = False  # Whether the other columns stay as they are, or else become 0.

    @staticmethod
    def of(X: Rows, keep_constant: bool = False, robust: bool = False) -> Scaling:
        """With `keep_constant`, a new value in a constant column counts, in its own units."""
        columns, low, high = column_ranges(X)
        middle = low / 2 + high / 2
        radius = high / 2 - low / 2
        if robust:
            radius = 2 * radius  # A sparse column with few entries keeps its whole width.
            places = np.arange(len(columns))
            if isinstance(X, SparseRows):
                places = places[np.unique(X.indices, return_counts=True)[1] > trimmed_count(len(X))]
            for part in cut(len(places), AT_ONCE // len(X) + 1):
                cells = as_dense(take_columns(X, columns[places[part]]))
                middle[places[part]], radius[places[part]] = middle_and_spread(cells)
        kept = radius > CONSTANT * np.abs(middle)
        if keep_constant:  # But what rounding does to a large constant must stay small.
            radius = np.where(kept, radius, np.maximum(1, 1e6 * CONSTANT * np.abs(middle)))
            kept = radius > 0
        shift = None if isinstance(X, SparseRows) else middle[kept]
        return Scaling(columns[kept], 1 / radius[kept], shift, keep_constant)

    def apply(self, X: Rows) -> Rows:
        if self.middle is not None:
            scaled = np.zeros(X.shape)
            scaled[:, self.columns] = (as_dense(X)[:, self.columns] - self.middle) * self.factor
            return scaled
        X = as_sparse(X)
        listed = np.isin(X.indices, self.columns)
        data = X.data.copy()
        data[listed] *= self.factor[np.searchsorted(self.columns, X.indices[listed])]
        stretched = SparseRows(data, X.indices, X.indptr, X.shape)
        return stretched if self.keeps_others else stretched.where(listed)


def column_ranges(X: Rows) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The columns that are in use, and the least and greatest value of each."""
    if not isinstance(X, SparseRows):
        return np.arange(X.shape[1]), X.min(axis=0), X.max(axis=0)
    order = np.argsort(X.indices)
    columns, starts, counts = np.unique(X.indices[order], True, return_counts=True)
    low = np.minimum.reduceat(X.data[order], starts)
    high = np.maximum.reduceat(X.data[order], starts)
    is_full = counts == len(X)  # Or else the column has zeros too.
    return columns, np.where(is_full, low, low.clip(max=0)), np.where(is_full, high, high.clip(0))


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
