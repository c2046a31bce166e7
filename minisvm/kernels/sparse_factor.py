"""The linear kernel's matrix on sparse rows."""

from __future__ import annotations

import numpy as np

from ..qp.matrices import Factor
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
        used = np.flatnonzero(x)
        return x[used] @ self.Z[used] if 3 * len(used) < len(x) else x @ self.Z
