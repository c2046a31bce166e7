"""The Twin models. With a kernel, each is the linear one on the features K(X, basis)."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..engine.models.twin import Ridge, lower_function, twin_plane
from ..formulations.machine import Machine
from .fitted import Fitted
from .kernel_model import KernelModel
from .one_against_one import OneAgainstOne
from .pair_table import Pair
from .regressors import Regressor
from .solving import FitSolver
from .training import TrainingSet
from .twin_features import TwinFeatures


@dataclass(eq=False, repr=False)
class TwinModel(KernelModel):
    kernel: str | Callable[..., Any] = "linear"
    c1: float = 1.0
    c2: float = 1.0
    ridge: float | tuple[float, float] | None = None
    max_basis: int | None = 1000

    takes_monomials = False  # Its ridge is on the coefficients of the basis rows.

    def on_basis(self, data: TrainingSet) -> TrainingSet:
        return data  # Each pair of planes has a basis of its own.

    def ridges(self, features: TwinFeatures, rows_a_class: float) -> tuple[Ridge, Ridge]:
        """One for each plane."""
        if isinstance(self.ridge, (tuple, list)):
            return self.ridge[0], self.ridge[1]
        ridge = features.default_ridge(rows_a_class) if self.ridge is None else self.ridge
        return ridge, ridge

    @property
    def multipliers_(self) -> np.ndarray:
        """alpha in each dual: the rows of `dual_coef_`, and a column for every training row."""
        fitted = self.fitted_
        if fitted.multipliers is not None:
            return fitted.multipliers
        if fitted.planes is None:
            raise AttributeError("this model's file did not keep its multipliers")
        multipliers = np.zeros((len(fitted.dual_coef), fitted.shape[0]))
        multipliers[0::2, fitted.support] = fitted.dual_coef[0::2]
        multipliers[1::2, fitted.support] = -fitted.dual_coef[1::2]
        return multipliers

    def plane_values(self, X: Any) -> np.ndarray:
        """w.x + b for every plane: two columns, or two for each pair of classes."""
        return self.evaluate(X, lambda f: f)


@dataclass(eq=False, repr=False)
class TwinSVC(TwinModel, OneAgainstOne):
    """Two planes, each near one class and away from the other. A row goes to the smaller |f|.

    c1 is the penalty in the earlier class's plane, and c2 in the later one's. With
    rule="distance", a row goes to the smaller |f| / |w|.
    """

    loss: str = "hinge"
    rule: str = "value"

    def train_pair(self, data: TrainingSet, pair: Pair, solve: FitSolver) -> list[Machine]:
        features = TwinFeatures(data, pair.rows, pair.weight, pair.earlier, self.max_basis)
        X, weight = features.X, pair.weight
        ridge1, ridge2 = self.ridges(features, rows_a_class=data.copies[pair.rows].sum() / 2)
        first = twin_plane(X, pair.earlier, weight, self.c1, ridge1, self.loss, solve)
        second = twin_plane(X, ~pair.earlier, weight, self.c2, ridge2, self.loss, solve)
        return [features.restore(first), features.restore(second, negate=True)]


@dataclass(eq=False, repr=False)
class TwinSVR(Regressor, TwinModel):
    """A lower and an upper function, which `plane_values` gives. The prediction is their mean."""

    epsilon: float = 0.1

    def train(self, data: TrainingSet, solve: FitSolver) -> Fitted:
        rows, weight = np.arange(len(data.y)), data.weight
        features = TwinFeatures(data, rows, weight, rows >= 0, self.max_basis)
        X = features.X
        # Shrinking a prediction is an error, so with many columns the ridge stops growing.
        ridge1, ridge2 = self.ridges(features, max(data.copies.sum(), features.rows.shape[1]))
        lower = lower_function(X, data.y, weight, self.c1, self.epsilon, ridge1, solve)
        upper = lower_function(X, -data.y, weight, self.c2, self.epsilon, ridge2, solve)
        return data.record([features.restore(lower), features.restore(upper, negate=True)])
