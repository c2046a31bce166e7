"""Decomposition: a working set, or block, of hundreds of variables, so that the work goes to BLAS.

An SMO step on all n variables costs a dozen NumPy calls on long vectors, and two rows of Q. On a
small dense block the same step takes microseconds. So each round picks a block, improves it with
the plain solvers, and only then updates the whole gradient, by one large matrix product.
Reference: Joachims, Making large-scale SVM learning practical (1999).
"""

from __future__ import annotations

from dataclasses import replace
from itertools import islice

import numpy as np

from ...qp.cache import RowCache
from ...qp.certificate import kkt_violation, reduced_gradient
from ...qp.problem import Point, Solver, Steps
from ..matrices import FastDense
from ..matrices.derived import BlockCache
from .active_set import descend, greatest, violators
from .smo import OVERSHOOT, tuned_smo

SMALLEST, LARGEST = 768, 2048  # Variables in a block.
ENOUGH = 0.3  # A block's optimum soon goes stale, so only cut the violation to this share.
FREE_SHARE = 0.55  # Of a block. It grows with the free variables, which are best solved together.
BURST = 30  # The fewest SMO steps between two counts of the free variables.
STEPS_EACH = 3.0  # An exact step on m variables costs about so many SMO steps for each,
CUBE_A_STEP = 240_000  # and m^3 / this more for its factorisation.


def blocks(point: Point, tol: float) -> Steps:
    """One step improves one block."""
    random = np.random.default_rng(0)
    while (violation := kkt_violation(point)) > tol:
        reduced = reduced_gradient(point)
        block = choose_block(point, reduced, random)
        Q = point.qp.Q.block(block)
        part = point.restrict(block, FastDense(Q))
        part.grad = reduced[block].astype(Q.dtype)  # Less b, it is small enough for any precision.
        aim = tol if len(block) == len(reduced) else ENOUGH * violation
        for _ in islice(pairs_and_faces(part, aim), 12 * len(block)):
            pass
        if isinstance(point.qp.Q, BlockCache):  # Free variables will be wanted again.
            point.qp.Q.expect(block[part.is_free()])
        if not point.move(block, part.x):
            return
        yield point


def choose_block(point: Point, reduced: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """The free variables, and violators from both sides, drawn in proportion to their violation.

    The worst violators alone would be near neighbours, and one of them does the work of all.
    """

    def draw(index: np.ndarray, count: int) -> np.ndarray:
        if len(index) <= count:
            return index
        violation = reduced[index]
        noise = random.standard_exponential(len(index), np.float32) + 1e-9
        noise[[violation.argmin(), violation.argmax()]] = 1e-30  # The worst pair is sure to gain.
        return greatest(index, violation / noise, count)

    free = np.flatnonzero(point.is_free())
    size = min(max(SMALLEST, int(len(free) / FREE_SHARE) + 2), LARGEST)
    if len(point.x) <= 3 * size // 2:
        return np.arange(len(point.x))
    kept = min(len(free), int(FREE_SHARE * size))
    count = (size - kept) // (2 * len(point.qp.groups) or 2) + 2
    chosen = np.concatenate([draw(side, count) for side in violators(point, reduced)])
    free = draw(free, max(kept, size - len(chosen)))  # They take any places left over.
    return np.sort(np.append(free, chosen))


def pairs_and_faces(point: Point, tol: float) -> Steps:
    """Bursts of SMO, which finds the free variables, between steps that move them all at once.

    A step that solves a system is dear, cubic in its size. It waits until SMO has cost as much.
    A problem that keeps needing such steps is one where SMO zigzags, so its bursts get shorter.
    """
    size = len(point.x)
    # A problem that a few exact steps will solve should get its exact answer.
    pairs = tuned_smo(point, tol, OVERSHOOT if size > BURST else 1.0)
    burst = size // 5 + BURST
    since_exact = 0
    while True:
        taken = 0
        for taken, _ in enumerate(islice(pairs, burst), 1):  # noqa: B007
            yield point
        if taken < burst:
            return
        since_exact += burst
        face = np.flatnonzero(point.is_free())
        price = BURST + STEPS_EACH * len(face) + len(face) ** 3 / CUBE_A_STEP
        if point.qp.convexity != "indefinite" and face.size and since_exact > price:
            point.move(face, descend(point, face, reduced_gradient(point)[face]))
            since_exact = 0
            burst = (burst + BURST) // 2
            pairs = tuned_smo(point, tol, OVERSHOOT)
            yield point


def opening(then: Solver, few: int, point: Point, tol: float) -> Steps:
    """One step on all the variables. If it needs more than `few` rows of Q, `then` takes over.

    Classes that are easy to tell apart have few support vectors, and SMO computes only their rows.
    """
    if np.count_nonzero(point.x) < few:
        Q = RowCache(point.qp.Q, megabytes=np.inf)
        for count, _ in enumerate(pairs_and_faces(replace(point, qp=replace(point.qp, Q=Q)), tol)):
            if Q.kept.cache_info().misses >= few or count >= 4 * few:
                break
        yield point
    if kkt_violation(point) > tol:
        yield from then(point, tol)
