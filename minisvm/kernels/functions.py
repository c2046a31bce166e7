"""The kernels, as a textbook writes them. Each takes A of shape (m, d) and B of shape (n, d), and
gives the (m, n) matrix of k(a, b) for all pairs of rows.

A kernel is an inner product phi(a).phi(b) in some space. An SVM needs no more of its rows.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

BUILT_IN = ("linear", "poly", "rbf", "sigmoid")
NAMES = (*BUILT_IN, "precomputed")


def linear(A: np.ndarray, B: np.ndarray) -> np.ndarray:
    return A @ B.T


def polynomial(A: np.ndarray, B: np.ndarray, degree: int, gamma: float, coef0: float) -> np.ndarray:
    return (gamma * (A @ B.T) + coef0) ** degree


def rbf(A: np.ndarray, B: np.ndarray, gamma: float) -> np.ndarray:
    squared_distances = np.empty((len(A), len(B)))
    for i, a in enumerate(A):
        squared_distances[i] = ((a - B) ** 2).sum(axis=1)
    return np.exp(-gamma * squared_distances)


def sigmoid(A: np.ndarray, B: np.ndarray, gamma: float, coef0: float) -> np.ndarray:
    return np.tanh(gamma * (A @ B.T) + coef0)


class Kernel(NamedTuple):
    """A kernel with its constants."""

    kind: Any  # One of NAMES, or a user's function of two matrices.
    gamma: float = 1.0
    degree: int = 3
    coef0: float = 0.0

    def __call__(self, A: np.ndarray, B: np.ndarray) -> np.ndarray:
        if self.kind == "rbf":
            return rbf(A, B, self.gamma)
        if self.kind == "poly":
            return polynomial(A, B, self.degree, self.gamma, self.coef0)
        if self.kind == "sigmoid":
            return sigmoid(A, B, self.gamma, self.coef0)
        return linear(A, B)

    @property
    def convexity(self) -> str | None:
        """What theory says of the problems that it makes; None if only the data can tell."""
        if self.kind in ("linear", "rbf") or (self.kind == "poly" and self.coef0 >= 0):
            return "known"
        return "indefinite" if self.kind == "sigmoid" else None
