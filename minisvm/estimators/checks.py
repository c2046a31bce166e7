"""Every check of parameters, labels and weights. They all run before any long work."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable
from math import inf
from numbers import Integral, Real
from typing import Any

import numpy as np

from ..engine.kernels import NAMES
from ..engine.plans import SOLVER_NAMES
from ..engine.rows import RowError, are_missing, as_numbers
from ..qp.arrays import require
from .fitted import Fitted
from .sklearn_hooks import DataConversionWarning, warn

MOST_CLASSES = 2000  # One against one trains a model for each pair: two million of them.
Rule = tuple[str, Callable[[Any], bool]]


def number(value: Any) -> bool:
    return isinstance(value, (float, int, Real)) and not isinstance(value, bool)


def whole(value: Any, least: int) -> bool:
    return number(value) and isinstance(value, (int, Integral)) and int(value) >= least


def among(value: Any, *names: str) -> bool:
    return isinstance(value, str) and value in names


def one_of(*names: str) -> Callable[[Any], bool]:
    return lambda value: among(value, *names)


def is_class_weight(value: Any) -> bool:
    if isinstance(value, dict):
        return all(number(v) and 0 <= v < inf for v in value.values())
    return value is None or among(value, "balanced")


def is_ridge(value: Any) -> bool:
    each = value if isinstance(value, (tuple, list)) and len(value) == 2 else [value]
    return value is None or all(number(v) and 0 <= v < inf for v in each)


POSITIVE: Rule = "positive and finite", lambda v: number(v) and 0 < v < inf
FLAG: Rule = "True or False", lambda v: isinstance(v, (int, Integral, np.bool_)) and v in (0, 1)
RULES: dict[str, Rule] = {
    "C": ("positive", lambda v: number(v) and v > 0),
    "nu": ("above 0 and at most 1", lambda v: number(v) and 0 < v <= 1),
    "epsilon": ("finite and at least 0", lambda v: number(v) and 0 <= v < inf),
    "kernel": (f"a function or one of {NAMES}", lambda v: callable(v) or among(v, *NAMES)),
    "gamma": (
        "'spread', 'scale', 'auto' or a finite number of at least 0",
        lambda v: among(v, "spread", "scale", "auto") or (number(v) and 0 <= v < inf),
    ),
    "degree": ("a whole number of at least 0", lambda v: whole(v, 0)),
    "coef0": ("a finite number", lambda v: number(v) and abs(v) < inf),
    "cache_size": ("positive", lambda v: number(v) and v > 0),
    "max_iter": ("a whole number, or -1 for no limit", lambda v: v is None or whole(v, -1)),
    "solver": (f"one of {SOLVER_NAMES}", lambda v: callable(v) or among(v, *SOLVER_NAMES)),
    "selection": ("'second-order' or 'first-order'", one_of("second-order", "first-order")),
    "verbose": ("True, False or a whole number", lambda v: isinstance(v, (Integral, np.bool_))),
    "class_weight": ("None, 'balanced' or a dict of finite weights of at least 0", is_class_weight),
    "decision_function_shape": ("'ovr' or 'ovo'", one_of("ovr", "ovo")),
    "random_state": (
        "None, a whole number of at least 0, or a NumPy generator",
        lambda v: v is None or whole(v, 0) or hasattr(v, "permutation"),
    ),
    "ridge": ("None, or finite and at least 0, or two such numbers", is_ridge),
    "rule": ("'value' or 'distance'", one_of("value", "distance")),
    # scikit-learn's own default is the text.
    "probability": (FLAG[0], lambda v: FLAG[1](v) or among(v, "deprecated")),
    "loss": ("'hinge' or 'squared'", one_of("hinge", "squared")),
    "max_basis": ("None or a whole number of at least 2", lambda v: v is None or whole(v, 2)),
    **dict.fromkeys(("tol", "c1", "c2"), POSITIVE),
    **dict.fromkeys(("shrinking", "break_ties", "warm_start"), FLAG),
    "scale": ("True, False or 'robust'", lambda v: FLAG[1](v) or among(v, "robust")),
}


def check_params(params: dict[str, Any], rules: dict[str, Rule] = RULES) -> None:
    for name, value in params.items():
        if name in rules:
            require(rules[name][1](value), name, rules[name][0], value)
    if params.get("scale") and params.get("kernel") == "precomputed":
        raise ValueError(f"scale must be False with a precomputed kernel, got {params['scale']!r}")


def check_square(X: Any, kernel: Any) -> None:
    if kernel == "precomputed" and X.shape[0] != X.shape[1]:
        raise ValueError(f"a precomputed kernel X must be a square matrix, got shape {X.shape}")


def one_per_row(y: Any, n: int) -> np.ndarray:
    if y is None:
        raise ValueError("this model requires y to be passed, but the target y is None")
    if hasattr(y, "filled") and np.ma.is_masked(y):
        raise RowError("y must have no missing value, got a masked one", y.mask.argmax())
    y = np.asarray(y)
    if y.ndim == 2 and y.shape[1] == 1:
        warn("A column-vector y was passed when a 1d array was expected", DataConversionWarning)
        y = y[:, 0]
    if y.shape != (n,):
        need = f"a 1d array with one value for each of {n} rows"
        raise ValueError(f"y should be {need}, got shape {y.shape}")
    return y


def check_targets(y: Any, n: int) -> np.ndarray:
    y = as_numbers(one_per_row(y, n), "y")
    refuse(~np.isfinite(y), y, "y must hold no NaN or inf")
    refuse(np.abs(y) > 1e150, y, "y must be below 1e150 in size")
    return y


def check_labels(y: Any, n: int) -> tuple[np.ndarray, np.ndarray]:
    """The sorted classes, and each row's place among them."""
    given, y = y, one_per_row(y, n)
    numbers = y
    is_new_text = y.dtype.kind in "US" and not isinstance(given, np.ndarray)  # A NaN became "nan".
    if is_new_text or y.dtype.kind in "mMTO":
        labels = np.asarray(given, object).ravel() if is_new_text else y
        refuse(are_missing(labels), y, "y must have no missing label")
    if y.dtype == object:
        numbers = np.array([v if isinstance(v, (float, np.floating)) else 0.0 for v in y])
    if numbers.dtype.kind in "fc":
        numbers = check_targets(numbers, n)
        cause = "y is continuous, so use a regression model (SVR)"
        refuse(numbers != np.floor(numbers), y, f"{cause}; class labels must be whole numbers")
    try:
        classes, codes = np.unique(y, return_inverse=True)
    except TypeError as error:
        cause = f"the labels in y must be sortable ({error})"
        raise ValueError(f"Unknown label type: {cause}") from None
    if len(classes) > MOST_CLASSES:
        raise ValueError(
            f"y must have at most {MOST_CLASSES} classes, got {len(classes)}; "
            "for a numeric target, use a regression model (SVR)"
        )
    return classes, codes


