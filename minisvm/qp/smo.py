"""Sequential minimal optimisation: change two variables at a time.

Raising x_i and lowering x_j by t keeps their group's sum, and changes the objective by

    -t gain + t^2 curvature / 2,   gain = grad_j - grad_i,   curvature = Q_ii + Q_jj - 2 Q_ij.

The best t is gain / curvature, cut short at a bound. Take for i the least gradient that can rise.
First-order selection takes for j the greatest gain; second-order selection takes the greatest
decrease, gain^2 / (2 curvature). When no gain exceeds tol, the KKT conditions hold.
Reference: Fan, Chen and Lin, JMLR 6 (2005), 1889-1918.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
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
    cannot_rise = np.where(x < upper, 0, inf).astype(grad.dtype)
    cannot_fall = np.where(x > lower, 0, -inf).astype(grad.dtype)
    distances = partner_distances(point, group)
    while True:
        rising = grad + cannot_rise
        i = int(rising.argmin())
        gain = grad + cannot_fall
        gain -= rising[i, ...]
        j = int((gain / distances(i) if second_order else gain).argmax())
        if gain.item(j) <= tol and gain.item(j := int(gain.argmax())) <= tol:
            yield False
            continue
        moved = move_pair(point, first + i, first + j)
        cannot_rise[i], cannot_fall[i] = (0 if x.item(i) < upper.item(i) else inf), 0
        cannot_rise[j], cannot_fall[j] = 0, (0 if x.item(j) > lower.item(j) else -inf)
        yield moved


def partner_distances(point: Point, group: slice) -> Callable[[int], np.ndarray]:
    """For the group's i-th variable, sqrt(curvature / 2) with each partner, computed once."""
    Q = point.qp.Q
    half = Q.diagonal[group].astype(point.grad.dtype) / 2
    # Duplicate rows have no curvature, and an indefinite Q may have less: both make fine partners.
    least = np.finfo(half.dtype).eps * np.abs(half) + np.finfo(half.dtype).tiny ** 0.5

    @lru_cache(maxsize=2**21 // len(half) + 1)
    def distances(i: int) -> np.ndarray:
        return np.sqrt(np.maximum(half - Q.row(group.start + i)[group] + half[i, ...], least))

    return distances


def move_pair(point: Point, i: int, j: int) -> bool:
    """Raise x_i and lower x_j by the best step, given grad_i < grad_j. Says whether they moved."""
    qp, x, grad = point.qp, point.x, point.grad
    change = qp.Q.row(i) - qp.Q.row(j)
    x_i, x_j, top, bottom = x.item(i), x.item(j), qp.upper.item(i), qp.lower.item(j)
    gain, curvature = grad.item(j) - grad.item(i), change.item(i) - change.item(j)
    t = best_step(gain, curvature, min(top - x_i, x_j - bottom))
    # Adding t could miss the bound by rounding.
    x[i] = new_i = top if t >= top - x_i else x_i + t
    x[j] = new_j = bottom if t >= x_j - bottom else x_j - t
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
