"""What the three classifiers share: labels, class weights, one machine for each pair, the vote."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..formulations.machine import Machine
from .base import Model
from .checks import check_labels, check_memory, check_weights, one_per_row
from .pairs import class_scores, pairs
from .probability import calibrate, probabilities
from .training import Solver, TrainingSet


@dataclass(eq=False, repr=False)
class Classifier(Model):
    class_weight: dict[Any, float] | str | None = None
    probability: bool = False
    random_state: Any = None
    decision_function_shape: str = "ovr"
    break_ties: bool = False  # Accepted for scikit-learn's sake: margins always break ties.

    _estimator_type = "classifier"

    def _train_pair(
        self, data: TrainingSet, rows: np.ndarray, y: np.ndarray, solve: Solver
    ) -> list[Machine]:
        """The machines for two classes. y is +1 on the earlier class, whose rows come first."""
        raise NotImplementedError

    def _pair_values(self, f: np.ndarray) -> np.ndarray:
        """From the machines' outputs to one value a pair, positive for its earlier class."""
        raise NotImplementedError

    def _targets(self, y: Any, weight: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        classes, codes = check_labels(y, len(weight))
        factor = class_factors(self.class_weight, classes, np.bincount(codes, weight))
        weight = weight * factor[codes]
        present = np.bincount(codes, weight) > 0
        if present.sum() < 2:
            raise ValueError(
                "y must have at least 2 classes with positive weight, "
                f"got {present.sum()} class: {classes[present].tolist()}"
            )
        self.classes_, self.class_weight_ = classes[present], factor[present]
        return (np.cumsum(present) - 1)[codes], weight

    def _train(self, data: TrainingSet, solve: Solver) -> list[Machine]:
        k, n = len(self.classes_), len(data.y)
        check_memory(4 * (k - 1) * data.shape[0], f"dual_coef_ for {k} classes")
        members = np.split(np.arange(n), np.searchsorted(data.y, np.arange(1, k)))
        machines: list[Machine] = []
        sigmoids = []
        for i, j in zip(*pairs(k)):
            rows, m = np.append(members[i], members[j]), len(members[i])
            y = np.where(np.arange(len(rows)) < m, 1.0, -1.0)
            trained = self._train_pair(data, rows, y, solve)
            if not machines:
                coef, C = np.zeros((k - 1, len(trained), n)), np.ones((k - 1, len(trained), n))
            for slot, machine in enumerate(trained):  # The layout that `pairs.places` describes.
                coef[j - 1, slot, rows[:m]], coef[i, slot, rows[m:]] = np.split(machine.coef, [m])
                C[j - 1, slot, rows[:m]] = C[i, slot, rows[m:]] = machine.C
                machines.append(machine._replace(coef=np.empty(0)))
            if self.probability:
                sigmoids.append(calibrate(self, data, rows, y))
        self.probA_, self.probB_ = np.reshape(sigmoids, (-1, 2)).T
        self._keep_support(data, coef.reshape(-1, n), C.reshape(-1, n), k)
        return machines

    def decision_function(self, X: Any) -> np.ndarray:
        """Two classes: shape (n,), positive for classes_[1]. More: (n, classes) or (n, pairs)."""
        return self._evaluate(X, lambda f: self._scores(f, self.decision_function_shape))

    def _scores(self, f: np.ndarray, shape: str) -> np.ndarray:
        values, k = self._pair_values(f), len(self.classes_)
        if k == 2:
            return -values[:, 0]
        return values if shape == "ovo" else class_scores(values, k)

    def predict(self, X: Any) -> np.ndarray:
        """The class with the most votes; the most probable class if the model has probabilities."""
        winners = self._evaluate(X, self._winners)
        return self.classes_[winners]

    def _winners(self, f: np.ndarray) -> np.ndarray:
        scores = self._probabilities(f) if self.probA_.size else self._scores(f, "ovr")
        return scores.argmax(axis=1) if scores.ndim == 2 else (scores >= 0).astype(int)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of rows predicted right."""
        return self._score(self.predict(X), y, sample_weight)

    def _score(self, predicted: np.ndarray, y: Any, sample_weight: Any) -> float:
        right = predicted.astype(object) == one_per_row(y, len(predicted)).astype(object)
        return float(np.average(right, weights=check_weights(sample_weight, len(right))))

    # These two are properties so that `hasattr` is false without probabilities.
    @property
    def predict_proba(self) -> Callable[[Any], np.ndarray]:
        """predict_proba(X): shape (n, classes), each row summing to 1."""
        if not self.probability or not len(getattr(self, "probA_", [0])):
            raise AttributeError("predict_proba needs a model fitted with probability=True")

        def predict_proba(X: Any) -> np.ndarray:
            return self._evaluate(X, self._probabilities)

        return predict_proba

    @property
    def predict_log_proba(self) -> Callable[[Any], np.ndarray]:
        predict_proba = self.predict_proba

        def predict_log_proba(X: Any) -> np.ndarray:
            return np.log(predict_proba(X))

        return predict_log_proba

    def _probabilities(self, f: np.ndarray) -> np.ndarray:
        return probabilities(self._pair_values(f), self.probA_, self.probB_, len(self.classes_))


def class_factors(class_weight: Any, classes: np.ndarray, totals: np.ndarray) -> np.ndarray:
    """What each class's weights are multiplied by, given each class's total sample weight."""
    if class_weight == "balanced":
        return totals.sum() / np.count_nonzero(totals) / np.where(totals > 0, totals, np.inf)
    given, labels = class_weight or {}, classes.tolist()
    unknown = [label for label in given if label not in labels]
    # A fold of a cross-validation may lack a class; a stray key beside a missing one is a typo.
    if unknown and any(label not in given for label in labels):
        raise ValueError(f"class_weight must name classes among {labels}, got {unknown[0]!r}")
    return np.array([float(given.get(label, 1)) for label in labels])
