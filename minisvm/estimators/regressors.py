"""The two regression models."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..formulations.machine import Machine
from ..formulations.regression import epsilon_svr, nu_svr
from .base import Model
from .checks import check_targets, check_weights
from .training import Solver, TrainingSet


@dataclass(eq=False, repr=False)
class Regressor(Model):
    C: float = 1.0

    _estimator_type = "regressor"

    def _targets(self, y: Any, weight: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return check_targets(y, len(weight)), weight

    def predict(self, X: Any) -> np.ndarray:
        return self._evaluate(X, np.ravel)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """R^2: 1 for a perfect fit, 0 for one no better than the mean."""
        return self._score(self.predict(X), y, sample_weight)

    def _score(self, f: np.ndarray, y: Any, sample_weight: Any) -> float:
        y, weight = check_targets(y, len(f)), check_weights(sample_weight, len(f))
        error, total = weight @ (y - f) ** 2, weight @ (y - np.average(y, weights=weight)) ** 2
        return float(1 - error / total if total else error == 0)


@dataclass(eq=False, repr=False)
class SVR(Regressor):
    """The flattest function, less C for each unit by which a target is over epsilon from it."""

    epsilon: float = 0.1

    def _train(self, data: TrainingSet, solve: Solver) -> list[Machine]:
        machine = data.train(
            lambda K: epsilon_svr(K, data.y, data.weight, self.C, self.epsilon, solve)
        )
        self._keep_support(data, machine.coef[None], machine.C)
        return [machine]


@dataclass(eq=False, repr=False)
class NuSVR(Regressor):
    """SVR that finds its own epsilon, so that at most nu of the weight lies outside the tube."""

    nu: float = 0.5

    def _train(self, data: TrainingSet, solve: Solver) -> list[Machine]:
        if np.isinf(self.C):
            raise ValueError("C must be finite for NuSVR, got inf")
        machine = data.train(lambda K: nu_svr(K, data.y, data.weight, self.C, self.nu, solve))
        self.epsilon_ = machine.width
        self._keep_support(data, machine.coef[None], machine.C)
        return [machine]
