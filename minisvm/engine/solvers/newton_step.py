"""The parts of a Newton step: its matrix, its length and its rows. `newton.py` has the symbols.

A step costs a pass over the rows, so each round gets as few as will do. The first only has to find
w roughly, and a sample finds nearly the same w. In the last rounds w hardly moves, so rows that are
clipped by a wide margin stay clipped. A wrong guess is safe: the next round looks at every row.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from ...qp.problem import Point, Problem
from .. import cut
from ..certificate import is_idle
from ..matrices import FastFactor
from ..matrices.derived import Ridged, without_ridge
from ..matrices.packed import Packed
from ..rows.sparse import squared_lengths
from ..threads import by_strips

WORTH_A_COPY = 0.8  # Leave the clipped rows out if at most this share is free.
LEFT = 0.15  # Of the residual: what conjugate gradients may leave, for the next step to mend.
MOST_PRODUCTS = 100  # In one step.
SOFTENING = 5  # Most eigenvalues of a wide H are 1, and its whole diagonal would scatter them.
STIFF = 30  # Beyond this sigma times a row's squares, the diagonal grows no further.
FEW_ROWS = 100  # Their A'A costs less than the calls that would update it.
EVERY = 8  # The sample is one row in so many.


class Hessian:
    """Keeps A'A from one step to the next, since few rows come and go.

    Where each row has its own sigma, it is scaled by the root of its share of the greatest.
    """

    def __init__(self, K: FastFactor, groups: list[slice], sigma: np.ndarray | float) -> None:
        self.K = K
        self.groups = groups
        self.sigma = float(np.max(sigma))
        self.root = np.sqrt(sigma / self.sigma) if isinstance(sigma, np.ndarray) else None
        self.free = np.zeros(len(K.diagonal), bool)
        self.scatter = np.zeros((K.width + len(groups),) * 2)

    def at(self, free: np.ndarray) -> np.ndarray:
        if FEW_ROWS + 2 * np.count_nonzero(free != self.free) < np.count_nonzero(free):
            self.scatter += self.scatter_of(free & ~self.free) - self.scatter_of(self.free & ~free)
        else:
            self.scatter = self.scatter_of(free)
        self.free, d, H = free, self.K.width, self.sigma * self.scatter
        # A group with no free row has no curvature. A little gives a long step for the line search.
        base = np.append(np.ones(d), 1e-6 * self.sigma * (H.diagonal()[d:] == 0))
        np.fill_diagonal(H, np.abs(H.diagonal()) * (1 + 1e-13) + base)
        return H

    def step(self, free: np.ndarray, residual: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The change in (w, b), and that in Zw."""
        step = -np.linalg.solve(self.at(free), residual)
        return step, self.K.times(step[: self.K.width])

    def is_enough(self, free: np.ndarray, residual: np.ndarray, tol: float) -> bool:
        """Exact steps are worth taking to the end of a round."""
        return False

    def scatter_of(self, mask: np.ndarray) -> np.ndarray:
        rows, d = np.flatnonzero(mask), self.K.width
        return by_strips(lambda strip: self.product(rows[strip]), sum, len(rows), d * (d // 8 + 4))

    def product(self, index: np.ndarray) -> np.ndarray:
        """A'A on these rows, a few at a time to save memory."""
        scatter = np.zeros_like(self.scatter)
        for rows in (index[some] for some in cut(len(index), 2048)):
            A = self.rows_of_A(rows)
            if self.root is not None:
                A *= self.root[rows, None]
            scatter += A.T @ A
        return scatter

    def rows_of_A(self, rows: np.ndarray) -> np.ndarray:
        A, d = np.empty((len(rows), len(self.scatter))), self.K.width
        A[:, :d] = self.K.features(rows)
        for k, group in enumerate(self.groups):
            A[:, d + k] = (group.start <= rows) & (rows < group.stop)
        return A


class SparseHessian:
    """For very many columns. The heavy ones and b are solved for exactly, as functions of the rest.

    That leaves a system that hardly notices their scale, for conjugate gradients in float32.
    """

    def __init__(self, K: Packed, groups: list[slice], sigma: np.ndarray | float) -> None:
        self.K = K
        self.sigma = sigma + np.zeros(len(K.diagonal))
        self.exact = Hessian(FastFactor(K.heavy), groups, sigma)
        light = K.diagonal - squared_lengths(K.heavy)
        self.row_size = float(np.median(light[:: len(light) // 100 + 1]))
        self.A = np.ascontiguousarray(self.exact.rows_of_A(np.arange(len(K.diagonal))).T)
        self.has_stepped = False

    def is_enough(self, free: np.ndarray, residual: np.ndarray, tol: float) -> bool:
        """Whether the residual can move no gradient by tol, so that more steps would be wasted.

        That of the heavy columns is 0 if the last step saw the same free rows.
        """
        is_settled = not self.K.heavy.size or np.array_equal(free, self.exact.free)
        return self.has_stepped and is_settled and np.ptp(self.K.times_sparse(residual)) < tol

    def step(self, free: np.ndarray, residual: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        m, d = self.K.heavy.shape[1], self.K.width
        self.has_stepped = True
        S, A, sigma = self.K.single, self.A, self.sigma * free
        if free.mean() < WORTH_A_COPY:
            rows = np.flatnonzero(free)
            S, A, sigma = S.take(rows), A.take(rows, axis=1), sigma[rows]
        H = self.exact.at(free)
        inverse = np.linalg.inv(H)
        exact_residual = np.append(residual[:m], residual[d:])

        def times(p: np.ndarray) -> np.ndarray:
            pull = sigma * S.times_sparse(p)
            return p + S.combine_sparse(pull - sigma * (inverse @ (A @ pull) @ A))

        goal = S.combine_sparse(sigma * (inverse @ exact_residual @ A)) - residual[:d]
        goal[:m] = 0
        stiffness = sigma.max(initial=0) * self.row_size
        softened = sigma / (SOFTENING * max(1, stiffness / STIFF))
        step = conjugate_gradients(times, goal, 1 + S.mapped(np.square).combine_sparse(softened))
        # In float64 and on all rows, since a heavy column would magnify any error.
        change = self.K.times_sparse(step)
        exact_step = -np.linalg.solve(H, exact_residual + self.A @ (self.sigma * free * change))
        step[:m] = exact_step[:m]
        return np.append(step, exact_step[m:]), change + self.K.heavy @ step[:m]


def conjugate_gradients(times: Callable, goal: np.ndarray, diagonal: np.ndarray) -> np.ndarray:
    """A rough v with times(v) = goal, found in float32, for a matrix like this diagonal."""
    unit = float(np.abs(goal).max(initial=0)) or 1.0  # So that float32 has the range.
    r = (goal / unit).astype(np.float32)
    v = np.zeros_like(r)
    p = r / diagonal
    size = first = r @ p
    for _ in range(MOST_PRODUCTS):
        if not size > LEFT**2 * first:
            break
        product = times(p)
        t = size / (p @ product)
        v += t * p
        r -= t * product
        z = r / diagonal
        last, size = size, r @ z
        p = z + size / last * p
    return unit * v.astype(float)


def line_search(
    qp: Problem,
    start: np.ndarray,
    change: np.ndarray,
    slope: float,
    bend: float,
    sigma: np.ndarray | float,
) -> float:
    """The best t in [0, 1]: the root of the slope, which is increasing and piecewise linear."""
    x = start.clip(qp.lower, qp.upper)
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


def sampled_problem(point: Point) -> Point | None:
    """The problem on a sample, if it has plenty of rows for each column, and some in each group.

    Each row stands for EVERY rows. Times sqrt(EVERY), it has their curvature.
    """
    K, ridge = without_ridge(point.qp.Q)
    index = np.arange(0, len(point.x), EVERY)
    if K.factor is None or len(index) < 16 * K.factor.shape[1] + 500:
        return None
    Q = FastFactor(K.factor[::EVERY] * EVERY**0.5)
    part = point.restrict(index, Ridged(Q, ridge[index]) if isinstance(ridge, np.ndarray) else Q)
    return part if len(part.qp.groups) == len(point.qp.groups) else None


def rows_in_play(point: Point, reduced: np.ndarray, margin: float) -> tuple[Any, Point]:
    """Leave out of a round the rows that are clipped by more than `margin`, if they are most."""
    qp = point.qp
    near = ~is_idle(reduced, point.x, qp.lower, qp.upper, margin)
    if not (0 < 2 * near.sum() < len(near) and qp.sums(near).all()):
        return slice(None), point
    index = np.flatnonzero(near)
    return index, point.restrict(index, qp.Q.take(index))
