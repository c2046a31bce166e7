"""The nu-SVC, in which the margin r is a variable too:

    minimise  alpha'K alpha / 2,   alpha between 0 and y weight,   each class sums to y nu W / 2,

where W is the total weight. The multipliers of the two sums give the two edges of the margin.
Dividing by r puts those at f = +1 and -1, which turns the answer, and its certificate, into a
C-SVC's with C = 1 / r.
Reference: Schoelkopf, Smola, Williamson and Bartlett, Neural Computation 12 (2000), 1207-1245.
"""

from __future__ import annotations

import numpy as np

from ..qp.certificate import Certificate, Status, group_multipliers
from ..qp.matrices import Matrix
from ..qp.problem import Problem
from .c_svc import c_svc
from .machine import Machine, Solve, inverse_norm

THINNEST = 1e-11  # Of the gradient's natural size: a margin that counts as none.
LARGE_C = 1e4  # Times 1 / that size. Then a C-SVC's nu is within about a hundredth of its limit.


class NoMargin(ValueError):
    """At this nu the answer is w = 0."""


def nu_svc(K: Matrix, y: np.ndarray, weight: np.ndarray, nu: float, solve: Solve) -> Machine:
    order = np.argsort(-y, kind="stable")  # A group is a run of variables, so +1 comes first.
    bound = (y * weight)[order]
    total = nu * weight.sum() / 2
    ends = [int((y > 0).sum()), len(y)]
    lower, upper = np.minimum(bound, 0), np.maximum(bound, 0)
    qp = Problem(K.take(order), np.zeros(len(y)), lower, upper, ends, totals=[total, -total])
    thinnest = THINNEST * total * finest_square(K)
    point, b, certificate, _ = solve(qp, lambda p: max(margin(group_multipliers(p)), thinnest))

    r = margin(b)
    noise = max(thinnest, 2000 * certificate.rounding_error)
    if certificate.status == Status.STALLED:
        noise += 10 * certificate.kkt_violation
    if certificate.status == Status.INFEASIBLE or r <= noise:
        if certificate.status != Status.MAX_ITER:
            raise NoMargin(f"nu={nu} leaves the classes no margin")
        r = 1.0
    alpha = np.empty(len(y))
    alpha[order] = point.x / r
    w = None if point.w is None else point.w / r
    width = r * inverse_norm(point.x @ point.grad)
    return Machine(alpha, float(b.mean()) / r, divided(certificate, r), 1 / r, w, width)


def margin(b: np.ndarray) -> float:
    return float(b[1] - b[0]) / 2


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


def least_nu(K: Matrix, y: np.ndarray, weight: np.ndarray, solve: Solve) -> float:
    """About the least nu that leaves a margin: a C-SVC's sum(|alpha|) / (C W) falls to it."""
    C = LARGE_C / min(finest_square(K) or 1, 1) / weight.mean()
    return float(np.abs(c_svc(K, y, weight, C, solve).alpha).sum() / (C * weight.sum()))


def finest_square(K: Matrix) -> float:
    """The size of K; of its smallest column's share, where columns can be told apart."""
    if K.factor is None:
        return float(np.abs(K.diagonal).mean())
    squares = np.einsum("ij,ij->j", K.factor, K.factor) / len(K.factor)
    return float(squares[squares > 0].min(initial=squares.max()))
