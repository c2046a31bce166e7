"""Cross-validation and grid search.

The unit of work is a sweep: one fold and one kernel, with every penalty in turn. A sweep prepares
its rows once, keeps its kernel matrix if that is costly, and starts each fit from the one before.
"""

from __future__ import annotations

import itertools
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from typing import Any, NamedTuple

import numpy as np

from ..estimators.checks import (
    check_labels,
    check_params,
    check_square,
    check_targets,
    check_weights,
    one_per_row,
    whole,
)
from ..estimators.folds import assign_folds, take
from ..estimators.sklearn_hooks import warn
from ..kernels.rows import as_rows
from ..kernels.sparse import Rows
from ..qp import ConvergenceWarning
from ..qp.threads import own_threads

PENALTIES = ("epsilon", "nu", "ridge", "c1", "c2", "C")  # They change the QP but not its kernel.
Params = dict[str, Any]
Sweep = tuple[int, list[Params]]  # A fold, and settings that differ only in their penalties.


class CrossValidation(NamedTuple):
    score: float  # Accuracy, or R^2, of all the held-out predictions together.
    scores: np.ndarray  # The same, fold by fold.
    predictions: np.ndarray  # For each row, from the model that did not see it.


class GridSearch(NamedTuple):
    best_model: Any  # Fitted on all the rows.
    best_params: Params
    best_score: float
    grid: dict[str, list[Any]]
    scores: np.ndarray  # One axis for each parameter of `grid`; NaN where a fit was refused.


def cross_validate(
    model: Any,
    X: Any,
    y: Any,
    cv: int = 5,
    *,
    sample_weight: Any = None,
    random_state: Any = 0,
    executor: Any = None,
    workers: int | None = None,
    callback: Callable[[int, int], object] | None = None,
) -> CrossValidation:
    """Score `model` on `cv` seeded folds, stratified by class. The model itself is not changed.

    With a `concurrent.futures.Executor`, the work goes out as one task for each of its `workers`.
    `callback(done, total)` counts the fits.
    """
    study = Study(model, X, y, sample_weight, cv, random_state)
    (outcome,) = study.run([{}], executor, workers, callback)
    if isinstance(outcome, ValueError):
        raise outcome
    scores = [study.score(outcome, study.fold == k) for k in range(cv)]
    return CrossValidation(study.score(outcome), np.array(scores), outcome)


def grid_search(
    model: Any,
    X: Any,
    y: Any,
    grid: Mapping[str, Sequence[Any]] | None = None,
    cv: int = 5,
    *,
    sample_weight: Any = None,
    random_state: Any = 0,
    executor: Any = None,
    workers: int | None = None,
    callback: Callable[[int, int], object] | None = None,
) -> GridSearch:
    """Cross-validate every combination in `grid`, and refit the best; the earliest wins a tie."""
    study = Study(model, X, y, sample_weight, cv, random_state)
    axes = {}
    for name, values in (default_grid(model, X, y) if grid is None else grid).items():
        if isinstance(values, str) or not hasattr(values, "__len__") or not len(values):
            raise ValueError(f"grid must give a list of values for {name}, got {values!r}")
        axes[name] = values.tolist() if isinstance(values, np.ndarray) else list(values)
    points = [dict(zip(axes, values)) for values in itertools.product(*axes.values())]
    outcomes = study.run(points, executor, workers, callback)
    refusals = [outcome for outcome in outcomes if isinstance(outcome, ValueError)]
    if len(refusals) == len(points):
        raise refusals[0]
    if refusals:
        warn(f"{len(refusals)} of {len(points)} grid points score NaN: {refusals[0]}", UserWarning)
    scores = np.array([np.nan if isinstance(o, ValueError) else study.score(o) for o in outcomes])
    best = int(np.nanargmax(scores))
    refitted = model._clone(**points[best]).fit(X, y, sample_weight)
    table = scores.reshape([len(values) for values in axes.values()])
    return GridSearch(refitted, points[best], float(scores[best]), axes, table)


def default_grid(model: Any, X: Any, y: Any) -> dict[str, list[float]]:
    """Powers of 4 for the penalty, and for gamma around the value that suits the data."""
    params, grid = model.get_params(), {}
    if "C" in params:
        grid["C"] = [2.0**k for k in range(-3, 12, 2)]
    elif "nu" in params:
        grid["nu"] = [0.05, 0.1, 0.2, 0.35, 0.5]
    else:
        grid["c1"] = grid["c2"] = [2.0**k for k in range(-4, 5, 2)]
    if model.kernel in ("rbf", "poly", "sigmoid"):
        gamma = model._clone(gamma="spread")._prepare(X, y, None).kernel.gamma
        grid["gamma"] = [2.0 ** (round(np.log2(gamma)) + k) for k in range(-6, 5, 2)]
    return grid


