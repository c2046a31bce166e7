"""Which solver to run, on which form of Q, and with which speed techniques."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import NamedTuple, cast

import numpy as np

from ..qp.cache import RowCache
from ..qp.certificate import Certificate, kkt_violation
from ..qp.matrices import Matrix
from ..qp.problem import Point, Problem, Solver, Steps, Unbounded
from ..qp.rays import looking_for_rays
from ..qp.shrinking import shrinking
from ..qp.smo import smo
from ..qp.solve import MOST_STEPS
from .certificate import primal_point_at, snapped
from .kernels.features import MOST_AXES
from .kernels.gram import SparseFactor
from .kernels.reduced import StreamedFactor
from .matrices import NARROW, FastDense, FastFactor, FastMatrix, Opaque, fast, held_whole
from .matrices.derived import cached, without_ridge
from .progress import Callback
from .solvers.active_set import tuned_active_set
from .solvers.blocks import blocks, opening, pairs_and_faces
from .solvers.gradient import RANGE, ProjectedGradient, suits
from .solvers.low_rank import affordable_rank, low_rank_start
from .solvers.newton import newton, newton_in_span, sparse_newton
from .solvers.smo import tuned_smo
from .solvers.streamed import streamed_newton

SOLVER_NAMES = ("auto", "active-set", "smo", "blocks", "newton")
SMALL = 500  # Variables, up to which Q is computed whole.
MOST_DENSE = 20_000  # Variables that a solver with dense matrices will take.
SMO_PERIOD = 1000  # Steps between two looks at the progress, and two chances to shrink.
COSTLY = 280  # A cheaper entry is computed again faster than it is fetched from a cache.
COMMON_WORD = 30  # Rows' worth of squares in a column, from which Newton suits a squared loss.
# Gradient steps give way when they have cost about what the other solver would:
STEPS_A_ROW = 1.5  # blocks,
STEPS_FOR_NEWTON = 2400  # or Newton.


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
    period: int = 1  # Steps between two looks at the progress.
    patience: int = 15  # Looks without progress that make a stall.


class Planner:
    """Plans each attempt at a problem, more carefully after each setback."""

    def __init__(self, qp: Problem, options: Options) -> None:
        self.options = options
        self.n = n = len(qp.p)
        self.Q = Q = fast(qp.Q)
        if isinstance(Q, StreamedFactor) and not qp.is_boxed():  # Its samples go by the bounds.
            self.Q = Q = Q.held(np.arange(n))
        elif n <= SMALL and not isinstance(Q, FastFactor):  # A factor stays, for the sake of its w.
            self.Q = self.matrix()
        self.qp = replace(qp, Q=self.Q)
        self.K = without_ridge(Q)[0]
        self.columns = self.K.width if isinstance(self.K, FastFactor) else np.inf
        self.inside = self.K.Q if isinstance(self.K, Opaque) else self.K
        self.narrow = self.columns <= NARROW
        self.factored = self.columns <= max(n, NARROW)
        self.solver = self.choose(options.solver)
        dense_size = self.columns if self.solver == "newton" and self.factored else n
        if self.solver in ("active-set", "newton") and dense_size > MOST_DENSE:
            raise ValueError(
                f"solver={self.solver!r} needs dense matrices here, so it takes at most "
                f"{MOST_DENSE} variables, got {dense_size}; use solver='auto'"
            )
        self.on_axes: Solver | None = None
        if self.solver == "sparse":
            self.on_axes = sparse_newton(cast(SparseFactor, self.inside))
        elif self.solver == "newton" and not self.factored and self.is_wide_and_graded():
            self.on_axes = newton_in_span(cast(np.ndarray, self.K.factor))
        self.gradient = ProjectedGradient(STEPS_FOR_NEWTON if self.narrow else int(STEPS_A_ROW * n))
        self.attempts = 0
        self.setbacks = 0
        self.anchor: Point | None = None  # The last point whose gradient came from nothing.
        self.w: np.ndarray | None = None  # Where Newton left off.

    def choose(self, name: str | Solver) -> str | Solver:
        if callable(name):
            return name
        if isinstance(self.Q, StreamedFactor):  # Any other would need a pass for each row of Q.
            return "streamed"
        if self.qp.convexity == "indefinite":
            return name if name == "smo" else "blocks"
        if name != "auto":
            return name
        if self.suits_sparse_newton():
            return "sparse"
        if self.is_wide_and_graded():
            return "newton"  # Dear as it is here, no other solver sees the small columns.
        if self.n > SMALL and suits(self.qp):
            return "gradient"
        few_sparse_rows = self.K.factor is None and self.n <= SMALL
        return "newton" if self.narrow and not few_sparse_rows else "blocks"

    def suits_sparse_newton(self) -> bool:
        """Gradient steps are the quicker, unless a column is large beside the rows."""
        if not isinstance(K := self.inside, SparseFactor):
            return False
        has_ridge = bool(np.all(without_ridge(self.Q)[1]))
        light = np.delete(K.squares, K.heavy).sum() / self.n
        if not (1 / RANGE < light < RANGE and (has_ridge or self.qp.is_boxed())):
            return False
        has_frequent_column = K.squares.max() > COMMON_WORD * light and self.n > SMALL
        return K.is_graded() or (has_ridge and has_frequent_column)

    def is_wide_and_graded(self) -> bool:
        wide = not self.narrow and min(self.columns, self.n) <= MOST_AXES
        return wide and self.K.factor is not None and self.Q.is_graded()

    def most_steps(self) -> int | None:
        limit = self.options.max_iter
        if limit is None and self.solver == "smo":
            return MOST_STEPS + 100 * self.n
        has_small_steps = self.solver not in ("newton", "gradient", "sparse")
        return limit * self.n if limit and self.options.counts_passes and has_small_steps else limit

    def matrix(self) -> FastMatrix:
        """Q, as one array if it is small."""
        return self.Q if self.n > SMALL or isinstance(self.Q, FastDense) else held_whole(self.Q)

    def fresh_point(self, x: np.ndarray, w: np.ndarray | None = None) -> Point:
        """The nearest feasible point, with a float64 gradient that owes nothing to a solver.

        If few variables differ from the anchor's, one product with the difference is cheaper, and
        has no more rounding error than a product with x.
        """
        qp, anchor = self.qp, self.anchor
        self.w = w if self.factored or self.on_axes else None
        x = snapped(qp, x, is_exact=w is not None)
        if anchor is not None and anchor.w is None:
            step = x - anchor.x
            few = 2 * np.count_nonzero(step) < np.count_nonzero(x)
            if few and qp.Q.norms @ (2 * np.abs(step) - np.abs(x)) < 0:
                return Point(qp, x, anchor.grad + qp.Q @ step)
        self.anchor = primal_point_at(qp, x, self.w)
        return self.anchor

    def plan(self, point: Point, last: Certificate, setback: bool) -> Plan:
        self.attempts += 1
        if self.solver == "sparse" and self.on_axes and self.setbacks + setback < 2:
            self.setbacks += setback
            return Plan(self.on_axes, self.Q, period=4, patience=4)
        if self.solver == "gradient" and self.gradient.budget > 0 and not setback:
            return Plan(self.gradient, self.Q, period=4, patience=10)
        if self.solver in ("sparse", "gradient"):
            self.solver = "newton" if self.narrow else "blocks"
            self.on_axes, setback = None, False
        self.setbacks += setback
        if callable(self.solver):
            return Plan(self.solver, self.matrix(), period=self.n, patience=200 + self.n)
        if self.solver == "streamed":
            return Plan(partial(streamed_newton, w=point.w if self.attempts > 1 else None), self.Q)
        if self.solver == "blocks":
            return self.for_blocks(last)
        if self.solver == "smo":
            return self.for_smo()
        return self.for_newton() if self.solver == "newton" else self.for_active_set()

    def for_active_set(self) -> Plan:
        is_first = self.attempts == 1 and self.options.tol is None
        if is_first and self.n > SMALL and self.qp.is_boxed():
            return Plan(guess_bounds, self.Q, period=2, patience=1)
        return Plan(tuned_active_set, self.matrix(), patience=50 + self.n)

    def for_smo(self) -> Plan:
        """The reference's own."""
        Q: Matrix = self.matrix()
        if not isinstance(Q, FastDense):
            Q = RowCache(Q, self.options.cache_size)
        solver: Solver = partial(smo, second_order=self.options.second_order)
        if self.n > SMALL:
            solver = self.shrunk(solver, SMO_PERIOD)
        if self.qp.convexity != "indefinite" and not self.qp.is_boxed():
            solver = partial(looking_for_rays, solver, tuned_active_set)
        return Plan(solver, Q, period=SMO_PERIOD, patience=200 + self.n // 10)

    def shrunk(self, solver: Solver, period: int) -> Solver:
        """With shrinking, unless it is switched off or its guesses have twice been wrong."""
        if self.options.shrinking and self.setbacks < 2:
            return partial(shrinking, solver, period)
        return solver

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
            Q = cached(Q, self.options.cache_size)
        first = self.attempts == 1 and self.options.solver == "auto"
        if first and (rank := affordable_rank(self.qp, self.options.cache_size)):
            solver = partial(low_rank_start, self.Q, rank, solver)
        return Plan(aiming(solver, least=noise), Q, period=2, patience=50 + n // 100)

    def for_newton(self) -> Plan:
        qp, n, d, first = self.qp, self.n, self.columns, self.attempts == 1
        if self.on_axes:
            return Plan(self.on_axes, self.Q)
        if not self.factored:  # A factor made from Q lacks its last digits, so it only starts.
            return Plan(newton, factorise(self.Q)) if first else self.for_active_set()
        solver: Solver = partial(newton, w=self.w)
        if n <= SMALL:  # Three more digits cost next to nothing.
            solver = aiming(solver, share=1e-3)
        if self.options.solver == "auto" and first:
            if d > min(400, max(n, 100)):
                return Plan(few_blocks, self.Q, period=2, patience=16)
            # With many columns and few rows, classes are often split by fewer rows than columns.
            if d >= 32 and n <= 3000 and qp.groups and qp.is_boxed():
                solver = partial(opening, solver, int(0.7 * d))
        if n > SMALL and self.options.tol:  # Then a look costs as much as a late round.
            return Plan(solver, self.Q, period=4, patience=4)
        return Plan(solver, self.Q)


def aiming(solver: Solver, share: float = 1.0, least: float = 0.0) -> Solver:
    """The solver, with this share of the tolerance that it is given, but no less than `least`."""
    return lambda point, tol: solver(point, max(share * tol, least))


def few_blocks(point: Point, tol: float) -> Steps:
    """With many columns a Newton step is dear, and a few rounds of blocks often finish the job."""
    with suppress(Unbounded):  # Newton's test for that is the surer on unscaled columns.
        yield from islice(blocks(point, tol), 16)


def guess_bounds(point: Point, tol: float) -> Steps:
    """A start for the active set, which pays far more than SMO for each bound that it meets."""
    for _ in islice(tuned_smo(point, max(tol, kkt_violation(point) / 100)), len(point.x)):
        pass
    yield point


def factorise(Q: FastMatrix) -> FastFactor:
    values, vectors = np.linalg.eigh(Q.dense())
    keep = values > 1e-15 * values[-1]
    return FastFactor(np.ascontiguousarray(vectors[:, keep]) * np.sqrt(values[keep]))
