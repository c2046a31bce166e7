"""The kernels. Each takes A of shape (m, d) and B of shape (n, d), and gives the (m, n) matrix of
k(a, b). A kernel is an inner product phi(a).phi(b) in some space; an SVM needs no more of its rows.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from .qp.arrays import as_floats, is_number, require
from .qp.matrices import Matrix

KernelFunction = Callable[[np.ndarray, np.ndarray], np.ndarray]
AT_ONCE = 2**18  # Kernel values to hold at a time in a product.
LONGEST = 10  # Beyond this gamma |a|^2, a difference of squares costs the RBF kernel a digit.


def linear(A: Any, B: Any) -> np.ndarray:
    """a.b"""
    A, B = checked_pair(A, B)
    return A @ B.T


def polynomial(
    A: Any, B: Any, degree: int = 3, gamma: float = 1.0, coef0: float = 0.0
) -> np.ndarray:
    """(gamma a.b + coef0)^degree"""
    require(is_number(degree, 0) and degree % 1 == 0, "degree", "a whole number >= 0", degree)
    A, B = checked_pair(A, B, gamma, coef0)
    return (gamma * (A @ B.T) + coef0) ** degree


def rbf(A: Any, B: Any, gamma: float = 1.0) -> np.ndarray:
    """exp(-gamma |a - b|^2), where |a - b|^2 = |a|^2 - 2 a.b + |b|^2 needs one matrix product."""
    A, B = checked_pair(A, B, gamma)
    centre = A.mean(axis=0)  # Moving the rows changes no distance, and keeps their squares small.
    U, V = A - centre, B - centre
    lengths = (U * U).sum(axis=1)
    squared_distances = lengths[:, None] - 2 * (U @ V.T) + (V * V).sum(axis=1)
    for i in np.flatnonzero(gamma * lengths > LONGEST):
        squared_distances[i] = ((A[i] - B) ** 2).sum(axis=1)
    return np.exp(-gamma * squared_distances)


def sigmoid(A: Any, B: Any, gamma: float = 1.0, coef0: float = 0.0) -> np.ndarray:
    """tanh(gamma a.b + coef0). It is not always an inner product."""
    A, B = checked_pair(A, B, gamma, coef0)
    return np.tanh(gamma * (A @ B.T) + coef0)


class KernelMatrix(Matrix):
    """K(X, X), with each row computed when it is asked for."""

    def __init__(self, kernel: KernelFunction, X: np.ndarray) -> None:
        self.kernel = kernel
        self.X = X
        self.convexity = convexity_in_theory(kernel)
        strips = (X[start : start + 64] for start in range(0, len(X), 64))
        self.diagonal = np.concatenate([values(kernel, A, A).diagonal() for A in strips])

    def row(self, i: int) -> np.ndarray:
        return values(self.kernel, self.X[i : i + 1], self.X)[0]

    def take(self, index: np.ndarray) -> Matrix:
        return KernelMatrix(self.kernel, self.X[index])

    def block(self, index: np.ndarray) -> np.ndarray:
        rows = self.X[index]
        return values(self.kernel, rows, rows)

    def __matmul__(self, x: np.ndarray) -> np.ndarray:
        return weighted_sum(self.kernel, self.X[x != 0], x[x != 0], self.X)


def weighted_sum(
    kernel: KernelFunction, rows: np.ndarray, alpha: np.ndarray, X: np.ndarray
) -> np.ndarray:
    """sum(alpha K(row, x)) for each x in X."""
    total = np.zeros(len(X))
    height = AT_ONCE // len(X) + 1
    for start in range(0, len(rows), height):
        some = slice(start, start + height)
        total += alpha[some] @ values(kernel, rows[some], X)
    return total


def values(kernel: KernelFunction, A: np.ndarray, B: np.ndarray) -> np.ndarray:
    """K(A, B), from a kernel that may be anyone's."""
    require(callable(kernel), "kernel", "a function of two matrices", kernel)
    K = as_floats("the kernel matrix", kernel(A, B))
    if K.shape != (len(A), len(B)):
        raise ValueError(f"kernel must return a matrix of shape {len(A), len(B)}, got {K.shape}")
    if not np.isfinite(K).all():
        raise ValueError("kernel must return finite numbers, got NaN or inf")
    return K


def convexity_in_theory(kernel: KernelFunction) -> str:
    """What is known of one of the functions above, or a `partial` of it, whatever the rows."""
    function, constants = getattr(kernel, "func", kernel), getattr(kernel, "keywords", {})
    coef0 = constants.get("coef0", 0)
    is_inner_product = function in (linear, rbf, polynomial) and is_number(coef0, 0)
    return "known" if is_inner_product else "untested"


def checked_rows(name: str, X: Any) -> np.ndarray:
    X = as_floats(name, X)
    if X.ndim != 2 or not X.size:
        raise ValueError(f"{name} must have 2 dimensions, neither empty, got shape {X.shape}")
    if not np.isfinite(X).all():
        i, j = np.argwhere(~np.isfinite(X))[0]
        raise ValueError(f"{name} must hold no NaN or inf, got {X[i, j]} at row {i}, column {j}")
    return X


def checked_pair(A: Any, B: Any, gamma: float = 0, coef0: float = 0) -> tuple[np.ndarray, ...]:
    A, B = checked_rows("A", A), checked_rows("B", B)
    if A.shape[1] != B.shape[1]:
        raise ValueError(f"A and B must have the same columns, got shapes {A.shape} and {B.shape}")
    require(is_number(gamma, 0), "gamma", "finite and at least 0", gamma)
    require(is_number(coef0), "coef0", "finite", coef0)
    return A, B
