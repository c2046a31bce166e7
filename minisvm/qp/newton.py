"""For Q = ZZ' with few columns: proximal point rounds, each solved by semismooth Newton steps.

A round adds |x - x_old|^2 / (2 sigma) to the objective. Given w = Z'x and the multipliers b, each
variable can then be solved for alone:

    x(w, b) = clip(x_old - sigma (Zw + p + b), lower, upper).

What remains is to find w and b with  w - Z'x = 0  and  total - sum(x) = 0: one unknown for each
column and group, however many rows there are. These residuals are the gradient of a convex,
piecewise quadratic function. Its Hessian is diag(1, ..., 1, 0) + sigma A'A, where A = [Z 1] on
the unclipped rows only. The rounds converge to the true optimum, faster as sigma grows.
Reference: Li, Sun and Toh, SIAM Journal on Optimization 28 (2018), 433-458.
"""

from __future__ import annotations

import numpy as np

from .certificate import multipliers
from .matrices import combine
from .problem import Point, Problem, Steps, Unbounded

GROWTH = 4  # Of sigma, each round.


def newton(point: Point, tol: float) -> Steps:
    """One step is one proximal round. It never returns: `solve` stops it at a certificate."""
    qp, Z = point.qp, point.qp.Q.factor
    assert Z is not None
    w, b = combine(point.x, Z) if point.w is None else point.w, multipliers(point)
    sigma, boxed = first_sigma(qp), qp.is_boxed()
    while True:
        x, w, b = proximal_round(qp, Z, point.x, w, b, sigma)
        step = x - point.x
        if not boxed and keeps_sums(qp, step) and point.is_ray(step):
            raise Unbounded
        point.x[:], point.grad[:], point.w = x, qp.gradient(x), w
        yield point
        sigma *= GROWTH


def keeps_sums(qp: Problem, step: np.ndarray) -> bool:
    return bool(np.all(np.abs(qp.sums(step)) <= 1e-9 * np.abs(step).sum()))


def first_sigma(qp: Problem) -> float:
    """Small enough that many rows start unclipped: then the function is nearly smooth."""
    room = float(np.mean(qp.upper - qp.lower))
    by_curvature = 1 / (float(qp.Q.diagonal.mean()) or 1)
    if not 0 < room < np.inf:
        return by_curvature
    return room / 2 / (float(np.abs(qp.p).mean()) or room / by_curvature)


def proximal_round(
    qp: Problem, Z: np.ndarray, x_old: np.ndarray, w: np.ndarray, b: np.ndarray, sigma: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Newton steps on (w, b), until what is left is small beside what the round has done."""
    d = len(w)
    unclipped = x_old - sigma * (Z @ w + qp.p + qp.spread(b))
    x = unclipped.clip(qp.lower, qp.upper)
    for _ in range(50):
        residual = np.append(w - combine(x, Z), qp.totals - qp.sums(x))
        step = -np.linalg.solve(hessian(qp, Z, np.flatnonzero(x == unclipped), sigma), residual)
        slope = float(residual @ step)
        # Updating `unclipped` keeps the small digits that sigma would magnify if it were recomputed.
        change = -sigma * (Z @ step[:d] + qp.spread(step[d:]))
        t = line_search(qp, unclipped, change, slope, float(step[:d] @ step[:d]), sigma)
        w, b, unclipped = w + t * step[:d], b + t * step[d:], unclipped + t * change
        x = unclipped.clip(qp.lower, qp.upper)
        if -slope * sigma <= 0.01 * np.square(x - x_old).sum():
            break
    return x, w, b


def hessian(qp: Problem, Z: np.ndarray, free: np.ndarray, sigma: float) -> np.ndarray:
    A = np.column_stack([Z[free], *((g.start <= free) & (free < g.stop) for g in qp.groups)])
    H = sigma * (A.T @ A)
    base = np.append(np.ones(Z.shape[1]), np.full(len(qp.groups), 1e-6 * sigma))
    base[Z.shape[1] :] *= H.diagonal()[Z.shape[1] :] == 0
    np.fill_diagonal(H, H.diagonal() * (1 + 1e-14) + base)
    return H


def line_search(
    qp: Problem, start: np.ndarray, change: np.ndarray, slope: float, bend: float, sigma: float
) -> float:
    """The best t in [0, 1]: the root of the slope, which is increasing and piecewise linear."""
    x = start.clip(qp.lower, qp.upper)
    moving = np.flatnonzero((start + change).clip(qp.lower, qp.upper) != x)
    x, start, change = x[moving], start[moving], change[moving]
    lower, upper = qp.lower[moving], qp.upper[moving]
    low, high, t = 0.0, 1.0, 1.0
    for _ in range(60):
        unclipped = start + t * change
        clipped = unclipped.clip(lower, upper)
        value = slope + t * bend + change @ (clipped - x) / sigma
        if abs(value) <= -1e-2 * slope or (t == 1 and value < 0):
            break
        low, high = (t, high) if value < 0 else (low, t)
        rate = bend + change @ (change * (clipped == unclipped)) / sigma
        t = t - value / rate if rate else low
        if not low < t < high:
            t = (low + high) / 2
    return t
