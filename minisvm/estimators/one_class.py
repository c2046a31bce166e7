"""Finding outliers, without labels."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..formulations.machine import Machine
from ..formulations.one_class import one_class
from .base import Model
from .training import Solver, TrainingSet


@dataclass(eq=False, repr=False)
class OneClassSVM(Model):
    """A region that leaves out at most nu of the training weight. Its boundary counts as inside."""

    nu: float = 0.5

    _estimator_type = "outlier_detector"

    def _targets(self, y: Any, weight: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return np.zeros(len(weight), int), weight

    def _train(self, data: TrainingSet, solve: Solver) -> list[Machine]:
        machine = data.train(lambda K: one_class(K, data.weight, self.nu, solve), centre=False)
        self._keep_support(data, machine.coef[None], machine.C)
        return [machine]

    @property
    def offset_(self) -> np.ndarray:
        return -self.intercept_

    def decision_function(self, X: Any) -> np.ndarray:
        """Negative for outliers."""
        return self._evaluate(X, np.ravel)

    def score_samples(self, X: Any) -> np.ndarray:
        return self.decision_function(X) + self.offset_

    def predict(self, X: Any) -> np.ndarray:
        """+1 for inliers, -1 for outliers."""
        return np.where(self.decision_function(X) >= 0, 1, -1)

    def fit_predict(self, X: Any, y: Any = None, **fit_params: Any) -> np.ndarray:
        return self.fit(X, **fit_params).predict(X)
