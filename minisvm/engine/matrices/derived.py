"""Matrices that a loss makes of a kernel's: with a ridge on the diagonal, or with rows repeated."""

from __future__ import annotations

from typing import cast

import numpy as np

from ...qp.matrices import EPS, Matrix
from . import NARROW, FastDense, FastFactor, FastMatrix, fast


class Ridged(FastFactor):
    """Q = ZZ' + diag(ridge), as a squared loss makes. Its w is Z'x and then sqrt(ridge) x."""

    def __init__(self, K: FastFactor, ridge: np.ndarray) -> None:
        self.K = K
        self.ridge = self.least_curvature = ridge
        self.root = np.sqrt(ridge)
        self.diagonal = K.diagonal + ridge

    def take(self, index: np.ndarray) -> FastFactor:
        return Ridged(self.K.take(index), self.ridge[index])

    def rows(self, index: np.ndarray | slice) -> np.ndarray:
        index = np.arange(len(self.ridge))[index]
        rows = self.K.rows(index)
        rows[np.arange(len(index)), index] += self.ridge[index]
        return rows

    def combine(self, x: np.ndarray) -> np.ndarray:
        return np.append(self.K.combine(x), self.root * x)

    def times(self, w: np.ndarray) -> np.ndarray:
        return self.K.times(w[: self.K.width]) + self.root * w[self.K.width :]

    def primal(self, x: np.ndarray, estimate: np.ndarray | None = None) -> np.ndarray:
        w = self.K.primal(x, None if estimate is None else estimate[: self.K.width])
        return np.append(w, self.root * x)

    def times_error(self, w: np.ndarray) -> np.ndarray:
        own = 4 * EPS * self.root * np.abs(w[self.K.width :])
        return self.K.times_error(w[: self.K.width]) + own

    def is_graded(self) -> bool:
        return self.K.is_graded()

    def is_flat(self, d: np.ndarray) -> bool:
        return not (self.ridge * d).any() and self.K.is_flat(d)


def without_ridge(Q: Matrix) -> tuple[FastFactor, np.ndarray | float]:
    """K and the ridge, such that Q = K + diag(ridge). K is a factor if Q is."""
    return (Q.K, Q.ridge) if isinstance(Q, Ridged) else (cast(FastFactor, fast(Q)), 0.0)


def primal_point(Q: Matrix, w: np.ndarray, x: np.ndarray) -> np.ndarray:
    """The primal point of Q, from that of its K."""
    return np.append(w, Q.root * x) if isinstance(Q, Ridged) else w


def repeatable(K: FastMatrix) -> FastMatrix:
    """K, in a form from which the same row can be taken twice at little cost."""
    narrow = K.factor is not None and K.factor.shape[1] <= max(len(K.factor), NARROW)
    if narrow or K.is_view or K.is_graded():  # A factor is worth copying, for the sake of its w.
        return K
    return Repeated(K, np.arange(len(K.diagonal)))


class Repeated(FastMatrix):
    """Q[i, j] = K[row[i], row[j]]. In regression, a row's two variables share one kernel row."""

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
