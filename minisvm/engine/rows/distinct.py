"""Merging equal rows into one row with their total weight, and sharing its multiplier out again.

The problem is the same, and often much smaller. The distinct rows are also put in an order that
depends only on their values. So k copies and weight k, or any two orders of the rows, reach the
solver as the same numbers, and give the same model to the last digit.
"""

import numpy as np

from ...qp.matrices import EPS
from .. import cut
from .sparse import Rows, SparseRows, take_rows


def sorted_with_copies(X: Rows, y: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """These rows in that order, by class if y holds classes; and which repeat the one before."""
    key = fingerprint(X)[rows]
    if y.dtype.kind == "f":
        key = key + y[rows]
    # Scrambling the bits makes the order look random, so any run of rows is a fair sample.
    order = np.argsort(key.view(np.uint64) * np.uint64(0x9E3779B97F4A7C15))
    if y.dtype.kind != "f":
        order = order[np.argsort(y[rows[order]].astype(np.int16), kind="stable")]
    rows, key = rows[order], key[order]
    copy = np.append(False, (key[1:] == key[:-1]) & (y[rows[1:]] == y[rows[:-1]]))
    suspects = np.flatnonzero(copy)
    for some in (suspects[part] for part in cut(len(suspects), 1024)):
        copy[some] = equal_rows(take_rows(X, rows[some]), take_rows(X, rows[some - 1]))
    return rows, copy


class Distinct:
    """The rows of positive weight. Unless it `merges` them, they stay in the user's order."""

    def __init__(self, X: Rows, y: np.ndarray, weight: np.ndarray, merges: bool) -> None:
        rows = np.flatnonzero(weight)
        rows, copy = sorted_with_copies(X, y, rows) if merges else (rows, np.zeros(len(rows), bool))
        self.starts = np.flatnonzero(~copy)
        self.rows = rows  # The user's rows that take part.
        self.owner = np.cumsum(~copy) - 1  # For each of those, the solver's row.
        self.first = rows[self.starts]  # For each of the solver's rows, one of the user's.
        self.row_weight = weight[rows]
        self.weight = self.total(weight)

    def total(self, values: np.ndarray) -> np.ndarray:
        """For each of the solver's rows, the sum of `values` over the user's."""
        return np.add.reduceat(values[self.rows], self.starts)

    def share_out(self, alpha: np.ndarray, C: np.ndarray) -> np.ndarray:
        """The multipliers of `rows`. Copies fill up in turn, to keep the support small."""
        if len(self.rows) == len(self.first):
            return alpha
        weight = self.row_weight
        C = np.broadcast_to(C, alpha.shape)
        full = np.abs(alpha) >= C * self.weight * (1 - 2 * EPS)
        shares = np.where(full, np.copysign(C, alpha), 0).take(self.owner, axis=-1) * weight
        partly = ((alpha != 0) & ~full).any(axis=0)
        copies = np.flatnonzero(partly[self.owner])
        owner = self.owner[copies]
        size, C = np.abs(alpha[:, owner]), C[:, owner]
        before = sums_before(weight[copies], owner)
        left = size - np.where(before > 0, C, 0) * before  # C may be infinite.
        # What only rounding leaves over is no share.
        share = np.where(left > 2 * EPS * size, np.minimum(left, C * weight[copies]), 0)
        share = np.copysign(share, alpha[:, owner]) + 0.0
        shares[:, copies] = np.where(full[:, owner], shares[:, copies], share)
        return shares


def sums_before(values: np.ndarray, run: np.ndarray) -> np.ndarray:
    """For each entry, the sum of the earlier ones in its run, by doubling the reach of each sum.

    Differences of one running sum would lose small weights beside large ones.
    """
    sums = np.zeros(len(values))
    sums[1:] = np.where(run[1:] == run[:-1], values[:-1], 0)
    reach = 1
    while (same := run[reach:] == run[:-reach]).any():
        sums[reach:] += np.where(same, sums[:-reach], 0)
        reach *= 2
    return sums


def fingerprint(X: Rows) -> np.ndarray:
    """One number a row: equal for equal rows, and almost surely different for others."""
    if isinstance(X, SparseRows):
        return X.row_sums(X.data * X.of_column(lambda column: np.sin(column + 1.0)))
    # Not a BLAS product, whose rounding depends on the row's place in the array.
    return np.einsum("ij,j->i", X, np.sin(np.arange(X.shape[1]) + 1.0) / X.shape[1]) + 0.0


def equal_rows(A: Rows, B: Rows) -> np.ndarray:
    if not (isinstance(A, SparseRows) and isinstance(B, SparseRows)):
        return np.equal(np.asarray(A), np.asarray(B)).all(axis=1)
    equal = np.diff(A.indptr) == np.diff(B.indptr)
    A, B = A[equal], B[equal]
    equal[equal] = A.row_sums((A.data != B.data) | (A.indices != B.indices)) == 0
    return equal
