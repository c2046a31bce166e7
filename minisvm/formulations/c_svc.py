"""The support vector classifier, for labels y of +1 and -1:

    minimise  |w|^2 / 2 + C sum(weight max(0, 1 - y f)),   f(x) = w.phi(x) + b.

With signed multipliers alpha (y times the textbook's), w = sum(alpha_i phi(x_i)), and the dual is

    minimise  alpha'K alpha / 2 - y'alpha,   sum(alpha) = 0,   alpha between 0 and y C weight.

Its gradient is K alpha - y, so grad + b = f - y: the multiplier of the sum is the intercept.
Reference: Cortes and Vapnik, Machine Learning 20 (1995), 273-297.
"""

from __future__ import annotations

import numpy as np

from ..qp.certificate import Status
from ..qp.matrices import Matrix
from ..qp.problem import Problem
from .machine import Machine, Solve


def c_svc(K: Matrix, y: np.ndarray, weight: np.ndarray, C: float, solve: Solve) -> Machine:
    bound = y * C * weight
    qp = Problem(K, -y, np.minimum(bound, 0), np.maximum(bound, 0), ends=[len(y)], totals=[0])
    # A tiny C makes f almost constant, and then tol must be small beside what f does vary by.
    result = solve(qp, lambda point: max(np.ptp(point.grad + y), 1e-4))
    if result.certificate.status == Status.UNBOUNDED:
        raise ValueError(
            "no hard margin exists: this kernel does not separate the classes by more than "
            f"rounding error, so the dual is unbounded; C must be finite, got {C}"
        )
    width = inverse_norm(result.x @ (result.grad + y))
    return Machine(result.x, result.multipliers[0], result.certificate, C, result.w, width)


def inverse_norm(square: float) -> float:
    """1 / |w|, from |w|^2 = alpha'K alpha."""
    return float(square) ** -0.5 if square > 0 else np.inf
