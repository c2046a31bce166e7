"""The Twin models. With a kernel, each is the linear one on the features K(X, basis)."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..engine.kernels.gram import gram, kernel_values
from ..engine.models.twin import TwinProblem, lower_function, twin_plane
from ..engine.rows.scaling import column_variances
from ..engine.rows.sparse import Rows, as_dense, take_rows
from ..formulations.machine import Machine, inverse_norm
from .all_pairs import Pair
from .checks import check_memory
from .fitted import Fitted
from .kernel_model import KernelModel
from .one_against_one import OneAgainstOne
from .regressors import Regressor
from .solving import FitSolver
from .training import TrainingSet

WIDEST = 2000  # Columns. H'H has the square of this, so wider rows go into the span of a basis.


@dataclass(eq=False, repr=False)
class TwinModel(KernelModel):
    kernel: str | Callable[..., Any] = "linear"
    c1: float = 1.0
    c2: float = 1.0
    ridge: float | tuple[float, float] | None = None
    max_basis: int | None = 1000

    takes_monomials = False  # Its ridge is on the coefficients of the basis rows.
    shares_a_basis = False

    def problems(self, features: TwinFeatures, rows_a_class: float) -> list[TwinProblem]:
        """One for each plane."""
        ridge = features.default_ridge(rows_a_class) if self.ridge is None else self.ridge
        ridges = ridge if isinstance(ridge, (tuple, list)) else [ridge, ridge]
        X, weight = features.X, features.weight
        return [TwinProblem(X, weight, c, each) for c, each in zip((self.c1, self.c2), ridges)]

    @property
    def multipliers_(self) -> np.ndarray:
        """alpha in each dual: the rows of `dual_coef_`, and a column for every training row."""
        fitted = self.fitted_
        if fitted.multipliers is not None:
            return fitted.multipliers
        if fitted.planes is None:
            raise AttributeError("this model's file did not keep its multipliers")
        multipliers = np.zeros((len(fitted.dual_coef), fitted.shape[0]))
        multipliers[0::2, fitted.support] = fitted.dual_coef[0::2]
        multipliers[1::2, fitted.support] = -fitted.dual_coef[1::2]
        return multipliers

    def plane_values(self, X: Any) -> np.ndarray:
        """w.x + b for every plane: two columns, or two for each pair of classes."""
        return self.evaluate(X, lambda f: f)


@dataclass(eq=False, repr=False)
class TwinSVC(TwinModel, OneAgainstOne):
    """Two planes, each near one class and away from the other. A row goes to the smaller |f|.

    c1 is the penalty in the earlier class's plane, and c2 in the later one's. With
    rule="distance", a row goes to the smaller |f| / |w|.
    """

    loss: str = "hinge"
    rule: str = "value"

    def train_pair(self, data: TrainingSet, pair: Pair, solve: FitSolver) -> list[Machine]:
        features = TwinFeatures(data, pair, self.max_basis)
        first, second = self.problems(features, rows_a_class=data.copies[pair.rows].sum() / 2)
        earlier = features.restore(twin_plane(first, pair.earlier, self.loss, solve), sign=1)
        later = features.restore(twin_plane(second, ~pair.earlier, self.loss, solve), sign=-1)
        return [earlier, later]


@dataclass(eq=False, repr=False)
class TwinSVR(Regressor, TwinModel):
    """A lower and an upper function, which `plane_values` gives. The prediction is their mean."""

    epsilon: float = 0.1

    def train(self, data: TrainingSet, solve: FitSolver) -> Fitted:
        rows = np.arange(len(data.y))
        features = TwinFeatures(data, Pair(rows, rows >= 0, data.y, data.weight), self.max_basis)
        # Shrinking a prediction is an error, so with many columns the ridge stops growing.
        first, second = self.problems(features, max(data.copies.sum(), features.rows.shape[1]))
        lower = features.restore(lower_function(first, data.y, self.epsilon, solve), sign=1)
        upper = features.restore(lower_function(second, -data.y, self.epsilon, solve), sign=-1)
        return data.record([lower, upper])


class TwinFeatures:
    """`X` is the rows themselves, or their place in the span of a basis, or K(rows, basis)."""

    def __init__(self, data: TrainingSet, pair: Pair, max_basis: int | None) -> None:
        rows, earlier, _, weight = pair
        n = len(rows)
        size = min(max_basis or n, n)
        self.weight = weight
        self.weight_of_a_row = weight.sum() / data.copies[rows].sum()
        self.linear = data.Z is not None
        self.rows = data.X if data.Z is None else data.Z
        self.rows = self.rows if n == len(data.y) else take_rows(self.rows, rows)
        self.basis: np.ndarray | None = None
        if self.linear and self.rows.shape[1] <= max(size, WIDEST):
            check_memory(4 * n * self.rows.shape[1], "a linear Twin SVM on these rows")
            gram(data.kernel, self.rows)  # Refuses values that overflow.
            self.X = as_dense(self.rows)
            return
        check_memory((4 * n + 6 * size) * size, f"a Twin SVM with max_basis={max_basis}")
        self.basis, stands_for = choose_basis(earlier, weight, size)
        K = basis_columns(data, rows, self.rows, self.basis)
        self.basis_gram = K[self.basis]
        if self.linear:  # Orthonormal axes in the span, so that |w| keeps its meaning.
            values, vectors = np.linalg.eigh(self.basis_gram)
            keep = values > 1e-13 * values[-1]
            self.axes = vectors[:, keep] / np.sqrt(values[keep])
            self.X = K @ self.axes
        else:  # Under the ridge, k copies of a column act as one that is sqrt(k) times as long.
            self.root = np.sqrt(stands_for)
            self.X = np.multiply(K, self.root, out=K)

    def default_ridge(self, rows_a_class: float) -> np.ndarray | float:
        """1 with a kernel. Or else each column's variance times d^2 / m, for m rows a class.

        That ignores the columns' units, and fades as the rows outnumber the columns.
        """
        if not self.linear:
            return 1.0
        variances = column_variances(self.rows, self.weight)[1]
        varying = variances[variances > 0]
        if self.basis is not None:  # The axes mix the columns, so they share one ridge.
            variances = varying.mean()
        return variances * len(varying) ** 2 / rows_a_class * self.weight_of_a_row

    def restore(self, solved: Machine, sign: int) -> Machine:
        """From a plane on `X`, times the sign, to the model's own terms."""
        w = sign * np.asarray(solved.w)
        machine = solved._replace(alpha=sign * solved.alpha, b=sign * solved.b, w=w)
        if self.basis is None or self.linear:
            whole = w if self.basis is None else (self.axes @ w) @ take_rows(self.rows, self.basis)
            return machine._replace(w=whole, width=inverse_norm(w @ w))
        coef = self.root * w
        alpha = np.zeros(len(self.X))
        alpha[self.basis] = coef
        width = inverse_norm(abs(coef @ self.basis_gram @ coef))
        return machine._replace(alpha=alpha, w=None, width=width, multipliers=solved.alpha)


