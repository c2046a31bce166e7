"""Tables in float32. Only the support vectors and the weights are rounded; sums stay double."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..engine.kernels import Kernel
from ..engine.rows.sparse import Rows, SparseRows, as_dense, take_columns
from ..estimators.fitted import Fitted

LARGE_WEIGHTS = 2000  # Of a machine's norm. Rounding such weights moves f by about 1e-4.


def weights_can_be_single(fitted: Fitted) -> bool:
    """Weights on a basis of nearly equal rows are huge and cancel, so they need every digit."""
    if fitted.planes is not None or not fitted.has_basis:
        return True
    return bool(np.linalg.norm(fitted.dual_coef, axis=1).max() < LARGE_WEIGHTS)


def centre_of(kernel: Kernel, vectors: Rows) -> np.ndarray:
    """A shift changes no distance, and keeps a large offset from using up float32's 7 digits."""
    centre = np.zeros(vectors.shape[1])
    if kernel.kind != "rbf" or not len(vectors):
        return centre
    full = np.arange(len(centre))
    if isinstance(vectors, SparseRows):
        columns, counts = np.unique(vectors.indices, return_counts=True)
        full = columns[counts == len(vectors)]
    if len(full):
        table = as_dense(take_columns(vectors, full))
        centre[full] = np.where(np.abs(table[0]) > 2 * np.ptp(table, axis=0), table[0], 0)
    return centre


def shifted(vectors: Rows, by: np.ndarray) -> Rows:
    if not isinstance(vectors, SparseRows):
        return vectors + by
    return with_entries(vectors, vectors.data + by[vectors.indices])


def with_entries(rows: SparseRows, data: np.ndarray) -> SparseRows:
    return SparseRows(data, rows.indices, rows.indptr, rows.shape)


def single(table: np.ndarray) -> np.ndarray:
    return table.astype(np.float32).astype(float)


def rounded(fitted: Fitted) -> Fitted:
    """The record that predicts as the float32 export does."""
    if fitted.planes is not None:
        return replace(fitted, planes=single(fitted.planes))
    centre = centre_of(fitted.kernel, fitted.support_vectors)
    near = shifted(fitted.support_vectors, -centre)
    near = with_entries(near, single(near.data)) if isinstance(near, SparseRows) else single(near)
    weights = single(fitted.dual_coef) if weights_can_be_single(fitted) else fitted.dual_coef
    return replace(fitted, support_vectors=shifted(near, centre), dual_coef=weights)
