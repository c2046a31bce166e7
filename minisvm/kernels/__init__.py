"""Kernel matrices: from A of shape (m, d) and B of shape (n, d) to K of shape (m, n).

These four check their input. The formulas themselves are in `functions.py`.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from .functions import Kernel
from .gram import cross_gram
from .rows import as_rows
from .sparse import SparseRows

__all__ = ["SparseRows", "linear", "polynomial", "rbf", "sigmoid"]
FEW_VALUES = (
    2500  # Up to here the formulas of `functions.py`, as they are written, are quick enough.
)


def linear(A: Any, B: Any) -> np.ndarray:
    """a.b"""
    return _matrix(Kernel("linear"), A, B)


def polynomial(
    A: Any, B: Any, degree: int = 3, gamma: float = 1.0, coef0: float = 0.0
) -> np.ndarray:
    """(gamma a.b + coef0)^degree"""
    return _matrix(Kernel("poly", gamma, degree, coef0), A, B)


def rbf(A: Any, B: Any, gamma: float = 1.0) -> np.ndarray:
    """exp(-gamma |a - b|^2)"""
    return _matrix(Kernel("rbf", gamma), A, B)


def sigmoid(A: Any, B: Any, gamma: float = 1.0, coef0: float = 0.0) -> np.ndarray:
    """tanh(gamma a.b + coef0)"""
    return _matrix(Kernel("sigmoid", gamma, coef0=coef0), A, B)


def _matrix(kernel: Kernel, A: Any, B: Any) -> np.ndarray:
    A, B = as_rows(A, "A"), as_rows(B, "B")
    if A.shape[1] != B.shape[1]:
        raise ValueError(f"A and B must have the same columns, got shapes {A.shape} and {B.shape}")
    if not 0 <= kernel.gamma < np.inf:
        raise ValueError(f"gamma must be finite and at least 0, got {kernel.gamma!r}")
    if not np.isfinite(kernel.coef0):
        raise ValueError(f"coef0 must be finite, got {kernel.coef0!r}")
    if kernel.degree < 0 or kernel.degree % 1:
        raise ValueError(f"degree must be a whole number, at least 0, got {kernel.degree!r}")
    kernel = kernel._replace(degree=int(kernel.degree))
    return cross_gram(kernel, A, B, plain=len(A) * len(B) <= FEW_VALUES)
