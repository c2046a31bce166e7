"""The two halves of a Newton step: its matrix, and its length. `newton.py` has the symbols."""

from __future__ import annotations

import numpy as np

from ..matrices import Factor
from ..problem import Problem
from .threads import by_strips


class Hessian:
    """Keeps A'A from one step to the next, since few rows come and go.

    Where each row has its own sigma, it is scaled by the root of its share of the greatest.
    """

    def __init__(self, K: Factor, groups: list[slice], sigma: np.ndarray | float) -> None:
        self.K = K
        self.groups = groups
        self.sigma = float(np.max(sigma))
        self.root = np.sqrt(sigma / self.sigma) if isinstance(sigma, np.ndarray) else None
        self.free = np.zeros(len(K.diagonal), bool)
        self.scatter = self.scatter_of(self.free)

    def at(self, free: np.ndarray) -> np.ndarray:
        if 2 * np.count_nonzero(free != self.free) < np.count_nonzero(free):
            self.scatter += self.scatter_of(free & ~self.free) - self.scatter_of(self.free & ~free)
        else:
            self.scatter = self.scatter_of(free)
        self.free, d, H = free, self.K.Z.shape[1], self.sigma * self.scatter
        # A group with no free row has no curvature. A little gives a long step for the line search.
        base = np.append(np.ones(d), 1e-6 * self.sigma * (H.diagonal()[d:] == 0))
        np.fill_diagonal(H, np.abs(H.diagonal()) * (1 + 1e-13) + base)
        return H

    def scatter_of(self, mask: np.ndarray) -> np.ndarray:
        rows, d = np.flatnonzero(mask), self.K.Z.shape[1]
        return by_strips(lambda strip: self.product(rows[strip]), sum, len(rows), d * (d // 8 + 4))

    def product(self, index: np.ndarray) -> np.ndarray:
        """A'A on these rows, a few at a time to save memory."""
        d = self.K.Z.shape[1]
        scatter = np.zeros((d + len(self.groups),) * 2)
        for start in range(0, len(index), 2048):
            rows = index[start : start + 2048]
            A = np.empty((len(rows), len(scatter)))
            A[:, :d] = self.K.features(rows)
            for k, group in enumerate(self.groups):
                A[:, d + k] = (group.start <= rows) & (rows < group.stop)
            if self.root is not None:
                A *= self.root[rows, None]
            scatter += A.T @ A
        return scatter


def line_search(
    qp: Problem,
    start: np.ndarray,
    x: np.ndarray,
    change: np.ndarray,
    slope: float,
    bend: float,
    sigma: np.ndarray | float,
) -> float:
    """The best t in [0, 1]: the root of the slope, which is increasing and piecewise linear."""
    moving = np.flatnonzero((start + change).clip(qp.lower, qp.upper) != x)
    x, start, change = x[moving], start[moving], change[moving]
    fall = change / (sigma[moving] if isinstance(sigma, np.ndarray) else sigma)
    lower, upper = qp.lower[moving], qp.upper[moving]
    low, high, t = 0.0, 1.0, 1.0
    for _ in range(60):
        unclipped = start + t * change
        clipped = unclipped.clip(lower, upper)
        value = slope + t * bend + fall @ (clipped - x)
        if abs(value) <= -0.02 * slope or (t == 1 and value < 0):
            break
        low, high = (t, high) if value < 0 else (low, t)
        rate = bend + fall @ (change * (clipped == unclipped))
        t = t - value / rate if rate else low
        if not low < t < high:
            t = (low + high) / 2
    return t
