"""What all six models share: their parameters, the steps of `fit`, and their fitted attributes."""

from __future__ import annotations

import copy
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from ..formulations.machine import Machine
from ..kernels.rows import as_rows
from ..kernels.sparse import Rows
from ..qp.plans import Options
from ..qp.progress import Callback
from ..qp.solve import ConvergenceWarning, shortfall
from ..qp.threads import own_threads
from .checks import check_columns, check_params, check_weights, column_names
from .decision import Decision
from .sklearn_hooks import Hooks, NotFittedError, bridged, warn
from .training import Solver, TrainingSet

Self = TypeVar("Self", bound="Model")


@dataclass(eq=False, repr=False)
class Model(Hooks):
    kernel: str | Callable[..., Any] = "rbf"
    gamma: str | float = "spread"
    degree: int = 3
    coef0: float = 0.0
    scale: bool = False
    tol: float = 1e-3
    solver: str = "auto"
    selection: str = "second-order"
    shrinking: bool = True
    cache_size: float = 200
    max_iter: int = -1
    warm_start: bool = False
    verbose: bool = False

    _any_width = False  # True for a model from a LIBSVM file, which does not state its width.

    def fit(
        self: Self,
        X: Any,
        y: Any = None,
        sample_weight: Any = None,
        *,
        callback: Callback | None = None,
    ) -> Self:
        """Train on X of shape (n, d). `callback` gets a `Progress` after each step of a solver."""
        draft = copy.copy(self)  # Work on a copy, so that a failure leaves this model whole.
        for from_a_file in ("layout_", "_any_width"):
            vars(draft).pop(from_a_file, None)
        draft._fit_to(draft._prepare(X, y, sample_weight), callback)
        if short := [c for c in draft.certificates_ if not c.converged]:
            warn(shortfall(short[0]), ConvergenceWarning)
        self.__dict__ = draft.__dict__
        return self

    def _prepare(self, X: Any, y: Any, sample_weight: Any) -> TrainingSet:
        check_params(self.get_params())
        vars(self).pop("feature_names_in_", None)
        if (names := column_names(X)) is not None:
            self.feature_names_in_ = names
        X = as_rows(X)
        return TrainingSet(self, X, *self._targets(y, check_weights(sample_weight, len(X))))

    def _fit_to(self, data: TrainingSet, callback: Callback | None = None) -> None:
        options = Options(
            solver=self.solver,
            tol=self.tol,
            max_iter=None if self.max_iter == -1 else self.max_iter,
            shrinking=self.shrinking,
            second_order=self.selection == "second-order",
            cache_size=self.cache_size,
            callback=callback,
            verbose=self.verbose,
        )
        solve = Solver(data, options, getattr(self, "_ends", []) if self.warm_start else [])
        self._kernel, self._scaling, self._columns = data.kernel, data.scaling, data.columns
        self.shape_fit_, self.n_features_in_ = data.shape, data.shape[1]
        with own_threads():
            machines = self._train(data, solve)
        self._planes = np.array([m.w for m in machines]) if self.kernel == "linear" else None
        self.intercept_ = np.array([m.b for m in machines])
        self.certificates_ = [m.certificate for m in machines]
        self._ends = solve.ends
        # scikit-learn's checks take the look that finds a start optimal for an iteration.
        counts = np.maximum(solve.n_iter, 1).astype(np.int32)
        self.n_iter_: Any = counts if self._estimator_type == "classifier" else int(counts[0])
        self._decision = Decision(self)
        self.fit_status_ = int(not all(c.converged for c in self.certificates_))

    def _targets(self, y: Any, weight: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The checked targets, and the final weight of each row."""
        raise NotImplementedError

    def _train(self, data: TrainingSet, solve: Solver) -> list[Machine]:
        """Solve, and call `_keep_support`."""
        raise NotImplementedError

    def _keep_support(self, data: TrainingSet, coef: np.ndarray, C: Any, k: int = 1) -> None:
        """Keep the rows with a non-zero column of `coef`, by class and then in the user's order."""
        distinct = data.distinct
        coef = distinct.share_out(coef, np.broadcast_to(C, coef.shape))
        used = np.flatnonzero(coef.any(axis=0))
        classes = data.y[distinct.owner[used]] if k > 1 else np.zeros(len(used), int)
        used = used[np.argsort(classes * data.shape[0] + distinct.rows[used])]
        self.support_, self.dual_coef_ = distinct.rows[used].astype(np.int32), coef[:, used]
        self.n_support_ = np.bincount(classes, minlength=k).astype(np.int32)
        precomputed = self.kernel == "precomputed"
        self.support_vectors_: Rows = (
            np.empty((0, 0)) if precomputed else data.X[distinct.owner[used]]
        )

    def _evaluate(self, X: Any, finish: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        """`finish` applied to the outputs f(x), which have one column a machine."""
        self._require_fit()
        names, X = column_names(X), as_rows(X)
        check_columns(self, names, X.shape[1])
        return self._decision(X, finish)

    def _require_fit(self) -> None:
        if "_decision" not in vars(self):
            raise bridged(NotFittedError)(
                f"This {type(self).__name__} is not fitted yet: call fit first"
            )

    @property
    def gamma_(self) -> float:
        """The number that `gamma` came to; 0 for a kernel that has none."""
        self._require_fit()
        return self._kernel.gamma

    @property
    def coef_(self) -> np.ndarray:
        """w, one row a machine."""
        self._require_fit()
        if self._planes is None:
            raise AttributeError("coef_ is only available when using a linear kernel")
        coef = np.zeros((len(self._planes), self.n_features_in_))
        used = slice(self._planes.shape[1]) if self._columns is None else self._columns
        coef[:, used] = self._planes
        coef.flags.writeable = False
        return coef
