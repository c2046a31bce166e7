"""Q = ZZ' for a Z that is too large to hold, and a weighted sample that stands for all its rows."""

from __future__ import annotations

from abc import abstractmethod

import numpy as np

from ..matrices import Factor


class Streamed(Factor):
    """`times` and `combine` are each a pass over the rows. Rows of Z itself cost far more."""

    is_view = True
    width: int  # Columns of Z.

    @abstractmethod
    def held(self, index: np.ndarray) -> Factor:
        """The matrix of these variables alone, with its Z as an array."""

    @abstractmethod
    def take(self, index: np.ndarray) -> Streamed: ...

    @abstractmethod
    def rough(self) -> Streamed: ...

    def rows(self, index: np.ndarray | slice) -> np.ndarray:
        Z = self.held(np.arange(len(self.diagonal))[index]).Z
        return np.array([self.times(z) for z in Z])

    def block(self, index: np.ndarray) -> np.ndarray:
        return self.held(index).dense()


def most_held(width: int) -> int:
    """How many rows of Z to hold: fewer give a poor Hessian, and more a dear one."""
    return 4000 + 4 * width


def systematic_sample(weight: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
    """Up to `size` rows, at even steps of the running weight, and the weight each stands for."""
    if len(weight) <= size:
        return np.arange(len(weight)), weight
    running = weight.cumsum()
    step = running[-1] / size
    drawn = np.searchsorted(running, (np.arange(size) + 0.5) * step)
    rows, counts = np.unique(drawn, return_counts=True)
    return rows, counts * step
