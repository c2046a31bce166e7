"""A start where Q is nearly ZZ' for a narrow Z, as a smooth kernel on few columns is.

Such a Q is the worst for SMO, whose rows are all alike, and the best for Newton's method on Z. The
answer for ZZ' leaves few variables on the wrong bound, and the usual solver then moves those.
Reference: Chen, Epperly, Tropp and Webber, Randomly pivoted Cholesky (2022).
"""

from __future__ import annotations

from contextlib import closing
from dataclasses import replace
from itertools import islice

import numpy as np

from ...qp.certificate import kkt_violation
from ...qp.problem import Point, Problem, Solver, Steps
from .. import cut
from ..certificate import primal_point_at
from ..matrices import FastFactor, FastMatrix, fast
from ..matrices.cholesky import Cholesky
from .newton import newton

LEAST_VARIABLES = 2500  # Up to here a few blocks take them all in.
MANY_MOVED = 500  # Variables. A solve that moves fewer is quick without this start.
# SMO's work grows with the sum of C Q_ii. Below the first this does not pay; above the second a
# wider factor does.
EASY, HARD = 1e4, 5e5
USUAL_RANK, MOST_RANK = 96, 400
USEFUL = 0.025  # The share of the trace that a factor may leave out, and still gain something.
CLOSE = 1e-4  # The same share, at which it is wide enough; less if C is large.
SAMPLE = 8  # Rows among which the pivots are drawn, for each pivot.
MOST_ROUNDS = 12  # Of Newton's. It is only a start, so a slow ending is not worth waiting for.


def affordable_rank(qp: Problem, megabytes: float) -> int:
    """The widest factor that is worth trying; 0 unless Q is a kernel's, computed as needed."""
    n, is_kernel = len(qp.p), fast(qp.Q).cost > 0 and qp.convexity == "known"
    if not (n > LEAST_VARIABLES and is_kernel and qp.is_boxed()):
        return 0
    work = float((qp.upper - qp.lower) @ qp.Q.diagonal)
    rank = min(USUAL_RANK * max(work / HARD, 1) ** (1 / 3), MOST_RANK, megabytes * 2**20 / 8 / n)
    return int(rank) if work > EASY else 0


def low_rank_start(Q: FastMatrix, rank: int, solver: Solver, point: Point, tol: float) -> Steps:
    """The solver, until the problem proves long. If Q suits, Newton then goes on, and leaves x."""
    qp = point.qp
    start = point.x.copy()
    with closing(solver(point, tol)) as steps:
        for current in steps:
            yield current
            # One that can shrink so soon has few variables in play, and will not take long.
            if current is not point or np.count_nonzero(point.x != start) >= MANY_MOVED:
                break
        else:
            return
        Z = None
        if current is point and kkt_violation(point) > 100 * tol:
            pull = float(np.mean((qp.upper - qp.lower) * Q.diagonal))
            Z = narrow_factor(Q, rank, close=CLOSE / max(pull / 30, 1))
        if Z is None:
            yield from steps
            return
    near = primal_point_at(replace(qp, Q=FastFactor(Z)), point.x)
    for _ in islice(newton(near, 5 * tol), MOST_ROUNDS):
        pass
    point.x[:] = near.x


def narrow_factor(Q: FastMatrix, rank: int, close: float) -> np.ndarray | None:
    """Z with ZZ' near Q; None if a sample of the rows shows that there is none of this rank."""
    n = len(Q.diagonal)
    sample = np.arange(0, n, n // (SAMPLE * rank) + 1)
    cholesky = Cholesky(Q.take(sample), rank)
    trace = cholesky.residual.sum()
    random = np.random.default_rng(0)
    while True:
        running = cholesky.residual.clip(min=0).cumsum()
        # The residual falls ever more slowly, so one that lags this pace will not catch up.
        if trace <= 0 or running[-1] > 1.01 * trace * USEFUL ** (len(cholesky.pivots) / rank):
            return None
        if cholesky.is_full() or running[-1] <= max(close, 1e-9) * trace:
            break
        cholesky.add(int(np.searchsorted(running, random.random() * running[-1])))
    pivots, R = sample[cholesky.pivots], cholesky.inverse()
    Z = np.empty((n, len(R)))
    for rows in cut(n, 2**14):
        both = Q.take(np.append(pivots, np.arange(rows.start, rows.stop)))
        Z[rows] = both.rows(slice(len(R)))[:, len(R) :].T @ R.T
    return Z
