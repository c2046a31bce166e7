"""The solvers by name, and what each is run with: its form of Q, and how long to wait for it."""

from __future__ import annotations

from collections.abc import Generator
from contextlib import closing
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import NamedTuple, cast

import numpy as np

from .active_set import active_set
from .cache import RowCache, cache_buffer
from .certificate import Certificate, default_tolerance, judge, kkt_violation
from .matrices import Dense, Factor, Matrix
from .problem import Point, Problem, Solver, Steps
from .progress import Callback, Reporter, Watch
from .shrinking import shrinking
from .smo import smo

SOLVERS: dict[str, Solver] = {"active-set": active_set, "smo": smo}
SMALL = 500  # Variables, up to which Q is computed whole.
MOST_DENSE = 20_000  # Variables that a solver with dense matrices will take.
SMO_PERIOD = 1000  # Steps between two looks at the progress, and two chances to shrink.


class Options(NamedTuple):
    solver: str | Solver = "auto"
    tol: float | None = None  # None: near rounding error.
    max_iter: int | None = None
    shrinking: bool = True
    second_order: bool = True
    cache_size: float = 200.0  # Megabytes.
    callback: Callback | None = None
    verbose: bool = False
    counts_passes: bool = False  # Whether max_iter allows small steps so many for each variable.


class Plan(NamedTuple):
    """One attempt at a problem."""

    solver: Solver
    Q: Matrix
    period: int  # Steps between two looks at the progress.
    patience: int  # Looks without progress that make a stall.

    def start(self, point: Point) -> Point:
        """A copy of the point, for the solver to work on."""
        return Point(replace(point.qp, Q=self.Q), point.x.copy(), point.grad.copy())

    def run(self, point: Point, aim: float | None, reporter: Reporter) -> bool:
        """Let the solver work until it is done or has used up its steps. False if it stalls."""
        tol = aim or default_tolerance(point) / 2
        watch = Watch()
        with closing(cast(Generator, self.solver(point, tol))) as steps:
            for count, current in enumerate(steps, 1):
                if not reporter.step(current, tol):
                    break
                if count % self.period == 0:
                    if aim is None and judge(current, None).converged:  # It has moved with x.
                        break
                    watch.look_at(current)
                    if watch.idle > self.patience or (watch.idle and is_lost_in_rounding(current)):
                        return False
        return True


class Method:
    """How the reference code goes about a problem. `fast.Planner` has more ways."""

    def __init__(self, qp: Problem, options: Options) -> None:
        n = len(qp.p)
        self.qp = qp
        self.options = options
        self.solver = options.solver if callable(options.solver) else self.choose(options.solver)
        self.setbacks = 0
        self.limit = options.max_iter
        if self.limit and options.counts_passes and self.solver not in ("newton", "gradient"):
            self.limit *= n
        if self.limit is None and self.solver == "smo":
            self.limit = 2_000_000 + 100 * n  # SMO can make steady progress and still need days.
        if self.solver == "active-set":
            check_dense_size("active-set", n)
        if not isinstance(qp.Q, Factor):  # A factor stays, for the certificate needs its w.
            self.qp = replace(qp, Q=self.matrix())

    def choose(self, name: str) -> str:
        if not self.qp.convex:
            return "smo"
        if name == "auto":
            return "active-set" if len(self.qp.p) <= SMALL else "smo"
        return name

    def matrix(self) -> Matrix:
        """Q, as one array if it is small."""
        Q = self.qp.Q
        if len(Q.diagonal) > SMALL or isinstance(Q, Dense):
            return Q
        return Dense(Q.dense(), Q.norms)

    def fresh_point(self, x: np.ndarray, w: np.ndarray | None = None) -> Point:
        """The nearest feasible point, with a float64 gradient that owes nothing to a solver."""
        return self.qp.point_at(self.qp.make_feasible(x, snap=w is None), w)

    def plan(self, point: Point, last: Certificate, setback: bool) -> Plan:
        self.setbacks += setback
        Q = self.matrix()
        n = len(point.x)
        if self.solver == "active-set":
            return Plan(active_set, Q, period=1, patience=50 + n)
        if callable(self.solver):
            return Plan(self.solver, Q, period=n, patience=200 + n)
        if not isinstance(Q, Dense):
            Q = RowCache(Q, cache_buffer(Q, self.options.cache_size))
        solver: Solver = partial(smo, second_order=self.options.second_order)
        if n > SMALL:
            solver = self.shrunk(solver, SMO_PERIOD)
        if self.qp.convex and not self.qp.is_boxed():
            solver = partial(looking_for_rays, solver)
        return Plan(solver, Q, period=SMO_PERIOD, patience=200 + n // 10)

    def shrunk(self, solver: Solver, period: int) -> Solver:
        """With shrinking, unless it is switched off or its guesses have twice been wrong."""
        if self.options.shrinking and self.setbacks < 2:
            return partial(shrinking, solver, period)
        return solver


def looking_for_rays(solver: Solver, point: Point, tol: float) -> Steps:
    """SMO would zigzag down an endless slope for ever. The active set raises `Unbounded` on it."""
    with closing(cast(Generator, solver(point, tol))) as steps:
        for count, current in enumerate(steps, 1):
            yield current
            if count in (4 * SMO_PERIOD, 32 * SMO_PERIOD, 256 * SMO_PERIOD):
                largest = np.sort(np.argsort(np.abs(current.x))[-SMALL:])
                part = current.restrict(largest, Dense(current.qp.Q.block(largest)))
                for _ in islice(active_set(part, kkt_violation(part) / 100), 50):
                    pass


def is_lost_in_rounding(point: Point) -> bool:
    if isinstance(point.qp.Q, Factor):  # A w may yet have the digits that Z'x lacks.
        return False
    return bool(10 * kkt_violation(point) < point.rounding_error().min())


def check_dense_size(name: str, n: int) -> None:
    if n > MOST_DENSE:
        raise ValueError(
            f"solver={name!r} needs dense matrices here, so it takes at most "
            f"{MOST_DENSE} variables, got {n}; use solver='auto'"
        )
