"""One call of `fit`: the rows as the formulations want them, and their machines as a record."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ..formulations.machine import Machine
from ..kernels.convexity import Convexity, examine, given_matrix
from ..kernels.functions import Kernel
from ..kernels.gram import gram
from ..kernels.sparse import Rows, as_dense, take_rows
from ..kernels.sparse_factor import WithoutW
from ..kernels.values import kernel_values
from ..qp.lazy import lazy
from ..qp.matrices import Dense, Factor, Matrix
from ..qp.solve import is_plain
from .features import Features, explicit_features, wants_monomials
from .fitted import Fitted
from .present import Present
from .refinement import refine
from .scaling import resolve_gamma, scaling_for
from .shortcuts import fast

if TYPE_CHECKING:
    from .kernel_model import KernelModel

WORTH_KEEPING = 280  # Multiplications in one kernel value, above which a sweep keeps them all.


class Targets(NamedTuple):
    y: np.ndarray  # Numbers to predict, or each row's place in `classes`.
    sample_weight: np.ndarray
    classes: np.ndarray | None = None
    class_weight: np.ndarray | None = None


class TrainingSet:
    """The solver's rows, with their weights and their kernel. A sweep over C can keep it."""

    def __init__(self, model: KernelModel, X: Rows, targets: Targets, names: tuple[str, ...]):
        y, sample_weight, self.classes, self.class_weight = targets
        self.shape = (len(X), X.shape[1])
        self.feature_names = names
        self.plain = is_plain(model.solver, len(X))
        self.cache_size = model.cache_size
        kind = model.kernel
        weight = (
            sample_weight if self.class_weight is None else sample_weight * self.class_weight[y]
        )
        merge = fast is not None and not self.plain and kind != "precomputed"
        self.present = fast.Distinct(X, y, weight) if merge else Present(weight)

        first = self.present.first
        X = as_dense(X)[np.ix_(first, first)] if kind == "precomputed" else take_rows(X, first)
        self.scaling = scaling_for(X, model.scale, model.notices_constant_columns)
        self.X = X if self.scaling is None else self.scaling.apply(X)
        self.y = y[first]
        self.weight = self.present.total(weight)
        self.sample_weight = self.present.total(sample_weight)
        # Whole weights count copies of a row. Any others say how much each single row matters.
        counts_copies = not (sample_weight % 1).any()
        self.copies = self.sample_weight if counts_copies else self.present.total(np.ones(len(y)))

        gamma = 0.0
        if kind in ("rbf", "poly", "sigmoid"):  # As in scikit-learn, "scale" ignores class weights.
            counted = self.sample_weight if model.gamma == "scale" else self.weight
            gamma = resolve_gamma(model.gamma, self.X, counted)
        self.kernel = Kernel(kind, gamma, int(model.degree), float(model.coef0))

        self.features = Features()
        self.Z: Rows | None = None  # phi(X), if the model is to have a w.
        may_expand = model.takes_monomials and model.solver in ("auto", "newton")
        if kind == "linear" or (may_expand and wants_monomials(self.kernel, self.X)):
            self.features, self.Z = explicit_features(self.kernel, self.X, model.has_free_intercept)
        self.convexity = Convexity("known")
        self.K: Matrix | None = None
        if self.Z is not None and model.omits_planes(self.X, self.classes):
            self.K = WithoutW(self.gram())
            self.features, self.Z = Features(), None

    def gram(self, rows: np.ndarray | None = None) -> Matrix:
        """The kernel matrix of these sorted rows, or of all."""
        if self.K is None:
            self.K = self.make_gram()
        return self.K if rows is None or len(rows) == len(self.y) else self.K.take(rows)

    def make_gram(self) -> Matrix:
        if self.Z is not None:
            return gram(Kernel("linear"), self.Z, self.plain)
        if self.given_values is not None:
            K, self.convexity = given_matrix(self.given_values)
            return K
        matrix = gram(self.kernel, self.X, self.plain)
        self.convexity = (
            Convexity(self.kernel.convexity) if self.kernel.convexity else examine(matrix)
        )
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
        used = used[np.lexsort((present.rows[used], classes))]
        precomputed = self.kernel.kind == "precomputed"
        return Fitted(
            kernel=self.kernel,
            shape=self.shape,
            support=present.rows[used].astype(np.int32),
            n_support=np.bincount(classes, minlength=k).astype(np.int32),
            support_vectors=np.empty((0, 0))
            if precomputed
            else take_rows(self.X, present.owner[used]),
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
