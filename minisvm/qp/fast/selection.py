"""SMO's second-order selection, in as few NumPy calls as it can be done. The step is `move_pair`.

Which variables can rise or fall changes only for the pair that moved, so it is kept in two masks.
The greatest gain^2 / curvature is also the greatest gain / sqrt(curvature), and those roots are
kept for each i, since SMO comes back to the same variables.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import repeat
from math import inf

import numpy as np

from ..problem import Point, Steps
from ..smo import move_loose, move_pair

KEPT_ROOTS = 2**21  # Numbers.


def tuned_smo(point: Point, tol: float) -> Steps:
    """As `smo`, with a gradient in either precision."""
    walks = [pair_steps(point, group, tol) for group in point.qp.groups]
    if point.x[point.qp.loose].size:
        walks.append(map(move_loose, repeat(point), repeat(tol)))
    for moved in zip(*walks):
        if not any(moved):
            return
        yield point


def pair_steps(point: Point, group: slice, tol: float) -> Iterator[bool]:
    """Move the best pair of a group, again and again. Yields whether it moved."""
    first = group.start
    x, grad = point.x[group], point.grad[group]
    lower, upper = point.qp.lower[group], point.qp.upper[group]
    # Added to grad, these hide the variables that cannot move that way from argmin and argmax.
    cannot_rise = np.where(x < upper, 0, inf).astype(grad.dtype)
    cannot_fall = np.where(x > lower, 0, -inf).astype(grad.dtype)
    distances = partner_distances(point, group)
    while True:
        rising = grad + cannot_rise
        i = int(rising.argmin())
        gain = grad + cannot_fall
        gain -= rising[i, ...]
        j = int((gain / distances(i)).argmax())
        if gain.item(j) <= tol and gain.item(j := int(gain.argmax())) <= tol:
            yield False
            continue
        moved = move_pair(point, first + i, first + j)
        cannot_rise[i] = 0 if x.item(i) < upper.item(i) else inf
        cannot_fall[i] = 0
        cannot_rise[j] = 0
        cannot_fall[j] = 0 if x.item(j) > lower.item(j) else -inf
        yield moved


def partner_distances(point: Point, group: slice) -> Callable[[int], np.ndarray]:
    """For the group's i-th variable, sqrt(curvature / 2) with each partner, computed once."""
    Q = point.qp.Q
    half = Q.diagonal[group].astype(point.grad.dtype) / 2
    least = np.finfo(half.dtype).eps * np.abs(half) + np.finfo(half.dtype).tiny ** 0.5

    @lru_cache(maxsize=KEPT_ROOTS // len(half) + 1)
    def distances(i: int) -> np.ndarray:
        return np.sqrt(np.maximum(half - Q.row(group.start + i)[group] + half[i, ...], least))

    return distances
