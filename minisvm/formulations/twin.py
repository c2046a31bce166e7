"""The Twin SVM: one plane for each class, close to its own rows and at least 1 from the others.

With H the plane's own rows, G the others (each with a column of ones), and u = (w, b):

    minimise  |Hu|^2 / 2  +  c sum(max(0, 1 + Gu))  +  ridge |w|^2 / 2,

each row counted by its weight. Write H'H + ridge = LL' and Z = G L'^-1. The dual is then

    minimise  alpha'ZZ'alpha / 2 - sum(alpha),   0 <= alpha <= c,   and  u = -L'^-1 Z'alpha.

It has no equality, because b is held by the first term. The second plane has the opposite sign.
Reference: Jayadeva, Khemchandani and Chandra, IEEE TPAMI 29 (2007), 905-910.
"""

from __future__ import annotations

import numpy as np

from ..qp.active_set import invert_lower
from ..qp.matrices import Dense, Factor
from ..qp.problem import Problem
from .machine import Machine, Solve

NEGLIGIBLE = 1e-10  # Of a column's own sum of squares: just enough to make H'H invertible.


def twin_plane(
    X: np.ndarray,
    own: slice,
    other: slice,
    weight: np.ndarray,
    c: float,
    ridge: float,
    loss: str,
    solve: Solve,
) -> Machine:
    """The plane near X[own] with X[other] on its negative side. `coef` holds the multipliers."""
    # About the mean of its own rows, the column of ones is orthogonal to the rest of H. Taking
    # out one row first makes a constant column exactly zero.
    H = X[own] - X[own][0]
    offset = weight[own] @ H / weight[own].sum()
    H -= offset
    H *= np.sqrt(weight[own])[:, None]
    scatter, centre = H.T @ H, X[own][0] + offset
    del H
    cost = c * weight[other]
    G = np.ones((len(cost), len(centre) + 1))
    np.subtract(X[other], centre, out=G[:, :-1])
    # M = H'H + ridge. A column that is constant gets a ridge of 1, and so a coefficient of 0.
    size = scatter.diagonal() + np.einsum("ij,ij,i->j", G, G, weight[other])[:-1]
    M = np.diag(np.append(np.maximum(ridge, NEGLIGIBLE * size) + (size == 0), weight[own].sum()))
    M[:-1, :-1] += scatter
    u, alpha, certificate = (hinge if loss == "hinge" else squared)(M, G, cost, solve)
    coef = np.zeros(len(X))
    coef[other] = alpha
    w, limit = u[:-1], c if loss == "hinge" else np.inf
    return Machine(coef, u[-1] - w @ centre, certificate, limit, w)


def hinge(M: np.ndarray, G: np.ndarray, cost: np.ndarray, solve: Solve) -> tuple:
    """minimise u'Mu / 2 + sum(cost max(0, 1 + Gu)), through its dual."""
    L_inverse = invert_lower(np.linalg.cholesky(M))
    Z = G @ L_inverse.T
    result = solve(Problem(Factor(Z), -np.ones(len(Z)), np.zeros(len(Z)), cost), None)
    u = -(result.x @ Z if result.w is None else result.w) @ L_inverse
    return u, result.x, result.certificate


def squared(M: np.ndarray, G: np.ndarray, cost: np.ndarray, solve: Solve) -> tuple:
    """minimise u'Mu / 2 + sum(cost (1 + Gu)^2) / 2: the least-squares Twin SVM, a linear system.

    In the variables L'u, with LL' the Hessian, any solver finishes it at once and certifies it.
    """
    Q = M + G.T @ (cost[:, None] * G)
    L_inverse, free = invert_lower(np.linalg.cholesky(Q)), np.full(len(Q), np.inf)
    p = L_inverse @ (cost @ G)
    qp = Problem(Dense(L_inverse @ Q @ L_inverse.T), p, -free, free)
    result = solve(qp, lambda point: 1e-3 * float(np.abs(p).max()))
    u = result.x @ L_inverse
    return u, cost * (1 + G @ u), result.certificate
