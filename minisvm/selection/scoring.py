"""Scores by name or by function: what each needs from a model, and what a constant would get."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ..estimators.regressors import r2
from . import metrics

Formula = Callable[[np.ndarray, np.ndarray, np.ndarray], float]


class Score(NamedTuple):
    title: str
    task: str
    needs: str  # "predictions", "decisions", "probabilities"; or "model" for a user's scorer.
    formula: Formula
    is_error: bool = False  # It is negated, and has no scale of its own.


SCORES = {
    "accuracy": Score("accuracy", "classifier", "predictions", metrics.accuracy),
    "balanced_accuracy": Score(
        "balanced accuracy", "classifier", "predictions", metrics.balanced_accuracy
    ),
    "f1": Score("F1", "classifier", "predictions", metrics.f1),
    "f1_macro": Score("macro F1", "classifier", "predictions", metrics.f1_macro),
    "roc_auc": Score("ROC AUC", "classifier", "decisions", metrics.roc_auc),
    "roc_auc_ovr": Score("ROC AUC", "classifier", "probabilities", metrics.roc_auc),
    "neg_log_loss": Score("log loss", "classifier", "probabilities", metrics.neg_log_loss, True),
    "r2": Score("R^2", "regressor", "predictions", r2),
    "neg_root_mean_squared_error": Score(
        "RMSE", "regressor", "predictions", metrics.neg_root_mean_squared_error, True
    ),
    "neg_mean_squared_error": Score(
        "MSE", "regressor", "predictions", metrics.neg_mean_squared_error, True
    ),
    "neg_mean_absolute_error": Score(
        "MAE", "regressor", "predictions", metrics.neg_mean_absolute_error, True
    ),
}


def find_score(scoring: Any, task: str, classes: np.ndarray | None) -> Score:
    """The score for `scoring`: None, a name, f(y, predicted) or f(model, X, y)."""
    if callable(scoring):
        parameters = inspect.signature(scoring).parameters.values()
        required = [p for p in parameters if p.default is p.empty and p.kind < p.VAR_POSITIONAL]
        if len(required) == 3:
            return Score("score", task, "model", partial(call_weighted, scoring))
        return Score("score", task, "predictions", partial(call_on_labels, scoring, classes))
    if scoring is None:
        scoring = "accuracy" if task == "classifier" else "r2"
    names = [name for name, score in SCORES.items() if score.task == task]
    if scoring not in names:
        raise ValueError(
            f"scoring must be a function or, for a {task}, one of {', '.join(names)}; "
            f"got {scoring!r}"
        )
    if scoring == "f1" and classes is not None and len(classes) > 2:
        raise ValueError(f"the score f1 is for 2 classes, got {len(classes)}; use f1_macro")
    return SCORES[scoring]


def call_weighted(function: Callable[..., float], *arguments: Any) -> float:
    """The last argument is the weights. A function is given them only if they matter."""
    *others, weight = arguments
    if np.ptp(weight) == 0:
        return float(function(*others))
    return float(function(*others, sample_weight=weight))


def call_on_labels(
    function: Callable[..., float],
    classes: np.ndarray | None,
    y: np.ndarray,
    predicted: np.ndarray,
    weight: np.ndarray,
) -> float:
    if classes is not None:
        y, predicted = classes[y], classes[predicted]
    return call_weighted(function, y, predicted, weight)


def best_constant(score: Score, y: np.ndarray, weight: np.ndarray, k: int) -> np.ndarray:
    """The outputs of the best model that ignores X. There are k classes, or 0 for regression."""
    if not k:
        order = np.argsort(y)
        median = y[order[np.searchsorted(np.cumsum(weight[order]), weight.sum() / 2)]]
        answers = [np.average(y, weights=weight), median]
    else:
        shares = np.bincount(y, weight, k) / weight.sum()
        if score.needs != "predictions":
            return np.tile(shares, (len(y), 1))
        answers = [shares.argmax(), shares.argmin(), k - 1]
    outputs = [np.full(len(y), answer) for answer in answers]
    return max(outputs, key=lambda output: score.formula(y, output, weight))
