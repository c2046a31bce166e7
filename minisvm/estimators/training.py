"""One call of `fit`: the rows as the formulations want them, and their machines as a record."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ..engine import lazy
from ..engine.kernels import BUILT_IN, Kernel
from ..engine.kernels.features import Features, explicit_features, wants_monomials
from ..engine.kernels.gram import examined, given_matrix, gram, kernel_values
from ..engine.matrices import FastFactor, FastMatrix, Opaque, held_whole
from ..engine.models.classic import refine
from ..engine.plans import SMALL
from ..engine.rows.distinct import Distinct
from ..engine.rows.scaling import Scaling, resolve_gamma
from ..engine.rows.sparse import Rows, as_dense, take_rows
from ..formulations.machine import Machine
from ..qp.problem import Solver
from ..qp.solve import SOLVERS
from .base import Estimator
from .fitted import Fitted
from .pairs import planes_are_too_large

Support = dict[str, Any]  # The fields of `Fitted` that are about the rows which it keeps.
WORTH_KEEPING = 280  # Multiplications in one kernel value, above which a sweep keeps them all.


class Targets(NamedTuple):
    y: np.ndarray  # Numbers to predict, or each row's place in `classes`.
    sample_weight: np.ndarray
    classes: np.ndarray | None = None
    class_weight: np.ndarray | None = None


@dataclass(eq=False, repr=False)
class Parameters(Estimator):
    """What a model with a kernel takes, and what it allows to be done with its rows."""

    kernel: str | Callable[..., Any] = "rbf"
    gamma: str | float = "spread"
    degree: int = 3
    coef0: float = 0.0
    scale: bool | str = False
    tol: float = 1e-3
    solver: str | Solver = "auto"
    selection: str = "second-order"
    shrinking: bool = True
    cache_size: float = 200
    max_iter: int = -1
    warm_start: bool = False
    verbose: bool = False
    max_basis: int | None = None

    # These are no parameters, but belong to a kind of model.
    has_free_intercept = True  # So the features may be centred.
    takes_monomials = True  # In place of a polynomial kernel.
    counts_passes = False  # See `Options`.
    shares_a_basis = True  # With `max_basis`. Or else each pair of classes picks its own.
    notices_constant_columns = False  # Or else scaling drops them.
    may_omit_planes = False  # And predict from its support vectors, though it could have a w.

    def is_built_in(self) -> bool:
        """Whether it trains by this package's code alone, and not by a subclass's own."""
        methods = (getattr(type(self), name, Parameters) for name in ("train", "train_pair"))
        return all(method.__module__.startswith(f"{__package__}.") for method in methods)

    def merges_rows(self, n: int) -> bool:
        """Or else the solver gets the user's n rows, in their order."""
        is_for_study = callable(self.solver) or self.solver in SOLVERS
        if self.kernel == "precomputed" or (is_for_study and n <= SMALL):
            return False
        return self.is_built_in()  # Another's bounds or weights could differ between equal rows.


