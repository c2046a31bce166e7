"""The proof that a point is optimal. It needs only the problem and the point.

Raising x_i and lowering x_j in one group by t changes the objective by t (grad_i - grad_j), to
first order. So x is optimal when, in each group, there is a multiplier b with

    grad_i + b >= 0  wherever x_i can rise,      grad_j + b <= 0  wherever x_j can fall,

and the same holds with b = 0 for the loose variables. These are the KKT conditions. The violation
says by how much they fail; the duality gap says how much lower the objective can still go. Both
allow for the rounding error in grad.
Reference: Keerthi, Shevade, Bhattacharyya and Murthy, Neural Computation 13 (2001), 637-649.
"""

from __future__ import annotations

from enum import Enum
from typing import NamedTuple

import numpy as np

from .matrices import Factor
from .problem import Point

NEAR_NOISE = 16  # Times the noise in the gradient: a violation that every solver can reach.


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
    duality_gap: float | None  # None where there is no bound to give.
    tol: float  # The violation that was allowed.
    rounding_error: float = 0.0  # How much more violation rounding could hide.
    convexity: str = "assumed"  # As in `Problem`.
    basis: int | None = None  # If set, it speaks only of the models on a basis of so many rows.

    @property
    def optimal(self) -> bool:
        return self.status == Status.OPTIMAL

    @property
    def converged(self) -> bool:
        return self.status in (Status.OPTIMAL, Status.STATIONARY)

    @property
    def scope(self) -> str:
        return "" if self.basis is None else f" among models on these {self.basis} rows"

    def __str__(self) -> str:
        text = f"{self.status}{self.scope}: objective {self.objective:.9g}"
        text += f", KKT violation {self.kkt_violation:.3g} (tol {self.tol:.3g})"
        if self.rounding_error > self.tol / 2:
            text += f", rounding error up to {self.rounding_error:.3g}"
        if self.duality_gap is not None:
            text += f", duality gap {self.duality_gap:.3g}"
        if self.convexity == "assumed":
            text += ", convexity assumed"
        return text


def judge(point: Point, tol: float | None, brief: bool = False) -> Certificate:
    """The verdict on a point, which is as good as its gradient: pass a fresh one.

    If `brief`, a point that plainly fails is spared the work on its rounding error and its gap.
    """
    qp = point.qp
    tol = default_tolerance(point) if tol is None else tol
    objective = point.objective()
    violation = kkt_violation(point)
    if brief and violation > tol:
        return Certificate(Status.NOT_OPTIMAL, objective, violation, None, tol, 0.0, qp.convexity)
    error = point.rounding_error()
    worst_violation = kkt_violation(point, error)
    gap = duality_gap(point, error, qp.least_curvature)
    convexity = qp.convexity
    if np.min(qp.least_curvature) < 0 and not is_nearly_convex(point, error, gap, tol):
        convexity = "indefinite"

    if not qp.is_feasible(point.x):
        status = Status.INFEASIBLE
    elif not (worst_violation <= tol and np.isfinite(objective)):
        status = Status.NOT_OPTIMAL
    elif convexity == "indefinite":
        status = Status.STATIONARY
    else:
        status = Status.OPTIMAL
    bound = gap if convexity in ("known", "tested") and gap < np.inf else None
    hidden = worst_violation - violation
    return Certificate(status, objective, violation, bound, tol, hidden, convexity)


def kkt_violation(point: Point, error: np.ndarray | None = None) -> float:
    """How far the KKT conditions fail; or could, were each gradient off by its `error`."""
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
    return point.grad + point.qp.spread(group_multipliers(point))


def duality_gap(point: Point, error: np.ndarray, curvature: np.ndarray | float) -> float:
    """A bound on objective - optimum: what each variable could gain by moving alone.

    By convexity, a feasible step d changes the objective by at least (grad + b)'d, plus
    sum(curvature d^2) / 2. That is a sum over the variables, so each can take its best step.
    """
    qp = point.qp
    b = group_multipliers(point)
    reduced = point.grad + qp.spread(b)
    slope_up, room_up = error - reduced, qp.upper - point.x
    slope_down, room_down = error + reduced, point.x - qp.lower
    if not (np.all(curvature > 0) or qp.is_boxed()):
        # No float is exactly stationary, so a slope at the level of noise is not one without end.
        noise = 2 * NEAR_NOISE * point.noise()
        slope_up[np.isinf(room_up) & (slope_up <= noise)] = 0
        slope_down[np.isinf(room_down) & (slope_down <= noise)] = 0
    gain_up = greatest_gain(slope_up, room_up, curvature)
    gain_down = greatest_gain(slope_down, room_down, curvature)
    gap = np.maximum(gain_up, gain_down).sum()
    gap += np.abs(b) @ np.abs(qp.sums(point.x) - qp.totals)
    if point.w is not None and isinstance(qp.Q, Factor):
        gap += (2 * qp.Q.primal_error(point.x)) ** 2 / 2  # At least |w - Z'x|^2 / 2.
    return float(gap)


def greatest_gain(slope: np.ndarray, room: np.ndarray, curvature: np.ndarray | float) -> np.ndarray:
    """The most that slope t - curvature t^2 / 2 comes to, for t from 0 to room."""
    if not np.any(curvature):
        return np.where(slope > 0, room, 0) * slope
    with np.errstate(all="ignore"):  # An infinite room times a slope of 0 is no gain.
        t = np.where(curvature > 0, (slope / curvature).clip(0, room), room)
        return np.fmax(t * (slope - np.where(curvature, curvature * t / 2, 0)), 0)


def is_nearly_convex(point: Point, error: np.ndarray, gap: float, tol: float) -> bool:
    """Whether negative curvature widens the gap by no more than a violation of tol could."""
    room = point.qp.upper - point.qp.lower
    return bool(gap < np.inf and gap <= duality_gap(point, error, 0.0) + tol * room.sum())


def default_tolerance(point: Point) -> float:
    """Near rounding error, but never so large as to be a real part of the gradient."""
    p = point.qp.p
    size = max(np.abs(p).max(), np.abs(point.grad - p).max()) if p.any() else np.inf
    return float(min(NEAR_NOISE * point.noise(), 1e-7 * size))
