"""Which solver to run, on which form of Q, and with which speed techniques."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import NamedTuple

import numpy as np

from .active_set import active_set
from .blocks import blocks, pairs_and_faces
from .cache import cached
from .matrices import Dense, Factor, Matrix
from .newton import newton
from .problem import Point, Problem, Steps
from .progress import Callback
from .shrinking import shrinking
from .smo import smo

SOLVERS = ("auto", "active-set", "smo", "blocks", "newton")
ONE_BLOCK = 500  # Up to this many variables, Q is computed whole.
NOISE = 0.01
COSTLY = 200  # A cheaper entry is computed again faster than it is fetched from a cache.
WIDEST_FACTOR = 2000  # Newton solves a system of one unknown a column at every step.
MOST_DENSE = 20_000  # Variables that the active set, or Newton without a factor, will take.


class Options(NamedTuple):
    solver: str = "auto"
    tol: float | None = None  # None: near rounding error.
    max_iter: int | None = None
    shrinking: bool = True
    second_order: bool = True
    cache_size: float = 200.0  # Megabytes.
    callback: Callback | None = None
    verbose: bool = False


class Plan(NamedTuple):
    solver: Callable[[Point, float], Steps]
    period: int  # Steps between two looks at the progress.
    patience: int  # Looks without progress that make a stall.
    aim: float = 0.95  # Times tol: a solver's own gradient drifts, so it aims a little lower.
    blind: bool = False  # Whether it needs help to see that a problem is unbounded.


class Planner:
    """Plans each attempt at a problem, more carefully after each setback."""

    def __init__(self, qp: Problem, options: Options) -> None:
        self.name, self.options, self.setbacks = choose_solver(qp, options.solver), options, 0
        n, Z = len(qp.p), qp.Q.factor
        factored = Z is not None and Z.shape[1] <= max(n, WIDEST_FACTOR)
        if n > MOST_DENSE and (
            self.name == "active-set" or (self.name == "newton" and not factored)
        ):
            raise ValueError(
                f"solver={self.name!r} needs dense matrices here, so it takes at most "
                f"{MOST_DENSE} variables, got {n}; use solver='auto'"
            )
        if n <= ONE_BLOCK and self.name != "newton":
            qp = replace(qp, Q=Dense(qp.Q.dense()))
        self.qp = qp
        # On many columns a Newton step is dear, and the classes often part so easily that a few
        # rounds of blocks finish the job.
        self.scout = (
            options.solver == "auto"
            and self.name == "newton"
            and Z is not None
            and Z.shape[1] > 400
        )
        self.Q = factorise(qp.Q) if self.name == "newton" and not factored else qp.Q
        # SMO can make steady progress and still need days, so it alone has a default limit.
        default = 2_000_000 + 100 * n if self.name == "smo" else None
        self.limit = default if options.max_iter is None else options.max_iter

    def attempt(self, point: Point, setback: bool) -> tuple[Plan, Point]:
        """A plan, and a copy of the point for it to work on."""
        self.setbacks += setback
        plan, Q = self.plan()
        qp = replace(self.qp, Q=Q)
        if Q is self.Q is not self.qp.Q:  # Make up for what the factor left out of Q.
            qp.p = point.grad - Q @ point.x
        return plan, Point(qp, point.x.copy(), point.grad.copy(), point.w)

    def plan(self) -> tuple[Plan, Matrix]:
        """The first setback gives up low precision; the second gives up shrinking."""
        qp, Q, n, options = self.qp, self.Q, len(self.qp.p), self.options
        if self.name == "active-set" or (
            self.setbacks and Q is not qp.Q
        ):  # A factor's last digits.
            return Plan(active_set, period=1, patience=50 + n), qp.Q
        if self.scout:
            self.scout = False
            return Plan(lambda *start: limited(blocks(*start), 16), period=2, patience=16), Q
        if self.name == "newton":  # On a small problem, three more digits cost next to nothing.
            return Plan(newton, period=1, patience=15, aim=1e-3 if n <= ONE_BLOCK else 0.95), Q
        if self.name == "smo":
            Q = Q if isinstance(Q, Dense) else cached(Q, options.cache_size)
            solver, blind = (
                partial(smo, second_order=options.second_order),
                qp.convex and not qp.is_boxed(),
            )
            plan = Plan(solver, period=1000, patience=200 + n // 10, blind=blind)
        elif n <= ONE_BLOCK:
            return Plan(pairs_and_faces, period=2 * n + 1, patience=50 + n // 5), Q
        else:
            Q = Q.rough() if self.setbacks == 0 and is_tolerant(qp) else Q
            Q = cached(Q, options.cache_size) if Q.cost > COSTLY else Q
            plan = Plan(blocks, period=2, patience=50 + n // 100)
        if options.shrinking and self.setbacks < 2:
            plan = plan._replace(solver=partial(shrinking, plan.solver, plan.period))
        return plan, Q


def choose_solver(qp: Problem, name: str) -> str:
    if not qp.convex:
        return name if name == "smo" else "blocks"
    if name != "auto":
        return name
    Z = qp.Q.factor
    narrow = Z is not None and Z.shape[1] <= min(WIDEST_FACTOR, max(len(Z), 100))
    return "newton" if narrow else "blocks"


def limited(steps: Steps, count: int) -> Steps:
    yield from islice(steps, count)


def is_tolerant(qp: Problem) -> bool:
    """Whether float32's errors in Q, times a step across the box, are small beside the gradient."""
    noise = 1e-7 * np.abs(qp.Q.diagonal).mean() * np.linalg.norm(qp.upper - qp.lower)
    return bool(noise < NOISE * (np.abs(qp.p).mean() or 1))


def factorise(Q: Matrix) -> Factor:
    values, vectors = np.linalg.eigh(Q.dense())
    keep = values > 1e-15 * values[-1]
    return Factor(vectors[:, keep] * np.sqrt(values[keep]))
