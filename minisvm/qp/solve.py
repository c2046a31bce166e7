"""Run a solver, compute the gradient afresh, and let the certificate judge."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import closing
from functools import partial
from itertools import islice
from typing import NamedTuple

import numpy as np

from .active_set import active_set
from .arrays import is_number, require
from .certificate import NEAR_NOISE, Certificate, Status, group_multipliers, judge
from .problem import Point, Problem, Solver, Unbounded
from .rays import looking_for_rays
from .shrinking import shrinking
from .smo import smo

full_smo: Solver = partial(shrinking, smo, 1000)
SOLVERS: dict[str, Solver] = {"active-set": active_set, "smo": full_smo}
ATTEMPTS = 12  # A solver's gradient drifts, and shrinking guesses, so it may have to go on.
MOST_STEPS = 2_000_000  # SMO can make steady progress and still need days.

# How large a difference of gradients is, at this point, beside a label of 1. See `tolerance`.
Scale = Callable[[Point], float]


class Solution(NamedTuple):
    point: Point
    b: np.ndarray  # The multiplier of each group.
    certificate: Certificate
    n_iter: int


def solve(
    qp: Problem,
    solver: str | Solver = "smo",
    tol: float | None = 1e-3,
    scale: Scale | None = None,
    x0: np.ndarray | None = None,
    max_iter: int = MOST_STEPS,
) -> Solution:
    """Solve a feasible problem. The x returned is feasible whatever the status."""
    require(callable(solver) or solver in list(SOLVERS), "solver", f"in {list(SOLVERS)}", solver)
    require(tol is None or (is_number(tol) and tol > 0), "tol", "a positive number", tol)
    point = qp.point_at(qp.make_feasible(np.zeros(len(qp.p)) if x0 is None else x0))
    certificate = judge(point, tolerance(point, tol, scale))
    method = solver if callable(solver) else SOLVERS[solver]
    if method is active_set and qp.convexity == "indefinite":  # Its steps could lead uphill.
        method = full_smo
    if method is not active_set and not qp.is_boxed():
        method = partial(looking_for_rays, method, active_set)

    n_iter = 0
    ending = None
    for _ in range(ATTEMPTS):
        if certificate.converged or ending or is_lost_in_rounding(certificate):
            break
        # The tolerance was read off this point, so trust it for three more digits at most.
        room = 0.9 * certificate.tol - certificate.rounding_error
        aim = max(room, certificate.kkt_violation / 1000)
        try:
            with closing(method(point, aim)) as steps:
                for _ in islice(steps, max_iter - n_iter):
                    n_iter += 1
            ending = Status.MAX_ITER if n_iter == max_iter else None
        except Unbounded:
            ending = Status.UNBOUNDED
        point = qp.point_at(qp.make_feasible(point.x))
        certificate = judge(point, tolerance(point, tol, scale))
    if not certificate.converged:
        certificate = certificate._replace(status=ending or Status.STALLED)
    return Solution(point, group_multipliers(point), certificate, n_iter)


def tolerance(point: Point, tol: float | None, scale: Scale | None = None) -> float:
    """The violation to allow. Where the scale is small, tighten tol, but not into rounding error.

    A scale may exceed 1 only if the answer will be divided by it. With no tol, allow little more
    than rounding error, and never a real part of the gradient.
    """
    if tol is None:
        p = point.qp.p
        size = max(np.abs(p).max(), np.abs(point.grad - p).max()) if p.any() else np.inf
        return float(min(NEAR_NOISE * point.noise(), 1e-7 * size))
    scaled = tol if scale is None else tol * scale(point)
    if scaled == tol:
        return tol
    tight, loose = sorted([tol, scaled])
    return min(max(tight, 4 * point.noise()), loose)


def is_lost_in_rounding(certificate: Certificate) -> bool:
    """Whether no violation is small enough, and what is left of it is far below the noise."""
    error = certificate.rounding_error
    return error > certificate.tol and error > 10 * certificate.kkt_violation


class ConvergenceWarning(UserWarning):
    """A solve ended short of optimal."""


def shortfall(certificate: Certificate) -> str:
    """The words of that warning."""
    advice = {
        Status.MAX_ITER: "Raise max_iter.",
        Status.STALLED: "Scale the data, raise tol, lower C, or try another solver.",
        Status.INFEASIBLE: "No point meets the constraints.",
        Status.UNBOUNDED: "The objective falls without limit.",
        Status.NON_CONVEX: "Q has a negative eigenvalue; solver='smo' finds a stationary point.",
    }
    return f"The solve ended as {certificate}. {advice[certificate.status]}"
