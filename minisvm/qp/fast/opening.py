"""An opening for problems of a few thousand variables, of which often only a few ever move.

Classes that are easy to tell apart have a hundred support vectors or so. Blocks would compute
several times as many rows of Q, and choose anew each round. But at this size a NumPy call costs
about the same on all the variables as on a block. So first take them all as one block, whose rows
are computed only when SMO asks for them, and go on to another solver only if many variables move.
"""

from __future__ import annotations

import numpy as np

from ..cache import cache_buffer
from ..certificate import reduced_gradient
from ..problem import Point, Solver, Steps
from .blocks import pairs_and_faces
from .cache import BlockCache

TAKING_PART = 350  # About how many variables do, which sets the length of SMO's bursts.


def opening(then: Solver, few: int, point: Point, tol: float) -> Steps:
    """One step on all the variables. If it needs more than `few` rows, `then` takes over."""
    done = False
    n = len(point.x)
    if np.count_nonzero(point.x) < few:
        Q = BlockCache(point.qp.Q, cache_buffer(point.qp.Q, megabytes=16 * few * n / 2**20))
        Q.expect(np.flatnonzero(point.is_free()))
        whole = point.restrict(np.arange(n), Q)
        whole.grad = reduced_gradient(point).astype(Q.store.dtype)
        steps = enumerate(pairs_and_faces(whole, tol, size=min(n, TAKING_PART)))
        done = all(Q.filled < few and count < 4 * few for count, _ in steps)
        point.grad += Q @ (whole.x - point.x)
        point.x[:] = whole.x
        yield point
    if not done:
        yield from then(point, tol)
