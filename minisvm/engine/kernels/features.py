"""The explicit features phi(x) of a model that has a w: a linear one, or some polynomial ones.

By the multinomial theorem, (a.b)^degree = phi(a).phi(b), where phi has each monomial of that degree
times the root of its coefficient. On few columns these are few, and the model is linear in them.

That matters far from the origin. On a column of years, kernel values have 18 digits, and what
tells rows apart is in the last of them. Turning the axes changes no inner product, so point one at
the data. Each monomial then has a size of its own, and none is lost beside the others.
"""

from __future__ import annotations

from collections import Counter
from functools import lru_cache
from itertools import combinations_with_replacement
from math import comb, factorial, prod
from typing import NamedTuple

import numpy as np

from ..rows.sparse import Rows, SparseRows, as_dense, as_sparse, dense_unless_wide, take_columns
from . import Kernel
from .gram import gram
from .tiles import has_many_rare_columns

FEW_MONOMIALS = 256  # So few are quicker than the kernel, whatever the data.
MANY_MONOMIALS = 2000  # A solver on w has a linear system of this size at every step.
MOST_AXES = 4000  # Monomials or rows, whichever are fewer.
MOST_MONOMIALS = 100_000
MOST_ENTRIES = 2**27  # Of phi(X): 1 GiB.
WIDE = 500  # Columns. On fewer, Newton's exact steps are quicker even if most entries are 0.
VERY_FAR = 1e4  # Times a column's spread: an offset that must be taken out, even from sparse rows.
LARGE_BASE = 5  # A typical gamma a.a + coef0 above this shows rows far from the origin.
LOSING_DIGITS = 1e8  # A typical kernel value that makes even very many monomials worth their cost.


class Features(NamedTuple):
    """Take these columns, then their monomials along these axes, then subtract the centre."""

    columns: np.ndarray | None = None
    axes: np.ndarray | None = None
    centre: np.ndarray | None = None

    def apply(self, kernel: Kernel, X: Rows, precision: type = float) -> Rows:
        if self.columns is not None:
            X = take_columns(X, self.columns)
        if self.axes is not None:
            X = monomials(kernel, self.axes, as_dense(X).astype(precision, copy=False))
        if self.centre is not None:
            X = as_dense(X) - self.centre.astype(precision)
        return X


def explicit_features(kernel: Kernel, X: Rows, centre: bool) -> tuple[Features, Rows]:
    """The map phi, and phi(X)."""
    features = Features()
    if kernel.kind == "poly":
        V = with_constants(kernel, as_dense(X))
        features = Features(axes=np.linalg.eigh(V.T @ V)[1])  # The last one points at the rows.
    elif isinstance(X, SparseRows):  # The columns in use, however many X claims to have.
        features = Features(columns=X.columns_in_use())
    Z = features.apply(kernel, X)
    Z = dense_unless_wide(Z) if isinstance(Z, SparseRows) else Z
    if isinstance(Z, SparseRows):
        return features, Z
    sample = Z[:: len(Z) // 256 + 1]
    mean = sample[0] + (sample - sample[0]).mean(axis=0)  # Exact on a constant column.
    spread = np.ptp(sample, axis=0)
    is_wide = Z.shape[1] > WIDE and has_many_rare_columns(Z)
    if is_wide and (np.abs(mean) < VERY_FAR * (spread + 1)).all():
        return features, as_sparse(Z)
    # Where the intercept is free, a shift only moves it, but would cost ZZ' its digits.
    if centre and (np.abs(mean) > 2 * spread).any():
        return features._replace(centre=mean), Z - mean
    return features, Z


def wants_monomials(kernel: Kernel, X: Rows) -> bool:
    """Whether a polynomial kernel is better written out: it is quicker, or saves needed digits."""
    if kernel.kind != "poly" or kernel.coef0 < 0 or isinstance(X, SparseRows):
        return False
    count = monomial_count(kernel, X.shape[1])
    too_many = count > min(MOST_MONOMIALS, MOST_ENTRIES // len(X)) or min(count, len(X)) > MOST_AXES
    if too_many or not 0 < kernel.degree <= 20:
        return False
    diagonal = gram(kernel, X).diagonal  # This also refuses values that overflow.
    large = LARGE_BASE**kernel.degree if count <= MANY_MONOMIALS else LOSING_DIGITS
    return count <= FEW_MONOMIALS or np.median(diagonal) > large


def monomial_count(kernel: Kernel, d: int) -> int:
    return comb(d + (kernel.coef0 > 0) + kernel.degree - 1, kernel.degree)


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
