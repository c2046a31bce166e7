"""Support vector regression:  minimise |w|^2 / 2 + C sum(weight max(0, |y - f| - epsilon)).

Each row has two multipliers: up, in [0, C weight], and down, in [-C weight, 0]. With alpha their
sum, the dual is

    minimise  alpha'K alpha / 2 - y'alpha + epsilon sum(up - down),   sum(alpha) = 0.

nu-SVR fixes sum(up) and sum(down) instead of epsilon; their multipliers are b + and - epsilon.
Reference: Smola and Schoelkopf, Statistics and Computing 14 (2004), 199-222.
"""

from __future__ import annotations

import numpy as np

from ..qp.certificate import Status
from ..qp.matrices import EPS, Matrix
from ..qp.problem import Problem
from .fallback import no_worse_than_constant
from .machine import Machine, Solve
from .repeated import twice


def epsilon_svr(
    K: Matrix, y: np.ndarray, weight: np.ndarray, C: float, epsilon: float, solve: Solve
) -> Machine:
    return tube(K, y, weight, C, epsilon, [2 * len(y)], [0], solve)


def nu_svr(
    K: Matrix, y: np.ndarray, weight: np.ndarray, C: float, nu: float, solve: Solve
) -> Machine:
    total = C * nu * weight.sum() / 2
    machine = tube(K, y, weight, C, 0, [len(y), 2 * len(y)], [total, -total], solve)
    # Where the targets can be fitted with no tube, the sums are mostly met by ups and downs that
    # cancel, at the price of alpha's digits. It is then the SVR with epsilon = 0, if that fits too.
    cancelled = np.abs(machine.alpha).sum() < total / 100
    if cancelled and machine.certificate.status != Status.MAX_ITER:
        no_tube = epsilon_svr(K, y, weight, C, 0, solve)
        if np.abs(no_tube.alpha).sum() <= 2 * total:
            return no_tube
    return machine


def tube(
    K: Matrix,
    y: np.ndarray,
    weight: np.ndarray,
    C: float,
    epsilon: float,
    ends: list[int],
    totals: list[float],
    solve: Solve,
) -> Machine:
    n = len(y)
    middle = np.average(y, weights=weight)  # Shifting y only shifts b, and saves its digits.
    shifted = y - middle
    p = np.append(epsilon - shifted, -epsilon - shifted)
    lower = np.append(np.zeros(n), -C * weight)
    upper = np.append(C * weight, np.zeros(n))
    size = target_scale(y, weight)
    result = solve(Problem(twice(K), p, lower, upper, ends, totals), lambda point: size)
    if result.certificate.status == Status.UNBOUNDED:
        raise ValueError(f"no function of this kernel stays in the tube: C must be finite, got {C}")
    if result.certificate.status == Status.STALLED:
        result = no_worse_than_constant(result)
    point, b, certificate, _ = result
    alpha = point.x[:n] + point.x[n:]
    width = epsilon + max(float(b[0] - b[-1]) / 2, 0)
    machine = Machine(alpha, middle + b.mean(), certificate, C, point.w, width)
    return machine.allowing(EPS * np.abs(y).max())  # f has no more digits than the targets.


def target_scale(y: np.ndarray, weight: np.ndarray) -> float:
    """tol is meant for labels of +1 and -1. Targets that vary by less need it smaller."""
    if not np.ptp(y):
        return 1.0
    variance = np.average((y - np.average(y, weights=weight)) ** 2, weights=weight)
    return min(float(variance) ** 0.5, 1.0)
