"""A user's problem as a `Problem`, and the way back.

That takes no inequality, and no variable in two rows of A_eq. Then a_i x_i is a variable whose row
is a plain sum, and sorting the variables by row gives the groups.
"""

import numpy as np

from .certificate import Status, group_multipliers
from .matrices import Dense
from .problem import Point, Problem
from .program import Answer, BoxMethod, Program, allowance
from .solve import tolerance


def has_standard_form(program: Program) -> bool:
    return not program.is_inequality.any() and np.count_nonzero(program.B, axis=0).max() <= 1


def solve_standard(program: Program, method: BoxMethod, x: np.ndarray) -> Answer:
    form = StandardForm(program, method)
    qp = form.qp
    x = qp.make_feasible(form.inward(x))
    needs_convexity = method.solver in ("active-set", "newton")
    if form.is_feasible(x) and not (needs_convexity and qp.convexity == "indefinite"):
        point, b, certificate, _ = method.solve(qp, x, method.tol)
    else:
        point, b = qp.point_at(x), np.zeros(len(qp.groups))
        status = Status.NON_CONVEX if form.is_feasible(x) else Status.INFEASIBLE
        certificate = method.judge(point, tolerance(point, method.tol))._replace(status=status)
    x, y, on_bounds = form.outward(point, b)
    return Answer(x, y, on_bounds, certificate._replace(primal_residual=program.excess(x)))


def certify_standard(program: Program, method: BoxMethod, x: np.ndarray) -> Answer:
    """The verdict on x, once any sum that it nearly meets has been met."""
    form = StandardForm(program, method)
    qp = form.qp
    v = form.inward(x)
    sums_are_near = np.abs(qp.sums(v) - qp.totals) <= allowance(method.tol) * qp.sums(np.abs(v))
    if sums_are_near.all() and np.array_equal(v, v.clip(qp.lower, qp.upper)):
        v = qp.make_feasible(v)
    point = qp.point_at(v)
    certificate = method.judge(point, tolerance(point, method.tol))
    answer = Answer(*form.outward(point, group_multipliers(point)), certificate)
    return answer if form.is_feasible(v) else answer._replace(x=x).ending(Status.INFEASIBLE)


class StandardForm:
    """`qp` is the user's problem in the variables scale * x[order]."""

    def __init__(self, program: Program, method: BoxMethod) -> None:
        Q, p, self.lower, self.upper, A, b, _ = program
        self.used = np.asarray(A.any(axis=1))
        self.consistent = not b[~self.used].any() and bool((self.lower <= self.upper).all())
        row, grouped = np.nonzero(A)
        self.order = order = np.append(grouped, np.flatnonzero(~A.any(axis=0)))
        self.scale = scale = np.append(A[row, grouped], np.ones(len(p) - len(grouped)))
        if (np.diff(order) < 0).any():
            Q = Q[np.ix_(order, order)]
        if (scale != 1).any():
            Q = Q / scale / scale[:, None]
        low, high = np.sort([self.lower[order] * scale, self.upper[order] * scale], axis=0)
        ends = np.count_nonzero(A[self.used], axis=1).cumsum().tolist()
        self.qp = Problem(Dense(Q), p[order] / scale, low, high, ends, b[self.used].tolist())
        method.examine(self.qp)

    def is_feasible(self, x: np.ndarray) -> bool:
        return self.consistent and self.qp.is_feasible(x)

    def inward(self, x: np.ndarray) -> np.ndarray:
        return x[self.order] * self.scale

    def outward(self, point: Point, b: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """x, the multipliers of A_eq and those of the bounds, in the user's variables."""
        back = np.argsort(self.order)
        x = (point.x / self.scale)[back]
        for limit in (self.lower, self.upper):  # Dividing could miss a bound by rounding.
            np.copyto(x, limit, where=point.x[back] == limit * self.scale[back])
        multipliers = np.zeros(len(self.used))
        multipliers[self.used] = b
        on_bounds = np.where(point.is_free(), 0, point.grad + self.qp.spread(b)) * self.scale
        return x.clip(self.lower, self.upper), multipliers, on_bounds[back]
