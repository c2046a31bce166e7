"""Rows with their targets, weights, groups and times, checked once and then split in two."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..engine.rows import RowError, as_rows, is_missing
from ..engine.rows.scaling import Scaling
from ..engine.rows.sparse import Rows, SparseRows, as_dense
from ..estimators import checks
from ..estimators.base import Estimator
from ..estimators.probability import shuffled
from ..formats.columns import Header, feature_names
from ..formats.encoding import Table, table_of
from ..qp.arrays import require

Split = tuple[np.ndarray, np.ndarray]  # The numbers of the training rows, and of the test rows.


@dataclass(frozen=True, eq=False)
class Sample:
    X: Rows | Table
    y: np.ndarray  # Targets, or places in `classes`.
    weight: np.ndarray
    groups: np.ndarray | None
    classes: np.ndarray | None  # None unless the model is a classifier.
    kernel: Any  # If it is "precomputed", X has a column for each row.
    time: np.ndarray | None = None  # If set, every split tests later rows than it trains on.

    @staticmethod
    def of(model: Estimator, X: Any, y: Any, weight: Any = None, groups: Any = None) -> Sample:
        require(isinstance(model, Estimator), "model", "a minisvm estimator", model)
        model.check_params()
        kernel = getattr(model, "kernel", "linear")
        rows = table_of(X) or as_rows(X, keep_sparse=callable(kernel))
        checks.check_square(X if isinstance(rows, Table) else rows, kernel)
        n, classes = len(rows), None
        if model.task == "classifier":
            classes, y = checks.check_labels(y, n)
        else:
            all_inliers = y is None and model.task == "outlier_detector"
            y = np.ones(n) if all_inliers else checks.check_targets(y, n)
        groups = None if groups is None else group_numbers(groups, n)
        return Sample(rows, y, checks.check_weights(weight, n), groups, classes, kernel)

    def __len__(self) -> int:
        return len(self.y)

    def __getitem__(self, rows: np.ndarray) -> Sample:
        groups, time = (None if each is None else each[rows] for each in (self.groups, self.time))
        X = self.take(rows, rows)
        return Sample(X, self.y[rows], self.weight[rows], groups, self.classes, self.kernel, time)

    def take(self, rows: np.ndarray, train: np.ndarray) -> Any:
        """Some rows of X, for a model of the rows `train`: those are a kernel matrix's columns."""
        if self.kernel == "precomputed" and not isinstance(self.X, Table):
            return as_dense(self.X)[np.ix_(rows, train)]
        return self.X[rows]

    @property
    def strata(self) -> np.ndarray:
        return np.zeros(len(self), int) if self.classes is None else self.y

    @property
    def units(self) -> np.ndarray:
        """For each row, what is drawn as a whole: its group, or the row itself."""
        return np.arange(len(self)) if self.groups is None else self.groups

    @property
    def cells(self) -> Rows:
        """The user's own columns: those of a table, before it is encoded."""
        return self.X.cells if isinstance(self.X, Table) else self.X

    @property
    def has_columns(self) -> bool:
        """Whether each column has its own units, unlike kernel values or sparse counts of words."""
        return self.kernel != "precomputed" and not isinstance(self.X, SparseRows)

    def columns(self, *kinds: str) -> dict[int, np.ndarray]:
        """The columns of these kinds, by their places. Those of an array are all numbers."""
        own = self.X.columns if isinstance(self.X, Table) else None
        pairs = enumerate(np.asarray(self.cells).T)
        return {j: cells for j, cells in pairs if (own[j]["kind"] if own else "number") in kinds}

    def dates(self) -> dict[int, np.ndarray]:
        """A table's columns of dates, unless the rows have their times already."""
        dates = self.columns("date") if self.has_columns and self.time is None else {}
        # A time of day with no date lies between 0 and 1, and does not say which row came first.
        return {j: days for j, days in dates.items() if np.any(np.abs(days) > 1)}

    def labels(self, y: np.ndarray) -> np.ndarray:
        """Some y in the user's terms."""
        return y if self.classes is None else self.classes[y]

    def scaled_rows(self, model: Estimator) -> Rows:
        """The rows of positive weight, as this model would see them."""
        X = self[np.flatnonzero(self.weight)].X
        X = X.encode(X.learn()) if isinstance(X, Table) else X
        scale = getattr(model, "scale", False)
        return Scaling.of(X, robust=scale == "robust").apply(X) if scale else X

    def inputs(self, train: np.ndarray, test: np.ndarray) -> tuple[Rows, Rows]:
        """Both sides of a split as input to a model. Only the training rows shape the encoding."""
        if not isinstance(self.X, Table):
            return self.take(train, train), self.take(test, train)
        encoding = self.X[train[self.weight[train] > 0]].learn()
        return self.X[train].encode(encoding), self.X[test].encode(encoding)

    def shuffled(self, train: np.ndarray, test: np.ndarray, order: np.ndarray) -> Iterator[Rows]:
        """The test rows as input to a model, with each dense column in turn put in this order."""
        table = self.X if isinstance(self.X, Table) else None
        encoding = table[train].learn() if table else []
        for j in range(self.cells.shape[1]):
            cells = np.asarray(self.cells[test])
            cells[:, j] = cells[order, j]
            yield replace(table, cells=cells).encode(encoding) if table else cells

    def splits(self, cv: Any, random_state: Any) -> list[Split]:
        """`cv` is a number of folds, a list of (train, test), or a scikit-learn splitter."""
        checks.check_params({"random_state": random_state})
        used = self.weight > 0
        if self.time is not None:
            return forward_folds(cv, self.time, self.y, used)
        if isinstance(cv, str) or not (isinstance(cv, Iterable) or hasattr(cv, "split")):
            return seeded_folds(cv, self, random_state)
        if not isinstance(cv, Iterable):
            cv = cv.split(np.zeros((len(self), 1)), self.labels(self.y), self.groups)
        return given_splits(cv, used, self.groups)


