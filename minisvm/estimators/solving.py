"""The solver as the user set it, for the problems of one fit."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from ..engine.certificate import examine
from ..engine.plans import Options
from ..engine.solve import tuned_solve
from ..qp.convexity import tested_convexity
from ..qp.problem import Problem
from ..qp.solve import Scale, Solution


class WarmStart(NamedTuple):
    x: np.ndarray
    room: np.ndarray  # upper - lower, in the problem that x solved.


class FitSolver:
    """Solves the QPs of one fit in turn, each from its counterpart in the fit before, if any."""

    def __init__(self, options: Options, earlier: dict[int, WarmStart] | None = None) -> None:
        self.options = options
        self.earlier = earlier or {}
        self.number = 0  # Of the next problem.
        self.warm_starts: dict[int, WarmStart] = {}
        self.n_iter: dict[int, int] = {}

    def __call__(self, qp: Problem, scale: Scale | None = None) -> Solution:
        number = self.number
        self.number += 1
        if qp.convexity == "untested":  # A subclass's own matrix, for which no kernel speaks.
            qp.convexity = tested_convexity(qp)
            if qp.convexity == "indefinite":
                examine(qp)
        result = tuned_solve(qp, self.options, warm_point(qp, self.earlier.get(number)), scale)
        self.warm_starts[number] = WarmStart(result.point.x, qp.upper - qp.lower)
        self.n_iter[number] = self.n_iter.get(number, 0) + result.n_iter
        return result

    def start_from(self, find: Callable[[], Sequence[np.ndarray]]) -> None:
        """Unless there was a fit before, `find` gives an x for each of the problems to come."""
        if not self.earlier:
            self.earlier = {k: WarmStart(x, np.full(1, np.nan)) for k, x in enumerate(find())}

    def aside(self, **changes: Any) -> FitSolver:
        """For problems that are no part of the model, and that no one watches."""
        return FitSolver(self.options._replace(callback=None, verbose=False, **changes))


def warm_point(qp: Problem, earlier: WarmStart | None) -> np.ndarray | None:
    """An earlier solution, in which the multipliers that were full follow their new bounds."""
    if earlier is None or len(earlier.x) != len(qp.p):
        return None
    bound = np.where(earlier.x > 0, qp.upper, qp.lower)
    was_full = np.abs(earlier.x) == earlier.room
    return np.where(was_full & np.isfinite(bound), bound, earlier.x)
