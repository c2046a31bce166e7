"""Twin support vector regression: the mean of two least-squares fits, each pushed to one side.

With J the rows, or K(X, basis), with a column of ones, and u = (w, b), the lower function solves

    minimise  |y - Ju|^2 / 2  +  sum(ridge w^2) / 2  +  c1 sum(max(0, Ju - y - epsilon)),

each row counted by its weight. The upper one has c2 and y - Ju, so it is minus the lower function
of -y. Write M = J'J + ridge, and u = ridge regression + v. The first two terms are then v'Mv / 2
and a constant, which leaves the Twin SVM's own problem with another offset in the hinge.
Reference: Shao, Zhang, Yang, Jing and Deng, Neural Computing and Applications 23 (2013).
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..formulations.machine import Machine, Solve
from ..formulations.regression import target_scale
from ..formulations.twin import Ridge, as_machine, centre_and_scatter, hinge, with_ones, with_ridge
from .fitted import Fitted
from .regressors import Regressor
from .solving import Solving
from .training import TrainingSet
from .twin_model import TwinFeatures, TwinModel, negated


@dataclass(eq=False, repr=False)
class TwinSVR(Regressor, TwinModel):
    """A lower and an upper function, which `plane_values` gives. The prediction is their mean."""

    epsilon: float = 0.1

    def train(self, data: TrainingSet, solve: Solving) -> Fitted:
        rows, weight = np.arange(len(data.y)), data.weight
        features = TwinFeatures(data, rows, weight, rows >= 0, self.max_basis)
        X = features.X
        # Shrinking a prediction is an error, so with many columns the ridge stops growing.
        ridge1, ridge2 = self.ridges(features, max(data.copies.sum(), features.rows.shape[1]))
        lower = lower_function(X, data.y, weight, self.c1, self.epsilon, ridge1, solve)
        upper = lower_function(X, -data.y, weight, self.c2, self.epsilon, ridge2, solve)
        fitted = data.record([features.restore(lower), features.restore(negated(upper))])
        alpha = np.array([lower.alpha, upper.alpha])
        return replace(
            fitted, multipliers=self.kept_multipliers(data, alpha, [[self.c1], [self.c2]])
        )


def lower_function(
    X: np.ndarray,
    y: np.ndarray,
    weight: np.ndarray,
    c: float,
    epsilon: float,
    ridge: Ridge,
    solve: Solve,
) -> Machine:
    centre, scatter = centre_and_scatter(X.copy(), weight)
    J = with_ones(X, centre)
    M = with_ridge(scatter, weight.sum(), ridge, scatter.diagonal())
    middle = np.average(y, weights=weight)  # Shifting y only shifts b, and saves its digits.
    unit = np.sqrt(M.diagonal())  # At a unit diagonal, the columns' units cost no digits.
    regression = (
        np.linalg.solve(M / np.outer(unit, unit), (weight * (y - middle)) @ J / unit) / unit
    )
    offset = J @ regression - (y - middle) - epsilon
    size = target_scale(y, weight)
    plane = hinge(M, J, offset, c * weight, solve, lambda point: size)
    u = regression + plane.u
    u[-1] += middle
    return as_machine(plane._replace(u=u), X, centre, c)
