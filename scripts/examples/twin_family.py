"""The Twin family: fuzzy weights, the pinball loss and NPSVM, each checked against its primal.

Each function gives the plane that is near the rows marked `own`, with the others at -1 or below.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from minisvm import solve_qp
from minisvm.formulations import twin
from minisvm.formulations.machine import Machine
from minisvm.qp.matrices import Factor, Matrix
from minisvm.qp.problem import Problem
from minisvm.qp.solve import Solution, solve

from ..demo import moons

exactly = partial(solve, solver="active-set", tol=1e-9)
RIDGE = 0.1
Line = tuple[Any, Any]  # slope f + offset. Each is a number, or has one for each row.


def twin_plane(X: np.ndarray, own: np.ndarray, c: Any, tau: float = 0.0) -> Machine:
    """Each other row costs c max(v, -tau v), for v = 1 + f. At tau = 0 that is the hinge."""
    H, G = (twin.with_ones(rows, np.zeros(X.shape[1])) for rows in (X[own], X[~own]))
    R = twin.inverse_root(H, G, RIDGE)
    qp = twin.dual(G, R, c)
    pinball = replace(qp, lower=-tau * qp.upper)
    return twin.machine(exactly(pinball), G, R)


def memberships(rows: np.ndarray) -> np.ndarray:
    """Fuzzy weights: 1 at the middle of a class, and nearly 0 at its farthest row."""
    distances = np.linalg.norm(rows - rows.mean(axis=0), axis=1)
    return 1 - distances / (1.01 * distances.max())


def npsvm_plane(
    K: Matrix,
    own: np.ndarray,
    C: np.ndarray,
    epsilon: float,
    solve: Callable[[Problem], Solution] = exactly,
) -> Machine:
    """minimise |w|^2 / 2 + sum(C max(0, |f| - epsilon)) on its own rows + sum(C max(0, 1 + f)).

    Its own rows have SVR's two multipliers, for a target of 0. The others have the one of an SVC's
    row with y = -1. So the variables are every row's down, and then each own row's up.
    """
    n, ups = len(own), np.flatnonzero(own)
    rows = np.append(np.arange(n), ups)
    p = np.append(np.where(own, -epsilon, 1.0), np.full(len(ups), epsilon))
    lower = np.append(-C, np.zeros(len(ups)))
    upper = np.append(np.zeros(n), C[ups])
    qp = Problem(K.take(rows), p, lower, upper, ends=[len(rows)], totals=[0])
    point, b, certificate, _ = solve(qp)
    return Machine(np.bincount(rows, point.x), b[0], certificate, w=point.w)


def primal(M: np.ndarray, A: np.ndarray, cost: np.ndarray, lines: list[Line]) -> np.ndarray:
    """The u that minimises u'Mu / 2 + cost.s, where f = Au, and the slack s is above each line."""
    n, d = A.shape
    Q = np.zeros((d + n, d + n))
    Q[:d, :d] = M
    A_ub = np.vstack(
        [np.hstack([np.reshape(slope, (-1, 1)) * A, -np.eye(n)]) for slope, _ in lines]
    )
    b_ub = np.concatenate([-np.broadcast_to(offset, n) for _, offset in lines])
    return solve_qp(Q, np.append(np.zeros(d), cost), A_ub=A_ub, b_ub=b_ub).x[:d]


def planes(X: np.ndarray, own: np.ndarray) -> dict[str, tuple[Machine, np.ndarray]]:
    """For each model, the plane by its dual, and u = (w, b) by its primal."""
    A = np.column_stack([X, np.ones(len(X))])
    H, G = A[own], A[~own]
    norm = np.diag(np.append(np.ones(X.shape[1]), 0))  # u'(norm)u = |w|^2.
    M = H.T @ H + RIDGE * norm
    fuzzy, c, C = memberships(X[~own]), np.ones(len(G)), np.ones(len(X))
    tau, epsilon = 0.5, 0.2
    tube_or_hinge = [(0, 0), (1, np.where(own, -epsilon, 1)), (-1 * own, -epsilon)]
    return {
        "fuzzy weights": (twin_plane(X, own, fuzzy), primal(M, G, fuzzy, [(0, 0), (1, 1)])),
        "pinball loss": (twin_plane(X, own, c, tau), primal(M, G, c, [(-tau, -tau), (1, 1)])),
        "NPSVM": (npsvm_plane(Factor(X), own, C, epsilon), primal(norm, A, C, tube_or_hinge)),
    }


def main(pictures: Path, data: Path | None) -> None:
    X, y = moons(40, 0.3, seed=0)
    for name, (plane, u) in planes(X, y > 0).items():
        difference = np.abs(np.append(plane.w, plane.b) - u).max()
        print(
            f"{name:14} (w, b) = {u.round(4)} by the primal; the dual's is off by {difference:.0e}"
        )
        print(f"  {plane.certificate}")
