"""The primal active-set method: guess which variables are free, and solve exactly for those.

With the other variables held on their bounds (a "face" of the box), the problem is a linear
system: the step d solves Q d + b = -grad, and sums to 0 in each group. Walk along d. If a bound
comes first, hold that variable too and solve again. At the face's minimum, release the variables
whose gradient points into the box. The objective falls each round, so no face comes twice.

To solve again cheaply, write Q^-1 = R'R and d = R'z. The objective becomes |z + R grad|^2 / 2, so
the best z is -R grad, less its part along R a for each constraint a'd = 0. Holding one more
variable is one more projection.
Reference: Nocedal and Wright, Numerical Optimization (2006), section 16.5.
"""

from __future__ import annotations

import numpy as np

from .certificate import kkt_violation, reduced_gradient
from .linalg import Complement, inverse_root
from .matrices import Dense
from .problem import Point, Steps, Unbounded

LEAST_RELEASE = 16  # Variables from each side, or half as many as are free if that is more.


def active_set(point: Point, tol: float) -> Steps:
    """One step releases some variables and descends to the minimum of a face."""
    release_many = True
    while kkt_violation(point) > tol:
        free = np.flatnonzero(point.is_free())
        reduced = reduced_gradient(point)
        # Releasing many saves rounds. Only the worst pair is sure to move, so fall back on it.
        count = max(LEAST_RELEASE, len(free) // 2) if release_many else 1
        sides = violators(point, reduced)
        released = np.concatenate([greatest(side, reduced[side], count) for side in sides])
        before = point.x[released]
        face = np.union1d(free, released)
        moved = point.move(face, descend(point, face, reduced[face]))
        if not moved and not release_many:
            return
        release_many = bool((point.x[released] != before).any())
        yield point


def descend(point: Point, face: np.ndarray, reduced: np.ndarray) -> np.ndarray:
    """Walk down a face, holding each variable that meets a bound. Returns the new x[face]."""
    part = point.restrict(face, Dense(point.qp.Q.block(face)))
    qp = part.qp
    x = part.x.copy()
    boxed = qp.is_boxed()
    R = inverse_root(qp.Q.dense(), flat=100 * point.noise() / (np.abs(point.x).max() or 1))
    allowed = Complement(len(x))
    for group in qp.groups:
        allowed.exclude(R[:, group].sum(axis=1))
    z = -R @ reduced
    moving = np.ones(len(x))
    while moving.any():
        z = allowed.project(z)
        d = (z @ R) * moving
        for group in qp.groups:  # The sums hold already, but only to the accuracy of R.
            d[group] -= moving[group] * (d[group].sum() / moving[group].sum())
        if not boxed and part.is_ray(d):
            raise Unbounded
        goal = np.where(d > 0, qp.upper, qp.lower)
        with np.errstate(over="ignore"):  # A tiny d never gets there.
            reach = np.divide(goal - x, d, out=np.full(len(x), np.inf), where=d != 0)
        blocking = reach.argmin()
        t = min(reach[blocking], 1.0)
        x = (x + t * d).clip(qp.lower, qp.upper)
        if reach[blocking] > 1:
            break
        x[blocking] = goal[blocking]
        moving[blocking] = 0
        z *= 1 - t
        allowed.exclude(R[:, blocking])
    return x


def violators(point: Point, reduced: np.ndarray) -> list[np.ndarray]:
    """For each group, the variables that would leave a lower bound, then those on an upper."""
    qp, x = point.qp, point.x
    rising = (x == qp.lower) & (x < qp.upper) & (reduced < 0)
    falling = (x == qp.upper) & (x > qp.lower) & (reduced > 0)
    sides = []
    for span in (*qp.groups, qp.loose):
        sides.append(span.start + np.flatnonzero(rising[span]))
        sides.append(span.start + np.flatnonzero(falling[span]))
    return sides


def greatest(index: np.ndarray, size: np.ndarray, count: int) -> np.ndarray:
    """Up to `count` entries of `index`, those with the greatest |size|."""
    if len(index) <= count:
        return index
    return index[np.argpartition(np.abs(size), -count)[-count:]]
