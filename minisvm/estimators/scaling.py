"""The size of the data's columns: the default gamma, and the scaling that a model can store."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..kernels.sparse import Rows, SparseRows, as_dense, as_sparse
from ..qp.threads import cut


def resolve_gamma(gamma: str | float, X: Rows, weight: np.ndarray) -> float:
    """The number that a name for gamma stands for, with the rows counted by their weights.

    spread: 1 / (sum of column variances).  scale: 1 / (d * variance of all entries).  auto: 1 / d.
    """
    d = X.shape[1]
    if not isinstance(gamma, str) or gamma == "auto":
        return 1 / d if gamma == "auto" else float(gamma)
    share = weight / weight.sum()
    with np.errstate(over="ignore", invalid="ignore"):
        if isinstance(X, SparseRows):
            X = X.split(np.unique(X.indices))[0]
            mean, entry_share = X.combine(share), share[X.row_of_entry]
            absent = np.where(
                np.bincount(X.indices) < len(X), 1 - np.bincount(X.indices, entry_share), 0
            )
            spread = entry_share @ (X.data - mean[X.indices]) ** 2 + absent @ mean**2
        else:
            mean, spread = np.zeros(d), 0.0
            for rows in cut(len(X), 2**16 // d + 1):
                shifted = X[rows] - X[0]  # Small on a shifted column, and 0 on a constant one.
                mean += share[rows] @ shifted
                spread += share[rows] @ np.einsum("ij,ij->i", shifted, shifted)
            spread, mean = spread - mean @ mean if spread < np.inf else spread, mean + X[0]
        if gamma == "scale":
            overall = mean.sum() / d
            spread += np.square(mean - overall).sum() + (d - len(mean)) * overall**2
    if not (spread == 0 or 1e-300 < spread < 1e300):
        raise ValueError(
            f"the variance of X must be within 1e-300 and 1e300 to set gamma, got {spread:.3g}"
        )
    return 1 / float(spread) if spread else 1.0


class Scaling(NamedTuple):
    """Maps each training column onto [-1, 1]. Constant columns become 0.

    Wide sparse data is stretched alike but not shifted, since that would make it dense.
    """

    columns: np.ndarray  # Those that vary.
    factor: np.ndarray
    middle: np.ndarray | None  # None for wide sparse data.

    @staticmethod
    def of(X: Rows) -> Scaling:
        if isinstance(X, SparseRows):
            order = np.argsort(X.indices)
            columns, starts, counts = np.unique(X.indices[order], True, return_counts=True)
            low, high = (end.reduceat(X.data[order], starts) for end in (np.minimum, np.maximum))
            gaps = counts < len(X)
            low, high = np.where(gaps, low.clip(max=0), low), np.where(gaps, high.clip(min=0), high)
        else:
            columns, low, high = np.arange(X.shape[1]), X.min(axis=0), X.max(axis=0)
        columns, low, high = columns[low < high], low[low < high] / 2, high[low < high] / 2
        return Scaling(columns, 1 / (high - low), None if isinstance(X, SparseRows) else low + high)

    def apply(self, X: Rows) -> Rows:
        if self.middle is None:
            kept = as_sparse(X).split(self.columns)[0]
            data, indices = kept.data * self.factor[kept.indices], self.columns[kept.indices]
            return SparseRows(data, indices, kept.indptr, (len(X), X.shape[1]))
        scaled = np.zeros(X.shape)
        scaled[:, self.columns] = (as_dense(X)[:, self.columns] - self.middle) * self.factor
        return scaled
