"""An opening for problems of a few thousand variables, of which often only a few ever move.

Classes that are easy to tell apart have a hundred support vectors or so. Blocks would compute
several times as many rows of Q, and choose anew each round. But at this size a NumPy call costs
about the same on all the variables as on a block. So first take them all as one block, whose rows
are computed only when SMO asks for them, and go on to another solver only if many variables move.
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from .blocks import pairs_and_faces
from .certificate import reduced_gradient
from .matrices import Dense, Matrix, combine
from .problem import Point, Steps


def opening(then: Callable[[Point, float], Steps], few: int, point: Point, tol: float) -> Steps:
    """One step on all the variables. If it needs more than `few` rows, `then` takes over."""
    done = False
    if np.count_nonzero(point.x) < few:
        Q = OnDemand(point.qp.Q)
        whole = point.restrict(np.arange(len(point.x)), Q)
        whole.grad = reduced_gradient(point).astype(Q.store.dtype)
        steps = enumerate(pairs_and_faces(whole, tol, size=min(len(point.x), 350)))
        done = all(Q.count < few and count < 4 * few for count, _ in steps)
        point.grad += Q @ (whole.x - point.x)
        point.x[:] = whole.x
        yield point
    if not done:
        yield from then(point, tol)


class OnDemand(Matrix):
    """Computes each row of Q when it is first needed, and keeps it for good.

    `Cached` could do this too, but with its bookkeeping such fits take a third longer.
    """

    def __init__(self, Q: Matrix) -> None:
        self.Q, self.diagonal, n = Q, Q.diagonal, len(Q.diagonal)
        self.store = np.empty((n, n), Q.row(0).dtype)  # Only the rows in use take up memory.
        self.slot, self.count = np.full(n, -1), 0  # Where each row is in the store, and how many.

    def expect(self, index: np.ndarray) -> None:
        if (new := index[self.slot[index] < 0]).size:
            start, self.count = self.count, self.count + len(new)
            self.slot[new] = np.arange(start, self.count)
            self.store[start : self.count] = self.Q.rows(new)

    def row(self, i: int) -> np.ndarray:
        if (slot := self.slot.item(i)) < 0:
            self.slot[i] = slot = self.count
            self.store[slot], self.count = self.Q.row(i), slot + 1
        return self.store[slot]

    def rows(self, index: np.ndarray | slice) -> np.ndarray:
        return self.Q.rows(index)

    def take(self, index: np.ndarray) -> Matrix:
        self.expect(index)
        return Dense(self.store.take(self.slot[index, None] * len(self.slot) + index))

    def __matmul__(self, x: np.ndarray) -> np.ndarray:
        self.expect(used := (x != 0).nonzero()[0])
        weights = np.zeros(self.count, self.store.dtype)
        weights[self.slot[used]] = x[used]
        return combine(weights, self.store[: self.count]).astype(float)
