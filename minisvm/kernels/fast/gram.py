"""The kernel matrix of the training rows, computed in tiles."""

from __future__ import annotations

import numpy as np

from ...qp.lazy import lazy
from ...qp.matrices import Matrix
from ..functions import Kernel
from ..sparse import Rows, SparseRows, as_dense, squared_lengths, take_columns
from ..sparse_factor import SparseFactor
from .lifting import FAR, Frame, Lifted, finish
from .packed import Packed, pack
from .tiles import Basis, Panel

RARE_COST = 400  # What the sparse part adds to the multiplications in one entry.
SAMPLE = 32  # Rows.
MOST_ALIKE = 0.25  # Beyond this a few large columns outweigh the rest, and gradient steps crawl.


def tiled_gram(kernel: Kernel, X: Rows) -> Matrix:
    if kernel.kind == "linear" and isinstance(X, SparseRows):
        return TiledSparseFactor(X)
    lifted = Frame(kernel, X).lift(X)
    if kernel.kind != "rbf":
        return Gram(lifted, finish(kernel, lifted.products()))
    # The exponent is a difference of terms of the size of |u|^2, and has their rounding error.
    size = 1 + np.minimum(-lifted.rows[:, -2], FAR) + lifted.rare_squares()
    return Gram(lifted, np.ones(len(X)), np.sqrt(size))


class Gram(Matrix):
    """K(X, X), computed piece by piece when asked for."""

    def __init__(self, lifted: Lifted, diagonal: np.ndarray, norms: np.ndarray | None = None):
        self.lifted = lifted
        self.diagonal = diagonal
        self.cost = lifted.rows.shape[1] + (0 if lifted.rare is None else RARE_COST)
        if norms is not None:
            self.norms = norms

    @lazy
    def basis(self) -> Basis:
        return Basis(self.lifted)

    @lazy
    def panel(self) -> Panel:
        """All the columns as one tile, for single rows."""
        panel = Panel(self.lifted)
        if self.cost < 64:  # BLAS is slow on many short dot products.
            panel.rows = np.asfortranarray(panel.rows)
        return panel

    def take(self, index: np.ndarray) -> Matrix:
        return Gram(self.lifted[index], self.diagonal[index], self.norms[index])

    def rows(self, index: np.ndarray | slice) -> np.ndarray:
        return self.basis.matrix(self.lifted[index])

    def row(self, i: int) -> np.ndarray:
        return self.panel.tile(self.lifted[i : i + 1], self.panel.reach)[0]

    def __matmul__(self, x: np.ndarray) -> np.ndarray:
        used = np.flatnonzero(x != 0)
        return Basis(self.lifted[used]).times(self.lifted, x[used])

    def rough(self) -> Matrix:
        """float32, which doubles the speed of both BLAS and `exp`."""
        A = self.lifted
        extent = A.reach() if A.kernel.kind == "rbf" else np.abs(A.products()).max()
        if not (1e-20 < np.abs(self.diagonal).max() < 1e20 and extent < FAR):
            return self
        return Gram(Lifted(A.kernel, A.rows.astype(np.float32), A.rare), self.diagonal)


class TiledSparseFactor(SparseFactor):
    @lazy
    def tiled(self) -> Gram:
        return Gram(Frame(Kernel("linear"), self.Z).lift(self.Z), self.diagonal)

    def rows(self, index: np.ndarray | slice) -> np.ndarray:
        return self.tiled.rows(index)

    def row(self, i: int) -> np.ndarray:
        return self.tiled.row(i)

    @lazy
    def likeness(self) -> float:
        """The mean squared cosine between rows, in a sample."""
        sample = self.Z[:: len(self.Z) // SAMPLE + 1]
        A = as_dense(take_columns(sample, sample.columns_in_use()))
        A /= np.maximum(np.linalg.norm(A, axis=1, keepdims=True), 1e-150)
        return float(np.mean(np.square(A @ A.T - np.diag(squared_lengths(A)))))

    def favours_products(self) -> bool:
        return self.likeness < MOST_ALIKE

    @lazy
    def packed(self) -> Packed:
        return pack(self.Z, self.diagonal)

    def rough(self) -> Matrix:
        return self.packed
