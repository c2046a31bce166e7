"""For Q = ZZ' with few columns: proximal point rounds, each solved by semismooth Newton steps.

A round adds |x - x_old|^2 / (2 sigma) to the objective. Given w = Z'x and the multipliers b, each
variable can then be solved for alone:

    x(w, b) = clip(x_old - sigma (Zw + p + b), lower, upper).

What remains is to find w and b with  w - Z'x = 0  and  total - sum(x) = 0: one unknown for each
column and group, however many rows there are. These residuals are the gradient of a convex,
piecewise quadratic function. Its Hessian is diag(1, ..., 1, 0) + sigma A'A, where A = [Z 1] on
the unclipped rows only. The rounds converge to the true optimum, faster as sigma grows.

A ridge on the diagonal of Q only adds to 1 / sigma, row by row. If every row has one, a huge sigma
is safe, and the first round is Newton's method on the primal problem of a squared loss.
Reference: Li, Sun and Toh, SIAM Journal on Optimization 28 (2018), 433-458.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from ...qp.certificate import group_multipliers, kkt_violation
from ...qp.problem import Point, Problem, Steps, Unbounded
from ...qp.rays import is_ray
from ..certificate import PrimalPoint, primal_point_at, snapped
from ..kernels.gram import SparseFactor
from ..matrices import FastFactor
from ..matrices.derived import Ridged, primal_point, without_ridge
from ..matrices.packed import Packed
from .newton_step import EVERY, Hessian, SparseHessian, line_search, rows_in_play, sampled_problem

MOST_STEPS = 60  # Newton steps in a round.
NO_PULL = 1e6  # sigma times a ridge, at which the pull back to x_old hardly counts beside it.
STIFFEST = 1e14  # sigma times Q at the start. Beyond it, a first step overshoots by all its digits.


def newton(point: Point, tol: float, w: np.ndarray | None = None) -> Steps:
    """One step is one proximal round. It leaves its w in the point, and grad as Zw + p."""
    qp = point.qp
    K, ridge = without_ridge(qp.Q)
    d = K.width
    Zx, b, cold = K.combine(point.x), group_multipliers(point), w is None
    w = Zx if w is None else w[:d]
    natural = NO_PULL / float(np.min(ridge)) if np.all(ridge) else natural_sigma(qp, qp.p)
    size = float(qp.Q.diagonal.mean()) or 1
    sigma = min(natural, STIFFEST / size) if natural < np.inf else 1 / size
    bounded = qp.is_boxed() or np.all(ridge)
    if cold and bounded and (part := sampled_problem(point)):
        start = (point.grad + qp.spread(b))[::EVERY]
        _, shift, _ = proximal_round(part, start, np.zeros(d + len(b)), sigma)
        w, b, sigma = w + EVERY**0.5 * shift[:d], b + shift[d:], 8 * sigma
    reduced, drift = K.times(w) + qp.p + ridge * point.x + qp.spread(b), np.inf
    violation = np.inf
    while True:
        index, part = rows_in_play(point, reduced, 3 * drift)
        residual = np.append(w - Zx, qp.totals - qp.sums(point.x))
        x, shift, steps = proximal_round(part, reduced[index], residual, sigma, tol)
        w, b = w + shift[:d], b + shift[d:]
        finished = steps < MOST_STEPS  # The x of an unfinished round is worthless.
        if finished and not bounded and is_endless(part.qp, reduced[index], x - part.x):
            raise Unbounded
        if finished:
            point.x[index] = x
        grad = K.times(w) + qp.p + ridge * point.x
        if finished:
            point.w, point.grad[:] = primal_point(qp.Q, w, point.x), grad
        yield point
        last_violation, violation = violation, kkt_violation(point)
        Zx = K.combine(point.x)
        if violation <= tol and is_finished(point, tol, violation, w - Zx):
            return
        if not cold:  # The attempt before may have failed by chasing the rounding error in Z'x.
            Zx = K.primal(point.x, w)
        if steps <= 3 and violation > 0.9 * last_violation and 512 * sigma < natural:
            sigma *= 64  # Nothing has happened: a huge column made sigma begin far too small.
        before, reduced = reduced, grad + qp.spread(b)
        drift = np.abs(reduced - before).mean()
        # A larger sigma needs fewer rounds but more steps in each, so let the steps set the pace.
        is_quick = 3 * violation < last_violation < np.inf or violation < tol / 4
        if is_quick and isinstance(K, Packed):
            continue  # Conjugate gradients slow down as sigma grows.
        sigma *= 8 if steps <= 3 else 4 if steps <= 15 else 2 if steps < MOST_STEPS else 1 / 16
        sigma = min(sigma, 1e10 * natural_sigma(qp, reduced))  # More only magnifies rounding error.


def is_finished(point: Point, tol: float, violation: float, residual: np.ndarray) -> bool:
    """A round meets the sums, and w = Z'x, only in the limit. Whether the point holds with both."""
    qp = point.qp
    longest = qp.Q.norms.max()
    shift = np.linalg.norm(residual) + longest * np.abs(qp.totals - qp.sums(point.x)).sum()
    if violation + 2 * longest * shift <= tol:  # No gradient can move by enough to matter.
        return True
    return kkt_violation(primal_point_at(qp, snapped(qp, point.x, is_exact=True), point.w)) <= tol


