"""The Twin models on weighted rows: the reference's plane, its least-squares kin, and regression.

Twin regression is the mean of two least-squares fits, each pushed to one side. With J the rows and
a column of ones, and u = (w, b), the lower function solves

    minimise  |y - Ju|^2 / 2  +  sum(ridge w^2) / 2  +  c1 sum(max(0, Ju - y - epsilon)).

The upper one has c2 and y - Ju, so it is minus the lower function of -y. Write M = J'J + ridge, and
u = ridge regression + v. The first two terms are then v'Mv / 2 and a constant, which leaves the
Twin SVM's own problem with another margin in the hinge.
Reference: Shao, Zhang, Yang, Jing and Deng, Neural Computing and Applications 23 (2013).
"""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ...formulations import twin
from ...formulations.machine import Machine
from ...formulations.regression import target_scale
from ...qp.problem import Problem
from ..matrices import FastDense
from ..matrices.cholesky import invert_lower
from .classic import Solve


class TwinProblem(NamedTuple):
    X: np.ndarray
    weight: np.ndarray
    c: float
    ridge: np.ndarray | float  # One number, or one for each column.


def twin_plane(problem: TwinProblem, own: np.ndarray, loss: str, solve: Solve) -> Machine:
    """The plane near the rows that `own` marks, with the others on its negative side."""
    X, weight, c, ridge = problem
    other = ~own
    centre, HH = centre_and_scatter(X[own], weight[own])
    G = twin.with_ones(X[other], centre)
    squares = HH.diagonal() + np.einsum("ij,ij,i->j", G, G, weight[other])
    M = twin.with_ridge(HH, ridge, squares[:-1])
    cost = c * weight[other]
    if loss == "hinge":
        plane = hinge_plane(M, G, 1.0, cost, solve)._replace(C=c)
    else:
        plane = squared_plane(M, G, cost, solve)
    alpha = np.zeros(len(X))
    alpha[other] = plane.alpha
    return twin.uncentred(plane._replace(alpha=alpha), X, centre)


def lower_function(problem: TwinProblem, y: np.ndarray, epsilon: float, solve: Solve) -> Machine:
    X, weight, c, ridge = problem
    centre, JJ = centre_and_scatter(X.copy(), weight)
    J = twin.with_ones(X, centre)
    M = twin.with_ridge(JJ, ridge, JJ.diagonal()[:-1])
    middle = np.average(y, weights=weight)  # Shifting y only shifts b, and saves its digits.
    unit = np.sqrt(M.diagonal())  # At a unit diagonal, the columns' units cost no digits.
    u = np.linalg.solve(M / np.outer(unit, unit), (weight * (y - middle)) @ J / unit) / unit
    size = target_scale(y, weight)
    margin = J @ u - (y - middle) - epsilon
    v = hinge_plane(M, J, margin, c * weight, lambda qp: solve(qp, lambda point: size))
    return twin.uncentred(v._replace(w=u[:-1] + v.w, b=u[-1] + v.b + middle, C=c), X, centre)


def hinge_plane(
    M: np.ndarray, G: np.ndarray, margin: np.ndarray | float, cost: np.ndarray, solve: Callable
) -> Machine:
    """minimise u'Mu / 2 + sum(cost max(0, margin + Gu)), through its dual."""
    R = invert_lower(np.linalg.cholesky(M))
    return twin.machine(solve(twin.dual(G, R, cost, margin)), G, R)


def squared_plane(M: np.ndarray, G: np.ndarray, cost: np.ndarray, solve: Solve) -> Machine:
    """minimise u'Mu / 2 + sum(cost (1 + Gu)^2) / 2: the least-squares Twin SVM, a linear system.

    In the variables L'u, with LL' the Hessian, Q is the identity but for rounding. So any solver
    finishes it at once, and certifies it.
    """
    hessian = M + G.T @ (cost[:, None] * G)
    R = invert_lower(np.linalg.cholesky(hessian))
    Q = FastDense(R @ hessian @ R.T, "known")
    Q.least_curvature = 0.5
    p = R @ (cost @ G)
    no_bound = np.full(len(p), np.inf)
    size = min(1e-3 * float(np.abs(p).max()), 1)
    point, _, certificate, _ = solve(Problem(Q, p, -no_bound, no_bound), lambda point: size)
    u = point.x @ R
    return Machine(cost * (1 + G @ u), u[-1], certificate, w=u[:-1])


def centre_and_scatter(X: np.ndarray, weight: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean, and H'H about it, where the column of ones has no cross terms. Overwrites X."""
    first = X[0].copy()
    X -= first  # Taking out one row first makes a constant column exactly zero.
    shift = weight @ X / weight.sum()
    X -= shift
    X *= np.sqrt(weight)[:, None]
    HH = np.diag(np.append(0 * shift, weight.sum()))
    HH[:-1, :-1] = X.T @ X
    return first + shift, HH
