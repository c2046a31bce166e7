"""The Twin SVM: one plane for each class, close to its own rows and at least 1 from the others.

With H the plane's own rows, G the others (each with a column of ones), and u = (w, b):

    minimise  |Hu|^2 / 2  +  c sum(max(0, 1 + Gu))  +  sum(ridge w^2) / 2,

each row counted by its weight. Write M = H'H + ridge = LL' and Z = G L'^-1. The dual is then

    minimise  alpha'ZZ'alpha / 2 - sum(alpha),   0 <= alpha <= c,   and  u = -L'^-1 Z'alpha.

It has no equality, because b is held by the first term. The second plane has the opposite sign.
Reference: Jayadeva, Khemchandani and Chandra, IEEE TPAMI 29 (2007), 905-910.
"""

from __future__ import annotations

from typing import NamedTuple, Union

import numpy as np

from ..qp.certificate import Certificate
from ..qp.linalg import invert_lower
from ..qp.matrices import EPS, Dense, Factor
from ..qp.problem import Problem
from ..qp.solve import Scale
from .machine import Machine, Solve

NEGLIGIBLE = 1e-10  # Of a column's own sum of squares: just enough to make H'H invertible.
Ridge = Union[float, np.ndarray]  # One number, or one for each column.


class Plane(NamedTuple):
    u: np.ndarray
    alpha: np.ndarray
    certificate: Certificate
    error: float  # By which Gu differs from the values that were certified.


def twin_plane(
    X: np.ndarray,
    own: np.ndarray,
    weight: np.ndarray,
    c: float,
    ridge: Ridge,
    loss: str,
    solve: Solve,
) -> Machine:
    """The plane near the rows that `own` marks, with the others on its negative side."""
    other = ~own
    centre, scatter = centre_and_scatter(X[own], weight[own])
    G = with_ones(X[other], centre)
    squares = scatter.diagonal() + np.einsum("ij,ij,i->j", G, G, weight[other])[:-1]
    M = with_ridge(scatter, weight[own].sum(), ridge, squares)
    cost = c * weight[other]
    plane = (
        hinge(M, G, np.ones(len(G)), cost, solve) if loss == "hinge" else squared(M, G, cost, solve)
    )
    alpha = np.zeros(len(X))
    alpha[other] = plane.alpha
    return as_machine(plane._replace(alpha=alpha), X, centre, c if loss == "hinge" else np.inf)


def hinge(
    M: np.ndarray,
    G: np.ndarray,
    offset: np.ndarray,
    cost: np.ndarray,
    solve: Solve,
    scale: Scale | None = None,
) -> Plane:
    """minimise u'Mu / 2 + sum(cost max(0, offset + Gu)), through its dual."""
    L_inverse = invert_lower(np.linalg.cholesky(M))
    Z = G @ L_inverse.T
    point, _, certificate, _ = solve(Problem(Factor(Z), -offset, np.zeros(len(Z)), cost), scale)
    u = -np.asarray(point.w) @ L_inverse
    return Plane(u, point.x, certificate, error=np.abs(offset + G @ u + point.grad).max())


def squared(M: np.ndarray, G: np.ndarray, cost: np.ndarray, solve: Solve) -> Plane:
    """minimise u'Mu / 2 + sum(cost (1 + Gu)^2) / 2: the least-squares Twin SVM, a linear system.

    In the variables L'u, with LL' the Hessian, Q is the identity but for rounding. So any solver
    finishes it at once, and certifies it.
    """
    hessian = M + G.T @ (cost[:, None] * G)
    L_inverse = invert_lower(np.linalg.cholesky(hessian))
    Q = Dense(L_inverse @ hessian @ L_inverse.T)
    p = L_inverse @ (cost @ G)
    no_bound = np.full(len(p), np.inf)
    qp = Problem(Q, p, -no_bound, no_bound, least_curvature=0.5)
    point, _, certificate, _ = solve(qp, lambda point: min(1e-3 * float(np.abs(p).max()), 1))
    u = point.x @ L_inverse
    return Plane(u, cost * (1 + G @ u), certificate, error=0.0)


def centre_and_scatter(H: np.ndarray, weight: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean, and H'H about it, where a column of ones adds no cross terms. Overwrites H."""
    first = H[0].copy()
    H -= first  # Taking out one row first makes a constant column exactly zero.
    shift = weight @ H / weight.sum()
    H -= shift
    H *= np.sqrt(weight)[:, None]
    return first + shift, H.T @ H


def with_ones(X: np.ndarray, centre: np.ndarray) -> np.ndarray:
    G = np.ones((len(X), len(centre) + 1))
    np.subtract(X, centre, out=G[:, :-1])
    return G


def with_ridge(scatter: np.ndarray, total: float, ridge: Ridge, squares: np.ndarray) -> np.ndarray:
    """M = H'H + ridge. A column that is constant gets a ridge of 1, and so a coefficient of 0."""
    diagonal = np.maximum(ridge, NEGLIGIBLE * squares) + (squares == 0)
    M = np.diag(np.append(diagonal, total))
    M[:-1, :-1] += scatter
    return M


def as_machine(plane: Plane, X: np.ndarray, centre: np.ndarray, limit: float) -> Machine:
    """Back from the centred columns to those of X."""
    w = plane.u[:-1]
    b = plane.u[-1] - w @ centre
    error = plane.error + Factor(X).times_error(w).max() + EPS * abs(b)
    return Machine(plane.alpha, b, plane.certificate, limit, w).allowing(error)
