"""The columns that a Twin model's planes lie on."""

from __future__ import annotations

import numpy as np

from ..engine.kernels.gram import gram
from ..engine.kernels.tiles import kernel_values
from ..engine.models.twin import Ridge, negated
from ..engine.rows.scaling import column_variances
from ..engine.rows.sparse import Rows, as_dense, take_rows
from ..formulations.machine import Machine, inverse_norm
from .checks import check_memory
from .training import TrainingSet

WIDEST = 2000  # Columns. H'H has the square of this, so wider rows go into the span of a basis.


class TwinFeatures:
    """`X` is the rows themselves, or their place in the span of a basis, or K(rows, basis)."""

    def __init__(
        self,
        data: TrainingSet,
        rows: np.ndarray,
        weight: np.ndarray,
        earlier: np.ndarray,
        max_basis: int | None,
    ) -> None:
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
            K *= self.root
            self.X = K

    def default_ridge(self, rows_a_class: float) -> Ridge:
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

    def restore(self, solved: Machine, negate: bool = False) -> Machine:
        """From a plane on `X`, or from minus that plane, to the model's own terms."""
        machine = negated(solved) if negate else solved
        w = np.asarray(machine.w)
        if self.basis is None:
            return machine._replace(width=inverse_norm(w @ w))
        if self.linear:
            whole = (self.axes @ w) @ take_rows(self.rows, self.basis)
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


def choose_basis(
    earlier: np.ndarray, weight: np.ndarray, size: int
) -> tuple[np.ndarray, np.ndarray]:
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
