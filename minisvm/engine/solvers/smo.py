"""SMO with second-order selection, in as little of the interpreter's time as it can be done.

Which variables can rise or fall changes only for the pair that moved, so it is kept in two masks.
The greatest gain^2 / curvature is also the greatest gain / sqrt(curvature), and those roots are
kept for each i, since SMO comes back to the same variables. On short vectors a NumPy call costs
more than its arithmetic, so all nine write into arrays that exist already, and single numbers are
read and written through memory views.
"""

from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import repeat
from math import inf
from typing import Any

import numpy as np

from ...qp.problem import Point, Steps
from ...qp.smo import best_step, move_loose
from ..matrices import FastDense

KEPT_ROOTS = 2**21  # Numbers.
ALL_AT_ONCE = 300  # Variables, up to which all the roots cost less than those used, one by one.
# Times the best step. Any factor under 2 lowers the objective, and as in successive
# over-relaxation, going a little too far saves SMO much of its zigzag.
OVERSHOOT = 1.3
numbers: Any = memoryview  # Its entries are Python floats, twice as quick to reach as an array's.


def tuned_smo(point: Point, tol: float, overshoot: float = 1.0) -> Steps:
    """As `smo`, with a gradient in either precision."""
    walks = [pair_steps(point, group, tol, overshoot) for group in point.qp.groups]
    if point.x[point.qp.loose].size:
        walks.append(map(move_loose, repeat(point), repeat(tol)))
    for moved in walks[0] if len(walks) == 1 else map(any, zip(*walks)):
        if not moved:
            return
        yield point


def pair_steps(point: Point, group: slice, tol: float, overshoot: float) -> Iterator[bool]:
    """Move the best pair of a group, again and again. Yields whether it moved."""
    qp, first = point.qp, group.start
    row = qp.Q.array.__getitem__ if isinstance(qp.Q, FastDense) else qp.Q.row
    distances = partner_distances(point, group)
    grad = point.grad[group]
    # Added to grad, these hide the variables that cannot move that way from argmin and argmax.
    cannot_rise = np.where(point.x < qp.upper, 0, inf)[group].astype(grad.dtype)
    cannot_fall = np.where(point.x > qp.lower, 0, -inf)[group].astype(grad.dtype)
    change = np.empty_like(point.grad)
    scores = change[group]
    number = np.zeros((), grad.dtype)  # NumPy would convert a Python float at every call.
    x, lower, upper = numbers(point.x[group]), numbers(qp.lower[group]), numbers(qp.upper[group])
    rise_mask, fall_mask = numbers(cannot_rise), numbers(cannot_fall)
    grad_of, score_of, the_number = numbers(grad), numbers(scores), numbers(number)
    add, subtract, multiply, divide = np.add, np.subtract, np.multiply, np.divide
    while True:
        i = int(add(grad, cannot_rise, scores).argmin())
        least = the_number[()] = score_of[i]
        subtract(add(grad, cannot_fall, scores), number, scores)
        j = int(divide(scores, distances(i), scores).argmax())
        gain = grad_of[j] + fall_mask[j] - least
        if not gain > tol:
            j = int(add(grad, cannot_fall, scores).argmax())
            gain = score_of[j] - least
            if not gain > tol:
                yield False
                continue

        subtract(row(first + i), row(first + j), change)
        old_i, old_j = x[i], x[j]
        room_i = upper[i] - old_i
        room_j = old_j - lower[j]
        curvature = score_of[i] - score_of[j]
        t = best_step(overshoot * gain, curvature, room_i if room_i < room_j else room_j)
        new_i = x[i] = old_i + t if t < room_i else upper[i]
        new_j = x[j] = old_j - t if t < room_j else lower[j]
        rise_mask[i] = 0.0 if new_i < upper[i] else inf
        fall_mask[j] = 0.0 if new_j > lower[j] else -inf
        fall_mask[i] = rise_mask[j] = 0.0
        the_number[()] = t
        add(point.grad, multiply(change, number, change), point.grad)
        yield new_i != old_i or new_j != old_j


def partner_distances(point: Point, group: slice) -> Callable[[int], np.ndarray]:
    """For the group's i-th variable, sqrt(curvature / 2) with each partner, computed once."""
    Q = point.qp.Q
    half = Q.diagonal[group].astype(point.grad.dtype) / 2
    least = np.finfo(half.dtype).eps * np.abs(half) + np.finfo(half.dtype).tiny ** 0.5

    def roots(rows: np.ndarray, own_half: np.ndarray) -> np.ndarray:
        square = half - rows
        square += own_half
        return np.sqrt(np.maximum(square, least, out=square), out=square)

    if isinstance(Q, FastDense) and len(half) <= ALL_AT_ONCE:
        return roots(Q.array[group, group], half[:, None]).__getitem__
    kept = lru_cache(maxsize=KEPT_ROOTS // len(half) + 1)
    return kept(lambda i: roots(Q.row(group.start + i)[group], half[i, ...]))
