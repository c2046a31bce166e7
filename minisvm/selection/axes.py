"""The parameters that a search varies, and the values that it tries, in the units of the data."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from ..engine.rows.scaling import middle_and_spread, resolve_gamma
from ..engine.rows.sparse import Rows, SparseRows
from ..estimators.base import Estimator
from ..estimators.sklearn_hooks import defaults
from .sample import Sample

Params = dict[str, Any]
WITH_GAMMA = ("rbf", "poly", "sigmoid")
TYPICAL = 0.95  # The share of rows, nearest the middle, that sets a walk's first gamma.


def usual_gamma(X: Rows) -> float:
    """1 / (the sum of the columns' variances)."""
    return resolve_gamma("spread", X, np.ones(len(X)))


def typical_gamma(model: Estimator, sample: Sample) -> float:
    """The default gamma, as it would be without the rows that lie farthest out."""
    X = sample.scaled_rows(model)
    if isinstance(X, SparseRows):
        distance = X.row_sums(np.abs(X.data))
    else:
        distance = np.abs(X - np.median(X, axis=0)).max(axis=1)
    typical = np.flatnonzero(distance <= np.quantile(distance, TYPICAL))
    return power_of_two(usual_gamma(X[typical]))


def power_of_two(size: Any) -> float:
    """The nearest one."""
    return 2.0 ** round(np.log2(size))


def target_spread(sample: Sample) -> float:
    """The size of a regression's targets, as a power of 2 that no outlier sets; 1 for classes."""
    if sample.classes is not None:
        return 1.0
    return power_of_two(middle_and_spread(sample.y[sample.weight > 0])[1] or 1.0)


def penalty_unit(model: Estimator, sample: Sample) -> float:
    """Against |w|^2, the penalty on a slack has the targets' units; that on its square has none."""
    return 1.0 if "squared" in getattr(model, "loss", "") else target_spread(sample)


class Axis(NamedTuple):
    """Parameters that move together. `grid` and `start` are multiples of the unit."""

    names: list[str]
    grid: Sequence[float]  # The values in the default grid.
    start: float  # Where a walk starts.
    factor: float  # A walk's step, in the direction that lets the model follow its rows closely.
    unit: Callable[[Estimator, Sample], float] = lambda model, sample: 1.0
    most: float = np.inf

    def at(self, steps: int) -> float:
        return self.start * self.factor**steps


# A walk starts at a larger C and a smaller gamma than the defaults. Scores on few rows often tie,
# and the smoother model is then the better one.
C = Axis(["C"], [2.0**k for k in range(-3, 12, 2)], 8, 4, penalty_unit)
NU = Axis(["nu"], [0.05, 0.1, 0.2, 0.35, 0.5], 0.4, 1 / 2, most=1)
RIDGE = Axis(["ridge"], [1 / 16, 1, 16], 1, 1 / 4)
TWIN_C = Axis(["c1", "c2"], [1 / 16, 1 / 4, 1.0, 4.0], 1, 4, penalty_unit)
EPSILON = Axis(["epsilon"], [], 1 / 8, 1 / 4, lambda model, sample: target_spread(sample))
GAMMA = Axis(["gamma"], [2.0**k for k in range(-6, 5, 2)], 1 / 4, 4, typical_gamma)
PENALTIES = (C, NU, RIDGE, TWIN_C, EPSILON)  # They change the QP but not its kernel.


def axes_of(model: Estimator, sample: Sample) -> list[Axis]:
    """The axes that the model has: its main penalty first, and gamma last."""
    params = model.get_params()
    axes = [axis for axis in PENALTIES if axis.names[0] in params]
    if C in axes and NU in axes:  # In regression, nu only sets the width of the tube.
        axes.remove(NU)
    return [*axes, GAMMA] if sample.kernel in WITH_GAMMA and "gamma" in params else axes


def default_grid(model: Estimator, sample: Sample) -> dict[str, list[Any]]:
    """Powers of 4 for the penalty, the ridge and gamma, around values that suit the data."""
    grid: dict[str, list[Any]] = {}
    for axis in axes_of(model, sample):
        if axis is GAMMA:  # A grid is wide enough to be centred on the model's own default.
            unit = power_of_two(usual_gamma(sample.scaled_rows(model)))
        else:
            unit = axis.unit(model, sample)
        grid.update({name: [unit * k for k in axis.grid] for name in axis.names if axis.grid})
    if "ridge" in grid and sample.kernel == "linear":
        rows = sample.scaled_rows(model)  # The ridge is added to the columns' sums of squares.
        variance = power_of_two(1 / usual_gamma(rows) / rows.shape[1])
        grid["ridge"] = [None, variance, 16 * variance, 256 * variance]
    return grid


def in_target_units(model: Estimator, sample: Sample) -> Params:
    """epsilon and tol, where they are at their defaults, which suit targets that vary by 1."""
    params, usual = model.get_params(), defaults(type(model))
    spread = target_spread(sample)
    factors = {"epsilon": spread, "tol": max(spread, 1)}  # A fit lowers tol by itself.
    at_default = [name for name in factors if params.get(name) and params[name] == usual[name]]
    return {name: params[name] * factors[name] for name in at_default if factors[name] != 1}
