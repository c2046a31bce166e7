"""The parameters of a model with a kernel, and the steps of its `fit`."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import numpy as np

from ..kernels.rows import as_rows
from ..kernels.sparse import Rows
from ..qp.methods import Options
from ..qp.problem import Solver
from ..qp.progress import Callback, ConvergenceWarning, shortfall
from ..qp.solve import threads
from .base import Estimator
from .checks import check_square, check_weights, column_names
from .fitted import Fitted
from .shortcuts import fast
from .sklearn_hooks import warn
from .solving import Solving, as_delivered
from .training import Targets, TrainingSet

Self = TypeVar("Self", bound="KernelModel")


@dataclass(eq=False, repr=False)
class KernelModel(Estimator):
    kernel: str | Callable[..., Any] = "rbf"
    gamma: str | float = "spread"
    degree: int = 3
    coef0: float = 0.0
    scale: bool | str = False
    tol: float = 1e-3
    solver: str | Solver = "auto"
    selection: str = "second-order"
    shrinking: bool = True
    cache_size: float = 200
    max_iter: int = -1
    warm_start: bool = False
    verbose: bool = False
    max_basis: int | None = None

    # Not parameters, but what a kind of model allows `TrainingSet` to do with its rows.
    has_free_intercept = True  # So the features may be centred.
    takes_monomials = True  # In place of a polynomial kernel.
    notices_constant_columns = False  # Or else scaling drops them.

    def omits_planes(self, X: Rows, classes: np.ndarray | None) -> bool:
        """Whether the model is to predict from its support vectors, though it could have a w."""
        return False

    @abstractmethod
    def targets(self, y: Any, sample_weight: np.ndarray) -> Targets:
        """Check y."""

    @abstractmethod
    def train(self, data: TrainingSet, solve: Solving) -> Fitted:
        """Apply a formulation to the data, and make `data.record` of its machines."""

    def fit(
        self: Self,
        X: Any,
        y: Any = None,
        sample_weight: Any = None,
        *,
        callback: Callback | None = None,
    ) -> Self:
        """Train on X of shape (n, d). `callback` gets a `Progress` after each step of a solver."""
        return self.fit_prepared(self.prepare(X, y, sample_weight), callback).keep_layout(X)

    def prepare(self, X: Any, y: Any = None, sample_weight: Any = None) -> TrainingSet:
        """The first half of `fit`: check the input. It does not depend on the penalties."""
        self.check_params()
        names = column_names(X)
        X = as_rows(X, keep_sparse=callable(self.kernel))
        check_square(X, self.kernel)
        targets = self.targets(y, check_weights(sample_weight, len(X)))
        return TrainingSet(self, X, targets, names)

    def fit_prepared(
        self: Self, data: TrainingSet, callback: Callback | None = None, quiet: bool = False
    ) -> Self:
        """The second half of `fit`. If `quiet`, a long or failed solve says nothing."""
        earlier = getattr(self, "_warm_starts", ()) if self.warm_start else ()
        n, d = data.shape
        with nullcontext() if data.plain else threads(work=n * n * (d + 2)):
            data = self.on_basis(data)
            if fast is not None and not (quiet or data.plain):
                callback = fast.with_notice(self, data, callback)
            solve = Solving(data, self.options(callback), earlier)
            fitted = self.train(data, solve)
        certificates = tuple(as_delivered(each, self.tol) for each in fitted.certificates)
        short = [certificate for certificate in certificates if not certificate.converged]
        if short and not quiet:
            warn(shortfall(short[0]), ConvergenceWarning)
        # scikit-learn's checks take the look that finds a start optimal for an iteration.
        n_iter = np.maximum(solve.n_iter, 1).astype(np.int32)
        n_iter = n_iter if self.task == "classifier" else np.array(n_iter.max())
        # `warm_start` may be set later, so keep the solutions unless they would dwarf the model.
        small = len(fitted.support) and sum(len(each.x) for each in solve.warm_starts) < 2**18
        self._warm_starts = solve.warm_starts if self.warm_start or small else []
        self.fitted_ = replace(fitted, certificates=certificates, n_iter=n_iter)
        return self

    def on_basis(self, data: TrainingSet) -> TrainingSet:
        """With `max_basis`, the training set for a model that keeps only so many rows."""
        if self.max_basis is None:
            return data
        if fast is None:
            raise ValueError(
                "max_basis needs minisvm's folders named 'fast', which this copy lacks; "
                "restore them, or use max_basis=None for the exact model"
            )
        return fast.reduced_set(self, data, self.max_basis)

    def options(self, callback: Callback | None) -> Options:
        return Options(
            solver=self.solver,
            tol=self.tol,
            max_iter=None if self.max_iter == -1 else self.max_iter,
            shrinking=self.shrinking,
            second_order=self.selection == "second-order",
            cache_size=self.cache_size,
            callback=callback,
            verbose=self.verbose,
        )
