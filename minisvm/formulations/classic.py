"""The five classic SVMs, each as  minimise alpha'Q alpha / 2 + p'alpha  within bounds and sums.

The multipliers are signed (y times the textbook's), so Q is the plain kernel matrix K and

    f(x) = sum(alpha_i K(x_i, x)) + b,

where b comes from the multipliers of the sums. Labels y are +1 or -1, with the +1 rows first.
Reference: Chang and Lin, LIBSVM: a library for support vector machines, ACM TIST 2 (2011).
"""

from __future__ import annotations

import numpy as np

from ..qp.certificate import Status, kkt_violation, multipliers
from ..qp.matrices import Matrix
from ..qp.problem import Point, Problem
from .machine import Machine, Solve
from .repeated import twice


def c_svc(K: Matrix, y: np.ndarray, weight: np.ndarray, C: float, solve: Solve) -> Machine:
    """The dual of  minimise |w|^2 / 2 + C sum(weight max(0, 1 - y f)).  Here grad + b = f - y."""
    bound = y * C * weight
    qp = Problem(K, -y, np.minimum(bound, 0), np.maximum(bound, 0), ends=[len(y)], totals=[0])
    # A tiny C makes f almost constant, and then tol must be small beside what f does vary by.
    result = solve(qp, lambda point: max(np.ptp(point.grad + y), 1e-4))
    if result.certificate.status == Status.UNBOUNDED:
        raise ValueError(
            "no hard margin exists: this kernel does not separate the classes by more than "
            f"rounding error, so the dual is unbounded; C must be finite, got {C}"
        )
    width = inverse_norm(result.x @ (result.grad + y))
    return Machine(result.x, result.multipliers[0], result.certificate, C, result.w, width)


def nu_svc(K: Matrix, y: np.ndarray, weight: np.ndarray, nu: float, solve: Solve) -> Machine:
    """The margin r is a variable too, and each class's multipliers sum to nu / 2 of the weight.

    The two sums give the two edges of the margin. Dividing by r puts those at f = +1 and -1,
    which turns the answer, and its certificate, into a C-SVC's with C = 1 / r.
    """
    bound, total, positives = y * weight, nu * weight.sum() / 2, int((y > 0).sum())
    lower, upper = np.minimum(bound, 0), np.maximum(bound, 0)
    qp = Problem(K, 0 * y, lower, upper, ends=[positives, len(y)], totals=[total, -total])
    result = solve(qp, lambda point: margin(multipliers(point)))
    r, proof = margin(result.multipliers), result.certificate
    noise = 1000 * K.rounding(result.x) if result.w is None else 0
    if proof.status == Status.STALLED:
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


def inverse_norm(square: float) -> float:
    """1 / |w|, from |w|^2 = alpha'K alpha."""
    return float(square) ** -0.5 if square > 0 else np.inf


def margin(b: np.ndarray) -> float:
    return float(b[1] - b[0]) / 2


def one_class(K: Matrix, weight: np.ndarray, nu: float, solve: Solve) -> Machine:
    """The plane that has all but nu of the weight beyond it, as far from the origin as it can be."""
    total, zero = nu * weight.sum(), np.zeros(len(weight))
    qp = Problem(K, zero, zero, weight, ends=[len(weight)], totals=[total])
    least = 1e-6 * total * np.abs(K.diagonal).mean()
    result = solve(qp, lambda point: max(np.ptp(point.grad), least))
    # Rows on the boundary scatter around it by up to tol. Putting it under the lowest of them
    # leaves outside only rows whose multiplier is full, and those weigh at most `total`.
    inside = result.grad[result.x < weight]
    edge = min(-result.multipliers[0], inside.min(initial=np.inf))
    return Machine(result.x, 1e5 * K.rounding(result.x) - edge, result.certificate, 1, result.w)


def epsilon_svr(
    K: Matrix, y: np.ndarray, weight: np.ndarray, C: float, epsilon: float, solve: Solve
) -> Machine:
    """The dual of  minimise |w|^2 / 2 + C sum(weight max(0, |y - f| - epsilon))."""
    return tube(K, y, weight, C, epsilon, [2 * len(y)], [0], solve)


def nu_svr(
    K: Matrix, y: np.ndarray, weight: np.ndarray, C: float, nu: float, solve: Solve
) -> Machine:
    """epsilon is a variable too: the multipliers of the two sums are b + epsilon and b - epsilon."""
    total = C * nu * weight.sum() / 2
    return tube(K, y, weight, C, 0, [len(y), 2 * len(y)], [total, -total], solve)


def tube(
    K: Matrix,
    y: np.ndarray,
    weight: np.ndarray,
    C: float,
    epsilon: float,
    ends: list[int],
    totals: list[float],
    solve: Solve,
) -> Machine:
    """Two variables a row: one pulls f up towards y, and one pulls it down."""
    n, zero = len(y), np.zeros(len(y))
    middle = np.average(y, weights=weight)  # Shifting y only shifts b, and saves its digits.
    y = y - middle
    lower, upper = np.append(zero, -C * weight), np.append(C * weight, zero)
    qp = Problem(twice(K), np.append(epsilon - y, -epsilon - y), lower, upper, ends, totals)
    size = 4 * float(np.average(np.abs(y), weights=weight)) if np.ptp(y) else 1.0
    result = solve(qp, lambda point: size)
    if result.certificate.status == Status.UNBOUNDED:
        raise ValueError(f"no function of this kernel stays in the tube: C must be finite, got {C}")
    coef, b = result.x[:n] + result.x[n:], result.multipliers
    width = epsilon + max(float(b[0] - b[-1]) / 2, 0)
    return Machine(coef, middle + b.mean(), result.certificate, C, result.w, width)
