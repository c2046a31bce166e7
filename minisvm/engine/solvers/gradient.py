"""For Q = ZZ' with sparse Z: rounds of projected conjugate gradient steps on a working set.

Rows of Q would be dense, and dear, while a product with Q is two passes over the entries of Z.
A round takes the free variables and the violators, lowers their violation by a good factor, and
then brings the gradient of all the variables up to date. `descent.py` has the steps.
"""

from collections.abc import Callable
from typing import cast

import numpy as np

from ...qp.certificate import kkt_violation, reduced_gradient
from ...qp.problem import Point, Problem, Steps
from .. import cut
from ..certificate import is_idle, snapped
from ..matrices import FastMatrix
from ..matrices.derived import without_ridge
from ..matrices.packed import Packed, stacked
from ..threads import share
from .descent import Descent

FALL = 30  # Of the violation in a round. Beyond that, the variables left out have begun to matter.
MOST_STEPS = 200  # In a round.
WORTH_A_COPY = 0.85  # Leave variables out only if this share of them, or less, remains.
MOST_IDLE = 0.4  # End a round when this share of its variables is pressed against a bound.
LOOK_EVERY = 4  # Steps between two counts of those.
RANGE = 1e12  # A Q whose size is within this factor of 1 is safe in float32.
# Many problems on one K go down together:
STEPS_TOGETHER = 100  # A problem that needs more does better alone, on a working set.
FEWEST = 4  # So few problems are as quick one by one.
WORTH_DROPPING = 0.75  # Drop the finished problems when only this share is left.
AIM = 0.7  # Times tol, which leaves room for the drift of a float32 gradient.
MOST_TOGETHER = 32  # Classes. More gain nothing, and fewer leave work for a second core.
FEWEST_TOGETHER = 8  # Fewer are as quick one by one.
MOST_VARIABLES = 2**22  # In one stack, which takes about 150 bytes for each.


def suits(qp: Problem) -> bool:
    """Whether the method applies. It could not tell that a problem is unbounded."""
    K, ridge = without_ridge(qp.Q)
    in_range = K.favours_products and 1 / RANGE < qp.Q.diagonal.mean() < RANGE
    return bool(in_range and (qp.is_boxed() or np.all(ridge)))


class ProjectedGradient:
    """A solver, which gives up once it has taken so many steps of descent in all its attempts."""

    def __init__(self, budget: int) -> None:
        self.budget = budget

    def __call__(self, point: Point, tol: float) -> Steps:
        """One step is one round."""
        qp = point.qp
        exact, ridge = without_ridge(qp.Q)
        K = exact.rough()
        t = 1.0
        steps = MOST_STEPS
        while self.budget > 0 and (violation := kkt_violation(point)) > tol:
            reduced = reduced_gradient(point)
            index = np.flatnonzero(~is_idle(reduced, point.x, qp.lower, qp.upper))
            # A working set that was done with at once was too small: the next round takes all.
            if steps < LOOK_EVERY or len(index) > WORTH_A_COPY * len(reduced):
                index = np.arange(len(reduced))
            part = K if len(index) == len(reduced) else K.take(index)
            with np.errstate(all="ignore"):  # An overflow is caught below.
                descent = Descent([Point(qp, point.x, reduced)], index, t)
                steps = run_descent(descent, part, max(violation / FALL, 0.95 * tol))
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


def run_descent(descent: Descent, K: FastMatrix, goal: float) -> int:
    """Returns the number of steps."""
    for count in range(1, MOST_STEPS + 1):
        descent.step(lambda d: K @ d[0])
        if not descent.violation.item() > goal:
            break
        looks = count % LOOK_EVERY == 0
        if looks and is_idle(descent.grad, 0, descent.down, descent.up).mean() > MOST_IDLE:
            break
    return count


def with_exact_sums(qp: Problem, x: np.ndarray) -> np.ndarray:
    """What the steps added to a sum is taken from all its free variables, so that none feels it."""
    free = (qp.lower < x) & (x < qp.upper)
    share = (qp.totals - qp.sums(x)) / np.maximum(qp.sums(free), 1)
    return snapped(qp, x + free * qp.spread(share))


def starts_together(problems: list[Problem], times_K: Callable, tol: float) -> list[np.ndarray]:
    """An x for each problem. They have the same groups, and x = 0 is feasible.

    `times_K` multiplies each row of an array by K, and reads each index of the sparse rows once.
    What comes of it is only a start: `solve` judges each, and finishes those left behind.
    """
    n = len(problems[0].p)
    starts = [np.zeros(n)] * len(problems)
    left = np.arange(len(problems))
    with np.errstate(all="ignore"):  # A start that has overflowed is not used.
        descent = Descent([Point(qp, starts[0], qp.p) for qp in problems], np.arange(n))
        for count in range(1, STEPS_TOGETHER + 1):
            descent.step(times_K)
            going = descent.violation > AIM * tol
            if going.sum() < FEWEST or count == STEPS_TOGETHER:
                going[:] = False
            if going.mean() > WORTH_DROPPING:
                continue
            for row in np.flatnonzero(~going & np.isfinite(descent.violation)).tolist():
                qp = problems[left[row]]
                x = descent.arrival(row, np.zeros(n), qp.lower, qp.upper)
                starts[left[row]] = with_exact_sums(qp, x)
            if not going.any():
                break
            descent.keep(going)
            left = left[going]
    return starts


def rest_starts(K: FastMatrix, problem: Callable, k: int, tol: float) -> list[np.ndarray]:
    """An x for each of the k classes' problems; or none, if this would not pay."""
    most = min(MOST_TOGETHER, MOST_VARIABLES // len(K.diagonal))
    if min(k, most) < FEWEST_TOGETHER or not suits(problem(0)):
        return []
    times_K = stacked(cast(Packed, K.rough()))

    def start(classes: slice) -> list[np.ndarray]:
        return starts_together([problem(code) for code in range(k)[classes]], times_K, tol)

    return [x for starts in share(start, cut(k, most)) for x in starts]
