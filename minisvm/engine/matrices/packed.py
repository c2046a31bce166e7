"""XX' for sparse X, laid out so that NumPy multiplies by it at nearly the speed of a C loop.

- A column with one entry only adds to the diagonal. Most columns of text are such.
- A few columns that outweigh all the others, such as an age beside indicators, are held dense.
- Rows go in order of length, so that the processor foresees where each one ends.
- Entries are in pieces that stay in the cache through the three passes over each.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from ...qp.matrices import relative_error
from .. import cut, lazy
from ..rows.sparse import SparseRows, ranges, squared_lengths
from . import FastFactor

PIECE = 2**16  # Entries.
MOST_HEAVY = 256  # Columns.
HEAVY = 0.02  # Of the squares in all the smaller columns: more in one makes it heavy.
HARMLESS_ROWS = 300  # Heavy columns with fewer squares than so many rows have are no trouble.
SLAB = 4096  # Entries. The rows that they pick from many vectors stay in the cache.
QUICK_ADD_AT = np.lib.NumpyVersion(np.__version__) >= "1.25.0"  # Before, bincount is far quicker.


@dataclass
class Piece:
    """Some rows, none of them empty."""

    rows: np.ndarray
    lengths: np.ndarray
    columns: np.ndarray
    data: np.ndarray

    def __post_init__(self) -> None:
        self.starts = self.lengths.cumsum() - self.lengths


@dataclass(eq=False)
class Packed(FastFactor):
    """Q = ZZ' + diag(lone), where Z is the `heavy` columns and then those of the `pieces`."""

    heavy: np.ndarray
    pieces: list[Piece]
    columns: np.ndarray  # Which of X's each is.
    lone: np.ndarray
    diagonal: np.ndarray

    def __post_init__(self) -> None:
        self.width = len(self.columns)

    def take(self, index: np.ndarray) -> Packed:
        """No variable may come twice."""
        place = np.full(len(self.lone), -1)
        place[index] = np.arange(len(index))
        pieces = []
        for piece in self.pieces:
            rows = place[piece.rows]
            kept = rows >= 0
            entries = kept.repeat(piece.lengths)
            columns, data = piece.columns[entries], piece.data[entries]
            pieces.append(Piece(rows[kept], piece.lengths[kept], columns, data))
        heavy = self.heavy.take(index, axis=0)
        return Packed(heavy, pieces, self.columns, self.lone[index], self.diagonal[index])

    def mapped(self, function: Callable[[np.ndarray], np.ndarray]) -> Packed:
        """With this function of the sparse entries in their place."""
        pieces = [replace(piece, data=function(piece.data)) for piece in self.pieces]
        return replace(self, pieces=pieces, lone=function(self.lone))

    @lazy
    def single(self) -> Packed:
        return self.mapped(lambda data: data.astype(np.float32))

    def rows(self, index: np.ndarray | slice) -> np.ndarray:
        every = np.arange(len(self.lone))
        return np.array([self @ (every == i) for i in every[index]])

    def combine_sparse(self, x: np.ndarray) -> np.ndarray:
        """Z'x, with 0 for the heavy columns."""
        w = np.zeros(self.width, self.lone.dtype)
        x = x.astype(w.dtype, copy=False)
        for piece in self.pieces:
            terms = x.take(piece.rows).repeat(piece.lengths) * piece.data
            if QUICK_ADD_AT:
                np.add.at(w, piece.columns, terms)
            else:
                w += np.bincount(piece.columns, terms, self.width)
        return w

    def times_sparse(self, w: np.ndarray) -> np.ndarray:
        """Zw, without the heavy columns."""
        product = np.zeros_like(self.lone)
        for piece in self.pieces:
            terms = w.take(piece.columns, mode="wrap")  # The mode that checks least.
            terms *= piece.data
            product[piece.rows] = np.add.reduceat(terms, piece.starts)
        return product

    def combine(self, x: np.ndarray) -> np.ndarray:
        w = self.combine_sparse(x)
        w[: self.heavy.shape[1]] = x @ self.heavy
        return w

    def times(self, w: np.ndarray) -> np.ndarray:
        product = self.times_sparse(w)
        if self.heavy.size:
            product += self.heavy @ w[: self.heavy.shape[1]]
        return product

    def primal(self, x: np.ndarray, estimate: np.ndarray | None = None) -> np.ndarray:
        w, m = self.combine(x), self.heavy.shape[1]
        if estimate is not None and m:
            w[:m] = FastFactor(self.heavy).primal(x, estimate[:m])
        return w

    def times_error(self, w: np.ndarray) -> np.ndarray:
        size = self.mapped(np.abs).times_sparse(np.abs(w))
        size += np.abs(self.heavy) @ np.abs(w[: self.heavy.shape[1]])
        return relative_error(len(w)) * size

    def __matmul__(self, x: np.ndarray) -> np.ndarray:
        product = self.times(self.combine(x))
        product += self.lone * x
        return product


