"""What the engine adds to the reference's certificate: terms for a primal point and for curvature.

A model with a w predicts with it, so its gradient is Zw + p, and has that product's rounding error.
Where Q - diag(curvature) is positive semidefinite, a step d gains sum(curvature d^2) / 2 less than
the reference's gap allows. That bounds the gap of a squared loss. With a curvature a little below
0, it also lets a matrix pass that was rounded to six digits.
"""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np

from ..qp.certificate import Certificate, duality_gap, greatest_gain, verdict
from ..qp.convexity import diagonal_sizes, groups_among, is_semidefinite
from ..qp.matrices import EPS
from ..qp.problem import SUM_ERROR, Point, Problem, fill
from .matrices import FastFactor, fast

SHIFTS = (1e-12, 1e-10, 1e-8, 2e-6)  # Of the norm. The last is what six digits can leave.


class PrimalPoint(Point):
    """A point whose grad, if it has a w, was computed as Zw + p."""

    def product_error(self) -> np.ndarray:
        if self.w is not None and isinstance(self.qp.Q, FastFactor):
            return self.qp.Q.times_error(self.w)
        return super().product_error()


def primal_point_at(qp: Problem, x: np.ndarray, estimate: np.ndarray | None = None) -> Point:
    """As `Problem.point_at`, with a solver's estimate of w."""
    if not isinstance(qp.Q, FastFactor):
        return qp.point_at(x)
    w = qp.Q.primal(x - qp.origin, estimate)
    return PrimalPoint(qp, x, qp.Q.times(w) + qp.p, w)


def snapped(qp: Problem, x: np.ndarray, is_exact: bool = False) -> np.ndarray:
    """A feasible point near x, with no variable that rounding has left just beside its bound.

    If the solver `is_exact` in landing on bounds, its tiny entries are meant. A group's only free
    variable is snapped all the same, as it just takes what the sum leaves.
    """
    x = x.clip(qp.lower, qp.upper)
    for group, total in zip(qp.groups, qp.totals):
        part, lower, upper = x[group], qp.lower[group], qp.upper[group]
        if not is_exact and part.any():
            snap_to_bounds(part, lower, upper, 16 * EPS * np.abs(part).max())
        if np.count_nonzero((lower < part) & (part < upper)) == 1:
            snap_to_bounds(part, lower, upper, SUM_ERROR * np.abs(part).sum())
        fill(part, lower, upper, total)
    return x


def snap_to_bounds(
    x: np.ndarray, lower: np.ndarray, upper: np.ndarray, error: np.ndarray | float
) -> None:
    """A variable that rounding left just beside its bound would pass for a free one."""
    beside = np.minimum(error, 1e-9 * (upper - lower))
    np.copyto(x, lower, where=x - lower <= beside)
    np.copyto(x, upper, where=upper - x <= beside)


def is_idle(reduced: np.ndarray, x: Any, lower: Any, upper: Any, margin: float = 0.0) -> np.ndarray:
    """Whether a variable's reduced gradient presses it against a bound, by more than `margin`."""
    return ((x == lower) & (reduced > margin)) | ((x == upper) & (reduced < -margin))


def full_judge(point: Point, tol: float, is_start: bool = False) -> Certificate:
    """As `judge`, where convexity is settled. A start that is not optimal is spared the gap."""
    qp, Q = point.qp, fast(point.qp.Q)
    error = point.rounding_error()
    if is_start and not (start := verdict(point, tol, error, np.inf, qp.convexity)).converged:
        return start
    curvature = np.asarray(Q.least_curvature)
    gain = partial(curved_gain, curvature) if curvature.any() else greatest_gain
    gap = duality_gap(point, error, gain)
    if point.w is not None and isinstance(Q, FastFactor):
        gap += (2 * Q.primal_error(point.x)) ** 2 / 2  # At least |w - Z'x|^2 / 2.
    if curvature.min() < 0:  # It may widen the gap as much as a violation of tol could.
        widest = duality_gap(point, error) + tol * (qp.upper - qp.lower).sum()
        if not (gap < np.inf and gap <= widest):
            return verdict(point, tol, error, gap, "indefinite")
    return verdict(point, tol, error, gap, qp.convexity)


def curved_gain(curvature: np.ndarray | float, slope: np.ndarray, room: np.ndarray) -> np.ndarray:
    """The most that slope t - curvature t^2 / 2 comes to, for t from 0 to room."""
    if not np.any(curvature):
        return greatest_gain(slope, room)
    with np.errstate(all="ignore"):  # An infinite room times a slope of 0 is no gain.
        t = np.where(curvature > 0, (slope / curvature).clip(0, room), room)
        return np.fmax(t * (slope - np.where(curvature, curvature * t / 2, 0)), 0)


def least_curvature(Q: np.ndarray, groups: list[slice]) -> np.ndarray | None:
    """A diagonal D <= 0 with d'Qd >= d'Dd for every d that keeps the sum of each group.

    It is 0 if Q is positive semidefinite, and None if no small one will do.
    """
    if is_semidefinite(Q, groups):
        return np.zeros(len(Q))
    if not is_semidefinite(Q, groups, SHIFTS[-1]):
        return None
    shift = next(shift for shift in SHIFTS if is_semidefinite(Q, groups, shift))
    size = diagonal_sizes(Q)
    norm = (np.abs(Q) @ size**-0.5 * size**-0.5).max()
    return -shift * norm * size


def examine(qp: Problem) -> None:
    """As `tested_convexity`, for a symmetric Q that may be a little short of convex."""
    n = len(qp.p)
    Q = qp.Q = fast(qp.Q)
    movable = np.flatnonzero(qp.lower < qp.upper)
    square = Q.dense() if len(movable) == n else Q.block(movable)
    least = least_curvature(square, groups_among(qp, movable))
    qp.convexity = "indefinite" if least is None else "tested"
    if least is not None and least.any():
        Q.least_curvature = np.bincount(movable, least, n)
