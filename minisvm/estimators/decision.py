"""Evaluating a fitted model: f(x) = sum(coef K(support vector, x)), or w.x for the linear kernel."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from ..kernels.sparse import Rows, SparseRows, as_dense, take_columns, with_width
from ..kernels.threads import own_threads
from ..kernels.tiles import Basis, Frame, cut
from .pairs import places


class Decision:
    """The outputs of all of a model's machines, prepared once so that a single row is quick too."""

    def __init__(self, model: Any) -> None:
        self.kernel, self.scaling, self.d = model._kernel, model._scaling, model.n_features_in_
        self.planes, self.columns, self.intercept = model._planes, model._columns, model.intercept_
        if self.planes is not None:
            return
        self.support, self.coef = model.support_, np.ascontiguousarray(model.dual_coef_.T)
        ends = np.cumsum(model.n_support_).tolist()
        # A class's support vectors serve only its own pairs, so each class has its own product.
        self.spans = [slice(None)] if len(ends) <= 2 else list(map(slice, [0, *ends], ends))
        self.places = places(len(ends), len(self.intercept))
        if self.kernel.kind != "precomputed":
            self.frame = Frame(self.kernel, model.support_vectors_)
            lifted = self.frame.lift(model.support_vectors_)
            self.bases = [Basis(lifted[span]) for span in self.spans]

    def batches(self, X: Rows) -> Iterator[np.ndarray]:
        """The outputs, a batch of rows at a time, so that memory does not grow with the rows."""
        width = len(self.intercept) + min(max(X.shape[1], self.d), 2000)
        for rows in cut(len(X), 2**21 // width + 1):
            part, unseen = with_width(X[rows], self.d)
            part = part if self.scaling is None else self.scaling.apply(part)
            with own_threads(), np.errstate(over="ignore", invalid="ignore"):
                f = self.by_kernel(part) if self.planes is None else self.by_planes(part)
                if self.kernel.kind == "rbf" and self.scaling is None and unseen.any():
                    # A feature that was 0 all through training adds the same to every distance.
                    f *= np.exp(-self.kernel.gamma * unseen)[:, None]
                f += self.intercept
            if not np.isfinite(f).all():
                row = rows.start + np.isfinite(f).all(axis=1).argmin()
                raise ValueError(f"the {self.kernel.kind} kernel overflows on row {row} of X")
            yield f

    def by_planes(self, X: Rows) -> np.ndarray:
        X = X if self.columns is None else take_columns(X, self.columns)
        if isinstance(X, SparseRows):
            return np.column_stack([X @ w for w in self.planes])
        return X @ self.planes.T

    def by_kernel(self, X: Rows) -> np.ndarray:
        if self.kernel.kind == "precomputed":
            sums = [as_dense(X)[:, self.support[span]] @ self.coef[span] for span in self.spans]
        else:
            A = self.frame.lift(X)
            sums = [B.times(A, self.coef[span]) for B, span in zip(self.bases, self.spans)]
        if len(sums) == 1:
            return sums[0]
        table = np.hstack(sums)
        return table[:, self.places[0]] + table[:, self.places[1]]
