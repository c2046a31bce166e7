"""The one-class SVM: the plane farthest from the origin with all but nu of the weight beyond it.

    minimise  alpha'K alpha / 2,   0 <= alpha <= weight,   sum(alpha) = nu sum(weight).

Reference: Schoelkopf, Platt, Shawe-Taylor, Smola and Williamson, Neural Computation 13 (2001).
"""

from __future__ import annotations

import numpy as np

from ..qp.matrices import Matrix
from ..qp.problem import Problem
from .machine import Machine, Solve


def one_class(K: Matrix, weight: np.ndarray, nu: float, solve: Solve) -> Machine:
    total, zero = nu * weight.sum(), np.zeros(len(weight))
    qp = Problem(K, zero, zero, weight, ends=[len(weight)], totals=[total])
    # The gradient's size follows nu and the weights, so tol must follow its spread.
    least = 1e-6 * total * np.abs(K.diagonal).mean()
    result = solve(qp, lambda point: max(np.ptp(point.grad), least))
    # Rows on the boundary scatter around it by up to tol. Putting it under the lowest of them
    # leaves outside only rows whose multiplier is full, and those weigh at most `total`.
    inside = result.grad[result.x < weight]
    edge = min(-result.multipliers[0], inside.min(initial=np.inf))
    slack = 1e5 * K.rounding(result.x)  # Prediction adds the same terms in another order.
    return Machine(result.x, slack - edge, result.certificate, 1, result.w)
