"""The one-class SVM: the plane farthest from the origin with all but nu of the weight beyond it.

    minimise  alpha'K alpha / 2,   0 <= alpha <= weight,   sum(alpha) = nu sum(weight).

Reference: Schoelkopf, Platt, Shawe-Taylor, Smola and Williamson, Neural Computation 13 (2001).
"""

from __future__ import annotations

import numpy as np

from ..qp.certificate import Status, judge
from ..qp.matrices import Factor, Matrix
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
    clearance = 4 * point.rounding_error().max()  # Prediction adds the terms in another order.
    return Machine(point.x, clearance - edge, certificate, 1, point.w).allowing(clearance / 2)


def measured_from_boundary(
    machine: Machine, Z: np.ndarray, weight: np.ndarray, tol: float
) -> tuple[Machine, np.ndarray]:
    """The machine as f = w.(z - centre), for the features z of a row on its boundary.

    Far from the origin, w.z and b are both huge, and their difference is all rounding error just
    where f should be 0. The shift changes every gradient alike, so the KKT conditions are the same.
    """
    alpha, w = machine.alpha, np.asarray(machine.w)
    inside = np.flatnonzero(alpha < weight)
    centre = Z[inside[(Z[inside] @ w).argmin()] if inside.size else (Z @ w).argmax()].copy()
    K = Factor(Z - centre)
    zero = np.zeros(len(alpha))
    point = Point(Problem(K, zero, zero, weight, [len(alpha)], [alpha.sum()]), alpha, K.times(w), w)
    verdict = judge(point, tol)
    # Rows that may lie on the boundary too must be inside it, however prediction rounds.
    b = -(point.grad - 2 * point.rounding_error())[inside].min(initial=0)
    short = Status.STALLED if machine.certificate.converged else machine.certificate.status
    certificate = machine.certificate._replace(
        status=verdict.status if verdict.converged else short,
        kkt_violation=verdict.kkt_violation,
        rounding_error=2 * verdict.rounding_error,
        tol=tol,
    )
    return machine._replace(b=b, certificate=certificate), centre
