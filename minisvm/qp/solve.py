"""Run a solver until a fresh gradient certifies its answer, or until it is clear that none will."""

from __future__ import annotations

import sys
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import Any, NamedTuple

import numpy as np

from .certificate import Certificate, Status, group_multipliers, judge
from .methods import SMALL, SOLVERS, Method, Options
from .problem import Point, Problem, Unbounded
from .progress import Reporter, Watch

try:
    from . import fast
    from .fast import SOLVERS as FAST_SOLVERS
except ImportError:  # The folder may be deleted.
    fast, FAST_SOLVERS = None, ()  # type: ignore[assignment]

SOLVER_NAMES = ("auto", *SOLVERS, *FAST_SOLVERS)
IDLE_ATTEMPTS = 3  # So many in a row without progress make a stall.
Scale = Callable[[Point], float]


class Solution(NamedTuple):
    point: Point
    b: np.ndarray  # The multiplier of each group.
    certificate: Certificate
    n_iter: int


def solve(
    qp: Problem, options: Options, x0: np.ndarray | None = None, scale: Scale | None = None
) -> Solution:
    """Solve a feasible problem. The x returned is feasible whatever the status.

    `scale` gives the size of the gradient differences that matter to the caller, which the
    tolerance follows. It may exceed 1 only if the caller divides the answer by it.
    """
    plain = is_plain(options.solver, len(qp.p))
    method = Method(qp, options) if plain else fast.planner(qp, options)
    reporter = Reporter(options.callback, options.verbose, method.limit)
    watch = Watch()
    point = method.fresh_point(np.zeros(len(qp.p)) if x0 is None else x0)
    ending = None
    while True:
        certificate = judge(point, tolerance(point, options.tol, scale), brief=not point.x.any())
        if certificate.converged:
            break
        watch.note(certificate.kkt_violation, certificate.duality_gap)
        ending = ending or why_stop(certificate, reporter, watch)
        if ending:
            certificate = certificate._replace(status=ending)
            break
        plan = method.plan(point, certificate, setback=watch.idle > 0)
        trial = plan.start(point)
        try:
            if not plan.run(trial, aim(certificate, options.tol), reporter):
                watch.idle += 1
        except Unbounded:
            ending = Status.UNBOUNDED
        point = method.fresh_point(trial.x, trial.w)  # A solver's own gradient has drifted.
    reporter.write(certificate)
    return Solution(point, group_multipliers(point), certificate, reporter.n_iter)


def why_stop(certificate: Certificate, reporter: Reporter, watch: Watch) -> Status | None:
    if reporter.is_spent():
        return Status.MAX_ITER
    # Then no violation is small enough, and what is left of it is far below the noise anyway.
    error = certificate.rounding_error
    lost_in_rounding = error > certificate.tol and error > 10 * certificate.kkt_violation
    if lost_in_rounding or watch.idle >= IDLE_ATTEMPTS:
        return Status.STALLED
    return None


def tolerance(point: Point, tol: float | None, scale: Scale | None) -> float | None:
    """The smaller of tol and tol times the caller's scale; up to the larger, if noise demands."""
    if tol is None or scale is None:
        return tol
    scaled = tol * scale(point)
    if scaled == tol:
        return tol
    return min(max(tol, scaled), max(min(tol, scaled), 4 * point.noise()))


def aim(certificate: Certificate, tol: float | None) -> float | None:
    """The violation for a solver to reach, so that there is room for rounding error within tol."""
    if tol is None:
        return None
    # The scale was read off this point, so do not trust it far beyond the present accuracy.
    allowed = max(certificate.tol, min(tol, certificate.kkt_violation / 1000))
    error = certificate.rounding_error
    room = max(allowed - 10 * error, (allowed - error) / 10, error / 20)
    return 0.95 * room  # A little lower, since the solver's gradient drifts.


def is_plain(solver: object, size: int) -> bool:
    """Whether a job runs the reference code alone: a small one, if it names a reference solver."""
    return fast is None or (size <= SMALL and (callable(solver) or solver in SOLVERS))


def threads(work: float = 0, most: int = sys.maxsize) -> AbstractContextManager[Any]:
    """The context for a whole job, whose largest product has `work` multiplications.

    In it the fast code may share the job between at most `most` cores.
    """
    return nullcontext() if fast is None else fast.own_threads(most, work)
