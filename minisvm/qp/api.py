"""`solve_qp` and `certify`: the solvers and the certificate, for a problem given as arrays."""

from __future__ import annotations

import warnings
from typing import Any, NamedTuple

import numpy as np

from .arrays import checked, require
from .certificate import Certificate, Status
from .general import certify_general, solve_general
from .problem import Solver
from .program import BoxMethod, Program, allowance, checked_program, least_size
from .solve import SOLVERS, ConvergenceWarning, shortfall
from .standard_form import certify_standard, has_standard_form, solve_standard


class Result(NamedTuple):
    """Qx + p + A_eq' multipliers + A_ub' inequality_multipliers = bound_multipliers."""

    x: np.ndarray
    multipliers: np.ndarray  # One for each row of A_eq.
    bound_multipliers: np.ndarray  # Positive on a lower bound, negative on an upper, else 0.
    certificate: Certificate
    n_iter: int
    inequality_multipliers: np.ndarray  # One for each row of A_ub, at least 0.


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
    names = list(SOLVERS)
    require(callable(solver) or solver in names, "solver", f"one of {names}", solver)
    program = checked_program(Q, p, lower, upper, A_eq, b_eq, A_ub, b_ub)
    return solve_program(program, BoxMethod(solver, tol, max_iter), x0)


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
    return certify_program(program, BoxMethod(tol=tol), x)


def solve_program(program: Program, method: BoxMethod, x0: Any) -> Result:
    x = np.zeros(len(program.p)) if x0 is None else checked("x0", x0, program.p.shape)
    rows = np.isfinite(program.c)
    y = np.zeros(len(rows))
    finite = program if rows.all() else program.with_rows(rows)
    solve_it = solve_standard if has_standard_form(finite) else solve_general
    x, y[rows], on_bounds, certificate = solve_it(finite, method, x)
    if not certificate.converged:
        warnings.warn(shortfall(certificate), ConvergenceWarning, stacklevel=3)
    is_inequality = program.is_inequality
    return Result(x, y[~is_inequality], on_bounds, certificate, method.n_iter, y[is_inequality])


def certify_program(program: Program, method: BoxMethod, x: Any) -> Certificate:
    """Other solvers stop a hair from a constraint, so judge the point on it, and add the change."""
    given = checked("x", x, program.p.shape)
    program = program.with_rows(np.isfinite(program.c))
    Q, p, lower, upper = program[:4]
    x, near = given.copy(), allowance(method.tol)
    for bound in (lower, upper):
        size = np.maximum(np.abs(x), np.minimum(least_size(x), upper - lower))
        np.copyto(x, bound, where=np.abs(x - bound) <= near * size)
    certify_it = certify_standard if has_standard_form(program) else certify_general
    x, _, _, certificate = certify_it(program, method, x)

    loss = max(float((given - x) @ (Q @ (given + x) / 2 + p)), 0)
    length = np.maximum(np.abs(x), least_size(x)).sum()
    small = certificate.tol * length + near * np.abs(x) @ (np.abs(Q @ x) + np.abs(p))
    gap = certificate.duality_gap
    return certificate._replace(
        status=Status.NOT_OPTIMAL if loss > small and certificate.converged else certificate.status,
        objective=program.objective(given),
        duality_gap=None if gap is None else gap + loss,
        primal_residual=program.excess(given),
    )
