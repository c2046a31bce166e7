"""A paper's table: the Twin SVM against the SVM, tuned inside ten folds.

The sets are LIBSVM's copies of data from the UCI Machine Learning Repository and Statlog.
"""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from minisvm import SVC, TwinSVC, grid_search

from ..demo import moons
from .shared import Data, find, read

SETS = ["heart_scale", "sonar", "ionosphere", "breast-cancer"]
Splits = list[tuple[np.ndarray, np.ndarray]]


def load(data: Path | None) -> dict[str, Data]:
    paths = find(data, SETS, "two generated half moons", folder="libsvm")
    return {path.name: read(path) for path in paths} or {"moons": moons(100, 0.3, seed=0)}


def contenders(columns: int) -> dict[str, tuple[Any, Any]]:
    """Each model with its list of grids. Both have 12 points, so that neither has more tries."""
    gamma = [share / columns for share in (0.25, 1, 4)]
    twin_grids = [{"c1": [c], "c2": [c], "ridge": [0.1, 1], "gamma": gamma} for c in (0.25, 1)]
    return {
        "SVM": (SVC(scale=True), [{"C": [0.25, 1, 4, 16], "gamma": gamma}]),
        "Twin SVM": (TwinSVC(kernel="rbf", scale=True), twin_grids),
    }


def stratified(y: np.ndarray, folds: int) -> Splits:
    """Shuffle the rows, sort them by class, and deal them out."""
    shuffled = np.random.RandomState(0).permutation(len(y))
    order = shuffled[np.argsort(y[shuffled], kind="stable")]
    tests = [order[k::folds] for k in range(folds)]
    return [(np.setdiff1d(order, test), test) for test in tests]


def nested(model: Any, grid: Any, X: np.ndarray, y: np.ndarray, splits: Splits) -> Iterator[float]:
    """Each fold's accuracy, from a search that never saw that fold."""
    for train, test in splits:
        search = grid_search(model, X[train], y[train], grid, cv=3)
        yield search.best_model.score(X[test], y[test])


def best_of_grid(model: Any, grid: Any, X: np.ndarray, y: np.ndarray, splits: Splits) -> np.ndarray:
    """Each fold's accuracy at the point that these very folds chose, which flatters it."""
    search = grid_search(model, X, y, grid, cv=splits)
    best = np.nanargmax(np.concatenate([table.ravel() for table in search.scores]))
    return np.concatenate([table.reshape(-1, len(splits)) for table in search.fold_scores])[best]


def row(X: np.ndarray, y: np.ndarray, folds: int = 10) -> dict[str, np.ndarray]:
    """For each column of the table, the accuracy on each fold. All have the same folds."""
    splits, models = stratified(y, folds), contenders(X.shape[1])
    scores = {name: np.array(list(nested(*each, X, y, splits))) for name, each in models.items()}
    for name, each in models.items():
        scores[f"{name}, best of grid"] = best_of_grid(*each, X, y, splits)
    return scores


def cell(scores: np.ndarray) -> str:
    return f"{100 * scores.mean():.1f} ± {100 * scores.std(ddof=1):.1f}"


def main(pictures: Path, data: Path | None) -> None:
    for number, (name, (X, y)) in enumerate(load(data).items()):
        scores = row(X, y)
        if number == 0:
            print("| Set | Rows |", " | ".join(scores), "|")
            print("| --- " * (len(scores) + 2) + "|")
        print(f"| {name} | {len(y)} |", " | ".join(map(cell, scores.values())), "|", flush=True)
