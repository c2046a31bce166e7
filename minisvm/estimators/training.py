"""One call of `fit`: the rows as the formulations want them, and the solver as the user set it."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from ..formulations.machine import Machine
from ..kernels.functions import Kernel
from ..kernels.gram import gram, is_definite
from ..kernels.sparse import Rows, SparseRows, as_dense, dense_unless_wide, take_rows
from ..qp.matrices import Dense, Matrix, combine
from ..qp.plans import COSTLY, Options
from ..qp.problem import Problem
from ..qp.solve import Scale, Solution, solve
from .checks import check_square
from .distinct import Distinct
from .scaling import Scaling, resolve_gamma


class TrainingSet:
    """The distinct rows, with their weights and their kernel. A sweep over C can keep it."""

    def __init__(self, model: Any, X: Rows, y: np.ndarray, weight: np.ndarray) -> None:
        kind = model.kernel
        check_square(X, kind)
        self.shape, self.distinct = X.shape, Distinct(X, y, weight, merge=kind != "precomputed")
        first = self.distinct.first
        X = as_dense(X)[np.ix_(first, first)] if kind == "precomputed" else take_rows(X, first)
        self.scaling = Scaling.of(X) if model.scale else None
        self.X = X if self.scaling is None else self.scaling.apply(X)
        self.y, self.weight = y[first], self.distinct.weight
        uses_gamma = kind in ("rbf", "poly", "sigmoid")
        weight = self.weight
        if model.gamma == "scale" and hasattr(model, "class_weight_"):
            weight = weight / model.class_weight_[self.y]  # As in scikit-learn, which ignores them.
        gamma = resolve_gamma(model.gamma, self.X, weight) if uses_gamma else 0.0
        self.kernel = Kernel(kind, gamma, int(model.degree), float(model.coef0))
        # Linear models work on the columns in use, however many a sparse matrix claims to have.
        self.columns, self.features = None, self.X
        if kind == "linear" and isinstance(self.X, SparseRows):
            self.columns = np.unique(self.X.indices)
            self.features = dense_unless_wide(self.X.split(self.columns)[0])
        self.convex = True
        self._K: Matrix | None = None

    def gram(self) -> Matrix:
        if self._K is None:
            self._K = gram(self.kernel, self.features)
            self.convex = is_definite(self.kernel, self._K)
        return self._K

    def keep_kernel(self, megabytes: float) -> None:
        """Compute the whole kernel matrix once, if it fits and is costly."""
        fits = 8 * len(self.y) ** 2 <= megabytes * 2**20
        if fits and self.kernel.kind != "linear" and self.gram().cost > COSTLY:
            self._K = Dense(self.gram().dense())

    def train(
        self, formulation: Callable[[Matrix], Machine], rows: Any = None, centre: bool = True
    ) -> Machine:
        """Apply a formulation to the kernel matrix of some rows; find w if the kernel is linear."""
        if self.kernel.kind != "linear":
            whole = rows is None or len(rows) == len(self.y)
            return formulation(self.gram() if whole else self.gram().take(rows))
        X = self.features if rows is None or len(rows) == len(self.y) else self.features[rows]
        if isinstance(X, SparseRows):
            machine = formulation(gram(self.kernel, X))
            return machine._replace(w=X.combine(machine.coef))
        # Where the multipliers sum to 0, a shift only moves b, but it would cost K its digits.
        sample = X[:: len(X) // 256 + 1]
        mean = sample.mean(axis=0)
        if centre and (np.abs(mean) > 2 * np.ptp(sample, axis=0)).any():
            X = X - mean
        else:
            mean[:] = 0
        machine = formulation(gram(self.kernel, X))
        w = combine(machine.coef, X) if machine.w is None else machine.w
        return machine._replace(w=w, b=machine.b - w @ mean)


class Solver:
    """Solves the QPs of one fit in turn, each from its counterpart in the fit before, if any."""

    def __init__(self, data: TrainingSet, options: Options, earlier: list[tuple]) -> None:
        self.data, self.options, self.earlier = data, options, iter(earlier)
        self.ends: list[tuple] = []
        self.n_iter: list[int] = []

    def __call__(self, qp: Problem, scale: Scale | None) -> Solution:
        qp.convex = self.data.convex
        result = solve(qp, self.options, warm_point(qp, *next(self.earlier, (None, None))), scale)
        self.ends.append((result.x, qp.upper - qp.lower))
        self.n_iter.append(result.n_iter)
        return result


def warm_point(qp: Problem, x: np.ndarray | None, room: np.ndarray | None) -> np.ndarray | None:
    """An earlier solution, in which the multipliers that were full follow their new bounds."""
    if x is None or len(x) != len(qp.p):
        return None
    bound = np.where(x > 0, qp.upper, qp.lower)
    return np.where((np.abs(x) == room) & np.isfinite(bound), bound, x)
