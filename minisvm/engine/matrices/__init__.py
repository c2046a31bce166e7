"""What the tuned solvers ask of Q beyond the reference's `Matrix`, and the ways to hold it."""

from __future__ import annotations

from abc import abstractmethod
from typing import Any, TypeVar

import numpy as np

from ...qp.matrices import Dense, Factor, Matrix, relative_error
from .. import lazy
from ..threads import by_strips

GRADED = 1e8  # A ratio of squares that costs half of the digits.
NARROW = 2000  # Columns of a factor. Newton's method solves a system of one unknown a column.
Self = TypeVar("Self", bound="FastMatrix")


class FastMatrix(Matrix):
    factor: np.ndarray | None = None  # An array Z with Q = ZZ', where one is at hand.
    least_curvature: np.ndarray | float = 0.0  # Q - diag(this) is positive semidefinite.
    is_view = False  # Whether `take` copies no rows, and computes a repeated one only once.
    favours_products = False  # Whether a solver does best with products Qx alone, as on text.
    cost = 0  # Multiplications to compute one entry.

    @abstractmethod
    def take(self, index: np.ndarray) -> FastMatrix:
        """The matrix of these variables alone."""

    @abstractmethod
    def rows(self, index: np.ndarray | slice) -> np.ndarray:
        """Q[index], as an array."""

    def row(self, i: int) -> np.ndarray:
        return self.rows(slice(i, i + 1))[0]

    def dense(self) -> np.ndarray:
        return self.rows(slice(None))

    def block(self, index: np.ndarray) -> np.ndarray:
        return self.take(index).dense()

    @lazy
    def norms(self) -> np.ndarray:
        """A matrix whose entries are less precise than float64 sets larger ones."""
        return super().norms

    def standing_for(self: Self, Q: FastMatrix, index: np.ndarray | slice = slice(None)) -> Self:
        """Take over what is known of Q, whose variables at `index` these are."""
        least = Q.least_curvature
        self.least_curvature = least[index] if isinstance(least, np.ndarray) else least
        self.convexity = Q.convexity
        self.norms = Q.norms[index]
        return self

    @lazy
    def squares(self) -> np.ndarray:
        """The sum of squares of each column of its factor, if it has one."""
        Z = np.zeros((0, 0)) if self.factor is None else self.factor
        return np.einsum("ij,ij->j", Z, Z)

    def is_graded(self) -> bool:
        """Whether it has a factor whose small columns are lost in ZZ', beside its large ones."""
        squares = self.squares[self.squares > 0]
        return bool(squares.size and squares.max() > GRADED * np.median(squares))

    def rough(self) -> FastMatrix:
        """A faster, less precise copy. It may guide a search, but never a certificate."""
        return self


class FastDense(Dense, FastMatrix):
    def take(self, index: np.ndarray) -> FastMatrix:
        return FastDense(self.block(index)).standing_for(self, index)

    def block(self, index: np.ndarray) -> np.ndarray:
        if len(self.array) > 4 * len(index):  # Whole rows are faster, unless far too long.
            return self.array[np.ix_(index, index)]
        return self.array[index].take(index, axis=1)

    def rows(self, index: np.ndarray | slice) -> np.ndarray:
        return self.array[index]

    def __matmul__(self, x: np.ndarray) -> np.ndarray:
        return combine(x.astype(self.array.dtype, copy=False), self.array)


class FastFactor(FastMatrix, Factor):
    """A solver may hand back its own w, and the model then predicts with that."""

    def __init__(self, Z: Any) -> None:
        super().__init__(Z)
        self.factor = Z
        self.width: int = Z.shape[1]

    def take(self, index: np.ndarray) -> FastFactor:
        return FastFactor(self.Z.take(index, axis=0))

    def rows(self, index: np.ndarray | slice) -> np.ndarray:
        return self.Z[index] @ self.Z.T

    def features(self, index: np.ndarray) -> np.ndarray:
        """Z[index], as an array."""
        return self.Z.take(index, axis=0)

    def combine(self, x: np.ndarray) -> np.ndarray:
        return combine(x, self.Z)

    def times(self, w: np.ndarray) -> np.ndarray:
        """Zw."""
        return by_strips(lambda strip: self.Z[strip].dot(w), np.concatenate, *self.Z.shape)

    def __matmul__(self, x: np.ndarray) -> np.ndarray:
        return self.times(self.combine(x))

    def primal(self, x: np.ndarray, estimate: np.ndarray | None = None) -> np.ndarray:
        """w = Z'x, to rounding error. Within that error, a solver's estimate of w is preferred.

        On unscaled columns Z'x is a small difference of huge terms, and has lost its digits.
        """
        w = self.combine(x)
        if estimate is None:
            return w
        used = np.flatnonzero(x != 0)
        error = relative_error(len(used)) * (np.abs(x[used]) @ abs(self.Z[used]))
        if np.linalg.norm(estimate - w) <= self.primal_error(x):
            return estimate.clip(w - error, w + error)
        return np.where(np.abs(estimate - w) <= error, estimate, w)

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


class Opaque(FastMatrix):
    """Any matrix, known only by its rows and products. A factor's w is hidden so.

    A certificate then allows for the rounding in a sum over the support vectors.
    """

    def __init__(self, Q: Matrix) -> None:
        self.Q = Q
        self.diagonal = Q.diagonal
        self.convexity = Q.convexity
        self.favours_products = getattr(Q, "favours_products", False)

    def take(self, index: np.ndarray) -> FastMatrix:
        return Opaque(self.Q.take(index))

    def rows(self, index: np.ndarray | slice) -> np.ndarray:
        if isinstance(self.Q, FastMatrix):
            return self.Q.rows(index)
        return np.array([self.Q.row(i) for i in np.arange(len(self.diagonal))[index]])

    def __matmul__(self, x: np.ndarray) -> np.ndarray:
        return self.Q @ x

    def rough(self) -> FastMatrix:
        return self.Q.rough() if isinstance(self.Q, FastMatrix) else self


def fast(Q: Matrix) -> FastMatrix:
    """Q itself, or the engine's form of a plain matrix."""
    if isinstance(Q, FastMatrix):
        return Q
    if type(Q) is Dense:
        return FastDense(Q.array, Q.convexity)
    return FastFactor(Q.Z) if type(Q) is Factor else Opaque(Q)


def held_whole(Q: FastMatrix) -> FastMatrix:
    return FastDense(Q.dense()).standing_for(Q)


def combine(x: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """x @ rows, in strips that the cores can share. If most of x is 0, those rows are skipped."""

    def part(strip: slice) -> np.ndarray:
        some = x[strip]
        used = (some != 0).nonzero()[0]
        if 6 * len(used) <= len(some):
            return some[used] @ rows[strip].take(used, axis=0)
        return some.dot(rows[strip])

    return by_strips(part, sum, *rows.shape)
