"""When a linear model does without its planes, and how they follow from its support vectors.

One against one, 100 classes have 4,950 planes, and on the columns of text each is mostly zeros.
Such a model is kept, certified and evaluated as one with any other kernel is.
"""

from __future__ import annotations

import numpy as np

from ..kernels.sparse import Rows, SparseRows, as_sparse, squared_lengths, take_columns
from .pairs import places

SMALL = 2**21  # Numbers, or 16 MiB. Planes predict faster, so up to this size they are kept,
LARGER = 4  # and also unless they are so many times larger than the rest of the model.
LONGEST = 1e6  # A squared length. Beyond it, only w keeps the digits of f.


def planes_are_too_large(X: Rows, k: int) -> bool:
    """For k classes, with these rows or some of them for support vectors."""
    if k <= 2 or not isinstance(X, SparseRows):
        return False
    planes = k * (k - 1) // 2 * len(X.columns_in_use())
    rest = (k - 1) * len(X) + 2 * len(X.data)
    with np.errstate(over="ignore"):
        return planes > max(SMALL, LARGER * rest) and squared_lengths(X).max() <= LONGEST


def planes_of(X: Rows, coef: np.ndarray, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The columns in use, and on them each machine's w = sum(coef * support vector).

    `counts` says how many of the support vectors X each class has.
    """
    columns = as_sparse(X).columns_in_use()
    X = take_columns(as_sparse(X), columns)
    k = len(counts)
    if k <= 2:
        return columns, (coef[0] @ X)[None]
    ends = np.cumsum(counts)
    spans = [slice(start, stop) for start, stop in zip(ends - counts, ends)]
    planes = np.zeros((k * (k - 1) // 2, len(columns)))
    for plane, cells in zip(planes, places(k, len(planes)).T):
        for code, row in zip(*divmod(cells, k - 1)):
            plane += coef[row, spans[code]] @ X[spans[code]]
    return columns, planes
