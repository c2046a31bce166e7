"""Merging equal rows into one row with their total weight, and sharing its multiplier out again.

The problem is the same, and often much smaller. The distinct rows are also put in an order that
depends only on their values. So k copies and weight k, or any two orders of the rows, reach the
solver as the same numbers, and give the same model to the last digit.
"""

from __future__ import annotations

import numpy as np

from ..kernels.sparse import Rows, SparseRows, take_rows
from ..qp.threads import cut


class Distinct:
    """The distinct (row, target) pairs of positive weight, sorted by class if y holds classes."""

    def __init__(self, X: Rows, y: np.ndarray, weight: np.ndarray, merge: bool) -> None:
        rows = np.flatnonzero(weight)
        key = fingerprint(X)[rows] if merge else rows.astype(float)
        if y.dtype.kind == "f":
            key = key + y[rows]
        # Scrambling the bits makes the order look random, so any run of rows is a fair sample.
        order = np.argsort(key.view(np.uint64) * np.uint64(0x9E3779B97F4A7C15))
        if y.dtype.kind != "f":
            order = order[np.argsort(y[rows[order]].astype(np.int16), kind="stable")]
        rows, key = rows[order], key[order]
        copy = np.append(False, merge & (key[1:] == key[:-1]) & (y[rows[1:]] == y[rows[:-1]]))
        suspects = np.flatnonzero(copy)
        for some in (suspects[part] for part in cut(len(suspects), 1024)):
            copy[some] = equal_rows(take_rows(X, rows[some]), take_rows(X, rows[some - 1]))
        starts = np.flatnonzero(~copy)
        self.rows, self.owner, self.row_weight = rows, np.cumsum(~copy) - 1, weight[rows]
        self.first, self.starts = rows[starts], starts
        self.weight = np.add.reduceat(self.row_weight, starts)

    def share_out(self, coef: np.ndarray, C: np.ndarray) -> np.ndarray:
        """Coefficients for `rows`. Copies fill up one after another, to keep the support small."""
        if len(self.rows) == len(self.first):
            return coef
        total = np.cumsum(self.row_weight) - self.row_weight
        before = total - total[self.starts][self.owner]
        coef, C = coef[..., self.owner], C[..., self.owner]
        needed = np.maximum(np.abs(coef) / C, 1e-200)  # The weight that it takes to carry coef.
        left = needed - before
        return coef * np.where(left > 1e-9 * needed, np.minimum(left, self.row_weight) / needed, 0)


def fingerprint(X: Rows) -> np.ndarray:
    """One number a row: equal for equal rows, and almost surely different for others."""
    if isinstance(X, SparseRows):
        return X.row_sums(X.data * np.sin(X.indices + 1.0))
    # Not a BLAS product, whose rounding depends on the row's place in the array.
    return np.einsum("ij,j->i", X, np.sin(np.arange(X.shape[1]) + 1.0) / X.shape[1]) + 0.0


def equal_rows(A: Rows, B: Rows) -> np.ndarray:
    if not (isinstance(A, SparseRows) and isinstance(B, SparseRows)):
        return np.equal(np.asarray(A), np.asarray(B)).all(axis=1)
    equal = np.diff(A.indptr) == np.diff(B.indptr)
    A, B = A[equal], B[equal]
    equal[equal] = A.row_sums((A.data != B.data) | (A.indices != B.indices)) == 0
    return equal
