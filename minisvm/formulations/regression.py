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
from ..qp.matrices import Matrix
from ..qp.problem import Problem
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
    return tube(K, y, weight, C, 0, [len(y), 2 * len(y)], [total, -total], solve)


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
    n, zero = len(y), np.zeros(len(y))
    middle = np.average(y, weights=weight)  # Shifting y only shifts b, and saves its digits.
    y = y - middle
    lower, upper = np.append(zero, -C * weight), np.append(C * weight, zero)
    qp = Problem(twice(K), np.append(epsilon - y, -epsilon - y), lower, upper, ends, totals)
    # tol is meant for labels of +1 and -1. Targets that vary by less need it smaller.
    size = float(np.average(y**2, weights=weight)) ** 0.5 if np.ptp(y) else 1.0
    result = solve(qp, lambda point: size)
    if result.certificate.status == Status.UNBOUNDED:
        raise ValueError(f"no function of this kernel stays in the tube: C must be finite, got {C}")
    coef, b = result.x[:n] + result.x[n:], result.multipliers
    width = epsilon + max(float(b[0] - b[-1]) / 2, 0)
    return Machine(coef, middle + b.mean(), result.certificate, C, result.w, width)
