"""The linear classifier of LIBLINEAR and scikit-learn: a plane for each class against the rest."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, ClassVar, cast

import numpy as np

from ..formulations.linear import classifier_dual, separating_plane
from ..qp.problem import Problem, Solver
from .checks import Rule, among
from .classifier import Classifier
from .fitted import Fitted
from .linear_model import LinearModel, planes_record
from .shortcuts import fast
from .solving import Solving
from .training import TrainingSet


class LinearSVC(Classifier, LinearModel):
    """Two classes have one plane, positive for classes_[1]. With more, the greatest f wins.

    `dual` and `random_state` are accepted for scikit-learn's sake: the optimum depends on neither.
    """

    rules: ClassVar[dict[str, Rule]] = {
        **LinearModel.rules,
        "loss": ("'hinge' or 'squared_hinge'", lambda v: among(v, "hinge", "squared_hinge")),
        "penalty": ("'l2', since minisvm does not support 'l1'", lambda v: among(v, "l2")),
        "multi_class": (
            "'ovr', since minisvm does not support 'crammer_singer'",
            lambda v: among(v, "ovr"),
        ),
    }

    def __init__(
        self,
        penalty: str = "l2",
        loss: str = "squared_hinge",
        *,
        dual: str | bool = "auto",
        tol: float = 1e-4,
        C: float = 1.0,
        multi_class: str = "ovr",
        fit_intercept: bool = True,
        intercept_scaling: float = 1,
        class_weight: dict[Any, float] | str | None = None,
        verbose: Any = 0,
        random_state: Any = None,
        max_iter: int = 1000,
        scale: bool = False,
        solver: str | Solver = "auto",
        warm_start: bool = False,
    ) -> None:
        self.penalty = penalty
        self.loss = loss
        self.dual = dual
        self.tol = tol
        self.C = C
        self.multi_class = multi_class
        self.fit_intercept = fit_intercept
        self.intercept_scaling = intercept_scaling
        self.class_weight = class_weight
        self.verbose = verbose
        self.random_state = random_state
        self.max_iter = max_iter
        self.scale = scale
        self.solver = solver
        self.warm_start = warm_start

    def train(self, data: TrainingSet, solve: Solving) -> Fitted:
        K = self.matrix(data)
        k = len(cast(np.ndarray, data.classes))

        def problem(code: int) -> Problem:
            own = data.y == code
            # As in LIBLINEAR, "the rest" has no class weight, unless it is a single class.
            weight = data.weight if k == 2 else np.where(own, data.weight, data.sample_weight)
            return classifier_dual(K, np.where(own, 1.0, -1.0), self.C * weight, self.objective())

        if fast is not None and self.solver == "auto":
            solve.start_from(lambda: fast.rest_starts(K, problem, k, self.tol))
        codes = [1] if k == 2 else range(k)
        machines = [separating_plane(problem(code), solve) for code in codes]
        margins = np.array([machine.width for machine in machines])
        return replace(
            planes_record(data, machines),
            voting="rest",
            margin=margins.squeeze(),
            prob_a=np.empty(0),
            prob_b=np.empty(0),
        )
