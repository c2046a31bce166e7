"""A kernel that the user gives, as a function or a matrix. Theory cannot vouch for it."""

from __future__ import annotations

import sys
from typing import Any

import numpy as np

from ...kernels import KernelFunction, KernelMatrix, values
from ...qp.convexity import asymmetry
from ...qp.matrices import EPS
from ..arrays import cut
from ..certificate import SHIFTS, least_curvature
from ..matrices import FastDense, FastMatrix
from ..rows.sparse import Rows, SparseRows

USERS_COST = 1000  # A guess at the multiplications in one value of a user's kernel.
SAMPLED_BEYOND = 2000  # Rows. A test of convexity is cubic in their number.
NAME = "the kernel matrix"


def on_any_rows(function: KernelFunction) -> KernelFunction:
    """Sparse rows reach the function as a SciPy matrix, if the program has loaded SciPy."""

    def as_users_rows(X: Rows) -> Any:
        scipy = sys.modules.get("scipy.sparse")
        if scipy and isinstance(X, SparseRows):
            return scipy.csr_matrix((X.data, X.indices, X.indptr), X.shape)
        return X

    def kernel(A: Rows, B: Rows) -> np.ndarray:
        left = as_users_rows(A)
        return function(left, left if B is A else as_users_rows(B))  # It can tell if A is B.

    return kernel


class FunctionMatrix(KernelMatrix, FastMatrix):
    cost = USERS_COST

    def take(self, index: np.ndarray) -> FastMatrix:
        return FunctionMatrix(self.kernel, self.X[index]).standing_for(self, index)

    def rows(self, index: np.ndarray | slice) -> np.ndarray:
        return values(self.kernel, self.X[index], self.X)

    def dense(self) -> np.ndarray:
        return values(self.kernel, self.X, self.X)


def given_matrix(K: np.ndarray) -> FastMatrix:
    """A kernel matrix that the user computed, with what can be said of it."""
    symmetric = asymmetry(NAME, K) <= 100 * EPS
    # Solvers take row j for the pull of alpha_j, and prediction takes column j. Make them one.
    matrix = examined(FastDense(K if symmetric else np.ascontiguousarray(K.T)))
    if matrix.convexity == "assumed" and has_negative_pair(K):
        matrix.convexity = "indefinite"
    if matrix.convexity == "indefinite":
        matrix.norms = np.sqrt(np.maximum(K.max(axis=1), -K.min(axis=1)))
    elif not symmetric:  # Then no objective has Kx for its gradient.
        matrix.convexity = "assumed"
    return matrix


def examined(K: FastMatrix) -> FastMatrix:
    """Test all of K by a Cholesky factorisation; if it is large, evenly spaced rows of it."""
    n = len(K.diagonal)
    whole = n <= SAMPLED_BEYOND
    sample = K.dense() if whole else K.block(np.arange(0, n, n // SAMPLED_BEYOND + 1))
    asymmetry(NAME, sample)
    least = least_curvature(sample, [])
    if least is None:
        K.convexity = "indefinite"
    else:
        K.convexity = "tested" if whole else "assumed"
        K.least_curvature = float(least.min())
    return K


def has_negative_pair(K: np.ndarray) -> bool:
    """Whether some |K_ij| exceeds sqrt(K_ii K_jj), which no inner product does."""
    limit = np.sqrt(K.diagonal().clip(min=0)) * (1 + 10 * SHIFTS[-1])
    return any((np.abs(K[rows]) > np.outer(limit[rows], limit)).any() for rows in cut(len(K), 64))
