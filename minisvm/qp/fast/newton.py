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

from dataclasses import replace
from typing import cast

import numpy as np

from ..certificate import group_multipliers, kkt_violation
from ..problem import Point, Problem, Steps, Unbounded
from .newton_rows import EVERY, rows_in_play, sample
from .newton_step import Hessian, line_search
from .products import shared_combine, times

MOST_STEPS = 60  # Newton steps in a round.


def newton(point: Point, tol: float, w: np.ndarray | None = None) -> Steps:
    """One step is one proximal round. It leaves its w in the point, and grad as Zw + p."""
    qp, Z = point.qp, cast(np.ndarray, point.qp.Q.factor)
    Zx, b, cold = shared_combine(point.x, Z), group_multipliers(point), w is None
    w = Zx if w is None else w
    sigma, boxed = natural_sigma(qp, qp.p), qp.is_boxed()
    if sigma == np.inf:
        sigma = 1 / (float(qp.Q.diagonal.mean()) or 1)
    if cold and boxed and (part := sample(point)):
        start = (point.grad + qp.spread(b))[::EVERY]
        _, shift, _ = proximal_round(part, start, np.zeros(len(w) + len(b)), sigma)
        w, b, sigma = w + EVERY**0.5 * shift[: len(w)], b + shift[len(w) :], 8 * sigma
    reduced, drift = times(Z, w) + qp.p + qp.spread(b), np.inf
    while True:
        index, part = rows_in_play(point, reduced, 3 * drift)
        residual = np.append(w - Zx, qp.totals - qp.sums(point.x))
        x, shift, steps = proximal_round(part, reduced[index], residual, sigma)
        w, b = w + shift[: len(w)], b + shift[len(w) :]
        grad = times(Z, w) + qp.p
        if steps < MOST_STEPS:  # The x of an unfinished round is worthless.
            if not boxed and is_ray(part.qp, reduced[index], x - part.x):
                raise Unbounded
            point.x[index], point.w, point.grad[:] = x, w, grad
            Zx = shared_combine(point.x, Z)
        yield point
        if kkt_violation(point) <= tol and is_finished(point, tol):
            return
        before, reduced = reduced, grad + qp.spread(b)
        drift = np.abs(reduced - before).mean()
        # A larger sigma needs fewer rounds but more steps in each, so let the steps set the pace.
        sigma *= 8 if steps <= 3 else 4 if steps <= 15 else 2 if steps < MOST_STEPS else 1 / 16
        sigma = min(sigma, 1e10 * natural_sigma(qp, reduced))  # More only magnifies rounding error.


def is_finished(point: Point, tol: float) -> bool:
    """A round meets the sums, and w = Z'x, only in the limit. Whether the point holds with both."""
    qp = point.qp
    return kkt_violation(qp.point_at(qp.make_feasible(point.x), point.w)) <= tol


def natural_sigma(qp: Problem, grad: np.ndarray) -> float:
    """The sigma at which a typical gradient carries a variable across a typical box."""
    room, slope = float(np.mean(qp.upper - qp.lower)), float(np.abs(grad).mean())
    return room / slope if room and slope else np.inf


def is_ray(qp: Problem, reduced: np.ndarray, d: np.ndarray) -> bool:
    """Judged by Zw + p + b, which keeps its digits however large x has grown."""
    keeps_sums = np.all(np.abs(qp.sums(d)) <= 1e-9 * np.abs(d).sum())
    return bool(keeps_sums) and Point(replace(qp, p=reduced), 0 * d, reduced).is_ray(d)


def proximal_round(
    point: Point, reduced: np.ndarray, residual: np.ndarray, sigma: float
) -> tuple[np.ndarray, np.ndarray, int]:
    """Newton steps, until what is left is small beside what the round has done.

    Takes Zw + p + b, and the residuals at point.x. Gives x, the change in (w, b), and the steps.
    """
    qp, Z = point.qp, cast(np.ndarray, point.qp.Q.factor)
    d, hessian = Z.shape[1], Hessian(Z, qp.groups)
    unclipped, shift, steps = point.x - sigma * reduced, np.zeros(len(residual)), 0
    x, before = unclipped.clip(qp.lower, qp.upper), point.x
    while (steps := steps + 1) < MOST_STEPS:
        residual = residual - np.append(shared_combine(x - before, Z), qp.sums(x - before))
        step = -np.linalg.solve(hessian.at(x == unclipped, sigma), residual)
        slope = float(residual @ step)
        # `unclipped` is updated, not recomputed: sigma would magnify the rounding error in Zw.
        change = -sigma * (times(Z, step[:d]) + qp.spread(step[d:]))
        t = line_search(qp, unclipped, x, change, slope, float(step[:d] @ step[:d]), sigma)
        shift, unclipped = shift + t * step, unclipped + t * change
        x, before = unclipped.clip(qp.lower, qp.upper), x
        residual[:d] += t * step[:d]
        # Near the end x moves by rounding error only, while w can still gain digits.
        if -slope * sigma <= 3e-3 * np.square(x - point.x).sum() + 1e-24 * (x @ x):
            break
    return x, shift, steps
