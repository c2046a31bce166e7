"""One call of `fit`: the rows as the formulations want them, and their machines as a record."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ..formulations.machine import Machine
from ..kernels.convexity import Convexity, examine, given_matrix
from ..kernels.functions import BUILT_IN, Kernel
from ..kernels.gram import gram
from ..kernels.sparse import Rows, as_dense, take_rows
from ..kernels.sparse_factor import WithoutW
from ..kernels.values import kernel_values
from ..qp.lazy import lazy
from ..qp.matrices import Dense, Factor, Matrix
from ..qp.solve import is_plain
from .features import Features, explicit_features, wants_monomials
from .fitted import Fitted
from .refinement import refine
from .scaling import Scaling, resolve_gamma
from .shortcuts import fast

if TYPE_CHECKING:
    from .kernel_model import KernelModel

WORTH_KEEPING = 280  # Multiplications in one kernel value, above which a sweep keeps them all.


class Targets(NamedTuple):
    y: np.ndarray  # Numbers to predict, or each row's place in `classes`.
    sample_weight: np.ndarray
    classes: np.ndarray | None = None
    class_weight: np.ndarray | None = None


class Present:
    """The rows of positive weight, in the user's order. `fast.Distinct` also merges equal ones."""

    def __init__(self, weight: np.ndarray) -> None:
        self.rows = np.flatnonzero(weight)  # The user's rows that take part.
        self.owner = np.arange(len(self.rows))  # For each of those, the solver's row.
        self.first = self.rows  # For each of the solver's rows, one of the user's.
        self.weight = self.total(weight)

    def total(self, values: np.ndarray) -> np.ndarray:
        """For each of the solver's rows, the sum of `values` over the user's."""
        return values[self.rows]

    def share_out(self, alpha: np.ndarray, C: np.ndarray) -> np.ndarray:
        """The multipliers of the solver's rows, as those of `rows`."""
        return alpha


