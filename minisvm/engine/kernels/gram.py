"""The kernel matrix of the training rows, as the Q that the solvers take."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..arrays import lazy
from ..matrices import FastFactor, FastMatrix
from ..matrices.packed import Packed, heavy_columns, pack
from ..rows.sparse import Rows, SparseRows, squared_lengths
from . import Kernel
from .given import FunctionMatrix, on_any_rows
from .lifting import FAR, Frame, Lifted, finish
from .tiles import Basis, Panel

LARGEST_VALUE = 1e150  # The solvers multiply kernel values together.
RARE_COST = 400  # What the sparse part adds to the multiplications in one entry.


def gram(kernel: Kernel, X: Rows) -> FastMatrix:
    """K(X, X)."""
    with np.errstate(over="ignore", invalid="ignore"):
        if callable(kernel.kind):
            K: FastMatrix = FunctionMatrix(on_any_rows(kernel.kind), X)  # type: ignore[arg-type]
        elif kernel.kind == "linear":
            K = SparseFactor(X) if isinstance(X, SparseRows) else FastFactor(X)
        else:
            K = tiled_gram(kernel, X)
        size = np.abs(K.diagonal).max()
        if kernel.kind in ("rbf", "sigmoid"):  # `exp` and `tanh` would hide that it overflows.
            size += kernel.gamma * squared_lengths(X).max()
    if not size < LARGEST_VALUE:
        raise ValueError(
            f"the {kernel.kind} kernel overflows: its values must stay below {LARGEST_VALUE:g}, "
            f"got {size:.3g}; scale the data, or lower gamma or degree"
        )
    K.convexity = kernel.convexity or "untested"
    return K


def tiled_gram(kernel: Kernel, X: Rows) -> Gram:
    """Its norms are raised where the diagonal would understate the entries, or their error."""
    lifted = Frame(kernel, X).lift(X)
    if kernel.kind == "rbf":
        K = Gram(lifted, np.ones(len(X)))
        # The exponent is a difference of terms of the size of |u|^2, and has their rounding error.
        K.norms = np.sqrt(1 + np.minimum(-lifted.rows[:, -2], FAR) + lifted.rare_squares())
        return K
    K = Gram(lifted, finish(kernel, lifted.products()))
    base = kernel.gamma * squared_lengths(X) + abs(kernel.coef0)
    if kernel.kind == "sigmoid":
        K.norms = np.sqrt(np.minimum(base, 1))
    else:  # A power magnifies errors.
        K.norms = base ** (kernel.degree / 2) * max(kernel.degree, 1) ** 0.5
    return K


class Gram(FastMatrix):
    """K(X, X), computed piece by piece when asked for."""

    def __init__(self, lifted: Lifted, diagonal: np.ndarray) -> None:
        self.lifted = lifted
        self.diagonal = diagonal
        self.cost = lifted.rows.shape[1] + (0 if lifted.rare is None else RARE_COST)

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

    def take(self, index: np.ndarray) -> FastMatrix:
        return Gram(self.lifted[index], self.diagonal[index]).standing_for(self, index)

    def rows(self, index: np.ndarray | slice) -> np.ndarray:
        return self.basis.matrix(self.lifted[index])

    def row(self, i: int) -> np.ndarray:
        return self.panel.tile(self.lifted[i : i + 1], self.panel.reach)[0]

    def __matmul__(self, x: np.ndarray) -> np.ndarray:
        used = np.flatnonzero(x != 0)
        return Basis(self.lifted[used]).times(self.lifted, x[used])

    def rough(self) -> FastMatrix:
        """float32, which doubles the speed of both BLAS and `exp`."""
        A = self.lifted
        extent = A.reach() if A.kernel.kind == "rbf" else np.abs(A.products()).max()
        if not (1e-20 < np.abs(self.diagonal).max() < 1e20 and extent < FAR):
            return self
        return Gram(Lifted(A.kernel, A.rows.astype(np.float32), A.rare), self.diagonal)


class SparseFactor(FastFactor):
    """XX' for sparse X: a product costs two passes over the entries."""

    Z: Any

    def __init__(self, Z: SparseRows) -> None:
        self.Z = Z
        self.width = Z.shape[1]
        self.diagonal = squared_lengths(Z)

    def take(self, index: np.ndarray) -> FastFactor:
        return SparseFactor(self.Z[index])

    def features(self, index: np.ndarray) -> np.ndarray:
        return self.Z[index].toarray()

    def combine(self, x: np.ndarray) -> np.ndarray:
        used = np.flatnonzero(x != 0)
        return x[used] @ self.Z[used] if 3 * len(used) < len(x) else x @ self.Z

    def times(self, w: np.ndarray) -> np.ndarray:
        return self.Z @ w

    @lazy
    def tiled(self) -> Gram:
        return Gram(Frame(Kernel("linear"), self.Z).lift(self.Z), self.diagonal)

    def rows(self, index: np.ndarray | slice) -> np.ndarray:
        return self.tiled.rows(index)

    def row(self, i: int) -> np.ndarray:
        return self.tiled.row(i)

    @lazy
    def squares(self) -> np.ndarray:
        return np.bincount(self.Z.indices, self.Z.data**2, self.width)

    @lazy
    def heavy(self) -> np.ndarray:
        return heavy_columns(self.Z, self.squares)

    def column_squares(self) -> np.ndarray:
        return self.squares[self.squares > 0]

    def is_graded(self) -> bool:
        return bool(self.heavy.size)

    def favours_products(self) -> bool:
        return not self.is_graded()

    @lazy
    def packed(self) -> Packed:
        return pack(self.Z, self.heavy, self.diagonal)

    def rough(self) -> FastMatrix:
        return self.packed.single
