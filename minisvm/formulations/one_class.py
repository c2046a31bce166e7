"""The one-class SVM: the plane farthest from the origin with all but nu of the weight beyond it.

    minimise  alpha'K alpha / 2,   0 <= alpha <= weight,   sum(alpha) = nu sum(weight).

The gradient is K alpha, so grad + b = f, which is negative for outliers.
Reference: Schoelkopf, Platt, Shawe-Taylor, Smola and Williamson, Neural Computation 13 (2001).
"""

import numpy as np

from ..qp.certificate import Status
from ..qp.matrices import Matrix
from ..qp.problem import Point, Problem
from ..qp.solve import Solution
from .machine import Machine, NoMargin


def dual(K: Matrix, nu: float, weight: np.ndarray) -> Problem:
    zero = np.zeros(len(weight))
    return Problem(K, zero, zero, weight, ends=[len(weight)], totals=[nu * weight.sum()])


def scale(point: Point) -> float:
    """The gradient follows nu and the weights, so tol must follow its spread and its level."""
    (total,) = point.qp.totals
    spread = float(np.ptp(point.grad))
    level = abs(point.x @ point.grad) / total
    least = 1e-6 * total * np.abs(point.qp.Q.diagonal).mean()
    return min(max(min(spread, level), least), 1)


def machine(solution: Solution) -> Machine:
    point, b, certificate, _ = solution
    qp = point.qp
    # The objective is |w|^2 / 2. If the violation allows it to be 0, no plane is shown to exist.
    doubt = qp.totals[0] * (certificate.kkt_violation + certificate.rounding_error)
    is_final = qp.convexity != "indefinite" and certificate.status != Status.MAX_ITER
    if is_final and certificate.objective <= doubt:
        raise NoMargin(
            "with this kernel the rows surround the origin, so no plane separates them from it "
            "and the answer is w = 0; use the rbf kernel, or raise nu, "
            f"got nu={qp.totals[0] / qp.upper.sum():.6g}"
        )
    # Rows on the boundary scatter around it by up to tol. Putting it under the lowest of them
    # leaves outside only rows whose multiplier is full, and those weigh at most the total.
    edge = min(-b[0], point.grad[point.x < qp.upper].min(initial=np.inf))
    clearance = 4 * point.rounding_error().max()  # Prediction adds the terms in another order.
    return Machine(point.x, clearance - edge, certificate, 1, point.w).allowing(clearance / 2)
