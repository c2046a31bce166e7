"""Scores by name or by function: the formula of each, and what it needs from a model.

Greater is better, so errors are negated, as scikit-learn's are. A formula takes the truth y, a
model's output and the rows' weights. A class is its place among the sorted labels. Decision values
and probabilities have one column for each class.
"""

from __future__ import annotations

import inspect
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ..estimators.regressors import r2

Formula = Callable[[np.ndarray, np.ndarray, np.ndarray], float]
LEAST_PROBABILITY = np.finfo(float).eps  # Keeps the loss of one sure mistake finite.


def accuracy(y: np.ndarray, predicted: np.ndarray, weight: np.ndarray) -> float:
    return float(np.average(y == predicted, weights=weight))


def class_totals(y: np.ndarray, predicted: np.ndarray, weight: np.ndarray) -> list[np.ndarray]:
    """For each class, the weight that is rightly given to it, that is in it, and given to it."""
    k = max(y.max(), predicted.max(), 1) + 1
    right = np.bincount(y, weight * (y == predicted), k)
    return [right, np.bincount(y, weight, k), np.bincount(predicted, weight, k)]


def balanced_accuracy(y: np.ndarray, predicted: np.ndarray, weight: np.ndarray) -> float:
    """The mean recall of the classes that occur."""
    right, actual, _ = class_totals(y, predicted, weight)
    return float(np.mean(right[actual > 0] / actual[actual > 0]))


def f1(y: np.ndarray, predicted: np.ndarray, weight: np.ndarray, positive: int = 1) -> float:
    """The harmonic mean of precision and recall, for one of two classes."""
    right, actual, given = (total[positive] for total in class_totals(y, predicted, weight))
    return float(2 * right / (actual + given)) if right else 0.0


def f1_macro(y: np.ndarray, predicted: np.ndarray, weight: np.ndarray) -> float:
    """The mean F1 of the classes that occur or are predicted."""
    right, actual, given = class_totals(y, predicted, weight)
    used = actual + given > 0
    return float(np.mean(2 * right[used] / (actual + given)[used]))


def roc_auc(y: np.ndarray, values: np.ndarray, weight: np.ndarray) -> float:
    """The mean area of each class that occurs against the rest; NaN if only one does."""
    present = np.unique(y[weight > 0])
    if len(present) < 2:
        return np.nan
    return float(np.mean([area(y == k, values[:, k], weight) for k in present]))


def area(positive: np.ndarray, value: np.ndarray, weight: np.ndarray) -> float:
    """The chance that a positive row has a greater value than a negative one. A tie is half."""
    level = np.unique(value, return_inverse=True)[1]
    positives = np.bincount(level, weight * positive)
    negatives = np.bincount(level, weight * ~positive)
    beaten = np.cumsum(negatives) - negatives / 2
    return float(positives @ beaten / (positives.sum() * negatives.sum()))


def neg_log_loss(y: np.ndarray, probabilities: np.ndarray, weight: np.ndarray) -> float:
    of_truth = probabilities[np.arange(len(y)), y]
    return float(np.average(np.log(of_truth.clip(min=LEAST_PROBABILITY)), weights=weight))


def neg_mse(y: np.ndarray, f: np.ndarray, weight: np.ndarray) -> float:
    return -float(np.average((y - f) ** 2, weights=weight))


def neg_rmse(y: np.ndarray, f: np.ndarray, weight: np.ndarray) -> float:
    return -float(np.sqrt(-neg_mse(y, f, weight)))


def neg_mae(y: np.ndarray, f: np.ndarray, weight: np.ndarray) -> float:
    return -float(np.average(np.abs(y - f), weights=weight))


class Score(NamedTuple):
    title: str
    task: str
    formula: Formula
    needs: str = "predictions"  # Or "decisions", "probabilities"; or "model" for a user's scorer.
    is_error: bool = False  # It is negated, and has no scale of its own.
    by_class: bool = False  # A rare class counts as much as a common one.
    is_named: bool = True  # Or else it is a user's function, which may take no weights.


SCORES = {
    "accuracy": Score("accuracy", "classifier", accuracy),
    "balanced_accuracy": Score("balanced accuracy", "classifier", balanced_accuracy, by_class=True),
    "f1": Score("F1", "classifier", f1, by_class=True),
    "f1_macro": Score("macro F1", "classifier", f1_macro, by_class=True),
    "roc_auc": Score("ROC AUC", "classifier", roc_auc, "decisions", by_class=True),
    "roc_auc_ovr": Score("ROC AUC", "classifier", roc_auc, "probabilities"),
    "neg_log_loss": Score("log loss", "classifier", neg_log_loss, "probabilities", is_error=True),
    "r2": Score("R^2", "regressor", r2),
    "neg_root_mean_squared_error": Score("RMSE", "regressor", neg_rmse, is_error=True),
    "neg_mean_squared_error": Score("MSE", "regressor", neg_mse, is_error=True),
    "neg_mean_absolute_error": Score("MAE", "regressor", neg_mae, is_error=True),
}


def find_score(scoring: Any, task: str, classes: np.ndarray | None) -> Score:
    """The score for `scoring`: None, a name, f(y, predicted) or f(model, X, y)."""
    if callable(scoring) and takes_model(scoring):
        return Score("score", task, partial(call_own, scoring, None), "model", is_named=False)
    if callable(scoring):
        return Score("score", task, partial(call_own, scoring, classes), is_named=False)
    if scoring is None:  # A one-class model's answers, 1 and -1, are right or wrong too.
        return SCORES["r2" if task == "regressor" else "accuracy"]
    names = [name for name, score in SCORES.items() if score.task == task]
    if scoring not in names:
        need = f"a function or, for a {task}, one of {', '.join(names)}"
        raise ValueError(f"scoring must be {need}; got {scoring!r}")
    if scoring != "f1" or classes is None:
        return SCORES[scoring]
    if len(classes) > 2:
        raise ValueError(f"the score f1 is for 2 classes, got {len(classes)}; use f1_macro")
    # As in scikit-learn, the positive class is the label 1. Without one, it is the later class.
    return SCORES["f1"]._replace(formula=partial(f1, positive=0 if classes[0] == 1 else 1))


def takes_model(function: Callable[..., float]) -> bool:
    """Whether it is f(model, X, y), which may be written f(model, *rest) or f(model, X, y=None)."""
    parameters = inspect.signature(function).parameters.values()
    required = [p.name for p in parameters if p.default is p.empty and p.kind < p.VAR_POSITIONAL]
    return len(required) in (1, 3) or required[:1] in (["estimator"], ["model"])


def call_own(function: Callable[..., float], classes: np.ndarray | None, *arguments: Any) -> float:
    """A user's function gets labels. It gets the last argument, the weights, if they differ."""
    *others, weight = arguments
    if classes is not None:
        others = [classes[places] for places in others]
    return float(function(*others, sample_weight=weight) if np.ptp(weight) else function(*others))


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
        answers = [shares.argmax(), shares.argmin(), 0, k - 1]
    outputs = [np.full(len(y), answer) for answer in answers]
    return max(outputs, key=lambda output: score.formula(y, output, weight))
