"""Kernel matrices in tiles that fit the processor's cache, so that no product needs n^2 memory.

Sparse rows are cut in two. The columns that many rows use become a dense array, for BLAS; the rare
ones stay sparse, and add their part to each tile before the kernel's function is applied.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from ..qp.threads import cut, own_threads, share
from .functions import Kernel
from .sparse import ByColumn, Rows, SparseRows, as_dense, as_sparse

TILE = 2**20  # Bytes in a tile: the cache of one core.
WIDTH = 512  # Columns in a tile.
FAR = 1e4  # Beyond this |u|^2 / 2, an RBF product has lost four digits to cancellation.
WORTH_THREADS = 4e7  # Multiplications that pay for waking a thread.


class Frame:
    """How to lift rows, so that they can meet those of `basis`."""

    def __init__(self, kernel: Kernel, basis: Rows) -> None:
        self.kernel, self.frequent, self.centre = kernel, None, np.zeros(1)
        sample = basis[:: len(basis) // 64 + 1]
        if isinstance(basis, SparseRows) and not callable(kernel.kind):
            columns, counts = np.unique(basis.indices, return_counts=True)
            self.frequent = columns[counts * 12 > len(basis)]
            if kernel.kind == "rbf":  # Only the dense part can mend what large values lose.
                large = basis.indices[np.abs(basis.data) * kernel.stretch > FAR**0.5]
                columns, counts = np.unique(large, return_counts=True)
                self.frequent = np.union1d(self.frequent, columns[np.argsort(-counts)[:256]])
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

    def extent(self) -> float:
        """About the greatest product of two rows. `exp` or `tanh` would hide that it overflows."""
        if self.kernel.kind == "rbf" or callable(self.kernel.kind):
            return self.reach()
        return float(np.abs(self.products()).max())

    def products(self) -> np.ndarray:
        """Each row's product with itself."""
        return np.einsum("ij,ij->i", self.rows, self.kernel.mirror(self.rows)) + self.rare_squares()

    def rare_squares(self) -> np.ndarray:
        return np.zeros(1) if self.rare is None else self.rare.row_sums(self.rare.data**2)

    def diagonal(self) -> np.ndarray:
        """K(a, a) for each row."""
        if self.kernel.kind == "rbf":
            return np.ones(len(self))
        if callable(self.kernel.kind):
            parts = (self[i : i + 64] for i in range(0, len(self), 64))
            return np.concatenate([Basis(part).matrix(part).diagonal() for part in parts])
        return self.kernel.finish(self.products())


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
        width, room = (WIDTH, TILE) if B.rare is None else (8 * WIDTH, 8 * TILE)
        self.size, self.dtype = len(B), np.dtype(getattr(B.rows, "dtype", float))
        self.height = room // self.dtype.itemsize // max(min(len(B), width), 1)
        self.panels = [(columns, Panel(B[columns])) for columns in cut(len(B), width)]
        # Multiplications for one row of A; none are shared if a user's code would run in threads.
        self.work = 0 if callable(B.kernel.kind) else len(B) * (B.rows.shape[1] + 40)

    def tiles(self, A: Lifted) -> Iterator[tuple[slice, np.ndarray]]:
        """K(A, B) from left to right, for A of about `height` rows."""
        reach = A.reach()
        return ((columns, panel.tile(A, reach)) for columns, panel in self.panels)

    def matrix(self, A: Lifted) -> np.ndarray:
        """K(A, B)."""
        K = np.empty((len(A), self.size), self.dtype)

        def fill(rows: slice) -> None:
            for columns, tile in self.tiles(A[rows]):
                K[rows, columns] = tile

        in_strips(fill, len(A), self.height, self.work)
        return K

    def times(self, A: Lifted, coef: np.ndarray) -> np.ndarray:
        """K(A, B) @ coef."""
        result, coef = np.zeros(len(A)), coef.astype(self.dtype, copy=False)

        def add(rows: slice) -> None:
            for columns, tile in self.tiles(A[rows]):
                result[rows] += tile @ coef[columns]

        in_strips(add, len(A) if self.size else 0, self.height, self.work)
        return result


def in_strips(task: Callable[[slice], None], n: int, height: int, work: int) -> None:
    """Call `task` on n rows, `height` at a time; in threads if `work` a row makes that pay."""

    def quietly(rows: slice) -> None:
        with np.errstate(over="ignore", invalid="ignore"):  # Callers check what they get.
            task(rows)

    if n * work > WORTH_THREADS:
        share(quietly, cut(n, min(height, n // 2 + 1)))
    else:
        with own_threads():
            for rows in cut(n, height):
                quietly(rows)


def mend_far_rows(product: np.ndarray, lifted: np.ndarray, mirrored: np.ndarray) -> None:
    """Redo from differences the RBF exponents of rows far from the centre but near each other."""
    far = np.flatnonzero(lifted[:, -2] < -FAR)
    i, j = np.nonzero(product[far] > 1e-14 * lifted[far, -2:-1] - 50)
    for start in range(0, len(i), 4096):
        rows, columns = far[i[start : start + 4096]], j[start : start + 4096]
        difference = lifted[rows, :-2] - mirrored[columns, :-2]
        product[rows, columns] = np.einsum("ij,ij->i", difference, difference) / -2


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
