"""The formula of each score. Greater is better, so errors are negated, as scikit-learn's are.

Each takes the truth y, a model's output and the rows' weights. A class is its place among the
sorted labels. Decision values and probabilities have one column for each class.
"""

from __future__ import annotations

import numpy as np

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


def f1(y: np.ndarray, predicted: np.ndarray, weight: np.ndarray) -> float:
    """The harmonic mean of precision and recall, for the later of two classes."""
    right, actual, given = class_totals(y, predicted, weight)
    return float(2 * right[1] / (actual[1] + given[1])) if right[1] else 0.0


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


def neg_mean_squared_error(y: np.ndarray, f: np.ndarray, weight: np.ndarray) -> float:
    return -float(np.average((y - f) ** 2, weights=weight))


def neg_root_mean_squared_error(y: np.ndarray, f: np.ndarray, weight: np.ndarray) -> float:
    return -float(np.sqrt(-neg_mean_squared_error(y, f, weight)))


def neg_mean_absolute_error(y: np.ndarray, f: np.ndarray, weight: np.ndarray) -> float:
    return -float(np.average(np.abs(y - f), weights=weight))
