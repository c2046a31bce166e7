"""What to deliver when a solve stalls. Its last point may be mostly rounding error.

The primal objective says how good a model is: |w|^2 / 2 plus the penalty for its slack. At the best
intercept, that penalty is -min(grad'z) over the feasible z, a knapsack that is filled in order.
"""

from __future__ import annotations

import numpy as np

from ..qp.certificate import Status, judge
from ..qp.problem import Point
from ..qp.solve import Solution


def no_worse_than_constant(result: Solution) -> Solution:
    """The stalled model or the constant one, whichever has the lower primal objective."""
    qp = result.point.qp
    if not (qp.is_boxed() and qp.convex):
        return result
    # Every alpha is 0 there, though a nu-SVR's two variables for a row may only cancel.
    constant = Point(qp, qp.make_feasible(np.zeros(len(qp.p))), qp.p.copy())
    stalled_objective, stalled_b = primal(result.point)
    constant_objective, constant_b = primal(constant)
    if stalled_objective <= constant_objective:
        return result._replace(b=stalled_b)
    certificate = judge(constant, result.certificate.tol)._replace(status=Status.STALLED)
    constant.w = None if result.point.w is None else np.zeros(len(result.point.w))
    return Solution(constant, constant_b, certificate, result.n_iter)


def primal(point: Point) -> tuple[float, np.ndarray]:
    """The primal objective, and the multipliers b that attain it."""
    qp = point.qp
    objective = abs(point.x @ (point.grad - qp.p)) / 2
    b = np.zeros(len(qp.groups))
    for k, (group, total) in enumerate(zip(qp.groups, qp.totals)):
        order = group.start + np.argsort(point.grad[group])
        grad, lower, upper = point.grad[order], qp.lower[order], qp.upper[order]
        last = np.searchsorted(np.cumsum(upper - lower), total - lower.sum())
        b[k] = -grad[min(last, len(grad) - 1)]
        reduced = grad + b[k]
        objective += b[k] * total - reduced @ np.where(reduced > 0, lower, upper)
    return float(objective), b
