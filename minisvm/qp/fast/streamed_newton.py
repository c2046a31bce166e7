"""Newton's proximal rounds for a `Streamed` factor, in a few passes over its rows.

`newton.py` has the method and the symbols. A round minimises a convex function of (w, b), whose
curvature comes only from the rows that are not clipped. So a working set of the rows nearest to
being unclipped, or a sample of them while they are many, makes a good model of it, given the true
gradient. Each step minimises that model, with Z held for the working set alone, and then makes one
pass to search along the step on the true function. A poor model costs time, but never the answer.
Reference: Byrd, Chin, Neveitt and Nocedal, SIAM Journal on Optimization 21 (2011), 977-995.
"""

from __future__ import annotations

from functools import partial
from typing import cast

import numpy as np

from ..certificate import Certificate, group_multipliers, kkt_violation, reduced_gradient
from ..matrices import Factor, Matrix
from ..methods import Method, Plan
from ..problem import Point, Problem, Steps
from .newton import MOST_STEPS, natural_sigma, proximal_round
from .newton_step import line_search
from .products import SharedFactor
from .streamed import Streamed, most_held, systematic_sample

GROWTH = 4  # Of sigma in a round. More saves rounds, but the model then fits each less well.
MOST_PASSES = 20  # In a round.
FORESEEN = 0.9  # The share of a round's squared move in x that the model must account for.
UNCLIPPED = 0.4  # The share of the sample's rows, under which its answer is near enough to start.


class StreamedMethod(Method):
    """Every other solver would need a pass over the rows for each row of Q."""

    def choose(self, name: str) -> str:
        return "newton"

    def plan(self, point: Point, last: Certificate, setback: bool) -> Plan:
        solver = partial(streamed_newton, w=point.w if self.setbacks else None)
        self.setbacks += 1
        return Plan(solver, self.qp.Q, period=1, patience=15)


def streamed_newton(point: Point, tol: float, w: np.ndarray | None = None) -> Steps:
    """One step is one round. `w` is where an earlier call left off. It leaves x and w, not grad."""
    qp = point.qp
    if w is None:
        w, b, sigma = rough_answer(qp)
        search = Search(point, w, b, qp.Q.times(w) + qp.p)  # type: ignore[attr-defined]
        centre = (qp.lower + qp.upper) / 2  # This smooths each kink alike on both sides.
    else:
        sigma = natural_sigma(qp, np.array(kkt_violation(point)))
        search = Search(point, w, group_multipliers(point), point.grad)
        centre = point.x
    largest = 1e10 * sigma  # More only magnifies rounding error.
    while True:
        before = search.reduced()
        search.round(centre, sigma)
        point.x[search.active] = search.x
        point.w = search.w
        current = Point(search.qp, search.x, search.grad)
        yield current
        violation = kkt_violation(current)
        if violation + search.inconsistency() <= tol:
            return
        # Each round moves the gradient several times less than the one before.
        search.shrink(margin=max(np.abs(search.reduced() - before).max(), violation))
        centre = search.x
        if violation > tol / 2:
            sigma = min(GROWTH * sigma, largest)


def rough_answer(qp: Problem) -> tuple[np.ndarray, np.ndarray, float]:
    """w and b from a sample, with the kinks smoothed, and the sigma of that smoothing."""
    Q = cast(Streamed, qp.Q)
    room = qp.upper - qp.lower
    size = 2 * most_held(Q.width) // 3 // len(qp.groups)
    samples = [systematic_sample(room[group], size) for group in qp.groups]
    index = np.concatenate([group.start + rows for group, (rows, _) in zip(qp.groups, samples)])
    factor = np.concatenate([stood_for for _, stood_for in samples]) / room[index]
    part = subproblem(qp, index, Q.held(index), factor)
    filled = (qp.totals - qp.sums(qp.lower)) / qp.sums(room)
    even = part.lower + part.spread(filled) * (part.upper - part.lower)
    totals = part.sums(even)
    slope = part.p if part.p.any() else reduced_gradient(part.point_at(even))
    sigma = natural_sigma(part, slope if slope.any() else np.ones(1))

    Z = cast(Factor, part.Q)
    middle = Point(part, (part.lower + part.upper) / 2, part.p)
    w, b = np.zeros(Q.width), np.zeros(len(qp.groups))
    for _ in range(8):
        residual = np.append(w - Z.combine(middle.x), totals - part.sums(middle.x))
        reduced = Z.times(w) + part.p + part.spread(b)
        x, shift, _ = proximal_round(middle, reduced, residual, sigma)
        w, b = w + shift[: len(w)], b + shift[len(w) :]
        if Point(part, x, reduced).is_free().mean() < UNCLIPPED:
            break
        sigma *= GROWTH
    return w, b, sigma * len(index) / len(room)


