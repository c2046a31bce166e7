"""The kernels. Each is a simple function of one matrix product, which is where the time goes.

    linear      a.b
    polynomial  (gamma a.b + coef0)^degree
    sigmoid     tanh(gamma a.b + coef0)
    rbf         exp(-gamma |a - b|^2)

Two extra columns bring the constants into the product. With u = sqrt(gamma) a, `lift` makes the
row [u, 1] and `mirror` turns it into [u, coef0]. For the RBF kernel, with u = sqrt(2 gamma) a,

    [u, -|u|^2/2, 1] . [v, 1, -|v|^2/2] = -|u - v|^2 / 2 = -gamma |a - b|^2.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

NAMES = ("linear", "poly", "rbf", "sigmoid", "precomputed")


class Kernel(NamedTuple):
    kind: Any  # One of NAMES, or a function of two matrices.
    gamma: float = 1.0
    degree: int = 3
    coef0: float = 0.0

    @property
    def stretch(self) -> float:
        """u / a."""
        return {"linear": 1.0, "rbf": 2 * self.gamma}.get(self.kind, self.gamma) ** 0.5

    def lift(self, X: np.ndarray, centre: np.ndarray | float) -> np.ndarray:
        """Rows for the left of the product. Moving to `centre` saves an RBF kernel's digits."""
        d = X.shape[1]
        lifted = np.ones((len(X), d + 1 + (self.kind == "rbf")))
        u = np.subtract(X, centre, out=lifted[:, :d])
        u *= self.stretch
        if self.kind == "rbf":
            lifted[:, d] = np.einsum("ij,ij->i", u, u) / -2
        return lifted

    def mirror(self, lifted: np.ndarray) -> np.ndarray:
        """Lifted rows, made ready for the right of the product."""
        mirrored = lifted.copy()
        if self.kind == "rbf":
            mirrored[:, -2:] = lifted[:, :-3:-1]
        else:
            mirrored[:, -1] = 0 if self.kind == "linear" else self.coef0
        return mirrored

    def finish(self, product: np.ndarray) -> np.ndarray:
        """Turn the product into kernel values, in place."""
        if self.kind == "rbf":
            return np.exp(product, out=product)
        if self.kind == "sigmoid":
            return np.tanh(product, out=product)
        return power(product, self.degree) if self.kind == "poly" else product

    @property
    def is_definite(self) -> bool | None:
        """Whether its matrices are all positive semidefinite; None if only the data can tell."""
        if self.kind in ("linear", "rbf") or (self.kind == "poly" and self.coef0 >= 0):
            return True
        return False if self.kind == "sigmoid" else None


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
