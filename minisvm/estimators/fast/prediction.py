"""Prediction with the kernel in tiles, and the strips of rows shared between the cores."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

import numpy as np

from ...kernels.fast.lifting import Frame
from ...kernels.fast.tiles import Basis, in_strips
from ...kernels.sparse import Rows
from ..decision import AT_ONCE, Decision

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

    def in_strips(self, task: Callable[[slice], None], n: int) -> None:
        in_strips(task, n, self.height, self.work)

    def tiles(self, X: Rows) -> Iterable[tuple[slice, np.ndarray]]:
        return super().tiles(X) if self.basis is None else self.basis.tiles(self.frame.lift(X))
