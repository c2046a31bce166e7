"""A cache of the rows of Q. Solvers come back to the same few variables again and again."""

from __future__ import annotations

from functools import lru_cache

import numpy as np

from .matrices import Matrix


class Cached(Matrix):
    """Q, keeping its most recently used rows within `megabytes`."""

    def __init__(self, Q: Matrix, megabytes: float) -> None:
        self.Q, self.megabytes, self.diagonal = Q, megabytes, Q.diagonal
        n = len(Q.diagonal)
        self._row = lru_cache(maxsize=int(min(megabytes * 2**20 / (8 * n), n)))(Q.row)

    def row(self, i: int) -> np.ndarray:
        return self._row(i)

    def take(self, index: np.ndarray) -> Matrix:
        self._row.cache_clear()  # The smaller matrix inherits the allowance.
        return Cached(self.Q.take(index), self.megabytes)

    def rows(self, index: np.ndarray | slice) -> np.ndarray:
        return self.Q.rows(index)

    def __matmul__(self, x: np.ndarray) -> np.ndarray:
        return self.Q @ x
