"""Which rows train and which test: seeded folds, folds of whole groups, or the user's own."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np

from ..engine.arrays import RowError, is_missing
from ..estimators.checks import whole
from ..estimators.folds import assign_folds

Split = tuple[np.ndarray, np.ndarray]  # The numbers of the training rows, and of the test rows.


def group_numbers(groups: Any, n: int) -> np.ndarray:
    """Each row's group, numbered in order of appearance, so that their names do not matter."""
    names = np.asarray(groups)
    if names.shape != (n,):
        raise ValueError(f"groups must have one value for each of {n} rows, got {names.shape}")
    number: dict[Any, int] = {}
    numbers = np.array([number.setdefault(name, len(number)) for name in names.tolist()])
    for name, group in number.items():
        if is_missing(name):
            row = np.argmax(numbers == group)
            raise RowError(f"groups must have no missing value, got {name}", int(row))
    return numbers


def seeded_folds(
    count: Any, strata: np.ndarray, used: np.ndarray, groups: np.ndarray | None, random_state: Any
) -> list[Split]:
    """Rows that are not `used` are dealt as if absent, and predicted with the first fold."""
    unit = "rows" if groups is None else "groups"
    most = used.sum() if groups is None else len(np.unique(groups[used]))
    if not (whole(count, 2) and count <= most):
        raise ValueError(
            f"cv must be a whole number from 2 to the number of {unit}, got {count!r} "
            f"for {most} {unit}"
        )
    fold = np.zeros(len(strata), int)
    if groups is None:
        fold[used] = assign_folds(strata[used], count, random_state)
    else:
        fold[used] = group_folds(strata[used], groups[used], count, random_state)
    return [(np.flatnonzero(fold != k), np.flatnonzero(fold == k)) for k in range(count)]


def group_folds(
    strata: np.ndarray, groups: np.ndarray, count: int, random_state: Any
) -> np.ndarray:
    """Each group in turn, largest first, joins the fold that has least of the group's classes."""
    groups = np.unique(groups, return_inverse=True)[1]
    sizes = np.bincount(groups)
    members = np.split(strata[np.argsort(groups, kind="stable")], np.cumsum(sizes)[:-1])
    share_of_row = 1 / np.bincount(strata).clip(min=1)
    shuffled = assign_folds(np.zeros(len(sizes)), len(sizes), random_state)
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
            raise ValueError(
                f"cv must hold (train, test) pairs of row numbers or masks for {len(rows)} rows, "
                f"but split {k} is not one ({error})"
            ) from None
        if not (used[train].any() and used[test].any()):
            raise ValueError(f"split {k} of cv must have rows of positive weight on both sides")
        shared = np.isin(owner[test], owner[train])
        if shared.any():
            raise ValueError(f"split {k} of cv has {unit} {test[shared.argmax()]} on both sides")
        splits.append((train, test))
    if not splits:
        raise ValueError("cv must hold at least one (train, test) pair, got none")
    return splits
