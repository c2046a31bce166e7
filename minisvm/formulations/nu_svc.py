"""The nu-SVC, in which the margin r is a variable too. The rows with y = +1 come first.

    minimise  alpha'K alpha / 2,   alpha between 0 and y weight,   each class sums to y nu W / 2,

where W is the total weight. The multipliers of the two sums give the two edges of the margin.
Dividing by r puts those at f = +1 and -1, which turns the answer, and its certificate, into a
C-SVC's with C = 1 / r.
Reference: Schoelkopf, Smola, Williamson and Bartlett, Neural Computation 12 (2000), 1207-1245.
"""

from __future__ import annotations

import numpy as np

from ..qp.certificate import Status, kkt_violation, multipliers
from ..qp.matrices import Matrix
from ..qp.problem import Point, Problem
from .c_svc import inverse_norm
from .machine import Machine, Solve


def nu_svc(K: Matrix, y: np.ndarray, weight: np.ndarray, nu: float, solve: Solve) -> Machine:
    bound, total, positives = y * weight, nu * weight.sum() / 2, int((y > 0).sum())
    lower, upper = np.minimum(bound, 0), np.maximum(bound, 0)
    qp = Problem(K, 0 * y, lower, upper, ends=[positives, len(y)], totals=[total, -total])
    result = solve(qp, lambda point: margin(multipliers(point)))
    r, proof = margin(result.multipliers), result.certificate
    noise = 1000 * K.rounding(result.x) if result.w is None else 0
    if proof.status == Status.STALLED or result.w is not None:
        noise += 10 * kkt_violation(Point(qp, result.x, result.grad))
    if r <= noise:
        if proof.status != Status.MAX_ITER:
            raise ValueError(
                "this kernel leaves the classes no margin beyond rounding error: "
                f"raise nu, or scale the data; got nu={nu}"
            )
        r = 1.0
    w = None if result.w is None else result.w / r
    b, width = float(result.multipliers.mean()) / r, r * inverse_norm(result.x @ result.grad)
    return Machine(result.x / r, b, proof.divided_by(r), 1 / r, w, width)


def margin(b: np.ndarray) -> float:
    return float(b[1] - b[0]) / 2
