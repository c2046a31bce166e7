"""SMO comes back to the free variables again and again, so keep the rows that it used last."""

from functools import lru_cache

import numpy as np

from .matrices import Matrix


class RowCache(Matrix):
    def __init__(self, Q: Matrix, megabytes: float) -> None:
        self.Q = Q
        self.megabytes = megabytes
        self.diagonal = Q.diagonal
        self.convexity = Q.convexity
        rows = int(min(megabytes * 2**20 / Q.diagonal.nbytes, len(Q.diagonal)))
        self.kept = lru_cache(maxsize=max(rows, 2))(Q.row)

    def row(self, i: int) -> np.ndarray:
        return self.kept(int(i))

    def take(self, index: np.ndarray) -> Matrix:
        """The smaller matrix takes over the memory, so this one forgets its rows."""
        self.kept.cache_clear()
        return RowCache(self.Q.take(index), self.megabytes)

    def block(self, index: np.ndarray) -> np.ndarray:
        return self.Q.block(index)

    def __matmul__(self, x: np.ndarray) -> np.ndarray:
        return self.Q @ x
