"""Newton's proximal rounds for a `Streamed` factor, in a few passes over its rows.

`newton.py` has the method and the symbols, and `streamed_round.py` one round. A sample of the rows
gives the start. The first rounds look at every row, in float32. As the rounds move w less and
less, ever more rows are set aside, and the last rounds are exact, on the few that are left.
"""

from __future__ import annotations

from typing import cast

import numpy as np

from ...qp.certificate import group_multipliers, kkt_violation, reduced_gradient
from ...qp.problem import Point, Problem, Steps
from ..certificate import primal_point_at
from ..matrices import FastFactor
from .newton import natural_sigma, proximal_round
from .streamed_round import Search, Streamed, most_held, subproblem, systematic_sample

GROWTH = 4  # Of sigma in a round. More saves rounds, but the model then fits each less well.
ROUGH = 0.01  # Of the violation: an error in the gradient that does a round no harm.
FEW = 0.1  # The share of the rows at which exact passes cost little.
UNCLIPPED = 0.4  # The share of the sample's rows, under which its answer is near enough to start.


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
    Q = cast(Streamed, qp.Q)
    room = qp.upper - qp.lower
    spans = [span for span in (*qp.groups, qp.loose) if span.start < span.stop]
    size = 2 * most_held(Q.width) // 3 // len(spans)
    samples = [systematic_sample(room[span], size) for span in spans]
    index = np.concatenate([span.start + rows for span, (rows, _) in zip(spans, samples)])
    factor = np.concatenate([stood_for for _, stood_for in samples]) / room[index]
    part = subproblem(qp, index, Q.held(index), factor)
    filled = (qp.totals - qp.sums(qp.lower)) / qp.sums(room)
    even = part.lower + part.spread(filled) * (part.upper - part.lower)
    totals = part.sums(even)
    slope = part.p if part.p.any() else reduced_gradient(primal_point_at(part, even))
    sigma = natural_sigma(part, slope if slope.any() else np.ones(1))

    Z = cast(FastFactor, part.Q)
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
