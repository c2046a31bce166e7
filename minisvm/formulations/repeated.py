"""Regression has two variables for each row. They share one kernel row, which is computed once."""

from __future__ import annotations

import numpy as np

from ..qp.matrices import Dense, Matrix

NARROW = 2000  # Columns. Such a factor is worth copying, so that a solver can work on its w.


def twice(K: Matrix) -> Matrix:
    """[[K, K], [K, K]]."""
    row = np.tile(np.arange(len(K.diagonal)), 2)
    narrow = K.factor is not None and K.factor.shape[1] <= max(len(K.factor), NARROW)
    if narrow or K.is_view or K.is_graded():
        return K.take(row)
    return Repeated(K, row)


class Repeated(Matrix):
    """Q[i, j] = K[row[i], row[j]]."""

    def __init__(self, K: Matrix, row: np.ndarray) -> None:
        self.K = K
        self.row_of = row
        self.diagonal = K.diagonal[row]
        self.norms = K.norms[row]
        self.cost = K.cost

    def take(self, index: np.ndarray) -> Matrix:
        rows, place = np.unique(self.row_of[index], return_inverse=True)
        if len(rows) == len(index):
            return self.K.take(self.row_of[index])
        return Repeated(self.K.take(rows), place)

    def rows(self, index: np.ndarray | slice) -> np.ndarray:
        return self.K.rows(self.row_of[index]).take(self.row_of, axis=1)

    def row(self, i: int) -> np.ndarray:
        return self.K.row(self.row_of.item(i)).take(self.row_of)

    def dense(self) -> np.ndarray:
        return Dense(self.K.dense()).block(self.row_of)

    def __matmul__(self, x: np.ndarray) -> np.ndarray:
        return (self.K @ np.bincount(self.row_of, x))[self.row_of]

    def favours_products(self) -> bool:
        return self.K.favours_products()

    def rough(self) -> Matrix:
        return Repeated(self.K.rough(), self.row_of)