def group_numbers(groups: Any, n: int) -> np.ndarray:
    """Each row's group, numbered in order of appearance, so that their names do not matter."""
    names = np.asarray(groups)
    if names.shape != (n,):
        raise ValueError(f"groups must have one value for each of {n} rows, got {names.shape}")
    number: dict[Any, int] = {}
    numbers = np.array([number.setdefault(name, len(number)) for name in names.tolist()])
    for name in filter(is_missing, number):
        row = int(np.argmax(numbers == number[name]))
        raise RowError(f"groups must have no missing value, got {name}", row)
    return numbers


def time_numbers(time: Any, X: Any, n: int) -> np.ndarray:
    """A number for each row, from numbers, dates, or the name of one of X's columns."""
    if isinstance(time, str) and (table := table_of(X)):
        j = Header(feature_names(table.layout), len(table.columns)).named(time)
        time = table.cells[:, j] if table.columns[j]["kind"] != "category" else [time] * n
    elif isinstance(time, str) and time in getattr(X, "columns", ()):
        time = X[time]
    values = np.asarray(time)
    if values.shape != (n,):
        raise ValueError(f"time must name a column of X, or have a value for each of {n} rows")
    if values.dtype.kind not in "iuf":
        try:
            since_1970 = values.astype("datetime64[us]") - np.datetime64(0, "D")
            values = since_1970 / np.timedelta64(1, "D")
        except (TypeError, ValueError):
            raise ValueError("time must hold numbers, or dates such as 2020-12-31") from None
    if np.isnan(values).any():
        raise RowError("time must have no missing value", int(np.isnan(values).argmax()))
    return values


