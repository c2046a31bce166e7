"""The benchmark's data: public sets from the folder in MINISVM_DATA, and generated ones."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.datasets import make_classification, make_friedman1, make_moons

from minisvm import read_data

DATA = Path(os.environ.get("MINISVM_DATA", ""))
AS_GIVEN = ("phishing", "usps", "a9a", "w8a", "mushrooms")  # All others are standardised.
Set = tuple[Any, np.ndarray]


def load(name: str, rows: int | None = None) -> Set:
    """A set by name, or a seeded sample of its rows."""
    if name == "moons":
        X, y = make_moons(20_000, noise=0.3, random_state=0)
    elif name == "clusters":
        X, y = make_classification(
            rows or 10_000, 32, n_informative=12, flip_y=0.03, random_state=0
        )
    elif name == "friedman":
        X, y = make_friedman1(20_000, noise=1, random_state=0)
    elif name == "digits":
        X, y = read_data(DATA / "sdu/train-01-images.svm.gz")
        return X / 255, y
    elif (path := DATA / f"bench/{name}.npz").exists():
        with np.load(path) as arrays:
            X, y = arrays["X"].astype(float), arrays["y"]
    else:
        X, y = read_data(min((DATA / "libsvm").glob(f"{name}*")))
    if name not in AS_GIVEN:
        X = standardised(X)
    keep = slice(None) if rows is None else np.random.default_rng(0).permutation(len(X))[:rows]
    return np.ascontiguousarray(X[keep]), y[keep]


def standardised(X: np.ndarray) -> np.ndarray:
    spread = X.std(axis=0)
    return (X - X.mean(axis=0)) / np.where(spread > 0, spread, 1)


def two_classes(name: str, rows: int | None = None) -> Set:
    """Classes merged by the parity of their rank; a numeric target is split at its median."""
    X, y = load(name, rows)
    if name in ("compactiv", "abalone"):
        return X, (y > np.median(y)).astype(int)
    return X, np.unique(y, return_inverse=True)[1] % 2


def regression(name: str, rows: int | None = None) -> Set:
    X, y = load(name, rows)
    return X, standardised(y.astype(float))


def words(rows: int, columns: int = 100_000, entries: int = 80) -> Set:
    """Rows like documents: unit length, with a few common columns and very many rare ones."""
    random = np.random.default_rng(0)
    indices = (columns ** random.random(rows * entries)).astype(np.int32) - 1
    starts = np.arange(rows + 1, dtype=np.int32) * entries
    X = sparse.csr_matrix((np.ones(rows * entries), indices, starts), (rows, columns))
    X.sum_duplicates()
    X.data[:] = np.repeat(np.diff(X.indptr) ** -0.5, np.diff(X.indptr))
    score = X @ random.standard_normal(columns) + 0.2 * random.standard_normal(rows)
    return X, (score > np.median(score)).astype(int)
