"""Regression has two variables for each row. They share one kernel row, which is computed once."""

from __future__ import annotations

import numpy as np

from . import NARROW, FastDense, FastMatrix


def repeatable(K: FastMatrix) -> FastMatrix:
    """K, in a form from which the same row can be taken twice at little cost."""
    narrow = K.factor is not None and K.factor.shape[1] <= max(len(K.factor), NARROW)
    if narrow or K.is_view or K.is_graded():  # A factor is worth copying, for the sake of its w.
        return K
    return Repeated(K, np.arange(len(K.diagonal)))


class Repeated(FastMatrix):
    """Q[i, j] = K[row[i], row[j]]."""

    def __init__(self, K: FastMatrix, row: np.ndarray) -> None:
        self.K = K
        self.row_of = row
        self.diagonal = K.diagonal[row]
        self.cost = K.cost
        self.standing_for(K, row)
        self.least_curvature = 2 * K.least_curvature  # No row comes more than twice.

    def take(self, index: np.ndarray) -> FastMatrix:
        row = self.row_of[index]
        is_used = np.bincount(row, minlength=len(self.K.diagonal)) > 0
        if is_used.sum() == len(row):
            return self.K.take(row)
        K = self.K if is_used.all() else self.K.take(np.flatnonzero(is_used))
        return Repeated(K, is_used.cumsum()[row] - 1)

    def rows(self, index: np.ndarray | slice) -> np.ndarray:
        return self.K.rows(self.row_of[index]).take(self.row_of, axis=1)

    def row(self, i: int) -> np.ndarray:
        return self.K.row(self.row_of.item(i)).take(self.row_of)

    def dense(self) -> np.ndarray:
        return FastDense(self.K.dense()).block(self.row_of)

    def __matmul__(self, x: np.ndarray) -> np.ndarray:
        return (self.K @ np.bincount(self.row_of, x))[self.row_of]

    def favours_products(self) -> bool:
        return self.K.favours_products()

    def rough(self) -> FastMatrix:
        return Repeated(self.K.rough(), self.row_of)
