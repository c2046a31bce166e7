"""For Q = ZZ' with sparse Z: rounds of projected conjugate gradient steps on a working set.

Rows of Q would be dense, and dear, while a product with Q is two passes over the entries of Z.
A round takes the free variables and the violators, lowers their violation by a good factor, and
then brings the gradient of all the variables up to date. `descent.py` has the steps.
"""

from __future__ import annotations

import numpy as np

from ..certificate import kkt_violation, reduced_gradient
from ..matrices import Matrix
from ..problem import Point, Problem, Steps
from ..ridged import without_ridge
from .descent import Descent, Stack, is_idle

FALL = 30  # Of the violation in a round. Beyond that, the variables left out have begun to matter.
MOST_STEPS = 200  # In a round.
WORTH_A_COPY = 0.85  # Leave variables out only if this share of them, or less, remains.
MOST_IDLE = 0.4  # End a round when this share of its variables is pressed against a bound.
LOOK_EVERY = 4  # Steps between two counts of those.
RANGE = 1e12  # A Q whose size is within this factor of 1 is safe in float32.


def suits(qp: Problem) -> bool:
    """Whether the method applies. It could not tell that a problem is unbounded."""
    K, ridge = without_ridge(qp.Q)
    if not (K.favours_products() and 1 / RANGE < qp.Q.diagonal.mean() < RANGE):
        return False
    return qp.is_boxed() or bool(np.all(ridge))


class ProjectedGradient:
    """A solver, which gives up once it has taken so many steps of descent in all its attempts."""

    def __init__(self, budget: int) -> None:
        self.budget = budget

    def __call__(self, point: Point, tol: float) -> Steps:
        """One step is one round."""
        qp = point.qp
        exact, ridge = without_ridge(qp.Q)
        K = exact.rough()
        ridge = ridge + np.zeros(len(qp.p))
        t = 1.0
        steps = MOST_STEPS
        while self.budget > 0 and (violation := kkt_violation(point)) > tol:
            # A working set that was done with at once was too small: the next round takes all.
            index, stack = working_set(point, ridge, take_all=steps < LOOK_EVERY)
            part = K if len(index) == len(ridge) else K.take(index)
            with np.errstate(all="ignore"):  # An overflow is caught below.
                descent = Descent(stack, groups_within(qp, index), t)
                steps = descend(descent, part, max(violation / FALL, 0.95 * tol))
                x = point.x.copy()
                x[index] = descent.arrival(0, x[index], qp.lower[index], qp.upper[index])
                x = with_exact_sums(qp, x)
                change = K @ (x - point.x) + ridge * (x - point.x)
            if not (change.any() and np.isfinite(change).all()):
                return
            self.budget -= steps
            t = descent.t.item()
            point.x[:] = x
            point.grad += change
            yield point


def working_set(point: Point, ridge: np.ndarray, take_all: bool) -> tuple[np.ndarray, Stack]:
    """The variables for a round, and their problem as a stack of one."""
    qp = point.qp
    reduced = reduced_gradient(point)
    down, up = qp.lower - point.x, qp.upper - point.x
    index = np.flatnonzero(~is_idle(reduced, down, up))
    if take_all or len(index) > WORTH_A_COPY * len(reduced):
        index = np.arange(len(reduced))
    return index, Stack(*(each[None, index] for each in (reduced, down, up, qp.Q.diagonal, ridge)))


def groups_within(qp: Problem, index: np.ndarray) -> list[slice]:
    """Where the groups lie among these sorted variables. Empty ones are dropped."""
    edges = np.unique(np.searchsorted(index, [0, *qp.ends]))
    return [slice(start, stop) for start, stop in zip(edges, edges[1:])]


def descend(descent: Descent, K: Matrix, goal: float) -> int:
    """Returns the number of steps."""
    for count in range(1, MOST_STEPS + 1):
        descent.step(lambda d: K @ d[0])
        if not descent.violation.item() > goal:
            break
        if count % LOOK_EVERY == 0 and descent.idle_share() > MOST_IDLE:
            break
    return count


def with_exact_sums(qp: Problem, x: np.ndarray) -> np.ndarray:
    """What the steps added to a sum is taken from all its free variables, so that none feels it."""
    free = (qp.lower < x) & (x < qp.upper)
    share = (qp.totals - qp.sums(x)) / np.maximum(qp.sums(free), 1)
    return qp.make_feasible(x + free * qp.spread(share))
