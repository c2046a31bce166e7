"""Sparse rows in NumPy alone, for data too wide to hold as an array.

The layout is SciPy's CSR. Nothing here allocates by the number of columns, but `toarray` and
`x @ rows`.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Union

import numpy as np

SORTING = 8  # A flag for each of so many columns costs less than sorting one entry.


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
        indptr = np.append(0, np.cumsum(stops - starts))
        shape = (len(indptr) - 1, self.shape[1])
        if isinstance(rows, slice) and rows.step is None and len(starts):
            run = slice(starts[0], stops[-1])
            return SparseRows(self.data[run], self.indices[run], indptr, shape)
        picked = ranges(starts, stops)
        return SparseRows(self.data.take(picked), self.indices.take(picked), indptr, shape)

    def toarray(self) -> np.ndarray:
        dense = np.zeros(self.shape)
        dense[self.row_of_entry, self.indices] = self.data
        return dense

    def __matmul__(self, w: np.ndarray) -> np.ndarray:
        return self.row_sums(w.take(self.indices) * self.data)

    __array_ufunc__ = None  # So that NumPy leaves x @ rows to the method below.

    def __rmatmul__(self, x: np.ndarray) -> np.ndarray:
        terms = x.repeat(np.diff(self.indptr)) * self.data
        return np.bincount(self.indices, terms, self.shape[1]).astype(float, copy=False)

    def __abs__(self) -> SparseRows:
        return SparseRows(np.abs(self.data), self.indices, self.indptr, self.shape)

    def row_sums(self, entries: np.ndarray) -> np.ndarray:
        """The sum over each row, were `entries` in the place of `data`."""
        sums = np.zeros(len(self))
        filled = np.flatnonzero(np.diff(self.indptr))
        sums[filled] = np.add.reduceat(entries, self.indptr[filled], dtype=float)
        return sums

    def of_column(self, function: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        """function(indices), worked out once a column if there are fewer of those than entries."""
        if self.shape[1] < len(self.indices):
            return function(np.arange(self.shape[1])).take(self.indices)
        return function(self.indices)

    def columns_in_use(self) -> np.ndarray:
        if self.shape[1] > SORTING * len(self.indices):
            return np.unique(self.indices)
        used = np.zeros(self.shape[1], bool)
        used[self.indices] = True
        return np.flatnonzero(used)

    def where(self, keep: np.ndarray) -> SparseRows:
        """The same shape, with only the entries that `keep` marks."""
        if keep.all():
            return self
        kept = np.flatnonzero(keep)
        indptr = np.searchsorted(kept, self.indptr)
        return SparseRows(self.data[kept], self.indices[kept], indptr, self.shape)

    def split(self, columns: np.ndarray) -> tuple[SparseRows, SparseRows]:
        """These sorted columns, numbered from 0; and all the others, in their old places."""
        place = self.of_column(lambda some: places_among(columns, some))
        found = place >= 0
        renumbered = SparseRows(self.data, place, self.indptr, (len(self), len(columns)))
        return renumbered.where(found), self.where(~found)


Rows = Union[np.ndarray, SparseRows]


def ranges(starts: np.ndarray, stops: np.ndarray) -> np.ndarray:
    """All of range(start, stop) for each pair, end to end."""
    lengths = stops - starts
    return np.repeat(stops - np.cumsum(lengths), lengths) + np.arange(lengths.sum())


def places_among(columns: np.ndarray, some: np.ndarray) -> np.ndarray:
    """Where each of `some` is among the sorted columns, or -1."""
    if not len(columns):
        return np.full(len(some), -1)
    place = np.searchsorted(columns, some)
    return np.where(columns.take(place, mode="clip") == some, place, -1)


def dense_unless_wide(X: SparseRows) -> Rows:
    """An array, on which BLAS is far faster, unless it would be large and nearly all zeros."""
    n, d = X.shape
    return X.toarray() if d <= 100 or n * d <= max(40 * len(X.data), 2**20) else X


def as_sparse(X: Rows) -> SparseRows:
    if isinstance(X, SparseRows):
        return X
    rows, columns = np.divmod(np.flatnonzero(X != 0), X.shape[1])
    indptr = np.searchsorted(rows, np.arange(len(X) + 1))
    return SparseRows(X[rows, columns], columns, indptr, (len(X), X.shape[1]))


def as_dense(X: Rows) -> np.ndarray:
    return X.toarray() if isinstance(X, SparseRows) else X


def squared_lengths(X: Rows) -> np.ndarray:
    return X.row_sums(X.data**2) if isinstance(X, SparseRows) else np.einsum("ij,ij->i", X, X)


def take_rows(X: Rows, rows: np.ndarray) -> Rows:
    """X[rows]. On narrow arrays `take` is several times faster than indexing."""
    return X[rows] if isinstance(X, SparseRows) else X.take(rows, axis=0)


def take_columns(X: Rows, columns: np.ndarray) -> Rows:
    if not isinstance(X, SparseRows):
        return X[:, columns]
    return X if len(columns) == X.shape[1] else X.split(columns)[0]


def minus_row(X: SparseRows, row: np.ndarray) -> SparseRows:
    """X - row, for a row that is mostly zeros."""
    columns = np.flatnonzero(row)
    inside, outside = X.split(columns)
    inside = as_sparse(inside.toarray() - row[columns])
    rows = np.append(inside.row_of_entry, outside.row_of_entry)
    indices = np.append(columns[inside.indices], outside.indices)
    order = np.lexsort((indices, rows))
    data = np.append(inside.data, outside.data)
    return SparseRows(data[order], indices[order], inside.indptr + outside.indptr, X.shape)


def with_width(X: Rows, d: int) -> tuple[Rows, np.ndarray]:
    """X cut, or padded with zeros, to d columns; and the sum of the squares that each row lost."""
    if X.shape[1] == d:
        return X, np.zeros(len(X))
    X = as_sparse(X)
    kept, lost = X.where(X.indices < d), X.where(X.indices >= d)
    kept = SparseRows(kept.data, kept.indices, kept.indptr, (len(X), d))
    return dense_unless_wide(kept), lost.row_sums(lost.data.clip(-1e150, 1e150) ** 2)
