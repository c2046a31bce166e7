"""Conjugate gradients on the free variables, to spare SMO its long tail.

Once the free variables are about right, what is left is a linear system, which SMO solves slowly,
two variables and a dozen NumPy calls at a time. A conjugate gradient step costs about as many
calls and moves all of them. It knows nothing of bounds, so its answer is clipped into the box,
and kept only if the objective falls.
"""

from __future__ import annotations

import numpy as np

from ..matrices import Dense
from ..problem import Point, Problem

FEWEST = 32  # Free variables; with fewer, SMO is quicker.


def conjugate_step(point: Point) -> bool:
    """A few runs of conjugate gradients, each without the variables that the last one clipped."""
    face = np.flatnonzero(point.is_free())
    if len(face) < FEWEST:
        return False
    part = point.restrict(face, Dense(point.qp.Q.block(face)))
    for _ in range(4):
        free = part.is_free()
        step, solved = conjugate_gradients(part, free)
        if not any(try_step(part, t * step, free) for t in (1, 0.4, 0.15)):
            break
        if solved and np.array_equal(part.is_free(), free):
            break
    return point.move(face, part.x)


def conjugate_gradients(point: Point, free: np.ndarray) -> tuple[np.ndarray, bool]:
    """Up to 20 steps on the free variables, and whether they cut the gradient to a tenth."""
    Q, mask = point.qp.Q.dense(), free.astype(point.grad.dtype)
    shares = [(group, mask[group] / max(mask[group].sum(), 1)) for group in point.qp.groups]

    def allowed(v: np.ndarray) -> np.ndarray:
        for group, share in shares:  # Less its mean, v keeps the group's sum.
            v[group] -= v[group] @ share
        return v * mask

    residual = allowed(-point.grad)
    step, direction, size = 0 * residual, residual.copy(), float(residual @ residual)
    goal, flat = size / 100, 10 * np.finfo(Q.dtype).eps * point.qp.Q.diagonal.max()
    for _ in range(20):
        change = allowed(Q @ direction)
        curvature = float(direction @ change)
        if size <= goal or curvature <= flat * size:
            break
        step += size / curvature * direction
        residual -= size / curvature * change
        before, size = size, float(residual @ residual)
        direction = residual + size / before * direction
    return step.astype(float), size <= goal


def try_step(point: Point, step: np.ndarray, free: np.ndarray) -> bool:
    x = into_box(point.qp, point.x + step, free)
    if x is None:
        return False
    change = point.qp.Q @ (x - point.x)
    if (x - point.x) @ (point.grad + change / 2) >= 0:
        return False
    point.x[:] = x
    point.grad += change
    return True


def into_box(qp: Problem, x: np.ndarray, free: np.ndarray) -> np.ndarray | None:
    """Clip x, and spread what that does to each sum over the variables that still have room."""
    for _ in range(10):
        counts = qp.sums(free)
        if not counts.all():
            return None
        wanted = x + free * qp.spread((qp.totals - qp.sums(x)) / counts)
        x = wanted.clip(qp.lower, qp.upper)
        if np.array_equal(x, wanted):
            return x
        free = free & (x == wanted)
    return None
