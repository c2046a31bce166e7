"""What a solver may ask of Q, which need never exist as one array."""

from __future__ import annotations

from abc import ABC, abstractmethod

import numpy as np

EPS = float(np.finfo(float).eps)


def relative_error(terms: int | np.integer) -> float:
    """What rounding does to a sum, as a share of the sum of the sizes of its terms.

    Each term brings a few errors of its own. Those of adding them up mostly cancel, so that they
    grow as a square root (Higham and Mary, SIAM Journal on Scientific Computing 41, 2019).
    """
    return (4 + int(terms) ** 0.5) * EPS


class Matrix(ABC):
    """A symmetric matrix that is known by its rows."""

    diagonal: np.ndarray
    convexity = "untested"  # What is known of it, as in `Problem`.

    @abstractmethod
    def row(self, i: int) -> np.ndarray:
        """Q[i]."""

    @abstractmethod
    def take(self, index: np.ndarray) -> Matrix:
        """The matrix of these variables alone."""

    @abstractmethod
    def block(self, index: np.ndarray) -> np.ndarray:
        """The same, as an array."""

    @abstractmethod
    def __matmul__(self, x: np.ndarray) -> np.ndarray:
        """Qx."""

    @property
    def norms(self) -> np.ndarray:
        """Q_ij is an inner product, so |Q_ij| <= norms_i norms_j."""
        return np.sqrt(np.abs(self.diagonal))

    def rounding_error(self, x: np.ndarray) -> np.ndarray:
        """How far each entry of Qx may be from its true value."""
        return relative_error(np.count_nonzero(x)) * (self.norms @ np.abs(x)) * self.norms

    def is_flat(self, d: np.ndarray) -> bool:
        """Whether the curvature d'Qd is no more than its own rounding error."""
        return bool(d @ (self @ d) <= EPS * (self.norms @ np.abs(d)) ** 2)


class Dense(Matrix):
    """Q as an array."""

    def __init__(self, array: np.ndarray, convexity: str = "untested") -> None:
        self.array = array
        self.convexity = convexity
        self.diagonal = array.diagonal().astype(float)

    def row(self, i: int) -> np.ndarray:
        return self.array[i]

    def take(self, index: np.ndarray) -> Matrix:
        return Dense(self.block(index), self.convexity)

    def block(self, index: np.ndarray) -> np.ndarray:
        return self.array[np.ix_(index, index)]

    def __matmul__(self, x: np.ndarray) -> np.ndarray:
        return self.array @ x


class Factor(Matrix):
    """Q = ZZ' for Z of shape (n, d). Then Qx = Zw, where w = Z'x is the primal point."""

    convexity = "known"  # x'Qx = |w|^2.

    def __init__(self, Z: np.ndarray) -> None:
        self.Z = Z
        self.diagonal = np.einsum("ij,ij->i", Z, Z)

    def row(self, i: int) -> np.ndarray:
        return self.Z @ self.Z[i]

    def take(self, index: np.ndarray) -> Matrix:
        return Factor(self.Z[index])

    def block(self, index: np.ndarray) -> np.ndarray:
        return self.Z[index] @ self.Z[index].T

    def combine(self, x: np.ndarray) -> np.ndarray:
        """w = Z'x."""
        return x @ self.Z

    def __matmul__(self, x: np.ndarray) -> np.ndarray:
        return self.Z @ self.combine(x)
