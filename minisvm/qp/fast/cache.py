"""The row cache, for solvers that want many rows at a time, and blocks and products from them."""

from __future__ import annotations

import numpy as np

from ..arrays import cut
from ..cache import RowCache

AT_ONCE = 2**23  # Entries to compute in one call.
GATHERED = 2**17  # Entries to gather in one call: they stay in the processor's cache.


class BlockCache(RowCache):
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

    def take(self, index: np.ndarray) -> RowCache:
        """The smaller matrix also takes over the rows that it can use."""
        slots = self.slot[index]
        kept = np.flatnonzero(slots >= 0)
        kept = kept[np.argsort(slots[kept])]  # In this order no row overwrites another.
        smaller = super().take(index)
        for k in kept.tolist():
            smaller.store[smaller.make_room(k)] = self.store[slots[k]].take(index)
        return smaller
