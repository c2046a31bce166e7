"""Kernel matrices in tiles that fit the processor's cache, so that no product needs n^2 memory.

Sparse rows are cut in two. The columns that many rows use become a dense array, for BLAS; the rare
ones stay sparse, and add their part to each tile before the kernel's function is applied.
"""

from __future__ import annotations

import sys
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from .functions import FAR, Kernel, mend_far_rows
from .sparse import ByColumn, Rows, SparseRows, as_dense, as_sparse
from .threads import share

TILE = 2**17  # Entries in a tile.
WIDTH = 512  # Columns in a tile.
WORTH_THREADS = 2e7  # Multiplications that pay for starting a thread.


class Frame:
    """How to lift rows, so that they can meet those of `basis`."""

    def __init__(self, kernel: Kernel, basis: Rows) -> None:
        self.kernel, self.frequent, self.centre = kernel, None, np.zeros(1)
        sample = basis[:: len(basis) // 64 + 1]
        if isinstance(basis, SparseRows) and not callable(kernel.kind):
            columns, counts = np.unique(basis.indices, return_counts=True)
            self.frequent = columns[counts * 12 > len(basis)]
            sample = as_sparse(sample).split(self.frequent)[0]
        if kernel.kind == "rbf" and len(basis):  # The median: an outlier would drag the mean away.
            self.centre = np.sort(as_dense(sample), axis=0)[len(sample) // 2]

    def lift(self, X: Rows) -> Lifted:
        kernel = self.kernel
        if callable(kernel.kind):
            return Lifted(kernel, X)
        if self.frequent is None:
            return Lifted(kernel, kernel.lift(as_dense(X), self.centre))
        common, rare = as_sparse(X).split(self.frequent)
        rare = replace(rare, data=rare.data * kernel.stretch)
        return Lifted(kernel, kernel.lift(common.toarray(), self.centre), rare)


class Lifted:
    """Rows for the left of a kernel matrix."""

    def __init__(self, kernel: Kernel, rows: Any, rare: SparseRows | None = None) -> None:
        self.kernel, self.rows, self.rare = kernel, rows, rare

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, index: np.ndarray | slice) -> Lifted:
        rare = None if self.rare is None else self.rare[index]
        return Lifted(self.kernel, self.rows[index], rare)

    def reach(self) -> float:
        """The greatest |u|^2 / 2, for the RBF kernel."""
        return -float(self.rows[:, -2].min(initial=0)) if self.kernel.kind == "rbf" else 0.0

    def rare_squares(self) -> np.ndarray:
        return np.zeros(1) if self.rare is None else self.rare.row_sums(self.rare.data**2)

    def diagonal(self) -> np.ndarray:
        """K(a, a) for each row."""
        if self.kernel.kind == "rbf":
            return np.ones(len(self))
        if callable(self.kernel.kind):
            parts = (self[i : i + 64] for i in range(0, len(self), 64))
            return np.concatenate([Basis(part).matrix(part).diagonal() for part in parts])
        products = np.einsum("ij,ij->i", self.rows, self.kernel.mirror(self.rows))
        return self.kernel.finish(products + self.rare_squares())


class Panel:
    """Rows for the right of one tile."""

    def __init__(self, B: Lifted) -> None:
        self.kernel, self.reach = B.kernel, B.reach()
        self.rows = B.rows if callable(B.kernel.kind) else B.kernel.mirror(B.rows)
        self.rare = None if B.rare is None else (ByColumn(B.rare), B.rare_squares())

    def tile(self, A: Lifted, reach: float) -> np.ndarray:
        kernel = self.kernel
        if callable(kernel.kind):
            return call(kernel.kind, A.rows, self.rows)
        product = A.rows @ self.rows.T
        if reach > FAR:
            mend_far_rows(product, A.rows, self.rows)
        if self.rare is not None and A.rare is not None:
            product += self.rare[0].products(A.rare)
            if kernel.kind == "rbf":
                product -= A.rare_squares()[:, None] / 2
                product -= self.rare[1] / 2
                reach = np.inf
        floor = -700 if product.itemsize == 8 else -70
        if 2 * (reach + self.reach) > -floor:  # `exp` is ten times slower where it underflows.
            product.clip(floor, 0, out=product)
        return kernel.finish(product)


class Basis:
    """Rows B for the right of a kernel matrix, ready for any number of products."""

    def __init__(self, B: Lifted) -> None:
        self.size, self.sparse = len(B), B.rare is not None
        self.spans = list(cut(len(B), 8 * WIDTH if self.sparse else WIDTH))
        self.panels = [Panel(B[span]) for span in self.spans]

    def matrix(self, A: Lifted) -> np.ndarray:
        """K(A, B)."""
        if len(self.panels) == 1 and len(A) * self.size <= 2 * TILE:
            with np.errstate(over="ignore", invalid="ignore"):
                return self.panels[0].tile(A, A.reach())
        K = np.empty((len(A), self.size), getattr(A.rows, "dtype", float))
        self.visit(A, lambda rows, columns, tile: K.__setitem__((rows, columns), tile))
        return K

    def times(self, A: Lifted, coef: np.ndarray) -> np.ndarray:
        """K(A, B) @ coef, for a vector or a matrix."""
        result = np.zeros((len(A), *coef.shape[1:]))
        coef = coef.astype(getattr(A.rows, "dtype", float), copy=False)

        def add(rows: slice, columns: slice, tile: np.ndarray) -> None:
            result[rows] += tile @ coef[columns]

        self.visit(A, add)
        return result

    def visit(self, A: Lifted, use: Any) -> None:
        """Call use(rows, columns, tile) on every tile. No two threads get the same rows."""
        if not self.panels or not len(A):
            return

        def strip(rows: slice) -> None:
            part = A[rows]
            reach = part.reach()
            with np.errstate(over="ignore", invalid="ignore"):  # Callers check what they get.
                for columns, panel in zip(self.spans, self.panels):
                    use(rows, columns, panel.tile(part, reach))

        height = (8 * TILE if self.sparse else TILE) // self.spans[0].stop
        work = len(A) * self.size * (A.rows.shape[1] + 40)
        if work < WORTH_THREADS or callable(A.kernel.kind):  # A user's code may not be thread-safe.
            for rows in cut(len(A), height):
                strip(rows)
        else:
            share(strip, cut(len(A), min(height, len(A) // 2 + 1)))


def cut(n: int, most: int) -> Iterator[slice]:
    """range(n) in nearly equal slices of at most `most`."""
    count = -(-n // most)
    return (slice(n * k // count, n * (k + 1) // count) for k in range(count))


def call(function: Any, A: Rows, B: Rows) -> np.ndarray:
    """A user's kernel. Wide rows reach it as SciPy matrices, if the program has loaded SciPy."""
    shape, scipy = (len(A), len(B)), sys.modules.get("scipy.sparse")
    A, B = (
        scipy.csr_matrix((X.data, X.indices, X.indptr), X.shape)
        if scipy and isinstance(X, SparseRows)
        else X
        for X in (A, B)
    )
    K = function(A, B)
    K = np.asarray(K.toarray() if hasattr(K, "toarray") else K, dtype=float)
    if K.shape != shape:
        raise ValueError(f"kernel must return a matrix of shape {shape}, got {K.shape}")
    if not np.isfinite(K).all():
        raise ValueError("kernel must return finite numbers, got NaN or inf")
    return K


def kernel_matrix(kernel: Kernel, A: Rows, B: Rows) -> np.ndarray:
    frame = Frame(kernel, B)
    return Basis(frame.lift(B)).matrix(frame.lift(A))
