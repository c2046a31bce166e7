"""The columns on which a Twin SVM's planes are fitted, and the way back from them to the model."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from ..formulations.machine import Machine
from ..kernels.gram import gram
from ..kernels.sparse import SparseRows, as_dense
from ..kernels.tiles import kernel_matrix
from ..qp.plans import WIDEST_FACTOR
from .checks import check_memory
from .training import TrainingSet


def twin_features(
    data: TrainingSet, rows: np.ndarray, y: np.ndarray, max_basis: int | None
) -> tuple[np.ndarray, Callable[[Machine], Machine]]:
    kernel, weight, n = data.kernel, data.weight[rows], len(rows)
    X = data.features if n == len(data.y) else data.features[rows]
    gram(kernel, X)  # Refuses values that overflow.
    size = min(max_basis or n, n)
    if kernel.kind == "linear" and X.shape[1] <= max(size, WIDEST_FACTOR):
        check_memory(4 * n * X.shape[1], "a linear Twin SVM on these rows")
        return as_dense(X), lambda machine: machine
    check_memory((4 * n + 6 * size) * size, f"a Twin SVM with max_basis={max_basis}")
    basis, stands_for = choose_basis(y, weight, size)
    given = kernel.kind == "precomputed"
    K = as_dense(X)[:, rows[basis]] if given else kernel_matrix(kernel, X, X[basis])

    if kernel.kind == "linear":  # Too wide: use orthonormal axes in the span of the basis rows.
        values, vectors = np.linalg.eigh(K[basis])
        keep = values > 1e-13 * values[-1]
        axes, B = vectors[:, keep] / np.sqrt(values[keep]), X[basis]
        combine = B.combine if isinstance(B, SparseRows) else B.T.dot
        return K @ axes, lambda machine: machine._replace(w=combine(axes @ machine.w))

    root = np.sqrt(stands_for)  # Under the ridge, k copies of a column act as one, sqrt(k) as long.
    K *= root

    def restore(machine: Machine) -> Machine:
        coef = np.zeros(n)
        coef[basis] = root * machine.w
        return Machine(coef, machine.b, machine.certificate)

    return K, restore


def choose_basis(y: np.ndarray, weight: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
    """Rows from both classes in turn, and the weight of its class that each one stands for.

    Within a class the rows are in a scrambled order already, so its first rows are a fair sample.
    """
    later = (y < 0).astype(int)
    rank = np.arange(len(y)) - later * (y > 0).sum()
    basis = np.sort(np.argsort(rank, kind="stable")[:size])
    share = np.bincount(later, weight) / np.bincount(later[basis], weight[basis])
    return basis, weight[basis] * share[later[basis]]
