"""A cache of the rows of Q, for when they cost more to compute than to fetch.

Solvers come back to the free variables again and again. Their rows lie in one buffer of fixed
size, whose pages the system only provides as they are used; the row unused for longest gives way.
"""

from __future__ import annotations

import numpy as np

from .matrices import Matrix


def cached(Q: Matrix, megabytes: float) -> Matrix:
    n, dtype = len(Q.diagonal), Q.block(np.array([0])).dtype
    size = int(min(megabytes * 2**20 / dtype.itemsize, n * n))
    return Cached(Q, np.empty(size, dtype)) if size >= 2 * n else Q


class Cached(Matrix):
    def __init__(self, Q: Matrix, buffer: np.ndarray) -> None:
        n = len(Q.diagonal)
        self.Q, self.diagonal, self.buffer = Q, Q.diagonal, buffer
        self.store = buffer[: min(len(buffer) // n, n) * n].reshape(-1, n)
        self.slot = np.full(n, -1)  # Where each variable's row is in the store.
        self.owner = np.full(len(self.store), -1)
        self.last_use, self.clock = np.arange(-len(self.store), 0), 0

    def expect(self, index: np.ndarray) -> None:
        index, found = index[: len(self.store)], self.slot[index[: len(self.store)]]
        self.clock += 1
        self.last_use[found[found >= 0]] = self.clock
        missing, step = index[found < 0], 2**23 // len(self.slot) + 1
        slots = self.make_room(missing)
        for k in range(0, len(missing), step):
            self.store[slots[k : k + step]] = self.Q.rows(missing[k : k + step])

    def make_room(self, missing: np.ndarray) -> np.ndarray:
        """Give these variables the slots that have gone unused for longest."""
        slots = np.argpartition(self.last_use, len(missing) - 1)[: len(missing)]
        evicted = self.owner[slots]
        self.slot[evicted[evicted >= 0]] = -1
        self.slot[missing], self.owner[slots], self.last_use[slots] = slots, missing, self.clock
        return slots

    def row(self, i: int) -> np.ndarray:
        if self.slot.item(i) < 0:
            self.store[self.make_room(np.array([i]))] = self.Q.row(i)
        self.last_use[self.slot.item(i)] = self.clock = self.clock + 1
        return self.store[self.slot.item(i)]

    def rows(self, index: np.ndarray | slice) -> np.ndarray:
        return self.Q.rows(index)

    def block(self, index: np.ndarray) -> np.ndarray:
        block, slots = np.empty((len(index), len(index)), self.store.dtype), self.slot[index]
        for k in np.flatnonzero(slots >= 0).tolist():
            self.store[slots[k]].take(index, out=block[k], mode="clip")
        block[slots < 0] = self.Q.take(index).rows(np.flatnonzero(slots < 0))
        return block

    def __matmul__(self, x: np.ndarray) -> np.ndarray:
        product = self.Q @ (x * (self.slot < 0))
        held = np.flatnonzero(x * (self.slot >= 0))
        for start in range(0, len(held), step := 2**17 // len(x) + 1):
            some = held[start : start + step]
            product += x[some].astype(self.store.dtype) @ self.store[self.slot[some]]
        return product

    def take(self, index: np.ndarray) -> Matrix:
        """The smaller matrix takes over the buffer, and the rows that it can use."""
        smaller = Cached(self.Q.take(index), self.buffer)
        kept = np.flatnonzero(self.slot[index] >= 0)
        kept = kept[np.argsort(self.slot[index[kept]])]  # In this order no row overwrites another.
        for slot, k in enumerate(kept.tolist()):
            smaller.store[slot] = self.store[self.slot[index[k]]].take(index)
        smaller.slot[kept], smaller.owner[: len(kept)] = np.arange(len(kept)), kept
        smaller.last_use[: len(kept)] = 0
        self.slot[:] = self.owner[:] = -1
        return smaller
