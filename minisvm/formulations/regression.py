"""Support vector regression:  minimise |w|^2 / 2 + sum(C max(0, |y - f| - epsilon)).

Each row has two multipliers: up, in [0, C], and down, in [-C, 0]. With alpha their sum, the dual is

    minimise  alpha'K alpha / 2 - y'alpha + epsilon sum(up - down),   sum(alpha) = 0.

nu-SVR fixes sum(up) and sum(down) instead of epsilon; their multipliers are b + and - epsilon.
Reference: Smola and Schoelkopf, Statistics and Computing 14 (2004), 199-222.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..qp.certificate import Status
from ..qp.matrices import Matrix
from ..qp.problem import Problem
from ..qp.solve import Solution
from .machine import Machine


def dual(K: Matrix, y: np.ndarray, C: np.ndarray | float, epsilon: float) -> Problem:
    """Its variables are every row's up, and then every row's down."""
    n = len(y)
    twice = K.take(np.tile(np.arange(n), 2))
    p = np.append(epsilon - y, -y - epsilon)
    lower = np.append(np.zeros(n), -np.full(n, C, float))
    upper = np.append(np.full(n, C, float), np.zeros(n))
    return Problem(twice, p, lower, upper, ends=[2 * n], totals=[0])


def nu_dual(K: Matrix, y: np.ndarray, C: np.ndarray | float, nu: float) -> Problem:
    qp = dual(K, y, C, epsilon=0)
    total = nu * qp.upper.sum() / 2
    return replace(qp, ends=[len(y), 2 * len(y)], totals=[total, -total])


def target_scale(y: np.ndarray, weight: np.ndarray | None = None) -> float:
    """tol is meant for labels of +1 and -1. Targets that vary by less need it smaller."""
    if not np.ptp(y):
        return 1.0
    variance = np.average((y - np.average(y, weights=weight)) ** 2, weights=weight)
    return min(float(variance) ** 0.5, 1.0)


def machine(solution: Solution, epsilon: float = 0.0) -> Machine:
    point, b, certificate, _ = solution
    if certificate.status == Status.UNBOUNDED:
        raise ValueError("no function of this kernel stays in the tube: C must be finite, got inf")
    up, down = np.split(point.x, 2)
    width = epsilon + max(float(b[0] - b[-1]) / 2, 0)
    return Machine(up + down, float(b.mean()), certificate, w=point.w, width=width)
