"""The verdict on a `Program`, from its own data: a certificate, or a ray that shows there is none.

With multipliers y for the rows, the Lagrangian  objective(x) + y'(Bx - c)  is a box QP in x, and no
feasible point lies below its minimum. So x is optimal if it is feasible, minimises the Lagrangian,
and leaves no slack in a row whose y is not 0. The dual residual is that box QP's KKT violation.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from .certificate import NEAR_NOISE, Status
from .matrices import EPS, relative_error
from .problem import Point, Problem
from .program import Answer, BoxMethod, Program, allowance, least_size

SUMS_HOLD = 1e-11  # Of the sum of its terms' sizes: how far a row may miss, as in a `Problem`.
CLEAR_SLOPE = 1e-10  # The same, for a ray's slope that is no rounding error.
NEARLY_A_RAY = 1e-3  # A direction that misses being one by more is not worth correcting.


@dataclass
class LagrangianPoint(Point):
    """Its p holds B'y, which has a rounding error of its own."""

    pull_error: np.ndarray | float = 0.0

    def product_error(self) -> np.ndarray:
        return super().product_error() + self.pull_error


def answer_at(
    program: Program, box: Problem, method: BoxMethod, x: np.ndarray, y: np.ndarray
) -> Answer:
    """x and y with their certificate. `box` is the program without its rows."""
    tol = method.tol
    Q, p, lower, upper, B, c, _ = program
    sizes = np.abs(B)
    lagrangian = replace(box, p=p + y @ B)
    error = relative_error(np.count_nonzero(y)) * (np.abs(y) @ sizes + np.abs(p))
    point = LagrangianPoint(lagrangian, x, lagrangian.gradient(x), pull_error=error)
    gradient_size = np.abs([p, Q @ x]).max() if p.any() else np.inf
    near_noise = min(2 * NEAR_NOISE * point.noise(), 1e-7 * gradient_size)
    certificate = method.judge(point, tol or near_noise)

    r = B @ x - c
    terms = sizes @ np.maximum(np.abs(x), least_size(x)) + np.abs(c)
    allowed = np.minimum(max(allowance(tol), SUMS_HOLD) * terms, tol or np.inf)
    pulls = np.abs(y) * sizes.max(axis=1) > certificate.tol
    status = certificate.status
    if (program.row_excess(x) > allowed).any():
        status = Status.INFEASIBLE
    elif certificate.converged and (np.abs(r) > allowed)[pulls].any():
        status = Status.NOT_OPTIMAL
    gap = certificate.duality_gap
    certificate = certificate._replace(
        status=status,
        objective=program.objective(x),
        duality_gap=None if gap is None else gap + float(abs(y @ r) + EPS * np.abs(y) @ terms),
        primal_residual=program.excess(x),
    )
    is_held = np.where(point.grad > 0, x == lower, x == upper)
    return Answer(x, y, np.where(is_held, point.grad, 0), certificate)


def greatest_residual(program: Program, answer: Answer) -> float:
    """The primal residual, the dual one, or the primal objective less Wolfe's dual objective."""
    Q, p, lower, upper, _, c, is_inequality = program
    x, y, on_bounds, certificate = answer
    gap = x @ (Q @ x) + p @ x
    for rows in (is_inequality, ~is_inequality):
        gap += c[rows] @ y[rows]
    for bound, held in ((lower, on_bounds.clip(min=0)), (upper, on_bounds.clip(max=0))):
        gap -= bound[np.isfinite(bound)] @ held[np.isfinite(bound)]
    return float(max(program.excess(x), certificate.kkt_violation, abs(gap)))


def proves_infeasible(program: Program, y: np.ndarray) -> bool:
    """Whether, near y, the rows add up to one that no x within the bounds can meet (Farkas)."""
    _, _, lower, upper, B, c, _ = program
    # The sum's entry may be negative only if the upper bound is finite, and positive the lower.
    signs = np.where(np.isfinite(upper), -np.inf, 0), np.where(np.isfinite(lower), np.inf, 0)
    y = exact_ray(y, (program.least_y, np.full(len(y), np.inf)), B.T, signs)
    row = (y @ B).clip(*signs)
    least_x = np.where(row > 0, lower, np.where(row < 0, upper, 0))
    terms = np.abs(y) @ (np.abs(B) @ np.abs(least_x) + np.abs(c))
    return bool(row @ least_x - y @ c > CLEAR_SLOPE * terms)


def proves_unbounded(program: Program, d: np.ndarray) -> bool:
    """Whether, near d, a direction meets no constraint, has no curvature, and slopes down."""
    Q, p, lower, upper, B, _, is_inequality = program
    is_open = np.where(np.isinf(lower), -np.inf, 0), np.where(np.isinf(upper), np.inf, 0)
    least = np.append(np.zeros(len(p)), np.where(is_inequality, -np.inf, 0))
    d = exact_ray(d, is_open, np.vstack([Q, B]), (least, np.zeros(len(least))))
    return bool(p @ d < -CLEAR_SLOPE * np.abs(p) @ np.abs(d))


def exact_ray(v: np.ndarray, signs: tuple, M: np.ndarray, signs_of_product: tuple) -> np.ndarray:
    """A vector near v that has these signs, as has M times it but for rounding; or else 0.

    Signs are a lower and an upper bound, each 0 or infinite.
    """
    for _ in range(4):
        v = v.clip(*signs)
        v[np.abs(v) < 1e-12 * np.abs(v).max()] = 0
        product = M @ v
        wrong = np.abs(product - product.clip(*signs_of_product))
        if (wrong <= 16 * relative_error(len(v)) * (np.abs(M) @ np.abs(v))).all():
            return v
        if wrong.max() > NEARLY_A_RAY * np.abs(v).max():
            break
        # Project v so that the entries of the product which are nearly 0, and must be, are 0.
        is_limited = np.isfinite(signs_of_product).any(axis=0)
        tight = M[is_limited & (np.abs(product) <= 10 * wrong.max())][:, v != 0]
        v[v != 0] -= np.linalg.lstsq(tight, tight @ v[v != 0], rcond=None)[0]
    return 0 * v
