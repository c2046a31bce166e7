"""A Cholesky factorisation Q ~ L'L that is built a pivot at a time, in any order.

Think of Q_ij as an inner product of two vectors. Each pivot adds one axis: the part of its vector
that the earlier pivots do not span. `residual` is the squared length that each vector has left.
Reference: Fine and Scheinberg, JMLR 2 (2001), 243-264.
"""

import numpy as np

from ..matrices import FastMatrix

SMALL_TRIANGLE = 48  # Rows, up to which a general inverse is as quick as halving.


class Cholesky:
    def __init__(self, Q: FastMatrix, most: int) -> None:
        self.Q = Q
        self.residual = Q.diagonal.astype(float)
        self.store = np.empty((min(most, len(Q.diagonal)), len(Q.diagonal)))
        self.L = self.store[:0]  # A row for each pivot.
        self.pivots: list[int] = []

    def inverse(self) -> np.ndarray:
        """R, such that R Q[pivots] is L."""
        return invert_lower(np.tril(self.L[:, self.pivots].T))

    def is_full(self) -> bool:
        return len(self.pivots) == len(self.store)

    def add(self, i: int) -> np.ndarray:
        """Pivot on i, whose residual must be positive. Returns the new row of L."""
        axis = (self.Q.row(i) - self.L[:, i] @ self.L) / self.residual[i] ** 0.5
        self.pivots.append(i)
        self.L = self.store[: len(self.pivots)]
        self.L[-1] = axis
        self.residual -= axis**2
        self.residual[i] = 0
        return axis


def invert_lower(L: np.ndarray) -> np.ndarray:
    """The inverse of a lower triangular matrix, by halves."""
    if len(L) <= SMALL_TRIANGLE:
        return np.linalg.inv(L.T).T  # Upper triangular, so that no rows are swapped.
    half = len(L) // 2
    first = invert_lower(L[:half, :half])
    second = invert_lower(L[half:, half:])
    inverse = np.zeros_like(L)
    inverse[:half, :half] = first
    inverse[half:, half:] = second
    inverse[half:, :half] = -second @ (L[half:, :half] @ first)
    return inverse
