"""Many small problems as one array, so that each NumPy call serves all of them.

Row k of every array belongs to problem k, and its variable v is variable index[k, v] of one large
Q. Short problems are padded with variables whose bounds are both 0, which can never move. Every
bound is finite, and every variable is in a group. As in `Problem`, a group is a run of variables.
"""

from __future__ import annotations

from dataclasses import dataclass
from itertools import repeat
from typing import NamedTuple

import numpy as np

from ...qp.certificate import Certificate, Status
from ...qp.matrices import EPS
from ...qp.problem import SUM_ERROR
from ..certificate import curved_gain, snap_to_bounds


class Product(NamedTuple):
    """Qx for each problem, with all that a certificate must know of its rounding."""

    values: np.ndarray
    error: np.ndarray
    w: np.ndarray | None = None  # For Q = ZZ': the values are Zw,
    w_error: np.ndarray | float = 0.0  # and w is within this distance of Z'x.


@dataclass
class Batch:
    """What `Problem` and `Point` hold, with one row a problem."""

    index: np.ndarray
    p: np.ndarray
    lower: np.ndarray
    upper: np.ndarray
    groups: np.ndarray  # Shape (problems, groups, n): whether each variable is in each group.
    totals: np.ndarray  # Shape (problems, groups).
    x: np.ndarray
    grad: np.ndarray

    def __len__(self) -> int:
        return len(self.x)

    def __getitem__(self, problems: np.ndarray | slice) -> Batch:
        return Batch(*(array[problems] for array in vars(self).values()))

    def restrict(self, chosen: np.ndarray) -> Batch:
        """As `Point.restrict`, with a row of variables chosen for each problem."""
        places = flat_places(chosen, self.x.shape[1])
        arrays = self.index, self.lower, self.upper, self.x, self.grad
        index, lower, upper, x, grad = (array.take(places) for array in arrays)
        groups = np.stack([group.take(places) for group in self.groups.swapaxes(0, 1)], axis=1)
        return Batch(index, grad, lower, upper, groups, sums(groups, x), x, grad)

    def is_free(self) -> np.ndarray:
        return (self.lower < self.x) & (self.x < self.upper)

    def is_feasible(self) -> np.ndarray:
        """The bounds hold exactly, and the sums to eleven digits."""
        missing = np.abs(sums(self.groups, self.x) - self.totals)
        sums_hold = (missing <= 1e-11 * sums(self.groups, np.abs(self.x))).all(axis=1)
        return sums_hold & ((self.lower <= self.x) & (self.x <= self.upper)).all(axis=1)

    def spread(self, b: np.ndarray) -> np.ndarray:
        """Give each variable its group's entry of b."""
        return b if b.shape[1] == 1 else np.einsum("kg,kgv->kv", b, self.groups)

    def extremes(self, error: np.ndarray | float = 0.0) -> tuple[np.ndarray, np.ndarray]:
        """In each group, the least grad that can rise and the greatest that can fall."""
        can_rise = self.groups & (self.x < self.upper)[:, None]
        can_fall = self.groups & (self.x > self.lower)[:, None]
        rising = np.where(can_rise, (self.grad - error)[:, None], np.inf)
        falling = np.where(can_fall, (self.grad + error)[:, None], -np.inf)
        return rising.min(axis=2), falling.max(axis=2)

    def violation(self, error: np.ndarray | float = 0.0) -> np.ndarray:
        """As `kkt_violation`."""
        least, greatest = self.extremes(error)
        return (greatest - least).max(axis=1, initial=0)

    def multipliers(self) -> np.ndarray:
        """As `group_multipliers`."""
        free = self.groups & self.is_free()[:, None]
        counts = count(free)
        b = -sums(free, self.grad) / np.maximum(counts, 1)
        lacking = np.flatnonzero(~counts.all(axis=1))
        if lacking.size:
            ends = np.array(self[lacking].extremes())
            finite = np.isfinite(ends)
            middle = np.where(finite, ends, 0).sum(axis=0) / np.maximum(finite.sum(axis=0), 1)
            b[lacking] = np.where(counts[lacking], b[lacking], -middle)
        return b

    def reduced_gradient(self) -> np.ndarray:
        return self.grad + self.spread(self.multipliers())

    def make_feasible(self) -> None:
        """As `snapped`: move variables to a bound, the free ones first, until the sums hold."""
        size = np.abs(self.x).max(axis=1, keepdims=True)
        snap_to_bounds(self.x, self.lower, self.upper, 16 * EPS * size)
        for members, total in zip(self.groups.swapaxes(0, 1), self.totals.T):
            error = SUM_ERROR * dots(members, np.abs(self.x))
            lone = np.flatnonzero(count(members & self.is_free()) == 1)
            x = self.x[lone]
            snap_to_bounds(x, self.lower[lone], self.upper[lone], error[lone, None] * members[lone])
            self.x[lone] = x
            missing = total - dots(members, self.x)
            wrong = np.flatnonzero(np.abs(missing) > error)
            if wrong.size:
                self.x[wrong] = self[wrong].filled(members[wrong], missing[wrong, None])

    def filled(self, members: np.ndarray, missing: np.ndarray) -> np.ndarray:
        """x, with what is missing from the members' sum put into one after another."""
        goal = np.where(missing > 0, self.upper, self.lower)
        room = np.abs(goal - self.x) * members
        order = flat_places(np.argsort(~self.is_free(), axis=1, kind="stable"), room.shape[1])
        before = np.empty_like(room)
        before.put(order, room.take(order).cumsum(axis=1) - room.take(order))
        step = (np.abs(missing) - before).clip(min=0) * members
        return np.where(members & (step >= room), goal, self.x + np.sign(missing) * step)


