"""A user's arrays, checked and rewritten as a `Problem`, and the way back.

No variable may be in two rows of A_eq. Then a_i x_i is a variable whose row is a plain sum, and
sorting the variables by row gives the groups.
"""

from __future__ import annotations

from numbers import Real
from typing import Any

import numpy as np

from .arrays import as_floats
from .convexity import asymmetry, least_curvature
from .matrices import Dense
from .problem import Point, Problem

NO_BOUND = 1e20  # As in other QP solvers, a bound this large means that there is none.


class StandardForm:
    """`qp` is the user's problem in the variables scale * x[order]."""

    def __init__(self, Q: Any, p: Any, lower: Any, upper: Any, A: Any, b: Any, tol: Any) -> None:
        if tol is not None and not (isinstance(tol, Real) and 0 < float(tol) < np.inf):
            raise ValueError(f"tol must be None or a positive number, got {tol!r}")
        n = np.size(p)
        if not n:
            raise ValueError("p must have at least one entry, got none")
        Q = checked("Q", Q, (n, n))
        p = checked("p", p, (n,))
        asymmetry(Q, "Q")
        self.lower = bound("lower", lower, n, -np.inf)
        self.upper = bound("upper", upper, n, np.inf)
        A, b = equalities(A, b, n)
        self.used = A.any(axis=1)
        self.consistent = not b[~self.used].any() and bool((self.lower <= self.upper).all())

        row, grouped = np.nonzero(A)
        self.order = order = np.append(grouped, np.flatnonzero(~A.any(axis=0)))
        self.scale = scale = np.append(A[row, grouped], np.ones(n - len(grouped)))
        Q = Q + Q.T if (np.diff(order) > 0).all() else (Q + Q.T)[np.ix_(order, order)]
        Q /= 2 * scale
        Q /= scale[:, None]
        low, high = np.sort([self.lower[order] * scale, self.upper[order] * scale], axis=0)
        ends = np.count_nonzero(A[self.used], axis=1).cumsum().tolist()
        self.qp = Problem(Dense(Q), p[order] / scale, low, high, ends, b[self.used].tolist())
        examine_convexity(self.qp)

    def feasible(self, x: np.ndarray) -> bool:
        return self.consistent and self.qp.is_feasible(x)

    def inward(self, name: str, x: Any) -> np.ndarray:
        return checked(name, x, self.order.shape)[self.order] * self.scale

    def outward(self, point: Point, b: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """x and both kinds of multiplier, in the user's variables."""
        back = np.argsort(self.order)
        x = (point.x / self.scale)[back]
        for limit in (self.lower, self.upper):  # Dividing could miss a bound by rounding.
            np.copyto(x, limit, where=point.x[back] == limit * self.scale[back])
        multipliers = np.zeros(len(self.used))
        multipliers[self.used] = b
        on_bounds = np.where(point.is_free(), 0, point.grad + self.qp.spread(b)) * self.scale
        return x.clip(self.lower, self.upper), multipliers, on_bounds[back]


def examine_convexity(qp: Problem) -> None:
    """Test Q on the directions that the constraints leave open."""
    qp.convexity = "tested"
    n = len(qp.p)
    movable = np.flatnonzero(qp.lower < qp.upper)
    if not movable.size:
        return
    Q = qp.Q if movable.size == n else qp.Q.take(movable)
    groups = Point(qp, np.zeros(n), qp.p).restrict(movable, Q).qp.groups
    least = least_curvature(Q.dense(), groups)
    if least is None:
        qp.convexity = "indefinite"
    elif least.any():
        qp.least_curvature = np.bincount(movable, least, n)


def equalities(A: Any, b: Any, n: int) -> tuple[np.ndarray, np.ndarray]:
    if (A is None) != (b is None):
        raise ValueError("A_eq and b_eq must be given together")
    if A is None:
        return np.zeros((0, n)), np.zeros(0)
    b = as_floats(b, "b_eq").ravel()
    b = checked("b_eq", b, (len(b),))
    A = as_floats(A, "A_eq")
    A = checked("A_eq", np.atleast_2d(A) if A.size else np.zeros((0, n)), (len(b), n))
    shared = np.flatnonzero(np.count_nonzero(A, axis=0) > 1)
    if shared.size:
        raise ValueError(
            f"the rows of A_eq must not overlap, but variable {shared[0]} is in rows "
            f"{np.flatnonzero(A[:, shared[0]]).tolist()}"
        )
    return A, b


def checked(name: str, value: Any, shape: tuple[int, ...], allowed: float = 0.0) -> np.ndarray:
    """A float array of this shape, finite but for the one `allowed` value."""
    array = as_floats(value, name)
    if array.shape != shape:
        raise ValueError(f"{name} must have shape {shape}, got {array.shape}")
    if (bad := ~np.isfinite(array) & (array != allowed)).any():
        raise ValueError(
            f"{name} must not hold {array[bad][0]}, as it does at {np.argwhere(bad)[0]}"
        )
    return array


def bound(name: str, value: Any, n: int, absent: float) -> np.ndarray:
    value = absent if value is None else value
    value = checked(name, np.full(n, value) if np.ndim(value) == 0 else value, (n,), absent)
    return np.where(value * np.sign(absent) >= NO_BOUND, absent, value)
