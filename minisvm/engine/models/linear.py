"""The linear models of LIBLINEAR, in which the intercept is penalised as one more column of size s:

    minimise  |w|^2 / 2 + (b / s)^2 / 2 + sum(cost slack),   or with  sum(cost slack^2),

where f(x) = w.x + b, and the slack is max(0, 1 - y f), or max(0, |y - f| - epsilon) in regression.
With plain slack, the dual has the bounds of the C-SVC or the SVR. Squared slack has no upper bound,
and puts 1 / (2 cost) on the diagonal of Q instead.

Since b = f(0), its penalty is the squared slack of one more row, the origin, with a target of 0.
That row's multiplier has s^2 on the diagonal, b is otherwise free, and so the multipliers sum to 0.
A column of s would give the same model, but add s^2 to every entry of Q, which slows the solvers.
Reference: Hsieh, Chang, Lin, Keerthi and Sundararajan, ICML (2008), 408-415.
"""

from typing import NamedTuple, cast

import numpy as np

from ...formulations.c_svc import LEAST_SPREAD
from ...formulations.machine import Machine, inverse_norm
from ...formulations.regression import target_scale
from ...qp.matrices import EPS
from ...qp.problem import Point, Problem
from ...qp.solve import Scale
from ..matrices import FastFactor
from ..matrices.derived import Ridged
from .classic import Solve, no_worse_than_constant, with_more_gap


class LinearProblem(NamedTuple):
    K: FastFactor  # If there is an intercept, its row 0 is the origin.
    squared: bool  # Whether the slack is.
    intercept_scaling: float  # s, or 0 for no intercept.

    def dual(self, p: np.ndarray, sign: np.ndarray, cost: np.ndarray) -> Problem:
        """Each multiplier has this sign, or either where that is 0."""
        bound = np.full(len(p), np.inf) if self.squared else cost
        ridge = 1 / (2 * cost) if self.squared else np.zeros(len(p))
        lower = np.where(sign <= 0, -bound, 0)
        upper = np.where(sign >= 0, bound, 0)
        if not self.intercept_scaling:
            return Problem(Ridged(self.K, ridge), p, lower, upper)
        # The origin's multiplier balances the others, so it never comes near this bound.
        reach = 2 * max(upper.sum(), -lower.sum())
        Q = Ridged(self.K, np.append(self.intercept_scaling**2, ridge))
        lower, upper = np.append(-reach, lower), np.append(reach, upper)
        return Problem(Q, np.append(0, p), lower, upper, ends=[len(lower)], totals=[0])

    def regression(self, y: np.ndarray, cost: np.ndarray, epsilon: float, solve: Solve) -> Machine:
        """A row has one multiplier for each side of the tube; with no tube, one of either sign."""
        if epsilon:
            rows = np.arange(len(self.K.diagonal))
            twice = self._replace(K=self.K.take(np.append(rows, rows[-len(y) :])))
            p = np.append(epsilon - y, -epsilon - y)
            qp = twice.dual(p, np.repeat([1, -1], len(y)), np.tile(cost, 2))
        else:
            qp = self.dual(-y, np.zeros(len(y)), cost)
        size = target_scale(y, cost)
        # f has no more digits than the targets.
        return plane(qp, solve, lambda point: size).allowing(EPS * np.abs(y).max())


def separating_plane(qp: Problem, solve: Solve) -> Machine:
    """Solve the dual for labels y of +1 and -1, in which p is -y and the signs are y's."""
    rows = qp.p != 0  # All but the origin.
    # A tiny C makes f almost constant, and then tol must be small beside what f does vary by.
    return plane(qp, solve, lambda point: max(np.ptp((point.grad - qp.p)[rows]), LEAST_SPREAD))


def plane(qp: Problem, solve: Solve, scale: Scale) -> Machine:
    """Of the solution, only w and b are kept."""
    result = no_worse_than_constant(solve(qp, scale))
    w = np.asarray(result.point.w)[: -len(qp.p)]  # The rest belongs to the ridge.
    b = result.b[0] if qp.groups else 0.0
    machine = Machine(np.empty(0), b, result.certificate, w=w.copy(), width=inverse_norm(w @ w))
    return with_more_gap(machine, intercept_gap(result.point, b)) if qp.groups else machine


def intercept_gap(point: Point, b: float) -> float:
    """What the delivered intercept, f at the origin, can add to the gap of the dual as posed."""
    qp = point.qp
    error = point.rounding_error()[0]  # On centred columns it is a difference of large terms.
    room = (qp.upper - qp.lower)[1:]
    slopes = abs(point.x[0]) + np.where(np.isinf(room), np.abs(point.x[1:]), room).sum()
    # The bound on the origin's multiplier would cut its penalty short, far from the optimum.
    penalty = (abs(point.grad[0] + b) + error) ** 2 / (2 * cast(Ridged, qp.Q).ridge[0])
    return float(penalty + error * slopes)
