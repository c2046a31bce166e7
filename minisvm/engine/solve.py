"""As the reference's `solve`, with a plan for each attempt, reports, and a test for stalls."""

from __future__ import annotations

from contextlib import closing
from dataclasses import replace

import numpy as np

from ..qp.certificate import Certificate, Status, duality_gap, group_multipliers, kkt_violation
from ..qp.problem import Point, Problem, Unbounded
from ..qp.solve import Scale, Solution, is_lost_in_rounding, tolerance
from .certificate import PrimalPoint, full_judge
from .matrices import FastFactor
from .plans import Options, Plan, Planner
from .progress import Reporter, Watch

IDLE_ATTEMPTS = 3  # So many in a row without progress make a stall.


def tuned_solve(
    qp: Problem, options: Options, x0: np.ndarray | None = None, scale: Scale | None = None
) -> Solution:
    """Solve a feasible problem, whose convexity is settled. The x returned is always feasible."""
    planner = Planner(qp, options)
    reporter = Reporter(options.callback, options.verbose, planner.most_steps())
    watch = Watch()
    point = planner.fresh_point(np.zeros(len(qp.p)) if x0 is None else x0)
    ending = None
    while True:
        is_start = not planner.attempts and options.max_iter != 0
        certificate = full_judge(point, tolerance(point, options.tol, scale), is_start)
        if certificate.converged:
            break
        watch.note(certificate.kkt_violation, certificate.duality_gap)
        is_spent = reporter.n_iter == reporter.limit
        if ending or is_spent or watch.idle >= IDLE_ATTEMPTS or is_lost_in_rounding(certificate):
            short = Status.MAX_ITER if is_spent else Status.STALLED
            certificate = certificate._replace(status=ending or short)
            break
        plan = planner.plan(point, certificate, setback=watch.idle > 0)
        trial = PrimalPoint(replace(point.qp, Q=plan.Q), point.x.copy(), point.grad.copy())
        try:
            if not run(plan, trial, aim(certificate, options.tol), reporter):
                watch.idle += 1
        except Unbounded:
            ending = Status.UNBOUNDED
        point = planner.fresh_point(trial.x, trial.w)  # A solver's own gradient has drifted.
    reporter.write(certificate)
    return Solution(point, group_multipliers(point), certificate, reporter.n_iter)


def run(plan: Plan, point: Point, aim: float | None, reporter: Reporter) -> bool:
    """Let the solver work until it is done or has used up its steps. False if it stalls."""
    tol = aim or tolerance(point, None) / 2
    watch = Watch()
    with closing(plan.solver(point, tol)) as steps:
        for count, current in enumerate(steps, 1):
            if not reporter.step(current, tol):
                break
            if count % plan.period == 0:
                if aim is None and is_exact(current):
                    break
                watch.note(kkt_violation(current), duality_gap(current, np.zeros(1)))
                if watch.idle > plan.patience or (watch.idle and is_only_noise(current)):
                    return False
    return True


def is_exact(point: Point) -> bool:
    """Whether it meets the default tolerance, which moves with x."""
    violation = kkt_violation(point, point.rounding_error())
    return violation <= tolerance(point, None) and point.qp.is_feasible(point.x)


def is_only_noise(point: Point) -> bool:
    """Whether the violation is far below the rounding error, so that more steps are wasted."""
    has_w = isinstance(point.qp.Q, FastFactor)  # Newton's w can be more accurate than Z'x.
    return not has_w and bool(10 * kkt_violation(point) < point.rounding_error().min())


def aim(certificate: Certificate, tol: float | None) -> float | None:
    """The violation for a solver to reach, so that there is room for rounding error within tol."""
    if tol is None:
        return None
    # The scale was read off this point, so do not trust it far beyond the present accuracy.
    allowed = max(certificate.tol, min(tol, certificate.kkt_violation / 1000))
    error = certificate.rounding_error
    room = max(allowed - 10 * error, (allowed - error) / 10, error / 20)
    return 0.95 * room  # A little lower, since the solver's gradient drifts.
