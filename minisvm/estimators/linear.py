"""The linear models of LIBLINEAR and scikit-learn: a penalised intercept, and only w kept."""

from __future__ import annotations

from typing import Any, cast

import numpy as np

from ..engine.kernels.gram import gram
from ..engine.matrices import FastFactor
from ..engine.models.linear import LinearProblem, separating_plane
from ..engine.rows.sparse import Rows, SparseRows
from ..engine.solvers.gradient import rest_starts
from ..qp.problem import Problem, Solver
from .checks import FLAG, POSITIVE, RULES, among, one_of
from .classifier import Classifier
from .fitted import Fitted
from .kernel_model import KernelModel
from .regressors import Regressor
from .solving import FitSolver, WarmStart
from .training import Support, TrainingSet

LOSSES = ("epsilon_insensitive", "squared_epsilon_insensitive")


class LinearModel(KernelModel):
    """Its parameters are those of its `__init__`. A kernel model's others keep their defaults."""

    kernel = "linear"
    counts_passes = True
    C: float
    loss: str
    fit_intercept: bool
    intercept_scaling: float

    rules = RULES | {
        "C": POSITIVE,
        "intercept_scaling": POSITIVE,
        "fit_intercept": FLAG,
        "dual": ("'auto', True or False", lambda v: among(v, "auto") or FLAG[1](v)),
    }

    @property
    def support_(self) -> Any:
        raise AttributeError(f"{type(self).__name__} keeps only w, as coef_, and no rows")

    n_support_ = support_vectors_ = dual_coef_ = support_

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

    def keep_arguments(self, arguments: dict[str, Any]) -> None:
        vars(self).update({name: value for name, value in arguments.items() if value is not self})

    def problem(self, data: TrainingSet) -> LinearProblem:
        Z, centre = cast(Rows, data.Z), data.features.centre
        if self.fit_intercept and isinstance(Z, SparseRows):  # The origin goes before the rows.
            Z = SparseRows(Z.data, Z.indices, np.append(0, Z.indptr), (len(Z) + 1, Z.shape[1]))
        elif self.fit_intercept:
            Z = np.vstack([np.zeros(Z.shape[1]) if centre is None else -centre, np.asarray(Z)])
        K, scaling = gram(data.kernel, Z), float(self.intercept_scaling) * self.fit_intercept
        return LinearProblem(cast(FastFactor, K), self.loss.startswith("squared"), scaling)


def no_support(data: TrainingSet, machines: int) -> Support:
    """The vectors are sparse, since on 32 bits even an empty array cannot be 2^28 columns wide."""
    none = np.empty(0, np.intp)
    rows = SparseRows(np.empty(0), none, np.zeros(1, np.intp), (0, data.shape[1]))
    return data.by_class(none, none, np.empty((machines, 0))) | {"support_vectors": rows}


class LinearSVC(Classifier, LinearModel):
    """Two classes have one plane, positive for classes_[1]. With more, the greatest f wins.

    `dual` and `random_state` are accepted for scikit-learn's sake: the optimum depends on neither.
    """

    rules = LinearModel.rules | {
        "loss": ("'hinge' or 'squared_hinge'", one_of("hinge", "squared_hinge")),
        "penalty": ("'l2', since minisvm does not support 'l1'", one_of("l2")),
        "multi_class": ("'ovr', since minisvm does not support 'crammer_singer'", one_of("ovr")),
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
        self.keep_arguments(locals())

    def train(self, data: TrainingSet, solve: FitSolver) -> Fitted:
        problem = self.problem(data)
        k = len(cast(np.ndarray, data.classes))

        def dual(code: int) -> Problem:
            y = np.where(data.y == code, 1.0, -1.0)
            # As in LIBLINEAR, "the rest" has no class weight, unless it is a single class.
            weight = data.weight if k == 2 else np.where(y > 0, data.weight, data.sample_weight)
            return problem.dual(-y, y, self.C * weight)

        if self.solver == "auto" and not solve.earlier:
            starts = rest_starts(problem.K, dual, k, self.tol)
            solve.earlier = dict(enumerate(map(WarmStart, starts)))
        machines = [separating_plane(dual(code), solve) for code in ([1] if k == 2 else range(k))]
        margin = np.array([machine.width for machine in machines]).squeeze()
        kept, none = no_support(data, len(machines)), np.empty(0)
        return data.record(machines, kept, voting="rest", margin=margin, prob_a=none, prob_b=none)


class LinearSVR(Regressor, LinearModel):
    """The flattest plane, less C for each unit, or squared unit, of error beyond epsilon.

    `dual` and `random_state` are accepted for scikit-learn's sake: the optimum depends on neither.
    """

    epsilon: float
    rules = LinearModel.rules | {"loss": (f"one of {LOSSES}", one_of(*LOSSES))}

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
        self.keep_arguments(locals())

    def train(self, data: TrainingSet, solve: FitSolver) -> Fitted:
        machine = self.problem(data).regression(data.y, self.C * data.weight, self.epsilon, solve)
        return data.record([machine], no_support(data, 1))

    @property
    def coef_(self) -> np.ndarray:
        """w, of shape (d,) as in scikit-learn."""
        return super().coef_[0]
