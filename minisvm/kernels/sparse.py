"""Sparse rows in NumPy alone, for data too wide to hold as an array.

The layout is SciPy's CSR. Nothing here allocates by the number of columns, except `toarray`.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Union

import numpy as np


@dataclass(frozen=True, eq=False)
class SparseRows:
    """Row i holds data[indptr[i]:indptr[i + 1]], in the columns that `indices` lists there.

    Within a row the indices increase strictly.
    """

    data: np.ndarray
    indices: np.ndarray
    indptr: np.ndarray
    shape: tuple[int, int]

    def __len__(self) -> int:
        return self.shape[0]

    @property
    def row_of_entry(self) -> np.ndarray:
        return np.repeat(np.arange(len(self)), np.diff(self.indptr))

    def __getitem__(self, rows: Any) -> SparseRows:
        """The rows picked by a slice, a mask or a list of row numbers."""
        starts, stops = self.indptr[:-1][rows], self.indptr[1:][rows]
        entries = ranges(starts, stops)
        indptr = np.append(0, np.cumsum(stops - starts))
        shape = (len(indptr) - 1, self.shape[1])
        return SparseRows(self.data[entries], self.indices[entries], indptr, shape)

    def toarray(self) -> np.ndarray:
        dense = np.zeros(self.shape)
        dense[self.row_of_entry, self.indices] = self.data
        return dense


Rows = Union[np.ndarray, SparseRows]


def ranges(starts: np.ndarray, stops: np.ndarray) -> np.ndarray:
    """All of range(start, stop) for each pair, end to end."""
    lengths = stops - starts
    return np.arange(lengths.sum()) + np.repeat(stops - np.cumsum(lengths), lengths)


def dense_unless_wide(X: SparseRows) -> Rows:
    """An array, on which BLAS is far faster, unless it would be large and nearly all zeros."""
    n, d = X.shape
    return X.toarray() if d <= 100 or n * d <= max(40 * len(X.data), 2**20) else X
