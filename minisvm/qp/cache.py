"""A cache of the rows of Q, for when they cost more to compute than to fetch.

SMO comes back to the free variables again and again. Their rows lie in one buffer of fixed size,
whose pages the system only provides as they are used. The least recently used row gives way.
"""

from __future__ import annotations

import numpy as np

from .matrices import Matrix


def cache_buffer(Q: Matrix, megabytes: float) -> np.ndarray:
    """Room for as many rows of Q as fit, and at least for the two of a working pair."""
    n = len(Q.diagonal)
    dtype = Q.row(0).dtype
    size = min(megabytes * 2**20 / dtype.itemsize, n * n)
    return np.empty(max(int(size), 2 * n), dtype)


class RowCache(Matrix):
    def __init__(self, Q: Matrix, buffer: np.ndarray) -> None:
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

    def take(self, index: np.ndarray) -> RowCache:
        """The smaller matrix takes over the buffer, so this one forgets its rows."""
        self.slot[:] = -1
        self.filled = 0
        return type(self)(self.Q.take(index), self.buffer)

    def rows(self, index: np.ndarray | slice) -> np.ndarray:
        return self.Q.rows(index)

    def block(self, index: np.ndarray) -> np.ndarray:
        return self.Q.block(index)

    def __matmul__(self, x: np.ndarray) -> np.ndarray:
        return self.Q @ x
