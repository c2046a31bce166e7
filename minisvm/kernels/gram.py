"""The kernel matrix of the training rows, in the forms that the solvers take."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from ..qp.convexity import is_convex, is_symmetric
from ..qp.matrices import Dense, Factor, Matrix
from .functions import Kernel
from .sparse import Rows, SparseRows
from .tiles import FAR, Basis, Frame, Lifted, Panel

LARGEST_VALUE = 1e150  # The solvers multiply kernel values together.
MOST_CHECKED = 2000  # Rows on which a user's kernel is checked for definiteness.


class Gram(Matrix):
    """K(X, X), computed piece by piece when asked for."""

    def __init__(self, lifted: Lifted, diagonal: np.ndarray) -> None:
        self.lifted, self.diagonal = lifted, diagonal
        plain = lifted.rare is None and not callable(lifted.kernel.kind)
        self.cost = lifted.rows.shape[1] + (0 if plain else 400)

    @cached_property
    def basis(self) -> Basis:
        return Basis(self.lifted)

    @cached_property
    def panel(self) -> Panel:
        """All the columns as one tile, for single rows."""
        panel = Panel(self.lifted)
        if self.cost < 64:  # BLAS is slow on many short dot products.
            panel.rows = np.asfortranarray(panel.rows)
        return panel

    def take(self, index: np.ndarray) -> Matrix:
        return Gram(self.lifted[index], self.diagonal[index])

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
        in_range = 1e-20 < np.abs(self.diagonal).max() < 1e20 and A.extent() < FAR
        if callable(A.kernel.kind) or not in_range:
            return self
        return Gram(Lifted(A.kernel, A.rows.astype(np.float32), A.rare), self.diagonal)


class SparseFactor(Gram):
    """XX' for sparse X: a product costs two passes over the entries."""

    def __init__(self, X: SparseRows) -> None:
        super().__init__(Frame(Kernel("linear"), X).lift(X), X.row_sums(X.data**2))
        self.X, self.cost = X, 0

    def take(self, index: np.ndarray) -> Matrix:
        return SparseFactor(self.X[index])

    def __matmul__(self, x: np.ndarray) -> np.ndarray:
        used = np.flatnonzero(x)
        return self.X @ self.X[used].combine(x[used])

    def rough(self) -> Matrix:
        return self


def gram(kernel: Kernel, X: Rows) -> Matrix:
    """The kernel matrix of X. For the kernel "precomputed", X is that matrix already."""
    with np.errstate(over="ignore", invalid="ignore"):
        if kernel.kind == "precomputed":
            K: Matrix = Dense(np.asarray(X))
        elif kernel.kind == "linear":
            K = SparseFactor(X) if isinstance(X, SparseRows) else Factor(X)
        else:
            lifted = Frame(kernel, X).lift(X)
            K = Gram(lifted, lifted.diagonal())
        size = np.abs(K.diagonal).max() + (K.lifted.extent() if isinstance(K, Gram) else 0)
    if not size < LARGEST_VALUE:
        raise ValueError(
            f"the {kernel.kind} kernel overflows: its values must stay below {LARGEST_VALUE:g}, "
            f"got {size:.3g}; scale the data, or lower gamma or degree"
        )
    return K


def is_definite(kernel: Kernel, K: Matrix) -> bool:
    """Whether a KKT point is a true optimum: by theory if it can tell, else by a test of K."""
    if kernel.is_definite is not None:
        return kernel.is_definite
    n = len(K.diagonal)
    sample = K.take(np.arange(0, n, -(-n // MOST_CHECKED))).dense()
    if not is_symmetric(sample):
        raise ValueError("the kernel matrix must be symmetric, but K[i, j] differs from K[j, i]")
    return is_convex(sample)
