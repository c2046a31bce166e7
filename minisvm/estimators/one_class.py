"""Finding outliers, without labels."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from ..engine.matrices import FastFactor
from ..engine.models.classic import measured_from_boundary
from ..formulations import one_class
from .fitted import Fitted
from .kernel_model import KernelModel
from .solving import FitSolver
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

    def train(self, data: TrainingSet, solve: FitSolver) -> Fitted:
        dual = partial(one_class.dual, nu=self.nu, weight=data.weight)
        machine = data.train(lambda K: one_class.machine(solve(dual(K), one_class.scale)))
        is_noisy = machine.certificate.rounding_error > self.tol / 10
        if is_noisy and isinstance(K := data.gram(), FastFactor) and data.Z is not None:
            machine, centre = measured_from_boundary(machine, K, data.weight, self.tol)
            return replace(data.record([machine]), features=data.features._replace(centre=centre))
        return data.record([machine])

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
