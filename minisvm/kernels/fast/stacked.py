"""XX' for sparse X, times many vectors at once.

With the vectors side by side, an entry of X picks a whole row of them. Rows of X that have the same
length then make one batched matrix product. X' is laid out in the same way, column by column.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ...qp.arrays import cut
from .packed import Packed, Piece

BATCH = 4096  # Entries. The rows that they pick stay in the cache.


class Batch(NamedTuple):
    """m rows of the same length."""

    rows: np.ndarray  # (m,)
    columns: np.ndarray  # (m, length)
    data: np.ndarray  # (m, 1, length)


class Stacked:
    def __init__(self, K: Packed) -> None:
        self.K = K
        self.by_row = [batch for piece in K.pieces for batch in batches(piece)]
        self.by_column = list(batches(transposed(K)))

    def __call__(self, vectors: np.ndarray) -> np.ndarray:
        """K times each row of `vectors`."""
        w = multiply(self.by_column, np.ascontiguousarray(vectors.T), self.K.width)
        product = self.K.lone * vectors
        product += multiply(self.by_row, w, len(self.K.lone)).T
        return product


def multiply(matrix: list[Batch], vectors: np.ndarray, height: int) -> np.ndarray:
    product = np.zeros((height, vectors.shape[1]), np.float32)
    for rows, columns, data in matrix:
        product[rows] = (data @ vectors.take(columns, axis=0, mode="clip"))[:, 0]
    return product


def batches(piece: Piece) -> Iterator[Batch]:
    """The piece's rows are in order of length."""
    lengths, firsts, counts = np.unique(piece.lengths, return_index=True, return_counts=True)
    for length, first, count in zip(lengths.tolist(), firsts.tolist(), counts.tolist()):
        entries = slice(piece.starts[first], piece.starts[first] + count * length)
        rows = piece.rows[first : first + count]
        columns = piece.columns[entries].reshape(count, length)
        data = piece.data[entries].reshape(count, 1, length)
        for some in cut(count, BATCH // length + 1):
            yield Batch(rows[some], columns[some], data[some])


def transposed(K: Packed) -> Piece:
    """All of X'. Its rows are in order of length, since `pack` numbers the columns so."""
    columns = np.concatenate([piece.columns for piece in K.pieces])
    rows = np.concatenate([piece.rows.repeat(piece.lengths) for piece in K.pieces])
    data = np.concatenate([piece.data for piece in K.pieces])
    order = np.argsort(columns.astype(np.min_scalar_type(K.width)), kind="stable")
    return Piece.of(np.arange(K.width), np.bincount(columns), rows[order], data[order])
