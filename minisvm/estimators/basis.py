"""`max_basis`: the usual formulations, on the kernel matrix of a model that keeps few rows."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, cast

import numpy as np

from ..engine.kernels import Kernel
from ..engine.kernels.features import Features
from ..engine.kernels.gram import Gram, gram
from ..engine.kernels.reduced import Span, StreamedFactor
from ..engine.matrices import FastFactor, FastMatrix
from ..engine.solvers.streamed_round import most_held
from ..formulations.machine import Machine, NoMargin
from .basis_rows import choose_rows
from .training import Coefficients, Parameters, Support, TrainingSet

MOST_BASIS = 5000  # Rows. Each Newton step is cubic in their number.


class ReducedSet(TrainingSet):
    """A training set for machines whose w lies in the span of one basis."""

    def __init__(self, model: Parameters, data: TrainingSet, size: int) -> None:
        vars(self).update(vars(data))
        self.max_basis = size
        n = len(data.y)
        size = min(size, n)
        check_request(model, data.kernel, size)
        self.features = Features()
        self.Z = None
        K = cast(Gram, gram(data.kernel, data.X))
        self.span = Span(K, choose_rows(model, data, K, size))
        self.factor: FastFactor = StreamedFactor(self.span, K, np.arange(n))
        width = len(self.span.rows)
        many = data.classes is not None and len(data.classes) > 2
        needs_all = model.solver not in ("auto", "newton")
        if needs_all:
            check_held_size(model, n * width)
        # Keep features that are no larger than the rows, or fit the cache and serve many pairs.
        fits_cache = 8 * n * width <= model.cache_size * 2**20
        if needs_all or width <= K.lifted.rows.shape[1] or (many and fits_cache):
            self.factor = self.factor.held(np.arange(n))

    def gram(self, rows: np.ndarray | None = None) -> FastMatrix:
        rows = np.arange(len(self.y)) if rows is None else rows
        if isinstance(self.factor, StreamedFactor) and len(rows) <= most_held(self.factor.width):
            return self.factor.held(rows)
        return self.factor.take(rows)

    def train(self, formulation: Callable[[FastMatrix], Machine], rows: Any = None) -> Machine:
        try:
            machine = super().train(formulation, rows)
        except NoMargin as error:  # The answer is w = 0, which the pilot's was not.
            raise ValueError(
                f"no model on {len(self.span.rows)} basis rows has a margin beyond rounding "
                f"error: raise nu, lower gamma, or raise max_basis, got {self.max_basis}"
            ) from error
        gap = machine.certificate.duality_gap
        if gap is not None:
            gap += 2 * self.span.skew * float(np.square(cast(np.ndarray, machine.w)).sum())
        certificate = machine.certificate._replace(duality_gap=gap, basis=len(self.span.rows))
        return machine._replace(certificate=certificate)

    def outputs(self, machine: Machine, trained: np.ndarray, rows: np.ndarray) -> np.ndarray:
        return self.factor.take(rows).times(cast(np.ndarray, machine.w)) + machine.b

    def keep(self, machines: list[Machine], coefficients: Coefficients) -> Support:
        """Every machine has a coefficient for every row of the basis."""
        rows = self.span.rows
        dual_coef = self.span.coefficients(np.array([machine.w for machine in machines]))
        return self.by_class(self.user_rows[rows], rows, dual_coef)


def check_request(model: Parameters, kernel: Kernel, size: int) -> None:
    if kernel.kind == "linear":
        raise ValueError(
            "max_basis must be None with kernel='linear': that model predicts from w alone, and "
            "its fit already takes time in proportion to the rows"
        )
    if kernel.convexity != "known":
        got = "a function" if callable(kernel.kind) else repr(kernel.kind)
        got += f" with coef0={kernel.coef0}" if kernel.kind == "poly" else ""
        raise ValueError(
            "max_basis needs a kernel that is known to be an inner product: 'rbf', or 'poly' with "
            f"coef0 >= 0; got {got}"
        )
    if np.isinf(getattr(model, "C", 1)):
        raise ValueError("max_basis needs a finite C, as a few rows seldom give a hard margin")
    if size > MOST_BASIS:
        raise ValueError(f"max_basis must be at most {MOST_BASIS}, got {model.max_basis}")


def check_held_size(model: Parameters, numbers: int) -> None:
    megabytes = 8 * numbers / 2**20
    if megabytes > model.cache_size:
        raise ValueError(
            f"with max_basis, solver={model.solver!r} holds {megabytes:.0f} MB of features here, "
            f"more than cache_size={model.cache_size}; use solver='auto', which holds few"
        )
