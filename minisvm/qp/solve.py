"""Run a solver until a fresh gradient certifies its answer, or until it is clear that none will."""

from __future__ import annotations

from collections.abc import Callable, Generator
from contextlib import closing
from itertools import islice
from typing import NamedTuple, cast

import numpy as np

from .active_set import active_set
from .certificate import (
    Certificate,
    Status,
    default_tolerance,
    judge,
    kkt_violation,
    multipliers,
    primal_side,
)
from .matrices import Dense
from .plans import Options, Plan, Planner
from .problem import Point, Problem, Unbounded
from .progress import Record, Reporter

Scale = Callable[[Point], float]


class ConvergenceWarning(UserWarning):
    """A solve ended short of optimal."""


class Solution(NamedTuple):
    x: np.ndarray
    multipliers: np.ndarray
    certificate: Certificate
    n_iter: int
    grad: np.ndarray
    w: np.ndarray | None  # Z'x for Q = ZZ', where the sum itself would lose its digits.


def solve(
    qp: Problem, options: Options, x0: np.ndarray | None = None, scale: Scale | None = None
) -> Solution:
    """Solve a feasible problem. The x returned is feasible whatever the status.

    `scale` gives the size of the gradient differences that matter to the caller. Where it is
    below 1, the tolerance shrinks with it.
    """
    planner = Planner(qp, options)
    qp, x = planner.qp, qp.make_feasible(np.zeros(len(qp.p)) if x0 is None else x0)
    point = anchor = Point(qp, x, qp.gradient(x))
    reporter, record = Reporter(options.callback, options.verbose, planner.limit), Record()
    unbounded = False
    while not (certificate := judge(point, tolerance(point, options.tol, scale))).converged:
        record.note(certificate)
        if unbounded or reporter.is_spent() or record.idle >= 3:
            short = Status.MAX_ITER if reporter.is_spent() else Status.STALLED
            certificate = certificate._replace(status=Status.UNBOUNDED if unbounded else short)
            break
        plan, trial = planner.attempt(point, certificate, setback=record.idle > 0)
        # The scale is read off the point, so do not trust it far beyond the present accuracy.
        within_reach = min(options.tol or 0, certificate.kkt_violation / 1e3)
        try:
            if not run(plan, trial, options.tol and max(certificate.tol, within_reach), reporter):
                record.idle += 1
        except Unbounded:
            unbounded = True
        point, anchor = refresh(anchor, qp.make_feasible(trial.x))
        point.w = trial.w if trial.qp.Q is qp.Q else None
    reporter.write(certificate)
    if point.w is not None and not needs_w(point, certificate):
        point.w = None
    primal, n_iter = primal_side(point), reporter.n_iter
    return Solution(point.x, multipliers(primal), certificate, n_iter, primal.grad, point.w)


def needs_w(point: Point, certificate: Certificate) -> bool:
    """Whether Z'x would be a worse answer than w: it fails the test, or rounding blurs it."""
    tol = certificate.tol
    blurred = kkt_violation(primal_side(point)) <= tol < 1000 * point.rounding()
    return certificate.kkt_violation > tol or blurred


def tolerance(point: Point, tol: float | None, scale: Scale | None) -> float | None:
    if tol is None or scale is None or (size := scale(primal_side(point))) >= 1:
        return tol
    return min(tol, max(tol * size, 16 * point.rounding()))


def run(plan: Plan, point: Point, tol: float | None, reporter: Reporter) -> bool:
    """Let a solver work until it is done or has used up its steps. False if it stalls."""
    record, aim = Record(), plan.aim * tol if tol else default_tolerance(point) / 2
    aim = max(aim, plan.noise)
    with closing(cast(Generator, plan.solver(point, aim))) as steps:
        for count, current in enumerate(steps, 1):
            if not reporter.step(current, aim):
                break
            if count % plan.period == 0:
                record.note(certificate := judge(current, tol and aim))
                if certificate.converged or record.idle > plan.patience:
                    return certificate.converged
                if plan.blind and count // plan.period in (4, 32, 256):
                    look_for_ray(current)
    return True


def refresh(anchor: Point, x: np.ndarray) -> tuple[Point, Point]:
    """The point x with a float64 gradient that owes nothing to a solver, and the next anchor.

    The anchor's gradient was computed from nothing. If few variables differ from it, one product
    with the difference is cheaper, and its rounding error is no greater.
    """
    qp, step = anchor.qp, x - anchor.x
    few = 2 * np.count_nonzero(step) < np.count_nonzero(x)
    if few and qp.Q.factor is None and qp.Q.rounding(step) < qp.Q.rounding(x):
        return Point(qp, x, anchor.grad + qp.Q @ step), anchor
    point = Point(qp, x, qp.gradient(x))
    return point, point


def look_for_ray(point: Point) -> None:
    """SMO would zigzag down an endless slope for ever. The active set raises `Unbounded` on it."""
    largest = np.sort(np.argsort(np.abs(point.x))[-500:])
    part = point.restrict(largest, Dense(point.qp.Q.block(largest)))
    for _ in islice(active_set(part, kkt_violation(part) / 100), 50):
        pass


def shortfall(certificate: Certificate) -> str:
    """The warning for a solve that did not converge."""
    advice = {
        Status.MAX_ITER: "Raise max_iter.",
        Status.STALLED: "Scale the data, raise tol, lower C, or try another solver.",
        Status.INFEASIBLE: "No point meets the bounds and the equalities.",
        Status.UNBOUNDED: "The objective falls without limit.",
        Status.NON_CONVEX: "Q has a negative eigenvalue; solver='smo' finds a stationary point.",
    }
    return f"The solve ended as {certificate}. {advice[certificate.status]}"