def basis_columns(data: TrainingSet, rows: np.ndarray, X: Rows, basis: np.ndarray) -> np.ndarray:
    """K(X, X[basis]), where X is these rows of the training set."""
    kernel = data.kernel
    if data.given_values is not None:
        return data.given_values[np.ix_(rows, rows[basis])]
    if not callable(kernel.kind):
        gram(kernel, X)  # Refuses values that overflow.
    B = X if len(basis) == len(X) else take_rows(X, basis)
    K = kernel_values(kernel, X, B)
    return K.copy() if callable(kernel.kind) else K  # The user's function may keep its array.


def choose_basis(earlier: np.ndarray, weight: np.ndarray, size: int) -> tuple[np.ndarray, ...]:
    """Evenly spaced rows, half from each class if it has them; and the weight each stands for."""
    smaller, larger = sorted([np.flatnonzero(earlier), np.flatnonzero(~earlier)], key=len)
    from_smaller = min(len(smaller), size // 2)
    stands_for = np.zeros(len(weight))
    for members, count in ((smaller, from_smaller), (larger, size - from_smaller)):
        if count:
            chosen = members[np.arange(count) * len(members) // count]
            stands_for[chosen] = weight[chosen] * weight[members].sum() / weight[chosen].sum()
    basis = np.flatnonzero(stands_for)
    return basis, stands_for[basis]
