"""The nu-SVC, in which the margin r is a variable too. With W the rows' total weight, its dual is

    minimise  alpha'K alpha / 2,   alpha between 0 and y weight,   each class sums to y nu W / 2.

The multipliers of the two sums give the two edges of the margin. Dividing by r puts those at
f = +1 and -1, which turns the answer, and its certificate, into a C-SVC's with C = 1 / r.
Reference: Schoelkopf, Smola, Williamson and Bartlett, Neural Computation 12 (2000), 1207-1245.
"""

import numpy as np

from ..qp.certificate import Certificate, Status, group_multipliers
from ..qp.matrices import Matrix
from ..qp.problem import Point, Problem
from ..qp.solve import Solution
from .machine import Machine, NoMargin, inverse_norm

CLEAR = 2000  # Times the rounding error: a margin that is surely there.


def dual(K: Matrix, y: np.ndarray, nu: float, weight: np.ndarray) -> Problem:
    order = positives_first(y)
    bound = (y * weight)[order]
    lower = np.minimum(bound, 0)
    upper = np.maximum(bound, 0)
    total = nu * weight.sum() / 2
    ends = [int((y > 0).sum()), len(y)]
    return Problem(K.take(order), np.zeros(len(y)), lower, upper, ends, totals=[total, -total])


def positives_first(y: np.ndarray) -> np.ndarray:
    """A group is a run of variables, so the dual has the rows in this order."""
    return np.argsort(-y, kind="stable")


def greatest_nu(totals: np.ndarray) -> float:
    """Beyond it the lighter class has too little weight to meet its sum."""
    return float(2 * totals.min() / (totals.min() + totals.max()))


def margin(b: np.ndarray) -> float:
    return float(b[1] - b[0]) / 2


def scale(point: Point) -> float:
    """The answer will be divided by r, and so will its violation."""
    return max(margin(group_multipliers(point)), 0)


def machine(solution: Solution, y: np.ndarray, least_margin: float = 0.0) -> Machine:
    point, b, certificate, _ = solution
    r = margin(b)
    noise = max(least_margin, CLEAR * certificate.rounding_error)
    if certificate.status == Status.STALLED:
        noise += 10 * certificate.kkt_violation
    if r <= noise:
        if certificate.status != Status.MAX_ITER:
            raise NoMargin("this kernel leaves the classes no margin beyond rounding: raise nu")
        r = 1.0
    alpha = np.empty(len(y))
    alpha[positives_first(y)] = point.x / r
    w = None if point.w is None else point.w / r
    width = r * inverse_norm(point.x @ point.grad)
    return Machine(alpha, float(b.mean()) / r, divided(certificate, r), 1 / r, w, width)


def divided(certificate: Certificate, r: float) -> Certificate:
    """The certificate of alpha / r, for the problem whose bounds and totals are divided too."""
    gap = certificate.duality_gap
    return certificate._replace(
        objective=certificate.objective / r**2,
        duality_gap=None if gap is None else gap / r**2,
        kkt_violation=certificate.kkt_violation / r,
        rounding_error=certificate.rounding_error / r,
        tol=certificate.tol / r,
    )
