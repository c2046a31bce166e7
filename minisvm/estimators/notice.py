"""An exact fit on many rows can take hours, so one that proves long says how it is getting on."""

from __future__ import annotations

import sys
from time import monotonic

import numpy as np

from ..engine.progress import Callback, Progress
from .training import Parameters, TrainingSet

MANY_ROWS = 10_000  # In one problem. With fewer, it is not their number that makes a fit slow.
FIRST = 15.0  # Seconds before the first line.
PERIOD = 30.0  # Seconds between lines.
ADVICE = (
    "this exact fit on {:,} rows may take minutes or more, as its time grows with their square; "
    "max_basis=500 (--max-basis 500) fits the best model on 500 of them in far less"
)


def with_notice(model: Parameters, data: TrainingSet, callback: Callback | None) -> Callback | None:
    """The callback for a fit: the user's, in a `Notice` if the fit could be long."""
    sizes = np.array([len(data.y), 0]) if data.classes is None else np.bincount(data.y)
    is_large = np.sort(sizes)[-2:].sum() >= MANY_ROWS
    has_cure = model.max_basis is None and data.Z is None and data.kernel.kind in ("rbf", "poly")
    has_long_steps = model.solver in ("auto", "blocks")  # A callback would double SMO's time.
    if is_large and has_cure and has_long_steps and data.kernel.convexity == "known":
        return Notice(len(data.y), len(sizes) * (len(sizes) - 1) // 2, callback)
    return callback


class Notice:
    """A callback that writes to the standard error, and then calls the user's own."""

    def __init__(self, rows: int, problems: int, callback: Callback | None) -> None:
        self.advice: str | None = ADVICE.format(rows)
        self.problems = problems
        self.callback = callback
        self.begun = 0
        self.start = monotonic()
        self.due = self.start + FIRST

    def __call__(self, step: Progress) -> None:
        self.begun += step.n_iter == 1
        if (now := monotonic()) >= self.due:
            self.due = now + PERIOD
            if self.advice:
                write(self.advice)
                self.advice = None
            place = f"pair {self.begun} of {self.problems}, " if self.problems > 1 else ""
            write(
                f"{now - self.start:.0f} s, {place}step {step.n_iter}: objective "
                f"{step.objective:.7g}, KKT violation {step.kkt_violation:.3g} (tol {step.tol:.3g})"
            )
        if self.callback is not None:
            self.callback(step)


def write(line: str) -> None:
    """As a warning of the logger "minisvm", so that a program can silence or redirect it."""
    if logging := sys.modules.get("logging"):
        logging.getLogger("minisvm").warning("minisvm: %s", line)
    elif sys.stderr is not None:
        print("minisvm:", line, file=sys.stderr, flush=True)
