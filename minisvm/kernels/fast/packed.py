"""XX' for sparse X, laid out so that NumPy multiplies by it at nearly the speed of a C loop.

- A column with one entry only adds to the diagonal. Most columns of text are such.
- Rows go in order of length, so that the processor foresees where each one ends.
- Entries are float32, in pieces that stay in the cache through the three passes over each.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...qp.matrices import Matrix
from ..sparse import SparseRows, ranges, squared_lengths

PIECE = 2**16  # Entries.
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


class Packed(Matrix):
    """Q = XX' + diag(lone), where `pieces` hold the rows of X, which has `width` columns."""

    def __init__(self, pieces: list[Piece], width: int, lone: np.ndarray, diagonal: np.ndarray):
        self.pieces = pieces
        self.width = width
        self.lone = lone
        self.diagonal = diagonal

    def take(self, index: np.ndarray) -> Matrix:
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
