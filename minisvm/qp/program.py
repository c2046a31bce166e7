"""A quadratic program as a user gives it, checked; and the method for the box QPs it comes to.

minimise  x'Qx/2 + p'x   subject to  lower <= x <= upper,  and  Bx = c  or  Bx <= c  by row.
"""

from __future__ import annotations

from dataclasses import dataclass
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from .arrays import as_floats, checked, is_number, require
from .certificate import Certificate, Status, judge
from .convexity import asymmetry, tested_convexity
from .problem import Problem, Solver
from .solve import MOST_STEPS, Solution, solve

NO_BOUND = 1e20  # As in other QP solvers, a bound this large means that there is none.


class Program(NamedTuple):
    Q: np.ndarray
    p: np.ndarray
    lower: np.ndarray
    upper: np.ndarray
    B: np.ndarray
    c: np.ndarray
    is_inequality: np.ndarray

    @property
    def least_y(self) -> np.ndarray:
        """The multiplier of an inequality is never negative."""
        return np.where(self.is_inequality, 0, -np.inf)

    def objective(self, x: np.ndarray) -> float:
        return float(x @ (self.Q @ x / 2 + self.p))

    def row_excess(self, x: np.ndarray) -> np.ndarray:
        """By how much x breaks each row."""
        r = self.B @ x - self.c
        return np.where(self.is_inequality, np.maximum(r, 0), np.abs(r))

    def excess(self, x: np.ndarray) -> float:
        """The primal residual: the most that x breaks a row or a bound by."""
        each = np.concatenate([self.row_excess(x), self.lower - x, x - self.upper])
        return float(each.max(initial=0))

    def with_rows(self, rows: np.ndarray) -> Program:
        return self._replace(B=self.B[rows], c=self.c[rows], is_inequality=self.is_inequality[rows])


class Answer(NamedTuple):
    x: np.ndarray
    y: np.ndarray  # The multipliers of the rows,
    on_bounds: np.ndarray  # and of the bounds.
    certificate: Certificate

    def ending(self, status: Status) -> Answer:
        return self._replace(certificate=self.certificate._replace(status=status))


@dataclass
class BoxMethod:
    """How to test, solve and judge a `Problem`. A subclass may have quicker ways."""

    solver: str | Solver = "active-set"
    tol: float | None = None  # Of the whole program.
    max_iter: int | None = None
    n_iter: int = 0  # Of all its solves so far.
    judge = staticmethod(judge)

    def __post_init__(self) -> None:
        tol, steps = self.tol, self.max_iter
        is_count = steps is None or (isinstance(steps, Integral) and steps >= 0)
        require(is_count, "max_iter", "None or a whole number >= 0", steps)
        is_positive = tol is None or (is_number(tol) and tol > 0)
        require(is_positive, "tol", "None or a positive number", tol)

    def examine(self, qp: Problem) -> None:
        qp.convexity = tested_convexity(qp)

    def run(self, qp: Problem, x0: np.ndarray, tol: float | None, steps: int | None) -> Solution:
        return solve(qp, self.solver, tol, x0=x0, max_iter=MOST_STEPS if steps is None else steps)

    def solve(self, qp: Problem, x0: np.ndarray, tol: float | None) -> Solution:
        steps_left = None if self.max_iter is None else self.max_iter - self.n_iter
        solution = self.run(qp, x0, tol, steps_left)
        self.n_iter += solution.n_iter
        return solution


def allowance(tol: float | None) -> float:
    """How far a point may be from a constraint, and count as on it, as a share of their size."""
    return min(max(tol or 0, 1e-13), 1e-7)


def least_size(x: np.ndarray) -> float:
    """The size to assume for a variable near 0. A huge one beside it must excuse nothing."""
    return float(min(np.abs(x).max(), 1))


def checked_program(
    Q: Any, p: Any, lower: Any, upper: Any, A_eq: Any, b_eq: Any, A_ub: Any, b_ub: Any
) -> Program:
    n = as_floats("p", p).size
    if not n:
        raise ValueError("p must have at least one entry, got none")
    Q = checked("Q", Q, (n, n))
    if asymmetry("Q", Q):
        Q = (Q + Q.T) / 2
    p = checked("p", p, (n,))
    lower = checked_bound("lower", lower, n, absent=-np.inf)
    upper = checked_bound("upper", upper, n, absent=np.inf)
    A, b = checked_constraints("eq", A_eq, b_eq, n, absent=0.0)
    G, h = checked_constraints("ub", A_ub, b_ub, n, absent=np.inf)
    is_inequality = np.repeat([False, True], [len(b), len(h)])
    return Program(Q, p, lower, upper, np.vstack([A, G]), np.append(b, h), is_inequality)


def checked_bound(name: str, value: Any, n: int, absent: float) -> np.ndarray:
    """An array, one number, or None for no bound."""
    value = as_floats(name, absent if value is None else value)
    value = checked(name, value if value.ndim else np.full(n, value), (n,), absent)
    return np.where(value * np.sign(absent) >= NO_BOUND, absent, value)


def checked_constraints(kind: str, A: Any, b: Any, n: int, absent: float) -> tuple[np.ndarray, ...]:
    """Some rows, or a single one, and their right-hand sides."""
    if (A is None) != (b is None):
        raise ValueError(f"A_{kind} and b_{kind} must be given together")
    if A is None:
        return np.zeros((0, n)), np.zeros(0)
    b = as_floats(f"b_{kind}", b).ravel()
    b = checked_bound(f"b_{kind}", b, len(b), absent)
    A = as_floats(f"A_{kind}", A)
    return checked(f"A_{kind}", np.atleast_2d(A) if A.size else np.zeros((0, n)), (len(b), n)), b
