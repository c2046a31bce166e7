"""K(A, B) for rows of any kind, dense or sparse, and a kernel of any kind, built in or a user's."""

from __future__ import annotations

import sys
from typing import Any

import numpy as np

from .functions import Kernel
from .sparse import Rows, SparseRows, as_sparse, squared_lengths


def kernel_values(kernel: Kernel, A: Rows, B: Rows) -> np.ndarray:
    if callable(kernel.kind):
        return users_values(kernel.kind, A, B)
    with np.errstate(over="ignore", invalid="ignore"):  # Callers check what they get.
        if isinstance(A, SparseRows) or isinstance(B, SparseRows):
            return sparse_values(kernel, as_sparse(A), as_sparse(B))
        return kernel(A, B)


def sparse_values(kernel: Kernel, A: SparseRows, B: SparseRows) -> np.ndarray:
    """Outside the columns that a row a uses, all that matters of a row b is its length."""
    K = np.empty((len(A), len(B)))
    for i in range(len(A)):
        a = A[i : i + 1]
        inside, outside = B.split(a.indices)
        length = np.sqrt(squared_lengths(outside))
        K[i] = kernel(np.append(a.data, 0)[None], np.column_stack([inside.toarray(), length]))
    return K


def users_values(function: Any, A: Rows, B: Rows) -> np.ndarray:
    """If A is B, the function gets one object twice, and so can tell."""
    left = as_users_rows(A)
    K = function(left, left if B is A else as_users_rows(B))
    K = np.asarray(K.toarray() if hasattr(K, "toarray") else K, dtype=float)
    if K.shape != (len(A), len(B)):
        raise ValueError(f"kernel must return a matrix of shape {len(A), len(B)}, got {K.shape}")
    if not np.isfinite(K).all():
        raise ValueError("kernel must return finite numbers, got NaN or inf")
    return K


def as_users_rows(X: Rows) -> Any:
    """Sparse rows go back as a SciPy matrix, if the program has loaded SciPy."""
    scipy = sys.modules.get("scipy.sparse")
    if scipy and isinstance(X, SparseRows):
        return scipy.csr_matrix((X.data, X.indices, X.indptr), X.shape)
    return X
