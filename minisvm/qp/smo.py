"""Sequential minimal optimisation: change a working set of two variables at a time.

Raising x_i and lowering x_j by t keeps their group's sum, and changes the objective by

    -t gain + t^2 curvature / 2,   gain = grad_j - grad_i,   curvature = Q_ii + Q_jj - 2 Q_ij.

The best t is gain / curvature, cut short at a bound. Take for i the least gradient that can rise.
First-order selection takes for j the greatest gain: the maximal violating pair. Second-order
selection takes the greatest decrease, gain^2 / (2 curvature). When no gain exceeds tol, the KKT
conditions hold.
Reference: Fan, Chen and Lin, JMLR 6 (2005), 1889-1918.
"""

from __future__ import annotations

from math import inf

import numpy as np

from .problem import Point, Steps, Unbounded

# Duplicate rows have no curvature, and an indefinite Q may have less. Both make fine partners.
LEAST_CURVATURE = 1e-150


def smo(point: Point, tol: float, second_order: bool = True) -> Steps:
    """One step moves a working pair in each group, and one loose variable."""
    while True:
        moved = False
        for group in point.qp.groups:
            pair = select_working_pair(point, group, tol, second_order)
            if pair is not None:
                moved |= move_pair(point, *pair)
        moved |= move_loose(point, tol)
        if not moved:
            return
        yield point


def select_working_pair(
    point: Point, group: slice, tol: float, second_order: bool
) -> tuple[int, int] | None:
    """The variable i to raise and j to lower; None if no pair of the group gains more than tol.

    Both are indices into the whole x. With `second_order`, j is i's `second_order_partner` among
    the variables that can fall and would gain.
    """
    qp, x, grad = point.qp, point.x, point.grad
    can_rise = group.start + (x[group] < qp.upper[group]).nonzero()[0]
    can_fall = group.start + (x[group] > qp.lower[group]).nonzero()[0]
    if not (can_rise.size and can_fall.size):
        return None
    i = can_rise[grad[can_rise].argmin()]
    j = can_fall[grad[can_fall].argmax()]
    if not grad[j] - grad[i] > tol:
        return None
    if second_order:
        # A gain far below tol may be only rounding error, which a curvature of 0 would favour.
        candidates = can_fall[grad[can_fall] - grad[i] > tol / 2]
        j = second_order_partner(point, i, candidates)
    return i, j


def second_order_partner(point: Point, i: int, candidates: np.ndarray) -> int:
    """The j among `candidates` whose step with i lowers the objective most: gain^2 / (2 curvature).

    Each has a positive gain. A curvature of 0 or less counts as `LEAST_CURVATURE`.
    """
    Q = point.qp.Q
    gain = point.grad[candidates] - point.grad[i]
    curvature = Q.diagonal[i] + Q.diagonal[candidates] - 2 * Q.row(i)[candidates]
    decrease = gain**2 / np.maximum(curvature, LEAST_CURVATURE)
    return candidates[decrease.argmax()]


def move_pair(point: Point, i: int, j: int) -> bool:
    """Raise x_i and lower x_j by the `best_step`, given grad_i < grad_j. Says whether they moved.

    It changes x and grad in place.
    """
    qp, x, grad = point.qp, point.x, point.grad
    change = qp.Q.row(i) - qp.Q.row(j)  # Of grad, for each unit of t.
    gain = float(grad[j] - grad[i])
    curvature = float(change[i] - change[j])
    old_i, old_j = x[i], x[j]
    room_i = qp.upper[i] - old_i
    room_j = old_j - qp.lower[j]
    t = best_step(gain, curvature, min(room_i, room_j))
    x[i] = old_i + t if t < room_i else qp.upper[i]  # Adding t could miss the bound by rounding.
    x[j] = old_j - t if t < room_j else qp.lower[j]
    grad += t * change
    return bool(x[i] != old_i or x[j] != old_j)


def move_loose(point: Point, tol: float) -> bool:
    """Move the loose variable with the steepest way down. It needs no partner."""
    qp, x, grad, loose = point.qp, point.x, point.grad, point.qp.loose
    if loose.start == loose.stop:
        return False
    goals = np.where(grad[loose] < 0, qp.upper[loose], qp.lower[loose])
    gains = np.abs(grad[loose]) * (goals != x[loose])
    k = int(gains.argmax())
    if not gains[k] > tol:
        return False
    i = loose.start + k
    old = x[i]
    room = abs(goals[k] - old)
    t = best_step(gains[k], qp.Q.diagonal[i], room)
    x[i] = old - t * np.sign(grad[i]) if t < room else goals[k]
    grad += (x[i] - old) * qp.Q.row(i)
    return bool(x[i] != old)


def best_step(gain: float, curvature: float, room: float) -> float:
    """The t in [0, room] that minimises -t gain + t^2 curvature / 2, for gain > 0.

    The curvature may be 0 or less, and the room inf. Raises `Unbounded` if t would be inf.
    """
    t = min(gain / curvature, room) if curvature > 0 else room
    if t == inf:
        raise Unbounded
    return t
