"""How good some predictions are, in lines for the terminal."""

from __future__ import annotations

import numpy as np

from ..estimators.regressors import r2
from ..selection.scoring import balanced_accuracy, class_totals, neg_mae, neg_rmse
from .terminal import aligned

MOST_IN_MATRIX = 12  # Classes. With more, the confusion matrix is wider than a screen.


def regression_scores(predicted: np.ndarray, y: np.ndarray) -> list[str]:
    """LIBSVM's two measures, in its words."""
    with np.errstate(all="ignore"):  # A constant has no correlation.
        a, b = predicted - predicted.mean(), y - y.mean()
        error, squared = np.mean((predicted - y) ** 2), (a @ b) / (a @ a) * (a @ b) / (b @ b)
    return [f"Mean squared error = {error:g}", f"Squared correlation coefficient = {squared:g}"]


def regression_errors(predicted: np.ndarray, y: np.ndarray) -> list[str]:
    rmse, mae, explained = (f(y, predicted, np.ones(len(y))) for f in (neg_rmse, neg_mae, r2))
    return [f"RMSE = {abs(rmse):g}, MAE = {abs(mae):g}, R^2 = {explained:g}"]


def class_scores(predicted: np.ndarray, y: np.ndarray, names: list[str]) -> list[str]:
    """The confusion matrix, and each class's recall and precision. A class is a place."""

    def share(part: float, whole: float) -> str:
        return f"{part / whole:.1%}" if whole else "-"

    k, weight = len(names), np.ones(len(y))
    right, actual, given = class_totals(y, predicted, weight)
    matrix = k <= MOST_IN_MATRIX
    rows = [["true \\ predicted", *names] if matrix else ["class"]]
    rows[0] += ["recall", "precision"]
    for i, name in enumerate(names):
        counts = np.bincount(predicted[y == i], minlength=k).tolist() if matrix else ()
        recall, precision = share(right[i], actual[i]), share(right[i], given[i])
        rows.append([name, *map(str, counts), recall, precision])
    balanced = balanced_accuracy(y, predicted, weight)
    return [*aligned(rows), f"Balanced accuracy: {balanced:.2%}"]
