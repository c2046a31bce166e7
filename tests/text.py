"""Rows like documents, wide enough to stay sparse."""

import numpy as np

from minisvm.engine.rows.sparse import SparseRows, as_sparse


def documents(n=600, classes=2, d=4000, words=12, seed=0):
    """Unit rows of common and rare words, some of them the class's own. Also their classes.

    One row is empty, one has a word of its own alone, and one comes again in another class.
    """
    rng = np.random.default_rng(seed)
    y = np.arange(n) % classes
    rows = np.repeat(np.arange(n), rng.integers(1, 2 * words, n))
    columns = ((d - 1) ** rng.random(len(rows))).astype(int)
    columns = np.where(rng.random(len(rows)) < 0.3, (columns + 37 * y[rows]) % (d - 1), columns)
    X = np.zeros((n, d))
    np.add.at(X, (rows, columns), 1)
    X /= np.linalg.norm(X, axis=1, keepdims=True)
    X[:2] = 0
    X[1, -1] = 1
    X[2] = X[3]
    return as_sparse(X), y


def times(X, factor):
    return SparseRows(factor * X.data, X.indices, X.indptr, X.shape)
