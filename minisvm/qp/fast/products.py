"""Products with a tall array, in strips that the cores can share."""

from __future__ import annotations

from typing import Any, cast

import numpy as np

from ..matrices import Dense, Factor, Matrix, combine
from ..ridged import Ridged
from .threads import by_strips


def shared(Q: Matrix) -> Matrix:
    """The same matrix, with its products in strips if it is a plain array or factor."""
    if isinstance(Q, Ridged):
        return Ridged(cast(Factor, shared(Q.K)), Q.ridge)
    kind: Any = {Dense: SharedDense, Factor: SharedFactor}.get(type(Q))
    if kind is None:
        return Q
    twin: Matrix = object.__new__(kind)  # Its constructor would read the whole array again.
    vars(twin).update(vars(Q))
    return twin


class SharedFactor(Factor):
    def combine(self, x: np.ndarray) -> np.ndarray:
        return shared_combine(x, self.Z)

    def times(self, w: np.ndarray) -> np.ndarray:
        return times(self.Z, w)


class SharedDense(Dense):
    def __matmul__(self, x: np.ndarray) -> np.ndarray:
        return shared_combine(x, self.array)


def times(rows: np.ndarray, w: np.ndarray) -> np.ndarray:
    """rows @ w."""
    return by_strips(lambda strip: rows[strip].dot(w), np.concatenate, *rows.shape)


def shared_combine(x: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """x @ rows."""
    return by_strips(lambda strip: combine(x[strip], rows[strip]), sum, *rows.shape)
