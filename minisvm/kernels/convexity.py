"""Whether a kernel matrix that theory cannot vouch for is symmetric and positive semidefinite."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..qp.arrays import cut
from ..qp.convexity import SHIFTS, asymmetry, least_curvature
from ..qp.matrices import EPS, Dense, Matrix

MOST_TESTED = 2000  # Rows. A test is cubic in their number.
NAME = "the kernel matrix"


class Convexity(NamedTuple):
    verdict: str  # As in `Problem.convexity`.
    least_curvature: float = 0.0  # K - this times the identity is positive semidefinite.


def given_matrix(K: np.ndarray) -> tuple[Dense, Convexity]:
    """A kernel matrix that the user computed, and what can be said of it."""
    symmetric = asymmetry(K, NAME) <= 100 * EPS
    # Solvers take row j for the pull of alpha_j, and prediction takes column j. Make them one.
    matrix = Dense(K if symmetric else np.ascontiguousarray(K.T))
    convexity = examine(matrix)
    if convexity.verdict == "assumed" and has_negative_pair(K):
        convexity = Convexity("indefinite")
    if convexity.verdict == "indefinite":
        matrix.norms = np.sqrt(np.maximum(K.max(axis=1), -K.min(axis=1)))
    elif not symmetric:  # Then no objective has Kx for its gradient.
        convexity = convexity._replace(verdict="assumed")
    return matrix, convexity


def examine(K: Matrix) -> Convexity:
    """Test all of K by a Cholesky factorisation; if it is large, evenly spaced rows of it."""
    n = len(K.diagonal)
    sample = K.dense() if n <= MOST_TESTED else K.block(np.arange(0, n, n // MOST_TESTED + 1))
    asymmetry(sample, NAME)
    least = least_curvature(sample)
    if least is None:
        return Convexity("indefinite")
    return Convexity("tested" if n <= MOST_TESTED else "assumed", float(least.min()))


def has_negative_pair(K: np.ndarray) -> bool:
    """Whether some |K_ij| exceeds sqrt(K_ii K_jj), which no inner product does."""
    limit = np.sqrt(K.diagonal().clip(min=0)) * (1 + 10 * SHIFTS[-1])
    return any((np.abs(K[rows]) > np.outer(limit[rows], limit)).any() for rows in cut(len(K), 64))
