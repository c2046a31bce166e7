"""The linear kernel's matrix on sparse rows."""

from __future__ import annotations

import numpy as np

from ..qp.matrices import Factor, Matrix
from .functions import Kernel
from .sparse import SparseRows, squared_lengths
from .values import kernel_values


class SparseFactor(Factor):
    """XX' for sparse X: a product costs two passes over the entries."""

    def __init__(self, Z: SparseRows) -> None:
        self.Z = Z
        self.diagonal = squared_lengths(Z)

    def take(self, index: np.ndarray) -> Factor:
        return type(self)(self.Z[index])

    def rows(self, index: np.ndarray | slice) -> np.ndarray:
        return kernel_values(Kernel("linear"), self.Z[index], self.Z)

    def features(self, index: np.ndarray) -> np.ndarray:
        return self.Z[index].toarray()

    def combine(self, x: np.ndarray) -> np.ndarray:
        used = np.flatnonzero(x != 0)
        return x[used] @ self.Z[used] if 3 * len(used) < len(x) else x @ self.Z


class WithoutW(Matrix):
    """The same matrix, for a model that will not keep w.

    It is no `Factor`, so a certificate allows for the rounding in a sum over support vectors.
    """

    def __init__(self, K: Matrix) -> None:
        self.K = K
        self.diagonal = K.diagonal

    def take(self, index: np.ndarray) -> Matrix:
        return WithoutW(self.K.take(index))

    def rows(self, index: np.ndarray | slice) -> np.ndarray:
        return self.K.rows(index)

    def row(self, i: int) -> np.ndarray:
        return self.K.row(i)

    def __matmul__(self, x: np.ndarray) -> np.ndarray:
        return self.K @ x

    def favours_products(self) -> bool:
        return self.K.favours_products()

    def rough(self) -> Matrix:
        return self.K.rough()
