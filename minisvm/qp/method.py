"""How `solve_qp` tests, solves and judges a `Problem`. A subclass may have quicker ways."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from .certificate import Certificate, judge
from .convexity import tested_convexity
from .problem import Point, Problem, Solver
from .solve import MOST_STEPS, Solution, solve


@dataclass
class BoxMethod:
    solver: str | Solver = "active-set"
    max_iter: int | None = None
    n_iter: int = 0  # Of all its solves so far.

    def examine(self, qp: Problem) -> None:
        qp.convexity = tested_convexity(qp)

    def judge(self, point: Point, tol: float) -> Certificate:
        return judge(point, tol)

    def run(self, qp: Problem, x0: np.ndarray, tol: float | None, steps: int | None) -> Solution:
        return solve(qp, self.solver, tol, x0=x0, max_iter=MOST_STEPS if steps is None else steps)

    def solve(self, qp: Problem, x0: np.ndarray, tol: float | None) -> Solution:
        steps_left = None if self.max_iter is None else self.max_iter - self.n_iter
        solution = self.run(qp, x0, tol, steps_left)
        self.n_iter += solution.n_iter
        return solution
