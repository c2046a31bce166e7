"""The Twin SVM classifier. With a kernel, it is the linear one on the features K(X, basis)."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..formulations.machine import Machine
from ..formulations.twin import twin_plane
from .training import Solver, TrainingSet
from .twin_features import twin_features
from .voting import Classifier


@dataclass(eq=False, repr=False)
class TwinSVC(Classifier):
    """Two planes, each near one class and away from the other. A row goes to the smaller |f|.

    c1 is the penalty in the earlier class's plane, and c2 in the later one's. `ridge` is by
    default negligible for the linear kernel, and 1 for the others.
    """

    kernel: str | Callable[..., Any] = "linear"
    c1: float = 1.0
    c2: float = 1.0
    ridge: float | None = None
    loss: str = "hinge"
    max_basis: int | None = 1000

    def _train_pair(
        self, data: TrainingSet, rows: np.ndarray, y: np.ndarray, solve: Solver
    ) -> list[Machine]:
        X, restore = twin_features(data, rows, y, self.max_basis)
        weight, m = data.weight[rows], int((y > 0).sum())
        ridge = float(self.kernel != "linear") if self.ridge is None else self.ridge
        first, second = slice(0, m), slice(m, None)
        near_first = twin_plane(X, first, second, weight, self.c1, ridge, self.loss, solve)
        near_second = twin_plane(X, second, first, weight, self.c2, ridge, self.loss, solve)
        return [restore(near_first), restore(near_second).negated()]

    def _pair_values(self, f: np.ndarray) -> np.ndarray:
        return np.abs(f[:, 1::2]) - np.abs(f[:, ::2])

    def plane_values(self, X: Any) -> np.ndarray:
        """w.x + b for every plane: two columns for each pair of classes."""
        return self._evaluate(X, lambda f: f)
