"""Cross-validation and grid search."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from ..estimators.base import Estimator
from ..estimators.sklearn_hooks import warn
from ..qp.arrays import require
from .axes import Params, default_grid, in_target_units
from .sample import Sample
from .scoring import find_score
from .study import Counter, Study, accepted, suited, warn_if_short
from .verdict import SURE, judge, warn_if_no_better

Grid = Mapping[str, Sequence[Any]]


class CrossValidation(NamedTuple):
    score: float  # Of all the held-out predictions together.
    scores: np.ndarray  # The same, fold by fold.
    predictions: Any  # For each row, from the model that did not see it; None if there is not one.


class GridSearch(NamedTuple):
    """From a list of grids, `grid`, `scores` and `fold_scores` are lists, one entry a grid."""

    best_model: Any  # Fitted on all the rows.
    best_params: Params
    best_score: float
    grid: Any  # The values of each parameter.
    scores: Any  # One axis for each parameter of `grid`; NaN where a fit was refused.
    fold_scores: Any  # As `scores`, with a last axis for the folds.


def cross_validate(
    model: Estimator,
    X: Any,
    y: Any,
    cv: Any = 5,
    *,
    scoring: Any = None,
    groups: Any = None,
    sample_weight: Any = None,
    random_state: Any = 0,
    executor: Any = None,
    workers: int | None = None,
    callback: Counter | None = None,
) -> CrossValidation:
    """Score `model` on rows that it was not fitted to. The model itself is not changed.

    cv        A number of seeded folds, stratified by class; or a list of (train, test) rows.
    scoring   One of scikit-learn's names, f(y, predicted) or f(model, X, y); greater is better.
              The default is accuracy or R^2. A one-class model's y is 1 or -1, or None for all 1.
    groups    A value for each row. Rows that share one stay in the same fold.
    executor  A `concurrent.futures.Executor`, which gets one task for each of its `workers`.
    callback  Called as callback(done, total) to count the fits.
    """
    sample = Sample.of(model, X, y, sample_weight, groups)
    study = plan(model, sample, cv, scoring, random_state)
    folds = accepted(study.run([{}], executor, workers, callback)[0])
    warn_if_short([folds])
    predictions, order = None, np.argsort(study.tested)
    if np.array_equal(study.tested[order], np.arange(len(sample))):
        predictions = sample.labels(np.concatenate([fold.predicted for fold in folds])[order])
    return CrossValidation(study.total(folds), study.fold_scores(folds), predictions)


def grid_search(
    model: Estimator,
    X: Any,
    y: Any,
    grid: Grid | Sequence[Grid] | None = None,
    cv: Any = 5,
    *,
    scoring: Any = None,
    groups: Any = None,
    sample_weight: Any = None,
    random_state: Any = 0,
    executor: Any = None,
    workers: int | None = None,
    callback: Counter | None = None,
) -> GridSearch:
    """Cross-validate every combination in `grid`, or in each of a list of grids; refit the best.

    The earliest point wins a tie. The other arguments are those of `cross_validate`.
    """
    check_searchable(model)
    sample = Sample.of(model, X, y, sample_weight, groups)
    study = plan(model, sample, cv, scoring, random_state)
    units: Params = {}
    if grid is None:
        grid, units = default_grid(model, sample), in_target_units(model, sample)
    several = isinstance(grid, (list, tuple)) and len(grid) > 0
    grids = [checked(one) for one in (grid if several else [grid])]
    points = [dict(zip(g, values), **units) for g in grids for values in product(*g.values())]
    outcomes = study.run(points, executor, workers, callback)
    warn_if_short(outcomes)
    refusals = [outcome for outcome in outcomes if isinstance(outcome, ValueError)]
    scores = np.array([study.total(outcome) for outcome in outcomes])
    if np.isnan(scores).all():
        raise refusals[0] if refusals else ValueError("the score is NaN at every grid point")
    if refusals:
        warn(f"{len(refusals)} of {len(points)} grid points score NaN: {refusals[0]}")
    best = int(np.nanargmax(scores))
    folds = accepted(outcomes[best])
    # By luck alone, the best of m points gains up to about sqrt(2 log m) standard errors.
    warn_if_no_better(judge(study, folds), min(SURE, np.sqrt(2 * np.log(len(points)))))
    refitted = study.model.clone(**points[best]).fit(X, y, sample_weight)
    fold_scores = np.array([study.fold_scores(outcome) for outcome in outcomes])
    tables = grids, tabulate(scores, grids), tabulate(fold_scores, grids)
    found = [table if several else table[0] for table in tables]
    return GridSearch(refitted, points[best], float(scores[best]), *found)


def plan(model: Estimator, sample: Sample, cv: Any, scoring: Any, random_state: Any) -> Study:
    score = find_score(scoring, model.task, sample.classes)
    return Study(suited(model, score), sample, sample.splits(cv, random_state), score)


def check_searchable(model: Any) -> None:
    has_score = getattr(model, "task", None) in ("classifier", "regressor")
    require(has_score, "model", "a minisvm classifier or regressor", model)


def checked(grid: Any) -> dict[str, list[Any]]:
    require(isinstance(grid, Mapping), "grid", "a dict of lists, or a list of such dicts", grid)
    axes = {}
    for name, values in grid.items():
        if isinstance(values, str) or not hasattr(values, "__len__") or not len(values):
            raise ValueError(f"grid must give a list of values for {name}, got {values!r}")
        axes[name] = values.tolist() if isinstance(values, np.ndarray) else list(values)
    return axes


def tabulate(scores: np.ndarray, grids: list[dict[str, list[Any]]]) -> list[np.ndarray]:
    shapes = [[len(values) for values in axes.values()] for axes in grids]
    parts = np.split(scores, np.cumsum([np.prod(shape, dtype=int) for shape in shapes]))
    return [part.reshape([*shape, *scores.shape[1:]]) for part, shape in zip(parts, shapes)]
