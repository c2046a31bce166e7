"""Kernel matrices in tiles that fit the processor's cache, so that no product needs n^2 memory."""

from __future__ import annotations

from collections.abc import Callable, Iterator

import numpy as np

from ...kernels import values
from ..arrays import cut
from ..rows.sparse import Rows, SparseRows, ranges, squared_lengths
from ..threads import own_threads, share
from . import Kernel
from .given import on_any_rows
from .lifting import FAR, Frame, Lifted, finish

TILE = 2**20  # Bytes in a tile: the cache of one core.
WIDTH = 512  # Columns in a tile.
WORTH_THREADS = 4e7  # Multiplications that pay for waking a thread.


def kernel_values(kernel: Kernel, A: Rows, B: Rows) -> np.ndarray:
    """K(A, B), as an array."""
    if callable(kernel.kind):
        return values(on_any_rows(kernel.kind), A, B)  # type: ignore[arg-type]
    frame = Frame(kernel, B)
    return Basis(frame.lift(B)).matrix(frame.lift(A))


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


def in_strips(task: Callable[[slice], None], n: int, height: int, work: int) -> None:
    """Call `task` on n rows, `height` at a time; in threads if `work` a row makes that pay."""

    def quietly(rows: slice) -> None:
        with np.errstate(over="ignore", invalid="ignore"):  # Callers check what they get.
            task(rows)

    if n * work > WORTH_THREADS:
        share(quietly, cut(n, min(height, n // 2 + 1)))
    else:
        with own_threads(work=min(n, height) * work if n > 1 else 0):
            for rows in cut(n, height):
                quietly(rows)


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
        self.rows, self.data, self.size = B.row_of_entry[order], B.data[order], len(B)
        self.rows = self.rows.astype(np.min_scalar_type(len(B)))  # A model holds on to these.

    def products(self, A: SparseRows) -> np.ndarray:
        A, _ = A.split(self.columns)
        starts, stops = self.edges[A.indices], self.edges[A.indices + 1]
        met, counts = ranges(starts, stops), stops - starts
        cells = np.repeat(A.row_of_entry * self.size, counts) + self.rows[met]
        values = np.repeat(A.data, counts) * self.data[met]
        return np.bincount(cells, values, len(A) * self.size).reshape(len(A), self.size)
