"""The support vector classifier, for labels y of +1 and -1, and a cost C for each row's slack:

    minimise  |w|^2 / 2 + sum(C max(0, 1 - y f)),   f(x) = w.phi(x) + b.

With signed multipliers alpha (y times the textbook's), w = sum(alpha_i phi(x_i)), and the dual is

    minimise  alpha'K alpha / 2 - y'alpha,   sum(alpha) = 0,   alpha between 0 and y C.

Its gradient is K alpha - y, so grad + b = f - y: the multiplier of the sum is the intercept.
Reference: Cortes and Vapnik, Machine Learning 20 (1995), 273-297.
"""

from __future__ import annotations

import numpy as np

from ..qp.certificate import Status
from ..qp.matrices import Matrix
from ..qp.problem import Point, Problem
from ..qp.solve import Solution
from .machine import Machine, inverse_norm

LEAST_SPREAD = 1e-4  # Of f. Below this it is as good as constant.


def dual(K: Matrix, y: np.ndarray, C: np.ndarray | float) -> Problem:
    """The dual above, with one group. C is a number or has one for each row, and may be inf."""
    lower = np.minimum(y * C, 0)
    upper = np.maximum(y * C, 0)
    return Problem(K, -y, lower, upper, ends=[len(y)], totals=[0])


def scale(point: Point) -> float:
    """A tiny C makes f almost constant, and then tol must be small beside what f does vary by."""
    spread = float(np.ptp(point.grad - point.qp.p))
    return min(max(spread, LEAST_SPREAD), 1)


def machine(solution: Solution) -> Machine:
    point, b, certificate, _ = solution
    if certificate.status == Status.UNBOUNDED:
        raise ValueError(
            "no hard margin exists: this kernel does not separate the classes by more than "
            "rounding error, so the dual is unbounded; C must be finite, got inf"
        )
    margin = inverse_norm(point.x @ (point.grad - point.qp.p))
    return Machine(point.x, b[0], certificate, w=point.w, width=margin)
