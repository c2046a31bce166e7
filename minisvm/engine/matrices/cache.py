"""A row cache for solvers that want many rows at a time, and blocks and products from them.

The rows lie in one buffer of fixed size, whose pages the system only provides as they are used.
As in the reference's cache, the least recently used row gives way.
"""

from __future__ import annotations

import numpy as np

from ..arrays import cut
from . import FastMatrix

AT_ONCE = 2**23  # Entries to compute in one call.
GATHERED = 2**17  # Entries to gather in one call: they stay in the processor's cache.


def cache_buffer(Q: FastMatrix, megabytes: float) -> np.ndarray:
    """Room for as many rows of Q as fit, and at least for the two of a working pair."""
    n = len(Q.diagonal)
    dtype = Q.row(0).dtype
    size = min(megabytes * 2**20 / dtype.itemsize, n * n)
    return np.empty(max(int(size), 2 * n), dtype)


class BlockCache(FastMatrix):
    def __init__(self, Q: FastMatrix, buffer: np.ndarray) -> None:
        n = len(Q.diagonal)
        capacity = min(len(buffer) // n, n)
        self.Q = Q
        self.diagonal = Q.diagonal
        self.norms = Q.norms
        self.buffer = buffer
        self.store = buffer[: capacity * n].reshape(capacity, n)
        self.slot = np.full(n, -1)  # Where each variable's row is in the store.
        self.owner = np.full(capacity, -1)  # And whose row is in each slot.
        self.last_use = np.zeros(capacity, np.int64)
        self.clock = 0
        self.filled = 0  # The slots from here on have never been used.

    def row(self, i: int) -> np.ndarray:
        slot = self.slot.item(i)
        if slot < 0:
            slot = self.make_room(i)
            self.store[slot] = self.Q.row(i)
        self.clock += 1
        self.last_use[slot] = self.clock
        return self.store[slot]

    def make_room(self, i: int) -> int:
        """Give variable i an empty slot, or else the one that has gone unused for longest."""
        if self.filled < len(self.store):
            slot = self.filled
            self.filled += 1
        else:
            slot = int(self.last_use.argmin())
            self.slot[self.owner[slot]] = -1
        self.slot[i] = slot
        self.owner[slot] = i
        return slot

    def rows(self, index: np.ndarray | slice) -> np.ndarray:
        return self.Q.rows(index)

    def expect(self, index: np.ndarray) -> None:
        """Fetch these rows now, as many as fit."""
        index = index[: len(self.store)]
        found = self.slot[index]
        self.clock += 1
        self.last_use[found[found >= 0]] = self.clock
        missing = index[found < 0]
        for i in missing.tolist():
            self.last_use[self.make_room(i)] = self.clock
        for some in cut(len(missing), AT_ONCE // len(self.slot) + 1):
            self.store[self.slot[missing[some]]] = self.Q.rows(missing[some])

    def block(self, index: np.ndarray) -> np.ndarray:
        slots = self.slot[index]
        missing = np.flatnonzero(slots < 0)
        if not missing.size and len(index) ** 2 < GATHERED:
            return self.store.take(slots[:, None] * len(self.slot) + index)
        block = np.empty((len(index), len(index)), self.store.dtype)
        for k in np.flatnonzero(slots >= 0).tolist():
            self.store[slots[k]].take(index, out=block[k], mode="clip")
        block[missing] = self.Q.take(index).rows(missing)
        return block

    def __matmul__(self, x: np.ndarray) -> np.ndarray:
        used = (x != 0).nonzero()[0]
        held = used[self.slot[used] >= 0]
        product = np.zeros(len(x)) if len(held) == len(used) else self.Q @ (x * (self.slot < 0))
        if 2 * len(held) > self.filled:  # Then reading every row is quicker than picking.
            weights = x[self.owner[: self.filled]].astype(self.store.dtype)
            return product + weights @ self.store[: self.filled]
        for some in cut(len(held), GATHERED // len(x) + 1):
            product += x[held[some]].astype(self.store.dtype) @ self.store[self.slot[held[some]]]
        return product

    def take(self, index: np.ndarray) -> BlockCache:
        """The smaller matrix takes over the buffer, with the rows that it can use."""
        slots = self.slot[index]
        kept = np.flatnonzero(slots >= 0)
        kept = kept[np.argsort(slots[kept])]  # In this order no row overwrites another.
        self.slot[:] = -1
        self.filled = 0
        smaller = BlockCache(self.Q.take(index), self.buffer)
        for k in kept.tolist():
            smaller.store[smaller.make_room(k)] = self.store[slots[k]].take(index)
        return smaller
