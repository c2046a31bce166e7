"""The linear regressor of LIBLINEAR and scikit-learn."""

from __future__ import annotations

from typing import Any, ClassVar

import numpy as np

from ..formulations.linear import regression_plane
from ..qp.problem import Solver
from .checks import Rule, among
from .fitted import Fitted
from .linear_model import LinearModel, planes_record
from .regressors import Regressor
from .solving import Solving
from .training import TrainingSet

LOSSES = ("epsilon_insensitive", "squared_epsilon_insensitive")


class LinearSVR(Regressor, LinearModel):
    """The flattest plane, less C for each unit, or squared unit, of error beyond epsilon.

    `dual` and `random_state` are accepted for scikit-learn's sake: the optimum depends on neither.
    """

    rules: ClassVar[dict[str, Rule]] = {
        **LinearModel.rules,
        "loss": (f"one of {LOSSES}", lambda v: among(v, *LOSSES)),
    }

    def __init__(
        self,
        *,
        epsilon: float = 0.0,
        tol: float = 1e-4,
        C: float = 1.0,
        loss: str = "epsilon_insensitive",
        fit_intercept: bool = True,
        intercept_scaling: float = 1.0,
        dual: str | bool = "auto",
        verbose: Any = 0,
        random_state: Any = None,
        max_iter: int = 1000,
        scale: bool = False,
        solver: str | Solver = "auto",
        warm_start: bool = False,
    ) -> None:
        self.epsilon = epsilon
        self.tol = tol
        self.C = C
        self.loss = loss
        self.fit_intercept = fit_intercept
        self.intercept_scaling = intercept_scaling
        self.dual = dual
        self.verbose = verbose
        self.random_state = random_state
        self.max_iter = max_iter
        self.scale = scale
        self.solver = solver
        self.warm_start = warm_start

    def train(self, data: TrainingSet, solve: Solving) -> Fitted:
        K, cost = self.matrix(data), self.C * data.weight
        machine = regression_plane(K, data.y, cost, self.epsilon, self.objective(), solve)
        return planes_record(data, [machine])

    @property
    def coef_(self) -> np.ndarray:
        """w, of shape (d,) as in scikit-learn."""
        return super().coef_[0]
