"""The kernel matrix as a batch reads it: a stack of small matrices, by one stacked product."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable

import numpy as np

from ...qp.matrices import relative_error
from ..kernels.gram import Gram, SparseFactor
from ..kernels.lifting import FAR, finish
from ..kernels.tiles import TILE, avoid_underflow, in_strips
from ..matrices import NARROW, FastDense, FastFactor, FastMatrix
from .problems import Product, Stack, count, flat_places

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
        return TableStack(K, K.dense())
    return None


class Entries(Stack):
    """A stack whose products go through its entries, a few problems at a time."""

    dtype: np.dtype
    columns = 0  # Numbers gathered for each row that takes part.

    @abstractmethod
    def entries(self, left: np.ndarray, right: np.ndarray, out: np.ndarray | None) -> np.ndarray:
        """K[left[k]][:, right[k]] for each problem k."""

    def blocks(self, index: np.ndarray) -> np.ndarray:
        problems, n = index.shape
        blocks = np.empty((problems, n, n), self.dtype)

        def fill(some: slice) -> None:
            self.entries(index[some], index[some], blocks[some])

        self.in_strips(fill, problems, n, n)
        blocks.reshape(problems, -1)[:, :: n + 1] = self.diagonal[index]
        return blocks

    def times(self, index: np.ndarray, x: np.ndarray) -> np.ndarray:
        problems, n = index.shape
        product = np.zeros((problems, n))
        used = count(x != 0)
        if not used.any():
            return product
        # Only the non-zero x take part, and problems with about as many of them go together.
        places = flat_places(np.argsort(x == 0, axis=1, kind="stable")[:, : used.max()], n)
        rows = index.take(places)
        weights = x.take(places).astype(self.dtype)[:, None]
        order = np.argsort(used, kind="stable")

        def fill(strip: slice) -> None:
            some = order[strip]
            most = used[some[-1]]
            entries = self.entries(rows[some, :most], index[some], None)
            product[some] = (weights[some, :, :most] @ entries)[:, 0]

        self.in_strips(fill, problems, int(used.mean()) + 1, n)
        return product

    def in_strips(self, task: Callable[[slice], None], problems: int, m: int, n: int) -> None:
        """Call `task` on as many problems as fit the cache, for matrices of m by n."""
        size = (m * n + (m + n) * self.columns) * self.dtype.itemsize
        in_strips(task, problems, TILE // size + 1, m * n * (self.columns + 40))


class LiftedStack(Entries):
    def __init__(self, K: Gram) -> None:
        super().__init__(K)
        self.K = K
        self.left = K.lifted.rows
        self.right = K.lifted.mirror()
        self.dtype = self.left.dtype
        self.columns = self.left.shape[1]
        self.reach = K.lifted.reach()
        self.rough_copy: Stack | None = None

    def entries(self, left: np.ndarray, right: np.ndarray, out: np.ndarray | None) -> np.ndarray:
        product = stacked_product(self.left.take(left, axis=0), self.right.take(right, axis=0), out)
        avoid_underflow(product, 2 * self.reach)
        return finish(self.K.lifted.kernel, product)

    def rough(self) -> Stack:
        if self.rough_copy is None:
            K = self.K.rough()
            assert isinstance(K, Gram)
            self.rough_copy = LiftedStack(K)
        return self.rough_copy


class TableStack(Entries):
    def __init__(self, K: FastMatrix, table: np.ndarray) -> None:
        super().__init__(K)
        self.table = np.ascontiguousarray(table)
        self.dtype = table.dtype

    def entries(self, left: np.ndarray, right: np.ndarray, out: np.ndarray | None) -> np.ndarray:
        places = left[:, :, None] * len(self.table) + right[:, None]
        return self.table.take(places, out=out, mode="clip")

    def rough(self) -> Stack:
        return self


class FactorStack(Entries):
    """K = ZZ'. A product goes through w = Z'x, as the model's f will."""

    def __init__(self, K: FastMatrix, Z: np.ndarray) -> None:
        super().__init__(K)
        self.K = K
        self.Z = Z
        self.dtype = Z.dtype
        self.columns = Z.shape[1]
        self.rough_copy: Stack | None = None

    def entries(self, left: np.ndarray, right: np.ndarray, out: np.ndarray | None) -> np.ndarray:
        return stacked_product(self.Z.take(left, axis=0), self.Z.take(right, axis=0), out)

    def through_w(self, index: np.ndarray, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Zw and w."""
        values = np.empty(x.shape)
        w = np.empty((len(x), self.columns), self.dtype)

        def fill(some: slice) -> None:
            Z = self.Z.take(index[some], axis=0)
            w[some] = (x[some, None].astype(self.dtype) @ Z)[:, 0]
            values[some] = (Z @ w[some, :, None])[:, :, 0]

        self.in_strips(fill, len(x), 2, x.shape[1])
        return values, w

    def times(self, index: np.ndarray, x: np.ndarray) -> np.ndarray:
        return self.through_w(index, x)[0] if x.any() else np.zeros(x.shape)

    def product(self, index: np.ndarray, x: np.ndarray) -> Product:
        values, w = self.through_w(index, x)
        size = self.norms[index] * np.linalg.norm(w, axis=1, keepdims=True)
        return Product(values, relative_error(self.columns) * size, w, self.sum_error(index, x))

    def rough(self) -> Stack:
        if self.rough_copy is None:
            in_range = 1e-20 < self.diagonal.max() < 1e20
            self.rough_copy = FactorStack(self.K, self.Z.astype(np.float32 if in_range else float))
        return self.rough_copy


def stacked_product(A: np.ndarray, B: np.ndarray, out: np.ndarray | None) -> np.ndarray:
    """A[k] @ B[k].T for each k."""
    B = B.swapaxes(1, 2)
    if B.shape[1] < A.shape[1]:  # On few columns BLAS gains more by this order than the copy costs.
        B = B.copy()
    return np.matmul(A, B, out=out)
