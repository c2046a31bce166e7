"""The kernel matrix of the training rows, as the Q that the solvers take."""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from ...kernels import KernelFunction, KernelMatrix, values
from ...qp.convexity import asymmetry
from ...qp.matrices import EPS
from .. import cut, lazy
from ..certificate import SHIFTS, least_curvature
from ..matrices import FastDense, FastFactor, FastMatrix
from ..matrices.packed import Packed, heavy_columns, pack
from ..rows.sparse import Rows, SparseRows, squared_lengths
from . import Kernel
from .tiles import FAR, Basis, Frame, Lifted, Panel, finish

LARGEST_VALUE = 1e150  # The solvers multiply kernel values together.
RARE_COST = 400  # What the sparse part adds to the multiplications in one entry.
SAMPLED_BEYOND = 2000  # Rows. A test of convexity is cubic in their number.
NAME = "the kernel matrix"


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


def kernel_values(kernel: Kernel, A: Rows, B: Rows) -> np.ndarray:
    """K(A, B), as an array."""
    if callable(kernel.kind):
        return values(on_any_rows(kernel.kind), A, B)  # type: ignore[arg-type]
    frame = Frame(kernel, B)
    return Basis(frame.lift(B)).matrix(frame.lift(A))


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

    def is_graded(self) -> bool:
        return bool(self.heavy.size)

    @lazy
    def favours_products(self) -> bool:  # type: ignore[override]
        return not self.is_graded()

    @lazy
    def packed(self) -> Packed:
        return pack(self.Z, self.heavy, self.diagonal)

    def rough(self) -> FastMatrix:
        return self.packed.single


def on_any_rows(function: KernelFunction) -> Callable[..., np.ndarray]:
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
    cost = 1000  # A guess.

    def take(self, index: np.ndarray) -> FastMatrix:
        return FunctionMatrix(self.kernel, self.X[index]).standing_for(self, index)

    def rows(self, index: np.ndarray | slice) -> np.ndarray:
        return values(self.kernel, self.X[index], self.X)

    def dense(self) -> np.ndarray:
        return values(self.kernel, self.X, self.X)


def given_matrix(K: np.ndarray) -> FastMatrix:
    """A kernel matrix that the user computed, for which no theory vouches."""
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
    if (least := least_curvature(sample, [])) is None:
        K.convexity = "indefinite"
    else:
        K.convexity = "tested" if whole else "assumed"
        K.least_curvature = float(least.min())
    return K


def has_negative_pair(K: np.ndarray) -> bool:
    """Whether some |K_ij| exceeds sqrt(K_ii K_jj), which no inner product does."""
    limit = np.sqrt(K.diagonal().clip(min=0)) * (1 + 10 * SHIFTS[-1])
    return any((np.abs(K[rows]) > np.outer(limit[rows], limit)).any() for rows in cut(len(K), 64))
