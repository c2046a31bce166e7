"""Q = ZZ' + diag(ridge): what a squared loss makes of a linear kernel."""

from __future__ import annotations

from typing import cast

import numpy as np

from ...qp.matrices import EPS, Matrix
from . import FastFactor, FastMatrix, fast


class Ridged(FastFactor):
    """Its factor is Z beside diag(sqrt(ridge)), so its primal point is Z'x and sqrt(ridge) x."""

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

    def row(self, i: int) -> np.ndarray:
        row = self.K.row(i)
        row[i] += self.ridge[i]
        return row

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


def without_ridge(Q: Matrix) -> tuple[FastMatrix, np.ndarray | float]:
    """K and the ridge, such that Q = K + diag(ridge)."""
    return (Q.K, Q.ridge) if isinstance(Q, Ridged) else (fast(Q), 0.0)


def factor_and_ridge(Q: Matrix) -> tuple[FastFactor, np.ndarray | float]:
    """The same, for a Q that is known to be a factor."""
    K, ridge = without_ridge(Q)
    return cast(FastFactor, K), ridge


def plus_ridge(K: FastFactor, ridge: np.ndarray | float) -> FastFactor:
    """What `without_ridge` took apart."""
    return Ridged(K, ridge) if isinstance(ridge, np.ndarray) else K


def primal_point(Q: Matrix, w: np.ndarray, x: np.ndarray) -> np.ndarray:
    """The primal point of Q, from that of its K."""
    return np.append(w, Q.root * x) if isinstance(Q, Ridged) else w
