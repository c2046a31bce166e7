"""Many classes, one against one: the order of the pairs, where their coefficients lie, the vote."""

from __future__ import annotations

from functools import lru_cache

import numpy as np

from ..engine.rows.sparse import Rows, SparseRows, as_sparse, squared_lengths, take_columns

SMALL_PLANES = 2**21  # Numbers, or 16 MiB. Planes predict faster, so up to this size they are kept,
LARGER = 4  # and also unless they are so many times larger than the rest of the model.
LONGEST = 1e6  # A squared length. Beyond it, only w keeps the digits of f.


@lru_cache(maxsize=8)
def pairs(k: int) -> tuple[np.ndarray, ...]:
    """The earlier and the later class of (0, 1), (0, 2), ..., (1, 2), ..."""
    return np.triu_indices(k, 1)


def places(k: int, outputs: int) -> np.ndarray:
    """Where each machine's two halves lie in a (class, row of dual_coef_) table, read row by row.

    As in LIBSVM, pair (i, j) has class i's coefficients in row j - 1 and class j's in row i. With
    several machines a pair (the Twin SVM has two), each of those rows is several.
    """
    i, j = pairs(k)
    each = outputs // max(len(i), 1)
    cells = np.array([i * (k - 1) + j - 1, j * (k - 1) + i])
    return (each * cells[:, :, None] + np.arange(each)).reshape(2, -1)


def pair_values(f: np.ndarray, voting: str, k: int, margin: np.ndarray | None) -> np.ndarray:
    """From the machines' outputs to one value a pair, positive for its earlier class.

    "sign": one machine a pair, with scikit-learn's signs.
    "value": two planes a pair, and the smaller |f| wins.
    "distance": the smaller |f| / |w| wins, where `margin` is 1 / |w|.
    """
    if voting == "sign":
        return -f if k == 2 else f
    size = np.abs(f)
    if voting == "distance":
        size = size * np.minimum(np.asarray(margin), 1e150)  # A w of 0 is far from everything.
    return size[:, 1::2] - size[:, ::2]


def class_scores(f: np.ndarray, k: int) -> np.ndarray:
    """Votes, plus a fraction from the summed margins that can only settle a tie.

    f has a column for each pair, positive in favour of its earlier class.
    """
    votes = (k - 1 + by_class(np.sign(f), k)) / 2
    margins = by_class(f, k)
    return votes + margins / (3 * (np.abs(margins) + 1))


def by_class(values: np.ndarray, k: int) -> np.ndarray:
    """Each class's sum over its pairs: plus where it is the earlier, minus where the later."""
    i, j = pairs(k)
    by_later = np.argsort(j, kind="stable")
    c = np.arange(k - 1)
    total = np.zeros((len(values), k))
    total[:, :-1] += np.add.reduceat(values, np.searchsorted(i, c), axis=1)
    total[:, 1:] -= np.add.reduceat(values.take(by_later, axis=1), c * (c + 1) // 2, axis=1)
    return total


def least_value(earlier: np.ndarray, later: np.ndarray, code: int, k: int) -> np.ndarray:
    """A class's least over its pairs: of `earlier` where it is the earlier, or of -`later`."""
    i, j = pairs(k)
    return np.hstack([earlier[:, i == code], -later[:, j == code]]).min(axis=1)


def planes_are_too_large(X: Rows, k: int) -> bool:
    """For k classes, with these rows or some of them for support vectors.

    100 classes have 4,950 planes, and on the columns of text each is mostly zeros. Such a model is
    kept, certified and evaluated as one with any other kernel is.
    """
    if k <= 2 or not isinstance(X, SparseRows):
        return False
    planes = k * (k - 1) // 2 * len(X.columns_in_use())
    rest = (k - 1) * len(X) + 2 * len(X.data)
    with np.errstate(over="ignore"):
        return planes > max(SMALL_PLANES, LARGER * rest) and squared_lengths(X).max() <= LONGEST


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
