"""Each array that a model needs is in its file, and has its type, its shape and its range."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..engine.kernels import Kernel
from ..engine.kernels.features import monomial_count

MACHINES_A_PAIR = {"sign": 1, "value": 2, "distance": 2}  # By the way of voting.


class Arrays:
    """A file's arrays, and which of them no check has asked for yet."""

    def __init__(self, arrays: dict[str, np.ndarray]) -> None:
        self.arrays = arrays
        self.unchecked = set(arrays)

    def check(self, name: str, kinds: str, *shape: int, below: float = np.inf) -> int:
        """A size of -1 allows any. Returns the number of entries."""
        array = self.arrays[name]
        shape = tuple(len(array) if size < 0 else size for size in shape)
        require(array.dtype.kind in kinds and array.shape == shape, name)
        if kinds == "i":
            require(((array >= 0) & (array < below)).all(), name)
        elif kinds == "f" and name != "margin":
            require(array.itemsize == 8 and np.isfinite(array).all(), name)
        self.unchecked.discard(name)
        return array.size

    def optional(self, name: str, *shape: int) -> None:
        if name in self.arrays:
            self.check(name, "f", *shape)

    def columns(self, name: str, d: int) -> int:
        count = self.check(name, "i", -1, below=d)
        require((np.diff(self.arrays[name]) > 0).all(), name)
        return count


def check_arrays(
    task: str,
    voting: str,
    kernel: Kernel,
    shape: tuple[int, int],
    arrays: dict[str, np.ndarray],
    reduced: bool,
) -> None:
    file = Arrays(arrays)
    n, d = shape
    if task == "classifier":
        k = file.check("classes", "biufcmMOSTUV", -1)
        require(k >= 2, "classes")
        pairs = k * (k - 1) // 2
        if voting == "rest":
            machines = rows = k if k > 2 else 1
            require("planes" in arrays and not arrays["prob_a"].size, "voting")
        else:
            machines, rows = MACHINES_A_PAIR[voting] * pairs, MACHINES_A_PAIR[voting] * (k - 1)
        file.check("intercept", "f", machines)
        file.check("n_iter", "i", -1)
        file.check("class_weight", "f", k)
        file.check("prob_b", "f", file.check("prob_a", "f", pairs if arrays["prob_a"].size else 0))
        file.optional("costs", k)
        file.optional("margin", *[machines] * (machines > 1))
        require(voting != "distance" or "margin" in arrays, "voting")
    else:
        k = 1
        machines = rows = file.check("intercept", "f", -1)
        require(machines == 1 or (machines and task == "regressor"), "intercept")
        file.check("n_iter", "i")
        file.optional("epsilon")
    m = file.check("support", "i", -1, below=d if kernel.kind == "precomputed" else np.inf)
    file.check("n_support", "i", k)
    require(arrays["n_support"].sum() == m, "n_support")
    file.check("dual_coef", "f", machines if reduced else rows, m)
    file.optional("multipliers", rows, n)
    if "support_vectors" in arrays:
        file.check("support_vectors", "f", *((0, 0) if kernel.kind == "precomputed" else (m, d)))
    else:
        file.check("sparse_indices", "i", file.check("sparse_data", "f", -1), below=d)
        file.check("sparse_indptr", "i", m + 1)
    may_omit_planes = k > 2 and voting == "sign" and "sparse_data" in arrays
    has_planes = kernel.kind == "linear" and ("planes" in arrays or not may_omit_planes)
    if has_planes or "plane_axes" in arrays:
        check_planes(file, kernel, machines, d)
    if "scale_columns" in arrays:
        file.optional(
            "scale_middle", file.check("scale_factor", "f", file.columns("scale_columns", d))
        )
    require(not file.unchecked, " and ".join(sorted(file.unchecked)))


def check_planes(file: Arrays, kernel: Kernel, machines: int, d: int) -> None:
    width = file.columns("plane_columns", d) if "plane_columns" in file.arrays else d
    if "plane_axes" in file.arrays:
        require(
            kernel.kind == "poly" and 0 < kernel.degree <= 20 and kernel.coef0 >= 0, "plane_axes"
        )
        file.check("plane_axes", "f", *[width + (kernel.coef0 > 0)] * 2)
        width = monomial_count(kernel, width)
    file.check("planes", "f", machines, width)
    file.optional("plane_centre", width)


def require(holds: Any, name: str) -> None:
    if not holds:
        raise ValueError(f"{name} does not fit the rest")
