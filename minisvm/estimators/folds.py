"""Splitting rows for cross-validation."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..engine.rows.sparse import Rows, as_dense


def shuffled(n: int, random_state: Any) -> np.ndarray:
    """A permutation from a generator or a seed. None is 0, so that results always repeat."""
    if hasattr(random_state, "permutation"):
        return np.asarray(random_state.permutation(n))
    return np.random.default_rng(random_state or 0).permutation(n)


def assign_folds(strata: np.ndarray, folds: int, random_state: Any) -> np.ndarray:
    """A fold number for each row: shuffle, sort by stratum, and deal the rows out like cards."""
    order = shuffled(len(strata), random_state)
    fold = np.empty(len(strata), int)
    fold[order[np.argsort(strata[order], kind="stable")]] = np.arange(len(strata)) % folds
    return fold


def take(X: Rows, rows: np.ndarray, train: np.ndarray, kernel: Any) -> Rows:
    """Some rows, as input to a model of the rows `train`: a precomputed kernel's columns."""
    return as_dense(X)[np.ix_(rows, train)] if kernel == "precomputed" else X[rows]
