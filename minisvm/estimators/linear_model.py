"""What LinearSVC and LinearSVR share: a linear kernel, a penalised intercept, and only w kept."""

from __future__ import annotations

from typing import Any, ClassVar, cast

import numpy as np

from ..formulations.linear import Objective
from ..formulations.machine import Machine
from ..kernels.gram import gram
from ..kernels.sparse import Rows, SparseRows
from ..qp.matrices import Factor
from ..qp.methods import Options
from ..qp.progress import Callback
from .checks import FLAG, POSITIVE, RULES, Rule, among
from .fitted import Fitted
from .kernel_model import KernelModel
from .training import TrainingSet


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

    def matrix(self, data: TrainingSet) -> Factor:
        """K of the rows, with the origin before them if there is an intercept."""
        Z = cast(Rows, data.Z)
        if self.fit_intercept:
            Z = with_origin(Z, data.features.centre)
        return cast(Factor, gram(data.kernel, Z, data.plain))


def with_origin(Z: Rows, centre: np.ndarray | None) -> Rows:
    if isinstance(Z, SparseRows):
        return SparseRows(Z.data, Z.indices, np.append(0, Z.indptr), (len(Z) + 1, Z.shape[1]))
    return np.vstack([np.zeros(Z.shape[1]) if centre is None else -centre, Z])


def no_rows(d: int) -> SparseRows:
    """Sparse, since on 32 bits even an empty array cannot be 2^28 columns wide."""
    return SparseRows(np.empty(0), np.empty(0, np.intp), np.zeros(1, np.intp), (0, d))


def planes_record(data: TrainingSet, machines: list[Machine]) -> Fitted:
    """The record of a model that has no support vectors."""
    k = 1 if data.classes is None else len(data.classes)
    return Fitted(
        kernel=data.kernel,
        shape=data.shape,
        support=np.empty(0, np.int32),
        n_support=np.zeros(k, np.int32),
        support_vectors=no_rows(data.shape[1]),
        dual_coef=np.empty((len(machines), 0)),
        intercept=np.array([machine.b for machine in machines]),
        certificates=tuple(machine.certificate for machine in machines),
        scaling=data.scaling,
        planes=np.array([machine.w for machine in machines], order="F"),  # As `predict` reads it.
        features=data.features,
        plain=data.plain,
        classes=data.classes,
        class_weight=data.class_weight,
        feature_names=data.feature_names,
    )
