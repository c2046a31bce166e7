"""What every formulation is given to solve with, and what it gives back."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple, Optional

import numpy as np

from ..qp.certificate import Certificate
from ..qp.problem import Problem
from ..qp.solve import Scale, Solution

# The estimator's solver, with its options and any warm start already in it.
Solve = Callable[[Problem, Optional[Scale]], Solution]


class Machine(NamedTuple):
    """A decision function f(x) = sum(coef K(row, x)) + b, and the proof that it is the best."""

    coef: np.ndarray
    b: float
    certificate: Certificate
    C: float = np.inf  # No |coef| exceeds C times its row's weight.
    w: np.ndarray | None = None  # For a linear kernel, if the solver found it: f(x) = w.x + b.
    width: float = np.nan  # Of the margin, 1 / |w|, or of the tube, epsilon: from the middle out.

    def negated(self) -> Machine:
        return self._replace(coef=-self.coef, b=-self.b, w=None if self.w is None else -self.w)
