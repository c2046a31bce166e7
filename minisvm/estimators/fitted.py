"""All that a fitted model knows, and its outputs on new rows.

`fit` and `load` make the record; attributes, files and plots read it.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np

from ..engine import lazy
from ..engine.kernels import BUILT_IN, Kernel
from ..engine.kernels.features import Features
from ..engine.kernels.gram import kernel_values
from ..engine.kernels.tiles import Basis, Frame, in_strips
from ..engine.rows import RowError
from ..engine.rows.scaling import Scaling
from ..engine.rows.sparse import Rows, SparseRows, as_dense, places_among, with_width
from ..qp.certificate import Certificate
from .pairs import places

Finish = Callable[[np.ndarray], np.ndarray]
AT_ONCE = 2**17  # Numbers. Rows go through in strips, so that memory does not grow with them.
WIDEST_TABLE = 2**22  # Columns. Up to here a table, not a search, finds each one's place.
LONG_ROW = 700  # Multiplications, above which a row is worth a NumPy call of its own.


@dataclass(frozen=True, eq=False)
class Fitted:
    """A model is one or more machines. After `scaling`, the output of each is

        f(x) = sum(dual_coef K(support vector, x)) + intercept,

    or, if the model has `planes`,  f(x) = planes . features(x) + intercept.
    """

    kernel: Kernel
    shape: tuple[int, int]  # Of the training data.
    support: np.ndarray  # Row numbers, by class and then in the user's order.
    n_support: np.ndarray
    support_vectors: Rows
    dual_coef: np.ndarray  # In LIBSVM's layout, which `pairs.places` describes.
    intercept: np.ndarray
    certificates: tuple[Certificate, ...] = ()
    n_iter: np.ndarray = field(default_factory=lambda: np.zeros((), np.int32))
    scaling: Scaling | None = None
    planes: np.ndarray | None = None
    features: Features = field(default_factory=Features)

    # Classifiers only.
    classes: np.ndarray | None = None
    class_weight: np.ndarray | None = None
    voting: str = "sign"  # See `pairs.pair_values`; or "rest", for a machine a class, not a pair.
    prob_a: np.ndarray | None = None  # Each pair's Platt curve; empty without probabilities.
    prob_b: np.ndarray | None = None
    costs: np.ndarray | None = None  # What `predict` multiplies the probabilities by.

    margin: np.ndarray | None = None  # 1 / |w| for each machine.
    epsilon: np.ndarray | None = None  # The half-width of the tube, if the fit found it.
    multipliers: np.ndarray | None = None  # Of every training row, if `dual_coef` is not those.

    feature_names: tuple[str, ...] = ()
    time_unit: str | None = None  # If X held dates or durations: their type, such as "<M8[us]".
    any_width: bool = False  # As in LIBSVM's files, where an absent feature is 0.
    layout: dict[str, Any] | None = None  # How the training file was read. It is plain JSON.

    def __post_init__(self) -> None:
        for value in vars(self).values():
            if isinstance(value, np.ndarray):
                value.flags.writeable = False

    @property
    def is_reduced(self) -> bool:
        """Whether a classic model has `max_basis`. Then `dual_coef` has a row for each machine."""
        return bool(self.certificates) and self.certificates[0].basis is not None

    @property
    def has_basis(self) -> bool:
        """Whether `support` is a basis that was chosen, as a Twin model's is with a kernel too."""
        twin = self.multipliers is not None or (self.has_two_planes and self.planes is None)
        return twin or self.is_reduced

    @property
    def has_two_planes(self) -> bool:
        """Whether each pair of classes has two machines, and a row goes to the nearer."""
        return self.voting in ("value", "distance")

    @property
    def is_one_against_rest(self) -> bool:
        return self.voting == "rest"

    @property
    def has_probabilities(self) -> bool:
        return self.prob_a is not None and bool(self.prob_a.size)

    @lazy
    def decision(self) -> Decision:
        """What prediction works out once from the fields, so that a single row is quick too."""
        return Decision(self)

    def __reduce__(self) -> tuple[Any, ...]:
        return Fitted, tuple(getattr(self, each.name) for each in fields(self))


