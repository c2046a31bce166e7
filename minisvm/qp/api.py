"""`solve_qp` and `certify`: the solvers and the certificate, for a problem given as arrays.

minimise  x'Qx/2 + p'x   subject to  lower <= x <= upper,  A_eq x = b_eq
"""

from __future__ import annotations

import warnings
from contextlib import nullcontext
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from .certificate import Certificate, Status, judge
from .methods import Options
from .problem import Solver
from .progress import Callback, ConvergenceWarning, shortfall
from .solve import SOLVER_NAMES, is_plain, solve, threads
from .standard_form import StandardForm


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
    solver: str | Solver = "active-set",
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
    if not callable(solver) and solver not in SOLVER_NAMES:
        raise ValueError(f"solver must be one of {SOLVER_NAMES} or a function, got {solver!r}")
    if max_iter is not None and not (isinstance(max_iter, Integral) and max_iter >= 0):
        raise ValueError(f"max_iter must be None or a whole number >= 0, got {max_iter!r}")
    with nullcontext() if is_plain(solver, np.size(p)) else threads(np.size(p) ** 3):
        form = StandardForm(Q, p, lower, upper, A_eq, b_eq, tol)
        qp = form.qp
        if solver == "auto" and qp.convex:
            solver = "active-set"
        x = qp.make_feasible(np.zeros(len(qp.p)) if x0 is None else form.inward("x0", x0))
        if form.feasible(x) and (qp.convex or solver not in ("active-set", "newton")):
            options = Options(solver, tol, max_iter, shrinking, second_order, callback=callback)
            point, b, certificate, n_iter = solve(qp, options, x)
        else:
            point, b, n_iter = qp.point_at(x), np.zeros(len(qp.groups)), 0
            status = Status.NON_CONVEX if form.feasible(x) else Status.INFEASIBLE
            certificate = judge(point, tol)._replace(status=status)
    if not certificate.converged:
        warnings.warn(shortfall(certificate), ConvergenceWarning, stacklevel=2)
    return Result(*form.outward(point, b), certificate, n_iter)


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
    with threads(np.size(p) ** 3):
        form = StandardForm(Q, p, lower, upper, A_eq, b_eq, tol)
    qp = form.qp
    x = form.inward("x", x)
    feasible = form.feasible(qp.make_feasible(x))
    # Other solvers stop just inside or outside a constraint. Let the constraint meet them.
    allowance = min(max(tol or 0, 1e-13), 1e-7)
    near = allowance * np.minimum(np.abs(x).max(), qp.upper - qp.lower)
    qp.lower = np.where(np.abs(x - qp.lower) <= near, x, qp.lower)
    qp.upper = np.where(np.abs(x - qp.upper) <= near, x, qp.upper)
    sums = qp.sums(x)
    sums_are_near = np.abs(sums - qp.totals) <= allowance * qp.sums(np.abs(x))
    qp.totals = np.where(sums_are_near, sums, qp.totals).tolist()
    certificate = judge(qp.point_at(x), tol)
    return certificate if feasible else certificate._replace(status=Status.INFEASIBLE)
