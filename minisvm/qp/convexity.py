"""Whether Q is positive semidefinite. If it is not, the KKT conditions do not prove a minimum.

A symmetric matrix is positive definite just when it has a Cholesky factor. To let a singular one
pass, first add to its diagonal as much as rounding could have taken away.
"""

import numpy as np

from .matrices import EPS, Dense
from .problem import Point, Problem

MOST_TESTED = 10_000  # Variables. The test holds Q as an array, and is cubic in their number.
ROUNDING = 16 * EPS  # Of the norm: negative eigenvalues that float64 alone explains.


def tested_convexity(qp: Problem) -> str:
    """Test Q on the directions that the constraints leave open."""
    movable = np.flatnonzero(qp.lower < qp.upper)
    if len(movable) > MOST_TESTED and not isinstance(qp.Q, Dense):
        return "untested"
    Q = qp.Q.block(movable)
    is_symmetric = asymmetry("Q", Q) <= 1e-12  # Or else no objective has Qx + p for its gradient.
    if not is_semidefinite(Q, groups_among(qp, movable)):
        return "indefinite"
    return "tested" if is_symmetric else "assumed"


def groups_among(qp: Problem, index: np.ndarray) -> list[slice]:
    """Where the groups lie among these sorted variables."""
    return Point(qp, np.zeros(len(qp.p)), qp.p).restrict(index, qp.Q).qp.groups


def is_semidefinite(Q: np.ndarray, groups: list[slice], shift: float = ROUNDING) -> bool:
    """Whether d'Qd >= 0 for every d that keeps each group's sum, but for `shift` of Q's norm."""
    if not Q.any():
        return True
    # At a unit diagonal, a large variable cannot hide the negative curvature of a small one.
    unit = diagonal_sizes(Q) ** -0.5
    S = Q * unit
    S *= unit[:, None]
    shift *= float(np.linalg.norm(S, np.inf))
    if is_definite(S, shift):
        return True
    for group in groups:  # Project out the directions that would change a sum.
        normal = unit[group] / np.linalg.norm(unit[group])
        S[group] -= np.outer(normal, normal @ S[group])
        S[:, group] -= np.outer(S[:, group] @ normal, normal)
    return bool(groups) and is_definite(S, shift)


def diagonal_sizes(Q: np.ndarray) -> np.ndarray:
    return np.maximum(np.abs(Q.diagonal()), 1e-9 * max(Q.max(), -Q.min()))


def is_definite(S: np.ndarray, shift: float) -> bool:
    """Whether S + shift I has a Cholesky factor."""
    diagonal = S.diagonal().copy()
    np.fill_diagonal(S, diagonal + shift)
    try:
        np.linalg.cholesky(S.T)  # The same matrix, in the order that LAPACK reads.
    except np.linalg.LinAlgError:
        return False
    finally:
        np.fill_diagonal(S, diagonal)
    return True


def asymmetry(name: str, Q: np.ndarray) -> float:
    """The greatest |Q_ij - Q_ji| over Q's largest entry; an error if that is beyond rounding."""
    largest = max(Q.max(initial=0), -Q.min(initial=0)) or 1
    worst = 0.0
    for start in range(0, len(Q), 128):  # A strip at a time, as Q may fill the memory.
        rows = slice(start, start + 128)
        difference = np.abs(Q[rows, start:] - Q[start:, rows].T)
        worst = max(worst, difference.max() / largest)
        if worst > 1e-5:
            i, j = np.add(np.unravel_index(difference.argmax(), difference.shape), start)
            entries = f"{Q[i, j]:g} at [{i}, {j}] and {Q[j, i]:g} at [{j}, {i}]"
            raise ValueError(f"{name} must be symmetric, but has {entries}")
    return worst
