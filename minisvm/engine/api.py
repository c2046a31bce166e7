"""The reference's `solve_qp` and `certify`, on the tuned solvers and with progress reports."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..qp.api import Result, certify_program, solve_program
from ..qp.arrays import require
from ..qp.certificate import Certificate
from ..qp.problem import Problem, Solver
from ..qp.program import BoxMethod, checked_program
from ..qp.solve import Solution
from .certificate import examine, full_judge
from .plans import SOLVER_NAMES, Options
from .progress import Callback
from .solve import tuned_solve
from .threads import own_threads


@dataclass
class TunedMethod(BoxMethod):
    options: Options = Options()  # noqa: RUF009 (it cannot change)
    examine = staticmethod(examine)
    judge = staticmethod(full_judge)

    def run(self, qp: Problem, x0: np.ndarray, tol: float | None, steps: int | None) -> Solution:
        is_exact = self.solver == "auto" and qp.convexity != "indefinite"
        solver = "active-set" if is_exact else self.solver
        return tuned_solve(qp, self.options._replace(solver=solver, tol=tol, max_iter=steps), x0)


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
    callback: Callback | None = None,
    *,
    A_ub: Any = None,
    b_ub: Any = None,
    second_order: bool = True,
    shrinking: bool = True,
) -> Result:
    """minimise x'Qx/2 + p'x  subject to  lower <= x <= upper,  A_eq x = b_eq,  A_ub x <= b_ub.

    A bound is an array, one number, or None for no bound. `tol` is near rounding error by default.
    Any ending but "optimal" or "stationary" warns, and is named in `result.certificate.status`.
    """
    require(callable(solver) or solver in SOLVER_NAMES, "solver", f"one of {SOLVER_NAMES}", solver)
    program = checked_program(Q, p, lower, upper, A_eq, b_eq, A_ub, b_ub)
    options = Options(shrinking=shrinking, second_order=second_order, callback=callback)
    with own_threads(work=(len(program.p) + len(program.c)) ** 3):
        return solve_program(program, TunedMethod(solver, tol, max_iter, options=options), x0)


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
    with own_threads(work=(len(program.p) + len(program.c)) ** 3):
        return certify_program(program, TunedMethod(tol=tol), x)
