"""What every regressor shares, and the two classic ones."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..engine.models.classic import train_nu_svr, train_svr
from .base import Estimator, shown
from .checks import check_targets, check_weights
from .fitted import Fitted
from .kernel_model import KernelModel
from .solving import FitSolver
from .training import Targets, TrainingSet


class Regressor(Estimator):
    task = "regressor"

    def targets(self, y: Any, sample_weight: np.ndarray) -> Targets:
        return Targets(check_targets(y, len(sample_weight)), sample_weight)

    def predict(self, X: Any) -> np.ndarray:
        """The output of its machine; the mean, if it has several."""
        return self.evaluate(X, lambda f: f.mean(axis=1))

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """R^2: 1 for a perfect fit, 0 for one no better than the mean."""
        f = self.predict(X)
        return r2(check_targets(y, len(f)), f, check_weights(sample_weight, len(f)))


def r2(y: np.ndarray, f: np.ndarray, weight: np.ndarray) -> float:
    """1 for a perfect fit, 0 for one no better than the mean."""
    error = weight @ (y - f) ** 2
    total = weight @ (y - np.average(y, weights=weight)) ** 2
    return float(1 - error / total if total else error == 0)


@dataclass(eq=False, repr=False)
class SVR(Regressor, KernelModel):
    """The flattest function, less C for each unit by which a target is over epsilon from it."""

    C: float = 1.0
    epsilon: float = 0.1

    def train(self, data: TrainingSet, solve: FitSolver) -> Fitted:
        y, weight = data.y, data.weight
        machine = data.train(lambda K: train_svr(K, y, weight, self.C, self.epsilon, solve))
        return data.record([machine])


@dataclass(eq=False, repr=False)
class NuSVR(Regressor, KernelModel):
    """SVR that finds its own epsilon, so that at most nu of the weight lies outside the tube."""

    C: float = 1.0
    nu: float = 0.5

    epsilon_ = shown("epsilon")

    def train(self, data: TrainingSet, solve: FitSolver) -> Fitted:
        if np.isinf(self.C):
            raise ValueError("C must be finite for NuSVR, got inf")
        y, weight = data.y, data.weight
        machine = data.train(lambda K: train_nu_svr(K, y, weight, self.C, self.nu, solve))
        return data.record([machine], epsilon=np.array(machine.width))
