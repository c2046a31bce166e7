"""Problems that have no minimum, such as the dual of a hard margin between classes that overlap.

The evidence is a ray: a direction that meets no bound, has no curvature, and slopes down.
"""

from contextlib import closing
from itertools import islice

import numpy as np

from .certificate import kkt_violation
from .matrices import Dense
from .problem import Point, Solver, Steps

LOOKS = (4_000, 32_000, 256_000)  # The steps after which to look for a ray,
SUSPECTS = 500  # among so many variables: those that have grown largest.


def is_ray(point: Point, d: np.ndarray) -> bool:
    """Whether the objective falls for ever along d, which must keep each group's sum."""
    qp = point.qp
    length = np.abs(d).sum()
    blocked = np.isfinite(np.where(d > 0, qp.upper, qp.lower))
    if np.abs(d[blocked]).sum() > 1e-9 * length:
        return False
    least_slope = 10 * point.noise() + 1e-10 * np.abs(qp.p).max()
    return bool(point.grad @ d < -least_slope * length) and qp.Q.is_flat(d)


def looking_for_rays(solver: Solver, exact: Solver, point: Point, tol: float) -> Steps:
    """SMO would zigzag down an endless slope for ever. An exact solver raises `Unbounded` on it."""
    with closing(solver(point, tol)) as steps:
        for count, current in enumerate(steps, 1):
            yield current
            if count in LOOKS:
                largest = np.sort(np.argsort(np.abs(current.x))[-SUSPECTS:])
                part = current.restrict(largest, Dense(current.qp.Q.block(largest)))
                for _ in islice(exact(part, kkt_violation(part) / 100), 50):
                    pass
