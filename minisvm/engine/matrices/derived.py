"""Matrices made of a kernel's: with a ridge on the diagonal, with rows repeated, or cached."""

from __future__ import annotations

from typing import cast

import numpy as np

from ...qp.matrices import EPS, Matrix
from .. import cut
from . import NARROW, FastFactor, FastMatrix, combine, fast

AT_ONCE = 2**23  # Entries to compute in one call.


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
        self.favours_products = K.favours_products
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

    def __matmul__(self, x: np.ndarray) -> np.ndarray:
        return (self.K @ np.bincount(self.row_of, x))[self.row_of]

    def rough(self) -> FastMatrix:
        return Repeated(self.K.rough(), self.row_of)


class BlockCache(FastMatrix):
    """Where an entry is dear, keep the rows of the free variables: they move again and again."""

    def __init__(self, Q: FastMatrix, buffer: np.ndarray) -> None:
        """The rows lie in the buffer, whose pages the system only provides as they are used."""
        n = len(Q.diagonal)
        self.Q = Q
        self.diagonal = Q.diagonal
        self.norms = Q.norms
        self.buffer = buffer
        self.store = buffer[: min(len(buffer) // n, n) * n].reshape(-1, n)
        self.owners = np.zeros(0, int)  # Whose row is in each slot that is in use.

    def expect(self, index: np.ndarray) -> None:
        """Fetch these rows now, as many as fit: into empty slots, and then in place of others."""
        missing = index[~np.isin(index, self.owners)]
        self.owners = np.append(self.owners, np.full(len(missing), -1))[: len(self.store)]
        slots = np.flatnonzero(~np.isin(self.owners, index))[::-1][: len(missing)]
        self.owners[slots] = missing[: len(slots)]
        for some in cut(len(slots), AT_ONCE // len(self.diagonal) + 1):
            self.store[slots[some]] = self.Q.rows(missing[some])

    def rows(self, index: np.ndarray | slice) -> np.ndarray:
        return self.Q.rows(index)

    def block(self, index: np.ndarray) -> np.ndarray:
        _, slots, held = np.intersect1d(self.owners, index, True, return_indices=True)
        block = np.empty((len(index), len(index)), self.store.dtype)
        for k, slot in zip(held.tolist(), slots.tolist()):
            self.store[slot].take(index, out=block[k], mode="clip")
        missing = np.delete(np.arange(len(index)), held)
        block[missing] = self.Q.take(index).rows(missing)
        return block

    def __matmul__(self, x: np.ndarray) -> np.ndarray:
        rest = x.copy()
        rest[self.owners] = 0
        weights = x[self.owners].astype(self.store.dtype)
        return self.Q @ rest + combine(weights, self.store[: len(weights)])

    def take(self, index: np.ndarray) -> BlockCache:
        """The smaller matrix, of a sorted index, takes over the buffer and the rows it can use."""
        smaller = BlockCache(self.Q.take(index), self.buffer)
        slots = np.flatnonzero(np.isin(self.owners, index))
        for k, slot in enumerate(slots.tolist()):  # In this order no row overwrites another.
            smaller.store[k] = self.store[slot].take(index)
        smaller.owners, self.owners = index.searchsorted(self.owners[slots]), slots[:0]
        return smaller


def cached(Q: FastMatrix, megabytes: float) -> BlockCache:
    dtype = Q.row(0).dtype
    size = min(megabytes * 2**20 / dtype.itemsize, len(Q.diagonal) ** 2)
    return BlockCache(Q, np.empty(int(size), dtype))
