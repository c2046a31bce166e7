"""A fitted model's outputs: f(x) = sum(coef K(support vector, x)) + b, or w.x + b if linear."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from ..kernels.sparse import Rows, SparseRows, as_dense, take_columns, with_width
from ..kernels.tiles import Basis, Frame, in_strips
from .pairs import places


class Decision:
    """The outputs of all of a model's machines, prepared once so that a single row is quick too."""

    def __init__(self, model: Any) -> None:
        self.kernel, self.scaling, self.d = model._kernel, model._scaling, model.n_features_in_
        self.planes, self.columns, self.intercept = model._planes, model._columns, model.intercept_
        # Rows go through in strips, so that memory does not grow with their number.
        self.height = 2**17 // (len(self.intercept) + min(self.d, 1000)) + 1
        self.work = len(self.intercept) * min(self.d, 1000)
        if self.planes is not None:
            return
        self.support, self.coef = model.support_, np.ascontiguousarray(model.dual_coef_.T)
        # A class's support vectors serve only its own pairs, so each class has its own sum.
        k = len(model.n_support_)
        self.ends = np.cumsum(model.n_support_).tolist() if k > 2 else [len(self.coef)]
        self.places = places(k, len(self.intercept)) if k > 2 else None
        if self.kernel.kind != "precomputed":
            self.frame = Frame(self.kernel, model.support_vectors_)
            self.basis = Basis(self.frame.lift(model.support_vectors_))
            self.height, self.work = min(2 * self.height, self.basis.height), self.basis.work

    def __call__(self, X: Rows, finish: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        """`finish` applied to the outputs f(x), which have one column a machine."""
        parts = {}

        def evaluate(rows: slice) -> None:
            f = self.outputs(X[rows])
            if not np.isfinite(f).all():
                row = rows.start + np.isfinite(f).all(axis=1).argmin()
                raise ValueError(f"the {self.kernel.kind} kernel overflows on row {row} of X")
            parts[rows.start] = finish(f)

        in_strips(evaluate, len(X), self.height, self.work)
        return np.concatenate([parts[start] for start in sorted(parts)])

    def outputs(self, X: Rows) -> np.ndarray:
        X, unseen = with_width(X, self.d)
        X = X if self.scaling is None else self.scaling.apply(X)
        f = self.by_kernel(X) if self.planes is None else self.by_planes(X)
        if self.kernel.kind == "rbf" and self.scaling is None and unseen.any():
            # A feature that was 0 all through training adds the same to every distance.
            f *= np.exp(-self.kernel.gamma * unseen)[:, None]
        return f + self.intercept

    def by_planes(self, X: Rows) -> np.ndarray:
        X = X if self.columns is None else take_columns(X, self.columns)
        if isinstance(X, SparseRows):
            return np.column_stack([X @ w for w in self.planes])
        return X @ self.planes.T

    def by_kernel(self, X: Rows) -> np.ndarray:
        if self.kernel.kind == "precomputed":
            tiles: Any = [(slice(0, len(self.coef)), as_dense(X)[:, self.support])]
        else:
            tiles = self.basis.tiles(self.frame.lift(X))
        sums, k = np.zeros((len(self.ends), len(X), self.coef.shape[1])), 0
        for columns, K in tiles:
            start, coef = 0, self.coef[columns]
            while start < len(coef):  # Class k's share of this tile.
                stop = min(self.ends[k] - columns.start, len(coef))
                sums[k] += K[:, start:stop] @ coef[start:stop]
                start, k = stop, k + (stop < len(coef))
        if self.places is None:
            return sums[0]
        table = sums.transpose(1, 0, 2).reshape(len(X), -1)
        return table.take(self.places[0], axis=1) + table.take(self.places[1], axis=1)
