"""Regression has two variables for each row. They share one kernel row, which is computed once."""

from __future__ import annotations

import numpy as np

from ..qp.matrices import Dense, Factor, Matrix


def twice(K: Matrix) -> Matrix:
    """[[K, K], [K, K]]."""
    if K.factor is not None and K.factor.shape[1] <= len(K.factor):
        return Factor(np.vstack([K.factor, K.factor]))
    return Repeated(K, np.tile(np.arange(len(K.diagonal)), 2))


class Repeated(Matrix):
    """Q[i, j] = K[row[i], row[j]]."""

    def __init__(self, K: Matrix, row: np.ndarray) -> None:
        self.K, self.row_of, self.diagonal, self.cost = K, row, K.diagonal[row], K.cost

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
        return Dense(self.K.dense()).take(self.row_of).array

    def __matmul__(self, x: np.ndarray) -> np.ndarray:
        return (self.K @ np.bincount(self.row_of, x))[self.row_of]

    def rough(self) -> Matrix:
        return Repeated(self.K.rough(), self.row_of)
