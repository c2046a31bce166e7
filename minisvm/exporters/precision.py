"""Whether float has enough digits for a model's tables, its kernel, or all of its arithmetic."""

from dataclasses import replace
from typing import Any

import numpy as np

from ..engine.kernels import Kernel
from ..engine.rows.sparse import Rows, SparseRows, as_dense, dense_unless_wide, take_columns
from ..estimators.fitted import Fitted

LARGE_WEIGHTS = 2000  # Of a machine's norm. Rounding such weights moves f by about 1e-4.
TOLERANCE = 1e-3  # Of the outputs' size. A fit with the default tol is no more exact than this.
LAST_DIGIT = 2.0**-24  # The most that rounding to float changes a number, as a share of it.
RANGE = 1e30  # Numbers within this factor of 1 leave room in a float for their sums.
RUN = 32  # Support vectors in one sum of floats. The error of a sum grows with its length.
TRIALS = 32  # Rows on which an error is estimated; fewer if they are very wide.


def tables_can_be_single(fitted: Fitted) -> bool:
    """Only planes and RBF vectors are centred. In others, an offset can use up a float's digits."""
    vectors = fitted.support_vectors
    if fitted.planes is not None or fitted.kernel.kind == "rbf" or not len(vectors):
        return True
    Z = vectors[np.arange(TRIALS) * len(vectors) // TRIALS]
    f, g = (replace(each, scaling=None).decision.outputs(Z) for each in (fitted, rounded(fitted)))
    return not np.abs(g - f).max() > TOLERANCE * np.ptp(f)


def weights_can_be_single(fitted: Fitted) -> bool:
    """Weights on a basis of nearly equal rows are huge and cancel, so they need every digit."""
    if fitted.planes is not None or not fitted.has_basis:
        return True
    return bool(np.linalg.norm(fitted.dual_coef, axis=1).max() < LARGE_WEIGHTS)


def centre_of(kernel: Kernel, vectors: Rows) -> np.ndarray:
    """A shift changes no distance, and keeps a large offset from using up float32's 7 digits."""
    centre = np.zeros(vectors.shape[1])
    if kernel.kind != "rbf" or not len(vectors):
        return centre
    full = np.arange(len(centre))
    if isinstance(vectors, SparseRows):
        columns, counts = np.unique(vectors.indices, return_counts=True)
        full = columns[counts == len(vectors)]
    if len(full):
        table = as_dense(take_columns(vectors, full))
        centre[full] = np.where(np.abs(table[0]) > 2 * np.ptp(table, axis=0), table[0], 0)
    return centre


def shifted(vectors: Rows, by: np.ndarray) -> Rows:
    if isinstance(vectors, SparseRows):
        return replace(vectors, data=vectors.data + by[vectors.indices])
    return vectors + by


def float_error(fitted: Fitted, values: dict[str, Any], everywhere: bool) -> float:
    """An estimate of the outputs' error, as a share of their size, if the kernel computes in float.

    With `everywhere`, the inputs, the scaling and the last sums are floats too. The estimate is
    how far the outputs move when those numbers change in their last digit.
    """
    numbers = (value for value in values.values() if isinstance(value, (float, np.ndarray)))
    peaks = (np.abs(value).max(initial=0) for value in numbers)
    if any(peak and not 1 / RANGE < peak < RANGE for peak in peaks):
        return np.inf
    columns, centre, vectors = values["COLUMNS"], values["CENTRE"], fitted.support_vectors
    count = min(TRIALS, 2**20 // len(columns) + 2)
    Z = np.tile(centre, (count, 1))  # Some linear models keep no rows.
    if len(vectors):
        Z = as_dense(take_columns(vectors[np.arange(count) * len(vectors) // count], columns))
    random = np.random.RandomState(0)

    def noise(table: np.ndarray) -> np.ndarray:
        return LAST_DIGIT * table * random.choice([-1, 1], table.shape)

    run = len(vectors) if everywhere and fitted.planes is None else RUN
    name = "dual_coef" if fitted.planes is None else "planes"
    weights = getattr(fitted, name)
    noisy = replace(fitted, **{name: weights + (1 + run / 8) * noise(weights)})
    origin = -values["MIDDLE"] * values["FACTOR"] if everywhere else centre
    f = outputs(fitted, Z, columns)
    error = np.abs(outputs(noisy, Z + noise(Z - origin), columns) - f)
    error += everywhere * LAST_DIGIT * np.abs(fitted.intercept)
    if fitted.classes is not None:
        size = np.maximum(np.abs(f), 1)  # The margin is at 1.
    elif not len(vectors) or (values["ANSWER"] == "inside" and fitted.kernel.kind == "rbf"):
        size = np.abs(fitted.intercept)  # The output at the centre, or far from every row.
    else:
        size = np.ptp(f, axis=0)
    with np.errstate(divide="ignore", invalid="ignore"):
        return float(np.where(error == 0, 0, error / size).max())


def outputs(fitted: Fitted, Z: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """The machines' outputs on scaled rows, of which Z has these columns."""
    starts = np.arange(len(Z) + 1) * len(columns)
    rows = SparseRows(Z.ravel(), np.tile(columns, len(Z)), starts, (len(Z), fitted.shape[1]))
    return replace(fitted, scaling=None).decision.outputs(dense_unless_wide(rows))


def rounded(fitted: Fitted) -> Fitted:
    """The record with the support vectors and the weights of the float32 export."""
    if fitted.planes is not None:
        return replace(fitted, planes=single(fitted.planes))
    centre = centre_of(fitted.kernel, fitted.support_vectors)
    vectors = shifted(single(shifted(fitted.support_vectors, -centre)), centre)
    weights = single(fitted.dual_coef) if weights_can_be_single(fitted) else fitted.dual_coef
    return replace(fitted, support_vectors=vectors, dual_coef=weights)


def single(table: Any) -> Any:
    if isinstance(table, SparseRows):
        return replace(table, data=single(table.data))
    return table.astype(np.float32).astype(float)