class Study:
    """A model, its data and the folds: all that a worker needs."""

    def __init__(self, model: Any, X: Any, y: Any, weight: Any, cv: int, random_state: Any) -> None:
        if not hasattr(model, "_score"):
            raise ValueError(f"model must be a minisvm classifier or regressor, got {model!r}")
        check_params({**model.get_params(), "random_state": random_state})
        self.model, self.cv = model._clone(), cv
        self.X: Rows = as_rows(X)
        self.y, self.weight = one_per_row(y, len(self.X)), check_weights(weight, len(self.X))
        if not (whole(cv, 2) and cv <= np.count_nonzero(self.weight)):
            raise ValueError(f"cv must be a whole number from 2 to the number of rows, got {cv!r}")
        check_square(self.X, model.kernel)
        n, used = len(self.y), self.weight > 0  # Rows of no weight are dealt as if absent.
        if model._estimator_type == "classifier":
            strata = check_labels(self.y, n)[1]
        else:
            self.y, strata = check_targets(self.y, n), np.zeros(n)
        self.fold = np.zeros(n, int)
        self.fold[used] = assign_folds(strata[used], cv, random_state)

    def score(self, predictions: np.ndarray, rows: Any = slice(None)) -> float:
        return float(self.model._score(predictions[rows], self.y[rows], self.weight[rows]))

    def run(self, points: list[Params], executor: Any, workers: Any, callback: Any) -> list[Any]:
        """For each point, every row's held-out prediction, or the error that refused a fit."""
        if workers is not None and not whole(workers, 1):
            raise ValueError(f"workers must be None or a whole number above 0, got {workers!r}")
        kernels: dict[str, list[int]] = {}
        for i, point in enumerate(points):
            check_params(self.model._clone(**point).get_params())
            others = [value for name, value in point.items() if name not in PENALTIES]
            kernels.setdefault(repr(others), []).append(i)
        places = [(k, same) for same in kernels.values() for k in range(self.cv)]
        sweeps = [(k, [points[i] for i in same]) for k, same in places]
        count = min(workers or getattr(executor, "_max_workers", self.cv), len(sweeps))
        if executor is None:
            shares = [slice(i, i + 1) for i in range(len(sweeps))]
            answers = (self.work(sweeps[share], False) for share in shares)
        else:
            shares = [slice(i, None, count) for i in range(count)]
            futures = [executor.submit(self.work, sweeps[share], count > 1) for share in shares]
            answers = (future.result() for future in futures)
        outcomes: list[Any] = [np.empty_like(self.y) for _ in points]
        done = short = 0
        for share, answer in zip(shares, answers):
            fits = [(k, i) for k, same in places[share] for i in same]
            for (k, i), (result, status) in zip(fits, answer):
                if isinstance(result, ValueError):
                    outcomes[i] = result
                elif not isinstance(outcomes[i], ValueError):
                    outcomes[i][self.fold == k] = result
                done, short = done + 1, short + status
            if callback is not None:
                callback(done, len(points) * self.cv)
        if short:
            warn(f"{short} of {done} fits ended short of optimal", ConvergenceWarning)
        return outcomes

    def work(self, sweeps: list[Sweep], one_of_many: bool) -> list[tuple[Any, int]]:
        """Each fit's predictions or error, and its status. One of many workers takes one core."""
        with own_threads(1) if one_of_many else nullcontext():
            return [result for fold, points in sweeps for result in self.sweep(fold, points)]

    def sweep(self, fold: int, points: list[Params]) -> list[tuple[Any, int]]:
        train, test = np.flatnonzero(self.fold != fold), np.flatnonzero(self.fold == fold)
        model = self.model._clone(**{**points[0], "warm_start": True})
        X_train, X_test = (take(self.X, rows, train, model.kernel) for rows in (train, test))
        data, results = None, list[tuple[Any, int]]()
        for point in points:
            try:
                model.set_params(**point)
                if data is None:
                    data = model._prepare(X_train, self.y[train], self.weight[train])
                    data.keep_kernel(model.cache_size if len(points) > 1 else 0)
                model._fit_to(data)
                results.append((model.predict(X_test), model.fit_status_))
            except ValueError as error:
                results.append((ValueError(f"{error} (in fold {fold + 1})"), 0))
        return results
