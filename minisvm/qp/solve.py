"""Run a solver until a fresh gradient certifies its answer, or until it is clear that none will."""

from __future__ import annotations

from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import replace
from itertools import islice
from typing import NamedTuple, cast

import numpy as np

from .active_set import active_set
from .certificate import Certificate, Status, judge, kkt_violation, multipliers, primal_side
from .plans import Options, Plan, choose_solver, make_plan, prepare, step_limit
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
    name = choose_solver(qp, options.solver)
    working = replace(qp, Q=prepare(qp, name))
    x = qp.make_feasible(np.zeros(len(qp.p)) if x0 is None else x0)
    if name != "newton":
        qp = working
    point = anchor = Point(qp, x, qp.gradient(x))
    reporter, record = Reporter(options.callback, options.verbose), Record()
    limit, setbacks, ending = step_limit(qp, name, options), 0, None
    while not (certificate := judge(point, tolerance(point, options.tol, scale))).converged:
        record.note(certificate)
        setbacks += record.idle > 0
        if ending is None and reporter.n_iter == limit:
            ending = Status.MAX_ITER
        if ending is None and record.idle >= 3:
            ending = Status.UNBOUNDED if finds_ray(point) else Status.STALLED
        if ending is not None:
            certificate = certificate._replace(status=ending)
            break
        plan = make_plan(working, name, options, setbacks)
        trial = Point(replace(qp, Q=plan.Q), point.x.copy(), point.grad.copy(), point.w)
        if name == "newton" and plan.Q is not qp.Q:  # Make up for what the factor left out of Q.
            trial.qp.p = point.grad - plan.Q @ point.x
        # The scale is read off the point, so do not trust it far beyond the present accuracy.
        aim = options.tol and max(
            certificate.tol, min(options.tol, certificate.kkt_violation / 1e3)
        )
        try:
            if not run(plan, trial, aim, reporter, limit):
                record.idle += 1
        except Unbounded:
            ending = Status.UNBOUNDED
        point, anchor = refresh(anchor, qp.make_feasible(trial.x))
        point.w = trial.w if plan.Q is qp.Q else None
    reporter.write(certificate)
    if certificate.kkt_violation <= certificate.tol:
        point.w = None
    primal = primal_side(point)
    return Solution(
        point.x, multipliers(primal), certificate, reporter.n_iter, primal.grad, point.w
    )


def tolerance(point: Point, tol: float | None, scale: Scale | None) -> float | None:
    if tol is None or scale is None or (size := scale(primal_side(point))) >= 1:
        return tol
    return min(tol, max(tol * size, 16 * point.rounding()))


def run(plan: Plan, point: Point, tol: float | None, reporter: Reporter, limit: int | None) -> bool:
    """Let a solver work until it is done or reaches the limit of steps. False if it stalls."""
    record = Record()
    # Aim a little below tol, to leave room for the drift in the solver's own gradient.
    aim = 0.95 * tol if tol else point.rounding()
    with closing(cast(Generator, plan.solver(point, aim))) as steps:
        for count, current in enumerate(steps, 1):
            reporter.step(current, aim)
            if reporter.n_iter == limit:
                break
            if count % plan.period == 0:
                certificate = judge(current, tol and aim)
                record.note(certificate)
                if certificate.converged or record.idle > plan.patience:
                    return certificate.converged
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


def finds_ray(point: Point) -> bool:
    """Whether a stalled solver was crawling down an endless slope, which the active set can see."""
    if point.qp.is_boxed() or not point.qp.convex:
        return False
    largest = np.sort(np.argsort(np.abs(point.x))[-1000:])
    part = point.restrict(largest, point.qp.Q.take(largest))
    try:
        for _ in islice(active_set(part, kkt_violation(part) / 100), 100):
            pass
    except Unbounded:
        return True
    return False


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
