"""Every built-in kernel as a function of one matrix product, in tiles that fit the cache.

Two extra columns bring the constants into the product. With u = sqrt(gamma) a, `lift` makes the
row [u, 1] and `mirror` turns it into [u, coef0]. For the RBF kernel, with u = sqrt(2 gamma) a,

    [u, -|u|^2/2, 1] . [v, 1, -|v|^2/2] = -|u - v|^2 / 2 = -gamma |a - b|^2.

Sparse rows are cut in two. The columns that many rows use become a dense array, for BLAS; the rare
ones stay sparse, and add their part to the product before the kernel's function is applied. So is
an array that is mostly indicators.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .. import cut
from ..rows.sparse import Rows, SparseRows, as_dense, as_sparse, ranges, squared_lengths
from ..threads import own_threads, share
from . import Kernel

FREQUENT = 12  # A column that one row in so many uses is quicker dense.
MANY_RARE = 200  # Other columns, from which it pays to treat an array as sparse rows.
FAR = 1e4  # Beyond this |u|^2 / 2, an RBF product has lost four digits to cancellation.
TILE = 2**20  # Bytes in a tile: the cache of one core.
WIDTH = 512  # Columns in a tile.
WORTH_THREADS = 4e7  # Multiplications that pay for waking a thread.


def has_many_rare_columns(X: np.ndarray, usual: np.ndarray | float = 0.0) -> bool:
    """Whether most of its columns hardly ever differ from their usual value, as indicators do."""
    if X.shape[1] <= MANY_RARE or len(X) < 10 * FREQUENT:
        return False
    share = (X[:: len(X) // 256 + 1] != usual).mean(axis=0)
    return bool(np.sum(share * FREQUENT < 1) > MANY_RARE and share.mean() * FREQUENT < 1)


class Frame:
    """How to lift rows, so that they can meet those of `basis`."""

    def __init__(self, kernel: Kernel, basis: Rows) -> None:
        self.kernel = kernel
        self.stretch = {"linear": 1, "rbf": 2 * kernel.gamma}.get(kernel.kind, kernel.gamma) ** 0.5
        self.frequent = None
        self.shift = None  # What makes an array sparse. Only the RBF kernel is blind to a shift.
        if isinstance(basis, np.ndarray) and basis.shape[1] > MANY_RARE:
            usual = self.middle(basis)
            if has_many_rare_columns(basis, usual):
                self.shift = usual
                basis = as_sparse(basis - usual)
        if isinstance(basis, SparseRows):
            columns, counts = np.unique(basis.indices, return_counts=True)
            self.frequent = columns[counts * FREQUENT > len(basis)]
            if kernel.kind == "rbf":  # Only the dense part can mend what large values lose.
                large = basis.indices[np.abs(basis.data) * self.stretch > FAR**0.5]
                columns, counts = np.unique(large, return_counts=True)
                self.frequent = np.union1d(self.frequent, columns[np.argsort(-counts)[:256]])
            basis = basis[:: len(basis) // 64 + 1].split(self.frequent)[0].toarray()
        self.centre = self.middle(basis)  # Moving to it saves an RBF kernel's digits.

    def middle(self, X: np.ndarray) -> np.ndarray:
        """The median of a sample, as an outlier would drag the mean away; 0 for other kernels."""
        if self.kernel.kind != "rbf" or not len(X):
            return np.zeros(1)
        sample = X[:: len(X) // 64 + 1]
        return np.sort(sample, axis=0)[len(sample) // 2]

    def lift(self, X: Rows) -> Lifted:
        rare = None
        if self.shift is not None:
            X = as_dense(X) - self.shift
        if self.frequent is not None:
            X, rare = as_sparse(X).split(self.frequent)
            rare = replace(rare, data=rare.data * self.stretch)
        X = as_dense(X)
        d, rbf = X.shape[1], self.kernel.kind == "rbf"
        rows = np.ones((len(X), d + 1 + rbf))
        u = np.subtract(X, self.centre, out=rows[:, :d])
        u *= self.stretch
        if rbf:
            rows[:, d] = squared_lengths(u) / -2
        lifted = Lifted(self.kernel, rows, rare)
        if lifted.reach() > FAR / 2:  # Only such a row can be near one that is beyond FAR.
            lifted.original = X
        return lifted


@dataclass(eq=False)
class Lifted:
    """Rows for the left of a kernel matrix."""

    kernel: Kernel
    rows: np.ndarray
    rare: SparseRows | None = None
    original: np.ndarray | None = None  # The dense columns as given, if some are far.

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, index: np.ndarray | slice) -> Lifted:
        rare = None if self.rare is None else self.rare[index]
        original = None if self.original is None else self.original[index]
        return Lifted(self.kernel, self.rows[index], rare, original)

    def mirror(self) -> np.ndarray:
        """The rows, made ready for the right of the product."""
        mirrored = self.rows.copy()
        if self.kernel.kind == "rbf":
            mirrored[:, -2:] = self.rows[:, :-3:-1]
        else:
            mirrored[:, -1] = 0 if self.kernel.kind == "linear" else self.kernel.coef0
        return mirrored

    def reach(self) -> float:
        """The greatest |u|^2 / 2, for the RBF kernel."""
        return -float(self.rows[:, -2].min(initial=0)) if self.kernel.kind == "rbf" else 0.0

    def products(self) -> np.ndarray:
        """Each row's product with itself."""
        return np.einsum("ij,ij->i", self.rows, self.mirror()) + self.rare_squares()

    def rare_squares(self) -> np.ndarray:
        return np.zeros(1) if self.rare is None else squared_lengths(self.rare)


