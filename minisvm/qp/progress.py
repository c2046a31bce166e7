"""Watching a solver: counting its steps, reporting them, and noticing when it gets nowhere."""

from __future__ import annotations

import logging
from collections.abc import Callable
from time import monotonic
from typing import NamedTuple

import numpy as np

from .certificate import Certificate, kkt_violation
from .problem import Point

log = logging.getLogger(__package__)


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
        self.callback, self.verbose, self.limit = callback, verbose, limit
        self.wanted = verbose or log.isEnabledFor(logging.INFO)
        self.n_iter, self.next_line = 0, 0.0

    def is_spent(self) -> bool:
        return self.n_iter == self.limit

    def step(self, point: Point, tol: float) -> bool:
        """Count and report a step. Says whether another is allowed."""
        self.n_iter += 1
        if self.callback is not None:
            self.callback(Progress(self.n_iter, point.objective(), kkt_violation(point), tol))
        if self.wanted and monotonic() >= self.next_line:
            self.write(
                f"objective {point.objective():.9g}, KKT violation {kkt_violation(point):.3g}"
            )
        return self.n_iter != self.limit

    def write(self, news: object) -> None:
        self.next_line = monotonic() + 1
        log.info("iteration %d: %s", self.n_iter, news)
        if self.verbose:
            print(f"iteration {self.n_iter}: {news}", flush=True)


class Record:
    """Counts the certificates since the violation or the gap last beat its record by a tenth.

    A float can shrink by a tenth only so many times, so a limit on the count bounds any solve.
    """

    def __init__(self) -> None:
        self.violation = self.gap = np.inf
        self.idle = 0

    def note(self, certificate: Certificate) -> None:
        self.idle += 1
        if certificate.kkt_violation < 0.9 * self.violation:
            self.violation, self.idle = certificate.kkt_violation, 0
        if 0 < (gap := certificate.duality_gap or 0) < 0.9 * self.gap:
            self.gap, self.idle = gap, 0
