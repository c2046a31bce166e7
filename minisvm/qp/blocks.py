"""Decomposition: solve a few hundred variables at a time, so that the work goes to BLAS.

An SMO step on all n variables costs a dozen NumPy calls on long vectors, and two rows of Q. On a
small dense block the same step takes microseconds. So each round picks a block, improves it with
the plain solvers, and only then updates the whole gradient, by one large matrix product.
Reference: Joachims, Making large-scale SVM learning practical (1999).
"""

from __future__ import annotations

from itertools import islice

import numpy as np

from .active_set import descend, most_violating
from .certificate import kkt_violation, reduced_gradient
from .conjugate import conjugate_step
from .matrices import Dense
from .problem import Point, Steps
from .smo import smo

SMALLEST, LARGEST = 512, 2048  # Variables in a block.
ENOUGH = 0.3  # A block's optimum soon goes stale, so only cut the violation to this share.
FREE_SHARE = 0.65  # Of a block. It grows with the free variables, which are best solved together.


def blocks(point: Point, tol: float) -> Steps:
    """One step improves one block."""
    random = np.random.default_rng(0)
    while (violation := kkt_violation(point)) > tol:
        reduced = reduced_gradient(point)
        block = choose_block(point, reduced, random)
        Q = point.qp.Q.block(block)
        part = point.restrict(block, Dense(Q))
        part.grad = reduced[block].astype(Q.dtype)  # Less b, it is small enough for any precision.
        aim = tol if len(block) == len(reduced) else ENOUGH * violation
        for _ in islice(pairs_and_faces(part, aim), 12 * len(block)):
            pass
        point.qp.Q.expect(block[part.is_free()])
        if not point.move(block, part.x):
            return
        yield point


def choose_block(point: Point, reduced: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """The free variables, and violators from both sides, drawn in proportion to their violation.

    The worst violators alone would be near neighbours, and one of them does the work of all.
    """
    qp, chosen = point.qp, point.is_free()
    free = np.flatnonzero(chosen)
    size = min(max(SMALLEST, int(len(free) / FREE_SHARE) + 2), LARGEST)
    if len(point.x) <= 3 * size // 2:
        return np.arange(len(point.x))
    urge = reduced / random.standard_exponential(len(reduced), np.float32)
    if (surplus := len(free) - int(FREE_SHARE * size)) > 0:
        chosen[free[np.argpartition(np.abs(urge[free]), surplus)[:surplus]]] = False
    count = (size - chosen.sum()) // (2 * len(qp.groups) or 2) + 1
    chosen[most_violating(point, urge, count)] = True
    for can_move, slope in ((point.x < qp.upper, reduced), (point.x > qp.lower, -reduced)):
        slope = np.where(can_move, slope, np.inf)  # The worst pair makes progress certain.
        for span in (*qp.groups, qp.loose):
            if span.start < span.stop:
                chosen[span.start + slope[span].argmin()] = True
    return np.flatnonzero(chosen)


def pairs_and_faces(point: Point, tol: float) -> Steps:
    """Bursts of SMO, which finds the free variables, between steps that move them all at once."""
    pairs, burst, spent = smo(point, tol), len(point.x) // 5 + 30, 0
    while True:
        for _ in range(burst):
            if next(pairs, None) is None:
                return
            yield point
        # An exact step is dear, cubic in its size. It waits until the others have cost as much.
        spent, face = spent + 2 * burst, np.flatnonzero(point.is_free())
        exact = spent > 2 * len(point.x) + len(face) ** 3 / 120_000
        if not (point.qp.convex and face.size):
            continue
        if exact:
            point.move(face, descend(point, face, reduced_gradient(point)[face]))
            spent = 0
        if exact or conjugate_step(point):
            pairs = smo(point, tol)
            yield point
