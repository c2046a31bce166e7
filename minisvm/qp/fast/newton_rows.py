"""A Newton step costs a pass over the rows, so give each round as few rows as will do.

The first round only has to find w roughly, and a sample of the rows finds nearly the same w. In
the last rounds w hardly moves, so rows that are clipped by a wide margin stay clipped. A wrong
guess is safe either way: the next round looks at every row again. `newton.py` has the symbols.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from ..problem import Point
from ..ridged import Ridged, factor_and_ridge
from .products import SharedFactor

EVERY = 8  # The sample is one row in so many.


def sample(point: Point) -> Point | None:
    """The problem on a sample, if it has plenty of rows for each column, and some in each group.

    Each row stands for EVERY rows. Times sqrt(EVERY), it has their curvature.
    """
    K, ridge = factor_and_ridge(point.qp.Q)
    index = np.arange(0, len(point.x), EVERY)
    if K.factor is None or len(index) < 16 * K.factor.shape[1] + 500:
        return None
    Q = SharedFactor(K.factor[::EVERY] * EVERY**0.5)
    part = point.restrict(index, Ridged(Q, ridge[index]) if isinstance(ridge, np.ndarray) else Q)
    return part if len(part.qp.groups) == len(point.qp.groups) else None


def rows_in_play(point: Point, reduced: np.ndarray, margin: float) -> tuple[Any, Point]:
    """Leave out of a round the rows that are clipped by more than `margin`, if they are most."""
    qp = point.qp
    pushed_inside = np.where(reduced > 0, point.x > qp.lower, point.x < qp.upper)
    near = pushed_inside | (np.abs(reduced) < margin)
    if not (0 < 2 * near.sum() < len(near) and qp.sums(near).all()):
        return slice(None), point
    index = np.flatnonzero(near)
    return index, point.restrict(index, qp.Q.take(index))
