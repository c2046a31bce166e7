"""A fitted model's outputs: f(x) = sum(alpha K(support vector, x)) + b, or w.phi(x) + b."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import cast

import numpy as np

from ..engine.arrays import RowError, lazy
from ..engine.kernels import BUILT_IN
from ..engine.kernels.tiles import Basis, Frame, in_strips, kernel_values
from ..engine.rows.sparse import Rows, SparseRows, as_dense, places_among, with_width
from .fitted import Fitted
from .pairs import places

Finish = Callable[[np.ndarray], np.ndarray]
AT_ONCE = 2**17  # Numbers. Rows go through in strips, so that memory does not grow with them.
WIDEST_TABLE = 2**22  # Columns. Up to here a table, not a search, finds each one's place.
LONG_ROW = 700  # Multiplications, above which a row is worth a NumPy call of its own.


def decision(fitted: Fitted) -> Decision:
    if "decision" not in fitted.prepared:
        fitted.prepared["decision"] = Decision(fitted)
    return cast(Decision, fitted.prepared["decision"])


class Decision:
    def __init__(self, fitted: Fitted) -> None:
        self.fitted = fitted
        machines = len(fitted.intercept)
        terms = len(fitted.support) if fitted.planes is None else fitted.planes.shape[1]
        self.height = AT_ONCE // (machines + min(terms, 1000)) + 1
        # A class's support vectors serve only its own pairs, so each class has its own sum.
        k = 1 if fitted.is_reduced else len(fitted.n_support)
        self.ends = np.cumsum(fitted.n_support).tolist() if k > 2 else [len(fitted.support)]
        self.places = places(k, machines) if k > 2 and fitted.planes is None else None
        self.alpha = np.ascontiguousarray(fitted.dual_coef.T) if fitted.planes is None else None
        self.work = machines * min(fitted.shape[1], 1000)
        self.basis = None
        if fitted.planes is None and fitted.kernel.kind in BUILT_IN:
            self.frame = Frame(fitted.kernel, fitted.support_vectors)
            self.basis = Basis(self.frame.lift(fitted.support_vectors))
            row_size = machines + min(fitted.shape[1], 1000)
            self.height = min(2 * (AT_ONCE // row_size + 1), self.basis.height)
            self.work = self.basis.work
        elif callable(fitted.kernel.kind):
            self.work = 0  # It may not be safe in threads.

    def __call__(self, X: Rows, finish: Finish) -> np.ndarray:
        """`finish` applied to the outputs f(x), which have one column a machine."""
        parts = {}

        def evaluate(rows: slice) -> None:
            f = self.outputs(X[rows])
            if not np.isfinite(f).all():
                row = rows.start + np.isfinite(f).all(axis=1).argmin()
                raise RowError(
                    f"the {self.fitted.kernel.kind} kernel overflows", row, "on row {} of X"
                )
            parts[rows.start] = finish(f)

        in_strips(evaluate, len(X), self.height, self.work)
        return np.concatenate([parts[start] for start in sorted(parts)])

    def outputs(self, X: Rows) -> np.ndarray:
        fitted, scaling = self.fitted, self.fitted.scaling
        X, unseen = with_width(X, fitted.shape[1])
        if scaling is not None:
            X = scaling.apply(X)
        f = self.by_kernel(X) if fitted.planes is None else self.by_planes(X, fitted.planes)
        unseen_counts = scaling is None or scaling.keeps_others
        if fitted.kernel.kind == "rbf" and unseen_counts and unseen.any():
            # A feature that was 0 all through training adds the same to every distance.
            f *= np.exp(-fitted.kernel.gamma * unseen)[:, None]
        return f + fitted.intercept

    def by_planes(self, X: Rows, planes: np.ndarray) -> np.ndarray:
        if isinstance(X, SparseRows) and self.sparse_planes is not None:
            return self.sparse_planes(X)
        Z = self.fitted.features.apply(self.fitted.kernel, X)
        if isinstance(Z, SparseRows):
            return np.column_stack([Z @ w for w in planes])
        return Z @ planes.T

    @lazy
    def sparse_planes(self) -> SparsePlanes | None:
        planes, features = self.fitted.planes, self.fitted.features
        if planes is None or not planes.size or features.columns is None:
            return None
        as_given = features.axes is None and features.centre is None
        return SparsePlanes(planes, features.columns, self.fitted.shape[1]) if as_given else None

    def by_kernel(self, X: Rows) -> np.ndarray:
        alpha = np.asarray(self.alpha)
        sums = np.zeros((len(self.ends), len(X), alpha.shape[1]))
        k = 0
        for columns, K in self.tiles(X):
            start = columns.start
            while start < columns.stop:  # Class k's share of this tile.
                stop = min(self.ends[k], columns.stop)
                sums[k] += K[:, start - columns.start : stop - columns.start] @ alpha[start:stop]
                k += stop < columns.stop
                start = stop
        if self.places is None:
            return sums[0]
        table = sums.transpose(1, 0, 2).reshape(len(X), -1)
        return table.take(self.places[0], axis=1) + table.take(self.places[1], axis=1)

    def tiles(self, X: Rows) -> Iterable[tuple[slice, np.ndarray]]:
        """K(X, support vectors), in pieces from left to right."""
        if self.basis is not None:
            return self.basis.tiles(self.frame.lift(X))
        fitted = self.fitted
        everything = slice(0, len(fitted.support))
        if not everything.stop:
            return []
        if fitted.kernel.kind == "precomputed":
            return [(everything, as_dense(X)[:, fitted.support])]
        return [(everything, kernel_values(fitted.kernel, X, fitted.support_vectors))]


class SparsePlanes:
    """Planes on the columns that training used, applied to sparse rows of all the columns."""

    def __init__(self, planes: np.ndarray, columns: np.ndarray, d: int) -> None:
        self.by_column = np.ascontiguousarray(planes.T)
        self.columns = columns
        self.table = None
        if d <= WIDEST_TABLE:
            self.table = np.full(d, -1, np.int32)
            self.table[columns] = np.arange(len(columns))

    def __call__(self, X: SparseRows) -> np.ndarray:
        """X @ planes.T. A column that training did not use counts for nothing."""
        W, table = self.by_column, self.table
        places = places_among(self.columns, X.indices) if table is None else table.take(X.indices)
        data = np.where(places < 0, 0, X.data)
        if len(data) * W.shape[1] <= LONG_ROW * len(X):
            return np.column_stack([X.row_sums(data * w[places]) for w in W.T])
        edges = X.indptr.tolist()
        rows = map(slice, edges, edges[1:])
        return np.array([data[row].dot(W.take(places[row], axis=0)) for row in rows])
