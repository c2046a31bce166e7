"""The values that a search tries when it is given none, in the units of the data."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..engine.rows.scaling import middle_and_spread, resolve_gamma
from ..engine.rows.sparse import Rows
from ..estimators.base import Estimator
from ..estimators.sklearn_hooks import defaults
from .sample import Sample
from .study import Params

WITH_GAMMA = ("rbf", "poly", "sigmoid")


def default_grid(model: Estimator, X: Any, y: Any) -> dict[str, list[Any]]:
    """Powers of 4 for the penalty, the ridge and gamma, around values that suit the data."""
    sample, params = Sample.of(model, X, y), model.get_params()
    unit = penalty_unit(model, sample)
    grid: dict[str, list[Any]] = {}
    if "C" in params:
        grid["C"] = powers(unit, -3, 11)
    elif "nu" in params:
        grid["nu"] = [0.05, 0.1, 0.2, 0.35, 0.5]
    if "ridge" in params:
        grid["ridge"] = [1 / 16, 1.0, 16.0]
        if sample.kernel == "linear":  # The ridge is added to the columns' sums of squares.
            rows = sample.scaled_rows(params["scale"])
            variance = 1 / usual_gamma(rows) / rows.shape[1]
            grid["ridge"] = [None, *powers(variance, 0, 8, step=4)]
        grid["c1"] = grid["c2"] = powers(unit, -4, 2)
    if sample.kernel in WITH_GAMMA:
        grid["gamma"] = powers(usual_gamma(sample.scaled_rows(params["scale"])), -6, 4)
    return grid


def usual_gamma(X: Rows) -> float:
    """1 / (the sum of the columns' variances)."""
    return resolve_gamma("spread", X, np.ones(len(X)))


def powers(unit: float, first: int, last: int, step: int = 2) -> list[float]:
    """Powers of 2, counted from the one nearest to `unit`."""
    return [2.0 ** (round(np.log2(unit)) + k) for k in range(first, last + 1, step)]


def target_spread(sample: Sample) -> float:
    """The size of a regression's targets, as a power of 2 that no outlier sets; 1 for classes."""
    if sample.classes is not None:
        return 1.0
    spread = middle_and_spread(sample.y[sample.weight > 0])[1]
    return powers(float(spread) or 1.0, 0, 0)[0]


def penalty_unit(model: Estimator, sample: Sample) -> float:
    """Against |w|^2, the penalty on a slack has the targets' units; that on its square has none."""
    return 1.0 if "squared" in model.get_params().get("loss", "") else target_spread(sample)


def in_target_units(model: Estimator, sample: Sample) -> Params:
    """epsilon and tol, where they are at their defaults, which suit targets that vary by 1."""
    params, usual = model.get_params(), defaults(type(model))
    spread = target_spread(sample)
    factors = {"epsilon": spread, "tol": max(spread, 1)}  # A fit lowers tol by itself.
    return {
        name: params[name] * factor
        for name, factor in factors.items()
        if factor != 1 and params.get(name) and params[name] == usual[name]
    }
