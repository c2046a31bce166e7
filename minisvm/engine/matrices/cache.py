"""Where an entry of Q is dear, keep the rows of the free variables: they move again and again."""

from __future__ import annotations

import numpy as np

from .. import cut
from . import FastMatrix, combine

AT_ONCE = 2**23  # Entries to compute in one call.


class BlockCache(FastMatrix):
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
