"""A fitted model's outputs: f(x) = sum(alpha K(support vector, x)) + b, or w.phi(x) + b."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

import numpy as np

from ..kernels.sparse import Rows, SparseRows, as_dense, with_width
from ..kernels.values import kernel_values
from ..qp.arrays import RowError, cut
from .pairs import places

if TYPE_CHECKING:
    from .fitted import Fitted

Finish = Callable[[np.ndarray], np.ndarray]
AT_ONCE = 2**17  # Numbers. Rows go through in strips, so that memory does not grow with them.


def decision_of(fitted: Fitted) -> Decision:
    from .shortcuts import fast  # Here, since the fast code extends the class below.

    if fast is None or fitted.plain or callable(fitted.kernel.kind):
        return Decision(fitted)
    return fast.TiledDecision(fitted)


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

    def __call__(self, X: Rows, finish: Finish) -> np.ndarray:
        """`finish` applied to the outputs f(x), which have one column a machine."""
        parts = {}

        def evaluate(rows: slice) -> None:
            with np.errstate(over="ignore", invalid="ignore"):
                f = self.outputs(X[rows])
            if not np.isfinite(f).all():
                row = rows.start + np.isfinite(f).all(axis=1).argmin()
                raise RowError(
                    f"the {self.fitted.kernel.kind} kernel overflows", row, "on row {} of X"
                )
            parts[rows.start] = finish(f)

        self.in_strips(evaluate, len(X))
        return np.concatenate([parts[start] for start in sorted(parts)])

    def in_strips(self, task: Callable[[slice], None], n: int) -> None:
        for rows in cut(n, self.height):
            task(rows)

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
        Z = self.fitted.features.apply(self.fitted.kernel, X)
        if isinstance(Z, SparseRows):
            return np.column_stack([Z @ w for w in planes])
        return Z @ planes.T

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
        """K(X, support vectors), in pieces from left to right. Here it is all one piece."""
        fitted = self.fitted
        everything = slice(0, len(fitted.support))
        if not everything.stop:
            return []
        if fitted.kernel.kind == "precomputed":
            return [(everything, as_dense(X)[:, fitted.support])]
        return [(everything, kernel_values(fitted.kernel, X, fitted.support_vectors))]
