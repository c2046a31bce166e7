"""Watching a solver: counting its steps, reporting them, and noticing when it gets nowhere."""

from __future__ import annotations

import sys
from collections.abc import Callable
from dataclasses import dataclass
from time import monotonic
from typing import NamedTuple

import numpy as np

from ..qp.certificate import kkt_violation
from ..qp.problem import Point

INFO = 20  # logging.INFO.
LOGGER = f"{str(__package__).rpartition('.')[0]}.qp"


class Progress(NamedTuple):
    """What a callback gets after each step. The violation is of the variables not shrunk away."""

    n_iter: int
    objective: float
    kkt_violation: float
    tol: float


Callback = Callable[[Progress], object]


class Reporter:
    """Calls back at every step, and writes a line about once a second."""

    def __init__(self, callback: Callback | None, verbose: bool, limit: int | None) -> None:
        self.callback = callback
        self.verbose = verbose
        self.limit = limit
        logging = sys.modules.get("logging")  # If no one has loaded it, no one is listening.
        self.log = logging and logging.getLogger(LOGGER)
        self.wanted = verbose or (self.log is not None and self.log.isEnabledFor(INFO))
        self.n_iter = 0
        self.next_line = 0.0

    def step(self, point: Point, tol: float) -> bool:
        """Count and report a step. Says whether another is allowed."""
        self.n_iter += 1
        if self.callback is not None:
            self.callback(Progress(self.n_iter, point.objective(), kkt_violation(point), tol))
        if self.wanted and monotonic() >= self.next_line:
            objective, violation = point.objective(), kkt_violation(point)
            self.write(f"objective {objective:.9g}, KKT violation {violation:.3g}")
        return self.n_iter != self.limit

    def write(self, news: object) -> None:
        self.next_line = monotonic() + 1
        if self.log is not None:
            self.log.info("iteration %d: %s", self.n_iter, news)
        if self.verbose:
            print(f"iteration {self.n_iter}: {news}", flush=True)


@dataclass
class Watch:
    """Counts the looks since the violation or the gap last beat its record by a tenth.

    A float can shrink by a tenth only so many times, so a limit on the count bounds any solve.
    """

    violation: float = np.inf
    gap: float = np.inf
    idle: int = 0

    def note(self, violation: float, gap: float | None) -> None:
        self.idle += 1
        if violation < 0.9 * self.violation:
            self.violation = violation
            self.idle = 0
        if gap is not None and 0 < gap < 0.9 * self.gap:
            self.gap = gap
            self.idle = 0