def forward_folds(count: int, time: np.ndarray, y: np.ndarray, used: np.ndarray) -> list[Split]:
    """Cut the rows into count + 1 periods. Test each on those before it, once y has varied."""
    rows = np.flatnonzero(used)
    period = np.sort(time[rows]).searchsorted(time[rows]) * (count + 1) // len(rows)
    splits = [(rows[period < k], rows[period == k]) for k in np.unique(period)[1:]]
    splits = [(train, test) for train, test in splits if np.ptp(y[train])]
    if not splits:
        raise ValueError("too few rows are earlier in time than others, or they all have one label")
    return splits


def seeded_folds(count: Any, sample: Sample, random_state: Any) -> list[Split]:
    """Rows of weight 0 are dealt as if absent, and predicted with the first fold."""
    used, strata, groups = sample.weight > 0, sample.strata, sample.groups
    unit, most = "rows" if groups is None else "groups", len(np.unique(sample.units[used]))
    if not (checks.whole(count, 2) and count <= most):
        need = f"a whole number from 2 to the number of {unit}"
        raise ValueError(f"cv must be {need}, got {count!r} for {most} {unit}")
    fold = np.zeros(len(strata), int)
    if groups is None:
        fold[used] = assign_folds(strata[used], count, random_state)
    else:
        fold[used] = group_folds(strata[used], groups[used], count, random_state)
    return [(np.flatnonzero(fold != k), np.flatnonzero(fold == k)) for k in range(count)]


def group_folds(strata: np.ndarray, groups: np.ndarray, count: int, seed: Any) -> np.ndarray:
    """Each group in turn, largest first, joins the fold that has least of the group's classes."""
    groups = np.unique(groups, return_inverse=True)[1]
    sizes = np.bincount(groups)
    members = np.split(strata[np.argsort(groups, kind="stable")], np.cumsum(sizes)[:-1])
    share_of_row = 1 / np.bincount(strata).clip(min=1)
    shuffled = assign_folds(np.zeros(len(sizes)), len(sizes), seed)
    held = np.zeros((len(share_of_row), count))  # Each fold's share of each class.
    fold, fold_sizes = np.empty(len(sizes), int), np.zeros(count)
    for group in np.lexsort((shuffled, -sizes)):
        shares = np.bincount(members[group], minlength=len(held)) * share_of_row
        k = np.lexsort((fold_sizes, shares @ held))[0]  # The smallest fold wins a tie.
        held[:, k] += shares
        fold_sizes[k] += sizes[group]
        fold[group] = k
    return fold[groups]


def given_splits(pairs: Iterable[Any], used: np.ndarray, groups: np.ndarray | None) -> list[Split]:
    """The user's splits, checked: a row or group on both sides of one would flatter the score."""
    splits, rows = [], np.arange(len(used))
    unit, owner = ("row", rows) if groups is None else ("the group of row", groups)
    for k, pair in enumerate(pairs, 1):
        try:
            train, test = (rows[np.asarray(side)].ravel() for side in pair)
        except (IndexError, TypeError, ValueError) as error:
            need = f"(train, test) pairs of row numbers or masks for {len(rows)} rows"
            raise ValueError(f"cv must hold {need}, but split {k} is not one ({error})") from None
        if not (used[train].any() and used[test].any()):
            raise ValueError(f"split {k} of cv must have rows of positive weight on both sides")
        if (shared := np.isin(owner[test], owner[train])).any():
            raise ValueError(f"split {k} of cv has {unit} {test[shared.argmax()]} on both sides")
        splits.append((train, test))
    if not splits:
        raise ValueError("cv must hold at least one (train, test) pair, got none")
    return splits


def assign_folds(strata: np.ndarray, folds: int, random_state: Any) -> np.ndarray:
    """A fold number for each row: shuffle, sort by stratum, and deal the rows out like cards."""
    order = shuffled(len(strata), random_state)
    fold = np.empty(len(strata), int)
    fold[order[np.argsort(strata[order], kind="stable")]] = np.arange(len(strata)) % folds
    return fold
