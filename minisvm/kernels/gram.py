"""The kernel matrix of the training rows, as the Q that the solvers take."""

from __future__ import annotations

import numpy as np

from ..qp.arrays import cut
from ..qp.matrices import Dense, Factor, Matrix
from ..qp.methods import SMALL
from .functions import Kernel
from .sparse import Rows, SparseRows, squared_lengths, take_rows
from .sparse_factor import SparseFactor
from .values import kernel_values

try:
    from . import fast
    from .fast import tiled_gram
except ImportError:  # The folder may be deleted.
    fast = None  # type: ignore[assignment]

LARGEST_VALUE = 1e150  # The solvers multiply kernel values together.
AT_ONCE = 2**18  # Entries to hold at a time in a product.
USERS_COST = 1000  # A guess at the multiplications in one value of a user's kernel.


def gram(kernel: Kernel, X: Rows, plain: bool = True) -> Matrix:
    """K(X, X). Unless it is to be `plain`, the fast code computes it, if that is there."""
    with np.errstate(over="ignore", invalid="ignore"):
        if kernel.kind == "linear" and not isinstance(X, SparseRows):
            K: Matrix = Factor(X)
        elif fast is not None and not plain and not callable(kernel.kind):
            K = tiled_gram(kernel, X)
        elif kernel.kind == "linear" and isinstance(X, SparseRows):
            K = SparseFactor(X)
        elif len(X) <= SMALL and isinstance(X, np.ndarray) and not callable(kernel.kind):
            K = Dense(kernel(X, X))
        else:
            K = KernelMatrix(kernel, X, diagonal(kernel, X))
        size = np.abs(K.diagonal).max()
        if kernel.kind in ("rbf", "sigmoid"):  # `exp` and `tanh` would hide that it overflows.
            size += kernel.gamma * squared_lengths(X).max()
    if not size < LARGEST_VALUE:
        raise ValueError(
            f"the {kernel.kind} kernel overflows: its values must stay below {LARGEST_VALUE:g}, "
            f"got {size:.3g}; scale the data, or lower gamma or degree"
        )
    K.norms = norms(kernel, X, K)
    return K


def cross_gram(kernel: Kernel, A: Rows, B: Rows, plain: bool = True) -> np.ndarray:
    """K(A, B), as an array."""
    if fast is None or plain or callable(kernel.kind):
        return kernel_values(kernel, A, B)
    return fast.tiled_values(kernel, A, B)


class KernelMatrix(Matrix):
    """K(X, X), with each row computed when it is asked for."""

    def __init__(self, kernel: Kernel, X: Rows, diagonal: np.ndarray) -> None:
        self.kernel = kernel
        self.X = X
        self.diagonal = diagonal
        self.cost = USERS_COST

    def take(self, index: np.ndarray) -> Matrix:
        part = KernelMatrix(self.kernel, take_rows(self.X, index), self.diagonal[index])
        part.norms = self.norms[index]
        return part

    def rows(self, index: np.ndarray | slice) -> np.ndarray:
        return kernel_values(self.kernel, self.X[index], self.X)

    def dense(self) -> np.ndarray:
        return kernel_values(self.kernel, self.X, self.X)

    def __matmul__(self, x: np.ndarray) -> np.ndarray:
        used = np.flatnonzero(x)
        product = np.zeros(len(x))
        for some in cut(len(used), AT_ONCE // len(x) + 1):
            product += x[used[some]] @ self.rows(used[some])
        return product


def diagonal(kernel: Kernel, X: Rows) -> np.ndarray:
    """k(a, a) for each row, from the diagonals of small squares."""
    squares = (X[rows] for rows in cut(len(X), 64))
    return np.concatenate([kernel_values(kernel, A, A).diagonal() for A in squares])


def norms(kernel: Kernel, X: Rows, K: Matrix) -> np.ndarray:
    """`Matrix.norms`, where the diagonal would understate the entries or their rounding error."""
    if kernel.kind not in ("poly", "sigmoid"):
        return K.norms
    base = kernel.gamma * squared_lengths(X) + abs(kernel.coef0)
    if kernel.kind == "sigmoid":
        return np.sqrt(np.minimum(base, 1))
    return base ** (kernel.degree / 2) * max(kernel.degree, 1) ** 0.5  # A power magnifies errors.
