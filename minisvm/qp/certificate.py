"""The proof that a point is optimal. It needs only the problem and the point.

Raising x_i and lowering x_j in one group by t changes the objective by t (grad_i - grad_j), to
first order. So x is optimal when Q is positive semidefinite and each group has a multiplier b with

    grad_i + b >= 0  wherever x_i can rise,      grad_j + b <= 0  wherever x_j can fall,

and the same holds with b = 0 for the loose variables. These are the KKT conditions. The violation
says by how much they fail; the duality gap says how much lower the objective can still go. Both
allow for the rounding error in grad.
Reference: Keerthi, Shevade, Bhattacharyya and Murthy, Neural Computation 13 (2001), 637-649.
"""

from __future__ import annotations

from collections.abc import Callable
from enum import Enum
from typing import NamedTuple

import numpy as np

from .convexity import tested_convexity
from .problem import Point

NEAR_NOISE = 16  # Times the noise in the gradient: a violation that every solver can reach.


class Status(str, Enum):
    OPTIMAL = "optimal"
    STATIONARY = "stationary"  # The KKT conditions hold, but Q is not shown to be convex.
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
    duality_gap: float | None  # None where there is no bound to give.
    tol: float  # The violation that was allowed.
    rounding_error: float = 0.0  # How much more violation rounding could hide.
    convexity: str = "assumed"  # As in `Problem`.
    basis: int | None = None  # If set, it speaks only of the models on a basis of so many rows.
    primal_residual: float | None = None  # From `solve_qp`: the most that a constraint is broken.

    @property
    def optimal(self) -> bool:
        return self.status == Status.OPTIMAL

    @property
    def converged(self) -> bool:
        return self.status in (Status.OPTIMAL, Status.STATIONARY)

    @property
    def dual_residual(self) -> float:
        return self.kkt_violation

    @property
    def scope(self) -> str:
        return "" if self.basis is None else f" among models on these {self.basis} rows"

    def __str__(self) -> str:
        text = f"{self.status}{self.scope}: objective {self.objective:.9g}"
        text += f", KKT violation {self.kkt_violation:.3g} (tol {self.tol:.3g})"
        if self.primal_residual:
            text += f", primal residual {self.primal_residual:.3g}"
        if self.rounding_error > self.tol / 2:
            text += f", rounding error up to {self.rounding_error:.3g}"
        if self.duality_gap is not None:
            text += f", duality gap {self.duality_gap:.3g}"
        if self.convexity in ("assumed", "untested"):
            text += f", convexity {self.convexity}"
        return text

    def as_delivered(self, tol: float) -> Certificate:
        """The way back from the dual may rescale f, or add to its error. Hold the result to tol."""
        worst = self.kkt_violation + self.rounding_error
        if not self.converged:
            return self._replace(tol=min(self.tol, tol))
        if worst > tol:
            return self._replace(status=Status.STALLED, tol=tol)
        return self._replace(tol=min(max(self.tol, worst), tol))


def judge(point: Point, tol: float) -> Certificate:
    """The verdict on a point, which is as good as its gradient: pass a fresh one."""
    if point.qp.convexity == "untested":
        point.qp.convexity = tested_convexity(point.qp)
    error = point.rounding_error()
    return verdict(point, tol, error, duality_gap(point, error), point.qp.convexity)


def verdict(point: Point, tol: float, error: np.ndarray, gap: float, convexity: str) -> Certificate:
    objective = point.objective()
    violation = kkt_violation(point)
    worst_violation = kkt_violation(point, error)
    if not point.qp.is_feasible(point.x):
        status = Status.INFEASIBLE
    elif not (worst_violation <= tol and np.isfinite(objective)):
        status = Status.NOT_OPTIMAL
    elif convexity in ("known", "tested", "assumed"):
        status = Status.OPTIMAL
    else:
        status = Status.STATIONARY
    bound = gap if convexity in ("known", "tested") and gap < np.inf else None
    hidden = worst_violation - violation
    return Certificate(status, objective, violation, bound, tol, hidden, convexity)


def kkt_violation(point: Point, error: np.ndarray | None = None) -> float:
    """How far the KKT conditions fail; or could, were each gradient off by its `error`.

    It is the most by which a grad that can fall exceeds one that can rise in the same group, or 0
    if none does. A loose variable's grad is compared with 0. `extremes` finds those grads.
    """
    *groups, (least, greatest) = extremes(point, error)
    violations = [falling - rising for rising, falling in groups]
    return float(max(-least, greatest, *violations, 0.0))


def extremes(point: Point, error: np.ndarray | None = None) -> list[tuple[float, float]]:
    """The least grad that can rise and the greatest that can fall: each group, then the loose."""
    qp = point.qp
    rising = np.where(point.x < qp.upper, point.grad, np.inf)
    falling = np.where(point.x > qp.lower, point.grad, -np.inf)
    if error is not None:
        rising -= error
        falling += error
    return [
        (float(rising[span].min(initial=np.inf)), float(falling[span].max(initial=-np.inf)))
        for span in (*qp.groups, qp.loose)
    ]


def group_multipliers(point: Point) -> np.ndarray:
    """Each group's b: minus the mean grad of its free variables.

    With none free, take the middle of what is allowed: minus the mean of its finite `extremes`.
    """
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
    return point.grad + point.qp.spread(group_multipliers(point))


def greatest_gain(slope: np.ndarray, room: np.ndarray) -> np.ndarray:
    """The most that slope t comes to, for t from 0 to room."""
    return np.where(slope > 0, room, 0) * slope


def duality_gap(point: Point, error: np.ndarray, gain: Callable = greatest_gain) -> float:
    """A bound on objective - optimum. By convexity a feasible step d gains at most -(grad + b)'d.

    That is a sum over the variables, so let each take its best step within its bounds: the greater
    `gain` of rising, at the slope error - (grad + b), and of falling, at error + (grad + b).
    """
    qp = point.qp
    b = group_multipliers(point)
    reduced = point.grad + qp.spread(b)
    gains = []
    for slope, room in (error - reduced, qp.upper - point.x), (error + reduced, point.x - qp.lower):
        each = gain(slope, room)
        if np.isinf(each).any():  # No float is exactly stationary, so ignore a slope of mere noise.
            is_noise = slope <= 2 * NEAR_NOISE * point.noise()
            each = gain(np.where(np.isinf(each) & is_noise, 0, slope), room)
        gains.append(each)
    missing = qp.sums(point.x) - qp.totals
    return float(np.maximum(*gains).sum() + np.abs(b) @ np.abs(missing))
