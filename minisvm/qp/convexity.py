"""Whether a matrix that the user supplied is positive semidefinite, as a duality gap needs."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from .arrays import cut
from .matrices import EPS

ROUNDING = 16 * EPS  # Of the norm: negative eigenvalues that float64 alone explains.
SHIFTS = (1e-12, 1e-10, 1e-8, 2e-6)  # The last is what rounding Q to six digits can leave.


def least_curvature(Q: np.ndarray, groups: Sequence[slice] = ()) -> np.ndarray | None:
    """A diagonal D <= 0 with d'Qd >= d'Dd for every d that keeps the sum of each group.

    It is 0 if Q is positive semidefinite, and None if no small one will do.
    """
    largest = max(Q.max(), -Q.min())
    if not largest:
        return np.zeros(len(Q))
    # At a unit diagonal, a large variable cannot hide the negative curvature of a small one.
    size = np.maximum(np.abs(Q.diagonal()), 1e-9 * largest)
    unit = size**-0.5
    S = Q * unit
    S *= unit[:, None]
    norm = np.linalg.norm(S, np.inf)
    if is_definite(S, ROUNDING * norm):
        return np.zeros(len(Q))
    for group in groups:  # Project out the directions that would change a sum.
        normal = unit[group] / np.linalg.norm(unit[group])
        S[group] -= np.outer(normal, normal @ S[group])
        S[:, group] -= np.outer(S[:, group] @ normal, normal)
    if groups and is_definite(S, ROUNDING * norm):
        return np.zeros(len(Q))
    for shift in SHIFTS:
        if is_definite(S, shift * norm):
            return -shift * norm * size
    return None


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


def asymmetry(Q: np.ndarray, name: str) -> float:
    """The greatest |Q_ij - Q_ji| over Q's largest entry; an error if that is beyond rounding."""
    largest = max(Q.max(), -Q.min()) or 1
    worst = 0.0
    for rows in cut(len(Q), 128):
        difference = np.abs(Q[rows, rows.start :] - Q[rows.start :, rows].T)
        worst = max(worst, difference.max() / largest)
        if worst > 1e-5:
            i, j = np.add(np.unravel_index(difference.argmax(), difference.shape), rows.start)
            raise ValueError(
                f"{name} must be symmetric, but has {Q[i, j]:g} at [{i}, {j}] "
                f"and {Q[j, i]:g} at [{j}, {i}]"
            )
    return worst