def check_weights(weight: Any, n: int) -> np.ndarray:
    weight = as_numbers(1.0 if weight is None else weight, "sample_weight")
    if weight.shape not in ((), (n,)):
        raise ValueError(f"sample_weight must have shape ({n},), got {weight.shape}")
    weight = np.full(n, weight)
    refuse(~((weight >= 0) & (weight < inf)), weight, "sample_weight must be finite and at least 0")
    if not weight.any():
        raise ValueError("sample_weight must have a positive weight, got only zeros")
    return weight


def refuse(bad: np.ndarray, values: np.ndarray, need: str) -> None:
    if bad.any():
        raise RowError(f"{need}, got {values[bad.argmax()]}", int(bad.argmax()))


def column_names(X: Any) -> tuple[str, ...]:
    """A data frame's or an Arrow table's column names, unless they only count the columns."""
    names = list(X.column_names if hasattr(type(X), "column_names") else getattr(X, "columns", ()))
    return () if names == list(range(len(names))) else tuple(map(str, names))


def check_columns(model_name: str, fitted: Fitted, names: tuple[str, ...], width: int) -> None:
    """Rows to predict must have the training columns, in the training order."""
    if names and fitted.feature_names and names != fitted.feature_names:
        raise ValueError(
            "The feature names should match those that were passed during fit: "
            f"X must have the columns {list(fitted.feature_names)}, got {list(names)}"
        )
    d = fitted.shape[1]
    # In LIBSVM's files an absent feature is 0, so rows have no width; kernel values are all needed.
    any_will_do = fitted.any_width and (width > d or fitted.kernel.kind != "precomputed")
    if width != d and not any_will_do:
        expected = f"{model_name} is expecting {d} features as input"
        raise ValueError(f"X has {width} features, but {expected}")


def time_unit(X: Any) -> str | None:
    """The NumPy type of rows that are all dates or durations, which names their unit."""
    kinds = {getattr(each, "kind", "O") for each in getattr(X, "dtypes", ())}
    if hasattr(X, "toarray") or kinds & set("fiub"):  # Spare these a copy.
        return None
    first = np.asarray(X[:1] if isinstance(X, list) else X)
    return np.asarray(X).dtype.str if first.dtype.kind in "mM" else None


def in_time_unit(X: np.ndarray, unit: str) -> np.ndarray:
    """Dates or durations as counts of the training rows' unit."""
    if X.dtype.kind != np.dtype(unit).kind:
        raise ValueError(f"X must hold {np.dtype(unit)} values, as in training, got {X.dtype}")
    name, size = np.datetime_data(unit)
    if name in ("Y", "M"):  # Years and months have no one length.
        return X.astype(unit)
    own_name, own_size = np.datetime_data(X.dtype)
    if own_name in ("Y", "M"):
        return in_time_unit(X.astype(f"{X.dtype.kind}8[D]"), unit)
    ratio = np.timedelta64(own_size, own_name) / np.timedelta64(size, name)  # type: ignore[call-overload]
    return as_numbers(X, "X") * ratio


def check_memory(numbers: float, what: str) -> None:
    """Refuse work that needs more float64 numbers than the machine has memory for."""
    if not fits_in_memory(8 * numbers):
        raise ValueError(f"{what} needs {8 * numbers / 2**30:.0f} GiB, more memory than there is")


def fits_in_memory(size: float) -> bool:
    if hasattr(os, "sysconf"):
        return size <= min(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"), sys.maxsize)
    try:  # Windows cannot be asked that way, but it grants no more than it has.
        np.empty(int(size), np.uint8)
    except (MemoryError, ValueError):
        return False
    return True
