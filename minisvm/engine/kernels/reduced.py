"""The kernel matrix of a model whose w must lie in the span of a few basis rows B.

With LL' = K(B, B) and R = L^-1, the features z(x) = R K(B, x) are coordinates on orthonormal axes
of that span. So the model is a linear one on Z = K(X, B) R', and its Q is ZZ'. As delivered it is

    f(x) = K(x, B) coef + b,   coef = R'w.

Reference: Williams and Seeger, Using the Nystroem method to speed up kernel machines (2001).
"""

from __future__ import annotations

from collections.abc import Callable
from typing import cast

import numpy as np

from ...qp.matrices import relative_error
from .. import cut, lazy
from ..matrices import FastDense, FastFactor
from ..matrices.cholesky import Cholesky
from ..threads import share
from .gram import Gram
from .tiles import Basis, in_strips

# A row with less than this share of its k(x, x) outside the span adds nothing to it, and would
# make the coefficients so large that f loses its digits.
SPANNED = 1e-7
PARTS = 16  # Of a pass, for the cores to share. A fixed number fixes the rounding of Z'x.


class Span:
    """The span of some rows of a kernel matrix, less those rows that the others span."""

    def __init__(self, K: Gram, rows: np.ndarray) -> None:
        square = K.block(rows)
        size = np.maximum(square.diagonal(), np.finfo(float).tiny)
        cholesky = Cholesky(FastDense(square), len(rows))
        # The largest pivot first keeps R small.
        while (left := cholesky.residual / size).max() > SPANNED:
            cholesky.add(int(left.argmax()))
        kept = cholesky.pivots
        self.rows = rows[kept]
        self.R = cholesky.inverse()
        # No entry of z(x), nor any term in it, exceeds this times the norm of x.
        self.reach = np.abs(self.R) @ K.norms[self.rows]
        # How far the axes are from orthonormal, so that |w|^2 is not quite coef'K(B, B) coef.
        products = self.R @ square[np.ix_(kept, kept)] @ self.R.T
        self.skew = float(np.linalg.norm(products - np.eye(len(kept))))


class HeldFactor(FastFactor):
    """Z as an array. Its rounding errors are the delivered model's, whose terms can cancel."""

    def __init__(self, span: Span, Z: np.ndarray, norms: np.ndarray) -> None:
        super().__init__(Z)
        self.span = span
        self.norms = norms

    def take(self, index: np.ndarray) -> FastFactor:
        return HeldFactor(self.span, self.Z.take(index, axis=0), self.norms[index])

    def times_error(self, w: np.ndarray) -> np.ndarray:
        return relative_error(len(w)) * (self.span.reach @ np.abs(w)) * self.norms

    def primal_error(self, x: np.ndarray) -> float:
        return super().primal_error(x) * float(np.linalg.norm(self.span.reach))

    def primal(self, x: np.ndarray, estimate: np.ndarray | None = None) -> np.ndarray:
        w = self.combine(x)
        if estimate is None:
            return w
        error = FastFactor.primal_error(self, x) * self.span.reach
        return estimate if (np.abs(estimate - w) <= error).all() else w


class StreamedFactor(HeldFactor):
    """A Z too large to hold. `times` and `combine` are each a pass over the kernel values."""

    is_view = True

    def __init__(self, span: Span, K: Gram, index: np.ndarray) -> None:
        self.span = span
        self.K = K
        self.index = index
        self.width = len(span.R)
        self.diagonal = K.diagonal[index]  # No less than that of ZZ'.
        self.norms = K.norms[index]

    @lazy
    def basis(self) -> Basis:
        return Basis(self.K.lifted[self.span.rows])

    def take(self, index: np.ndarray) -> StreamedFactor:
        return StreamedFactor(self.span, self.K, self.index[index])

    def rough(self) -> StreamedFactor:
        return StreamedFactor(self.span, cast(Gram, self.K.rough()), self.index)

    def held(self, index: np.ndarray) -> FastFactor:
        """The matrix of these variables alone, with its Z as an array."""
        R, basis = self.span.R, self.basis
        Z = np.empty((len(index), self.width))
        half = self.width // 2

        def fill(rows: slice) -> None:
            K = basis.matrix(self.K.lifted[self.index[index[rows]]])
            Z[rows, :half] = K[:, :half] @ R[:half, :half].T  # R is triangular.
            Z[rows, half:] = K @ R[half:].T

        in_strips(fill, len(Z), 2 * basis.height, basis.work + R.size)
        return HeldFactor(self.span, Z, self.norms[index])

    def times(self, w: np.ndarray) -> np.ndarray:
        coef, unit = self.in_units(w @ self.span.R)
        f = np.zeros(len(self.K.lifted))
        is_used = np.zeros(len(f), bool)
        is_used[self.index] = w.any()

        def add(part: int, rows: np.ndarray, columns: slice, tile: np.ndarray) -> None:
            f[rows] += tile @ coef[columns]

        self.visit(np.flatnonzero(is_used), add)
        return unit * f[self.index]

    def combine(self, x: np.ndarray) -> np.ndarray:
        alpha, unit = self.in_units(np.bincount(self.index, x))
        sums = np.zeros((PARTS, self.width))

        def add(part: int, rows: np.ndarray, columns: slice, tile: np.ndarray) -> None:
            sums[part, columns] += alpha[rows] @ tile

        self.visit(np.flatnonzero(alpha != 0), add)
        return self.span.R @ (unit * sums.sum(axis=0))

    def in_units(self, values: np.ndarray) -> tuple[np.ndarray, float]:
        """In the tiles' type, as multiples of a power of two, so that float32 cannot overflow."""
        unit = 2.0 ** int(np.frexp(np.abs(values).max(initial=0))[1])
        return (values / unit).astype(self.basis.dtype, copy=False), unit

    def visit(self, rows: np.ndarray, use: Callable[..., None]) -> None:
        """A pass: `use` gets each tile of K(rows, B). Each part of the rows stays on one thread."""
        basis = self.basis
        parts = np.array_split(rows, min(len(rows) // basis.height + 1, PARTS))

        def work(part: int) -> None:
            for strip in cut(len(parts[part]), basis.height):
                some = parts[part][strip]
                for columns, tile in basis.tiles(self.K.lifted[some]):
                    use(part, some, columns, tile)

        share(work, range(len(parts)))
