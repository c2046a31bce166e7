"""The kernel matrix of a model whose w must lie in the span of a few basis rows B.

With LL' = K(B, B) and R = L^-1, the features z(x) = R K(B, x) are coordinates on orthonormal axes
of that span. So the model is a linear one on Z = K(X, B) R', and its Q is ZZ'. As delivered it is

    f(x) = K(x, B) coef + b,   coef = R'w.

Reference: Williams and Seeger, Using the Nystroem method to speed up kernel machines (2001).
"""

from __future__ import annotations

import numpy as np

from ...qp.arrays import cut
from ...qp.fast.cholesky import Cholesky
from ...qp.fast.products import SharedFactor
from ...qp.fast.streamed import Streamed
from ...qp.matrices import Dense, Factor, relative_error
from .gram import Gram
from .lifting import Lifted
from .tiles import Basis, in_strips

# A row with less than this share of its k(x, x) outside the span adds nothing to it, and would
# make the coefficients so large that f loses its digits.
SPANNED = 1e-7
SUMS = 16  # Partial sums of Z'x, which the cores share. A fixed number fixes the rounding.


class Span:
    """The span of some rows of a kernel matrix, less those rows that the others span."""

    def __init__(self, K: Gram, rows: np.ndarray) -> None:
        square = K.block(rows)
        size = np.maximum(square.diagonal(), np.finfo(float).tiny)
        cholesky = Cholesky(Dense(square), len(rows))
        # The largest pivot first keeps R small.
        while (left := cholesky.residual / size).max() > SPANNED:
            cholesky.add(int(left.argmax()))
        kept = cholesky.pivots
        self.rows = rows[kept]
        self.R = cholesky.inverse()
        self.basis = Basis(K.lifted[self.rows])
        # No entry of z(x), nor any term in it, exceeds this times the norm of x.
        self.reach = np.abs(self.R) @ K.norms[self.rows]
        # How far the axes are from orthonormal, so that |w|^2 is not quite coef'K(B, B) coef.
        products = self.R @ square[np.ix_(kept, kept)] @ self.R.T
        self.skew = float(np.linalg.norm(products - np.eye(len(kept))))

    def coefficients(self, w: np.ndarray) -> np.ndarray:
        return w @ self.R

    def features(self, A: Lifted) -> np.ndarray:
        """Z, for these rows."""
        Z = np.empty((len(A), len(self.R)))
        half = len(self.R) // 2

        def fill(rows: slice) -> None:
            K = self.basis.matrix(A[rows])
            Z[rows, :half] = K[:, :half] @ self.R[:half, :half].T  # R is triangular.
            Z[rows, half:] = K @ self.R[half:].T

        in_strips(fill, len(A), 4 * self.basis.height, self.basis.work + self.R.size)
        return Z


class OnSpan(Factor):
    """Rounding errors as they are in the model delivered, whose terms can be large and cancel."""

    span: Span

    def times_error(self, w: np.ndarray) -> np.ndarray:
        return relative_error(len(w)) * (self.span.reach @ np.abs(w)) * self.norms

    def primal_error(self, x: np.ndarray) -> float:
        error = super().primal_error(x) * float(np.linalg.norm(self.span.reach))
        return error

    def primal(self, x: np.ndarray, estimate: np.ndarray | None = None) -> np.ndarray:
        w = self.combine(x)
        if estimate is None:
            return w
        error = Factor.primal_error(self, x) * self.span.reach
        return estimate if (np.abs(estimate - w) <= error).all() else w


class HeldFactor(OnSpan, SharedFactor):
    """Z as an array, for a few rows."""

    def __init__(self, span: Span, Z: np.ndarray, norms: np.ndarray) -> None:
        super().__init__(Z)
        self.span = span
        self.norms = norms

    def take(self, index: np.ndarray) -> Factor:
        return HeldFactor(self.span, self.Z.take(index, axis=0), self.norms[index])


class StreamedFactor(OnSpan, Streamed):
    """Z for some rows of K. A product costs their kernel values, but not the product with R."""

    def __init__(self, span: Span, K: Gram, index: np.ndarray) -> None:
        self.span = span
        self.K = K
        self.index = index
        self.width = len(span.R)
        self.diagonal = K.diagonal[index]  # No less than that of ZZ'.
        self.norms = K.norms[index]

    def take(self, index: np.ndarray) -> Factor:
        return StreamedFactor(self.span, self.K, self.index[index])

    def held(self, index: np.ndarray | slice) -> Factor:
        Z = self.span.features(self.K.lifted[self.index[index]])
        return HeldFactor(self.span, Z, self.norms[index])

    def times(self, w: np.ndarray) -> np.ndarray:
        if not w.any():
            return np.zeros(len(self.index))
        rows, place = np.unique(self.index, return_inverse=True)
        return self.span.basis.times(self.K.lifted[rows], self.span.coefficients(w))[place]

    def combine(self, x: np.ndarray) -> np.ndarray:
        alpha = np.bincount(self.index, x)
        used = np.flatnonzero(alpha)
        basis = self.span.basis
        sums = {-1: np.zeros(self.width)}

        def add(part: slice) -> None:
            total = sums[part.start] = np.zeros(self.width)
            for strip in cut(part.stop - part.start, basis.height):
                rows = used[part][strip]
                for columns, tile in basis.tiles(self.K.lifted[rows]):
                    total[columns] += alpha[rows] @ tile

        in_strips(add, len(used), len(used) // SUMS + basis.height, basis.work)
        return self.span.R @ sum(sums[start] for start in sorted(sums))
