"""The polynomial kernel's features, written out: (a.b)^degree = phi(a).phi(b).

By the multinomial theorem, phi has one entry for each monomial of that degree, times the root of
its coefficient. With few columns these are few, and the model is a linear one on them.

That matters far from the origin. On a column of years, kernel values have 18 digits, and what
tells rows apart is in the last of them. Turning the axes changes no inner product, so point one at
the data. Each monomial then has a size of its own, and none is lost beside the others.
"""

from __future__ import annotations

from collections import Counter
from functools import lru_cache
from itertools import combinations_with_replacement
from math import comb, factorial, prod

import numpy as np

from .functions import Kernel


def monomial_count(kernel: Kernel, d: int) -> int:
    return comb(d + (kernel.coef0 > 0) + kernel.degree - 1, kernel.degree)


def principal_axes(kernel: Kernel, X: np.ndarray) -> np.ndarray:
    """An orthogonal matrix whose last column points at the rows."""
    V = with_constants(kernel, X)
    return np.linalg.eigh(V.T @ V)[1]


def monomials(kernel: Kernel, axes: np.ndarray, X: np.ndarray) -> np.ndarray:
    """phi(X), of shape (n, monomial_count)."""
    # Not a BLAS product, whose rounding would depend on a row's place in the array.
    V = np.einsum("ij,jk->ik", with_constants(kernel, X), axes)
    factors, roots = monomial_table(len(axes), kernel.degree)
    phi = np.tile(roots.astype(V.dtype), (len(V), 1))
    for columns in factors.T:
        phi *= V.take(columns, axis=1)
    return phi


def with_constants(kernel: Kernel, X: np.ndarray) -> np.ndarray:
    """Rows whose inner product is gamma a.b + coef0."""
    V = X * kernel.gamma**0.5
    return np.column_stack([V, np.full(len(X), kernel.coef0**0.5)]) if kernel.coef0 > 0 else V


@lru_cache(maxsize=8)
def monomial_table(d: int, degree: int) -> tuple[np.ndarray, np.ndarray]:
    """For each monomial, the columns that it multiplies, and the root of its coefficient."""
    factors = list(combinations_with_replacement(range(d), degree))
    repeats = (Counter(columns).values() for columns in factors)
    coefficients = [factorial(degree) / prod(map(factorial, counts)) for counts in repeats]
    return np.array(factors), np.sqrt(coefficients)
