"""The kernel matrix as a batch reads it: a stack of small matrices, by one stacked product."""

from __future__ import annotations

from collections.abc import Callable
from typing import cast

import numpy as np

from ...qp.matrices import relative_error
from ..kernels.gram import Gram, SparseFactor
from ..kernels.tiles import FAR, TILE, avoid_underflow, finish, in_strips
from ..matrices import NARROW, FastDense, FastFactor, FastMatrix
from . import Product, count, dots, flat_places

MOST_CELLS = 2**24  # Of sparse rows that are made an array for a batch.


def as_stack(K: FastMatrix, may_hold_whole: bool) -> Stack | None:
    """K for a batch; None if its entries can only be had a row at a time."""
    if isinstance(K, FastFactor):
        if isinstance(K, SparseFactor) and K.width <= NARROW and len(K.Z) * K.width <= MOST_CELLS:
            return FactorStack(K, K.Z.toarray())
        return None if K.factor is None else FactorStack(K, K.factor)
    if isinstance(K, Gram) and K.lifted.rare is None and K.lifted.reach() < FAR:
        return LiftedStack(K)
    if isinstance(K, FastDense) or may_hold_whole:
        return Stack(K, np.ascontiguousarray(K.dense()))
    return None


class Stack:
    """One large K, from which each problem reads its own rows and columns. Here `array` is K."""

    columns = 0  # Gathered from `array` for each row, to compute entries from.

    def __init__(self, K: FastMatrix, array: np.ndarray) -> None:
        self.K = K
        self.array = array

    def entries(self, left: np.ndarray, right: np.ndarray, out: np.ndarray | None) -> np.ndarray:
        """K[left[k]][:, right[k]] for each problem k."""
        places = left[:, :, None] * len(self.array) + right[:, None]
        return self.array.take(places, out=out, mode="clip")

    def rough(self) -> Stack:
        """As `FastMatrix.rough`."""
        return self

    def blocks(self, index: np.ndarray) -> np.ndarray:
        """Each problem's matrix: shape (problems, n, n) from an index of shape (problems, n)."""
        problems, n = index.shape
        blocks = np.empty((problems, n, n), self.array.dtype)
        self.in_strips(lambda k: self.entries(index[k], index[k], blocks[k]), problems, n, n)
        blocks.reshape(problems, -1)[:, :: n + 1] = self.K.diagonal[index]
        return blocks

    def times(self, index: np.ndarray, x: np.ndarray) -> np.ndarray:
        """Each problem's Qx."""
        problems, n = index.shape
        product = np.zeros((problems, n))
        used = count(x != 0)
        # Only the non-zero x take part, and problems with about as many of them go together.
        places = flat_places(np.argsort(x == 0, axis=1, kind="stable")[:, : used.max()], n)
        rows = index.take(places)
        weights = x.take(places).astype(self.array.dtype)[:, None]
        order = np.argsort(used, kind="stable")

        def fill(strip: slice) -> None:
            some = order[strip]
            most = used[some[-1]]
            entries = self.entries(rows[some, :most], index[some], None)
            product[some] = (weights[some, :, :most] @ entries)[:, 0]

        self.in_strips(fill, problems, int(used.mean()) + 1, n)
        return product

    def product(self, index: np.ndarray, x: np.ndarray) -> Product:
        """Qx for a certificate. The error is that of `Matrix.rounding_error`, or a little more."""
        error = self.sum_error(index, x)[:, None] * self.K.norms[index]
        return Product(self.times(index, x), error)

    def sum_error(self, index: np.ndarray, x: np.ndarray) -> np.ndarray:
        """The rounding error in a sum of x_v times terms of the size norms_v."""
        return relative_error(count(x != 0).max()) * dots(self.K.norms[index], np.abs(x))

    def in_strips(self, task: Callable[[slice], object], problems: int, m: int, n: int) -> None:
        """Call `task` on as many problems as fit the cache, for matrices of m by n."""
        size = (m * n + (m + n) * self.columns) * self.array.itemsize
        in_strips(task, problems, TILE // size + 1, m * n * (self.columns + 40))


class LiftedStack(Stack):
    def __init__(self, K: Gram) -> None:
        super().__init__(K, K.lifted.rows)
        self.columns = self.array.shape[1]
        self.kernel = K.lifted.kernel
        self.mirror = K.lifted.mirror()
        self.reach = K.lifted.reach()

    def entries(self, left: np.ndarray, right: np.ndarray, out: np.ndarray | None) -> np.ndarray:
        product = products(self.array.take(left, axis=0), self.mirror.take(right, axis=0), out)
        avoid_underflow(product, 2 * self.reach)
        return finish(self.kernel, product)

    def rough(self) -> Stack:
        return LiftedStack(cast(Gram, self.K.rough()))


class FactorStack(Stack):
    """K = ZZ', and `array` is Z. A product goes through w = Z'x, as the model's f will."""

    def __init__(self, K: FastMatrix, Z: np.ndarray) -> None:
        super().__init__(K, Z)
        self.columns = Z.shape[1]

    def entries(self, left: np.ndarray, right: np.ndarray, out: np.ndarray | None) -> np.ndarray:
        return products(self.array.take(left, axis=0), self.array.take(right, axis=0), out)

    def times(self, index: np.ndarray, x: np.ndarray) -> np.ndarray:
        return self.product(index, x).values

    def product(self, index: np.ndarray, x: np.ndarray) -> Product:
        values = np.empty(x.shape)
        w = np.empty((len(x), self.columns), self.array.dtype)

        def fill(some: slice) -> None:
            Z = self.array.take(index[some], axis=0)
            w[some] = (x[some, None].astype(w.dtype) @ Z)[:, 0]
            values[some] = (Z @ w[some, :, None])[:, :, 0]

        self.in_strips(fill, len(x), 2, x.shape[1])
        size = self.K.norms[index] * np.linalg.norm(w, axis=1, keepdims=True)
        return Product(values, relative_error(self.columns) * size, w, self.sum_error(index, x))

    def rough(self) -> Stack:
        in_range = 1e-20 < self.K.diagonal.max() < 1e20
        return FactorStack(self.K, self.array.astype(np.float32)) if in_range else self


def products(A: np.ndarray, B: np.ndarray, out: np.ndarray | None) -> np.ndarray:
    """A[k] @ B[k].T for each k."""
    B = B.swapaxes(1, 2)
    is_narrow = B.shape[1] < A.shape[1]  # Then BLAS gains more by this order than the copy costs.
    return np.matmul(A, B.copy() if is_narrow else B, out=out)
