"""Shrinking: set aside the variables that sit on a bound and are far from wanting to leave it.

Most variables find their bound early, and from then on their gradient is updated for nothing. Any
solver can carry on with the rest, as a smaller problem. That is a guess, but a safe one: the
certificate looks at every variable, and if the guess was wrong the solver is called again.
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from .certificate import extremes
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
                    keep = in_play(part)
                    if 0 < len(keep) < WORTH_A_COPY * len(active):
                        break
            else:
                return
            point.x[active] = part.x
            part, active = part.restrict(keep, part.qp.Q.take(keep)), active[keep]
    finally:
        point.x[active] = part.x


def in_play(point: Point) -> np.ndarray:
    """The free variables, and those that are in some violating pair."""
    qp = point.qp
    least, greatest = np.array(extremes(point)).T
    reach = max(0, -least[-1], greatest[-1])
    least, greatest = qp.spread(least), qp.spread(greatest)
    least[qp.loose], greatest[qp.loose] = -reach, reach
    rises = (point.x < qp.upper) & (point.grad <= greatest)
    falls = (point.x > qp.lower) & (point.grad >= least)
    return np.flatnonzero(rises | falls | point.is_free())
