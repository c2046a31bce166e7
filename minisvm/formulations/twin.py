"""The Twin SVM: one plane for each class, close to its own rows and at least 1 from the others.

With H the plane's own rows, G the others (each with a column of ones), and u = (w, b):

    minimise  |Hu|^2 / 2  +  sum(c max(0, 1 + Gu))  +  ridge |w|^2 / 2.

With M = H'H + ridge, the best u is -M^-1 G'alpha. Write M^-1 = R'R and Z = GR'. The dual is then

    minimise  alpha'ZZ'alpha / 2 - sum(alpha),   0 <= alpha <= c,   and  u = -R'Z'alpha.

It has no equality, because b is held by the first term. The second plane has the opposite sign.
Reference: Jayadeva, Khemchandani and Chandra, IEEE TPAMI 29 (2007), 905-910.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from ..qp.matrices import EPS, Factor, relative_error
from ..qp.problem import Problem
from ..qp.solve import Solution
from .machine import Machine

NEGLIGIBLE = 1e-10  # Of a column's own sum of squares: just enough to make H'H invertible.


def with_ones(X: np.ndarray, centre: np.ndarray) -> np.ndarray:
    """H or G. Measuring the rows from a centre changes only b, and keeps the digits of H'H."""
    G = np.ones((len(X), len(centre) + 1))
    np.subtract(X, centre, out=G[:, :-1])
    return G


def with_ridge(HH: np.ndarray, ridge: np.ndarray | float, squares: np.ndarray) -> np.ndarray:
    """M, from H'H and the sum of squares of each column of both classes, but that of the ones.

    A column that is constant gets a ridge of 1, and so a coefficient of 0.
    """
    each = np.maximum(ridge, NEGLIGIBLE * squares) + (squares == 0)
    return HH + np.diag(np.append(each, 0))


def inverse_root(H: np.ndarray, G: np.ndarray, ridge: float) -> np.ndarray:
    """R, such that R'R = M^-1."""
    squares = (H * H).sum(axis=0) + (G * G).sum(axis=0)
    M = with_ridge(H.T @ H, ridge, squares[:-1])
    return np.linalg.inv(np.linalg.cholesky(M).T).T


def dual(G: np.ndarray, R: np.ndarray, c: Any, margin: Any = 1.0) -> Problem:
    """The dual above. Its Q is `Factor(Z)`, because the way back needs Z'alpha.

    `margin` is the 1 in max(0, 1 + Gu). It and c are numbers, or have one for each row of G.
    """
    ones = np.ones(len(G))
    return Problem(Factor(G @ R.T), -margin * ones, 0 * ones, c * ones)


def machine(solution: Solution, G: np.ndarray, R: np.ndarray) -> Machine:
    """The plane u, on the columns of G."""
    point, _, certificate, _ = solution
    u = -np.asarray(point.w) @ R
    error = np.abs(G @ u + point.grad - point.qp.p).max()  # The certificate saw Gu as -ZZ'alpha.
    return Machine(point.x, u[-1], certificate, w=u[:-1]).allowing(error)


def uncentred(plane: Machine, X: np.ndarray, centre: np.ndarray) -> Machine:
    """The same plane, on the columns of X as they were given."""
    w = np.asarray(plane.w)
    b = plane.b - w @ centre
    largest = np.maximum(X.max(axis=0), -X.min(axis=0))
    return plane._replace(b=b).allowing(relative_error(len(w)) * largest @ np.abs(w) + EPS * abs(b))
