"""Each array of a model's file, and each key of its layout, has its type, shape and range."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from ..engine.kernels import Kernel
from ..engine.kernels.features import monomial_count
from ..engine.rows.sparse import Rows, SparseRows
from .encoding import suffixes

Fields = tuple[dict[str, Any], dict[str, np.ndarray]]  # A header that JSON can hold, and arrays.

SPARSE = ("sparse_data", "sparse_indices", "sparse_indptr")
KERNEL = ("kind", "gamma", "degree", "coef0")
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


def vector_fields(X: Rows) -> dict[str, np.ndarray]:
    if isinstance(X, SparseRows):
        return dict(zip(SPARSE, (X.data, X.indices, X.indptr)))
    return {"support_vectors": X}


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
        count = file.check("scale_factor", "f", file.columns("scale_columns", d))
        file.optional("scale_middle", count)
    require(not file.unchecked, " and ".join(sorted(file.unchecked)))


def check_planes(file: Arrays, kernel: Kernel, machines: int, d: int) -> None:
    width = file.columns("plane_columns", d) if "plane_columns" in file.arrays else d
    if "plane_axes" in file.arrays:
        has_monomials = kernel.kind == "poly" and 0 < kernel.degree <= 20 and kernel.coef0 >= 0
        require(has_monomials, "plane_axes")
        file.check("plane_axes", "f", *[width + (kernel.coef0 > 0)] * 2)
        width = monomial_count(kernel, width)
    file.check("planes", "f", machines, width)
    file.optional("plane_centre", width)


def check_layout(layout: dict[str, Any]) -> None:
    """Any key but the width may be absent, as from an earlier version or a LIBSVM file."""
    width, encoding = layout["width"], layout.get("encoding")
    fits = list_of(is_column)(encoding) and sum(len(suffixes(c)) for c in encoding or ()) == width
    if "encoding" in layout and not fits:
        raise ValueError("the model's encoding of its columns is damaged")
    count = len(encoding) if encoding else width
    total = layout.get("columns", count)

    def is_place(value: Any) -> bool:
        return is_count(value) and value <= total

    rules: dict[str, Callable[[Any], Any]] = {
        "format": lambda name: name in ("table", "libsvm"),
        "width": is_count,
        "columns": is_count,
        "features": list_of(is_place, count),
        "label": lambda label: label is None or is_place(label),
        "names": lambda names: names is None or list_of(of_type(str), total)(names),
        "labels": list_of(of_type(str)),
        "text_labels": of_type(bool),
        "precomputed": lambda value: value in (False, True),
        "base": lambda base: type(base) is int and base in (0, 1),
        "serials": list_of(is_count, width),
        "decimal": lambda mark: mark in (".", ",", None),
        "thousands": lambda value: value is False or (value is True and layout.get("decimal")),
        "missing": list_of(of_type(str)),
        "ranges": list_of(list_of(of_type(float), 2), count),
    }
    for key, holds in rules.items():
        require(key not in layout or holds(layout[key]), f"the layout's {key}")
    require("features" in layout or not (layout.get("names") or encoding), "the layout's features")


def is_column(column: Any) -> bool:
    if not isinstance(column, dict):
        return False
    if column.get("kind") == "category":
        return list_of(of_type(str))(column.get("categories"))
    filled = isinstance(column.get("fill"), float) and isinstance(column.get("gaps"), bool)
    is_date = column.get("kind") == "date" and column.get("day_first", "") in (None, False, True)
    return filled and (is_date or column.get("kind") == "number")


def list_of(holds: Callable[[Any], Any], length: int | None = None) -> Callable[[Any], bool]:
    return lambda x: isinstance(x, list) and length in (None, len(x)) and all(map(holds, x))


def of_type(kind: type) -> Callable[[Any], bool]:
    return lambda value: isinstance(value, kind)


def is_count(value: Any) -> bool:
    return type(value) is int and value > 0


def require(holds: Any, name: str) -> None:
    if not holds:
        raise ValueError(f"{name} does not fit the rest")
