"""Decomposition: solve a few hundred variables at a time, so that the work goes to BLAS.

An SMO step on all n variables costs a dozen NumPy calls on long vectors, and two rows of Q. On a
small dense block the same step takes microseconds. So each round picks a block, improves it with
the plain solvers, and only then updates the whole gradient, by one large matrix product.
Reference: Joachims, Making large-scale SVM learning practical (1999).
"""

from __future__ import annotations

from itertools import islice

import numpy as np

from .active_set import active_set, most_violating
from .certificate import kkt_violation, reduced_gradient
from .matrices import Dense
from .problem import Point, Steps
from .smo import smo

SMALLEST, LARGEST = 384, 1536  # Variables in a block.
ENOUGH = 0.4  # A block's optimum soon goes stale, so only cut the violation to this share.


def blocks(point: Point, tol: float) -> Steps:
    """One step improves one block."""
    random = np.random.default_rng(0)
    while (violation := kkt_violation(point)) > tol:
        block = choose_block(point, random)
        part = point.restrict(block, Dense(point.qp.Q.take(block).dense().astype(float)))
        for _ in islice(pairs_and_faces(part, ENOUGH * violation), 3 * len(block)):
            pass
        if not point.move(block, part.x):
            return
        yield point


def choose_block(point: Point, random: np.random.Generator) -> np.ndarray:
    """The free variables, and violators from both sides, drawn in proportion to their violation.

    The worst violators alone would be near neighbours, and one of them does the work of all.
    """
    qp, free, reduced = point.qp, np.flatnonzero(point.is_free()), reduced_gradient(point)
    size = min(max(SMALLEST, 3 * len(free) // 2), LARGEST)
    if len(point.x) <= size:
        return np.arange(len(point.x))
    urge = reduced / random.standard_exponential(len(reduced))
    if len(free) > (share := 7 * size // 10):
        free = free[np.argpartition(np.abs(urge[free]), -share)[-share:]]
    count = (size - len(free)) // (2 * len(qp.groups) or 2) + 1
    rising = np.where(point.x < qp.upper, reduced, np.inf)
    falling = np.where(point.x > qp.lower, -reduced, np.inf)
    spans = [span for span in (*qp.groups, qp.loose) if span.start < span.stop]
    worst = [span.start + side[span].argmin() for span in spans for side in (rising, falling)]
    return np.unique(np.concatenate([free, most_violating(point, urge, count), worst]))


def pairs_and_faces(point: Point, tol: float) -> Steps:
    """SMO, which finds the free variables quickly, and an active-set step whenever it crawls."""
    budget = 2 * len(point.x)
    while True:
        steps = 0
        for steps, _ in enumerate(islice(smo(point, tol), budget), 1):  # noqa: B007
            yield point
        if steps < budget:
            return
        if point.qp.convex:
            yield from islice(active_set(point, tol), 1)
