"""The linear algebra that the active set needs and NumPy lacks."""

from __future__ import annotations

import numpy as np

SMALL_TRIANGLE = 48  # Rows, up to which a general inverse is as quick as halving.


class Complement:
    """The directions that are orthogonal to all those excluded so far, by Gram-Schmidt."""

    def __init__(self, size: int) -> None:
        self.basis = np.empty((size, size))
        self.count = 0

    def project(self, z: np.ndarray) -> np.ndarray:
        basis = self.basis[: self.count]
        once = z - (basis @ z) @ basis
        if 100 * (once @ once) > z @ z:
            return once
        # Most of z cancelled, so what rounding left behind matters. A second pass removes it.
        return once - (basis @ once) @ basis

    def exclude(self, direction: np.ndarray) -> None:
        new = self.project(direction)
        self.basis[self.count] = new / (np.sqrt(new @ new) or 1)
        self.count += 1


def inverse_root(Q: np.ndarray, flat: float) -> np.ndarray:
    """R with R'R = (Q + ridge)^-1, for about the least ridge that makes Q definite.

    Where Q is singular, the step then runs far along the flat directions, until a bound stops it.
    The ridge only shortens steps. It is not in the gradient, so it does not move the optimum.
    A zero row of Q gets the ridge `flat`, which keeps rounding error from sending it far.
    """
    size = np.abs(Q.diagonal().astype(float))
    eps = float(np.finfo(Q.dtype).eps)
    ridge = np.where(size > 0, 400 * eps * np.maximum(size, 1e-9 * size.max()), flat or eps)
    while True:
        try:
            return invert_lower(np.linalg.cholesky(Q + np.diag(ridge)))
        except np.linalg.LinAlgError:
            if not np.isfinite(ridge).all():
                raise
            ridge *= 30


def invert_lower(L: np.ndarray) -> np.ndarray:
    """The inverse of a lower triangular matrix, by halves."""
    if len(L) <= SMALL_TRIANGLE:
        return np.linalg.inv(L.T).T  # Upper triangular, so that no rows are swapped.
    half = len(L) // 2
    first = invert_lower(L[:half, :half])
    second = invert_lower(L[half:, half:])
    inverse = np.zeros_like(L)
    inverse[:half, :half] = first
    inverse[half:, half:] = second
    inverse[half:, :half] = -second @ (L[half:, :half] @ first)
    return inverse
