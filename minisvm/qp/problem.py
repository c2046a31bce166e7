"""The one problem that every solver takes, and a point on the way to its answer.

    minimise  x'Qx/2 + p'x   subject to  lower <= x <= upper,  sum(x[group]) = total for each group

Each group is a run of consecutive variables. Those after the last group are "loose".
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from .matrices import EPS, Matrix


class Unbounded(ArithmeticError):
    """A solver has found a direction along which the objective falls for ever."""


@dataclass
class Problem:
    Q: Matrix
    p: np.ndarray
    lower: np.ndarray
    upper: np.ndarray
    ends: Sequence[int] = ()  # Where each group stops.
    totals: Sequence[float] = ()
    convex: bool = True
    # A part of a larger problem measures x from `origin`, where the objective is `constant`.
    origin: np.ndarray | float = 0.0
    constant: float = 0.0

    def __post_init__(self) -> None:
        edges = [0, *self.ends, len(self.p)]
        *self.groups, self.loose = map(slice, edges, edges[1:])

    def gradient(self, x: np.ndarray) -> np.ndarray:
        return self.Q @ (x - self.origin) + self.p

    def sums(self, x: np.ndarray) -> np.ndarray:
        """The sum of x over each group."""
        return np.array([x[group].sum() for group in self.groups])

    def spread(self, b: np.ndarray) -> np.ndarray:
        """Give each variable its group's entry of b; loose variables get 0."""
        each = np.zeros(len(self.p))
        for group, value in zip(self.groups, b):
            each[group] = value
        return each

    def is_boxed(self) -> bool:
        return bool(np.isfinite(self.upper - self.lower).all())

    def is_feasible(self, x: np.ndarray) -> bool:
        """The bounds hold exactly, and the sums to rounding error."""
        sums_hold = all(
            abs(x[group].sum() - total) <= 1e-11 * np.abs(x[group]).sum()
            for group, total in zip(self.groups, self.totals)
        )
        return sums_hold and bool(((self.lower <= x) & (x <= self.upper)).all())

    def make_feasible(self, x: np.ndarray) -> np.ndarray:
        """A feasible point near x, if the problem has any."""
        x = x.clip(self.lower, self.upper)
        for group, total in zip(self.groups, self.totals):
            _fill(x[group], self.lower[group], self.upper[group], total)
        return x


def _fill(x: np.ndarray, lower: np.ndarray, upper: np.ndarray, total: float) -> None:
    """Move variables to a bound, one after another, until x sums to total."""
    # A crumb that rounding left beside a bound would pass for a free variable.
    crumb = 16 * EPS * np.abs(x).max()
    np.copyto(x, lower, where=x - lower <= crumb)
    np.copyto(x, upper, where=upper - x <= crumb)
    missing = total - x.sum()
    if abs(missing) <= 64 * EPS * np.abs(x).sum():
        return
    order = np.argsort((x == lower) | (x == upper), kind="stable")  # Free variables first.
    goal = (upper if missing > 0 else lower)[order]
    last = np.searchsorted(np.abs(goal - x[order]).cumsum(), abs(missing) * (1 + 64 * EPS))
    x[order[:last]] = goal[:last]
    rest = total - x.sum()
    if last < len(x) and abs(rest) > 64 * EPS * np.abs(x).sum():
        i = order[last]
        x[i] = min(max(x[i] + rest, lower[i]), upper[i])


@dataclass
class Point:
    """A feasible x with grad = Qx + p. Solvers improve both in place."""

    qp: Problem
    x: np.ndarray
    grad: np.ndarray
    w: np.ndarray | None = None  # For Q = ZZ': an estimate of Z'x at the optimum.

    def objective(self) -> float:
        return float((self.x - self.qp.origin) @ (self.grad + self.qp.p)) / 2 + self.qp.constant

    def is_free(self) -> np.ndarray:
        return (self.qp.lower < self.x) & (self.x < self.qp.upper)

    def rounding(self) -> float:
        """The size of the rounding error in grad."""
        return self.qp.Q.rounding(self.x) + 4 * EPS * float(np.abs(self.qp.p).max())

    def move(self, index: np.ndarray, values: np.ndarray) -> bool:
        """Set x[index] to values and update grad. Says whether anything changed."""
        step = np.zeros(len(self.x))
        step[index] = values - self.x[index]
        if not step.any():
            return False
        self.x[index] = values  # Adding the step instead could miss a bound by rounding.
        self.grad += self.qp.Q @ step
        return True

    def restrict(self, index: np.ndarray, Q: Matrix) -> Point:
        """The smaller problem left when all but the sorted `index` stand still; Q is its matrix."""
        qp, x, grad = self.qp, self.x[index], self.grad[index]
        ends = sorted(set(np.searchsorted(index, qp.ends).tolist()) - {0})  # Drops empty groups.
        part = Problem(Q, grad, qp.lower[index], qp.upper[index], ends, convex=qp.convex)
        part.totals, part.origin, part.constant = part.sums(x).tolist(), x, self.objective()
        return Point(part, x.copy(), grad.copy())

    def is_ray(self, d: np.ndarray) -> bool:
        """Whether the objective falls for ever along d, which must keep each group's sum."""
        qp, length = self.qp, np.abs(d).sum()
        blocked = np.isfinite(np.where(d > 0, qp.upper, qp.lower))
        if np.abs(d[blocked]).sum() > 1e-9 * length:
            return False
        noise = 10 * self.rounding() + 1e-10 * np.abs(qp.p).max()
        return bool(self.grad @ d < -noise * length) and qp.Q.is_flat(d)


# A solver is a generator. It improves a point, yields after each step, and returns when it
# believes that the KKT violation is within tol, or cannot move. `solve` is the judge of that.
Steps = Iterator[Point]
