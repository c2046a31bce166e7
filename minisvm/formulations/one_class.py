"""The one-class SVM: the plane farthest from the origin with all but nu of the weight beyond it.

    minimise  alpha'K alpha / 2,   0 <= alpha <= weight,   sum(alpha) = nu sum(weight).

Reference: Schoelkopf, Platt, Shawe-Taylor, Smola and Williamson, Neural Computation 13 (2001).
"""

from __future__ import annotations

import numpy as np

from ..qp.certificate import Status
from ..qp.matrices import Matrix
from ..qp.problem import Point, Problem
from .machine import Machine, Solve


def one_class(K: Matrix, weight: np.ndarray, nu: float, solve: Solve) -> Machine:
    total = nu * weight.sum()
    zero = np.zeros(len(weight))
    qp = Problem(K, zero, zero, weight, ends=[len(weight)], totals=[total])
    least = 1e-6 * total * np.abs(K.diagonal).mean()

    def scale(point: Point) -> float:
        """The gradient follows nu and the weights, so tol must follow its spread and its level."""
        level = abs(point.x @ point.grad) / total
        return min(max(min(np.ptp(point.grad), level), least), 1)

    point, b, certificate, _ = solve(qp, scale)
    # The objective is |w|^2 / 2. If the violation allows it to be 0, no plane is shown to exist.
    doubt = total * (certificate.kkt_violation + certificate.rounding_error)
    if qp.convex and certificate.status != Status.MAX_ITER and certificate.objective <= doubt:
        raise ValueError(
            "with this kernel the rows surround the origin, so no plane separates them from it "
            f"and the answer is w = 0; use the rbf kernel, or raise nu, got nu={nu}"
        )
    # Rows on the boundary scatter around it by up to tol. Putting it under the lowest of them
    # leaves outside only rows whose multiplier is full, and those weigh at most `total`.
    edge = min(-b[0], point.grad[point.x < weight].min(initial=np.inf))
    clearance = 16 * point.rounding_error().max()  # Prediction adds the terms in another order.
    return Machine(point.x, clearance - edge, certificate, 1, point.w).allowing(clearance / 2)
