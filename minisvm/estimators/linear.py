"""The linear models of LIBLINEAR and scikit-learn: a penalised intercept, and only w kept."""

from __future__ import annotations

from typing import Any, ClassVar, cast

import numpy as np

from ..engine.kernels.gram import gram
from ..engine.matrices import FastFactor
from ..engine.models.linear import Objective, classifier_dual, regression_plane, separating_plane
from ..engine.plans import Options
from ..engine.progress import Callback
from ..engine.rows.sparse import Rows, SparseRows
from ..engine.solvers.gradient import rest_starts
from ..qp.problem import Problem, Solver
from .checks import FLAG, POSITIVE, RULES, Rule, among
from .classifier import Classifier
from .fitted import Fitted
from .kernel_model import KernelModel
from .regressors import Regressor
from .solving import FitSolver
from .training import Support, TrainingSet

LOSSES = ("epsilon_insensitive", "squared_epsilon_insensitive")


def not_kept(name: str) -> Any:
    def get(model: LinearModel) -> Any:
        raise AttributeError(f"{type(model).__name__} has no {name}: it keeps only w, as coef_")

    return property(get)


class LinearModel(KernelModel):
    """Its parameters are those of its `__init__`. A kernel model's others keep their defaults."""

    kernel = "linear"
    C: float
    loss: str
    fit_intercept: bool
    intercept_scaling: float

    rules: ClassVar[dict[str, Rule]] = {
        **RULES,
        "C": POSITIVE,
        "intercept_scaling": POSITIVE,
        "fit_intercept": FLAG,
        "dual": ("'auto', True or False", lambda v: among(v, "auto") or FLAG[1](v)),
    }

    support_ = not_kept("support_")
    n_support_ = not_kept("n_support_")
    support_vectors_ = not_kept("support_vectors_")
    dual_coef_ = not_kept("dual_coef_")

    @property
    def n_iter_(self) -> int:
        """The most that any of its problems took."""
        return int(self.fitted_.n_iter.max())

    @property
    def intercept_(self) -> Any:
        """As in scikit-learn, a plain 0.0 if there is none."""
        b = super().intercept_
        return b if self.fit_intercept or b.any() else 0.0

    @property
    def has_free_intercept(self) -> bool:  # type: ignore[override]
        """So it is to the solver, for which its penalty is one more row."""
        return bool(self.fit_intercept)

    def options(self, callback: Callback | None) -> Options:
        return super().options(callback)._replace(counts_passes=True)

    def objective(self) -> Objective:
        scaling = float(self.intercept_scaling) if self.fit_intercept else 0.0
        return Objective(self.loss.startswith("squared"), scaling)

    def matrix(self, data: TrainingSet) -> FastFactor:
        """K of the rows, with the origin before them if there is an intercept."""
        Z = cast(Rows, data.Z)
        if self.fit_intercept:
            Z = with_origin(Z, data.features.centre)
        return cast(FastFactor, gram(data.kernel, Z))


def with_origin(Z: Rows, centre: np.ndarray | None) -> Rows:
    if isinstance(Z, SparseRows):
        return SparseRows(Z.data, Z.indices, np.append(0, Z.indptr), (len(Z) + 1, Z.shape[1]))
    return np.vstack([np.zeros(Z.shape[1]) if centre is None else -centre, Z])


def no_support(data: TrainingSet, machines: int) -> Support:
    """The vectors are sparse, since on 32 bits even an empty array cannot be 2^28 columns wide."""
    k = 1 if data.classes is None else len(data.classes)
    rows = SparseRows(np.empty(0), np.empty(0, np.intp), np.zeros(1, np.intp), (0, data.shape[1]))
    return Support(np.empty(0, np.int32), np.zeros(k, np.int32), rows, np.empty((machines, 0)))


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

    def train(self, data: TrainingSet, solve: FitSolver) -> Fitted:
        K = self.matrix(data)
        k = len(cast(np.ndarray, data.classes))

        def problem(code: int) -> Problem:
            own = data.y == code
            # As in LIBLINEAR, "the rest" has no class weight, unless it is a single class.
            weight = data.weight if k == 2 else np.where(own, data.weight, data.sample_weight)
            return classifier_dual(K, np.where(own, 1.0, -1.0), self.C * weight, self.objective())

        if self.solver == "auto":
            solve.start_from(lambda: rest_starts(K, problem, k, self.tol))
        codes = [1] if k == 2 else range(k)
        machines = [separating_plane(problem(code), solve) for code in codes]
        margins = np.array([machine.width for machine in machines])
        return data.record(
            machines,
            no_support(data, len(machines)),
            voting="rest",
            margin=margins.squeeze(),
            prob_a=np.empty(0),
            prob_b=np.empty(0),
        )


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

    def train(self, data: TrainingSet, solve: FitSolver) -> Fitted:
        K, cost = self.matrix(data), self.C * data.weight
        machine = regression_plane(K, data.y, cost, self.epsilon, self.objective(), solve)
        return data.record([machine], no_support(data, 1))

    @property
    def coef_(self) -> np.ndarray:
        """w, of shape (d,) as in scikit-learn."""
        return super().coef_[0]
