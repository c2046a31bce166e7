"""Splitting rows for cross-validation."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..kernels.sparse import Rows, as_dense


def assign_folds(strata: np.ndarray, folds: int, random_state: Any) -> np.ndarray:
    """A fold number for each row: shuffle, sort by stratum, and deal the rows out like cards."""
    seeded = hasattr(random_state, "permutation")
    shuffled = (random_state if seeded else np.random.default_rng(random_state or 0)).permutation(
        len(strata)
    )
    fold = np.empty(len(strata), int)
    fold[shuffled[np.argsort(strata[shuffled], kind="stable")]] = np.arange(len(strata)) % folds
    return fold


def take(X: Rows, rows: np.ndarray, train: np.ndarray, kernel: Any) -> Rows:
    """Some rows, as input to a model of the rows `train`: a precomputed kernel's columns."""
    return as_dense(X)[np.ix_(rows, train)] if kernel == "precomputed" else X[rows]