def subproblem(qp: Problem, index: np.ndarray, Q: Matrix, factor: np.ndarray | float) -> Problem:
    """These variables, each standing for `factor` of them. No group is dropped, even if empty."""
    ends = np.searchsorted(index, qp.ends).tolist()
    lower, upper = factor * qp.lower[index], factor * qp.upper[index]
    return Problem(Q, qp.p[index], lower, upper, ends, qp.totals)


class Search:
    """(w, b), with the x, the gradient and the residuals that they give on the rows in play."""

    def __init__(self, point: Point, w: np.ndarray, b: np.ndarray, grad: np.ndarray) -> None:
        self.qp = point.qp
        self.Q = cast(Streamed, point.qp.Q)
        self.active = np.arange(len(grad))
        self.w = w
        self.b = b
        self.grad = grad
        self.x = np.zeros(len(grad))
        self.residual = np.append(w, self.qp.totals)
        self.capacity = most_held(len(w))
        self.lots = np.random.default_rng(0).random(len(grad))  # Fixed, so that samples overlap.
        self.held = np.zeros(0, int)
        self.Z = np.zeros((0, len(w)))

    def reduced(self) -> np.ndarray:
        return self.grad + self.qp.spread(self.b)

    def inconsistency(self) -> float:
        """How much the violation could grow, were w = Z'x and the sums made to hold."""
        d = len(self.w)
        norm = self.Q.norms.max()
        return 2 * norm * (np.linalg.norm(self.residual[:d]) + norm * abs(self.residual[d:]).sum())

    def round(self, centre: np.ndarray, sigma: float) -> None:
        """Steps, until the model has foreseen nearly all that the round does."""
        qp, d = self.qp, len(self.w)
        unclipped = centre - sigma * self.reduced()
        self.clip(unclipped)
        for _ in range(MOST_PASSES):
            index, step, solved = self.model_step(unclipped, sigma)
            slope = float(self.residual @ step)
            if not slope < 0:
                return
            grad_change = self.Q.times(step[:d])
            change = -sigma * (grad_change + qp.spread(step[d:]))
            t = line_search(qp, unclipped, self.x, change, slope, step[:d] @ step[:d], sigma)
            self.w = self.w + t * step[:d]
            self.b = self.b + t * step[d:]
            self.grad = self.grad + t * grad_change
            self.residual[:d] += t * step[:d]
            unclipped += t * change
            unforeseen = self.clip(unclipped)
            unforeseen[index] = 0
            allowed = (1 - FORESEEN) * np.square(self.x - centre).sum()
            if solved and t > 0.7 and unforeseen @ unforeseen <= allowed:
                return
            if -10 * slope * sigma <= allowed:  # There was little left to gain.
                return

    def clip(self, unclipped: np.ndarray) -> np.ndarray:
        """Bring x and the residuals up to date. Returns the move in x."""
        x = unclipped.clip(self.qp.lower, self.qp.upper)
        move = x - self.x
        self.residual -= np.append(self.Q.combine(move), self.qp.sums(move))
        self.x = x
        return move

    def model_step(
        self, unclipped: np.ndarray, sigma: float
    ) -> tuple[np.ndarray, np.ndarray, bool]:
        """The working set, the step in (w, b) to its model's minimum, and whether it got there."""
        beyond = unclipped - self.x
        wanted = min(max(self.capacity, 2 * int(np.sum(beyond == 0))), len(beyond))
        near = np.sort(np.argpartition(np.abs(beyond), wanted - 1)[:wanted])
        index = near[self.lots[self.active[near]] * wanted < self.capacity]
        factor = wanted / len(index)
        model = subproblem(self.qp, index, self.hold(index), factor)
        start = Point(model, factor * self.x[index], model.p)
        reduced = -beyond[index] / sigma
        _, step, steps = proximal_round(start, reduced, self.residual, factor * sigma)
        return index, step, steps < MOST_STEPS

    def hold(self, index: np.ndarray) -> Factor:
        """Z for these rows, of which the last working set has many."""
        rows = self.active[index]
        if not np.array_equal(rows, self.held):
            known = np.isin(rows, self.held, assume_unique=True)
            Z = np.empty((len(rows), len(self.w)))
            Z[known] = self.Z[np.searchsorted(self.held, rows[known])]
            Z[~known] = self.Q.held(index[~known]).Z
            self.held, self.Z = rows, Z
        return SharedFactor(self.Z)

    def shrink(self, margin: float) -> None:
        """Set aside the rows that are clipped by more than `margin`. The certificate sees them."""
        qp, reduced = self.qp, self.reduced()
        pushed_inside = np.where(reduced > 0, self.x > qp.lower, self.x < qp.upper)
        near = pushed_inside | (np.abs(reduced) <= margin)
        if near.mean() > 0.8 or not qp.sums(near).all():
            return
        keep = np.flatnonzero(near)
        self.Q = cast(Streamed, self.Q.take(keep))
        self.qp = subproblem(qp, keep, self.Q, 1.0)
        self.active = self.active[keep]
        self.x = self.x[keep]
        self.grad = self.grad[keep]
        self.qp.totals = self.qp.sums(self.x).tolist()
