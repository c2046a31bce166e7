"""Shrinking: set aside the variables that sit on a bound and are far from wanting to leave it.

Most variables find their bound early, and from then on their gradient is updated for nothing. Any
solver can carry on with the rest, as a smaller problem. That is a guess, but a safe one: the
certificate looks at every variable, and if the guess was wrong the solver is called again.
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from .certificate import reduced_gradient
from .problem import Point, Steps

WORTH_A_COPY = 0.7  # Shrink only to this share of the variables or less.


def shrinking(
    solver: Callable[[Point, float], Steps], period: int, point: Point, tol: float
) -> Steps:
    """Run a solver, shrinking every `period` steps. Leaves x up to date, but not grad."""
    part, active = point, np.arange(len(point.x))
    try:
        while True:
            for count, _ in enumerate(solver(part, tol), 1):
                yield part
                if count % period == 0:
                    keep = in_play(part, tol)
                    if 0 < len(keep) < WORTH_A_COPY * len(active):
                        break
            else:
                return
            point.x[active] = part.x
            part, active = part.restrict(keep, part.qp.Q.take(keep)), active[keep]
    finally:
        point.x[active] = part.x


def in_play(point: Point, tol: float) -> np.ndarray:
    """The free variables, the violators, and those near to being one.

    A wrong guess costs a pass over the whole kernel, so "near" never falls below 50 tol.
    """
    qp, reduced = point.qp, reduced_gradient(point)
    urge = np.maximum(
        np.where(point.x < qp.upper, -reduced, -np.inf),
        np.where(point.x > qp.lower, reduced, -np.inf),
    )
    return np.flatnonzero(urge >= -urge.max() / 2 - 50 * tol)
