"""What a solver may ask of Q, and the two plain ways of holding it."""

from __future__ import annotations

from abc import ABC, abstractmethod

import numpy as np

from .threads import by_strips

EPS = float(np.finfo(float).eps)


class Matrix(ABC):
    """A symmetric n by n matrix, which need never exist as one array."""

    diagonal: np.ndarray
    factor: np.ndarray | None = None  # Z with Q = ZZ', where one is at hand.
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

    def expect(self, index: np.ndarray) -> None:  # noqa: B027
        """A hint, for a cache, that these rows will be needed more than once."""

    def rough(self) -> Matrix:
        """A faster, less precise copy. It may guide a search, but never a certificate."""
        return self

    def rounding(self, x: np.ndarray) -> float:
        """The size of the rounding error in Qx, from |Q_ij| <= sqrt(Q_ii Q_jj)."""
        root = np.sqrt(np.abs(self.diagonal))
        return float(4 * EPS * root.max() * (root @ np.abs(x)))

    def is_flat(self, d: np.ndarray) -> bool:
        """Whether the curvature d'Qd is no more than its own rounding error."""
        return bool(d @ (self @ d) <= EPS * (np.sqrt(np.abs(self.diagonal)) @ np.abs(d)) ** 2)


class Dense(Matrix):
    """Q as an array."""

    def __init__(self, array: np.ndarray) -> None:
        self.array = array
        self.diagonal = array.diagonal().astype(float)

    def take(self, index: np.ndarray) -> Dense:
        n = len(self.array)
        if n > 4 * len(index):  # Whole rows are faster to gather, unless they are far too long.
            return Dense(self.array[np.ix_(index, index)])
        return Dense(self.array[index].take(index, axis=1))

    def rows(self, index: np.ndarray | slice) -> np.ndarray:
        return self.array[index]

    def row(self, i: int) -> np.ndarray:
        return self.array[i]

    def __matmul__(self, x: np.ndarray) -> np.ndarray:
        return combine(x.astype(self.array.dtype, copy=False), self.array).astype(float, copy=False)


class Factor(Matrix):
    """Q = ZZ' for Z of shape (n, d): a product costs n d, not n squared."""

    factor: np.ndarray

    def __init__(self, Z: np.ndarray) -> None:
        self.factor = Z
        self.diagonal = np.einsum("ij,ij->i", Z, Z)

    def take(self, index: np.ndarray) -> Factor:
        return Factor(self.factor.take(index, axis=0))

    def rows(self, index: np.ndarray | slice) -> np.ndarray:
        return self.factor[index] @ self.factor.T

    def __matmul__(self, x: np.ndarray) -> np.ndarray:
        return times(self.factor, combine(x, self.factor))

    def is_flat(self, d: np.ndarray) -> bool:
        # Column by column, so that a large column cannot hide the curvature of a small one.
        return bool(np.all(np.abs(d @ self.factor) <= 1e-9 * (np.abs(d) @ np.abs(self.factor))))


def times(rows: np.ndarray, w: np.ndarray) -> np.ndarray:
    """rows @ w."""
    return by_strips(lambda strip: rows[strip].dot(w), np.concatenate, *rows.shape)


def combine(x: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """x @ rows, skipping the zeros of x where they are most of it."""
    used = (x != 0).nonzero()[0]
    if 6 * len(used) <= len(x):
        return x[used] @ rows.take(used, axis=0)
    return by_strips(lambda strip: x[strip].dot(rows[strip]), sum, *rows.shape)
