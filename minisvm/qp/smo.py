"""Sequential minimal optimisation: change two variables at a time.

Raising x_i and lowering x_j by t keeps their group's sum, and changes the objective by

    -t gain + t^2 curvature / 2,   gain = grad_j - grad_i,   curvature = Q_ii + Q_jj - 2 Q_ij.

The best t is gain / curvature, cut short at a bound. Take for i the least gradient that can rise.
First-order selection takes for j the greatest gain; second-order selection takes the greatest
decrease, gain^2 / (2 curvature). When no gain exceeds tol, the KKT conditions hold.
Reference: Fan, Chen and Lin, JMLR 6 (2005), 1889-1918.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache
from math import inf

import numpy as np

from .problem import Point, Steps, Unbounded


def smo(point: Point, tol: float, second_order: bool = True) -> Steps:
    """One step moves a pair in each group, and one loose variable."""
    qp = point.qp
    walks = [pair_steps(point, group, tol, second_order) for group in qp.groups]
    if point.x[qp.loose].size:
        walks.append(single_steps(point, qp.loose, tol))
    for moved in zip(*walks):
        if not any(moved):
            return
        yield point


def pair_steps(point: Point, group: slice, tol: float, second_order: bool) -> Iterator[bool]:
    """Move the best pair of a group, again and again. Yields whether it moved."""
    qp, first = point.qp, group.start
    x, grad, lower, upper = point.x[group], point.grad[group], qp.lower[group], qp.upper[group]
    # Added to grad, these hide the variables that cannot move that way from argmin and argmax.
    cannot_rise, cannot_fall = np.where(x < upper, 0, inf), np.where(x > lower, 0, -inf)
    worth = lru_cache(maxsize=2**21 // len(x) + 1)(lambda i: worth_of_gain(point, group, i))
    while True:
        i = int((grad + cannot_rise).argmin())
        gain = grad + cannot_fall
        gain -= grad[i] + cannot_rise[i]
        j = int((gain * worth(i) if second_order else gain).argmax())
        if gain[j] <= tol and gain.max() <= tol:
            yield False
            continue
        moved = move_pair(point, first + i, first + j)
        cannot_rise[i], cannot_fall[i] = (0 if x[i] < upper[i] else inf), 0
        cannot_rise[j], cannot_fall[j] = 0, (0 if x[j] > lower[j] else -inf)
        yield moved


def worth_of_gain(point: Point, group: slice, i: int) -> np.ndarray:
    """1 / sqrt(curvature) for each partner of the group's i-th variable, up to a constant."""
    Q = point.qp.Q
    diagonal = Q.diagonal[group]
    curvature = (diagonal + diagonal[i]) / 2 - Q.row(group.start + i)[group]
    # Duplicate rows have no curvature, and an indefinite Q may have less: both make fine partners.
    return 1 / np.sqrt(curvature.clip(1e-12 * abs(diagonal[i]) + 1e-100, inf))


def move_pair(point: Point, i: int, j: int) -> bool:
    """Raise x_i and lower x_j by the best step, given grad_i < grad_j. Says whether they moved."""
    qp, x, grad = point.qp, point.x, point.grad
    change = qp.Q.row(i) - qp.Q.row(j)
    x_i, x_j, top, bottom = x.item(i), x.item(j), qp.upper.item(i), qp.lower.item(j)
    gain, curvature = grad.item(j) - grad.item(i), change.item(i) - change.item(j)
    t = best_step(gain, curvature, min(top - x_i, x_j - bottom))
    # Adding t could miss the bound by rounding.
    x[i] = new_i = top if t == top - x_i else min(x_i + t, top)
    x[j] = new_j = bottom if t == x_j - bottom else max(x_j - t, bottom)
    change *= t
    grad += change
    return new_i != x_i or new_j != x_j


def single_steps(point: Point, loose: slice, tol: float) -> Iterator[bool]:
    """Move the loose variable with the steepest way down. It needs no partner."""
    qp, x, grad = point.qp, point.x, point.grad
    while True:
        goals = np.where(grad[loose] < 0, qp.upper[loose], qp.lower[loose])
        gains = np.abs(grad[loose]) * (goals != x[loose])
        k = int(gains.argmax())
        if gains[k] <= tol:
            yield False
            continue
        i, goal = loose.start + k, goals[k]
        old, room = x[i], abs(goal - x[i])
        t = best_step(gains[k], qp.Q.diagonal[i], room)
        x[i] = goal if t == room else min(max(old - t * np.sign(grad[i]), qp.lower[i]), qp.upper[i])
        grad += (x[i] - old) * qp.Q.row(i)
        yield bool(x[i] != old)


def best_step(gain: float, curvature: float, room: float) -> float:
    """The t in [0, room] that minimises -t gain + t^2 curvature / 2, for gain > 0."""
    t = min(gain / curvature, room) if curvature > 0 else room
    if t == inf:
        raise Unbounded
    return t
