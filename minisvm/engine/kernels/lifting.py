"""Every built-in kernel is a simple function of one matrix product, which BLAS is fast at.

Two extra columns bring the constants into the product. With u = sqrt(gamma) a, `lift` makes the
row [u, 1] and `mirror` turns it into [u, coef0]. For the RBF kernel, with u = sqrt(2 gamma) a,

    [u, -|u|^2/2, 1] . [v, 1, -|v|^2/2] = -|u - v|^2 / 2 = -gamma |a - b|^2.

Sparse rows are cut in two. The columns that many rows use become a dense array, for BLAS; the rare
ones stay sparse, and add their part to the product before the kernel's function is applied. So is
an array that is mostly indicators.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..rows.sparse import (
    FREQUENT,
    MANY_RARE,
    Rows,
    SparseRows,
    as_dense,
    as_sparse,
    has_many_rare_columns,
    squared_lengths,
)
from . import Kernel

FAR = 1e4  # Beyond this |u|^2 / 2, an RBF product has lost four digits to cancellation.


class Frame:
    """How to lift rows, so that they can meet those of `basis`."""

    def __init__(self, kernel: Kernel, basis: Rows) -> None:
        self.kernel = kernel
        self.stretch = {"linear": 1, "rbf": 2 * kernel.gamma}.get(kernel.kind, kernel.gamma) ** 0.5
        self.frequent = None
        self.shift = None  # What makes an array sparse. Only the RBF kernel is blind to a shift.
        if isinstance(basis, np.ndarray) and basis.shape[1] > MANY_RARE:
            usual = self.middle(basis)
            if has_many_rare_columns(basis, usual):
                self.shift = usual
                basis = as_sparse(basis - usual)
        if isinstance(basis, SparseRows):
            columns, counts = np.unique(basis.indices, return_counts=True)
            self.frequent = columns[counts * FREQUENT > len(basis)]
            if kernel.kind == "rbf":  # Only the dense part can mend what large values lose.
                large = basis.indices[np.abs(basis.data) * self.stretch > FAR**0.5]
                columns, counts = np.unique(large, return_counts=True)
                self.frequent = np.union1d(self.frequent, columns[np.argsort(-counts)[:256]])
            basis = basis[:: len(basis) // 64 + 1].split(self.frequent)[0].toarray()
        self.centre = self.middle(basis)  # Moving to it saves an RBF kernel's digits.

    def middle(self, X: np.ndarray) -> np.ndarray:
        """The median of a sample, as an outlier would drag the mean away; 0 for other kernels."""
        if self.kernel.kind != "rbf" or not len(X):
            return np.zeros(1)
        sample = X[:: len(X) // 64 + 1]
        return np.sort(sample, axis=0)[len(sample) // 2]

    def lift(self, X: Rows) -> Lifted:
        rare = None
        if self.shift is not None:
            X = as_dense(X) - self.shift
        if self.frequent is not None:
            X, rare = as_sparse(X).split(self.frequent)
            rare = replace(rare, data=rare.data * self.stretch)
        X = as_dense(X)
        d, rbf = X.shape[1], self.kernel.kind == "rbf"
        rows = np.ones((len(X), d + 1 + rbf))
        u = np.subtract(X, self.centre, out=rows[:, :d])
        u *= self.stretch
        if rbf:
            rows[:, d] = squared_lengths(u) / -2
        lifted = Lifted(self.kernel, rows, rare)
        if lifted.reach() > FAR / 2:  # Only such a row can be near one that is beyond FAR.
            lifted.original = X
        return lifted


class Lifted:
    """Rows for the left of a kernel matrix."""

    def __init__(self, kernel: Kernel, rows: np.ndarray, rare: SparseRows | None = None) -> None:
        self.kernel = kernel
        self.rows = rows
        self.rare = rare
        self.original: np.ndarray | None = None  # The dense columns as given, if some are far.

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, index: np.ndarray | slice) -> Lifted:
        part = Lifted(
            self.kernel, self.rows[index], None if self.rare is None else self.rare[index]
        )
        if self.original is not None:
            part.original = self.original[index]
        return part

    def mirror(self) -> np.ndarray:
        """The rows, made ready for the right of the product."""
        mirrored = self.rows.copy()
        if self.kernel.kind == "rbf":
            mirrored[:, -2:] = self.rows[:, :-3:-1]
        else:
            mirrored[:, -1] = 0 if self.kernel.kind == "linear" else self.kernel.coef0
        return mirrored

    def reach(self) -> float:
        """The greatest |u|^2 / 2, for the RBF kernel."""
        return -float(self.rows[:, -2].min(initial=0)) if self.kernel.kind == "rbf" else 0.0

    def products(self) -> np.ndarray:
        """Each row's product with itself."""
        return np.einsum("ij,ij->i", self.rows, self.mirror()) + self.rare_squares()

    def rare_squares(self) -> np.ndarray:
        return np.zeros(1) if self.rare is None else squared_lengths(self.rare)


def finish(kernel: Kernel, product: np.ndarray) -> np.ndarray:
    """Turn the product into kernel values, in place."""
    if kernel.kind == "rbf":
        return np.exp(product, out=product)
    if kernel.kind == "sigmoid":
        return np.tanh(product, out=product)
    return power(product, kernel.degree) if kernel.kind == "poly" else product


def power(base: np.ndarray, degree: int) -> np.ndarray:
    """base ** degree in place, by repeated squaring, which is many times faster than `pow`."""
    if degree == 0:
        base.fill(1)
    factor = base.copy() if degree & (degree - 1) else base
    for bit in f"{degree:b}"[1:]:
        base *= base
        if bit == "1":
            base *= factor
    return base