def heavy_columns(X: SparseRows, squares: np.ndarray) -> np.ndarray:
    """The few largest columns, if they would slow a solver; or else none."""
    most = min(MOST_HEAVY, 10 * len(X.data) // len(X) + 10, len(squares))
    largest = np.argpartition(-squares, most - 1)[:most]
    largest = largest[np.argsort(-squares[largest])]
    smaller = np.delete(squares, largest).sum() + squares[largest][::-1].cumsum()[::-1]
    count = np.flatnonzero(squares[largest] > HEAVY * smaller).max(initial=-1) + 1
    heavy = np.sort(largest[:count])
    row_size = np.delete(squares, heavy).sum() / len(X)
    return heavy if squares[heavy].sum() > HARMLESS_ROWS * row_size else heavy[:0]


def pack(X: SparseRows, heavy: np.ndarray, diagonal: np.ndarray) -> Packed:
    """Sparse columns are numbered from the rarest on, which keeps the busy part of w together."""
    dense = np.zeros((len(X), 0))
    if heavy.size:
        part, X = X.split(heavy)
        dense = part.toarray()
    counts = np.bincount(X.indices, minlength=X.shape[1])
    shared = np.flatnonzero(counts > 1)
    shared = shared[np.argsort(counts[shared].astype(np.min_scalar_type(len(X))), kind="stable")]
    number = np.full(len(counts), -1)
    number[shared] = len(heavy) + np.arange(len(shared))
    X = replace(X, indices=number.take(X.indices))
    is_lone = X.indices < 0
    lone = squared_lengths(X.where(is_lone))
    X = X.where(~is_lone)

    lengths = np.diff(X.indptr)
    order = np.argsort(lengths.astype(np.min_scalar_type(lengths.max())), kind="stable")
    order = order[lengths[order] > 0]
    cuts = np.flatnonzero(np.diff(lengths[order].cumsum() // PIECE)) + 1
    pieces = []
    for rows in np.split(order, cuts):
        entries = ranges(X.indptr[rows], X.indptr[rows + 1])
        pieces.append(Piece(rows, lengths[rows], X.indices.take(entries), X.data.take(entries)))
    return Packed(dense, pieces, np.append(heavy, shared), lone, diagonal)


def stacked(K: Packed) -> Callable[[np.ndarray], np.ndarray]:
    """A function that multiplies each row of an array by K.

    With the vectors side by side, an entry of X picks a whole row of them. Rows of X that have the
    same length then make one batched matrix product. X' is laid out in the same way.
    """
    columns = np.concatenate([piece.columns for piece in K.pieces])
    rows = np.concatenate([piece.rows.repeat(piece.lengths) for piece in K.pieces])
    data = np.concatenate([piece.data for piece in K.pieces])
    order = np.argsort(columns.astype(np.min_scalar_type(K.width)), kind="stable")
    # Its rows are in order of length too, since `pack` numbers the columns so.
    transposed = Piece(np.arange(K.width), np.bincount(columns), rows[order], data[order])
    by_row = [slab for piece in K.pieces for slab in slabs(piece)]
    by_column = list(slabs(transposed))

    def times(vectors: np.ndarray) -> np.ndarray:
        w = multiply(by_column, np.ascontiguousarray(vectors.T), K.width)
        return K.lone * vectors + multiply(by_row, w, len(K.lone)).T

    return times


def multiply(matrix: list[tuple], vectors: np.ndarray, height: int) -> np.ndarray:
    product = np.zeros((height, vectors.shape[1]), np.float32)
    for rows, columns, data in matrix:
        product[rows] = (data @ vectors.take(columns, axis=0, mode="clip"))[:, 0]
    return product


def slabs(piece: Piece) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """Rows of one length, with their columns and data. The piece's rows are in order of length."""
    lengths, firsts, counts = np.unique(piece.lengths, return_index=True, return_counts=True)
    for length, first, count in zip(lengths.tolist(), firsts.tolist(), counts.tolist()):
        entries = slice(piece.starts[first], piece.starts[first] + count * length)
        rows = piece.rows[first : first + count]
        columns = piece.columns[entries].reshape(count, length)
        data = piece.data[entries].reshape(count, 1, length)
        for some in cut(count, SLAB // length + 1):
            yield rows[some], columns[some], data[some]
