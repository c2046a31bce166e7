"""The support vector classifier, for labels y of +1 and -1:

    minimise  |w|^2 / 2 + C sum(weight max(0, 1 - y f)),   f(x) = w.phi(x) + b.

With signed multipliers alpha (y times the textbook's), w = sum(alpha_i phi(x_i)), and the dual is

    minimise  alpha'K alpha / 2 - y'alpha,   sum(alpha) = 0,   alpha between 0 and y C weight.

Its gradient is K alpha - y, so grad + b = f - y: the multiplier of the sum is the intercept.
Reference: Cortes and Vapnik, Machine Learning 20 (1995), 273-297.
"""

from __future__ import annotations

import numpy as np

from ..qp.certificate import Certificate, Status
from ..qp.matrices import Matrix
from ..qp.problem import Problem
from ..qp.solve import Solution
from .fallback import no_worse_than_constant
from .machine import Machine, Solve, inverse_norm

LEAST_SPREAD = 1e-4  # Of f. Below this it is as good as constant.


def c_svc(K: Matrix, y: np.ndarray, weight: np.ndarray, C: float, solve: Solve) -> Machine:
    bound = y * C * weight
    qp = Problem(K, -y, np.minimum(bound, 0), np.maximum(bound, 0), ends=[len(y)], totals=[0])
    # A tiny C makes f almost constant, and then tol must be small beside what f does vary by.
    result = solve(qp, lambda point: min(max(np.ptp(point.grad + y), LEAST_SPREAD), 1))
    if result.certificate.status == Status.UNBOUNDED:
        raise ValueError(
            "no hard margin exists: this kernel does not separate the classes by more than "
            f"rounding error, so the dual is unbounded; C must be finite, got {C}"
        )
    if result.certificate.status == Status.STALLED:
        result = no_worse_than_constant(result)
    certificate = result.certificate if np.isfinite(C) else with_hard_margin_gap(result, y)
    alpha = result.point.x
    margin = inverse_norm(alpha @ (result.point.grad + y))
    return Machine(alpha, result.b[0], certificate, C, result.point.w, margin)


def with_hard_margin_gap(result: Solution, y: np.ndarray) -> Certificate:
    """With C = inf, f may have no slack at all. f divided by its least y f has none."""
    point, certificate = result.point, result.certificate
    f = point.grad + y + result.b[0]
    least = (y * f - point.rounding_error()).min()
    if certificate.duality_gap is not None or least <= 0 or not is_proved_convex(point.qp):
        return certificate
    primal = point.x @ (point.grad + y) / least**2 / 2
    return certificate._replace(duality_gap=max(float(primal) + certificate.objective, 0.0))


def is_proved_convex(qp: Problem) -> bool:
    return qp.convexity in ("known", "tested") and not np.any(qp.least_curvature)
