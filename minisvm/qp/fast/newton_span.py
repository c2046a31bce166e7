"""Newton on a factor with more columns than rows, some of them far larger than the others.

No solver that works on ZZ' can see the small columns beside the large ones. But w lies in the span
of the rows, which has only n axes. Householder's QR finds them, and if the largest columns come
first it keeps the digits of every column.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..problem import Point, Steps
from ..ridged import primal_point, with_ridge, without_ridge
from .newton import newton
from .products import SharedFactor

MOST_AXES = 4000  # Each Newton step solves a system of this size.


class NewtonInSpan:
    """A solver, which keeps its axes and its w from one attempt to the next."""

    def __init__(self, Z: np.ndarray) -> None:
        order = np.argsort(-np.einsum("ij,ij->j", Z, Z))
        axes, R = np.linalg.qr(Z[:, order].T)
        self.axes = axes[np.argsort(order)]
        self.Q = SharedFactor(np.ascontiguousarray(R.T))
        self.w: np.ndarray | None = None

    def __call__(self, point: Point, tol: float) -> Steps:
        Q = with_ridge(self.Q, without_ridge(point.qp.Q)[1])
        inner = Point(replace(point.qp, Q=Q), point.x, point.grad)
        for _ in newton(inner, tol, self.w):
            if inner.w is not None:
                self.w = inner.w[: self.axes.shape[1]]
                point.w = primal_point(point.qp.Q, self.axes @ self.w, point.x)
            yield inner
