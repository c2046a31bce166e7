"""Projected conjugate gradient steps, for which Q need only be multiplied by a vector.

With s the step before, and h = t / diag(Q), the next step is

    d = the projection of  beta s - h grad  onto the steps that keep the bounds and the sums.

beta makes d conjugate to s on the free variables (Hestenes and Stiefel's rule), so while no bound
is met or left these are conjugate gradients; yet one step can meet or leave any number of bounds.
The one product Qd gives the best length along d, and the new gradient. That length also says
whether t was too long or too short.

Every array here has one row for each of a stack of problems, which take their steps together. All
is float32 and measured from where the descent began, so its errors are small beside its progress.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from ...qp.convexity import groups_among
from ...qp.problem import Point
from ..matrices.derived import without_ridge

EAGERNESS = 1.2  # t is kept so much longer than the best, which finds the bounds sooner.
LONGEST = 4.0  # A limit on the best length, which along a flat step is infinite.
NEARLY_WHOLE = 0.7  # From this best length on, the whole step has 80% of the gain, and is taken.
MOST_CROSSINGS = 30  # Of its box, by a typical variable. A far longer step would lose its digits.
GREATEST_T = 1e4  # With no box to go by.
LEAST_DIAGONAL = 1e-3  # Times the mean. An empty row has no curvature to scale its step by.
SLACK = 1e-3  # Of a step's length: what it may add to a sum, for the next step to take off.
MOST_TRIES = 40  # For a projection's multiplier. Two are usual.
TINY = 1e-30  # Keeps 0 / 0 away.


class Descent:
    def __init__(self, points: list[Point], index: np.ndarray, t: float = 1.0) -> None:
        """On these variables of problems that have the same K and groups. Each grad has its b."""

        def stack(each: Callable[[Point], Any]) -> np.ndarray:
            return np.array([each(point)[index] for point in points], np.float32)

        self.grad = stack(lambda point: point.grad)
        self.down = stack(lambda point: point.qp.lower - point.x)
        self.up = stack(lambda point: point.qp.upper - point.x)
        self.ridge = stack(lambda point: without_ridge(point.qp.Q)[1] + 0 * point.x)
        diagonal = stack(lambda point: point.qp.Q.diagonal)
        self.groups = groups = groups_among(points[0].qp, index)
        size = float(diagonal.mean())
        self.inverse = 1 / np.maximum(diagonal, LEAST_DIAGONAL * size + TINY)
        across_box = np.mean(self.up - self.down, dtype=float) * size / np.abs(self.grad).mean()
        self.greatest_t = float(min(MOST_CROSSINGS * across_box, GREATEST_T))
        self.t = np.full((len(points), 1), min(t, self.greatest_t), np.float32)
        self.moved = np.zeros_like(self.grad)
        self.excess = np.zeros((len(points), len(groups)), np.float32)  # Of each sum.
        self.momentum = np.zeros_like(self.grad)  # beta s / t.
        self.violation = np.full(len(points), np.inf)  # No less than the KKT violation.

    def keep(self, problems: np.ndarray) -> None:
        """Drop all other problems from the stack."""
        for name, value in vars(self).items():
            if isinstance(value, np.ndarray):
                setattr(self, name, value[problems])

    def step(self, times_K: Callable[[np.ndarray], np.ndarray]) -> None:
        d = self.direction()
        Qd = self.ridge * d
        Qd += times_K(d)
        curvature = np.maximum(dot(d, Qd), TINY)
        gain = -dot(self.grad, d)
        best = np.minimum(np.maximum(gain, 0), LONGEST * curvature) / curvature
        length = self.length(d, best)
        d *= length
        Qd *= length
        self.moved += d
        for k, group in enumerate(self.groups):
            self.excess[:, k] += d[:, group].sum(axis=1)
        self.down -= d
        self.up -= d
        self.grad += Qd
        self.t *= np.sqrt(np.where(best > 0, EAGERNESS * best, 1))
        self.t = np.minimum(self.t, self.greatest_t)
        self.look(d, Qd, curvature * length**2)

    def arrival(self, row: int, x: np.ndarray, lower: np.ndarray, upper: np.ndarray) -> np.ndarray:
        """Where one problem has got to from x, in float64 and exactly on the bounds that it met."""
        x = np.where(self.down[row] == 0, lower, x + self.moved[row])
        return np.where(self.up[row] == 0, upper, x)

    def direction(self) -> np.ndarray:
        d = self.momentum - self.inverse * self.grad
        d *= self.t
        grouped = 0
        for k, group in enumerate(self.groups):
            u, h, down, up = (each[:, group] for each in (d, self.inverse, self.down, self.up))
            d[:, group] = project(u, h, down, up, -self.excess[:, k, None])
            grouped = group.stop
        loose = np.s_[:, grouped:]
        d[loose] = d[loose].clip(self.down[loose], self.up[loose])
        return d

    def length(self, d: np.ndarray, best: np.ndarray) -> np.ndarray:
        """The best one, unless a bound is in the way: only a whole step lands on its bounds."""
        beyond = np.maximum(best, 1.001) * d
        blocked = ((beyond < self.down) | (beyond > self.up)).any(axis=1, keepdims=True)
        return np.where(blocked & (best > NEARLY_WHOLE), np.float32(1), best)

    def look(self, s: np.ndarray, Qs: np.ndarray, curvature: np.ndarray) -> None:
        """Add each group's multiplier to grad; find the violation and the momentum."""
        rises, falls = (self.up > 0).astype(np.float32), (self.down < 0).astype(np.float32)
        free = rises * falls
        h = free * self.inverse
        for group in self.groups:
            weight, grad = h[:, group], self.grad[:, group]
            grad -= dot(weight, grad) / (weight.sum(axis=1, keepdims=True) + TINY)
        self.violation = (falls * self.grad).max(axis=1) - (rises * self.grad).min(axis=1)
        beta = np.maximum(dot(h * self.grad, Qs), 0) / (curvature + TINY)
        self.momentum = beta * free * s


def dot(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Row by row, as a column."""
    return (a[:, None, :] @ b[:, :, None])[:, 0]


def project(
    u: np.ndarray, h: np.ndarray, down: np.ndarray, up: np.ndarray, total: np.ndarray
) -> np.ndarray:
    """clip(u - b h, down, up), with b such that each row sums to its total.

    The sum falls with b, piece by linear piece: Newton's method, kept inside a bracket.
    Reference: Cominetti, Mascarenhas and Silva, Math. Programming Computation 6 (2014), 151-169.
    """
    b = np.zeros((len(u), 1), u.dtype)
    low, high, shifted = b - np.inf, b + np.inf, u
    for _ in range(MOST_TRIES):
        d = shifted.clip(down, up)
        excess = d.sum(axis=1, keepdims=True) - total
        wrong = excess**2 > SLACK**2 * dot(d, d)
        if not wrong.any():
            break
        low, high = np.where(excess > 0, b, low), np.where(excess > 0, high, b)
        rate = dot(h, (d == shifted).astype(u.dtype))
        guess = b + excess / (rate + TINY)
        strays = wrong & ~((low < guess) & (guess < high) & (rate > 0))
        if strays.any():  # Halve the bracket. Outside the range of u / h, all of d has one sign.
            low = np.maximum(low, (u / h).min(axis=1, keepdims=True))
            high = np.minimum(high, (u / h).max(axis=1, keepdims=True))
            guess = np.where(strays, (low + high) / 2, guess)
        b = np.where(wrong, guess, b)
        shifted = u - b * h
    return d
