"""Planes on the columns that training used, applied to sparse rows of all the columns."""

from __future__ import annotations

import numpy as np

from ...kernels.sparse import SparseRows, places_among

WIDEST_TABLE = 2**22  # Columns. Up to here a table, not a search, finds each one's place.
LONG_ROW = 700  # Multiplications, above which a row is worth a NumPy call of its own.


class SparsePlanes:
    def __init__(self, planes: np.ndarray, columns: np.ndarray, d: int) -> None:
        self.by_column = np.ascontiguousarray(planes.T)
        self.columns = columns
        self.table = None
        if d <= WIDEST_TABLE:
            self.table = np.full(d, -1, np.int32)
            self.table[columns] = np.arange(len(columns))

    def __call__(self, X: SparseRows) -> np.ndarray:
        """X @ planes.T. A column that training did not use counts for nothing."""
        W, table = self.by_column, self.table
        places = places_among(self.columns, X.indices) if table is None else table.take(X.indices)
        data = np.where(places < 0, 0, X.data)
        if len(data) * W.shape[1] <= LONG_ROW * len(X):
            return np.column_stack([X.row_sums(data * w[places]) for w in W.T])
        edges = X.indptr.tolist()
        rows = map(slice, edges, edges[1:])
        return np.array([data[row].dot(W.take(places[row], axis=0)) for row in rows])
