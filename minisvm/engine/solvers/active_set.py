"""The reference's active set, with many variables released at once, and one factorisation a round.

Write Q^-1 = R'R and d = R'z. The objective on a face becomes |z + R grad|^2 / 2, so the best z is
-R grad, less its part along R a for each constraint a'd = 0. Holding one more variable on its bound
is then one more projection, and needs no new system.
"""

import numpy as np

from ...qp.certificate import kkt_violation, reduced_gradient
from ...qp.problem import Point, Steps, Unbounded
from ...qp.rays import is_ray
from ..matrices import FastDense
from ..matrices.cholesky import invert_lower

LEAST_RELEASE = 16  # Variables from each side, or half as many as are free if that is more.


def tuned_active_set(point: Point, tol: float) -> Steps:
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
    Q = point.qp.Q.block(face)
    part = point.restrict(face, FastDense(Q))
    qp = part.qp
    x = part.x.copy()
    boxed = qp.is_boxed()
    R = ridged_inverse_root(Q, flat=100 * point.noise() / (np.abs(point.x).max() or 1))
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
        if not boxed and is_ray(part, d):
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
        z *= 1 - t
        # Of those that were released, many may point out of the box at once.
        for i in np.flatnonzero(reach == 0) if t == 0 and not qp.groups else [blocking]:
            moving[i] = 0
            allowed.exclude(R[:, i])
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


class Complement:
    """The directions that are orthogonal to all those excluded so far, by Gram-Schmidt."""

    def __init__(self, size: int) -> None:
        self.basis = np.empty((size, size))
        self.count = 0

    def project(self, z: np.ndarray) -> np.ndarray:
        basis = self.basis[: self.count]
        once = z - (basis @ z) @ basis
        if 100 * (once @ once) > z @ z:
            return once
        # Most of z cancelled, so what rounding left behind matters. A second pass removes it.
        return once - (basis @ once) @ basis

    def exclude(self, direction: np.ndarray) -> None:
        new = self.project(direction)
        self.basis[self.count] = new / (np.sqrt(new @ new) or 1)
        self.count += 1


def ridged_inverse_root(Q: np.ndarray, flat: float) -> np.ndarray:
    """R with R'R = (Q + ridge)^-1, for about the least ridge that makes Q definite.

    Where Q is singular, the step then runs far along the flat directions, until a bound stops it.
    The ridge only shortens steps. It is not in the gradient, so it does not move the optimum.
    A zero row of Q gets the ridge `flat`, which keeps rounding error from sending it far.
    """
    size = np.abs(Q.diagonal().astype(float))
    eps = float(np.finfo(Q.dtype).eps)
    ridge = np.where(size > 0, 400 * eps * np.maximum(size, 1e-9 * size.max()), flat or eps)
    while True:
        try:
            return invert_lower(np.linalg.cholesky(Q + np.diag(ridge)))
        except np.linalg.LinAlgError:
            if not np.isfinite(ridge).all():
                raise
            ridge *= 30
