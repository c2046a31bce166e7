"""The proof that a point is optimal. No solver has a say in it.

Raising x_i and lowering x_j in one group by t changes the objective by t (grad_i - grad_j), to
first order. So x is optimal when, in each group, there is a multiplier b with

    grad_i + b >= 0  wherever x_i can rise,      grad_j + b <= 0  wherever x_j can fall,

and the same holds with b = 0 for the loose variables. These are the KKT conditions. The violation
says by how much they fail; the duality gap says how much lower the objective can still go.
Reference: Keerthi, Shevade, Bhattacharyya and Murthy, Neural Computation 13 (2001), 637-649.
"""

from __future__ import annotations

from enum import Enum
from typing import NamedTuple

import numpy as np

from .matrices import combine, times
from .problem import Point

SMALL_GAP = 1e-6  # The relative gap that certifies where rounding hides the violation.


class Status(str, Enum):
    OPTIMAL = "optimal"
    STATIONARY = "stationary"  # The KKT conditions hold, but Q is indefinite.
    NOT_OPTIMAL = "not optimal"
    MAX_ITER = "max_iter"
    STALLED = "stalled"
    INFEASIBLE = "infeasible"
    UNBOUNDED = "unbounded"
    NON_CONVEX = "non-convex"

    def __str__(self) -> str:
        return str(self.value)


class Certificate(NamedTuple):
    status: Status
    objective: float
    kkt_violation: float
    duality_gap: float | None  # None where Q is indefinite: there is no bound to give.
    tol: float  # The violation that was allowed.

    @property
    def optimal(self) -> bool:
        return self.status == Status.OPTIMAL

    @property
    def converged(self) -> bool:
        return self.status in (Status.OPTIMAL, Status.STATIONARY)

    def divided_by(self, r: float) -> Certificate:
        """The certificate of x / r, for the problem with p, the bounds and the totals over r."""
        gap = self.duality_gap and self.duality_gap / r**2
        return Certificate(
            self.status, self.objective / r**2, self.kkt_violation / r, gap, self.tol / r
        )

    def __str__(self) -> str:
        gap = "" if self.duality_gap is None else f", duality gap {self.duality_gap:.3g}"
        return (
            f"{self.status}: objective {self.objective:.9g}, "
            f"KKT violation {self.kkt_violation:.3g} (tol {self.tol:.3g}){gap}"
        )


def extremes(point: Point) -> list[tuple[float, float]]:
    """The least grad that can rise and the greatest that can fall: each group, then the loose."""
    qp = point.qp
    rising = np.where(point.x < qp.upper, point.grad, np.inf)
    falling = np.where(point.x > qp.lower, point.grad, -np.inf)
    return [
        (float(rising[span].min(initial=np.inf)), float(falling[span].max(initial=-np.inf)))
        for span in (*qp.groups, qp.loose)
    ]


def kkt_violation(point: Point) -> float:
    *groups, (least, greatest) = extremes(point)
    return max(0.0, -least, greatest, *(high - low for low, high in groups))


def multipliers(point: Point) -> np.ndarray:
    """Each group's b. A free variable fixes it; with none, take the middle of what is allowed."""
    free = point.is_free()
    b = np.zeros(len(point.qp.groups))
    for k, group in enumerate(point.qp.groups):
        values = point.grad[group][free[group]]
        if not values.size:
            values = np.array([end for end in extremes(point)[k] if np.isfinite(end)] or [0.0])
        b[k] = -values.sum() / values.size
    return b


def reduced_gradient(point: Point) -> np.ndarray:
    """grad + b: at the optimum, 0 where x is free, >= 0 on a lower bound, <= 0 on an upper."""
    return point.grad + point.qp.spread(multipliers(point))


def primal_side(point: Point) -> Point:
    """The point with Zw + p for its gradient, if it has a w.

    On unscaled data Z'x is a small difference of huge terms, and w has the digits that it lost.
    """
    Z = point.qp.Q.factor
    if point.w is None or Z is None:
        return point
    return Point(point.qp, point.x, times(Z, point.w) + point.qp.p)


def duality_gap(point: Point, primal: Point) -> float:
    """A bound on objective - optimum: what each variable would gain by going to its better bound.

    That holds by convexity for any b, and, at the price of |w - Z'x|^2 / 2, for any w. Infinite
    bounds are left out; the gradient that points at them is part of the KKT violation.
    """
    qp, reduced = point.qp, reduced_gradient(primal)
    room = point.x - np.where(reduced > 0, qp.lower, qp.upper)
    gap = reduced @ np.where(np.isfinite(room), room, 0)
    if point.w is not None and qp.Q.factor is not None:
        gap += np.square(point.w - combine(point.x, qp.Q.factor)).sum() / 2
    return float(gap)


def default_tolerance(point: Point) -> float:
    """Near rounding error, but never so large as to be a real part of the gradient."""
    p = point.qp.p
    size = max(np.abs(p).max(), np.abs(point.grad - p).max()) if p.any() else np.inf
    return float(min(16 * point.rounding(), 1e-7 * size))


def judge(point: Point, tol: float | None) -> Certificate:
    """The verdict on a point, which is as good as its gradient: pass a fresh one."""
    qp, primal = point.qp, primal_side(point)
    tol = default_tolerance(point) if tol is None else tol
    objective, violation = point.objective(), kkt_violation(point)
    gap = duality_gap(point, primal) if qp.convex else None
    holds = violation <= tol
    if not holds and gap is not None and gap <= SMALL_GAP * abs(objective):
        # Where rounding alone explains the violation, the gap is the proof, if it is whole.
        whole = qp.is_boxed() if primal is point else kkt_violation(primal) <= tol
        holds = whole and violation <= point.rounding()
    if not qp.is_feasible(point.x):
        status = Status.INFEASIBLE
    elif holds and np.isfinite(objective):
        status = Status.OPTIMAL if qp.convex else Status.STATIONARY
    else:
        status = Status.NOT_OPTIMAL
    return Certificate(status, objective, violation, gap, tol)
