"""Solve a batch: rounds of SMO on a working set of each problem, then a verdict on each.

This serves the many problems that are easy. One that is slow to converge, or whose certificate is
in any doubt, is left without one, for `solve` to deal with.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ...qp.certificate import Certificate
from .. import cut
from . import Batch, count, flat_places, judge_batch
from .smo import batch_smo
from .stacks import Stack

WHOLE = 256  # Variables, up to which the working set is the whole problem.
SMALLEST = 64  # Variables in any other working set.
FREE_SHARE = 0.8  # The most of a working set that is free.
NEWCOMERS = 0.3  # It has places for this share of the violators, for one does the work of several,
FEWEST_NEW, MOST_NEW = 24, 84  # but for no fewer or more than these.
MOST_ENTRIES = 2**22  # In the working sets' matrices, at one time.
ENOUGH = 0.1  # A working set's optimum soon goes stale, so only cut the violation to this share.
LAGGARDS = 5  # A round does not wait for the slowest one in so many.
MOST_ROUNDS = 60  # Most problems need under 10, and
STEPS_EACH = 12  # about one step for each variable. Far beyond that, `solve` is the quicker.
ONE_ATTEMPT = 1e-5  # Of the violation: what is left when float32 has no more digits to give.
ROUGH_REACH = 2000  # What one variable can do to a gradient. More would magnify float32's errors.
MARGIN = 0.9  # Of tol: the solver's gradient drifts, and rounding error needs room too.

# The tolerance for each problem at its present point, as a share of tol. See `solve`.
BatchScale = Callable[[Batch], np.ndarray]


class Solutions(NamedTuple):
    certificates: list[Certificate | None]
    n_iter: np.ndarray
    w: np.ndarray | None


def solve_batch(batch: Batch, Q: Stack, tol: float, scale: BatchScale) -> Solutions:
    """Improve the batch in place, from the feasible point nearest its x."""

    def tolerance(part: Batch) -> np.ndarray:
        return tol * np.minimum(scale(part), 1)

    batch.make_feasible()
    batch.grad = batch.p + (Q.times(batch.index, batch.x) if batch.x.any() else 0)
    certificates: list[Certificate | None] = [None] * len(batch)
    n_iter = np.zeros(len(batch), int)
    w = None
    pending = np.arange(len(batch))
    K, least_curvature = Q.K, float(np.min(Q.K.least_curvature))
    reach = np.abs(K.diagonal).mean() * (batch.upper - batch.lower).mean()
    rough = Q.rough() if reach < ROUGH_REACH else Q
    for guide in (rough, rough, Q):  # Each attempt mends the last one's drift.
        part = batch if len(pending) == len(batch) else batch[pending]
        steps, converged = improve(part, guide, tol, tolerance)
        part.make_feasible()
        product = Q.product(part.index, part.x)
        part.grad = product.values + part.p
        verdicts = judge_batch(part, product, tolerance(part), K.convexity, least_curvature)

        batch.x[pending] = part.x
        batch.grad[pending] = part.grad
        n_iter[pending] += steps
        if w is None:
            w = product.w
        else:
            w[pending] = product.w
        for k, verdict in zip(pending.tolist(), verdicts):
            certificates[k] = verdict
        pending = pending[converged & [verdict is None for verdict in verdicts]]
        if not pending.size:
            break
    return Solutions(certificates, n_iter, w)


def improve(batch: Batch, Q: Stack, tol: float, tolerance: BatchScale) -> tuple[np.ndarray, ...]:
    """Rounds on the problems that need them. Returns the steps, and which reached their aim."""
    random = np.random.default_rng(0)
    n = batch.x.shape[1]
    most_steps = STEPS_EACH * (n + SMALLEST)
    steps = np.zeros(len(batch), int)
    converged = np.zeros(len(batch), bool)
    live = np.arange(len(batch))
    part = batch
    violation = batch.violation()
    floor = ONE_ATTEMPT * violation
    for _ in range(MOST_ROUNDS):
        limit = np.maximum(tolerance(part), floor[live])
        converged[live] = violation <= (1 + MARGIN) / 2 * limit
        busy = ~converged[live] & (steps[live] < most_steps)
        if not busy.any():
            break
        live = live[busy]
        part = part if busy.all() else part[busy]
        # The scale was read off this point, so do not trust it far beyond the present accuracy.
        aim = MARGIN * np.maximum(limit, np.minimum(tol, violation / 1000))[busy]
        chosen = choose_working_sets(part, random) if n > WHOLE else None
        size = n if chosen is None else chosen.shape[1]
        for some in cut(len(live), MOST_ENTRIES // size**2 + 1):
            if chosen is None:
                taken = solve_whole(part[some], Q, aim[some])
            else:
                enough = np.maximum(aim[some], ENOUGH * violation[busy][some])
                taken = solve_working_sets(part[some], Q, chosen[some], enough)
            steps[live[some]] += taken
        batch.x[live] = part.x
        violation = part.violation()
    return steps, converged


def solve_whole(batch: Batch, Q: Stack, aim: np.ndarray) -> np.ndarray:
    """One round on all the variables. Returns the steps."""
    blocks = Q.blocks(batch.index)
    x, steps = batch_smo(batch, blocks, aim, leave=0)
    batch.grad += ((x - batch.x).astype(blocks.dtype)[:, None] @ blocks)[:, 0]
    batch.x[:] = x
    return steps


def solve_working_sets(batch: Batch, Q: Stack, chosen: np.ndarray, aim: np.ndarray) -> np.ndarray:
    """One round on the chosen variables. Returns the steps."""
    part = batch.restrict(chosen)
    x, steps = batch_smo(part, Q.blocks(part.index), aim, len(batch) // LAGGARDS)
    before = batch.x.copy()
    batch.x.put(flat_places(chosen, before.shape[1]), x)
    batch.grad += Q.times(batch.index, batch.x - before)
    return steps


def choose_working_sets(batch: Batch, random: np.random.Generator) -> np.ndarray | None:
    """The free variables, and violators drawn in proportion to their violation, as in `blocks`.

    None if that would be most of the variables.
    """
    n = batch.x.shape[1]
    reduced = batch.reduced_gradient()
    can_rise = batch.x < batch.upper
    can_fall = batch.x > batch.lower
    free = can_rise & can_fall
    priority = reduced * (can_fall.view(np.int8) - can_rise.view(np.int8))  # The violation.
    size = SMALLEST  # At x = 0 all are violators, however few will move.
    if batch.x.any():
        newcomers = np.minimum(FEWEST_NEW + NEWCOMERS * count(priority > 0), MOST_NEW)
        wanted = np.sort(count(free) / FREE_SHARE + newcomers)
        size = max(size, int(wanted[-1 - len(batch) // LAGGARDS]))
    if 3 * size > 2 * n:
        return None
    priority += np.maximum(priority, 0) / (random.standard_exponential(n) + 1e-9)
    priority[~(can_rise | can_fall)] = -np.inf
    priority[free] = np.finfo(float).max
    problems = np.arange(len(batch))
    for members in batch.groups.swapaxes(0, 1):  # The worst pair is sure to gain.
        priority[problems, np.where(members & can_rise, reduced, np.inf).argmin(axis=1)] = np.inf
        priority[problems, np.where(members & can_fall, reduced, -np.inf).argmax(axis=1)] = np.inf
    return np.sort(np.argpartition(priority, -size, axis=1)[:, -size:])
