"""The one problem that every solver takes, and a point on the way to its answer.

    minimise  x'Qx/2 + p'x   subject to  lower <= x <= upper,  sum(x[group]) = total for each group

Each group is a run of consecutive variables. Those after the last group are "loose".
"""

from __future__ import annotations

from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass

import numpy as np

from .matrices import EPS, Factor, Matrix

SUM_ERROR = 64 * EPS  # Of the sum of |x|. A group that misses its total by less is left alone.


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
    # That Q is positive semidefinite is "known", "tested" or "assumed"; or Q is "indefinite".
    convexity: str = "untested"
    # A part of a larger problem measures x from `origin`, where the objective is `constant`.
    origin: np.ndarray | float = 0.0
    constant: float = 0.0

    def __post_init__(self) -> None:
        edges = [0, *self.ends, len(self.p)]
        spans = [slice(start, stop) for start, stop in zip(edges, edges[1:])]
        self.groups = spans[:-1]
        self.loose = spans[-1]
        if self.convexity == "untested":
            self.convexity = self.Q.convexity

    def gradient(self, x: np.ndarray) -> np.ndarray:
        return self.Q @ (x - self.origin) + self.p

    def point_at(self, x: np.ndarray) -> Point:
        """x with its gradient computed afresh."""
        w = self.Q.combine(x - self.origin) if isinstance(self.Q, Factor) else None
        return Point(self, x, self.gradient(x), w)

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
        """The bounds hold exactly, and the sums to eleven digits."""
        for group, total in zip(self.groups, self.totals):
            if not abs(x[group].sum() - total) <= 1e-11 * np.abs(x[group]).sum():
                return False
        return bool(((self.lower <= x) & (x <= self.upper)).all())

    def make_feasible(self, x: np.ndarray) -> np.ndarray:
        """A feasible point near x, if the problem has any."""
        x = x.clip(self.lower, self.upper)
        for group, total in zip(self.groups, self.totals):
            fill(x[group], self.lower[group], self.upper[group], total)
        return x


def fill(x: np.ndarray, lower: np.ndarray, upper: np.ndarray, total: float) -> None:
    """Move variables to a bound, one by one and the free ones first, until x sums to total."""
    missing = total - x.sum()
    if abs(missing) <= SUM_ERROR * np.abs(x).sum():
        return
    order = np.argsort((x == lower) | (x == upper), kind="stable")
    goal = (upper if missing > 0 else lower)[order]
    room = np.abs(goal - x[order])
    last = np.searchsorted(room.cumsum(), abs(missing) * (1 + SUM_ERROR))
    x[order[:last]] = goal[:last]
    rest = total - x.sum()
    if last < len(x) and abs(rest) > SUM_ERROR * np.abs(x).sum():
        i = order[last]
        x[i] = np.clip(x[i] + rest, lower[i], upper[i])


@dataclass
class Point:
    """A feasible x with grad = Qx + p. Solvers improve both in place."""

    qp: Problem
    x: np.ndarray
    grad: np.ndarray
    w: np.ndarray | None = None  # Z'x, in a fresh point of a problem with Q = ZZ'.

    def objective(self) -> float:
        return float((self.x - self.qp.origin) @ (self.grad + self.qp.p)) / 2 + self.qp.constant

    def is_free(self) -> np.ndarray:
        return (self.qp.lower < self.x) & (self.x < self.qp.upper)

    def product_error(self) -> np.ndarray:
        """How far each entry of Qx may be from its true value."""
        return self.qp.Q.rounding_error(self.x)

    def rounding_error(self) -> np.ndarray:
        """The same for a fresh grad."""
        error = self.product_error()
        adding_p = np.minimum(EPS * np.abs(self.grad), error / EPS)  # Adding p to 0 is exact.
        return error + adding_p

    def noise(self) -> float:
        """The size of a gradient that means nothing, for rounding in Q, x or p could explain it."""
        return float(self.rounding_error().max() + 4 * EPS * np.abs(self.qp.p).max())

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
        qp = self.qp
        x = self.x[index]
        grad = self.grad[index]
        ends = sorted(set(np.searchsorted(index, qp.ends).tolist()) - {0})  # Drops empty groups.
        part = Problem(Q, grad, qp.lower[index], qp.upper[index], ends, convexity=qp.convexity)
        part.totals = part.sums(x).tolist()
        part.origin = x
        part.constant = self.objective()
        return Point(part, x.copy(), grad.copy())


# A solver is a generator. It improves a point, yields after each step, and returns when it
# believes that the KKT violation is within tol, or cannot move. `solve` is the judge of that.
Steps = Generator[Point, None, None]
Solver = Callable[[Point, float], Steps]
