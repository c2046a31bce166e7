"""The steps of `fit`, for a model with a kernel."""

from __future__ import annotations

from abc import abstractmethod
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from ..engine.plans import Options
from ..engine.progress import Callback
from ..engine.rows import as_rows
from ..engine.threads import own_threads
from ..qp.certificate import Certificate
from ..qp.solve import ConvergenceWarning, shortfall
from .basis import ReducedSet
from .checks import check_square, check_weights, column_names, time_unit
from .fitted import Fitted
from .sklearn_hooks import warn
from .solving import FitSolver, with_notice
from .training import Parameters, Targets, TrainingSet

Self = TypeVar("Self", bound="KernelModel")


class KernelModel(Parameters):
    @abstractmethod
    def targets(self, y: Any, sample_weight: np.ndarray) -> Targets:
        """Check y."""

    @abstractmethod
    def train(self, data: TrainingSet, solve: FitSolver) -> Fitted:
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
        self.fit_prepared(self.prepare(X, y, sample_weight), callback)
        # New rows must be encoded from their table, or count time, as these did.
        layout, unit = getattr(getattr(X, "table", None), "layout", None), time_unit(X)
        if isinstance(layout, dict) or unit:
            self.fitted_ = replace(self.fitted_, layout=None if unit else layout, time_unit=unit)
        return self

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
        earlier = getattr(self, "_warm_starts", {}) if self.warm_start else {}
        n, d = data.shape
        with own_threads(work=n * n * (d + 2)):
            if self.max_basis is not None and self.shares_a_basis:
                data = ReducedSet(self, data, self.max_basis)
            if not quiet:
                callback = with_notice(self, data, callback)
            solve = FitSolver(self.options(callback), earlier)
            fitted = self.train(data, solve)
        certificates = tuple(map(self.delivered, fitted.certificates))
        short = [certificate for certificate in certificates if not certificate.converged]
        if short and not quiet:
            warn(shortfall(short[0]), ConvergenceWarning)
        # scikit-learn's checks take the look that finds a start optimal for an iteration.
        n_iter = np.array([max(solve.n_iter[k], 1) for k in sorted(solve.n_iter)] or [1], np.int32)
        n_iter = n_iter if self.task == "classifier" else np.array(n_iter.max())
        # `warm_start` may be set later, so keep the solutions unless they would dwarf the model.
        size = sum(each.x.size for each in solve.warm_starts.values())
        small = len(fitted.support) and size < 2**18
        self._warm_starts = solve.warm_starts if self.warm_start or small else {}
        self.fitted_ = replace(fitted, certificates=certificates, n_iter=n_iter)
        return self

    def delivered(self, proof: Certificate) -> Certificate:
        """Most are within tol as they stand, and many classes have thousands of them."""
        stands = proof.kkt_violation + proof.rounding_error <= proof.tol <= self.tol
        return proof if stands else proof.as_delivered(self.tol)

    def options(self, callback: Callback | None) -> Options:
        return Options(
            solver=self.solver,
            tol=self.tol,
            max_iter=None if self.max_iter == -1 else self.max_iter,
            second_order=self.selection == "second-order",
            shrinking=self.shrinking,
            cache_size=self.cache_size,
            verbose=self.verbose,
            counts_passes=self.counts_passes,
            callback=callback,
        )
