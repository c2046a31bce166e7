"""XX' for sparse X, laid out so that NumPy multiplies by it at nearly the speed of a C loop.

- A column with one entry only adds to the diagonal. Most columns of text are such.
- Rows go in order of length, so that the processor foresees where each one ends.
- Entries are float32, in pieces that stay in the cache through the three passes over each.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..arrays import cut
from ..rows.sparse import SparseRows, ranges, squared_lengths
from . import FastMatrix

PIECE = 2**16  # Entries.
SLAB = 4096  # Entries. The rows that they pick from many vectors stay in the cache.
QUICK_ADD_AT = np.lib.NumpyVersion(np.__version__) >= "1.25.0"  # Before, bincount is far quicker.


class Piece(NamedTuple):
    """Some rows, none of them empty."""

    rows: np.ndarray
    lengths: np.ndarray
    starts: np.ndarray
    columns: np.ndarray
    data: np.ndarray

    @classmethod
    def of(
        cls, rows: np.ndarray, lengths: np.ndarray, columns: np.ndarray, data: np.ndarray
    ) -> Piece:
        return cls(rows, lengths, lengths.cumsum() - lengths, columns, data)


class Packed(FastMatrix):
    """Q = XX' + diag(lone), where `pieces` hold the rows of X, which has `width` columns."""

    def __init__(self, pieces: list[Piece], width: int, lone: np.ndarray, diagonal: np.ndarray):
        self.pieces = pieces
        self.width = width
        self.lone = lone
        self.diagonal = diagonal

    def take(self, index: np.ndarray) -> FastMatrix:
        """No variable may come twice."""
        place = np.full(len(self.lone), -1)
        place[index] = np.arange(len(index))
        pieces = []
        for piece in self.pieces:
            rows = place[piece.rows]
            kept = rows >= 0
            entries = kept.repeat(piece.lengths)
            columns, data = piece.columns[entries], piece.data[entries]
            pieces.append(Piece.of(rows[kept], piece.lengths[kept], columns, data))
        return Packed(pieces, self.width, self.lone[index], self.diagonal[index])

    def rows(self, index: np.ndarray | slice) -> np.ndarray:
        every = np.arange(len(self.lone))
        return np.array([self @ (every == i) for i in every[index]])

    def __matmul__(self, x: np.ndarray) -> np.ndarray:
        x = x.astype(np.float32, copy=False)
        w = np.zeros(self.width, np.float32)
        for piece in self.pieces:
            terms = x.take(piece.rows).repeat(piece.lengths)
            terms *= piece.data
            if QUICK_ADD_AT:
                np.add.at(w, piece.columns, terms)
            else:
                w += np.bincount(piece.columns, terms, self.width)
        product = np.zeros(len(x), np.float32)
        for piece in self.pieces:
            terms = w.take(piece.columns, mode="wrap")  # The mode that checks least.
            terms *= piece.data
            product[piece.rows] = np.add.reduceat(terms, piece.starts)
        product += self.lone * x
        return product


def pack(X: SparseRows, diagonal: np.ndarray) -> Packed:
    """Its columns are numbered from the rarest on, which keeps the busy part of w together."""
    counts = np.bincount(X.indices)
    is_shared = counts > 1
    shared = np.flatnonzero(is_shared)
    number = np.zeros(len(counts), np.intp)
    number[shared[np.argsort(counts[shared])]] = np.arange(len(shared))

    kept = is_shared.take(X.indices)
    single = X.where(~kept)
    lone = squared_lengths(single).astype(np.float32)
    lengths = np.diff(X.indptr - single.indptr)

    order = np.argsort(lengths)
    order = order[lengths[order] > 0]
    cuts = np.flatnonzero(np.diff(lengths[order].cumsum() // PIECE)) + 1
    pieces = []
    for rows in np.split(order, cuts):
        entries = ranges(X.indptr[rows], X.indptr[rows + 1])
        entries = entries[kept.take(entries)]
        columns = number.take(X.indices.take(entries))
        pieces.append(
            Piece.of(rows, lengths[rows], columns, X.data.take(entries).astype(np.float32))
        )
    return Packed(pieces, len(shared), lone, diagonal)


class Slab(NamedTuple):
    """m rows of the same length."""

    rows: np.ndarray  # (m,)
    columns: np.ndarray  # (m, length)
    data: np.ndarray  # (m, 1, length)


class Stacked:
    """XX' times many vectors at once.

    With the vectors side by side, an entry of X picks a whole row of them. Rows of X that have the
    same length then make one batched matrix product. X' is laid out in the same way.
    """

    def __init__(self, K: Packed) -> None:
        self.K = K
        self.by_row = [slab for piece in K.pieces for slab in slabs(piece)]
        self.by_column = list(slabs(transposed(K)))

    def __call__(self, vectors: np.ndarray) -> np.ndarray:
        """K times each row of `vectors`."""
        w = multiply(self.by_column, np.ascontiguousarray(vectors.T), self.K.width)
        product = self.K.lone * vectors
        product += multiply(self.by_row, w, len(self.K.lone)).T
        return product


def multiply(matrix: list[Slab], vectors: np.ndarray, height: int) -> np.ndarray:
    product = np.zeros((height, vectors.shape[1]), np.float32)
    for rows, columns, data in matrix:
        product[rows] = (data @ vectors.take(columns, axis=0, mode="clip"))[:, 0]
    return product


def slabs(piece: Piece) -> Iterator[Slab]:
    """The piece's rows are in order of length."""
    lengths, firsts, counts = np.unique(piece.lengths, return_index=True, return_counts=True)
    for length, first, count in zip(lengths.tolist(), firsts.tolist(), counts.tolist()):
        entries = slice(piece.starts[first], piece.starts[first] + count * length)
        rows = piece.rows[first : first + count]
        columns = piece.columns[entries].reshape(count, length)
        data = piece.data[entries].reshape(count, 1, length)
        for some in cut(count, SLAB // length + 1):
            yield Slab(rows[some], columns[some], data[some])


def transposed(K: Packed) -> Piece:
    """All of X'. Its rows are in order of length, since `pack` numbers the columns so."""
    columns = np.concatenate([piece.columns for piece in K.pieces])
    rows = np.concatenate([piece.rows.repeat(piece.lengths) for piece in K.pieces])
    data = np.concatenate([piece.data for piece in K.pieces])
    order = np.argsort(columns.astype(np.min_scalar_type(K.width)), kind="stable")
    return Piece.of(np.arange(K.width), np.bincount(columns), rows[order], data[order])