def natural_sigma(qp: Problem, grad: np.ndarray) -> float:
    """The sigma at which a typical gradient carries a variable across a typical box."""
    room, slope = float(np.mean(qp.upper - qp.lower)), float(np.abs(grad).mean())
    return room / slope if room and slope else np.inf


def is_endless(qp: Problem, reduced: np.ndarray, d: np.ndarray) -> bool:
    """Judged by Zw + p + b, which keeps its digits however large x has grown."""
    keeps_sums = np.all(np.abs(qp.sums(d)) <= 1e-9 * np.abs(d).sum())
    return bool(keeps_sums) and is_ray(Point(replace(qp, p=reduced), 0 * d, reduced), d)


def proximal_round(
    point: Point, reduced: np.ndarray, residual: np.ndarray, sigma: float, tol: float = 0.0
) -> tuple[np.ndarray, np.ndarray, int]:
    """Newton steps, until what is left is small beside what the round has done.

    Takes Zw + p + b, and the residuals at point.x. Gives x, the change in (w, b), and the steps.
    """
    qp = point.qp
    K, ridge = without_ridge(qp.Q)
    d = K.width
    own_sigma = sigma / (1 + sigma * ridge)
    kind: Any = SparseHessian if isinstance(K, Packed) else Hessian
    hessian = kind(K, qp.groups, own_sigma)
    noise = 1e-24 * sigma / own_sigma
    unclipped, shift, steps = point.x - own_sigma * reduced, np.zeros(len(residual)), 0
    x, before = unclipped.clip(qp.lower, qp.upper), point.x
    while (steps := steps + 1) < MOST_STEPS:
        residual = residual - np.append(K.combine(x - before), qp.sums(x - before))
        if hessian.is_enough(x == unclipped, residual, tol):
            break
        step, change = hessian.step(x == unclipped, residual)
        slope = float(residual @ step)
        # `unclipped` is updated, not recomputed: sigma would magnify the rounding error in Zw.
        change = -own_sigma * (change + qp.spread(step[d:]))
        t = line_search(qp, unclipped, change, slope, float(step[:d] @ step[:d]), own_sigma)
        shift, unclipped = shift + t * step, unclipped + t * change
        x, before = unclipped.clip(qp.lower, qp.upper), x
        residual[:d] += t * step[:d]
        # Near the end x moves by rounding error only, while w can still gain digits.
        if -slope * sigma <= 3e-3 * np.square(x - point.x).sum() + (noise * x) @ x:
            break
    return x, shift, steps


class NewtonOnAxes:
    """Newton on another factor K of Q, whose w `outward` turns into Q's. It keeps that w."""

    def __init__(self, K: FastFactor, outward: Callable[[np.ndarray], np.ndarray]) -> None:
        self.K = K
        self.outward = outward
        self.w: np.ndarray | None = None

    def __call__(self, point: Point, tol: float) -> Steps:
        K, ridge = self.K, without_ridge(point.qp.Q)[1]
        ridge = ridge + K.lone if isinstance(K, Packed) else ridge
        Q = Ridged(K, ridge) if isinstance(ridge, np.ndarray) else K
        inner = PrimalPoint(replace(point.qp, Q=Q), point.x, point.grad)
        for _ in newton(inner, tol, self.w):
            if inner.w is not None:
                self.w = inner.w[: K.width]
                point.w = primal_point(point.qp.Q, self.outward(self.w), point.x)
            yield inner


def newton_in_span(Z: np.ndarray) -> NewtonOnAxes:
    """For a factor with more columns than rows, some of them far larger than the others.

    No solver that works on ZZ' can see the small columns beside the large ones. But w lies in the
    span of the rows, which has only n axes. Householder's QR finds them, and if the largest columns
    come first it keeps the digits of every column.
    """
    order = np.argsort(-np.einsum("ij,ij->j", Z, Z))
    axes, R = np.linalg.qr(Z[:, order].T)
    return NewtonOnAxes(FastFactor(np.ascontiguousarray(R.T)), axes[np.argsort(order)].dot)


def sparse_newton(K: SparseFactor) -> NewtonOnAxes:
    """The columns of one entry become a ridge. Only on heavy ones can its w be better than Z'x."""
    return NewtonOnAxes(K.packed, lambda w: np.bincount(K.packed.columns, w, K.width).astype(float))