def finish(kernel: Kernel, product: np.ndarray) -> np.ndarray:
    """Turn the product into kernel values, in place."""
    if kernel.kind == "rbf":
        return np.exp(product, out=product)
    if kernel.kind == "sigmoid":
        return np.tanh(product, out=product)
    return power(product, kernel.degree) if kernel.kind == "poly" else product


def power(base: np.ndarray, degree: int) -> np.ndarray:
    """base ** degree in place, by repeated squaring, which is many times faster than `pow`."""
    if degree == 0:
        base.fill(1)
    factor = base.copy() if degree & (degree - 1) else base
    for bit in f"{degree:b}"[1:]:
        base *= base
        if bit == "1":
            base *= factor
    return base


class Panel:
    """Rows for the right of one tile."""

    def __init__(self, B: Lifted) -> None:
        self.kernel = B.kernel
        self.reach = B.reach()
        self.rows = B.mirror()
        self.original = B.original
        self.rare = None if B.rare is None else (ByColumn(B.rare), B.rare_squares())

    def tile(self, A: Lifted, reach: float) -> np.ndarray:
        product = A.rows @ self.rows.T
        if reach > FAR and A.original is not None and self.original is not None:
            mend_far_rows(product, A, A.original, self.original)
        if self.rare is not None and A.rare is not None:
            product += self.rare[0].products(A.rare)
            if self.kernel.kind == "rbf":
                product -= A.rare_squares()[:, None] / 2
                product -= self.rare[1] / 2
                reach = np.inf
        avoid_underflow(product, reach + self.reach)
        return finish(self.kernel, product)


class Basis:
    """Rows B for the right of a kernel matrix, ready for any number of products."""

    def __init__(self, B: Lifted) -> None:
        width, room = (WIDTH, TILE) if B.rare is None else (8 * WIDTH, 8 * TILE)
        self.size = len(B)
        self.dtype = B.rows.dtype
        self.height = room // self.dtype.itemsize // max(min(len(B), width), 1)
        self.panels = [(columns, Panel(B[columns])) for columns in cut(len(B), width)]
        self.work = len(B) * (B.rows.shape[1] + 40)  # Multiplications for one row of A.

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


def in_strips(task: Callable[[slice], Any], n: int, height: int, work: int) -> list[Any]:
    """`task` of n rows, `height` at a time; in threads if `work` a row makes that pay."""

    def quietly(rows: slice) -> Any:
        with np.errstate(over="ignore", invalid="ignore"):  # Callers check what they get.
            return task(rows)

    if n * work > WORTH_THREADS:
        return share(quietly, cut(n, min(height, n // 2 + 1)))
    with own_threads(work=min(n, height) * work if n > 1 else 0):
        return list(map(quietly, cut(n, height)))


def avoid_underflow(product: np.ndarray, reach: float) -> None:
    """`exp` is ten times slower where it underflows. `reach` is the sum of both sides' reaches."""
    floor = -700 if product.itemsize == 8 else -70
    if 2 * reach > -floor:
        product.clip(floor, 0, out=product)


def mend_far_rows(product: np.ndarray, lifted: Lifted, A: np.ndarray, B: np.ndarray) -> None:
    """Redo from differences the RBF exponents of rows far from the centre but near each other."""
    far = np.flatnonzero(lifted.rows[:, -2] < -FAR)
    i, j = np.nonzero(product[far] > 1e-14 * lifted.rows[far, -2:-1] - 50)
    for some in cut(len(i), 4096):
        rows, columns = far[i[some]], j[some]
        product[rows, columns] = -lifted.kernel.gamma * squared_lengths(A[rows] - B[columns])


class ByColumn:
    """Sparse rows B, listed by column, so that A @ B.T visits only the entries that meet."""

    def __init__(self, B: SparseRows) -> None:
        order = np.argsort(B.indices)
        self.columns, starts = np.unique(B.indices[order], return_index=True)
        self.edges = np.append(starts, len(order))
        self.rows = B.row_of_entry[order].astype(np.min_scalar_type(len(B)))  # A model holds these.
        self.data, self.size = B.data[order], len(B)

    def products(self, A: SparseRows) -> np.ndarray:
        A, _ = A.split(self.columns)
        starts, stops = self.edges[A.indices], self.edges[A.indices + 1]
        met, counts = ranges(starts, stops), stops - starts
        cells = np.repeat(A.row_of_entry * self.size, counts) + self.rows[met]
        values = np.repeat(A.data, counts) * self.data[met]
        return np.bincount(cells, values, len(A) * self.size).reshape(len(A), self.size)