class Decision:
    def __init__(self, fitted: Fitted) -> None:
        self.fitted = fitted
        machines = len(fitted.intercept)
        terms = len(fitted.support) if fitted.planes is None else fitted.planes.shape[1]
        self.height = AT_ONCE // (machines + min(terms, 1000)) + 1
        # A class's support vectors serve only its own pairs, so each class has its own sum.
        k = 1 if fitted.is_reduced else len(fitted.n_support)
        self.ends = np.cumsum(fitted.n_support).tolist() if k > 2 else [len(fitted.support)]
        self.places = places(k, machines) if k > 2 and fitted.planes is None else None
        self.alpha = np.ascontiguousarray(fitted.dual_coef.T) if fitted.planes is None else None
        self.work = machines * min(fitted.shape[1], 1000)
        self.basis = None
        if fitted.planes is None and fitted.kernel.kind in BUILT_IN:
            self.frame = Frame(fitted.kernel, fitted.support_vectors)
            self.basis = Basis(self.frame.lift(fitted.support_vectors))
            row_size = machines + min(fitted.shape[1], 1000)
            self.height = min(2 * (AT_ONCE // row_size + 1), self.basis.height)
            self.work = self.basis.work
        elif callable(fitted.kernel.kind):
            self.work = 0  # It may not be safe in threads.

    def __call__(self, X: Rows, finish: Finish) -> np.ndarray:
        """`finish` applied to the outputs f(x), which have one column a machine."""

        def evaluate(rows: slice) -> np.ndarray:
            f = self.outputs(X[rows])
            if not np.isfinite(f).all():
                row = rows.start + np.isfinite(f).all(axis=1).argmin()
                cause = f"the {self.fitted.kernel.kind} kernel overflows"
                raise RowError(cause, row, "on row {} of X")
            return finish(f)

        return np.concatenate(in_strips(evaluate, len(X), self.height, self.work))

    def outputs(self, X: Rows) -> np.ndarray:
        fitted, scaling = self.fitted, self.fitted.scaling
        X, unseen = with_width(X, fitted.shape[1])
        if scaling is not None:
            X = scaling.apply(X)
        f = self.by_kernel(X) if fitted.planes is None else self.by_planes(X, fitted.planes)
        unseen_counts = scaling is None or scaling.keeps_others
        if fitted.kernel.kind == "rbf" and unseen_counts and unseen.any():
            # A feature that was 0 all through training adds the same to every distance.
            f *= np.exp(-fitted.kernel.gamma * unseen)[:, None]
        return f + fitted.intercept

    def by_planes(self, X: Rows, planes: np.ndarray) -> np.ndarray:
        columns, axes, centre = features = self.fitted.features
        is_as_given = axes is None and centre is None and columns is not None
        if not (isinstance(X, SparseRows) and is_as_given and planes.size):
            Z = features.apply(self.fitted.kernel, X)
            is_dense = isinstance(Z, np.ndarray)
            return Z @ planes.T if is_dense else np.column_stack([Z @ w for w in planes])
        if X.shape[1] <= WIDEST_TABLE:
            places = self.column_places.take(X.indices)
        else:
            places = places_among(np.asarray(columns), X.indices)
        data = np.where(places < 0, 0, X.data)  # A column that training did not use adds nothing.
        if len(data) * len(planes) <= LONG_ROW * len(X):
            return np.column_stack([X.row_sums(data * w[places]) for w in planes])
        edges, by_column = X.indptr.tolist(), self.by_column
        rows = map(slice, edges, edges[1:])
        return np.array([data[row].dot(by_column.take(places[row], axis=0)) for row in rows])

    @lazy
    def by_column(self) -> np.ndarray:
        return np.ascontiguousarray(np.asarray(self.fitted.planes).T)

    @lazy
    def column_places(self) -> np.ndarray:
        columns = np.asarray(self.fitted.features.columns)
        return places_among(columns, np.arange(self.fitted.shape[1])).astype(np.int32)

    def by_kernel(self, X: Rows) -> np.ndarray:
        alpha = np.asarray(self.alpha)
        sums = np.zeros((len(self.ends), len(X), alpha.shape[1]))
        k = 0
        for columns, K in self.tiles(X):
            start = columns.start
            while start < columns.stop:  # Class k's share of this tile.
                stop = min(self.ends[k], columns.stop)
                sums[k] += K[:, start - columns.start : stop - columns.start] @ alpha[start:stop]
                k += stop < columns.stop
                start = stop
        if self.places is None:
            return sums[0]
        table = sums.transpose(1, 0, 2).reshape(len(X), -1)
        return table.take(self.places[0], axis=1) + table.take(self.places[1], axis=1)

    def tiles(self, X: Rows) -> Iterable[tuple[slice, np.ndarray]]:
        """K(X, support vectors), in pieces from left to right."""
        if self.basis is not None:
            return self.basis.tiles(self.frame.lift(X))
        fitted = self.fitted
        everything = slice(0, len(fitted.support))
        if not everything.stop:
            return []
        if fitted.kernel.kind == "precomputed":
            return [(everything, as_dense(X)[:, fitted.support])]
        return [(everything, kernel_values(fitted.kernel, X, fitted.support_vectors))]
