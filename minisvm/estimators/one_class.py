"""Finding outliers, without labels."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..formulations.one_class import one_class
from .fitted import Fitted
from .kernel_model import KernelModel
from .solving import Solving
from .training import Targets, TrainingSet


@dataclass(eq=False, repr=False)
class OneClassSVM(KernelModel):
    """A region that leaves out at most nu of the training weight. Its boundary counts as inside."""

    nu: float = 0.5

    task = "outlier_detector"
    has_free_intercept = False  # It measures from the origin.
    notices_constant_columns = True  # Any other value there is a novelty.

    def targets(self, y: Any, sample_weight: np.ndarray) -> Targets:
        return Targets(np.zeros(len(sample_weight), int), sample_weight)

    def train(self, data: TrainingSet, solve: Solving) -> Fitted:
        return data.record([data.train(lambda K: one_class(K, data.weight, self.nu, solve))])

    @property
    def offset_(self) -> np.ndarray:
        return -self.intercept_

    def decision_function(self, X: Any) -> np.ndarray:
        """Negative for outliers."""
        return self.evaluate(X, np.ravel)

    def score_samples(self, X: Any) -> np.ndarray:
        return self.decision_function(X) + self.offset_

    def predict(self, X: Any) -> np.ndarray:
        """+1 for inliers, -1 for outliers."""
        return np.where(self.decision_function(X) >= 0, 1, -1)

    def fit_predict(self, X: Any, y: Any = None, **fit_params: Any) -> np.ndarray:
        return self.fit(X, **fit_params).predict(X)
