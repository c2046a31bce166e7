"""The solver as the user set it, for the problems of one fit; and a notice if that fit is long."""

from __future__ import annotations

import sys
from time import monotonic
from typing import Any, NamedTuple

import numpy as np

from ..engine.certificate import examine
from ..engine.plans import Options
from ..engine.progress import Callback, Progress
from ..engine.solve import tuned_solve
from ..qp.convexity import tested_convexity
from ..qp.problem import Problem
from ..qp.solve import Scale, Solution
from .training import Parameters, TrainingSet

MANY_ROWS = 10_000  # In one problem. With fewer, it is not their number that makes a fit slow.
FIRST = 15.0  # Seconds before the first line.
PERIOD = 30.0  # Seconds between lines.
ADVICE = (
    "this exact fit on {:,} rows may take minutes or more, as its time grows with their square; "
    "max_basis=500 (--max-basis 500) fits the best model on 500 of them in far less"
)


class WarmStart(NamedTuple):
    x: np.ndarray
    room: Any = np.nan  # upper - lower, in the problem that x solved.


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

    def aside(self, **changes: Any) -> FitSolver:
        """For problems that are no part of the model, and that no one watches."""
        return FitSolver(self.options._replace(callback=None, verbose=False, **changes))


def warm_point(qp: Any, earlier: WarmStart | None) -> np.ndarray:
    """A start for a problem or a batch. Multipliers that were full follow their new bounds."""
    if earlier is None or earlier.x.shape != qp.p.shape:
        return np.zeros(qp.p.shape)
    bound = np.where(earlier.x > 0, qp.upper, qp.lower)
    was_full = np.abs(earlier.x) == earlier.room
    return np.where(was_full & np.isfinite(bound), bound, earlier.x)


def with_notice(model: Parameters, data: TrainingSet, callback: Callback | None) -> Callback | None:
    """The user's callback. If the fit could be long, one that also says so, and how it gets on."""
    sizes = np.array([len(data.y), 0]) if data.classes is None else np.bincount(data.y)
    is_large = np.sort(sizes)[-2:].sum() >= MANY_ROWS
    has_cure = model.max_basis is None and data.Z is None and data.kernel.kind in ("rbf", "poly")
    has_long_steps = model.solver in ("auto", "blocks")  # A callback would double SMO's time.
    if not (is_large and has_cure and has_long_steps and data.kernel.convexity == "known"):
        return callback
    problems = len(sizes) * (len(sizes) - 1) // 2
    start, due, begun = monotonic(), FIRST, 0

    def notice(step: Progress) -> None:
        nonlocal due, begun
        begun += step.n_iter == 1
        if (seconds := monotonic() - start) >= due:
            if due == FIRST:
                write(ADVICE.format(len(data.y)))
            due = seconds + PERIOD
            place = f"pair {begun} of {problems}, " if problems > 1 else ""
            write(
                f"{seconds:.0f} s, {place}step {step.n_iter}: objective "
                f"{step.objective:.7g}, KKT violation {step.kkt_violation:.3g} (tol {step.tol:.3g})"
            )
        if callback is not None:
            callback(step)

    return notice


def write(line: str) -> None:
    """As a warning of the logger "minisvm", so that a program can silence or redirect it."""
    if logging := sys.modules.get("logging"):
        logging.getLogger("minisvm").warning("minisvm: %s", line)
    elif sys.stderr is not None:
        print("minisvm:", line, file=sys.stderr, flush=True)