def sums(groups: np.ndarray, values: np.ndarray) -> np.ndarray:
    """The sum of the values over each group of each problem."""
    return np.einsum("kgv,kv->kg", groups, values)


def count(mask: np.ndarray) -> np.ndarray:
    """How many are true in each row. On short rows `einsum` is three times as quick as `sum`."""
    return np.einsum("...v->...", mask, dtype=np.int32)


def dots(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """a.b for each problem."""
    return np.einsum("kv,kv->k", a, b)


def flat_places(chosen: np.ndarray, n: int) -> np.ndarray:
    """Where each problem's chosen variables lie in a flattened array with n to a row."""
    return chosen + n * np.arange(len(chosen))[:, None]


def judge_batch(
    batch: Batch, product: Product, tol: np.ndarray, convexity: str, least_curvature: float
) -> list[Certificate | None]:
    """The proof for each problem that is optimal, and None for any other.

    The gradient must be `product.values + p`, and Q must not be known to be indefinite.
    """
    error = product.error + np.minimum(EPS * np.abs(batch.grad), product.error / EPS)
    objective = dots(batch.x, batch.grad + batch.p) / 2
    violation = batch.violation()
    worst_violation = batch.violation(error)
    gap = duality_gaps(batch, error, least_curvature) + (2 * product.w_error) ** 2 / 2
    optimal = batch.is_feasible() & (worst_violation <= tol) & np.isfinite(objective + gap)
    if least_curvature < 0:  # As in `full_judge`.
        room = (batch.upper - batch.lower).sum(axis=1)
        optimal &= gap <= duality_gaps(batch, error, 0.0) + tol * room

    bound = gap if convexity in ("known", "tested") else np.full(len(batch), None)
    figures = (objective, violation, bound, tol, worst_violation - violation)
    fields = zip(repeat(Status.OPTIMAL), *(each.tolist() for each in figures), repeat(convexity))
    return [Certificate(*row) if proved else None for proved, row in zip(optimal.tolist(), fields)]


def duality_gaps(batch: Batch, error: np.ndarray, curvature: float) -> np.ndarray:
    """What each variable could gain by moving alone, up or down, summed for each problem."""
    b = batch.multipliers()
    reduced = batch.grad + batch.spread(b)
    up = curved_gain(curvature, error - reduced, batch.upper - batch.x)
    down = curved_gain(curvature, error + reduced, batch.x - batch.lower)
    missing = sums(batch.groups, batch.x) - batch.totals
    return np.maximum(up, down).sum(axis=1) + dots(np.abs(b), np.abs(missing))
