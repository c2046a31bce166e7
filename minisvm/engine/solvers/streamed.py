"""Newton's method on a factor that is too large to hold. `newton.py` has the symbols.

A sample of the rows gives the start. The first rounds look at every row, in float32. As the rounds
move w less and less, more rows are set aside, and the last are exact, on the few that are left.

A round minimises a convex function of (w, b), whose curvature comes only from the rows that are not
clipped. So a working set of the rows nearest to being unclipped, or a sample of them while they are
many, makes a good model of it. Each step minimises that model, and then makes one pass to search
along the step on the true function. A poor model costs time, but never the answer.
Reference: Byrd, Chin, Neveitt and Nocedal, SIAM Journal on Optimization 21 (2011), 977-995.
"""

from __future__ import annotations

from typing import Any, cast

import numpy as np

from ...qp.certificate import group_multipliers, kkt_violation, reduced_gradient
from ...qp.problem import Point, Problem, Steps
from ..certificate import is_idle, primal_point_at
from ..kernels.reduced import StreamedFactor
from ..matrices import FastFactor, FastMatrix
from .active_set import greatest
from .newton import MOST_STEPS, natural_sigma, proximal_round
from .newton_step import line_search

MOST_PASSES = 20  # In a round.
FORESEEN = 0.9  # The share of a round's squared move in x that the model must account for.
GOOD_STEP = 0.7  # Of the model's step. If the search stops shorter, the model lacked some rows.
HELD = 10  # Numbers of Z for each row of the problem. To hold so many costs about a pass.
MOST_HELD = 2**23  # Numbers: 64 MB.
OBSTACLES = 1 / 3  # Of the working set: more rows, which have stopped earlier steps.
PROBE = 256  # Rows on which the error of the rough factor is measured.
GROWTH = 4  # Of sigma in a round. More saves rounds, but the model then fits each less well.
ROUGH = 0.01  # Of the violation: an error in the gradient that does a round no harm.
FEW = 0.1  # The share of the rows at which exact passes cost little.
UNCLIPPED = 0.4  # The share of the sample's rows, under which its answer is near enough to start.


def most_held(width: int) -> int:
    """How many rows of Z to hold: fewer give a poor Hessian, and more a dear one."""
    return 4000 + 4 * width


def sample_of_each(parts: list[np.ndarray], weight: np.ndarray, sizes: Any) -> list[np.ndarray]:
    """Rows at even steps of each part's running weight, and the weight that each stands for."""
    samples = []
    for rows, size in zip(parts, sizes):
        stands_for = weight[rows]
        if len(rows) > size:
            running = stands_for.cumsum()
            step = running[-1] / size
            drawn = np.searchsorted(running, (np.arange(size) + 0.5) * step)
            rows, counts = np.unique(rows[drawn], return_counts=True)
            stands_for = counts * step
        samples.append((rows, stands_for))
    return [np.concatenate(each) for each in zip(*samples)]


def subproblem(
    qp: Problem, index: np.ndarray, Q: FastMatrix, factor: np.ndarray | float
) -> Problem:
    """These variables, each standing for `factor` of them. No group is dropped, even if empty."""
    ends = np.searchsorted(index, qp.ends).tolist()
    lower, upper = factor * qp.lower[index], factor * qp.upper[index]
    return Problem(Q, qp.p[index], lower, upper, ends, qp.totals)


