"""`solve_qp` and `certify`: the solvers and the certificate, for a problem given as arrays."""

from __future__ import annotations

import warnings
from dataclasses import dataclass
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from .arrays import checked, is_number, require
from .certificate import Certificate, Status, judge
from .convexity import tested_convexity
from .problem import Point, Problem, Solver
from .program import Program, checked_program
from .solve import MOST_STEPS, SOLVERS, ConvergenceWarning, Solution, shortfall, solve, tolerance
from .standard_form import StandardForm


class Result(NamedTuple):
    """Qx + p + A_eq' multipliers + A_ub' inequality_multipliers = bound_multipliers."""

    x: np.ndarray
    multipliers: np.ndarray  # One for each row of A_eq.
    bound_multipliers: np.ndarray  # Positive on a lower bound, negative on an upper, else 0.
    certificate: Certificate
    n_iter: int
    inequality_multipliers: np.ndarray  # One for each row of A_ub, at least 0.


@dataclass
class BoxMethod:
    """How to test, solve and judge a `Problem`. A subclass may have quicker ways."""

    solver: str | Solver = "active-set"
    max_iter: int | None = None

    def examine(self, qp: Problem) -> None:
        qp.convexity = tested_convexity(qp)

    def solve(self, qp: Problem, x0: np.ndarray, tol: float | None) -> Solution:
        max_iter = MOST_STEPS if self.max_iter is None else self.max_iter
        return solve(qp, self.solver, tol, x0=x0, max_iter=max_iter)

    def judge(self, point: Point, tol: float) -> Certificate:
        return judge(point, tol)


def solve_qp(
    Q: Any,
    p: Any,
    lower: Any = None,
    upper: Any = None,
    A_eq: Any = None,
    b_eq: Any = None,
    solver: str | Solver = "active-set",
    x0: Any = None,
    tol: float | None = None,
    max_iter: int | None = None,
    *,
    A_ub: Any = None,
    b_ub: Any = None,
) -> Result:
    """minimise x'Qx/2 + p'x  subject to  lower <= x <= upper,  A_eq x = b_eq,  A_ub x <= b_ub.

    A bound is an array, one number, or None for no bound. `tol` limits the KKT violation, and is
    near rounding error by default. Any ending but "optimal" or "stationary" warns, and is named
    in `result.certificate.status`.
    """
    require(callable(solver) or solver in SOLVERS, "solver", f"one of {list(SOLVERS)}", solver)
    program = checked_program(Q, p, lower, upper, A_eq, b_eq, A_ub, b_ub)
    return solve_program(program, BoxMethod(solver, max_iter), x0, tol)


def certify(
    Q: Any,
    p: Any,
    lower: Any,
    upper: Any,
    x: Any,
    A_eq: Any = None,
    b_eq: Any = None,
    tol: float | None = None,
    *,
    A_ub: Any = None,
    b_ub: Any = None,
) -> Certificate:
    """Judge anyone's answer x to the problem that `solve_qp` takes."""
    program = checked_program(Q, p, lower, upper, A_eq, b_eq, A_ub, b_ub)
    return certify_program(program, BoxMethod(), x, tol)


def solve_program(program: Program, method: BoxMethod, x0: Any, tol: float | None) -> Result:
    steps = method.max_iter
    is_count = steps is None or (isinstance(steps, Integral) and steps >= 0)
    require(is_count, "max_iter", "None or a whole number >= 0", steps)
    check_tol(tol)
    x0 = np.zeros(len(program.p)) if x0 is None else checked("x0", x0, program.p.shape)
    result = solve_standard(StandardForm(program), method, x0, tol)
    if not result.certificate.converged:
        warnings.warn(shortfall(result.certificate), ConvergenceWarning, stacklevel=3)
    return result


def solve_standard(
    form: StandardForm, method: BoxMethod, x0: np.ndarray, tol: float | None
) -> Result:
    qp = form.qp
    method.examine(qp)
    x = qp.make_feasible(form.inward(x0))
    needs_convexity = method.solver in ("active-set", "newton")
    if form.is_feasible(x) and not (needs_convexity and qp.convexity == "indefinite"):
        point, b, certificate, n_iter = method.solve(qp, x, tol)
    else:
        point, b, n_iter = qp.point_at(x), np.zeros(len(qp.groups)), 0
        status = Status.NON_CONVEX if form.is_feasible(x) else Status.INFEASIBLE
        certificate = method.judge(point, tolerance(point, tol))._replace(status=status)
    return Result(*form.outward(point, b), certificate, n_iter, np.zeros(0))


def certify_program(program: Program, method: BoxMethod, x: Any, tol: float | None) -> Certificate:
    check_tol(tol)
    x = checked("x", x, program.p.shape)
    return certify_standard(StandardForm(program), method, x, tol)


def certify_standard(
    form: StandardForm, method: BoxMethod, x: np.ndarray, tol: float | None
) -> Certificate:
    """Other solvers stop a hair from a constraint, so judge the point on it, and add the change."""
    qp = form.qp
    method.examine(qp)
    given = qp.point_at(form.inward(x))
    allowance = min(max(tol or 0, 1e-13), 1e-7)
    x = onto_near_bounds(given, allowance, tolerance(given, tol))
    in_box = ((qp.lower <= x) & (x <= qp.upper)).all()
    sums_are_near = (np.abs(qp.sums(given.x) - qp.totals) <= allowance * qp.sums(np.abs(x))).all()
    x = qp.make_feasible(x)
    if not (in_box and sums_are_near and form.is_feasible(x)):
        return method.judge(given, tolerance(given, tol))._replace(status=Status.INFEASIBLE)
    point = qp.point_at(x)
    certificate = method.judge(point, tolerance(point, tol))
    gap = certificate.duality_gap
    if gap is not None:
        gap += max(float((given.x - x) @ (given.grad + point.grad)) / 2, 0)
    return certificate._replace(objective=given.objective(), duality_gap=gap)


def onto_near_bounds(point: Point, allowance: float, tol: float) -> np.ndarray:
    """Near is judged by each bound's own size, or by 1 at most: never by another variable's."""
    qp, x = point.qp, point.x.copy()
    size = np.minimum(min(np.abs(x).max(), 1), qp.upper - qp.lower)
    for bound in (qp.lower, qp.upper):
        near = np.abs(x - bound) <= allowance * np.maximum(
            size, np.abs(np.nan_to_num(bound, posinf=0, neginf=0))
        )
        x[near] = bound[near]
    return x


def check_tol(tol: Any) -> None:
    require(tol is None or (is_number(tol) and tol > 0), "tol", "None or a positive number", tol)
