"""From anything that users hold their data in, to checked rows of float64."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..arrays import RowError, as_numbers
from .sparse import Rows, SparseRows, dense_unless_wide


def as_rows(X: Any, name: str = "X", keep_sparse: bool = False) -> Rows:
    """A finite (n, d) array, or sparse rows. Some of the wording is what scikit-learn tests for."""
    if hasattr(X, "tocsr") and len(X.shape) == 2:  # A SciPy matrix, known without importing SciPy.
        X = X.tocsr(copy=True)
        X.sum_duplicates()
        data = as_numbers(X.data, name)
        X = SparseRows(data, X.indices.astype(np.int64), X.indptr.astype(np.int64), X.shape)
    if not isinstance(X, SparseRows):
        X = as_numbers(X, name)
    elif not keep_sparse:
        X = dense_unless_wide(X)
    if len(X.shape) != 2:
        raise ValueError(
            f"{name} must have 2 dimensions, got shape {X.shape}. Reshape your data: "
            f"{name}.reshape(-1, 1) for one feature, {name}.reshape(1, -1) for one row."
        )
    if 0 in X.shape:
        what = "feature" if len(X) else "sample"
        raise ValueError(
            f"{name} has 0 {what}(s) (shape={X.shape}) while a minimum of 1 is required."
        )
    values = X.data if isinstance(X, SparseRows) else X.reshape(-1)
    if not np.isfinite(values.min(initial=0)) or not np.isfinite(values.max(initial=0)):
        k = int(np.isfinite(values).argmin())
        i, j = (
            (X.row_of_entry[k], X.indices[k])
            if isinstance(X, SparseRows)
            else divmod(k, X.shape[1])
        )
        cause = f"{name} must hold no NaN, inf or other missing value, got {values[k]}"
        raise RowError(cause, i, f"at row {{}}, column {j}")
    return X