class Search:
    """(w, b), with the x, the gradient and the residuals that they give on the rows in play."""

    def __init__(self, qp: Problem, w: np.ndarray, b: np.ndarray, allowed: float) -> None:
        """Passes are made on the rough factor, if its error in grad is at most `allowed`."""
        n = len(qp.p)
        self.qp = qp
        self.whole = cast(StreamedFactor, qp.Q)
        self.active = np.arange(n)
        self.w = w
        self.b = b
        self.Q = self.whole.rough()
        self.is_rough = self.rough_error() <= allowed
        self.Q = self.Q if self.is_rough else self.whole
        self.grad = self.Q.times(w) + qp.p
        self.x = np.zeros(n)
        self.residual = np.append(w, qp.totals)
        self.capacity = max(most_held(len(w)), min(HELD * n, MOST_HELD) // max(len(w), 4 * HELD))
        self.lots = np.random.default_rng(0).random(n, np.float32)  # Fixed, so samples overlap.
        self.obstacles = np.zeros(0, int)
        self.held = np.zeros(0, int)
        self.Z = np.zeros((0, len(w)))

    def reduced(self) -> np.ndarray:
        return self.grad + self.qp.spread(self.b)

    def rough_error(self) -> float:
        some = np.arange(0, len(self.active), len(self.active) // PROBE + 1)
        exact = self.whole.take(self.active[some]).times(self.w)
        return float(np.abs(self.Q.take(some).times(self.w) - exact).max())

    def sharpen(self, x: np.ndarray) -> None:
        """Go over to the exact factor. x is of every variable, in play or not."""
        self.is_rough = False
        self.Q = self.whole.take(self.active)
        self.grad = self.Q.times(self.w) + self.qp.p
        self.residual[: len(self.w)] = self.w - self.whole.combine(x)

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
            t = line_search(qp, unclipped, change, slope, step[:d] @ step[:d], sigma)
            if t < GOOD_STEP:
                self.note_obstacles(index, unclipped, change)
            self.w = self.w + t * step[:d]
            self.b = self.b + t * step[d:]
            self.grad += t * grad_change
            self.residual[:d] += t * step[:d]
            unclipped += t * change
            unforeseen = np.square(np.delete(self.clip(unclipped), index)).sum()
            del grad_change, change  # On millions of rows, each vector counts.
            allowed = (1 - FORESEEN) * np.square(self.x - centre).sum()
            was_foreseen = solved and t >= GOOD_STEP and unforeseen <= allowed
            if was_foreseen or -10 * slope * sigma <= allowed:  # Or little was left to gain.
                return

    def note_obstacles(self, index: np.ndarray, unclipped: np.ndarray, change: np.ndarray) -> None:
        """Keep for later models the rows that did most to stop a step. Outliers often do."""
        resistance = change * ((unclipped + change).clip(self.qp.lower, self.qp.upper) - self.x)
        resistance[index] = 0
        rows = np.flatnonzero(resistance)
        most = int(OBSTACLES * self.capacity)
        rows = greatest(rows, resistance[rows], most // 4)  # So those of the last four stay.
        self.obstacles = np.append(self.active[rows], self.obstacles)[:most]

    def clip(self, unclipped: np.ndarray) -> np.ndarray:
        """Bring x and the residuals up to date. Returns the move in x."""
        x = unclipped.clip(self.qp.lower, self.qp.upper)
        move = x - self.x
        self.residual -= np.append(self.Q.combine(move), self.qp.sums(move))
        self.x = x
        return move

    def model_step(self, unclipped: np.ndarray, sigma: float) -> tuple[Any, np.ndarray, bool]:
        """The working set, the step in (w, b) to its model's minimum, and whether it got there."""
        beyond = unclipped - self.x
        wanted = min(max(self.capacity, 2 * int(np.sum(beyond == 0))), len(beyond))
        near = np.sort(np.argpartition(np.abs(beyond), wanted - 1)[:wanted])
        index = near[self.lots[self.active[near]] * wanted < self.capacity]
        factor = wanted / len(index)
        index = np.union1d(index, np.flatnonzero(np.isin(self.active, self.obstacles)))
        model = subproblem(self.qp, index, self.hold(index), factor)
        start = Point(model, factor * self.x[index], model.p)
        reduced = -beyond[index] / sigma
        _, step, steps = proximal_round(start, reduced, self.residual, factor * sigma)
        return index, step, steps < MOST_STEPS

    def hold(self, index: np.ndarray) -> FastFactor:
        """Z for these rows, of which the last working set has many."""
        rows = self.active[index]
        if not np.array_equal(rows, self.held):
            known = np.isin(rows, self.held, assume_unique=True)
            kept = self.Z[np.searchsorted(self.held, rows[known])]
            self.held = rows
            self.Z = np.empty((len(rows), len(self.w)))
            self.Z[known] = kept
            del kept  # Or three working sets would be held at once.
            self.Z[~known] = self.whole.held(rows[~known]).Z
        return FastFactor(self.Z)

    def shrink(self, margin: float) -> None:
        """Set aside the rows that are clipped by more than `margin`. The certificate sees them."""
        qp = self.qp
        near = ~is_idle(self.reduced(), self.x, qp.lower, qp.upper, margin)
        if near.mean() > 0.8 or not qp.sums(near).all():
            return
        keep = np.flatnonzero(near)
        self.Q = self.Q.take(keep)
        self.qp = subproblem(qp, keep, self.Q, 1.0)
        self.active = self.active[keep]
        self.x = self.x[keep]
        self.grad = self.grad[keep]
        self.qp.totals = self.qp.sums(self.x).tolist()


def streamed_newton(point: Point, tol: float, w: np.ndarray | None = None) -> Steps:
    """One step is one round. `w` is where an earlier call left off. It leaves x and w, not grad."""
    qp = point.qp
    room = float(np.mean(qp.upper - qp.lower))
    if w is None:
        w, b, sigma = rough_answer(qp)
        search = Search(qp, w, b, allowed=ROUGH * room / sigma)
        centre = (qp.lower + qp.upper) / 2  # This smooths each kink alike on both sides.
    else:
        sigma = room / kkt_violation(point)
        search = Search(qp, w, group_multipliers(point), allowed=-1)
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
        if violation + search.inconsistency() <= tol and not search.is_rough:
            return
        # Each round moves the gradient several times less than the one before.
        search.shrink(margin=max(np.abs(search.reduced() - before).max(), violation))
        near_the_end = violation < 10 * tol or len(search.x) < FEW * len(point.x)
        if search.is_rough and (near_the_end or search.rough_error() > ROUGH * violation):
            search.sharpen(point.x)
        centre = search.x
        if violation > tol / 2:
            sigma = min(GROWTH * sigma, largest)


def rough_answer(qp: Problem) -> tuple[np.ndarray, np.ndarray, float]:
    """w and b from a sample, with the kinks smoothed, and the sigma of that smoothing."""
    Q = cast(StreamedFactor, qp.Q)
    room = qp.upper - qp.lower
    parts = [part for part in np.split(np.arange(len(room)), qp.ends) if part.size]
    size = 2 * most_held(Q.width) // 3 // len(parts)
    index, stands_for = sample_of_each(parts, room, [size] * len(parts))
    Z = Q.held(index)
    part = subproblem(qp, index, Z, stands_for / room[index])
    filled = (qp.totals - qp.sums(qp.lower)) / qp.sums(room)
    even = part.lower + part.spread(filled) * (part.upper - part.lower)
    totals = part.sums(even)
    slope = part.p if part.p.any() else reduced_gradient(primal_point_at(part, even))
    sigma = natural_sigma(part, slope if slope.any() else np.ones(1))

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
