"""What a solver may ask of Q, and the two plain ways of holding it."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from .lazy import lazy

EPS = float(np.finfo(float).eps)
GRADED = 1e8  # A ratio of squares that costs half of the digits.


def relative_error(terms: int | np.integer) -> float:
    """What rounding does to a sum, as a share of the sum of the sizes of its terms.

    Each term brings a few errors of its own. Those of adding them up mostly cancel, so that they
    grow as a square root (Higham and Mary, SIAM Journal on Scientific Computing 41, 2019).
    """
    return (4 + int(terms) ** 0.5) * EPS


class Matrix(ABC):
    """A symmetric n by n matrix, which need never exist as one array."""

    diagonal: np.ndarray
    factor: np.ndarray | None = None  # An array Z with Q = ZZ', where one is at hand.
    is_view = False  # Whether `take` copies no rows, and computes a repeated one only once.
    cost = 0  # Multiplications to compute one entry.

    @abstractmethod
    def take(self, index: np.ndarray) -> Matrix:
        """The matrix of these variables alone."""

    @abstractmethod
    def rows(self, index: np.ndarray | slice) -> np.ndarray:
        """Q[index], as an array."""

    @abstractmethod
    def __matmul__(self, x: np.ndarray) -> np.ndarray:
        """The product Qx."""

    def row(self, i: int) -> np.ndarray:
        return self.rows(slice(i, i + 1))[0]

    def dense(self) -> np.ndarray:
        return self.rows(slice(None))

    def block(self, index: np.ndarray) -> np.ndarray:
        """Q[index][:, index], as an array."""
        return self.take(index).dense()

    def favours_products(self) -> bool:
        """Whether a solver does best with products Qx alone, as on the sparse rows of text."""
        return False

    def is_graded(self) -> bool:
        """Whether it has a factor whose small columns are lost in ZZ', beside its large ones."""
        if self.factor is None:
            return False
        squares = np.einsum("ij,ij->j", self.factor, self.factor)
        return bool(squares.any() and squares.max() > GRADED * np.median(squares[squares > 0]))

    def rough(self) -> Matrix:
        """A faster, less precise copy. It may guide a search, but never a certificate."""
        return self

    @lazy
    def norms(self) -> np.ndarray:
        """|Q_ij| <= norms_i norms_j. A matrix whose entries are less precise makes them larger."""
        return np.sqrt(np.abs(self.diagonal))

    def rounding_error(self, x: np.ndarray) -> np.ndarray:
        """How far each entry of Qx may be from its true value."""
        return relative_error(np.count_nonzero(x)) * (self.norms @ np.abs(x)) * self.norms

    def is_flat(self, d: np.ndarray) -> bool:
        """Whether the curvature d'Qd is no more than its own rounding error."""
        return bool(d @ (self @ d) <= EPS * (self.norms @ np.abs(d)) ** 2)


class Dense(Matrix):
    """Q as an array."""

    def __init__(self, array: np.ndarray, norms: np.ndarray | None = None) -> None:
        self.array = array
        self.diagonal = array.diagonal().astype(float)
        if norms is not None:
            self.norms = norms

    def take(self, index: np.ndarray) -> Matrix:
        return Dense(self.block(index), self.norms[index])

    def block(self, index: np.ndarray) -> np.ndarray:
        if len(self.array) > 4 * len(index):  # Whole rows are faster, unless far too long.
            return self.array[np.ix_(index, index)]
        return self.array[index].take(index, axis=1)

    def rows(self, index: np.ndarray | slice) -> np.ndarray:
        return self.array[index]

    def row(self, i: int) -> np.ndarray:
        return self.array[i]

    def __matmul__(self, x: np.ndarray) -> np.ndarray:
        return combine(x.astype(self.array.dtype, copy=False), self.array).astype(float, copy=False)


class Factor(Matrix):
    """Q = ZZ' for Z of shape (n, d). Then Qx = Zw with w = Z'x, the primal point."""

    def __init__(self, Z: Any) -> None:
        self.Z = self.factor = Z
        self.diagonal = np.einsum("ij,ij->i", Z, Z)

    def take(self, index: np.ndarray) -> Factor:
        return type(self)(self.Z.take(index, axis=0))

    def rows(self, index: np.ndarray | slice) -> np.ndarray:
        return self.Z[index] @ self.Z.T

    def features(self, index: np.ndarray) -> np.ndarray:
        """Z[index], as an array."""
        return self.Z.take(index, axis=0)

    def combine(self, x: np.ndarray) -> np.ndarray:
        """Z'x."""
        return x @ self.Z

    def times(self, w: np.ndarray) -> np.ndarray:
        """Zw."""
        return self.Z @ w

    def __matmul__(self, x: np.ndarray) -> np.ndarray:
        return self.times(self.combine(x))

    def primal(self, x: np.ndarray, estimate: np.ndarray | None = None) -> np.ndarray:
        """w = Z'x, to rounding error. Within that error, a solver's estimate of w is preferred.

        On unscaled columns Z'x is a small difference of huge terms, and has lost its digits.
        """
        w = self.combine(x)
        if estimate is None or np.linalg.norm(estimate - w) > self.primal_error(x):
            return w
        used = np.flatnonzero(x != 0)
        error = relative_error(len(used)) * (np.abs(x[used]) @ abs(self.Z[used]))
        return estimate.clip(w - error, w + error)

    def primal_error(self, x: np.ndarray) -> float:
        """A bound on the length of the rounding error in Z'x."""
        return relative_error(np.count_nonzero(x)) * float(self.norms @ np.abs(x))

    def times_error(self, w: np.ndarray) -> np.ndarray:
        """How far each entry of Zw may be from its true value."""
        size = self.norms * np.linalg.norm(w)
        if size.max() > 1000:  # That is too crude where large columns have small coefficients.
            size = abs(self.Z) @ np.abs(w)
        return relative_error(len(w)) * size

    def is_flat(self, d: np.ndarray) -> bool:
        # Column by column, so that a large column cannot hide the curvature of a small one.
        return bool(np.all(np.abs(d @ self.Z) <= 1e-9 * (np.abs(d) @ abs(self.Z))))


def combine(x: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """x @ rows, skipping the zeros of x where they are most of it."""
    used = (x != 0).nonzero()[0]
    if 6 * len(used) <= len(x):
        return x[used] @ rows.take(used, axis=0)
    return x.dot(rows)
