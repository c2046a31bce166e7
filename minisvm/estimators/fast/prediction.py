"""Prediction with the kernel in tiles, and the strips of rows shared between the cores."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

import numpy as np

from ...kernels.fast.lifting import Frame
from ...kernels.fast.tiles import Basis, in_strips
from ...kernels.sparse import Rows, SparseRows
from ...qp.lazy import lazy
from ..decision import AT_ONCE, Decision
from .sparse_planes import SparsePlanes

if TYPE_CHECKING:
    from ..fitted import Fitted


class TiledDecision(Decision):
    def __init__(self, fitted: Fitted) -> None:
        super().__init__(fitted)
        self.work = len(fitted.intercept) * min(fitted.shape[1], 1000)
        self.basis = None
        if fitted.planes is None and fitted.kernel.kind != "precomputed":
            self.frame = Frame(fitted.kernel, fitted.support_vectors)
            self.basis = Basis(self.frame.lift(fitted.support_vectors))
            row_size = len(fitted.intercept) + min(fitted.shape[1], 1000)
            self.height = min(2 * (AT_ONCE // row_size + 1), self.basis.height)
            self.work = self.basis.work

    @lazy
    def sparse_planes(self) -> SparsePlanes | None:
        planes, features = self.fitted.planes, self.fitted.features
        if planes is None or not planes.size or features.columns is None:
            return None
        plain = features.axes is None and features.centre is None
        return SparsePlanes(planes, features.columns, self.fitted.shape[1]) if plain else None

    def by_planes(self, X: Rows, planes: np.ndarray) -> np.ndarray:
        if isinstance(X, SparseRows) and self.sparse_planes is not None:
            return self.sparse_planes(X)
        return super().by_planes(X, planes)

    def in_strips(self, task: Callable[[slice], None], n: int) -> None:
        in_strips(task, n, self.height, self.work)

    def tiles(self, X: Rows) -> Iterable[tuple[slice, np.ndarray]]:
        return super().tiles(X) if self.basis is None else self.basis.tiles(self.frame.lift(X))
