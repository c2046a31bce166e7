"""From anything that users hold their data in, to checked rows of float64."""

from contextlib import suppress
from typing import Any

import numpy as np

from ...qp.arrays import as_floats
from .sparse import Rows, SparseRows, dense_unless_wide


class RowError(ValueError):
    """A fault in one row, so that a caller who knows the row's line in a file can say that."""

    def __init__(self, cause: str, row: int, place: str = "at row {}") -> None:
        super().__init__(cause, row, place)
        self.cause = cause
        self.row = int(row)
        self.place = place

    def __str__(self) -> str:
        return f"{self.cause} {self.place.format(self.row)}"


def as_numbers(value: Any, name: str) -> np.ndarray:
    """As `as_floats`, but every kind of missing value becomes NaN, for the caller to locate.

    Dates and durations are counted in their own unit.
    """
    with suppress(TypeError, ValueError):  # `as_floats` will say what is wrong.
        value = np.asanyarray(value.toarray() if hasattr(value, "toarray") else value)
    kind = value.dtype.kind if isinstance(value, np.ndarray) else None
    if kind == "c":
        raise ValueError(f"{name} must hold real numbers. Complex data not supported")
    if kind in ("m", "M", "O") and not (hasattr(value, "filled") and np.ma.is_masked(value)):
        value = np.asarray(value)
        missing = are_missing(value) if kind == "O" else np.isnat(value)
        value = np.where(missing, np.nan, value if kind == "O" else value.astype(float))
    return as_floats(name, value)


def are_missing(values: np.ndarray) -> np.ndarray:
    if values.dtype.kind in "mM":
        return np.isnat(values)
    return np.array([is_missing(value) for value in values.flat], bool).reshape(values.shape)


def is_missing(value: Any) -> bool:
    """None; or NaN, NaT or pandas's NA, which are not equal to themselves."""
    same = value == value
    return value is None or same is False or same is np.False_ or type(same).__name__ == "NAType"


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
        what = f"0 {'feature' if len(X) else 'sample'}(s) (shape={X.shape})"
        raise ValueError(f"{name} has {what} while a minimum of 1 is required.")
    values = X.data if isinstance(X, SparseRows) else X.reshape(-1)
    if not np.isfinite(values.min(initial=0)) or not np.isfinite(values.max(initial=0)):
        k = int(np.isfinite(values).argmin())
        i, j = divmod(k, X.shape[1])
        if isinstance(X, SparseRows):
            i, j = X.row_of_entry[k], X.indices[k]
        cause = f"{name} must hold no NaN, inf or other missing value, got {values[k]}"
        raise RowError(cause, i, f"at row {{}}, column {j}")
    return X
