"""The five classic models, from a kernel matrix and weighted rows to a machine.

When a solve stalls, its last point may be mostly rounding error. The primal objective says how good
a model is: |w|^2 / 2 plus the penalty for its slack. At the best intercept, that penalty is
-min(grad'z) over the feasible z, a knapsack that is filled in order.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from ...formulations import c_svc, nu_svc, one_class, regression
from ...formulations.machine import Machine
from ...qp.certificate import Status
from ...qp.matrices import EPS
from ...qp.problem import Point, Problem
from ...qp.solve import Solution
from ..certificate import PrimalPoint, full_judge, snapped
from ..kernels.gram import SparseFactor
from ..matrices import FastFactor, FastMatrix, fast
from ..matrices.derived import repeatable
from ..rows.sparse import minus_row

THINNEST = 1e-11  # Of the gradient's natural size: a margin that counts as none.
LARGE_C = 1e4  # Times 1 / that size. Then a C-SVC's nu is within about a hundredth of its limit.
LARGEST_CHANGE = 1e-12  # Of the sum of |alpha|. More would not be a matter of last bits.
# The estimator's solver, of a problem and a `Scale`. It has its options and any warm start.
Solve = Callable[..., Solution]


def train_c_svc(
    K: FastMatrix, y: np.ndarray, weight: np.ndarray, C: float, solve: Solve
) -> Machine:
    solution = no_worse_than_constant(solve(c_svc.dual(K, y, C * weight), c_svc.scale))
    machine = c_svc.machine(solution)._replace(C=C)
    has_gap = np.isfinite(C) or machine.certificate.duality_gap is not None
    return machine if has_gap else proving(machine, duality_gap=hard_margin_gap(solution, y))


def proving(machine: Machine, **changes: Any) -> Machine:
    """With these fields of its certificate changed."""
    return machine._replace(certificate=machine.certificate._replace(**changes))


def with_more_gap(machine: Machine, more: float) -> Machine:
    """With so much more in its duality gap, if it has one."""
    gap = machine.certificate.duality_gap
    return machine if gap is None else proving(machine, duality_gap=gap + more)


def hard_margin_gap(solution: Solution, y: np.ndarray) -> float | None:
    """With C = inf, f may have no slack at all. f divided by its least y f has none."""
    point, b, certificate, _ = solution
    least = (y * (point.grad + y + b[0]) - point.rounding_error()).min()
    is_proved = point.qp.convexity in ("known", "tested")
    if least <= 0 or not is_proved or np.any(fast(point.qp.Q).least_curvature):
        return None
    primal = point.x @ (point.grad + y) / least**2 / 2
    return max(float(primal) + certificate.objective, 0.0)


def train_nu_svc(
    K: FastMatrix, y: np.ndarray, weight: np.ndarray, nu: float, solve: Solve
) -> Machine:
    qp = nu_svc.dual(K, y, nu, weight)
    thinnest = THINNEST * qp.totals[0] * finest_square(K)
    solution = solve(qp, lambda point: max(nu_svc.scale(point), thinnest))
    return nu_svc.machine(solution, y, thinnest)


def least_nu(K: FastMatrix, y: np.ndarray, weight: np.ndarray, solve: Solve) -> float:
    """About the least nu that leaves a margin: a C-SVC's sum(|alpha|) / (C W) falls to it."""
    C = LARGE_C / min(finest_square(K) or 1, 1) / weight.mean()
    return float(np.abs(train_c_svc(K, y, weight, C, solve).alpha).sum() / (C * weight.sum()))


def finest_square(K: FastMatrix) -> float:
    """The size of K; of its smallest column's share, where columns can be told apart."""
    squares = K.squares[K.squares > 0]
    return float(squares.min() / len(K.diagonal) if squares.size else np.abs(K.diagonal).mean())


def measured_from_boundary(
    machine: Machine, K: FastFactor, weight: np.ndarray, tol: float
) -> tuple[Machine, np.ndarray]:
    """The machine as f = w.(z - centre), for the features z of a row on its boundary.

    Far from the origin, w.z and b are both huge, and their difference is all rounding error just
    where f should be 0. The shift changes every gradient alike, so the KKT conditions are the same.
    """
    alpha, w = machine.alpha, np.asarray(machine.w)
    inside = np.flatnonzero(alpha < weight)
    f = K.times(w)
    row = inside[f[inside].argmin()] if inside.size else f.argmax()
    centre = K.features(np.array([row]))[0]
    Z = K.Z
    K = FastFactor(Z - centre) if isinstance(Z, np.ndarray) else SparseFactor(minus_row(Z, centre))
    qp = one_class.dual(K, alpha.sum() / weight.sum(), weight)
    point = PrimalPoint(qp, alpha, K.times(w), w)
    shifted = full_judge(point, tol)
    # Rows that may lie on the boundary too must be inside it, however prediction rounds.
    b = -(point.grad - 2 * point.rounding_error())[inside].min(initial=0)
    short = Status.STALLED if machine.certificate.converged else machine.certificate.status
    status = shifted.status if shifted.converged else short
    figures = {"kkt_violation": shifted.kkt_violation, "rounding_error": 2 * shifted.rounding_error}
    return proving(machine._replace(b=b), status=status, tol=tol, **figures), centre