class TrainingSet:
    """The solver's rows, with their weights and their kernel. A sweep over C can keep it."""

    def __init__(self, model: KernelModel, X: Rows, targets: Targets, names: tuple[str, ...]):
        self.shape = (len(X), X.shape[1])
        self.feature_names = names
        self.plain = is_plain(model.solver, len(X))
        self.cache_size = model.cache_size
        self.targets = targets
        self.classes = targets.classes
        self.class_weight = targets.class_weight
        precomputed = model.kernel == "precomputed"

        weight = targets.sample_weight
        if self.class_weight is not None:
            weight = weight * self.class_weight[targets.y]
        self.present: Present | fast.Distinct
        if fast is None or self.plain or precomputed:
            self.present = Present(weight)
        else:
            self.present = fast.Distinct(X, targets.y, weight)
        first = self.present.first
        self.X = as_dense(X)[np.ix_(first, first)] if precomputed else take_rows(X, first)
        self.y = targets.y[first]
        self.weight = self.present.weight

        self.scaling = None
        if model.scale:
            self.scaling = Scaling.of(
                self.X, model.notices_constant_columns, model.scale == "robust"
            )
            self.X = self.scaling.apply(self.X)
        self.kernel = Kernel(model.kernel, self.gamma(model), int(model.degree), float(model.coef0))

        self.features = Features()
        self.Z: Rows | None = None  # phi(X), if the model is to have a w.
        may_expand = model.takes_monomials and model.solver in ("auto", "newton")
        if model.kernel == "linear" or (may_expand and wants_monomials(self.kernel, self.X)):
            self.features, self.Z = explicit_features(self.kernel, self.X, model.has_free_intercept)
        self.convexity = Convexity("known")
        self.K: Matrix | None = None
        if self.Z is not None and model.omits_planes(self.X, self.classes):
            self.K = WithoutW(self.gram())
            self.features, self.Z = Features(), None

    def gamma(self, model: KernelModel) -> float:
        if model.kernel not in ("rbf", "poly", "sigmoid"):
            return 0.0
        # As in scikit-learn, "scale" ignores class weights.
        counted = self.sample_weight if model.gamma == "scale" else self.weight
        return resolve_gamma(model.gamma, self.X, counted)

    @lazy
    def sample_weight(self) -> np.ndarray:
        """`weight`, without the class weights."""
        return self.present.total(self.targets.sample_weight)

    @lazy
    def copies(self) -> np.ndarray:
        """Whole weights count copies of a row. Any others say how much each single row matters."""
        given = self.targets.sample_weight
        whole = np.array_equal(given, given.round())
        return self.sample_weight if whole else self.present.total(np.ones(len(given)))

    def gram(self, rows: np.ndarray | None = None) -> Matrix:
        """The kernel matrix of these sorted rows, or of all."""
        if self.K is None:
            self.K = self.make_gram()
        return self.K if rows is None or len(rows) == len(self.y) else self.K.take(rows)

    def make_gram(self) -> Matrix:
        if self.Z is not None:
            return gram(Kernel("linear"), self.Z, self.plain)
        if self.kernel.kind not in BUILT_IN and self.given_values is not None:
            K, self.convexity = given_matrix(self.given_values)
            return K
        matrix = gram(self.kernel, self.X, self.plain)
        by_theory = self.kernel.convexity
        self.convexity = Convexity(by_theory) if by_theory else examine(matrix)
        return matrix

    @lazy
    def given_values(self) -> np.ndarray | None:
        """The user's kernel matrix. A function is asked for it once, if the cache can hold it."""
        if self.kernel.kind == "precomputed":
            return np.asarray(self.X)
        if callable(self.kernel.kind) and self.fits_in(self.cache_size):
            return kernel_values(self.kernel, self.X, self.X)
        return None

    def fits_in(self, megabytes: float) -> bool:
        return 8 * len(self.y) ** 2 <= megabytes * 2**20

    def keep_kernel(self, megabytes: float) -> None:
        """Compute the whole kernel matrix once, if it fits and is costly."""
        if self.fits_in(megabytes) and self.gram().cost > WORTH_KEEPING:
            self.K = Dense(self.gram().dense(), self.gram().norms)

    def train(self, formulation: Callable[[Matrix], Machine], rows: Any = None) -> Machine:
        """Apply a formulation to the kernel matrix of some rows."""
        K = self.gram(rows)
        machine = formulation(K)
        if isinstance(K, Factor) and machine.w is None:
            machine = machine._replace(w=K.combine(machine.alpha))
        if self.features.centre is not None:
            rows = np.arange(len(self.y)) if rows is None else rows
            support = take_rows(self.X, rows[machine.alpha != 0])
            Z = self.features.apply(self.kernel, support, np.longdouble)
            refine(machine, self.weight[rows], as_dense(Z))
        return machine

    def outputs(self, machine: Machine, trained: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """f on `rows`, of a machine that was trained on some of them. Both are sorted."""
        if self.Z is not None and machine.w is not None:
            return take_rows(self.Z, rows) @ machine.w + machine.b
        alpha = np.zeros(len(rows))
        alpha[np.searchsorted(rows, trained)] = machine.alpha
        return self.gram(rows) @ alpha + machine.b

    def record(self, machines: list[Machine], alpha: Any = None, C: Any = None) -> Fitted:
        """Keep the rows with a multiplier. Pass alpha and C if each machine has its own rows."""
        if alpha is None:
            alpha = np.array([machine.alpha for machine in machines])
            C = np.array([[machine.C] for machine in machines])
        present = self.present
        alpha = present.share_out(alpha, np.broadcast_to(C, alpha.shape))
        used = np.flatnonzero(alpha.any(axis=0))
        k = 1 if self.classes is None else len(self.classes)
        classes = self.y[present.owner[used]] if k > 1 else np.zeros(len(used), int)
        used = used[np.argsort(classes.astype(np.int64) * self.shape[0] + present.rows[used])]
        vectors: Rows = np.empty((0, 0))
        if self.kernel.kind != "precomputed":
            vectors = take_rows(self.X, present.owner[used])
        return Fitted(
            kernel=self.kernel,
            shape=self.shape,
            support=present.rows[used].astype(np.int32),
            n_support=np.bincount(classes, minlength=k).astype(np.int32),
            support_vectors=vectors,
            dual_coef=alpha[:, used],
            intercept=np.array([machine.b for machine in machines]),
            certificates=tuple(machine.certificate for machine in machines),
            scaling=self.scaling,
            planes=None if self.Z is None else np.array([machine.w for machine in machines]),
            features=self.features,
            plain=self.plain,
            classes=self.classes,
            class_weight=self.class_weight,
            feature_names=self.feature_names,
        )
