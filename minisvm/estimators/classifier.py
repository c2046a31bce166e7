"""What every classifier does with its record: decision values, probabilities and the prediction."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from .base import Estimator, shown
from .checks import check_labels, check_weights, one_per_row
from .fitted import Fitted
from .pairs import class_scores, pair_values
from .probability import probabilities
from .training import Targets


class WithProbabilities:
    """A method that `hasattr` finds only on a model that has, or will have, probabilities."""

    def __init__(self, method: Callable[..., np.ndarray]) -> None:
        self.method = method

    def __get__(self, model: Classifier | None, owner: type) -> Any:
        if model is not None and not model.has_probabilities():
            name = self.method.__name__
            raise AttributeError(f"{name} needs a model fitted with probability=True")
        return self.method.__get__(model, owner)


class Classifier(Estimator):
    task = "classifier"
    classes_ = shown("classes")
    class_weight_ = shown("class_weight")
    probA_ = shown("prob_a")
    probB_ = shown("prob_b")
    margin_ = shown("margin")

    def targets(self, y: Any, sample_weight: np.ndarray) -> Targets:
        classes, codes = check_labels(y, len(sample_weight))
        totals = np.bincount(codes, sample_weight)
        factor = class_factors(getattr(self, "class_weight", None), classes, totals)
        present = factor * totals > 0
        if present.sum() < 2:
            got = f"{present.sum()} class: {classes[present].tolist()}"
            raise ValueError(f"y must have at least 2 classes with positive weight, got {got}")
        renumbered = np.cumsum(present) - 1
        sample_weight = sample_weight * present[codes]
        return Targets(renumbered[codes], sample_weight, classes[present], factor[present])

    def decision_function(self, X: Any) -> np.ndarray:
        """Two classes: shape (n,), positive for classes_[1]. More: (n, classes) or (n, pairs)."""
        shape = getattr(self, "decision_function_shape", "ovr")
        return self.evaluate(X, lambda f: decision_values(self.fitted_, f, shape))

    def predict(self, X: Any) -> np.ndarray:
        """The class with most votes; with probabilities, the greatest weight x probability."""
        return self.classes_[self.evaluate(X, lambda f: winners(self.fitted_, f))]

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of rows predicted right."""
        predicted = self.predict(X)
        right = predicted.astype(object) == one_per_row(y, len(predicted)).astype(object)
        return float(np.average(right, weights=check_weights(sample_weight, len(right))))

    def wants_probabilities(self) -> bool:
        return getattr(self, "probability", False) not in (False, "deprecated")

    def has_probabilities(self) -> bool:
        return self.wants_probabilities() and bool(len(getattr(self, "probA_", [0])))

    @WithProbabilities
    def predict_proba(self, X: Any) -> np.ndarray:
        """Shape (n, classes), each row summing to 1."""
        return self.evaluate(X, lambda f: class_probabilities(self.fitted_, f))

    @WithProbabilities
    def predict_log_proba(self, X: Any) -> np.ndarray:
        return np.log(self.predict_proba(X))


def votes_of(fitted: Fitted, f: np.ndarray) -> np.ndarray:
    """From the machines' outputs to one value a pair, positive for its earlier class."""
    return pair_values(f, fitted.voting, len(fitted.n_support), fitted.margin)


def decision_values(fitted: Fitted, f: np.ndarray, shape: str = "ovr") -> np.ndarray:
    if fitted.is_one_against_rest:
        return f if f.shape[1] > 1 else f[:, 0]
    values = votes_of(fitted, f)
    k = len(fitted.n_support)
    if k == 2:
        return -values[:, 0]
    return values if shape == "ovo" else class_scores(values, k)


def class_probabilities(fitted: Fitted, f: np.ndarray) -> np.ndarray:
    A, B = np.asarray(fitted.prob_a), np.asarray(fitted.prob_b)
    return probabilities(votes_of(fitted, f), A, B, len(fitted.n_support))


def winners(fitted: Fitted, f: np.ndarray) -> np.ndarray:
    """Each row's predicted place among the classes."""
    if fitted.has_probabilities:  # Missing a class costs its weight.
        costs = 1 if fitted.costs is None else fitted.costs
        return (class_probabilities(fitted, f) * costs).argmax(axis=1)
    scores = decision_values(fitted, f)
    if scores.ndim == 2:
        return scores.argmax(axis=1)
    # On the boundary itself, LIBLINEAR and LIBSVM take different sides.
    return (scores > 0 if fitted.is_one_against_rest else scores >= 0).astype(int)


def class_factors(class_weight: Any, classes: np.ndarray, totals: np.ndarray) -> np.ndarray:
    """What each class's weights are multiplied by, given each class's total sample weight."""
    if class_weight == "balanced":
        return totals.sum() / np.count_nonzero(totals) / np.where(totals > 0, totals, np.inf)
    given = class_weight or {}
    labels = classes.tolist()
    unknown = [label for label in given if label not in labels]
    # A fold of a cross-validation may lack a class; a stray key beside a missing one is a typo.
    if unknown and any(label not in given for label in labels):
        raise ValueError(f"class_weight must name classes among {labels}, got {unknown[0]!r}")
    return np.array([float(given.get(label, 1)) for label in labels])