def train_svr(
    K: FastMatrix, y: np.ndarray, weight: np.ndarray, C: float, epsilon: float, solve: Solve
) -> Machine:
    dual = partial(regression.dual, repeatable(K), C=C * weight, epsilon=epsilon)
    return tube(dual, y, weight, epsilon, solve)._replace(C=C)


def train_nu_svr(
    K: FastMatrix, y: np.ndarray, weight: np.ndarray, C: float, nu: float, solve: Solve
) -> Machine:
    dual = partial(regression.nu_dual, repeatable(K), C=C * weight, nu=nu)
    machine = tube(dual, y, weight, 0.0, solve)._replace(C=C)
    # Where the targets can be fitted with no tube, the sums are mostly met by ups and downs that
    # cancel, at the price of alpha's digits. It is then the SVR with epsilon = 0, if that fits too.
    both_sums = C * nu * weight.sum()
    cancelled = np.abs(machine.alpha).sum() < both_sums / 200
    if cancelled and machine.certificate.status != Status.MAX_ITER:
        no_tube = train_svr(K, y, weight, C, 0, solve)
        if np.abs(no_tube.alpha).sum() <= both_sums:
            return no_tube
    return machine


def tube(
    dual: Callable[..., Problem], y: np.ndarray, weight: np.ndarray, epsilon: float, solve: Solve
) -> Machine:
    middle = np.average(y, weights=weight)  # Shifting y only shifts b, and saves its digits.
    size = regression.target_scale(y, weight)
    solution = no_worse_than_constant(solve(dual(y - middle), lambda point: size))
    machine = regression.machine(solution, epsilon)
    # f has no more digits than the targets.
    return machine._replace(b=middle + machine.b).allowing(EPS * np.abs(y).max())


def no_worse_than_constant(result: Solution) -> Solution:
    """After a stall, that model or the constant one: whichever has the lower primal objective."""
    qp = result.point.qp
    stalled = result.certificate.status == Status.STALLED
    if not (stalled and qp.is_boxed() and qp.convexity != "indefinite"):
        return result
    # Every alpha is 0 there, though a nu-SVR's two variables for a row may only cancel.
    constant = Point(qp, snapped(qp, np.zeros(len(qp.p))), qp.p.copy())
    stalled_objective, stalled_b = primal_objective(result.point)
    constant_objective, constant_b = primal_objective(constant)
    if stalled_objective <= constant_objective:
        return result._replace(b=stalled_b)
    certificate = full_judge(constant, result.certificate.tol)._replace(status=Status.STALLED)
    constant.w = None if result.point.w is None else np.zeros(len(result.point.w))
    return Solution(constant, constant_b, certificate, result.n_iter)


def primal_objective(point: Point) -> tuple[float, np.ndarray]:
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


def refine(machine: Machine, weight: np.ndarray, Z: np.ndarray) -> None:
    """Mend the last bits of alpha, for a model that predicts with w on rows far from the origin.

    A user may compute sum(alpha K(x, row)) + b, where huge kernel values magnify any difference
    between w and sum(alpha phi(x)). One step of iterative refinement leaves only alpha's rounding.
    Z has the centred features of the rows whose alpha is not 0, in extended precision.
    """
    make_sum_zero(machine, weight)
    alpha = machine.alpha
    support = np.flatnonzero(alpha)
    largest_change = LARGEST_CHANGE * np.abs(alpha).sum()
    free = room(machine, weight)[support] > 2 * largest_change
    if free.sum() > 1:
        residual = (machine.w - alpha[support] @ Z).astype(float)
        A = Z[free].astype(float)
        A -= A.mean(axis=0)  # So that the change sums to 0.
        change = np.linalg.lstsq(A.T, residual, rcond=1e-5)[0]  # Only large columns need it.
        if np.abs(change).max() <= largest_change:
            alpha[support[free]] += change
            make_sum_zero(machine, weight)


def make_sum_zero(machine: Machine, weight: np.ndarray) -> None:
    alpha = machine.alpha
    excess = math.fsum(alpha[alpha != 0].tolist())
    free = np.flatnonzero(room(machine, weight) > 1000 * abs(excess))
    if free.size:  # The smallest has the finest last bit.
        alpha[free[np.abs(alpha[free]).argmin()]] -= excess


def room(machine: Machine, weight: np.ndarray) -> np.ndarray:
    """How far each multiplier is from 0 and from its bound."""
    size = np.abs(machine.alpha)
    return np.minimum(size, machine.C * weight - size)
