"""The solver as the user set it, for the problems of one fit."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from ..qp.certificate import Certificate, Status
from ..qp.methods import Options
from ..qp.problem import Problem
from ..qp.solve import Scale, Solution, solve
from .training import TrainingSet


class WarmStart(NamedTuple):
    x: np.ndarray
    room: np.ndarray  # upper - lower, in the problem that x solved.


class Solving:
    """Solves the QPs of one fit in turn, each from its counterpart in the fit before, if any."""

    def __init__(self, data: TrainingSet, options: Options, earlier: Sequence[WarmStart] = ()):
        self.data = data
        self.options = options
        self.earlier = iter(earlier)
        self.cold = not earlier
        self.warm_starts: list[WarmStart] = []
        self.n_iter: list[int] = []

    def __call__(self, qp: Problem, scale: Scale | None) -> Solution:
        if qp.Q.factor is None and not np.any(qp.least_curvature):  # Then Q is made of K.
            qp.convexity = self.data.convexity.verdict
            qp.least_curvature = 2 * self.data.convexity.least_curvature  # Regression has K twice.
        result = solve(qp, self.options, warm_point(qp, next(self.earlier, None)), scale)
        self.warm_starts.append(WarmStart(result.point.x, qp.upper - qp.lower))
        self.n_iter.append(result.n_iter)
        return result

    def start_from(self, find: Callable[[], Sequence[np.ndarray]]) -> None:
        """Unless there was a fit before, `find` gives an x for each of the problems to come."""
        if self.cold:
            self.earlier = (WarmStart(x, np.full(1, np.nan)) for x in find())

    def aside(self, **changes: Any) -> Solving:
        """For problems that are no part of the model, and that no one watches."""
        return Solving(self.data, self.options._replace(callback=None, verbose=False, **changes))


def warm_point(qp: Problem, earlier: WarmStart | None) -> np.ndarray | None:
    """An earlier solution, in which the multipliers that were full follow their new bounds."""
    if earlier is None or len(earlier.x) != len(qp.p):
        return None
    bound = np.where(earlier.x > 0, qp.upper, qp.lower)
    was_full = np.abs(earlier.x) == earlier.room
    return np.where(was_full & np.isfinite(bound), bound, earlier.x)


def as_delivered(certificate: Certificate, tol: float) -> Certificate:
    """A formulation may rescale f, or add to its error. The verdict is on what comes of that."""
    worst = certificate.kkt_violation + certificate.rounding_error
    if not certificate.converged:
        return certificate._replace(tol=min(certificate.tol, tol))
    if worst > tol:
        return certificate._replace(status=Status.STALLED, tol=tol)
    return certificate._replace(tol=min(max(certificate.tol, worst), tol))
