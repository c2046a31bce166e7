"""Block pivots: guess the free variables, solve for them, and mend every wrong guess at once.

A free variable that lands outside its box is held on the bound; a held one whose gradient points
inside is freed. The active set walks to one bound at a time, so that the objective always falls.
This jumps, and may cycle, but from SMO's guess it mostly ends in five solves or so. Its answer is
kept only if the objective has fallen.
Reference: Hintermueller, Ito and Kunisch, SIAM Journal on Optimization 13 (2002), 865-888.
"""

from __future__ import annotations

import numpy as np

from .conjugate import try_step
from .problem import Point

RIDGE = 1e-5  # Of the diagonal. It pulls towards the present x, so it does not move the optimum.


def pivot_step(point: Point) -> bool:
    """Pivot for as long as the wrong guesses get fewer, and say whether the point improved."""
    qp, x, free, wrong = point.qp, point.x, point.is_free(), len(point.x)
    most = 2 * np.count_nonzero(free) + 100
    for _ in range(10):
        if not (0 < np.count_nonzero(free) <= most and qp.sums(free).all()):
            return False
        try:
            x, reduced = solve_face(point, x, np.flatnonzero(free))
        except np.linalg.LinAlgError:
            return False
        inside = (qp.lower < x) & (x < qp.upper)
        guess = np.where(free, inside, np.where(reduced < 0, x < qp.upper, x > qp.lower))
        before, wrong = wrong, int((guess != free).sum())
        x, free = x.clip(qp.lower, qp.upper), guess
        if not 0 < wrong <= before:
            break
    return try_step(point, x - point.x, free)


def solve_face(point: Point, x: np.ndarray, face: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The best x that differs only on the face, bounds aside, and its grad + b."""
    qp, m, ridge = point.qp, len(face), RIDGE * point.qp.Q.diagonal
    grad = point.grad + qp.Q @ (x - point.x) + ridge * (x - point.x)
    system = np.zeros((m + len(qp.groups),) * 2)
    system[:m, :m] = qp.Q.block(face)
    np.einsum("ii->i", system)[:m] += ridge[face]
    for k, group in enumerate(qp.groups, m):
        system[k, :m] = system[:m, k] = (group.start <= face) & (face < group.stop)
    answer = np.linalg.solve(system, np.append(-grad[face], qp.totals - qp.sums(x)))
    step = np.zeros(len(x))
    step[face] = answer[:m]
    return x + step, grad + qp.Q @ step + ridge * step + qp.spread(answer[m:])
