"""Which solver to run, on which form of Q, and with which speed techniques."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from .active_set import active_set
from .blocks import blocks, pairs_and_faces
from .cache import Cached
from .matrices import Dense, Factor, Matrix
from .newton import newton
from .problem import Point, Problem, Steps
from .progress import Callback
from .shrinking import shrinking
from .smo import smo

SOLVERS = ("auto", "active-set", "smo", "blocks", "newton")
ONE_BLOCK = 500  # Up to this many variables, Q is computed whole.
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


def choose_solver(qp: Problem, name: str) -> str:
    if not qp.convex:
        return name if name == "smo" else "blocks"
    if name != "auto":
        return name
    Z = qp.Q.factor
    return "newton" if Z is not None and Z.shape[1] <= min(WIDEST_FACTOR, len(Z)) else "blocks"


def step_limit(qp: Problem, name: str, options: Options) -> int | None:
    """SMO can make steady progress and still need days, so it alone has a default limit."""
    if options.max_iter is None and name == "smo":
        return 2_000_000 + 100 * len(qp.p)
    return options.max_iter


def prepare(qp: Problem, name: str) -> Matrix:
    """Q in the form that the solver works on best, at full precision."""
    Q, n = qp.Q, len(qp.p)
    if name == "newton" and Q.factor is not None and Q.factor.shape[1] <= max(n, WIDEST_FACTOR):
        return Q
    if name in ("active-set", "newton") and n > MOST_DENSE:
        raise ValueError(
            f"solver={name!r} needs dense matrices here, so it takes at most {MOST_DENSE} "
            f"variables, got {n}; use solver='auto'"
        )
    if name == "newton":
        values, vectors = np.linalg.eigh(Q.dense())
        keep = values > 1e-15 * values[-1]
        return Factor(vectors[:, keep] * np.sqrt(values[keep]))
    return Dense(Q.dense()) if n <= ONE_BLOCK else Q


def make_plan(qp: Problem, name: str, options: Options, setbacks: int) -> Plan:
    """The first setback gives up low precision; the second gives up shrinking."""
    Q, n = qp.Q, len(qp.p)
    if name == "active-set":
        return Plan(active_set, Q, period=1, patience=50 + n)
    if name == "newton":
        return Plan(newton, Q, period=1, patience=15)
    if name == "smo":
        solver = partial(smo, second_order=options.second_order)
        cached = Q if isinstance(Q, Dense) else Cached(Q, options.cache_size)
        plan = Plan(solver, cached, period=1000, patience=300 + n // 10)
    elif n <= ONE_BLOCK:
        return Plan(pairs_and_faces, Q, period=2 * n + 1, patience=50 + n // 5)
    else:
        rough = setbacks == 0 and qp.is_boxed()
        plan = Plan(blocks, Q.rough() if rough else Q, period=2, patience=50 + n // 100)
    if options.shrinking and setbacks < 2:
        return plan._replace(solver=partial(shrinking, plan.solver, plan.period))
    return plan
