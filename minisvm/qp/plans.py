"""Which solver to run, on which form of Q, and with which speed techniques."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import NamedTuple

import numpy as np

from .active_set import active_set
from .blocks import blocks, pairs_and_faces
from .cache import cached
from .certificate import Certificate, kkt_violation
from .matrices import Dense, Factor, Matrix
from .newton import newton
from .opening import opening
from .problem import Point, Problem, Steps, Unbounded
from .progress import Callback
from .shrinking import shrinking
from .smo import smo

SOLVERS = ("auto", "active-set", "smo", "blocks", "newton")
ONE_BLOCK = 500  # Up to this many variables, Q is computed whole.
COSTLY = 280  # A cheaper entry is computed again faster than it is fetched from a cache.
FEW = 256  # Rows of Q. More are better computed many at a time.
CHEAP_ROW = 7e5  # Work on one row of Q, up to which rows are worth computing one by one.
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
    Q: Matrix
    period: int  # Steps between two looks at the progress.
    patience: int  # Looks without progress that make a stall.
    aim: float = 0.95  # Times tol: a solver's own gradient drifts, so it aims a little lower.
    noise: float = 0.0  # The least violation worth aiming at with this Q.
    blind: bool = False  # Whether it needs help to see that a problem is unbounded.


class Planner:
    """Plans each attempt at a problem, more carefully after each setback."""

    def __init__(self, qp: Problem, options: Options) -> None:
        n, name = len(qp.p), choose_solver(qp, options.solver)
        self.columns = np.inf if qp.Q.factor is None else qp.Q.factor.shape[1]
        self.factored = self.columns <= max(n, WIDEST_FACTOR)
        if n > MOST_DENSE and (name == "active-set" or (name == "newton" and not self.factored)):
            raise ValueError(
                f"solver={name!r} needs dense matrices here, so it takes at most "
                f"{MOST_DENSE} variables, got {n}; use solver='auto'"
            )
        whole = n <= ONE_BLOCK and not (name == "newton" and self.factored)
        self.qp = replace(qp, Q=Dense(qp.Q.dense())) if whole else qp
        self.n, self.name, self.options, self.attempts, self.setbacks = n, name, options, 0, 0
        # SMO can make steady progress and still need days, so it alone has a default limit.
        default = 2_000_000 + 100 * n if name == "smo" else None
        self.limit = default if options.max_iter is None else options.max_iter

    def attempt(self, point: Point, last: Certificate, setback: bool) -> tuple[Plan, Point]:
        """A plan, and a copy of the point for it to work on."""
        self.attempts += 1
        self.setbacks += setback
        if self.name == "newton":
            plan = self.for_newton()
        elif self.name == "blocks":
            plan = self.for_blocks(last)
        else:
            plan = self.for_smo() if self.name == "smo" else self.for_active_set()
        return plan, Point(replace(self.qp, Q=plan.Q), point.x.copy(), point.grad.copy(), point.w)

    def for_active_set(self) -> Plan:
        exact, large = self.options.tol is None, self.n > ONE_BLOCK
        if exact and large and self.attempts == 1 and self.qp.is_boxed():
            return Plan(guess_bounds, self.qp.Q, period=2, patience=1)
        return Plan(active_set, self.qp.Q, period=1, patience=50 + self.n)

    def for_smo(self) -> Plan:
        qp, options = self.qp, self.options
        Q = qp.Q if isinstance(qp.Q, Dense) else cached(qp.Q, options.cache_size)
        solver = partial(smo, second_order=options.second_order)
        blind = qp.convex and not qp.is_boxed()
        return self.shrunk(Plan(solver, Q, period=1000, patience=200 + self.n // 10, blind=blind))

    def for_blocks(self, last: Certificate) -> Plan:
        Q, n = self.qp.Q, self.n
        if n <= ONE_BLOCK:
            return Plan(pairs_and_faces, Q, period=2 * n + 1, patience=50 + n // 5)
        noise, room = 0.0, self.qp.upper - self.qp.lower
        # What float32 entries would put wrong in the gradient, were each variable to cross its box.
        error = float(1e-7 * np.abs(Q.diagonal).mean() * room.mean() * n**0.5)
        if error < max(3 * last.tol, last.kkt_violation / 500) and not self.setbacks:
            Q, noise = Q.rough(), error / 10
        Q = cached(Q, self.options.cache_size) if Q.cost > COSTLY else Q
        plan = self.shrunk(Plan(blocks, Q, period=2, patience=50 + n // 100, noise=noise))
        if 0 < Q.cost <= COSTLY and n * (Q.cost + 200) < CHEAP_ROW:
            return plan._replace(solver=partial(opening, plan.solver, FEW))
        return plan

    def for_newton(self) -> Plan:
        qp, n, d, first = self.qp, self.n, self.columns, self.attempts == 1
        if not self.factored and not first:  # A factor made from Q lacks its last digits.
            return self.for_active_set()
        if not self.factored:
            return Plan(newton, factorise(qp.Q), period=1, patience=15)
        # On a small problem, three more digits cost next to nothing.
        plan = Plan(newton, qp.Q, period=1, patience=15, aim=1e-3 if n <= ONE_BLOCK else 0.95)
        if not (first and self.options.solver == "auto"):
            return plan
        if d > min(400, max(n, 100)):
            return Plan(scout, qp.Q, period=2, patience=16)
        # With many columns and few rows, classes are often split by fewer rows than columns.
        if d >= 32 and n <= 3000 and qp.groups and qp.is_boxed():
            return plan._replace(solver=partial(opening, newton, int(0.7 * d)))
        return plan

    def shrunk(self, plan: Plan) -> Plan:
        if not self.options.shrinking or self.setbacks >= 2:
            return plan
        return plan._replace(solver=partial(shrinking, plan.solver, plan.period))


def choose_solver(qp: Problem, name: str) -> str:
    if not qp.convex:
        return name if name == "smo" else "blocks"
    if name != "auto":
        return name
    Z = qp.Q.factor
    return "newton" if Z is not None and Z.shape[1] <= WIDEST_FACTOR else "blocks"


def scout(point: Point, tol: float) -> Steps:
    """With many columns a Newton step is dear, and a few rounds of blocks often finish the job."""
    with suppress(Unbounded):  # Newton's test for that is the surer on unscaled columns.
        yield from islice(blocks(point, tol), 16)


def guess_bounds(point: Point, tol: float) -> Steps:
    """A start for the active set, which pays far more than SMO for each bound that it meets."""
    for _ in islice(smo(point, max(tol, kkt_violation(point) / 100)), len(point.x)):
        pass
    yield point


def factorise(Q: Matrix) -> Factor:
    values, vectors = np.linalg.eigh(Q.dense())
    keep = values > 1e-15 * values[-1]
    return Factor(np.ascontiguousarray(vectors[:, keep]) * np.sqrt(values[keep]))
