"""Rows with their targets, weights and groups, checked once and then cut into parts."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..estimators.base import Estimator
from ..estimators.checks import (
    check_labels,
    check_square,
    check_targets,
    check_weights,
    one_per_row,
)
from ..estimators.classifier import Classifier
from ..estimators.folds import take
from ..estimators.regressors import Regressor
from ..estimators.scaling import Scaling
from ..formats.encoding import Table, table_of
from ..kernels.rows import as_rows
from ..kernels.sparse import Rows, SparseRows
from .splits import Split, given_splits, group_numbers, seeded_folds


@dataclass(frozen=True, eq=False)
class Sample:
    X: Rows | Table
    y: np.ndarray  # Targets, or places in `classes`.
    weight: np.ndarray
    groups: np.ndarray | None
    classes: np.ndarray | None  # None for regression.
    kernel: Any  # If it is "precomputed", X has a column for each row.

    @staticmethod
    def of(model: Estimator, X: Any, y: Any, weight: Any = None, groups: Any = None) -> Sample:
        if not isinstance(model, (Classifier, Regressor)):
            raise ValueError(f"model must be a minisvm classifier or regressor, got {model!r}")
        kernel = model.get_params().get("kernel", "linear")
        rows = table_of(X) or as_rows(X, keep_sparse=callable(kernel))
        check_square(X if isinstance(rows, Table) else rows, kernel)
        n, classes = len(rows), None
        if model.task == "classifier":
            classes, y = check_labels(one_per_row(y, n), n)
        else:
            y = check_targets(y, n)
        groups = None if groups is None else group_numbers(groups, n)
        return Sample(rows, y, check_weights(weight, n), groups, classes, kernel)

    def __len__(self) -> int:
        return len(self.y)

    def __getitem__(self, rows: np.ndarray) -> Sample:
        X = self.X[rows] if isinstance(self.X, Table) else take(self.X, rows, rows, self.kernel)
        groups = None if self.groups is None else self.groups[rows]
        return replace(self, X=X, y=self.y[rows], weight=self.weight[rows], groups=groups)

    @property
    def strata(self) -> np.ndarray:
        return np.zeros(len(self), int) if self.classes is None else self.y

    @property
    def is_wide(self) -> bool:
        """Whether X is sparse rows, such as counts of words, whose columns share their units."""
        return isinstance(self.X, SparseRows)

    def labels(self, y: np.ndarray) -> np.ndarray:
        """Some y in the user's terms."""
        return y if self.classes is None else self.classes[y]

    def rows(self) -> Rows:
        """All the rows as input to a model."""
        return self.X.encode(self.X.learn()) if isinstance(self.X, Table) else self.X

    def scaled_rows(self, scale: bool | str) -> Rows:
        """The rows of positive weight, as a model with this `scale` would see them."""
        X = self[np.flatnonzero(self.weight)].rows()
        scaling = Scaling.of(X, robust=scale == "robust") if scale else None
        return X if scaling is None else scaling.apply(X)

    def inputs(self, train: np.ndarray, test: np.ndarray) -> tuple[Rows, Rows]:
        """Both sides of a split as input to a model. Only the training rows shape the encoding."""
        if not isinstance(self.X, Table):
            return take(self.X, train, train, self.kernel), take(self.X, test, train, self.kernel)
        encoding = self.X[train[self.weight[train] > 0]].learn()
        return self.X[train].encode(encoding), self.X[test].encode(encoding)

    def splits(self, cv: Any, random_state: Any) -> list[Split]:
        """`cv` is a number of folds, a list of (train, test), or a scikit-learn splitter."""
        used = self.weight > 0
        if isinstance(cv, str) or not (isinstance(cv, Iterable) or hasattr(cv, "split")):
            return seeded_folds(cv, self.strata, used, self.groups, random_state)
        if not isinstance(cv, Iterable):
            cv = cv.split(np.zeros((len(self), 1)), self.labels(self.y), self.groups)
        return given_splits(cv, used, self.groups)