class TrainingSet:
    """The solver's rows, with their weights and their kernel. A sweep over C can keep it."""

    def __init__(self, model: Parameters, X: Rows, targets: Targets, names: tuple[str, ...]):
        self.shape = (len(X), X.shape[1])
        self.feature_names = names
        self.cache_size = model.cache_size
        self.given_weight = targets.sample_weight
        y, weight, self.classes, self.class_weight = targets
        precomputed = model.kernel == "precomputed"

        if self.class_weight is not None:
            weight = weight * self.class_weight[y]
        self.merging = Distinct(X, y, weight, model.merges_rows(len(X)))
        self.user_rows = first = self.merging.first  # For each of the solver's rows, the user's.
        self.X = as_dense(X)[np.ix_(first, first)] if precomputed else take_rows(X, first)
        self.y = y[first]
        self.weight = self.merging.weight

        self.scaling = None
        if model.scale:
            robust = model.scale == "robust"
            self.scaling = Scaling.of(self.X, model.notices_constant_columns, robust)
            self.X = self.scaling.apply(self.X)
        gamma = 0.0
        if model.kernel in ("rbf", "poly", "sigmoid"):
            # As in scikit-learn, "scale" ignores class weights.
            counted = self.sample_weight if model.gamma == "scale" else self.weight
            gamma = resolve_gamma(model.gamma, self.X, counted)
        self.kernel = Kernel(model.kernel, gamma, int(model.degree), float(model.coef0))

        self.features = Features()
        self.Z: Rows | None = None  # phi(X), if the model is to have a w.
        may_expand = model.takes_monomials and model.solver in ("auto", "newton")
        if model.kernel == "linear" or (may_expand and wants_monomials(self.kernel, self.X)):
            self.features, self.Z = explicit_features(self.kernel, self.X, model.has_free_intercept)
        may_omit = self.Z is not None and model.may_omit_planes and model.is_built_in()
        if may_omit and planes_are_too_large(self.X, int(y.max()) + 1):
            self.K = Opaque(self.K)
            self.features, self.Z = Features(), None

    @lazy
    def sample_weight(self) -> np.ndarray:
        """`weight`, without the class weights."""
        return self.merging.total(self.given_weight)

    @lazy
    def copies(self) -> np.ndarray:
        """Whole weights count copies of a row. Any others say how much each single row matters."""
        whole = np.array_equal(self.given_weight, self.given_weight.round())
        return self.sample_weight if whole else self.merging.total(np.ones(self.shape[0]))

    def gram(self, rows: np.ndarray | None = None) -> FastMatrix:
        """The kernel matrix of these sorted rows, or of all."""
        return self.K if rows is None or len(rows) == len(self.y) else self.K.take(rows)

    @lazy
    def K(self) -> FastMatrix:
        if self.Z is not None:
            return gram(Kernel("linear"), self.Z)
        if self.kernel.kind not in BUILT_IN and self.given_values is not None:
            return given_matrix(self.given_values)
        K = gram(self.kernel, self.X)
        return examined(K) if K.convexity == "untested" else K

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
        if self.fits_in(megabytes) and self.K.cost > WORTH_KEEPING:
            self.K = held_whole(self.K)

    def train(self, formulation: Callable[[FastMatrix], Machine], rows: Any = None) -> Machine:
        """Apply a formulation to the kernel matrix of some rows."""
        K = self.gram(rows)
        machine = formulation(K)
        if isinstance(K, FastFactor) and machine.w is None:
            machine = machine._replace(w=K.combine(machine.alpha))
        self.polish(machine, np.arange(len(self.y)) if rows is None else rows)
        return machine

    def polish(self, machine: Machine, rows: np.ndarray) -> None:
        """Far from the origin, mend the last bits of alpha, which is for these rows."""
        if self.features.centre is not None:
            support = take_rows(self.X, rows[machine.alpha != 0])
            Z = self.features.apply(self.kernel, support, np.longdouble)
            refine(machine, self.weight[rows], as_dense(Z))

    def outputs(self, machine: Machine, trained: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """f on `rows`, of a machine that was trained on some of them. Both are sorted."""
        K, alpha = self.gram(rows), np.zeros(len(rows))
        if isinstance(K, FastFactor) and machine.w is not None:
            return K.times(machine.w) + machine.b
        alpha[np.searchsorted(rows, trained)] = machine.alpha
        return K @ alpha + machine.b

    def record(self, machines: list[Machine], kept: Support | None = None, **more: Any) -> Fitted:
        """The fitted model. Pass `kept` unless each machine has an alpha for every row."""
        if kept is None:
            alpha = np.array([machine.alpha for machine in machines])
            C = np.array([[machine.C] for machine in machines])
            others = [each.multipliers for each in machines if each.multipliers is not None]
            kept = self.keep(machines, alpha, C, np.array(others) if others else None)
        planes = [machine.w for machine in machines]
        return Fitted(
            kernel=self.kernel,
            shape=self.shape,
            intercept=np.array([machine.b for machine in machines]),
            certificates=tuple(machine.certificate for machine in machines),
            scaling=self.scaling,
            planes=None if self.Z is None else np.array(planes, order="F"),  # As they are read.
            features=self.features,
            classes=self.classes,
            class_weight=self.class_weight,
            feature_names=self.feature_names,
            **kept,
            **more,
        )

    def keep(self, machines: list[Machine], alpha: Any, C: Any, multipliers: Any = None) -> Support:
        """The user's rows that have an alpha. The machines' arrays are laid out as `dual_coef`."""
        merging, shared = self.merging, None
        if multipliers is not None:  # Then it is these that C bounds.
            shared = np.zeros((len(multipliers), self.shape[0]))
            shared[:, merging.rows] = merging.share_out(multipliers, C)
        alpha = merging.share_out(alpha, C if multipliers is None else np.array(np.inf))
        used = np.flatnonzero(alpha.any(axis=0))
        kept = self.by_class(merging.rows[used], merging.owner[used], alpha[:, used])
        return {**kept, "multipliers": shared}

    def by_class(self, users: np.ndarray, own: np.ndarray, dual_coef: np.ndarray) -> Support:
        """Sort these rows, given by the user's numbers and the solver's, as a model keeps them."""
        k = 1 if self.classes is None else len(self.classes)
        codes = self.y[own] if k > 1 else np.zeros(len(own), int)
        order = np.argsort(codes.astype(np.int64) * self.shape[0] + users)
        precomputed = self.kernel.kind == "precomputed"
        return {
            "support": users[order].astype(np.int32),
            "n_support": np.bincount(codes, minlength=k).astype(np.int32),
            "support_vectors": np.empty((0, 0)) if precomputed else take_rows(self.X, own[order]),
            "dual_coef": dual_coef.take(order, axis=1),
        }
