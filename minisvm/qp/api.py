"""`solve_qp` and `certify`: the solvers and the certificate, for a problem given as arrays.

    minimise  x'Qx/2 + p'x   subject to  lower <= x <= upper,  A_eq x = b_eq

No variable may be in two rows of A_eq. Then a_i x_i is a variable whose row is a plain sum, and
sorting the variables by row gives the groups of `Problem`.
"""

from __future__ import annotations

import warnings
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np

from .arrays import as_floats
from .certificate import Certificate, Status, judge
from .convexity import is_convex, is_symmetric
from .matrices import Dense
from .plans import SOLVERS, Options
from .problem import Point, Problem
from .progress import Callback
from .solve import ConvergenceWarning, shortfall, solve


class Result(NamedTuple):
    """At the optimum, Qx + p + A_eq' multipliers - bound_multipliers = 0."""

    x: np.ndarray
    multipliers: np.ndarray  # One for each row of A_eq.
    bound_multipliers: np.ndarray  # Positive on a lower bound, negative on an upper, else 0.
    certificate: Certificate
    n_iter: int


def solve_qp(
    Q: Any,
    p: Any,
    lower: Any,
    upper: Any,
    A_eq: Any = None,
    b_eq: Any = None,
    solver: str = "active-set",
    x0: Any = None,
    tol: float | None = None,
    max_iter: int | None = None,
    callback: Callback | None = None,
    *,
    second_order: bool = True,
    shrinking: bool = True,
) -> Result:
    """Solve a QP with Q of shape (n, n). A bound is an array, one number, or None for no bound.

    `tol` limits the KKT violation, and is near rounding error by default. Any ending but
    "optimal" or "stationary" warns, and is named in `result.certificate.status`.
    """
    if solver not in SOLVERS:
        raise ValueError(f"solver must be one of {SOLVERS}, got {solver!r}")
    if max_iter is not None and not (isinstance(max_iter, Integral) and max_iter >= 0):
        raise ValueError(f"max_iter must be None or a whole number >= 0, got {max_iter!r}")
    form = StandardForm(Q, p, lower, upper, A_eq, b_eq, tol)
    qp, name = form.qp, "active-set" if solver == "auto" and form.qp.convex else solver
    x = qp.make_feasible(np.zeros(len(qp.p)) if x0 is None else form.inward("x0", x0))
    if form.feasible(x) and (qp.convex or name not in ("active-set", "newton")):
        options = Options(name, tol, max_iter, shrinking, second_order, callback=callback)
        x, b, certificate, n_iter, grad, _ = solve(qp, options, x)
    else:
        b, n_iter, grad = np.zeros(len(qp.groups)), 0, qp.gradient(x)
        status = Status.NON_CONVEX if form.feasible(x) else Status.INFEASIBLE
        certificate = judge(Point(qp, x, grad), tol)._replace(status=status)
    if not certificate.converged:
        warnings.warn(shortfall(certificate), ConvergenceWarning, stacklevel=2)
    return Result(*form.outward(Point(qp, x, grad), b), certificate, n_iter)


def certify(
    Q: Any,
    p: Any,
    lower: Any,
    upper: Any,
    x: Any,
    A_eq: Any = None,
    b_eq: Any = None,
    tol: float | None = None,
) -> Certificate:
    """Judge anyone's answer x to the problem that `solve_qp` takes."""
    form = StandardForm(Q, p, lower, upper, A_eq, b_eq, tol)
    qp, x = form.qp, form.inward("x", x)
    feasible = form.feasible(qp.make_feasible(x))
    # Other solvers stop a hair inside or outside a constraint. Let the constraint meet them.
    hair = min(max(tol or 0, 1e-13), 1e-7)
    near = hair * np.minimum(np.abs(x).max(), qp.upper - qp.lower)
    qp.lower = np.where(np.abs(x - qp.lower) <= near, x, qp.lower)
    qp.upper = np.where(np.abs(x - qp.upper) <= near, x, qp.upper)
    sums = qp.sums(x)
    qp.totals = np.where(
        np.abs(sums - qp.totals) <= hair * qp.sums(np.abs(x)), sums, qp.totals
    ).tolist()
    certificate = judge(Point(qp, x, qp.gradient(x)), tol)
    return certificate if feasible else certificate._replace(status=Status.INFEASIBLE)


class StandardForm:
    """The user's problem, checked and rewritten as a `Problem` in the variables scale * x[order]."""

    def __init__(self, Q: Any, p: Any, lower: Any, upper: Any, A: Any, b: Any, tol: Any) -> None:
        if tol is not None and not (isinstance(tol, Real) and 0 < float(tol) < np.inf):
            raise ValueError(f"tol must be None or a positive number, got {tol!r}")
        if (A is None) != (b is None):
            raise ValueError("A_eq and b_eq must be given together")
        if not (n := np.size(p)):
            raise ValueError("p must have at least one entry, got none")
        Q, p = checked("Q", Q, (n, n)), checked("p", p, (n,))
        if not is_symmetric(Q):
            raise ValueError("Q must be symmetric; (Q + Q.T) / 2 has the same objective")
        self.lower, self.upper = bound("lower", lower, n, -np.inf), bound("upper", upper, n, np.inf)
        b = checked("b_eq", np.ravel([] if b is None else b), (np.size([] if b is None else b),))
        A = (
            checked("A_eq", np.atleast_2d(A), (len(b), n))
            if len(b) or np.size([] if A is None else A)
            else np.zeros((0, n))
        )
        if (shared := np.flatnonzero(np.count_nonzero(A, axis=0) > 1)).size:
            raise ValueError(
                f"the rows of A_eq must not overlap, but variable {shared[0]} is in rows "
                f"{np.flatnonzero(A[:, shared[0]]).tolist()}"
            )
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
        self.qp = qp = Problem(Dense(Q), p[order] / scale, low, high, ends, b[self.used].tolist())
        movable = np.flatnonzero(low < high)
        if movable.size:
            part = (
                Point(qp, np.zeros(n), qp.p)
                .restrict(movable, qp.Q if movable.size == n else qp.Q.take(movable))
                .qp
            )
            qp.convex = is_convex(part.Q.dense(), part.groups)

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
    return checked(name, np.full(n, value) if np.ndim(value) == 0 else value, (n,), absent)
