"""The tests' own judge of an answer: plain, slow, and sharing no code with the package."""

from fractions import Fraction
from typing import NamedTuple

import numpy as np

SOLVERS = ["active-set", "smo", "blocks", "newton"]


class QP(NamedTuple):
    """The fields are in the order of `solve_qp`'s arguments."""

    Q: np.ndarray
    p: np.ndarray
    lower: np.ndarray
    upper: np.ndarray
    A: np.ndarray
    b: np.ndarray


def objective(qp, x):
    return x @ qp.Q @ x / 2 + qp.p @ x


def is_feasible(qp, x):
    in_box = np.all((qp.lower <= x) & (x <= qp.upper))
    return in_box and np.all(np.abs(qp.A @ x - qp.b) <= 1e-10 * (np.abs(qp.A) @ np.abs(x)))


def violation(qp, x):
    """The steepest way down: by one loose variable, or by any two that trade within a row of A."""
    grad, below, above = qp.Q @ x + qp.p, x < qp.upper, x > qp.lower
    loose = ~qp.A.any(axis=0)
    slopes = [0.0, *-grad[loose & below], *grad[loose & above]]
    for a in qp.A:
        gives = (a > 0) & above | (a < 0) & below
        takes = (a > 0) & below | (a < 0) & above
        trades = np.subtract.outer(grad[gives] / a[gives], grad[takes] / a[takes])
        slopes.append(trades.max(initial=0))
    return max(slopes)


def gap(qp, x, multipliers):
    """The objective less Wolfe's dual at these multipliers, leaving out infinite bounds."""
    reduced = qp.Q @ x + qp.p + qp.A.T @ multipliers
    bound = np.where(reduced > 0, qp.lower, qp.upper)
    dual = -x @ qp.Q @ x / 2 - qp.b @ multipliers + reduced @ np.where(np.isinf(bound), x, bound)
    return objective(qp, x) - dual


def gradient_size(qp, x):
    """What a tolerance on the violation is relative to."""
    coefficient = np.where(qp.A.any(axis=0), np.abs(qp.A).sum(axis=0), 1)
    return np.max((np.abs(qp.Q) @ np.abs(x) + np.abs(qp.p)) / coefficient)


def is_optimal(qp, x, rtol=1e-10):
    return is_feasible(qp, x) and violation(qp, x) <= rtol * gradient_size(qp, x)


def assert_solved(qp, result, rtol=1e-10):
    """Status, primal and dual feasibility, stationarity, complementarity, and a closed gap."""
    x, on_bounds, size = result.x, result.bound_multipliers, gradient_size(qp, result.x)
    assert result.certificate.status == "optimal"
    assert is_optimal(qp, x, rtol)
    tol = rtol * size * np.abs(qp.A).max(initial=1)
    assert np.abs(qp.Q @ x + qp.p + qp.A.T @ result.multipliers - on_bounds).max() <= tol
    assert np.all(on_bounds[x > qp.lower] <= tol)
    assert np.all(on_bounds[x < qp.upper] >= -tol)
    width = qp.upper - qp.lower
    length = np.abs(x).sum() + width[np.isfinite(width)].sum()
    assert abs(gap(qp, x, result.multipliers)) <= tol * length
    assert abs(result.certificate.duality_gap) <= tol * length
    assert abs(result.certificate.objective - objective(qp, x)) <= tol * length


def exactly(Z, x):
    """Z @ x in rational arithmetic."""
    x = [Fraction(value) for value in x]
    return [sum(Fraction(a) * b for a, b in zip(row, x)) for row in Z]


def errors(computed, exact):
    return np.array([float(abs(Fraction(a) - b)) for a, b in zip(computed, exact)])
