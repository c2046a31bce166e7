"""Which solver to run, on which form of Q, and with which speed techniques."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import islice

import numpy as np

from ..active_set import active_set
from ..cache import cache_buffer
from ..certificate import Certificate, kkt_violation
from ..matrices import Factor, Matrix
from ..methods import SMALL, Method, Options, Plan, check_dense_size
from ..problem import Point, Problem, Solver, Steps, Unbounded
from ..ridged import without_ridge
from .blocks import blocks, pairs_and_faces
from .cache import BlockCache
from .gradient import ProjectedGradient, suits
from .low_rank import affordable_rank, with_leap
from .newton import newton
from .newton_span import MOST_AXES, NewtonInSpan
from .opening import opening
from .products import SharedFactor, shared
from .selection import tuned_smo
from .streamed import Streamed
from .streamed_newton import StreamedMethod

SOLVERS = ("blocks", "newton")
COSTLY = 280  # A cheaper entry is computed again faster than it is fetched from a cache.
FEW = 256  # Rows of Q. More are better computed many at a time.
CHEAP_ROW = 7e5  # Work on one row of Q, up to which rows are worth computing one by one.
WIDEST_FACTOR = 2000  # Newton solves a system of one unknown a column at every step.
HARMLESS = 0.01  # Of tol: a bound on rounding error that is no reason for more care.
# Gradient steps give way when they have cost about what the other solver would:
STEPS_A_ROW = 1.5  # blocks,
STEPS_FOR_NEWTON = 2400  # or Newton.


def planner(qp: Problem, options: Options) -> Method:
    return (StreamedMethod if isinstance(qp.Q, Streamed) else Planner)(qp, options)


class Planner(Method):
    """Plans each attempt at a problem, more carefully after each setback."""

    def __init__(self, qp: Problem, options: Options) -> None:
        super().__init__(replace(qp, Q=shared(qp.Q)), options)
        self.n = len(qp.p)
        K = without_ridge(qp.Q)[0]
        self.columns = width(K)
        self.factored = self.columns <= max(self.n, WIDEST_FACTOR)
        if self.solver == "newton":
            check_dense_size("newton", int(self.columns) if self.factored else self.n)
        self.span: NewtonInSpan | None = None
        wide = self.columns > WIDEST_FACTOR and min(self.columns, self.n) <= MOST_AXES
        if wide and options.solver in ("auto", "newton") and qp.Q.is_graded():
            self.solver = "newton"  # Dear as it is here, no other solver sees the small columns.
            if self.columns > self.n and K.factor is not None:
                self.span = NewtonInSpan(K.factor)
        narrow = self.columns <= WIDEST_FACTOR
        self.gradient = ProjectedGradient(STEPS_FOR_NEWTON if narrow else int(STEPS_A_ROW * self.n))
        self.attempts = 0
        self.tol = 0.0  # That of the last certificate.
        self.anchor: Point | None = None  # The last point whose gradient came from nothing.
        self.w: np.ndarray | None = None  # Where Newton left off.

    def choose(self, name: str) -> str:
        if not self.qp.convex:
            return name if name == "smo" else "blocks"
        if name != "auto":
            return name
        if len(self.qp.p) > SMALL and suits(self.qp):
            return "gradient"
        K = without_ridge(self.qp.Q)[0]
        few_sparse_rows = K.factor is None and len(self.qp.p) <= SMALL
        return "newton" if width(K) <= WIDEST_FACTOR and not few_sparse_rows else "blocks"

    def fresh_point(self, x: np.ndarray, w: np.ndarray | None = None) -> Point:
        """If few variables differ from the anchor's, one product with the difference is cheaper.

        Its rounding error is no greater than that of a product with x.
        """
        qp, anchor = self.qp, self.anchor
        self.w = w if self.factored or self.span else None
        x = qp.make_feasible(x, snap=w is None)
        if anchor is not None and anchor.w is None:
            step = x - anchor.x
            few = 2 * np.count_nonzero(step) < np.count_nonzero(x)
            if few and qp.Q.norms @ (2 * np.abs(step) - np.abs(x)) < 0:
                return Point(qp, x, anchor.grad + qp.Q @ step)
        self.anchor = qp.point_at(x, self.w if self.needs_estimate(x) else None)
        return self.anchor

    def needs_estimate(self, x: np.ndarray) -> bool:
        """Whether Z'x may have lost digits that matter. Checking Newton's w is a pass over Z."""
        Q = self.qp.Q
        if self.w is None or not isinstance(Q, Factor):
            return False
        return 2 * Q.norms.max() * Q.primal_error(x) > HARMLESS * self.tol

    def plan(self, point: Point, last: Certificate, setback: bool) -> Plan:
        self.attempts += 1
        self.tol = last.tol if self.options.tol else 0.0
        if self.solver == "gradient":
            if self.gradient.budget > 0 and not setback:
                return Plan(self.gradient, self.qp.Q, period=4, patience=10)
            self.solver = "newton" if self.columns <= WIDEST_FACTOR else "blocks"
            setback = False
        if self.solver in SOLVERS:
            self.setbacks += setback
            return self.for_newton() if self.solver == "newton" else self.for_blocks(last)
        exact = self.solver == "active-set" and self.options.tol is None
        if exact and self.n > SMALL and self.attempts == 1 and self.qp.is_boxed():
            return Plan(guess_bounds, self.qp.Q, period=2, patience=1)
        return super().plan(point, last, setback)

    def for_blocks(self, last: Certificate) -> Plan:
        Q, n = self.matrix(), self.n
        if n <= SMALL:
            return Plan(pairs_and_faces, Q, period=2 * n + 1, patience=50 + n // 5)
        solver = self.shrunk(blocks, period=2)
        # What float32 entries would put wrong in the gradient, were each variable to cross its box.
        room = self.qp.upper - self.qp.lower
        error = float(1e-7 * np.abs(Q.diagonal).mean() * room.mean() * n**0.5)
        noise = 0.0
        in_range = 1e-15 < last.kkt_violation < 1e15  # Its square must fit in float32.
        if error < max(3 * last.tol, last.kkt_violation / 500) and in_range and not self.setbacks:
            Q, noise = Q.rough(), error / 10
        if Q.cost > COSTLY:
            Q = BlockCache(Q, cache_buffer(Q, self.options.cache_size))
        elif Q.cost > 0 and n * (Q.cost + 200) < CHEAP_ROW:
            solver = partial(opening, solver, FEW)
        first = self.attempts == 1 and self.options.solver == "auto"
        if first and (rank := affordable_rank(self.qp, self.options.cache_size)):
            solver = partial(with_leap, self.qp.Q, rank, solver)
        return Plan(aiming(solver, least=noise), Q, period=2, patience=50 + n // 100)

    def for_newton(self) -> Plan:
        qp, n, d, first = self.qp, self.n, self.columns, self.attempts == 1
        if self.span:
            return Plan(self.span, qp.Q, period=1, patience=15)
        if not self.factored and not first:  # A factor made from Q lacks its last digits.
            return Plan(active_set, self.matrix(), period=1, patience=50 + n)
        if not self.factored:
            return Plan(newton, factorise(qp.Q), period=1, patience=15)
        solver: Solver = partial(newton, w=self.w)
        if n <= SMALL:  # Three more digits cost next to nothing.
            solver = aiming(solver, share=1e-3)
        if self.options.solver == "auto":
            # A second attempt is often only for a tolerance that has shrunk with the margin.
            cheap_again = self.attempts == 2 and n <= SMALL and not self.setbacks
            if (first or cheap_again) and d > min(400, max(n, 100)):
                return Plan(scout, qp.Q, period=2, patience=16)
            # With many columns and few rows, classes are often split by fewer rows than columns.
            if first and d >= 32 and n <= 3000 and qp.groups and qp.is_boxed():
                solver = partial(opening, solver, int(0.7 * d))
        if n > SMALL and self.options.tol:  # Then a look costs as much as a late round.
            return Plan(solver, qp.Q, period=4, patience=4)
        return Plan(solver, qp.Q, period=1, patience=15)


def width(K: Matrix) -> float:
    """The columns of its factor."""
    return K.Z.shape[1] if isinstance(K, Factor) else np.inf


def aiming(solver: Solver, share: float = 1.0, least: float = 0.0) -> Solver:
    """The solver, with this share of the tolerance that it is given, but no less than `least`."""
    return lambda point, tol: solver(point, max(share * tol, least))


def scout(point: Point, tol: float) -> Steps:
    """With many columns a Newton step is dear, and a few rounds of blocks often finish the job."""
    with suppress(Unbounded):  # Newton's test for that is the surer on unscaled columns.
        yield from islice(blocks(point, tol), 16)


def guess_bounds(point: Point, tol: float) -> Steps:
    """A start for the active set, which pays far more than SMO for each bound that it meets."""
    for _ in islice(tuned_smo(point, max(tol, kkt_violation(point) / 100)), len(point.x)):
        pass
    yield point


def factorise(Q: Matrix) -> Factor:
    values, vectors = np.linalg.eigh(Q.dense())
    keep = values > 1e-15 * values[-1]
    return SharedFactor(np.ascontiguousarray(vectors[:, keep]) * np.sqrt(values[keep]))
