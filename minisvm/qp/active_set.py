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
from .problem import Point, Steps, Unbounded


def active_set(point: Point, tol: float) -> Steps:
    """One step releases some variables and descends to the minimum of a face."""
    bold = True
    while kkt_violation(point) > tol:
        free, reduced = point.is_free(), reduced_gradient(point)
        # Releasing many saves rounds. Only the worst pair is sure to move, so fall back on it.
        count = max(16, free.sum() // 2) if bold else 1
        sides = violators(point, reduced)
        released = np.concatenate([greatest(side, reduced[side], count) for side in sides])
        before = point.x[released]
        face = np.union1d(np.flatnonzero(free), released)
        if not point.move(face, descend(point, face, reduced[face])) and not bold:
            return
        bold = bool((point.x[released] != before).any())
        yield point


def violators(point: Point, reduced: np.ndarray) -> list[np.ndarray]:
    """For each group, the variables that would leave a lower bound, then those on an upper."""
    qp, x = point.qp, point.x
    rising = (x == qp.lower) & (x < qp.upper) & (reduced < 0)
    falling = (x == qp.upper) & (x > qp.lower) & (reduced > 0)
    spans = (*qp.groups, qp.loose)
    return [s.start + np.flatnonzero(side[s]) for s in spans for side in (rising, falling)]


def greatest(index: np.ndarray, size: np.ndarray, count: int) -> np.ndarray:
    """Up to `count` entries of `index`, those with the greatest |size|."""
    return index if len(index) <= count else index[np.argpartition(np.abs(size), -count)[-count:]]


def descend(point: Point, face: np.ndarray, reduced: np.ndarray) -> np.ndarray:
    """Walk down a face, holding each variable that meets a bound. Returns the new x[face]."""
    part = point.restrict(face, point.qp.Q.take(face))
    qp, x = part.qp, part.x.copy()
    R = inverse_root(qp.Q.dense(), 100 * point.rounding() / (np.abs(point.x).max() or 1))
    constraints = Constraints(len(x))
    for group in qp.groups:
        constraints.add(R[:, group].sum(axis=1))
    z, moving, boxed = -R @ reduced, np.ones(len(x)), qp.is_boxed()
    while moving.any():
        z = constraints.project(z)
        d = (z @ R) * moving
        for group in qp.groups:  # The sums hold already, but only to the accuracy of R.
            d[group] -= moving[group] * (d[group].sum() / moving[group].sum())
        if not boxed and part.is_ray(d):
            raise Unbounded
        goal = np.where(d > 0, qp.upper, qp.lower)
        reach = np.divide(goal - x, d, out=np.full(len(x), np.inf), where=d != 0)
        k = reach.argmin()
        t = min(reach[k], 1.0)
        x = (x + t * d).clip(qp.lower, qp.upper)
        if reach[k] > 1:
            break
        x[k], moving[k] = goal[k], 0
        z *= 1 - t
        constraints.add(R[:, k])
    return x


class Constraints:
    """An orthonormal basis of the directions in which z may not move."""

    def __init__(self, size: int) -> None:
        self.basis, self.count = np.empty((size, size)), 0

    def project(self, z: np.ndarray) -> np.ndarray:
        basis = self.basis[: self.count]
        once = z - (basis @ z) @ basis
        # If most of z cancelled, what rounding left behind matters, and a second pass removes it.
        return once if 100 * (once @ once) > z @ z else once - (basis @ once) @ basis

    def add(self, direction: np.ndarray) -> None:
        new = self.project(direction)
        self.basis[self.count] = new / (np.sqrt(new @ new) or 1)
        self.count += 1


def inverse_root(Q: np.ndarray, flat: float) -> np.ndarray:
    """R with R'R = (Q + ridge)^-1, for about the least ridge that makes Q definite.

    Where Q is singular, the step then runs far along the flat directions, until a bound stops it.
    The ridge only shortens steps. It is not in the gradient, so it does not move the optimum.
    A zero row of Q gets the ridge `flat`, which keeps rounding error from sending it far.
    """
    size, eps = np.abs(Q.diagonal().astype(float)), float(np.finfo(Q.dtype).eps)
    ridge = np.where(size > 0, 400 * eps * np.maximum(size, 1e-9 * size.max()), flat or eps)
    while True:
        try:
            return invert_lower(np.linalg.cholesky(Q + np.diag(ridge)))
        except np.linalg.LinAlgError:
            if not np.isfinite(ridge).all():
                raise
            ridge *= 30


def invert_lower(L: np.ndarray) -> np.ndarray:
    """The inverse of a lower triangular matrix, by halves: NumPy has no triangular solve."""
    if len(L) <= 48:
        return np.linalg.inv(L.T).T  # Upper triangular, so that no rows are swapped.
    half, inverse = len(L) // 2, np.zeros_like(L)
    inverse[:half, :half] = first = invert_lower(L[:half, :half])
    inverse[half:, half:] = second = invert_lower(L[half:, half:])
    inverse[half:, :half] = -second @ (L[half:, :half] @ first)
    return inverse
