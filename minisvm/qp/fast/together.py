"""Many problems on the same sparse K, such as one class against the rest for each class.

A sparse product spends most of its time on the indices, and a product with many vectors reads each
index once. So the problems go down together, on all their variables. What comes of it is only a
start: `solve` judges each one, and finishes those that were left behind.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from ..problem import Problem
from ..ridged import without_ridge
from .descent import Descent, Stack
from .gradient import with_exact_sums

MOST_STEPS = 100  # A problem that needs more does better alone, on a working set.
FEWEST = 4  # So few problems are as quick one by one.
WORTH_A_COPY = 0.75  # Drop the finished problems when only this share is left.
AIM = 0.7  # Times tol, which leaves room for the drift of a float32 gradient.


def starts_together(
    problems: Sequence[Problem], times_K: Callable[[np.ndarray], np.ndarray], tol: float
) -> list[np.ndarray]:
    """An x for each problem. They have the same groups, and x = 0 is feasible.

    `times_K` multiplies each row of an array by K.
    """
    n = len(problems[0].p)
    starts = [np.zeros(n)] * len(problems)
    left = np.arange(len(problems))
    with np.errstate(all="ignore"):  # A start that has overflowed is not used.
        descent = Descent(at_zero(problems), problems[0].groups)
        for count in range(1, MOST_STEPS + 1):
            descent.step(times_K)
            going = descent.violation > AIM * tol
            if going.sum() < FEWEST or count == MOST_STEPS:
                going[:] = False
            if going.mean() > WORTH_A_COPY:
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


def at_zero(problems: Sequence[Problem]) -> Stack:
    return Stack(
        grad=np.array([qp.p for qp in problems]),
        down=np.array([qp.lower for qp in problems]),
        up=np.array([qp.upper for qp in problems]),
        diagonal=np.array([qp.Q.diagonal for qp in problems]),
        ridge=np.array([np.zeros(len(qp.p)) + without_ridge(qp.Q)[1] for qp in problems]),
    )
